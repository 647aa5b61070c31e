"""One lane or one word, with no instance."""

from ._options import Option, model


def evaluate(question: str, /, options: str = "", **settings: Option) -> str:
    """Answers one line as `tilecosim eval` does, for any target."""
    return model(options, settings).evaluate(question)


def disassemble(word: int, /, pc: int = 0, options: str = "", **settings: Option) -> str:
    """The assembly text of an instruction word. Its bits beyond its length must be zero."""
    return model(options, settings).disassemble(word, pc)
