"""Builds PTO 0.58.3 tile blocks word by word and runs them through `tilecosim exec`.

The words are encoded here, from upstream's catalog, so the product's assembler has no part in
the checks that use this module.
"""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

UPSTREAM = Path(__file__).resolve().parent.parent.parent / "shared/upstream/pto-0.58.3"

# Each type's name, DataType code and width in bits.
TYPE_TABLE = """
    FP64:0:64 FP32:1:32 TF32:2:32 HF32:3:32 FP16:4:16 BF16:5:16 HiF8:6:8 E4M3:7:8
    E5M2:8:8 E3M2:9:8 E2M3:10:8 E2M1X2:11:4 E1M2X2:12:4 E8M0:13:8 HiF4X2:14:4
    S64:16:64 S32:17:32 S16:18:16 S8:19:8 S4X2:20:4
    U64:24:64 U32:25:32 U16:26:16 U8:27:8 U4X2:28:4
"""
TYPES = {
    name: (int(code), int(bits))
    for name, code, bits in (entry.split(":") for entry in TYPE_TABLE.split())
}
NO_TYPE = 31
FAMILIES = {"TLSU": 0x11181, "TEPL": 0x19181, "CUBE": 0x31181}
BSTOP = 0x1
BSTART_SYS = 0x1081
READ_CORE_STATE = 0x0200003B  # ssrget 0x20
STATUS_REGISTER = 23


def upstream(name: str) -> Any:
    """One of upstream's JSON files."""
    return json.loads((UPSTREAM / name).read_text())


VECTORS = upstream("pto-isa-0583-hardware-numeric-vectors.json")["vector_groups"]
OPERATIONS = {row["name"]: row for row in upstream("tile-operations.json")["operations"]}


def datr(
    dtype: str | None = None, *, layout: int = 0, pad: int = 0, rmode: int = 0, sat: int = 0
) -> int:
    """A B.DATR word."""
    code = TYPES[dtype][0] if dtype else NO_TYPE
    return 0x1023 | pad << 27 | sat << 26 | code << 20 | rmode << 15 | layout << 7


