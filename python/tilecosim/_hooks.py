"""An instance, and the calls about a program's instructions."""

import functools
import itertools
import os
from collections.abc import Callable
from types import TracebackType
from typing import TYPE_CHECKING, Concatenate, Literal, ParamSpec, TypeVar

from . import _native
from ._mismatch import Mismatch, MismatchError
from ._options import Option, words
from ._signals import Bytes, Data, Signal, Value, bits, data

if TYPE_CHECKING:
    from typing_extensions import Self

Field = Literal["next_pc", "flags", "status", "trap", "trap_argument"]
Channel = Literal["tile", "store", "load"]

_Instance = TypeVar("_Instance", bound="Hooks")
_Arguments = ParamSpec("_Arguments")
Found = list[tuple[str, str]]


class _UnknownControl(Exception):
    """Data may hold X, which the model judges. Control may not."""


def known(signal: Signal, what: str) -> int:
    value, unknown = bits(signal)
    if unknown:
        raise _UnknownControl(f"X or Z in {what}")
    return value


def report(
    method: Callable[Concatenate[_Instance, _Arguments], Found],
) -> Callable[Concatenate[_Instance, _Arguments], None]:
    """Marks a call that reports on the DUT. What it cannot pass on fails the run."""

    @functools.wraps(method)
    def call(self: _Instance, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> None:
        try:
            found = method(self, *args, **kwargs)
        except _UnknownControl as cause:
            found = self._native.fail(str(cause))
        except (OverflowError, TypeError, ValueError) as cause:
            self._native.refuse(f"{method.__name__}: {cause}")
        self._note(found)

    return call


class Hooks:
    """The part of `Cosim` that every bench uses."""

    def __init__(self, options: str = "", /, **named: Option) -> None:
        self._native = _native.Cosim(words(options, named))
        self._cycle = 0
        #: Every failure so far.
        self.mismatches: list[Mismatch] = []
        #: How many steps and closes were reported.
        self.progress = 0
        self.is_finished = False

    def __enter__(self) -> "Self":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        exception: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if kind is None and not self.is_finished:
                self.finish()
        finally:
            self.close()

    def on_mismatch(self, mismatch: Mismatch) -> None:
        """Called for each failure, before any exception. A subclass may override it."""

    def _note(self, found: Found) -> None:
        for line, text in found:
            self.mismatches.append(Mismatch(line, text))
            self.on_mismatch(self.mismatches[-1])
        if found and self.get("checking") != "yes":
            raise MismatchError(self.mismatches)

    # Life

    def finish(self) -> None:
        """Writes the verdict. Raises `MismatchError` unless the whole run passed."""
        self.is_finished = True
        self._note(self._native.finish())
        if self.get("verdict") != "pass":
            raise MismatchError(self.mismatches) from None

    def close(self) -> None:
        """Frees the instance. A run that was not finished fails."""
        self.is_finished = True
        self._native.close()

    def get(self, name: str) -> str:
        """The "verdict", "steps", "mismatches", "checking", "summary", an option or a setting."""
        return self._native.get(name)

    def set_time(self, cycle: int, seconds: float) -> None:
        """Gives the cycle and the simulation time of the reports that follow."""
        self._cycle = cycle
        self._native.set_time(cycle, seconds)

    @report
    def reset(self) -> Found:
        """Cancels the open tags and resets the machine. Memory and earlier failures stay."""
        return self._native.reset()

    @report
    def fail(self, message: str) -> Found:
        """Fails the run for a reason that the bench found."""
        return self._native.fail(message)

    @report
    def hang(self, message: str) -> Found:
        """Fails the run because the DUT makes no progress, naming the oldest open tag."""
        return self._native.hang(message)

    # Step, compare and close a tag

    @report
    def step(self, tag: Signal, pc: Signal, word: Signal, cycle: int | None = None) -> Found:
        """Reports a retired instruction, in program order."""
        self.progress += 1
        place = known(tag, "the tag of a step"), known(pc, "the pc of a step")
        now = self._cycle if cycle is None else cycle
        return self._native.step(*place, known(word, "the word of a step"), now)

    @report
    def step_text(self, tag: Signal, pc: Signal, text: str, cycle: int | None = None) -> Found:
        """Reports a retired instruction as a line of assembly, for c220."""
        self.progress += 1
        place = known(tag, "the tag of a step"), known(pc, "the pc of a step")
        return self._native.step_text(*place, text, self._cycle if cycle is None else cycle)

    @report
    def compare_reg(self, tag: Signal, number: Signal, value: Signal) -> Found:
        """Reports a register write."""
        place = known(tag, "the tag of a value"), known(number, "the number of a register")
        return self._native.compare_reg(*place, *bits(value))

    @report
    def compare(self, tag: Signal, field: Field, value: Signal) -> Found:
        """Reports one of an instruction's other values."""
        return self._native.compare(known(tag, "the tag of a value"), field, *bits(value))

    @report
    def compare_data(
        self,
        tag: Signal,
        channel: Channel,
        address: Signal,
        contents: Bytes,
        strobe: Signal | None = None,
        index: int = 0,
    ) -> Found:
        """Reports bytes at an address, or at a byte offset in destination tile number `index`.

        With `strobe`, byte i counts only if bit i is set.
        """
        owner, first = known(tag, "the tag of data"), known(address, "the address of data")
        values, unknown = data(contents)
        runs = [(0, len(values))]
        if strobe is not None:
            runs = _strobed(known(strobe, "a strobe"), len(values))
        found = []
        for start, end in runs:
            part = values[start:end], unknown[start:end]
            found += self._native.compare_data(owner, (channel, index), first + start, *part)
        return found

    @report
    def complete(self, tag: Signal) -> Found:
        """Closes a tag: missing and extra results are now errors."""
        self.progress += 1
        return self._native.complete(known(tag, "a completed tag"))

    @report
    def cancel(self, tag: Signal) -> Found:
        """Closes a squashed tag. If it was stepped, every younger step is squashed with it."""
        self.progress += 1
        return self._native.cancel(known(tag, "a cancelled tag"))

    # Predict

    def predict(self, tag: int, field: Field) -> Value | None:
        """The value that an open tag should report, if it has that one."""
        value = self._native.predict(tag, field)
        return None if value is None else Value(*value)

    def predict_regs(self, tag: int) -> list[tuple[int, Value]]:
        """The register writes of an open tag, in order, each with its register's number."""
        return [(number, Value(*value)) for number, *value in self._native.predict_regs(tag)]

    def predict_data(self, tag: int, channel: Channel, index: int = 0) -> list[tuple[int, Data]]:
        """The runs of bytes that an open tag should report, each with its address or offset."""
        return [(at, Data(*run)) for at, run in self._native.predict_data(tag, channel, index)]

    # Backdoor

    def load(self, path: str | os.PathLike[str], format: str = "", address: int = 0) -> None:
        """Loads a program or data. Without `format` it goes by the file."""
        self._native.load(path, format, address)

    def write_memory(self, address: int, contents: Bytes) -> None:
        """Writes the model's memory. X and Z bits become don't-cares."""
        self._native.write_memory(address, *data(contents))

    def read_memory(self, address: int, length: int) -> Data:
        return Data(*self._native.read_memory(address, length))

    def write_reg(self, name: str, value: int) -> None:
        """Writes a register, a control register, "pc" or "status"."""
        self._native.write_reg(name, value)

    def read_reg(self, name: str) -> int:
        return self._native.read_reg(name)

    def create_tile(self, name: str, **shape: Option) -> None:
        """Creates a tile of don't-cares, as in `create_tile("t", type="FP16", rows=16, cols=16)`."""
        self._native.create_tile(name, words("", shape))

    def write_tile(self, name: str, contents: Bytes, offset: int = 0) -> None:
        self._native.write_tile(name, offset, *data(contents))

    def read_tile(self, name: str) -> Data:
        return Data(*self._native.read_tile(name))

    def volatile_memory(self, first: int, last: int) -> None:
        """Makes the model take what is loaded from `first` to `last`, inclusive, from the DUT."""
        self._native.volatile_memory(first, last)

    def volatile_reg(self, name: str) -> None:
        """Makes the model take a register from the DUT."""
        self._native.volatile_reg(name)

    @report
    def inject_trap(self, cause: int, argument: int = 0) -> Found:
        """Takes a trap that the model cannot predict, such as an interrupt, before the next step."""
        return self._native.inject_trap(cause, argument)


def _strobed(strobe: int, length: int) -> list[tuple[int, int]]:
    """The runs of set bits in `strobe`, each as its start and end."""
    if strobe >> length:
        raise ValueError(f"the strobe {strobe:#x} is wider than the {length} bytes of data")
    groups = itertools.groupby(range(length), lambda index: strobe >> index & 1)
    runs = (list(indices) for is_set, indices in groups if is_set)
    return [(run[0], run[-1] + 1) for run in runs]
