#!/usr/bin/env python3
"""Runs upstream's matrix and post-processing vectors, and its table of modes, as real blocks.

Usage: matrix.py TILECOSIM
"""

import struct
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from blocks import VECTORS, Program, Stored, datr, upstream

PROFILE = upstream("hardware-conformance-profile.json")["matrix"]
MODES = {mode["code"]: mode for mode in PROFILE["postprocess"]["modes"]}
FLAGS = {"NV": 0x01, "DZ": 0x02, "OF": 0x04, "UF": 0x08, "NX": 0x10}
ND2M16, ND2N8, M162ND = 22, 23, 25
SIZE = 2048

# The encoding of 1 in each operand type, and of 6 in each result type.
ONE = {
    **dict.fromkeys(("FP32", "TF32", "HF32"), 0x3F800000),
    **dict.fromkeys(("S16", "S8", "S4X2", "U16", "U8", "U4X2"), 1),
    "FP16": 0x3C00,
    "BF16": 0x3F80,
    "HiF8": 0x08,
    "E4M3": 0x38,
    "E5M2": 0x3C,
    "E3M2": 0x0C,
    "E2M3": 0x08,
    "E2M1X2": 2,
    "E1M2X2": 4,
}
SIX = {"FP32": 0x40C00000, "FP16": 0x4600, "BF16": 0x40C0, "E4M3": 0x4C, "HiF8": 0x24}

Matrix = Sequence[Sequence[int]]


@dataclass(frozen=True)
class Case:
    """A program, where it stores its result, and the result and flags that upstream gives."""

    name: str
    program: Program
    stored: Stored
    expected: list[int]
    flags: int = 0


def fp32(text: str | float) -> int:
    if text == "qNaN":
        return 0x7FC00001
    return int.from_bytes(struct.pack(">f", float(text)), "big")


def floats(rows: Sequence[Sequence[str]]) -> list[list[int]]:
    return [[fp32(text) for text in row] for row in rows]


def product(
    types: tuple[str, str, str],
    left: Matrix,
    right: Matrix,
    *,
    operation: str = "TMATMUL",
    scales: tuple[Matrix | None, Matrix | None] = (None, None),
    bias: Matrix | None = None,
    prior: tuple[str, Matrix] | None = None,
    mode: int = 0,
    relu: int = 0,
    sat: bool = False,
    scalars: Sequence[int] = (),
    vector: int | None = None,
) -> tuple[Program, Stored]:
    """A program that loads operands of the first two types, and stores a result of the third."""
    program = Program()
    m, n, k = len(left), len(right[0]), len(right)
    operands = [(*prior, ND2M16)] if prior else []
    for dtype, matrix, layout, scale in zip(types, (left, right), (ND2M16, ND2N8), scales):
        operands += [(dtype, matrix, layout), *([("E8M0", scale, 0)] if scale else [])]
    operands += [("FP32", bias, 0)] if bias else []
    operands += [("U64", [[vector] * n], 0)] if vector is not None else []
    sources = [program.load(dtype, rows, SIZE, layout) for dtype, rows, layout in operands]
    (result,) = program.block(
        operation + ("_BIAS" if bias else "_ACC" if prior else ""),
        types[0],
        attributes=[datr(types[1], sat=sat), 0x2023 | mode << 26 | relu << 23],
        dims=[m, n, k],
        scalars=scalars,
        sources=sources,
        sizes=[SIZE],
    )
    return program, program.store(result, types[2], m, n, M162ND)


def products() -> Iterator[Case]:
    vectors = {vector["id"]: vector for vector in VECTORS["matrix"]}
    plain = vectors.pop("fp32-matmul-2x2")
    left, right, types = floats(plain["left"]), floats(plain["right"]), ("FP32", "FP32", "FP32")
    expected = [value for row in floats(plain["expected"]) for value in row]
    yield Case("fp32-matmul-2x2", *product(types, left, right), expected)

    # These two give only the dot products, which are the first row of the case above.
    with_bias, with_prior = vectors.pop("fp32-matmul-bias"), vectors.pop("fp32-matmul-acc")
    assert with_bias["dot_products"] == with_prior["dot_products"] == plain["expected"][0]
    scaled, blocks = vectors.pop("mx-e8m0-scale"), vectors.pop("mx-k-block-33")
    assert not vectors, f"vectors that nothing runs: {list(vectors)}"
    assert (scaled["base"], blocks["unscaled_inputs"]) == ("1.5", "all-one")

    for name in ("TMATMUL", "TGEMV"):
        bias, prior = floats([with_bias["bias"]]), ("FP32", floats([with_prior["prior_acc"]]))
        run = product(types, left[:1], right, operation=name, bias=bias)
        yield Case(f"{name} bias", *run, floats([with_bias["expected_acc"]])[0])
        run = product(types, left[:1], right, operation=name, prior=prior)
        yield Case(f"{name} acc", *run, floats([with_prior["expected_acc"]])[0])

        name += "_MX"
        scales: Any = ([[int(scaled["e8m0"], 16)]], None)
        run = product(("E4M3", "FP16", "FP32"), [[0x3C]], [[0x3C00]], operation=name, scales=scales)
        yield Case(f"{name} scale", *run, [fp32(scaled["expected"])])

        a, b, k = blocks["left_type"], blocks["right_type"], blocks["logical_shape"]["K"]
        scales = (
            [[int(scale, 16) for scale in blocks["scale_a"]]],
            [[int(scale, 16)] for scale in blocks["scale_b"]],
        )
        addends: dict[str, dict[str, Any]] = {
            "expected_acc": {},
            "expected_acc_with_bias_2": {"bias": [[fp32(2)]]},
            "expected_acc_with_prior_3": {"prior": ("FP32", [[fp32(3)]])},
        }
        for key, addend in addends.items():
            ones = [[ONE[a]] * k], [[ONE[b]]] * k
            run = product((a, b, "FP32"), *ones, operation=name, scales=scales, **addend)
            yield Case(f"{name} {key}", *run, [fp32(blocks[key])])


