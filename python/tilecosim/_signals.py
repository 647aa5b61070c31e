"""Values as a bench has them, which may hold X and Z."""

import builtins
import operator
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from ._native import UsageError
from ._types import packed, type_of

#: A number, or four-state bits: a string such as "01xz", or an object whose `str` is one, as
#: cocotb's `Logic` and `LogicArray` are.
Signal = SupportsIndex | str | Any
#: Bytes in address order, an array, or four-state bits whose lowest byte comes first.
Bytes = bytes | bytearray | memoryview | NDArray[Any] | Signal

# VHDL's weak levels are levels, and all its other values are unknown.
_VALUES = str.maketrans("hHlLxXzZuUwW-", "1100000000000", "_")
_UNKNOWNS = str.maketrans("1hHlLxXzZuUwW-", "00000111111111", "_")


class Value(NamedTuple):
    """Bits, and which of them are unknown: don't-cares of the model, or X and Z of the DUT."""

    value: int
    unknown: int = 0


class Data(NamedTuple):
    """Bytes, and their unknown bits. `unknown` is empty if there are none."""

    bytes: builtins.bytes
    unknown: builtins.bytes = b""


def bits(signal: Signal) -> Value:
    if isinstance(signal, Value):
        return signal
    if isinstance(signal, int | np.integer):
        return Value(operator.index(signal))
    text = str(signal)
    if not text or text.translate(_VALUES).strip("01"):
        raise ValueError(f"{signal!r} is neither an integer nor a string of 0, 1, X and Z")
    return Value(int(text.translate(_VALUES), 2), int(text.translate(_UNKNOWNS), 2))


def data(given: Bytes) -> Data:
    if isinstance(given, Data):
        return given
    if isinstance(given, bytes | bytearray | memoryview):
        return Data(bytes(given))
    if isinstance(given, np.ndarray):
        try:
            of = type_of(given.dtype)
        except UsageError as cause:
            raise TypeError(cause) from None
        return Data(packed(given.astype(of.dtype, copy=False), of).tobytes())
    if isinstance(given, int | np.integer | Value):
        raise TypeError("an integer has no length: give bytes, or a string of bits")
    length, stray_bits = divmod(len(str(given).replace("_", "")), 8)
    if stray_bits:
        raise ValueError(f"data of {8 * length + stray_bits} bits is not whole bytes")
    value, unknown = bits(given)
    return Data(value.to_bytes(length, "little"), unknown.to_bytes(length, "little"))
