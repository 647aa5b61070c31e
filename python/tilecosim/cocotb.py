"""A scoreboard and a monitor for cocotb 2."""

import logging
from collections.abc import Callable

import cocotb
from cocotb.handle import LogicObject
from cocotb.simtime import get_sim_time
from cocotb.triggers import FallingEdge, RisingEdge

from ._cosim import Cosim
from ._mismatch import Mismatch

__all__ = ["Monitor", "Scoreboard"]


class Scoreboard(Cosim):
    """A `Cosim` that logs each mismatch and the summary. Give it signals' values as they are."""

    log = logging.getLogger("cocotb.tilecosim")

    def on_mismatch(self, mismatch: Mismatch) -> None:
        self.log.error("%s", mismatch)

    def finish(self) -> None:
        super().finish()
        self.log.info("%s", self.get("summary"))


class Monitor:
    """Calls `sample` at each rising edge of `clock`, to report what the DUT did in that cycle.

    It counts cycles, and fails a run that makes no progress for `hang_cycles`. With `reset_n` it
    starts after the first reset, and resets the model at each later one. `async_reset` says that
    the DUT sees a pulse between two clock edges. A failure ends the test with the mismatch in words.
    """

    def __init__(
        self,
        cosim: Cosim,
        clock: LogicObject,
        sample: Callable[[], None],
        reset_n: LogicObject | None = None,
        async_reset: bool = True,
    ) -> None:
        self._cosim = cosim
        self._reset_n = reset_n
        self._was_reset = reset_n is None
        self._is_running = False
        self._tasks = [cocotb.start_soon(self._watch_clock(clock, sample))]
        if reset_n is not None and async_reset:
            self._tasks.append(cocotb.start_soon(self._watch_reset(reset_n)))

    def stop(self) -> None:
        """Samples no more cycles."""
        for task in self._tasks:
            task.cancel()

    async def _watch_clock(self, clock: LogicObject, sample: Callable[[], None]) -> None:
        cosim = self._cosim
        hang_cycles = int(cosim.get("hang_cycles"), 0)
        cycle = idle_cycles = 0
        while True:
            await RisingEdge(clock)
            if cosim.is_finished:
                return
            level = "1" if self._reset_n is None else str(self._reset_n.value)
            progress = cosim.progress
            if level != "1":
                self._enter_reset(level)
            elif self._was_reset:
                self._is_running = True
                cosim.set_time(cycle, get_sim_time("sec"))
                sample()
            is_idle = level == "1" and cosim.progress == progress
            idle_cycles = idle_cycles + 1 if is_idle else 0
            if hang_cycles and idle_cycles == hang_cycles:
                cause = "nothing has retired or closed" if self._was_reset else "no reset has come"
                cosim.hang(f"{cause} for {hang_cycles} cycles")
            cycle += 1

    async def _watch_reset(self, reset_n: LogicObject) -> None:
        while True:
            await FallingEdge(reset_n)
            self._enter_reset("0")

    def _enter_reset(self, level: str) -> None:
        if self._is_running and not self._cosim.is_finished:
            if level != "0":
                self._cosim.fail("X or Z in the reset")
            self._cosim.reset()
        self._is_running = False
        self._was_reset |= level == "0"
