"""A cocotb bench for tiny_core.sv. `python test_tiny.py SIMULATOR` builds and runs it."""

import sys
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from tilecosim.cocotb import Monitor, Scoreboard

WORD_TAG, BLOCK_TAG = 0, 1


def report(dut: Any, board: Scoreboard) -> None:
    """Tells the model what the core did in this cycle. X and Z bits go along with the values."""
    if dut.halted.value:
        return
    starts_block = dut.starts_load.value or dut.starts_convert.value
    board.step(BLOCK_TAG if starts_block else WORD_TAG, dut.pc.value, dut.word.value)
    if dut.writes_register.value:
        board.compare_reg(WORD_TAG, dut.destination.value, dut.result.value)
    if not starts_block:
        board.complete(WORD_TAG)
    if dut.writes_tile.value:
        board.compare_data(BLOCK_TAG, "tile", 0, dut.tile_result.value)
        board.complete(BLOCK_TAG)


@cocotb.test()
async def the_core_agrees_with_the_model(dut: Any) -> None:
    with Scoreboard(isa="pto-0.58.3", observe="reg,tile") as board:
        board.load("program.s")
        memory = board.read_memory(0, 1 << 18).bytes

        def read(address: Any, length: int) -> int:
            first = int(address.value) if address.value.is_resolvable else 0
            return int.from_bytes(memory[first : first + length], "little")

        Clock(dut.clk, 10, "ns").start(start_high=False)
        Monitor(board, dut.clk, lambda: report(dut, board), reset_n=dut.rst_n)
        dut.rst_n.value = 0
        await ClockCycles(dut.clk, 2)
        dut.rst_n.value = 1
        while True:
            await FallingEdge(dut.clk)
            dut.fetched.value = word = read(dut.pc, 4)
            dut.load_data.value = read(dut.load_address, 64)
            if word == 0:
                break


if __name__ == "__main__":
    simulator = sys.argv[1]
    runner = get_runner(simulator)
    runner.build(
        sources=["tiny_core.sv"],
        hdl_toplevel="tiny_core",
        build_dir=f"build-{simulator}",
        timescale=("1ns", "1ps"),
        always=True,
    )
    results = runner.test(test_module="test_tiny", hdl_toplevel="tiny_core", test_dir=".")
    _, failures = get_results(results)
    sys.exit(failures)
