#!/usr/bin/env python3
"""Holds `tilecosim diff` and `tilecosim check` to what is known of LinxCore's real traces.

Usage: traces.py TILECOSIM
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TRACES = Path("../shared/upstream/linx-traces")
DROP = "--drop-duplicate-headers"

Row = dict[str, Any]


def read(name: str) -> list[Row]:
    return [json.loads(line) for line in (TRACES / f"{name}.jsonl").read_text().splitlines()]


class Tool:
    def __init__(self, program: str, folder: Path) -> None:
        self.program, self.folder = program, folder

    def file(self, name: str, trace: str | list[Row]) -> str:
        """A real trace by its name, as it is, or rows that were changed."""
        if isinstance(trace, str):
            return str(TRACES / f"{trace}.jsonl")
        (self.folder / name).write_text("".join(json.dumps(row) + "\n" for row in trace))
        return str(self.folder / name)

    def run(self, *arguments: str) -> tuple[list[Row], Row]:
        """The mismatches and the result."""
        command = [self.program, *arguments, "--json"]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        if done.returncode != int(len(lines) > 1) or not lines:
            sys.exit(f"exit {done.returncode} after {len(lines)} lines: {command}")
        return lines[:-1], lines[-1]

    def diff(self, a: str | list[Row], b: str | list[Row], *options: str) -> tuple[list[Row], Row]:
        return self.run("diff", self.file("a", a), self.file("b", b), *options)

    def kinds(self, a: str | list[Row], b: str | list[Row], *options: str) -> list[str]:
        return [mismatch["kind"] for mismatch in self.diff(a, b, *options)[0]]

    def image(self, rows: list[Row]) -> str:
        """The program that the rows ran, for $readmemh."""
        code = {
            row["pc"] + offset: row["insn"] >> 8 * offset & 0xFF
            for row in rows
            for offset in range(row["len"])
        }
        path = self.folder / "program.hex"
        path.write_text("".join(f"@{at:x} {byte:02x}\n" for at, byte in sorted(code.items())))
        return str(path)


def claims(tool: Tool) -> Iterator[tuple[str, object, object]]:
    """Each claim, what the tool gives, and what it should."""
    found, result = tool.diff("mcopy_mset.qemu", "mcopy_mset.pyc")
    qemu, pyc = read("mcopy_mset.qemu"), read("mcopy_mset.pyc")
    shared = set(result["keys_compared"] + result["keys_ignored"])
    alone = set(result["expected"]["keys_not_compared"])
    yield "mcopy_mset is equal in 40 rows", (found, result["steps"]), ([], 40)
    yield "it has 14 shared keys", (len(shared), shared), (14, set(pyc[0]))
    yield "18 keys are not compared", (len(alone), alone), (18, set(qemu[0]) - set(pyc[0]))

    # These writers load HL.LUI's immediate unshifted, against the manual.
    options: tuple[str, ...] = ("--program", tool.image(qemu), "--setting", "hl_lui=low")
    for name in ("mcopy_mset.qemu", "mcopy_mset.pyc"):
        found, result = tool.run("check", tool.file("", name), *options)
        stored = result["counts"]["store"]["compared"]
        yield f"the model agrees with {name}", (found, stored), ([], 3 * 64 + 4)

    pair = ("tile_control_flow.qemu", "tile_control_flow.pyc")
    yield (
        "tile_control_flow differs in the next_pc of row 5, from 0",
        [(mismatch["step"], mismatch["keys"]) for mismatch in tool.diff(*pair)[0]],
        [(6, [{"key": "next_pc", "expected": "0x1000a", "actual": "0x1000e"}])],
    )
    found, result = tool.diff(*pair, DROP)
    yield "it is equal without the duplicate header", (found, result["steps"]), ([], 17)

    found, result = tool.diff("tile_descriptor.minst", "tile_descriptor.minst")
    yield "minst is recognised", (found, result["expected"]["dialect"]), ([], "minst")

    # LinxCore's own checker passes each of these.
    yield "two empty files fail", tool.kinds([], []), ["nothing_compared"]
    rows = read(pair[0])
    changed = [row | {"insn": row["insn"] ^ 1 << 31} if row is rows[6] else row for row in rows]
    for options in ((), (DROP,)):
        deleted = tool.kinds(rows, rows[:5] + rows[7:], *options)
        yield f"a deleted tile header fails {options}", deleted, ["missing_row"]
        deleted = tool.kinds(rows, rows[:6] + rows[7:], *options)
        yield f"its second row alone too {options}", len(deleted), 1
    yield "a changed tile header fails", tool.kinds(rows, changed), ["word"]


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        results = list(claims(Tool(sys.argv[1], Path(folder))))
    failures = [result for result in results if result[1] != result[2]]
    for claim, got, wanted in failures:
        print(f"FAIL {claim}: got {got}, wanted {wanted}")
    print(f"traces: {len(results) - len(failures)} of {len(results)} hold")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
