"""The calls of a bench for a bare unit, which has operations and no program."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._hooks import Found, Hooks, known, report
from ._native import UsageError
from ._options import Option, words
from ._signals import Signal, Value, bits
from ._types import exactly, packed, type_of


def question(
    operation: str,
    type: str,
    *operands: Signal,
    to: str | None = None,
    rounding: str | None = None,
    saturate: bool = False,
) -> str:
    """One lane's work as `tilecosim eval` writes it. The operands are bit patterns."""
    values = [bits(operand) for operand in operands]
    if any(value.unknown for value in values):
        raise UsageError(f"X or Z in an operand of {operation}")
    head = [operation, type, *([to] if to else []), rounding or "NONE", str(int(saturate))]
    return " ".join(head + [f"0x{value.value:x}" for value in values])


def _observed(signal: Signal | None) -> Value | None:
    return None if signal is None else bits(signal)


class UnitHooks(Hooks):
    @report
    def check_lane(
        self, question: str, result: Signal | None, flags: Signal | None = None
    ) -> Found:
        """Checks a unit's answer to one question. None is a part that is not observed."""
        self.progress += 1
        return self._native.check_lane(question, _observed(result), _observed(flags), self._cycle)

    @report
    def issue_lane(self, tag: Signal, question: str) -> Found:
        """Reports a lane that goes into a unit. More with this tag and cycle are lanes 1, 2, ..."""
        self.progress += 1
        return self._native.issue_lane(known(tag, "the tag of a lane"), question, self._cycle)

    @report
    def answer_lane(
        self, tag: Signal, result: Signal | None, flags: Signal | None = None, lane: int = 0
    ) -> Found:
        """Reports what came out for one lane. `complete` judges all the lanes of a tag."""
        owner = known(tag, "the tag of an answer")
        return self._native.answer_lane(owner, lane, _observed(result), _observed(flags))

    @report
    def issue_tile(
        self,
        tag: Signal,
        operation: str,
        *operands: ArrayLike | tuple[ArrayLike, str],
        to: str | DTypeLike | None = None,
        rounding: str | None = None,
        saturate: bool = False,
    ) -> Found:
        """Reports a whole tile operation. Its result goes to `compare_data` as tile 0, by rows.

        Each operand is a matrix, or a pair of a matrix and the name of its type.
        """
        self.progress += 1
        owner = known(tag, "the tag of a tile operation")
        try:
            matrices = [_matrix(operand) for operand in operands]
            result = None if to is None else type_of(to).name
        except UsageError as cause:
            raise ValueError(cause) from None
        request = (operation, result, rounding, saturate)
        found = self._native.issue_tile(owner, request, self._cycle)
        for index, matrix in enumerate(matrices):
            found += self._native.operand(owner, index, *matrix)
        return found

    def vectors(self, **request: Option) -> Iterator[str]:
        """The questions that `tilecosim gen --vectors` writes, as in `vectors(ops="fma:FP32")`."""
        self._native.start_vectors(words("", request))
        return iter(self._native.next_vector, None)


def _matrix(operand: ArrayLike | tuple[ArrayLike, str]) -> tuple[str, tuple[int, int], bytes]:
    if isinstance(operand, tuple) and isinstance(operand[-1], str):
        values, of = np.asarray(operand[0]), type_of(operand[-1])
    else:
        values = np.asarray(operand)
        of = type_of(values.dtype)
    matrix = np.atleast_2d(exactly(values, of, "an operand"))
    if matrix.ndim != 2:
        raise UsageError(f"an operand has the shape {matrix.shape}, which is no matrix")
    return of.name, (matrix.shape[0], matrix.shape[1]), packed(matrix, of).tobytes()
