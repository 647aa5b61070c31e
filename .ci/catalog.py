#!/usr/bin/env python3
"""Compares the instruction table with upstream's catalogs and LinxISA's encodings.

The table's text is compared form by form: masks, fields and reserved values. The built decoder is
then asked about words at the edge of every form, and about every operation code.

Usage: catalog.py TILECOSIM
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
COLUMNS = {"pto-0.58.3": 0, "linx-0.56": 1}
STARTS = {"TEPL": 0x19181, "TLSU": 0x11181, "TMA": 0x11181, "CUBE": 0x31181}
FP32 = 1 << 27
# PTO's command forms that LinxISA has too, and that its sheet therefore does not repeat.
KEPT_COMMANDS = re.compile(
    r"(C\.)?BSTART(\.(STD|FP|SYS|CALL))?|FENTRY|FEXIT|FRET\..*|MCOPY|MSET|ESAVE|ERCOV|HL\.Q.*|XB"
)
# The sheet's enumerations, and the table's lists of names for them.
ENUMS = {
    "DataType": "type_or_none",
    "Layout": "layout",
    "PadValue": "pad",
    "CMode": "cmode",
    "RMode": "rmode",
    "ByteId": "byte",
    "DstTile": "hand",
    "GPR": "register",
}


@dataclass(frozen=True)
class Field:
    name: str
    # The place in the word of each bit of the value, lowest first.
    bits: tuple[int, ...]
    # None where the source does not say.
    signed: bool | None = None
    allowed: frozenset[int] | None = None

    def get(self, word: int) -> int:
        return sum((word >> bit & 1) << index for index, bit in enumerate(self.bits))

    def put(self, word: int, value: int) -> int:
        for index, bit in enumerate(self.bits):
            word = word & ~(1 << bit) | (value >> index & 1) << bit
        return word

    def values(self) -> frozenset[int]:
        """The legal values, or nothing if all are."""
        every = self.allowed is None or len(self.allowed) == 1 << len(self.bits)
        return frozenset() if every or self.allowed is None else self.allowed


@dataclass(frozen=True)
class Form:
    mnemonic: str
    width: int
    mask: int
    match: int
    fields: tuple[Field, ...]

    def __str__(self) -> str:
        return f"{self.mnemonic} {self.match:#x}/{self.mask:#x}"

    def accepts(self, word: int) -> bool:
        return word & self.mask == self.match and all(
            field.allowed is None or field.get(word) in field.allowed for field in self.fields
        )


def load(path: str) -> Any:
    return json.loads((SHARED / path).read_text())


def span(high: int, low: int) -> tuple[int, ...]:
    return tuple(range(low, high + 1))


def normal(form: Form) -> Form:
    """The form with each field of one legal value made part of its mask, and with Mode and Function
    joined as the table joins them."""
    mask, match, fields = form.mask, form.match, {}
    for field in form.fields:
        if field.allowed is not None and len(field.allowed) == 1:
            mask, match = field.put(mask, -1), field.put(match, min(field.allowed))
        else:
            fields[field.name] = field
    if "Function" in fields:
        bits = fields.pop("Function").bits + fields.pop("Mode", Field("Mode", ())).bits
        fields["Operation"] = Field("Operation", bits)
    return replace(form, mask=mask, match=match, fields=tuple(fields.values()))


def table_lines(name: str) -> Iterator[list[str]]:
    for line in (ROOT / "src/isa/table" / name).read_text().splitlines():
        if line and not line.startswith("#"):
            yield re.sub(r"^(names \S+ \S+) \(.*?\)", r"\1", line).split()


def table_names(column: int) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for kind, revisions, *rest in table_lines("names.txt"):
        if kind == "names" and revisions[column] != "-":
            parts = [names[word[1:]] if word[0] == "+" else [word] for word in rest[1:]]
            names[rest[0]] = [word for part in parts for word in part]
    return names


def table_forms(column: int) -> list[Form]:
    names = table_names(column)

    def field(text: str) -> Field:
        name, place, allowed = (re.split(r"[=?]", text) + [""])[:3]
        pieces = [piece.split(":") for piece in place.partition("<<")[0].lstrip("s").split(",")]
        bits = tuple(bit for it in reversed(pieces) for bit in span(int(it[0]), int(it[-1])))
        if allowed[:1].isdigit():
            ranges = [part.split("-") for part in allowed.split(",")]
            values = [value for it in ranges for value in span(int(it[-1]), int(it[0]))]
        else:
            values = [value for value, word in enumerate(names.get(allowed, [])) if word != "-"]
        return Field(name, bits, place[0] == "s", frozenset(values) if allowed else None)

    forms = []
    fields: tuple[Field, ...] = ()
    for kind, *rest in [*table_lines("scalar.txt"), *table_lines("command.txt")]:
        if kind == "fields":
            fields = tuple(field(text) for text in rest)
        elif kind != "syntax" and kind[column] != "-":
            width = 4 * len(rest[0])
            mask = (1 << width) - 1 - sum(1 << bit for it in fields for bit in it.bits)
            forms.append(normal(Form(rest[1], width, mask, int(rest[0], 16), fields)))
    return forms


def catalog_field(field: Any, constraints: list[Any]) -> Field:
    pieces = sorted(field["pieces"], key=lambda piece: piece["value_lsb"])
    bits = tuple(it["instruction_lsb"] + bit for it in pieces for bit in range(it["width"]))
    allowed = None
    for rule in constraints:
        if rule["field"] == field["name"]:
            allowed = frozenset(range(1 << len(bits))) if allowed is None else allowed
            one_of = rule["operator"] == "one-of"
            allowed = allowed & set(rule["values"]) if one_of else allowed - {rule["value"]}
    signed = {"signed": True, "unsigned": False}.get(field["signedness"])
    return Field(field["name"], bits, signed, allowed)


def catalog_forms(name: str) -> Iterator[Form]:
    for form in load(f"upstream/pto-0.58.3/{name}-forms.json")["forms"]:
        fields = tuple(catalog_field(field, form["constraints"]) for field in form["fields"])
        for variant in [form, *form.get("encoding_variants", [])]:
            mask, match = (
                sum(int(word[key], 16) << 32 * word["index"] for word in variant["encoding"])
                for key in ("mask", "match")
            )
            yield Form(form["mnemonic"], form["length_bits"], mask, match, fields)


def sheet_form(form: Any) -> Form:
    """A form of LinxISA's list of encodings, which gives a field as [high, low] or as pieces."""
    pieces: dict[str, list[tuple[int, tuple[int, ...]]]] = {}
    for key, place in form["fields"].items():
        name, _, part = key.partition("[")
        if isinstance(place[0], int):
            value_lsb = int(part.rstrip("]").split(":")[-1] or 0)
            place = [{"hi": place[0], "lo": place[1], "value_lsb": value_lsb}]
        pieces.setdefault(name, []).extend(
            (it["value_lsb"], span(it["hi"], it["lo"])) for it in place
        )
    fields = tuple(
        Field(name, tuple(bit for _, bits in sorted(parts) for bit in bits))
        for name, parts in pieces.items()
    )
    mnemonic = re.sub(r"\.(LB\d|\dsrc|TRACE)$", "", form["name"]).replace(" ", ".")
    return normal(
        Form(mnemonic, form["bits"], int(form["mask"], 16), int(form["match"], 16), fields)
    )


