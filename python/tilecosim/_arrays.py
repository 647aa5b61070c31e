"""Conversions, arithmetic and matrix products on whole arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._native import UsageError
from ._options import Option, model
from ._types import Flags, Type, exactly, packed, type_of, unpacked


class Result(NamedTuple):
    values: NDArray[Any]
    #: The flags that any element raised or, with `flags_for_each`, an array of each one's.
    flags: Flags | NDArray[np.uint8]


def convert(
    values: ArrayLike,
    to: str | DTypeLike,
    *,
    type: str | DTypeLike | None = None,
    rounding: str | None = None,
    saturate: bool = False,
    flags_for_each: bool = False,
    options: str = "",
    **settings: Option,
) -> Result:
    """Converts each element as TCVT does. `type` is that of `values`, by default their dtype."""
    source, result = _type_of_operands(type, values), type_of(to)
    question = ("cvt", source.name, result.name, rounding, saturate)
    return _lanes(question, [values], source, result, flags_for_each, options, settings)


def compute(
    operation: str,
    *operands: ArrayLike,
    type: str | DTypeLike | None = None,
    rounding: str | None = None,
    saturate: bool = False,
    flags_for_each: bool = False,
    options: str = "",
    **settings: Option,
) -> Result:
    """Applies an operation of `tilecosim eval`, such as "add" or "exp", element by element.

    The operands are broadcast to one shape. They and the result have the type `type`, by default
    that of the first operand. A comparison gives booleans.
    """
    if not operands:
        raise UsageError(f"{operation} needs operands")
    lane = _type_of_operands(type, operands[0])
    question = (operation, lane.name, lane.name, rounding, saturate)
    return _lanes(question, list(operands), lane, lane, flags_for_each, options, settings)


def matmul(
    a: ArrayLike,
    b: ArrayLike,
    c: ArrayLike | None = None,
    *,
    type: str | DTypeLike | None = None,
    accumulator: str | DTypeLike | None = None,
    options: str = "",
    **settings: Option,
) -> Result:
    """Gives `c + a @ b`, added as the settings say that the matrix unit adds.

    `a` and `b` have the type `type`, by default that of `a`. `c` and the result have the type
    `accumulator`, by default the one that TMATMUL uses.
    """
    native = model(options, settings)
    source = _type_of_operands(type, a)
    total = type_of(native.accumulator(source.name) if accumulator is None else accumulator)
    left, right = exactly(a, source, "a"), exactly(b, source, "b")
    if left.ndim != 2 or right.ndim != 2 or left.shape[1] != right.shape[0]:
        raise UsageError(f"the shapes {left.shape} and {right.shape} are not (M, K) and (K, N)")
    shape = (left.shape[0], right.shape[1])
    start = np.zeros(shape, total.dtype) if c is None else exactly(c, total, "c")
    try:
        start = np.broadcast_to(start, shape)
    except ValueError:
        raise UsageError(f"c has the shape {start.shape}, and the product {shape}") from None
    operands = (packed(left, source), packed(right, source), packed(start, total))
    data, flags = native.matmul((source.name, total.name), (*shape, left.shape[1]), operands)
    return Result(unpacked(data, total, shape), Flags(flags))


def _type_of_operands(name: str | DTypeLike | None, first: ArrayLike) -> Type:
    return type_of(np.asarray(first).dtype if name is None else name)


def _lanes(
    question: tuple[str, str, str, str | None, bool],
    operands: list[ArrayLike],
    source: Type,
    result: Type,
    flags_for_each: bool,
    options: str,
    settings: dict[str, Option],
) -> Result:
    arrays = [exactly(values, source, f"operand {n}") for n, values in enumerate(operands, 1)]
    try:
        arrays = list(np.broadcast_arrays(*arrays))
    except ValueError:
        shapes = " and ".join(str(array.shape) for array in arrays)
        raise UsageError(f"the operands' shapes do not match: {shapes}") from None
    shape, count = arrays[0].shape, arrays[0].size
    inputs = [packed(array, source) for array in arrays]
    data, is_bits, flags = model(options, settings).lanes(question, inputs, count, flags_for_each)
    if is_bits:
        values = np.unpackbits(data, count=count, bitorder="little").view(np.bool_).reshape(shape)
    else:
        values = unpacked(data, result, shape)
    return Result(values, flags.reshape(shape) if flags_for_each else Flags(int(flags[0])))