def type_pairs() -> Iterator[Case]:
    """Three ones times three ones, in every pair of types that the profile allows."""
    ordinary, mx = PROFILE["ordinary"], PROFILE["mx"]
    for kind, result in ordinary["accumulator_by_class"].items():
        for a in ordinary[f"{kind}_input_types"]:
            for b in ordinary[f"{kind}_input_types"]:
                run = product((a, b, result), [[ONE[a]] * 3], [[ONE[b]]] * 3)
                yield Case(f"TMATMUL {a} {b}", *run, [fp32(3) if result == "FP32" else 3])
    for a in mx["allowed_operand_types"]:
        for b in mx["allowed_operand_types"]:
            doubled = [dtype in mx["scaled_operand_types"] for dtype in (a, b)]
            scales = ([[0x80]] if doubled[0] else None, [[0x80]] if doubled[1] else None)
            ones = [[ONE[a]] * 3], [[ONE[b]]] * 3
            run = product((a, b, "FP32"), *ones, operation="TMATMUL_MX", scales=scales)
            yield Case(f"TMATMUL_MX {a} {b}", *run, [fp32(3 << sum(doubled))])


def postprocess(code: int, value: int, word: int, **controls: Any) -> tuple[Program, Stored]:
    """Post-processes `value`, as C plus a product of zeros, with the parameter `word`."""
    mode = MODES[code]
    source = mode["source"][0]
    operand = "FP32" if source == "FP32" else "S8"
    scalars = [word] if mode["parameter"].startswith("scalar") else []
    return product(
        (operand, operand, mode["destination"]),
        [[0]],
        [[0]],
        prior=(source, [[value]]),
        mode=code,
        scalars=scalars + controls.pop("slope", []),
        vector=word if mode["parameter"].startswith("vector") else None,
        **controls,
    )


def postprocessing() -> Iterator[Case]:
    for vector in VECTORS["matrix_postprocess"]:
        mode = MODES[vector["mode"]]
        assert mode["destination"] == vector["destination"]
        if "input_raw" in vector:
            value = int(vector["input_raw"], 16)
        else:
            value = (fp32 if mode["source"] == ["FP32"] else int)(vector["input"])
        word = fp32(vector.get("fp19_scale", 1)) | int(vector.get("signed_offset", 0)) % 512 << 37
        run = postprocess(
            vector["mode"],
            value,
            word,
            sat=vector.get("sat", False),
            relu=vector.get("relu_mode", 0),
            slope=[fp32(vector["fp19_alpha"]) >> 13] if "fp19_alpha" in vector else [],
        )
        flags = sum(FLAGS[name] for name in vector.get("expected_flags", []))
        yield Case(vector["id"], *run, [int(vector["expected_raw"], 16)], flags)


def modes() -> Iterator[Case]:
    """Each mode takes its source and parameter as the profile lists them, and makes a 6."""
    for code, mode in MODES.items():
        if code == 0:
            continue
        parameter = mode["parameter"]
        if "shift" in parameter:
            value, word = 24, 1 << 32
        elif "offset" in parameter:
            width = int(parameter.split("-")[3][1:])
            value, word = 4, fp32(2) | -2 % (1 << width) << 37
        else:
            value, word = (6 if parameter == "none" else 3), fp32(2)
        run = postprocess(code, fp32(value) if mode["source"] == ["FP32"] else value, word)
        yield Case(mode["name"], *run, [SIX.get(mode["destination"], 6)])


def main(binary: str) -> int:
    cases = [*products(), *type_pairs(), *postprocessing(), *modes()]
    failures = 0
    for case in cases:
        answer = case.program.run(binary)
        actual = answer.fault or (answer.read(case.stored), answer.flags)
        if actual != (case.expected, case.flags):
            failures += 1
            print(f"{case.name}: upstream gives {(case.expected, case.flags)}, the model {actual}")
    print(f"matrix and post-processing vectors: {len(cases)} blocks, {failures} failures")
    return 1 if failures or not cases else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
