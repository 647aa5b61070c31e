"""A bit-exact reference model and lock-step checker for tile accelerators."""

from ._arrays import Result, compute, convert, matmul
from ._cosim import Cosim
from ._mismatch import Mismatch, MismatchError
from ._native import VERSION as __version__
from ._native import Error, FileError, InternalError, LimitError, UnmodelledError, UsageError
from ._signals import Data, Value
from ._stateless import disassemble, evaluate
from ._types import Flags
from ._units import question

__all__ = [
    "Cosim",
    "Data",
    "Error",
    "FileError",
    "Flags",
    "InternalError",
    "LimitError",
    "Mismatch",
    "MismatchError",
    "Result",
    "UnmodelledError",
    "UsageError",
    "Value",
    "__version__",
    "compute",
    "convert",
    "disassemble",
    "evaluate",
    "matmul",
    "question",
]
