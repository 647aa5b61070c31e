"""The calls for several PEs, other masters, replays and the bench's own instructions."""

from typing import Literal, NamedTuple

from ._hooks import Channel, Field, Found, Hooks, known, report
from ._signals import Bytes, Signal, bits, data


class Unanswered(NamedTuple):
    """One of the bench's own instructions, whose effects the model does not know yet."""

    tag: int
    name: str
    word: int


class CoreHooks(Hooks):
    @report
    def select_pe(self, pe: Signal) -> Found:
        """Makes the calls that follow be about one PE."""
        return self._native.select_pe(known(pe, "the number of a PE"))

    @report
    def outside_write(self, address: Signal, contents: Bytes) -> Found:
        """Reports that another master writes memory now."""
        first = known(address, "the address of an outside write")
        return self._native.outside_write(first, *data(contents))

    @report
    def issue(self, tag: Signal) -> Found:
        """Reports that an instruction begins to execute, which opens a load's window."""
        return self._native.issue(known(tag, "an issued tag"))

    @report
    def replay(self, tag: Signal) -> Found:
        """Discards what a tag has delivered so far, because its instruction executes again."""
        return self._native.replay(known(tag, "a replayed tag"))

    def declare_word(self, match: int, mask: int, name: str, length: int) -> None:
        """Declares the words of `length` bytes with `word & mask == match` as the bench's own."""
        self._native.declare_word(match, mask, name, length)

    def declare_tile_operation(
        self, unit: Literal["tepl", "tlsu", "cube"], code: int, name: str, like: str = ""
    ) -> None:
        """Declares a tile operation as the bench's own. `like` names one with the same shapes."""
        self._native.declare_tile_operation(unit, code, name, like)

    def unanswered(self, tag: int) -> Unanswered | None:
        """If `tag` needs an answer, the oldest that does. The backdoor reads that one's operands."""
        oldest = self._native.unanswered(tag)
        return None if oldest is None else Unanswered(*oldest)

    @report
    def expect_reg(self, tag: int, number: int, value: Signal) -> Found:
        """Gives a register write that one of the bench's own instructions must make."""
        return self._native.expect_reg(tag, number, *bits(value))

    @report
    def expect(self, tag: int, field: Field, value: Signal) -> Found:
        """Gives one of its other values."""
        return self._native.expect(tag, field, *bits(value))

    @report
    def expect_data(
        self, tag: int, channel: Channel, address: int, contents: Bytes, index: int = 0
    ) -> Found:
        """Gives bytes that it must deliver."""
        return self._native.expect_data(tag, (channel, index), address, *data(contents))

    @report
    def adopt(self, tag: int) -> Found:
        """Makes the model take its results from the DUT. They never count as compared."""
        return self._native.adopt(tag)