def pack(dtype: str, elements: Sequence[int]) -> bytes:
    """The memory image of a row of elements."""
    bits = TYPES[dtype][1]
    number = sum(e % (1 << bits) << bits * index for index, e in enumerate(elements))
    return number.to_bytes((len(elements) * bits + 7) // 8, "little")


@dataclass(frozen=True)
class Stored:
    """Where a TSTORE puts a matrix."""

    address: int
    dtype: str
    rows: int
    cols: int

    @property
    def stride(self) -> int:
        return (self.cols * TYPES[self.dtype][1] + 7) // 8


@dataclass(frozen=True)
class Answer:
    """What a program did."""

    fault: str | None
    flags: int
    memory: dict[int, int]

    def read(self, stored: Stored) -> list[int]:
        """The stored elements by rows. A byte that was not written is a KeyError."""
        bits = TYPES[stored.dtype][1]
        elements = []
        for row in range(stored.rows):
            start = stored.address + row * stored.stride
            data = bytes(self.memory[start + offset] for offset in range(stored.stride))
            number = int.from_bytes(data, "little")
            elements += [(number >> bits * col) % (1 << bits) for col in range(stored.cols)]
        return elements


class Program:
    """A run of tile blocks on PE 0. A tile is the number that its block returned."""

    def __init__(self) -> None:
        self.words: list[int] = []
        self.registers: list[int] = []
        self.memory: dict[int, bytes] = {}
        self.tiles = 0
        self.free = 0x1000

    def block(
        self,
        operation: str,
        dtype: str,
        *,
        attributes: Sequence[int] = (),
        dims: Sequence[int] = (),
        scalars: Sequence[int] = (),
        sources: Sequence[int] = (),
        sizes: Sequence[int] = (),
    ) -> list[int]:
        """Adds a block and returns its results, one for each of `sizes`, in bytes.

        `attributes` are raw header words, such as B.DATR and B.FPATR; `dims` are LB0, LB1, LB2.
        """
        row = OPERATIONS[operation]
        selector = row.get("mode", 0) << 25 | row["function"] << 20
        self.words += [FAMILIES[row["family"]] | selector | TYPES[dtype][0] << 27, *attributes]
        self.words += [0x43 | n << 12 | d % 4096 << 20 | d >> 12 << 7 for n, d in enumerate(dims)]
        if scalars:
            fields = zip(scalars, (15, 20, 27), strict=False)
            self.words.append(0x13 | sum(self.register(value) << at for value, at in fields))
        count = max((len(sources) + 1) // 2, len(sizes))
        for index in range(count):
            pair = [self.tiles - 1 - tile for tile in sources[2 * index : 2 * index + 2]]
            word = 0x13 | 6 - len(pair) << 12 | (index == count - 1) << 19 | 7 << 9
            word |= sum(distance << 20 + 6 * slot for slot, distance in enumerate(pair))
            if (result := index - (count - len(sizes))) >= 0:
                word |= sizes[result].bit_length() - 7 << 15
            self.words.append(word)
        self.words.append(BSTOP)
        self.tiles += len(sizes)
        return list(range(self.tiles - len(sizes), self.tiles))

    def load(self, dtype: str, rows: Sequence[Sequence[int]], size: int, layout: int = 0) -> int:
        """Loads a matrix of bit patterns into a tile of `size` bytes."""
        place = self.reserve(dtype, len(rows), len(rows[0]))
        self.memory[place.address] = b"".join(pack(dtype, row) for row in rows)
        return self.transfer("TLOAD", place, layout, sizes=[size])[0]

    def store(self, tile: int, dtype: str, rows: int, cols: int, layout: int = 0) -> Stored:
        """Stores a tile's valid region, for `Answer.read`."""
        place = self.reserve(dtype, rows, cols)
        self.transfer("TSTORE", place, layout, sources=[tile])
        return place

    def transfer(self, name: str, place: Stored, layout: int, **tiles: Sequence[int]) -> list[int]:
        """A load or store. A layout is a CUBE conversion, which takes no LB2."""
        pitch = [] if layout else [1 << (place.cols - 1).bit_length()]
        return self.block(
            name,
            place.dtype,
            attributes=[datr(layout=layout)] if layout else [],
            dims=[place.cols, place.rows, *pitch],
            scalars=[place.address, place.stride],
            **tiles,
        )

    def reserve(self, dtype: str, rows: int, cols: int) -> Stored:
        place = Stored(self.free, dtype, rows, cols)
        self.free += (rows * place.stride + 63) // 64 * 64
        return place

    def register(self, value: int) -> int:
        """The number of a register that starts with `value`."""
        if value not in self.registers:
            self.registers.append(value)
        number = 2 + self.registers.index(value)
        assert number < STATUS_REGISTER, "the program needs too many registers"
        return number

    def run(self, binary: str) -> Answer:
        """Runs the blocks from reset, then reads the sticky flags."""
        words = [*self.words, BSTART_SYS, READ_CORE_STATE | STATUS_REGISTER << 7]
        question = {
            "name": "vector",
            "isa": "pto-0.58.3",
            "pc": "0x100000",
            "gpr": {str(2 + index): hex(value) for index, value in enumerate(self.registers)},
            "mem": [{"addr": hex(at), "hex": data.hex()} for at, data in self.memory.items()],
            "code": [{"word": f"0x{word:08x}", "bits": 32} for word in words],
        }
        answer = json.loads(
            subprocess.check_output([binary, "exec"], input=json.dumps(question) + "\n", text=True)
        )
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return Answer(
            fault=answer["fault"] and json.dumps(answer["fault"]),
            flags=int(answer["gpr"].get(str(STATUS_REGISTER), "0"), 16) >> 32 & 0x1F,
            memory={
                int(run["addr"], 16) + offset: byte
                for run in answer["mem"]
                for offset, byte in enumerate(bytes.fromhex(run["hex"]))
            },
        )
