"""Bit patterns taken apart: sign, exponent and fraction."""

import re
from itertools import groupby
from typing import NamedTuple

from halfcheck._core.formats import FloatFormat, Format
from halfcheck._core.ops import Op
from halfcheck._core.report import Witness
from halfcheck._core.values import decimal


class Field(NamedTuple):
    name: str
    # Each run has its digits, and whether they differ from the expected ones.
    runs: list[tuple[str, bool]]


class Row(NamedTuple):
    role: str
    value: str
    hex: str = ""
    fields: tuple[Field, ...] = ()


def witness_rows(op: Op | None, witness: Witness) -> list[Row]:
    """Return a witness's rows of bits, or none if it is not made of bit patterns."""
    if not op or op.takes_rows or not witness.inputs:
        return []
    target, rows = op.result, []
    got, expected = _code(witness.got), _code(witness.expected)
    operands = [code for code in map(_code, witness.inputs) if code is not None]
    if len(operands) == len(witness.inputs) == op.arity:
        rows = [_row(p.name, p.format, code) for p, code in zip(op.inputs, operands, strict=True)]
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
        widths = [
            ("sign", int(fmt.signed)),
            ("exponent", fmt.exponent_bits),
            ("fraction", fmt.fraction_bits),
        ]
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
