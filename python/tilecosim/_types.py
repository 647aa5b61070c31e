"""The model's data types as NumPy's, and arrays as the packed bytes that the kernels take."""

import enum
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._native import UsageError


class Flags(enum.IntFlag):
    """The exception flags of IEEE 754."""

    NV = 0x01
    DZ = 0x02
    OF = 0x04
    UF = 0x08
    NX = 0x10


@dataclass(frozen=True)
class Type:
    name: str
    dtype: np.dtype[Any]
    #: Two elements share a byte in the model, and have a byte each in NumPy.
    is_packed: bool = False
    #: NumPy has no such type, so the array holds bit patterns.
    is_raw: bool = False


# Where several share a dtype, an array of that dtype is the first.
TYPES = [
    Type("FP64", np.dtype(np.float64)),
    Type("FP32", np.dtype(np.float32)),
    Type("TF32", np.dtype(np.float32)),
    Type("HF32", np.dtype(np.float32)),
    Type("FP16", np.dtype(np.float16)),
    Type("BF16", np.dtype(ml_dtypes.bfloat16)),
    Type("E4M3", np.dtype(ml_dtypes.float8_e4m3fn)),
    Type("E5M2", np.dtype(ml_dtypes.float8_e5m2)),
    Type("E3M2", np.dtype(ml_dtypes.float6_e3m2fn)),
    Type("E2M3", np.dtype(ml_dtypes.float6_e2m3fn)),
    Type("E8M0", np.dtype(ml_dtypes.float8_e8m0fnu)),
    Type("E2M1X2", np.dtype(ml_dtypes.float4_e2m1fn), is_packed=True),
    *(Type(f"S{bits}", np.dtype(f"int{bits}")) for bits in (64, 32, 16, 8)),
    *(Type(f"U{bits}", np.dtype(f"uint{bits}")) for bits in (64, 32, 16, 8)),
    Type("S4X2", np.dtype(ml_dtypes.int4), is_packed=True),
    Type("U4X2", np.dtype(ml_dtypes.uint4), is_packed=True),
    Type("HiF8", np.dtype(np.uint8), is_raw=True),
    Type("E1M2X2", np.dtype(np.uint8), is_packed=True, is_raw=True),
    Type("HiF4X2", np.dtype(np.uint8), is_packed=True, is_raw=True),
]


def type_of(name: str | DTypeLike) -> Type:
    """The type with this name, in any letter case, or that of a dtype of either byte order."""
    for known in TYPES:
        if isinstance(name, str) and known.name.lower() == name.lower():
            return known
    try:
        dtype = np.dtype(name).newbyteorder("=")
    except TypeError:
        names = ", ".join(known.name for known in TYPES)
        raise UsageError(f"{name!r} is no dtype, and not one of {names}") from None
    for known in TYPES:
        if known.dtype == dtype:
            return known
    raise UsageError(f"the model has no type for the dtype {dtype}")


def exactly(values: ArrayLike, wanted: Type, what: str) -> NDArray[Any]:
    """`values` as an array of the wanted type. It is an error if that would change any."""
    array = np.asarray(values)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype != wanted.dtype:
        given = type_of(np.uint8 if array.dtype == np.bool_ else array.dtype)
        if wanted.is_raw and array.dtype.kind not in "iu":
            raise UsageError(f"{what} is {array.dtype}, but {wanted.name} is given as its bits")
        # A long double holds every value of every type.
        with np.errstate(all="ignore"):
            exact = _widened(array)
            cast = (exact if wanted.dtype.kind in "iu" else exact.astype(float)).astype(
                wanted.dtype
            )
            after = _widened(cast)
        changed = (after != exact) & ~(np.isnan(after) & np.isnan(exact))
        _refuse_any(changed, array, f"{what} is {given.dtype}, and {wanted.name} cannot hold")
        array = cast
    if wanted.is_raw and wanted.is_packed:
        _refuse_any(array > 0xF, array, f"{what} holds the bits of {wanted.name}, so not")
    return array


def _widened(array: NDArray[Any]) -> NDArray[np.longdouble]:
    return (array if array.dtype.kind in "iu" else array.astype(float)).astype(np.longdouble)


def _refuse_any(bad: NDArray[np.bool_], array: NDArray[Any], cause: str) -> None:
    if bad.any():
        index = np.unravel_index(np.argmax(bad), bad.shape)
        raise UsageError(f"{cause} its element {[int(i) for i in index]}, which is {array[index]}")


def packed(array: NDArray[Any], of: Type) -> NDArray[np.uint8]:
    """The elements in row order, low nibble first."""
    flat = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    if not of.is_packed:
        return flat
    pairs = flat[::2] & np.uint8(0xF)
    pairs[: flat.size // 2] |= flat[1::2] << np.uint8(4)
    return pairs


def unpacked(data: NDArray[np.uint8], of: Type, shape: tuple[int, ...]) -> NDArray[Any]:
    if of.is_packed:
        data = np.stack([data & 0xF, data >> 4], axis=-1).reshape(-1)
    return data.view(of.dtype)[: int(np.prod(shape))].reshape(shape)
