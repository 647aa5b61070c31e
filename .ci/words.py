#!/usr/bin/env python3
"""Runs the 18 words that upstream's LLVM assembled on the PTO sample, in lock-step.

Usage: words.py TILECOSIM BENCH
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

CASES = "../shared/conformance/pto/sequence.jsonl.gz"
CASE = "sequence/assembled/load-add-store"
OUR_TEXT = "tests/samples/load-add-store.s"


def main(cli: str, bench: str, folder: Path) -> None:
    with gzip.open(CASES, "rt") as lines:
        (case,) = (json.loads(line) for line in lines if f'"{CASE}"' in line)
    text = ["C.BSTART.STD FALL"]
    text += [f"li {value}, ->r{number}" for number, value in case["gpr"].items()]
    text += [f".{word['bits'] // 8}byte {word['word']}" for word in case["code"]]
    for data in case["mem"]:
        text += [".data", f".org {data['addr']}"]
        text += [f".byte {byte}" for byte in bytes.fromhex(data["hex"])]
    program = folder / "words.s"
    program.write_text("\n".join(text))

    command = ["scripts/run-sample.sh", bench, "pto", str(program), str(folder), "1"]
    environment = {**os.environ, "TILECOSIM": cli}
    subprocess.run([*command, "+tilecosim_trace=yes"], env=environment, check=True)

    events = map(json.loads, (folder / "trace.jsonl").read_text().splitlines())
    beats = [event["data"] for event in events if "data" in event]
    stores = [beat["data"] for beat in beats if beat["channel"] == "store"]
    wanted = [{"at": data["addr"], "bytes": data["hex"]} for data in case["expect"]["mem"]]
    if stores != wanted:
        sys.exit(f"the RTL stored {stores}, not {wanted}")
    ours = subprocess.check_output([cli, "asm", OUR_TEXT, "--format", "readmemh"], text=True)
    if ours != (folder / "program.hex").read_text():
        sys.exit(f"{OUR_TEXT} does not assemble to upstream's words")
    print(f"{len(case['code'])} upstream words: the RTL and the model stored {stores}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], sys.argv[2], Path(temporary))
