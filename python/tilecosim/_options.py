"""Options and settings, from keyword arguments to the library's NAME=VALUE words."""

import os
import shlex
from collections.abc import Mapping

from . import _native

Option = str | int | float | os.PathLike[str] | None


def words(options: str, named: Mapping[str, Option]) -> str:
    """`options`, followed by each of `named` as one word, whatever its value holds."""
    return " ".join([options, *(shlex.quote(f"{name}={_text(named[name])}") for name in named)])


def _text(value: Option) -> str:
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def model(options: str, named: Mapping[str, Option]) -> _native.Model:
    """The target and settings of a call that has no instance."""
    return _native.Model(words(options, named))
