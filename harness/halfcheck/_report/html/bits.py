"""Bit patterns taken apart: sign, exponent and fraction."""

import math
import re
from itertools import groupby
from typing import NamedTuple, cast

from halfcheck._formats import FloatFormat, Format, IntFormat, Specials
from halfcheck._reference import decode
from halfcheck._report.model import Finding, Report, Result
from halfcheck._report.values import decimal

Formats = dict[str, Format]


class Field(NamedTuple):
    name: str
    runs: list[tuple[str, bool]]  # digits, and whether they differ from the expected ones


class Row(NamedTuple):
    role: str
    value: str
    hex: str = ""
    fields: tuple[Field, ...] = ()


def formats_of(report: Report) -> Formats:
    formats: Formats = {}
    for name, info in report.formats.items():
        if info.exponent_bits is None or info.fraction_bits is None or info.bias is None:
            formats[name] = IntFormat(name, info.bits, info.signed)
        else:
            specials = cast(Specials, info.specials or "ieee")
            formats[name] = FloatFormat(
                name, info.exponent_bits, info.fraction_bits, info.bias, specials
            )
    return formats


def number(fmt: Format, code: int) -> float:
    if code > fmt.mask:
        return math.nan
    x = decode(fmt, code)
    if x.kind not in ("finite", "infinite"):
        return math.nan
    size = x.top / x.bottom if x.kind == "finite" else math.inf
    return -size if x.negative else size


def witness_rows(result: Result, finding: Finding, formats: Formats) -> list[Row]:
    """Nothing where the witness is not made of bit patterns: its text has to do."""
    source, target = formats.get(result.operand_format), formats.get(result.result_format)
    witness, rows = finding.witness, []
    got, expected = _code(witness.got), _code(witness.expected)
    operands = [code for code in map(_code, witness.inputs) if code is not None]
    if not source or not target:
        return []
    if len(operands) == len(witness.inputs):
        names = "x" if len(operands) == 1 else "nd" if isinstance(source, IntFormat) else "abc"
        rows = [_row(name, source, code) for name, code in zip(names, operands, strict=False)]
    elif got is None or expected is None or not isinstance(target, FloatFormat):
        return []
    rows.append(Row("got", "no result") if got is None else _row("got", target, got, expected))
    return rows if expected is None else [*rows, _row("expected", target, expected)]


def _code(text: str | None) -> int | None:
    return int(text, 16) if text and re.fullmatch("0x[0-9a-f]+", text) else None


def _row(role: str, fmt: Format, code: int, against: int | None = None) -> Row:
    row = Row(role, decimal(fmt, code), fmt.hex(code))
    if code > fmt.mask or fmt.bits == 1:
        return row
    if isinstance(fmt, FloatFormat):
        widths = [("sign", 1), ("exponent", fmt.exponent_bits), ("fraction", fmt.fraction_bits)]
    else:
        widths = [("byte", 8)] * (fmt.bits // 8)
    differing = 0 if against is None else code ^ against
    fields, top = [], fmt.bits
    for name, width in widths:
        positions = range(top - 1, top - 1 - width, -1)
        runs = [
            ("".join(str(code >> i & 1) for i in run), differs)
            for differs, run in groupby(positions, lambda i: bool(differing >> i & 1))
        ]
        fields.append(Field(name, runs))
        top -= width
    return row._replace(fields=tuple(fields))
