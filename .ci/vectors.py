#!/usr/bin/env python3
"""Runs upstream's reduction, sort and EXPDIF vectors as real blocks.

Usage: vectors.py TILECOSIM
"""

import struct
import sys
from collections.abc import Iterator
from itertools import product

from blocks import TYPES, VECTORS, Program, Stored, datr

# A name, a program, where it stores its result, and the result that upstream gives.
Case = tuple[str, Program, Stored, list[int]]

FLOATS = ("FP32", "FP16", "BF16")
CANONICAL_NAN = {"FP32": 0x7FC00000, "FP16": 0x7E00, "BF16": 0x7FC0}


def bits(dtype: str, text: str) -> int:
    """The encoding of a value as upstream spells it. Input NaNs get a payload."""
    if text == "canonical-qNaN":
        return CANONICAL_NAN[dtype]
    if text.startswith("qNaN"):
        return CANONICAL_NAN[dtype] + 1 + int(text.partition("#")[2] or 0)
    image = struct.pack(">e" if dtype == "FP16" else ">f", float(text))
    return int.from_bytes(image[: TYPES[dtype][1] // 8], "big")


def reductions() -> Iterator[Case]:
    for vector, dtype, axis in product(VECTORS["reduction"], FLOATS, ("TROW", "TCOL")):
        operation = axis + vector["operation"]
        inputs = [bits(dtype, text) for text in vector["inputs"]]
        rows = [inputs] if axis == "TROW" else [[value] for value in inputs]
        dims = [len(rows[0]), len(rows), 1 << (len(rows[0]) - 1).bit_length()]
        program = Program()
        source = program.load(dtype, rows, 128)
        (result,) = program.block(operation, dtype, dims=dims, sources=[source], sizes=[128])
        if "expected_index" in vector:
            stored, expected = program.store(result, "U32", 1, 1), vector["expected_index"]
        else:
            stored, expected = program.store(result, dtype, 1, 1), bits(dtype, vector["expected"])
        yield f"{operation} {dtype}", program, stored, [expected]


def sorts() -> Iterator[Case]:
    for vector, (descending, order) in product(
        VECTORS["sort"], enumerate(("ascending", "descending"))
    ):
        dtype = vector["data_type"]
        inputs = [bits(dtype, text) for text in vector["input_values"]]
        expected = vector[f"{order}_expected_original_indices"]
        program = Program()
        source = program.load(dtype, [inputs], 128)
        values, indices = program.block(
            "TSORT", dtype, scalars=[descending], sources=[source], sizes=[128, 128]
        )
        stored_values = program.store(values, dtype, 1, len(inputs))
        stored_indices = program.store(indices, "U32", 1, len(inputs))
        yield f"TSORT {order} values", program, stored_values, [inputs[i] for i in expected]
        yield f"TSORT {order} indices", program, stored_indices, expected


def exponential_differences() -> Iterator[Case]:
    group = VECTORS["mixed_expdif"]
    for operation in group["accepted_operations"]:
        for vector in group["discriminator_vectors"]:
            a, b, expected = (int(vector[key], 16) for key in ("a", "b", "widen_first_exp"))
            yield expdif(operation, vector["source_type"], "FP32", a, b, expected)
        for source, result in group["accepted_source_destination_pairs"]:
            three = bits(source, "3")
            yield expdif(operation, source, result, three, three, bits(result, "1"))


def expdif(operation: str, source: str, result: str, a: int, b: int, expected: int) -> Case:
    program = Program()
    sources = [program.load(source, [[value]], 128) for value in (a, b)]
    size = 128 * TYPES[result][1] // TYPES[source][1]
    (tile,) = program.block(
        operation, source, attributes=[datr(result)], dims=[1], sources=sources, sizes=[size]
    )
    name = f"{operation} {source} to {result} of {a:#x} and {b:#x}"
    return name, program, program.store(tile, result, 1, 1), [expected]


def main(binary: str) -> int:
    cases = [*reductions(), *sorts(), *exponential_differences()]
    failures = 0
    for name, program, stored, expected in cases:
        answer = program.run(binary)
        actual = answer.fault or answer.read(stored)
        if actual != expected:
            failures += 1
            print(f"{name}: upstream gives {expected}, the model {actual}")
    print(f"reduction, sort and EXPDIF vectors: {len(cases)} blocks, {failures} failures")
    return 1 if failures or not cases else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
