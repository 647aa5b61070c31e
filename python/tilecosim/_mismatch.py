"""A failure as an object."""

import json
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any


class Mismatch:
    """One line of mismatches.jsonl. `str` gives it in words.

    Each member of the JSON is an attribute, nested ones too: `mismatch.causes[0].cause`. Bit
    patterns are hex strings, as in the file.
    """

    kind: str
    message: str
    step: int | None = None
    cycle: int | None = None
    pc: str | None = None
    tag: str | None = None
    operation: Any = None
    block: list[Any]
    differences: list[Any]
    causes: list[Any]
    history: list[Any]

    def __init__(self, line: str, words: str) -> None:
        self._line = line
        self._words = words
        vars(self).update(vars(json.loads(line, object_hook=lambda it: SimpleNamespace(**it))))

    def json(self) -> dict[str, Any]:
        """The line as plain dictionaries and lists."""
        return dict(json.loads(self._line))

    def __str__(self) -> str:
        return self._words

    def __repr__(self) -> str:
        return f"<Mismatch {self.kind}: {self.message}>"


class MismatchError(AssertionError):
    """The run has failed. Its text is the mismatches in words."""

    def __init__(self, mismatches: Sequence[Mismatch]) -> None:
        super().__init__("\n".join(map(str, mismatches)))
        self.mismatches = list(mismatches)
