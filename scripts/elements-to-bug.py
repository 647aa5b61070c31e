#!/usr/bin/env python3
"""Counts the elements that the sample DUTs convert before each planted numeric bug is caught.

A trial runs generated programs until one fails, once with aimed and once with uniformly random
data. The two have the same blocks. Fails if a clean DUT fails, or if aimed data misses a bug.

Usage: elements-to-bug.py TILECOSIM BUILD TRIALS
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

RUN_SAMPLE = Path(__file__).resolve().parent / "run-sample.sh"
# The programs after which a trial gives up.
PROGRAMS = 20


@dataclass(frozen=True)
class Sample:
    name: str
    # The options of `gen` that fit its DUT, less the operations.
    options: str
    conversions: str
    others: str
    bugs: tuple[str, ...]


SAMPLES = (
    Sample(
        "pto",
        "--layouts NORM --tile-bytes 4096",
        "TCVT:FP32:FP16+BF16+E4M3+E5M2+S32+S8",
        "TADD:S8+S16+S32+U8+U16+U32",
        ("ties-away", "no-saturation", "flush-subnormals", "lost-flag"),
    ),
    Sample(
        "c220",
        "--isa c220 --data {}.hex",
        "VCONV:FP32:S32+S16+FP16",
        "INSERT,MOV",
        ("nan-not-zero",),
    ),
)


@dataclass(frozen=True)
class Bench:
    cli: str
    build: Path
    folder: Path
    sample: Sample

    def generate(self, seed: int, operations: str, uniform: bool) -> Path:
        stem = self.folder / f"{seed}-{'uniform' if uniform else 'aimed'}"
        program = stem.with_suffix(".s")
        if not program.exists():
            options = [word.format(stem) for word in self.sample.options.split()]
            options += ["--seed", str(seed), "--ops", operations, "-o", str(program)]
            subprocess.run([self.cli, "gen", *options, *["--uniform"] * uniform], check=True)
        return program

    def run(self, program: Path, bug: str) -> tuple[bool, int]:
        """Whether the run failed, and the elements converted up to and in the failing block."""
        name, out = self.sample.name, self.folder / "out"
        command = [RUN_SAMPLE, self.build / name / "bench", name, program, out, "1", f"+bug={bug}"]
        run = subprocess.run(
            [*map(str, command), "+tilecosim_coverage=yes"],
            env=os.environ | {"TILECOSIM": self.cli},
            capture_output=True,
            text=True,
            check=False,
        )
        if run.returncode not in ((0,) if bug == "none" else (0, 1)):
            sys.exit(f"{name}, {program.name}, bug {bug}:\n{run.stdout}{run.stderr}")
        bins = json.loads((out / "result.json").read_text())["coverage"]
        elements = sum(it["elements"] for it in bins if it["operation"] in ("TCVT", "VCONV"))
        return run.returncode == 1, elements

    def trial(self, number: int, bug: str, uniform: bool) -> int:
        total = 0
        for seed in range(number * PROGRAMS, (number + 1) * PROGRAMS):
            failed, elements = self.run(self.generate(seed, self.sample.conversions, uniform), bug)
            total += elements
            if failed:
                return total
        if not uniform:
            sys.exit(f"{self.sample.name}: {PROGRAMS} programs missed the bug {bug}")
        return total


def main() -> None:
    if len(sys.argv) != 4 or not sys.argv[3].isdigit() or int(sys.argv[3]) == 0:
        sys.exit(__doc__)
    trials = range(1, int(sys.argv[3]) + 1)
    print("| Bug | Aimed: mean | median | worst | Uniform: mean | median | worst |")
    print("|---|---|---|---|---|---|---|")
    for sample in SAMPLES:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(sys.argv[1], Path(sys.argv[2]), Path(folder), sample)
            bench.run(bench.generate(0, f"{sample.conversions},{sample.others}", False), "none")
            for bug in sample.bugs:
                cells = []
                for uniform in (False, True):
                    counts = [bench.trial(number, bug, uniform) for number in trials]
                    cells += [statistics.mean(counts), statistics.median(counts), max(counts)]
                print(f"| `{bug}` |", *(f"{cell:,.0f} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
