"""Each member is run like an operation, named TABLE.MEMBER, whose one operand is ignored."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from halfcheck._core.causes import Cause
from halfcheck._core.formats import BOOL, F32, F64, FORMATS, FloatFormat, Format, IntFormat
from halfcheck._core.ops import Op, operands, result
from halfcheck._operations.limits.limits import limit_numbers, limit_values

WRONG_CONSTANT = Cause(
    "wrong-constant",
    "Generic code trusts these constants for tolerances and dispatch. Derive the value from the "
    "format or the standard.",
)
_I64 = FORMATS["i64"]


class Member(NamedTuple):
    name: str
    op: Op
    expression: str  # This is C++, with $T for the type or the namespace.
    expected: int | None  # It is None for round_style, which is checked against what was measured.


@cache
def _expressions() -> dict[str, Any]:
    return tomllib.loads((Path(__file__).with_name("expressions.toml")).read_text())


def _member(table: Op, name: str, fmt: Format, text: str, expected: int | None) -> Member:
    op = Op(f"{table.name}.{name}", table.spec_class, "member", operands(BOOL, 1), result(fmt))
    return Member(name, op, text, None if expected is None else expected & fmt.mask)


@cache
def members(table: Op) -> list[Member]:
    if isinstance(table.source, FloatFormat):
        return _limits(table, table.source)
    if table.name == "shim_integers":
        return _integers(table)
    if table.name == "shim_limits":
        return _shim_limits(table)
    return [
        _member(table, name, _I64, text, 1) for name, text in _expressions()[table.name].items()
    ]


def _limits(table: Op, fmt: FloatFormat) -> list[Member]:
    texts = _expressions()["limits"]
    values = [
        _member(table, name, fmt, texts["function"].replace("$NAME", name), expected)
        for name, expected in limit_values(fmt).items()
    ]
    return values + [
        _member(
            table, name, _I64, texts.get(name, texts["constant"]).replace("$NAME", name), number
        )
        for name, number in {**limit_numbers(fmt), "round_style": None}.items()
    ]


def _integers(table: Op) -> list[Member]:
    found = []
    for fmt in (fmt for fmt in FORMATS.values() if isinstance(fmt, IntFormat) and fmt != BOOL):
        name = f"{'' if fmt.signed else 'u'}int{fmt.bits}_t"
        found.append(_member(table, f"sizeof({name})", _I64, f"sizeof($T::{name})", fmt.size))
        found.append(_member(table, f"{name}(-1) < 0", _I64, f"$T::{name}(-1) < 0", fmt.signed))
    texts = _expressions()[table.name]
    return found + [_member(table, name, _I64, text, 1) for name, text in texts.items()]


def _shim_limits(table: Op) -> list[Member]:
    found = []
    for c_type, name in _expressions()[table.name].items():
        fmt = FORMATS[name]
        if isinstance(fmt, IntFormat):
            values = {"min": fmt.lowest, "lowest": fmt.lowest, "max": fmt.highest}
        else:
            assert fmt in (F32, F64)
            values = {k: v for k, v in limit_values(fmt).items() if "NaN" not in k}
        for member, expected in values.items():
            call = f"numeric_limits<{c_type}>::{member}()"
            found.append(_member(table, call, fmt, f"$T::{call}", expected))
    return found
