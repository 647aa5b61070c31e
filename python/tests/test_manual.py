"""docs/guides/python.md, followed word for word, and the example's four-state cases."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
PAGE = (CHECKOUT / "docs/guides/python.md").read_text()
EXAMPLE = (CHECKOUT / "examples/cocotb/test_tiny.py").read_text()


def follow(folder, simulator):
    """Runs each block. A shell block must pass, unless the sentence before it says that it fails."""
    printed = ""
    for before, language, block in re.findall(r"([^\n]*)\n\n```(\w+)\n(.*?)```", PAGE, re.DOTALL):
        if language == "text":
            assert block.strip() in printed
        elif language == "python" and block.startswith(" "):
            assert block in EXAMPLE
        elif language in ("python", "sh"):
            command = [sys.executable, "-c"] if language == "python" else ["bash", "-ec"]
            code, printed = run([*command, block], folder, simulator)
            assert (code != 0) == before.endswith("fails:"), block + printed


def run(command, folder, simulator):
    # cocotb's runner behaves otherwise when it finds that pytest started it.
    environment = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    environment |= {"SIMULATOR": simulator, "MAKEFLAGS": "CXX=g++ LINK=g++ AR=ar OPT_FAST=-O0"}
    ended = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    return ended.returncode, ended.stdout + ended.stderr


def test_the_page_catches_the_bug_under_verilator(tmp_path):
    follow(tmp_path, "verilator")


@pytest.fixture(scope="module")
def mended(tmp_path_factory):
    folder = tmp_path_factory.mktemp("icarus")
    follow(folder, "icarus")
    return folder


def rerun(mended, tmp_path, file="program.s", old="", new=""):
    """Runs the mended example under Icarus with one edit, and gives the result and the output."""
    for name in ("tiny_core.sv", "program.s", "test_tiny.py"):
        text = (mended / name).read_text()
        assert name != file or old in text
        (tmp_path / name).write_text(text.replace(old, new) if name == file else text)
    code, printed = run([sys.executable, "test_tiny.py", "icarus"], tmp_path, "icarus")
    result = json.loads((tmp_path / "tilecosim-out/result.json").read_text())
    assert (code == 0) == (result["verdict"] == "pass"), printed
    return result, printed


def test_x_in_null_padding_passes(mended, tmp_path):
    assert rerun(mended, tmp_path)[0]["verdict"] == "pass"


def test_the_same_x_fails_once_the_padding_is_defined(mended, tmp_path):
    result, printed = rerun(mended, tmp_path, "program.s", "RNE, Null", "RNE, Zero")
    assert result["reason"] == "tile" and "16 of 64 elements hold X or Z" in printed


def test_x_in_a_lane_fails(mended, tmp_path):
    edit = ("= to_bf16(", "= lane == 5 ? 16'hx : to_bf16(")
    result, printed = rerun(mended, tmp_path, "tiny_core.sv", *edit)
    assert result["reason"] == "tile"
    assert "1 of 16 elements hold X or Z" in printed and "[0,5]" in printed


def test_x_in_a_register_number_fails(mended, tmp_path):
    result, printed = rerun(mended, tmp_path, "tiny_core.sv", "= word[11:7]", "= 5'hx")
    assert result["reason"] == "bench" and "X or Z in the number of a register" in printed


def test_a_core_that_stops_is_a_hang(mended, tmp_path):
    edit = ("if dut.halted.value:", "if dut.halted.value or int(dut.pc.value) > 0x10004:")
    source = (mended / "test_tiny.py").read_text().replace(*edit)
    source = source.replace('observe="reg,tile"', 'observe="reg,tile", hang_cycles=3')
    result, printed = rerun(mended, tmp_path, "test_tiny.py", EXAMPLE, source)
    assert result["reason"] == "hang" and "for 3 cycles" in printed


def test_the_wheel_holds_what_flags_names():
    words = subprocess.check_output(["tilecosim", "flags", "verilator"], text=True).split()
    paths = [Path(word) for word in words if word.startswith("/")]
    assert {path.suffix for path in paths} == {".sv", ".a"}
    assert all(path.is_file() and path.is_relative_to(sys.prefix) for path in paths)