def compare_fields(theirs: Form, ours: Form, reserved: bool) -> Iterator[str]:
    by_bits = {field.bits: field for field in ours.fields}
    by_name = {field.name.lower(): field for field in ours.fields}
    for field in theirs.fields:
        found = by_name.get(field.name.lower()) or by_bits.get(field.bits)
        if found is None or found.bits != field.bits:
            yield f"{theirs}: the table does not have {field.name} in bits {field.bits}"
        elif field.signed not in (None, found.signed):
            yield f"{theirs}: {field.name} has the other signedness"
        elif reserved and field.values() != found.values():
            yield f"{theirs}: {field.name} is {sorted(field.values())}, not {sorted(found.values())}"


def compare_forms(theirs: list[Form], ours: list[Form], reserved: bool) -> Iterator[str]:
    left = {(form.mnemonic, form.width, form.mask, form.match): form for form in ours}
    for form in theirs:
        found = left.pop((form.mnemonic, form.width, form.mask, form.match), None)
        if found is None:
            yield f"{form}: not in the table"
        else:
            yield from compare_fields(form, found, reserved)
    yield from (f"{form}: only in the table" for form in left.values())


def disassemble(isa: str, words: list[tuple[int, int]]) -> list[Any]:
    text = "".join(f"{word:0{width // 4}x}\n" for word, width in words)
    command = [sys.argv[1], "disasm", "--isa", isa, "--json", "-"]
    output = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def edges(form: Form) -> Iterator[int]:
    """A legal word, each word one bit away, and each value of each field that has reserved ones."""
    word = form.match
    for field in form.fields:
        word = field.put(word, max(field.allowed) if field.allowed else 0)
    yield word
    yield from (word ^ 1 << bit for bit in range(form.width))
    for field in (field for field in form.fields if field.allowed):
        yield from (field.put(word, value) for value in range(1 << len(field.bits)))


