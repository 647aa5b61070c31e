#!/usr/bin/env python3
"""Checks `tilecosim fit`, the presets and the bound on sums against results of real matrix units.

Usage: dot.py TILECOSIM
"""

import gzip
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

DATA = Path("../shared/conformance/dot")
PRESETS = ("v100", "a100", "ada", "h100")
# The bound that the manual gives for NVDLA.
NVDLA_BOUND = "sum_error=256"

# What was checked, and what the command printed if it went wrong.
Outcome = tuple[str, str | None]


def results(path: Path) -> list[str]:
    """The lines of a file, less the first if that gives its settings away."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [line for line in file.read().splitlines() if not line.startswith("#")]


def fault(code: int, arguments: list[str], lines: list[str]) -> str | None:
    """What the command printed, unless it exits with `code` when given `lines`."""
    text = "".join(line + "\n" for line in lines)
    done = subprocess.run(
        [sys.argv[1], *arguments], input=text, capture_output=True, text=True, check=False
    )
    return (
        None if done.returncode == code else f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    )


def check(code: int, option: str, lines: list[str]) -> str | None:
    return fault(code, ["check", option, "--vectors", "-"], lines)


def predictions(folder: Path) -> Iterator[Outcome]:
    for path in sorted(DATA.glob("*.txt.gz")):
        lines, settings = results(path), folder / f"{path.name}.json"
        half = len(lines) // 2
        problem = fault(0, ["fit", "-", f"--output={settings}"], lines[:half])
        problem = problem or check(0, f"--settings={settings}", lines[half:])
        yield f"the first half of {path.name} predicts the second", problem


def no_false_fits(folder: Path) -> Iterator[Outcome]:
    for path in sorted(DATA.glob("other/*.txt.gz")):
        settings = folder / f"other-{path.name}.json"
        problem = fault(1, ["fit", "-", f"--output={settings}"], results(path))
        yield f"nothing fits {path.name}", "it wrote settings" if settings.exists() else problem


def presets() -> Iterator[Outcome]:
    for preset in PRESETS:
        lines = [line for path in DATA.glob(f"{preset}-*.txt.gz") for line in results(path)]
        yield (
            f"preset={preset} gives that device's results",
            check(0, f"--setting=preset={preset}", lines),
        )


def nvdla() -> Iterator[Outcome]:
    option = f"--setting={NVDLA_BOUND}"
    lines = results(DATA / "other/nvdla-cmac-fp16-fp32.txt.gz")
    yield "NVDLA passes under its bound", check(0, option, lines)

    questions = [line.rsplit(" ", 2)[0] for line in lines]
    zeros = [f"{question} 00000000 -" for question in questions]
    yield "a unit that gives zeros fails under it", check(1, option, zeros)

    shortened = "".join(question.rsplit(" ", 2)[0] + "\n" for question in questions)
    sums = subprocess.check_output([sys.argv[1], "eval"], input=shortened, text=True).splitlines()
    dropped = [f"{question} {total.split()[0]} -" for question, total in zip(questions, sums)]
    yield "a unit that drops its last term fails under it", check(1, option, dropped)


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        outcomes = [*predictions(folder), *no_false_fits(folder), *presets(), *nvdla()]
    failures = [(claim, problem) for claim, problem in outcomes if problem]
    for claim, problem in failures:
        print(f"FAILED: {claim}: {problem[:2000]}")
    print(f"dot: {len(outcomes) - len(failures)} passed, {len(failures)} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
