"""Prints the licence files of the crates that are linked into the libraries and the CLI.

Its arguments go to `cargo tree`: `--workspace` adds those of the Python extension.
"""

import json
import subprocess
import sys
from pathlib import Path

PATTERNS = ("LICEN[CS]E*", "COPYING*", "NOTICE*", "zstd/LICENSE")


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked", "--quiet"], encoding="utf-8")


def main() -> None:
    tree = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", *sys.argv[1:])
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(cargo("metadata", "--format-version=1", "--filter-platform=host-tuple"))
    out = sys.stdout.buffer
    for crate in metadata["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            out.write(f"==== {crate['name']} {crate['version']}: {crate['license']}\n\n".encode())
            folder = Path(crate["manifest_path"]).parent
            for file in sorted(file for pattern in PATTERNS for file in folder.glob(pattern)):
                out.write(file.read_bytes() + b"\n")


if __name__ == "__main__":
    main()