def compare_decoder(isa: str, forms: list[Form], codes: dict[int, str]) -> Iterator[str]:
    words = sorted({(word, form.width) for form in forms for word in edges(form)})
    for (word, width), answer in zip(words, disassemble(isa, words), strict=True):
        names = {form.mnemonic for form in forms if form.width == width and form.accepts(word)}
        if width == 32 and word & 0xFFFFF in STARTS.values() and word % FP32 not in codes:
            names = set()
        if (answer["mnemonic"] or "illegal") not in (names or {"illegal"}):
            yield f"{word:#x} decodes as {answer['mnemonic']}, not {sorted(names) or 'illegal'}"
    print(f"{isa}: {len(forms)} forms, {len(words)} words, {len(codes)} operation codes")


def compare_operations(isa: str, codes: dict[int, str], engines: dict[int, str]) -> Iterator[str]:
    """Every code of every unit: an assigned one shows its name, and any other is illegal."""
    starts = [start | code << 20 for start in set(STARTS.values()) for code in range(128)]
    answers = disassemble(isa, [(FP32 | start, 32) for start in starts])
    for start, answer in zip(starts, answers, strict=True):
        text = answer["text"]
        if start in codes:
            engine = engines.get(start, "[A-Z]+")
            name = re.escape(codes[start].replace("_MX", "MX").replace("_", "."))
            if not re.fullmatch(rf"BSTART\.({engine} )?{name},? FP32", text or ""):
                yield f"{codes[start]} ({start:#x}) disassembles as {text}"
        elif text is not None:
            yield f"{start:#x} is reserved, and disassembles as {text}"


def start_of(family: str, operation: Any) -> int:
    code: int = operation.get("mode", 0) << 5 | operation["function"]
    return STARTS[family] | code << 20


def pto() -> Iterator[str]:
    isa = "pto-0.58.3"
    forms = [normal(form) for name in ("scalar", "command") for form in catalog_forms(name)]
    operations = load("upstream/pto-0.58.3/tile-operations.json")["operations"]
    codes = {start_of(it["family"], it): it["name"] for it in operations}
    engines = {start_of(it["family"], it): it["engine"] for it in operations}
    for form in load("upstream/pto-0.58.3/command-forms.json")["forms"]:
        codes |= {start_of("TLSU", it): it["name"] for it in form.get("encoding_variants", [])}
    yield from compare_forms(forms, table_forms(COLUMNS[isa]), reserved=True)
    yield from compare_decoder(isa, forms, codes)
    yield from compare_operations(isa, codes, engines)


def linx() -> Iterator[str]:
    """The sheet gives headers in full, and the other forms as differences from PTO's."""
    isa, sheet = "linx-0.56", load("facts/linx-0.56-encodings.json")
    scalar, ours = sheet["scalar"], table_forms(COLUMNS[isa])
    given = [*sheet["header_instructions"], *scalar["only_in_0_56"]]
    forms = [sheet_form(form) for form in given + scalar["block_starts_only_in_0_56"]]
    added = {form["name"] for form in scalar["only_in_0_58_3"]}
    forms += [normal(form) for form in catalog_forms("scalar") if form.mnemonic not in added]
    for form in catalog_forms("command"):
        if KEPT_COMMANDS.fullmatch(form.mnemonic):
            # LinxISA's FALL forms may carry a fix-up offset, which PTO requires to be zero.
            fields = [
                replace(it, allowed=None) if it.name == "simm17" else it for it in form.fields
            ]
            forms.append(normal(replace(form, fields=tuple(fields))))
    yield from compare_forms(forms, ours, reserved=False)
    names = table_names(COLUMNS[isa])
    for enum, listed in ENUMS.items():
        found = {str(code): word.split("/")[0].lower() for code, word in enumerate(names[listed])}
        expected = {code: name.lower() for code, name in sheet["enums"][enum].items()}
        found = {code: word.removeprefix("dtype_") for code, word in found.items() if word != "-"}
        if found != expected:
            yield f"the names of {enum} differ"
    codes = {
        start_of(family, operation): operation["name"]
        for family, operations in sheet["functions"].items()
        for operation in operations
    }
    yield from compare_decoder(isa, ours, codes)
    yield from compare_operations(isa, codes, {})


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    failures = [f"pto-0.58.3: {it}" for it in pto()] + [f"linx-0.56: {it}" for it in linx()]
    print(*failures, f"{len(failures)} failures", sep="\n")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
