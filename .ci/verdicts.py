#!/usr/bin/env python3
"""Runs the inputs on which a broken DUT once passed, and holds each to its right answer.

Usage: verdicts.py TILECOSIM
"""

import subprocess
import sys
import tempfile
from pathlib import Path

CASES = Path("../shared/cases/verdict")

# The arguments, the exit code, and words that the output must have. OUT is a new folder.
ANSWERS = [
    ("check waived-missing.jsonl --waivers waive-tcvt.json", 1, "TADD"),
    ("check volatile-tile.jsonl", 1, "expected 0x0000000c (12)"),
    ("check concatenated.jsonl --out OUT", 2, "concatenated.jsonl:6"),
    ("report OUT", 1, "1 failed"),
    ("check cancel-hides-wrong.jsonl", 1, "FAIL"),
    ("diff expected.jsonl cancel-hides-wrong.jsonl", 1, "cannot be cancelled"),
    ("check cancelled-store.jsonl", 0, "a cancelled instruction stored"),
    ("check all-waived.jsonl --waivers waive-all.json", 1, "nothing_compared"),
    ("check all-masked.jsonl", 0, "no tile byte was compared"),
    ("check expected.jsonl --setting ulp_exp=-1", 2, "ulp_exp"),
    ("run finisher-fail.s", 1, "exit status 1"),
    ("check write-to-zero.jsonl", 0, "PASS"),
    ("check lost-flag.jsonl", 1, "should be set\n    0x10012"),
    ("check lost-flag.jsonl", 1, "BSTOP\n  damage: flags_only"),
]


def main() -> int:
    program, wrong = Path(sys.argv[1]).resolve(), 0
    with tempfile.TemporaryDirectory() as folder:
        for arguments, code, words in ANSWERS:
            command = [folder if word == "OUT" else word for word in arguments.split()]
            ran = subprocess.run(
                [program, *command], cwd=CASES, capture_output=True, text=True, check=False
            )
            output = ran.stdout + ran.stderr
            if ran.returncode != code or words not in output:
                wrong += 1
                print(f"{arguments}: wanted exit {code} and {words!r}, got {ran.returncode}:")
                print(output)
    print(f"verdicts: {len(ANSWERS) - wrong} of {len(ANSWERS)} right")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
