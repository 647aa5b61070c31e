"""Checks what cvfpu answered to 54,947 questions: the counts, and that each finding is one bug."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

DATA = Path("../shared/conformance/units")
MOST_FINDINGS = 12

# Each is the start of a finding's corner, and the end of what it says is wrong.
DELIBERATE = ("overflow", "NV for OF")
BUGS = {
    "140": ("infinite operand", "NX in excess"),
    "154": ("below the least integer, but rounds to it", "NV for NX"),
    "163": ("magnitude rounds up to 2^width", "NX for NV"),
    "165": ("tiny before rounding, normal after", "UF lost"),
}
# For each version: the lines that differ, and the known bugs that this file shows.
VERSIONS = {
    "v0.8.1": (1851, {"140", "154", "163", "165"}),
    "0ad2cd7": (1642, {"154", "163", "165"}),
}
DELIBERATE_LINES = 1507


def check(binary: str, path: Path, *options: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        command = [binary, "check", "--vectors", str(path), "--out", folder, *options]
        ended = subprocess.run(command, capture_output=True, text=True, check=False)
        if ended.returncode != 1:
            sys.exit(f"{path}: exit code {ended.returncode}: {ended.stderr}")
        return json.loads(Path(folder, "result.json").read_text())


def is_named(finding: Any, name: tuple[str, str]) -> bool:
    return bool(finding["corner"].startswith(name[0]) and name[1] in finding["wrong"])


def problems(binary: str, version: str) -> list[str]:
    path, (lines, bugs) = DATA / f"cvfpu-{version}.txt.gz", VERSIONS[version]
    result = check(binary, path)
    findings = result["findings"]
    names = [[bug for bug, name in BUGS.items() if is_named(it, name)] for it in findings]
    deliberate = [it for it in findings if is_named(it, DELIBERATE)]
    causes = [[cause["cause"] for cause in it["causes"]] for it in deliberate]
    with_preset = check(binary, path, "--setting", "preset=cvfpu")
    facts = {
        "differing lines": (result["mismatches"], lines),
        "lanes in findings": (sum(it["lanes"] for it in findings), lines),
        "few findings": (len(findings) <= MOST_FINDINGS, True),
        "bugs found": ({bug for named in names for bug in named}, bugs),
        "findings that are one bug": (sum(len(it) == 1 for it in names), len(findings) - 1),
        "the deliberate choice": ([it["lanes"] for it in deliberate], [DELIBERATE_LINES]),
        "its cause": (causes, [["integer_to_float_overflow=invalid"]]),
        "differing lines under the preset": (with_preset["mismatches"], lines - DELIBERATE_LINES),
    }
    print(f"units: {path.name}: {result['mismatches']} lines differ, in {len(findings)} findings")
    return [
        f"{path.name}: {what}: {found}, not {wanted}"
        for what, (found, wanted) in facts.items()
        if found != wanted
    ]


def main() -> None:
    found = [problem for version in VERSIONS for problem in problems(sys.argv[1], version)]
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
