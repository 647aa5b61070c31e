"""The hooks from Python."""

import json
import subprocess

import numpy as np
import pytest

import tilecosim
from tilecosim import Cosim, MismatchError, Value

INCREMENT = 0x0011_0115  # addi a0, 1, ->a0
A0 = 2


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def result():
    with open("tilecosim-out/result.json") as file:
        return json.load(file)


def increment(cosim, count, value):
    cosim.step(0, 4 * count, INCREMENT)
    cosim.compare_reg(0, A0, value)
    cosim.complete(0)


def test_leaving_the_block_gives_the_verdict_and_a_trace_that_checks():
    with Cosim(trace=True, test="it's #1") as cosim:
        increment(cosim, 0, np.uint8(1))
        increment(cosim, 1, "0010")
    assert (result()["verdict"], result()["test"]) == ("pass", "it's #1")
    subprocess.run(["tilecosim", "check", "tilecosim-out/trace.jsonl"], check=True)


def test_a_mismatch_has_the_members_of_its_line():
    with pytest.raises(MismatchError, match="expected 0x1, actual 0x5") as raised, Cosim() as cosim:
        increment(cosim, 0, 5)
    (mismatch,) = raised.value.mismatches
    with open("tilecosim-out/mismatches.jsonl") as file:
        assert mismatch.json() == json.loads(file.readline())
    assert (mismatch.kind, mismatch.operation.name, mismatch.pc) == ("reg", "ADDI", "0x0")


def test_below_the_error_limit_only_the_finish_raises():
    with pytest.raises(MismatchError) as raised, Cosim(max_errors=5) as cosim:
        increment(cosim, 0, 5)
        increment(cosim, 1, Value(6, unknown=1))
        increment(cosim, 2, cosim.read_reg("a0") + 1)
        assert cosim.get("steps") == "3"
    assert [m.differences[0].problem for m in raised.value.mismatches] == ["wrong", "x"]


def test_a_swallowed_mismatch_is_raised_again_by_the_finish():
    with pytest.raises(MismatchError), Cosim() as cosim, pytest.raises(MismatchError):
        increment(cosim, 0, 5)


def test_an_exception_or_an_empty_block_is_no_pass():
    with pytest.raises(KeyError), Cosim() as cosim:
        increment(cosim, 0, 1)
        raise KeyError
    assert result()["reason"] == "no_finish"
    with pytest.raises(MismatchError), Cosim():
        pass
    assert result()["reason"] == "nothing_compared"


@pytest.mark.parametrize(
    "report",
    [
        lambda cosim: cosim.compare_reg(1, A0, -1),
        lambda cosim: cosim.compare_reg(1, A0, 1 << 64),
        lambda cosim: cosim.compare_reg(1, A0, 1.5),
        lambda cosim: cosim.compare_reg(1, A0, 1.0),
        lambda cosim: cosim.compare(1, "flag", 0),
        lambda cosim: cosim.compare_data(1, "store", 0, 5),
        lambda cosim: cosim.compare_data(1, "store", 0, "0101"),
        lambda cosim: cosim.compare_data(1, "store", 0, b"ab", strobe=0b100),
        lambda cosim: cosim.compare_data(1, "store", 0, np.array([1j])),
    ],
)
def test_a_refused_report_fails_the_run_even_if_its_exception_is_caught(report):
    with pytest.raises(MismatchError), Cosim() as cosim:
        increment(cosim, 0, 1)
        with pytest.raises(tilecosim.UsageError):
            report(cosim)
    assert result()["reason"] == "usage"


def test_a_panic_is_an_exception_and_fails_the_run():
    cosim = Cosim()
    increment(cosim, 0, 1)
    for call in (cosim._native.panic, cosim.finish):
        with pytest.raises(tilecosim.InternalError, match="a test asked for it"):
            call()
    cosim.close()
    assert (result()["verdict"], result()["reason"]) == ("fail", "internal")


def test_errors_have_their_kinds():
    with pytest.raises(tilecosim.UsageError, match="max_error"):
        Cosim(max_error=1)
    cosim = Cosim(out=None)
    with pytest.raises(tilecosim.FileError, match="absent.elf"):
        cosim.load("absent.elf")
    with pytest.raises(tilecosim.LimitError):
        cosim.read_memory(0, 1 << 60)
    cosim.close()
    with pytest.raises(tilecosim.UsageError, match="closed"):
        cosim.get("steps")


def test_the_backdoor_takes_bytes_arrays_and_x():
    cosim = Cosim(out=None)
    cosim.write_memory(0x100, np.array([0x0102, 0x0304], ">u2"))
    cosim.write_memory(0x104, "xxxx0101")
    assert cosim.read_memory(0x100, 5) == (b"\2\1\4\3\5", b"\0\0\0\0\xf0")
    cosim.create_tile("t", type="U8", rows=2, cols=64)
    cosim.write_tile("t#1", bytes(range(127)), offset=1)
    tile = cosim.read_tile("t#1")
    assert tile.bytes[1:] == bytes(range(127)) and tile.unknown == b"\xff" + bytes(127)


@pytest.mark.parametrize(("strobe", "passes"), [(0b0110, True), (0b0111, False), (0b0100, False)])
def test_a_strobe_picks_the_bytes_of_a_store(strobe, passes):
    cosim = Cosim(isa="c220", max_errors=9)
    cosim.write_reg("X0", 0x10)
    cosim.write_reg("X1", 0x1234)
    cosim.step_text(3, 0, "ST.b16 X1, [X0]")
    assert cosim.predict_data(3, "store") == [(0x10, (b"\x34\x12", b""))]
    assert (cosim.predict(3, "next_pc"), cosim.predict_regs(3)) == (Value(4), [])
    cosim.compare_data(3, "store", 0xF, b"\xff\x34\x12\xff", strobe)
    cosim.complete(3)
    assert (not cosim.mismatches) == passes
    cosim.close()


def test_one_lane_and_one_word():
    assert tilecosim.evaluate("add FP32 RNE 0 1.5 1.5") == "40400000 00"
    assert tilecosim.disassemble(INCREMENT) == "addi a0, 1, ->a0"
