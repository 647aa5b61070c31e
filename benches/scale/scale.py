#!/usr/bin/env python3
"""Measures how `tilecosim diff` and `tilecosim report` grow with their input. It needs GNU time.

Usage: scale.py TILECOSIM
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

DEMO = Path(__file__).parents[2] / "verilator_tb/pto/demo.s"
LOOP = """
        C.BSTART.STD
        li {turns}, ->a0
turn:   C.BSTART COND, turn
        subi a0, 1, ->a0
        setc.ne a0, zero
        BSTOP
"""


def tool(*arguments: object, code: int = 0, label: str = "") -> None:
    """Runs the tool three times and prints its best figures, or once if there is no label."""
    command = ["time", "--quiet", "-f", "%U %S %M", sys.argv[1], *map(str, arguments)]
    figures = []
    for _ in range(3 if label else 1):
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != code:
            sys.exit(f"{command} gave exit {done.returncode}:\n{done.stdout}{done.stderr}")
        user, system, kib = map(float, done.stderr.split()[-3:])
        figures.append((user + system, kib / 1024))
    if label:
        print("{:40} {:6.2f} s of CPU {:6.1f} MiB".format(label, *min(figures)), flush=True)


def diff(folder: Path, rows: int) -> None:
    trace, program = folder / "trace.jsonl", folder / "loop.s"
    with trace.open("w") as out:
        for n in range(rows):
            row = {"pc": 4 * (n % 64), "insn": 0x110115, "wb_valid": 1, "wb_rd": 2, "wb_data": n}
            out.write(json.dumps(row) + "\n")
    tool("diff", trace, trace, label=f"diff, {rows:,} LinxCore rows")
    program.write_text(LOOP.format(turns=rows // 3))
    tool("run", program, "--trace", trace)
    tool("diff", trace, trace, label=f"diff, {rows:,} steps of our own")


def report(folder: Path, runs: int) -> None:
    """The sample program's result, with every tenth run failing in a tile."""
    trace, out = folder / "trace.jsonl", folder / f"out-{runs}"
    tool("run", DEMO, "--trace", trace)
    tool("check", trace, "--out", folder / "pass")
    before, mark, after = trace.read_text().rpartition('{"tile":0},"data":{"at":"0x0","bytes":"')
    trace.write_text(before + mark + ("1" if after[0] == "0" else "0") + after[1:])
    tool("check", trace, "--out", folder / "fail", code=1)
    for seed in range(runs):
        shutil.copytree(folder / ("pass" if seed % 10 else "fail"), out / f"seed-{seed}")
    forms = ("--junit", folder / "report.xml", "--html", folder / "report.html")
    tool("report", out, *forms, code=1, label=f"report, {runs:,} results")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for rows in (300_000, 3_000_000):
            diff(Path(folder), rows)
        for runs in (1_000, 10_000):
            report(Path(folder), runs)


if __name__ == "__main__":
    main()
