"""What --type, --divider and --shim try. The compiler then says which of it is there."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from halfcheck._backends.config import Implementation
from halfcheck._backends.glue import Unit, c_type
from halfcheck._backends.tables import cpp_data, members
from halfcheck._errors import HalfcheckError
from halfcheck._formats import F32, F64, FloatFormat, Format, IntFormat, is_narrow
from halfcheck._ops import ARITHMETIC, SHIM_TABLES, Op


def discovered(spec: Implementation, fmt: Format, known: Mapping[str, Op]) -> dict[str, list[Unit]]:
    """For each operation or member, every way that it might be spelled."""
    found: dict[str, list[Unit]] = {}
    for op in known.values():
        for unit in _candidates(spec, fmt, op):
            subject = spec.shim if unit.type is None else f"hc::Plain<{spec.type}>::type"
            text = unit.text.replace("$R", c_type(unit.op.result)).replace("$T", subject or "")
            found.setdefault(unit.op.name, []).append(replace(unit, text=text, optional=True))
    return found


def _candidates(spec: Implementation, fmt: Format, op: Op) -> Iterator[Unit]:
    if spec.type and not spec.bind and (key := _type_key(op, fmt)):
        yield from _of_type(Unit(op, "", type=spec.type, typed=fmt, own=True), key)
    if spec.divider and op.is_division and op.source == fmt:
        setup, (text,) = f"hc::Plain<{spec.divider}>::type(d)", cpp_data()["divider"][op.kind]
        yield Unit(op, text, setup=setup, own=True, guessed_width=not spec.format)
    if spec.shim and op.is_minmax and op.source == F32:
        yield from (Unit(op, text) for text in cpp_data()["shim"][op.kind])
    if spec.shim and op.name in SHIM_TABLES:
        yield from (Unit(member.op, member.expression) for member in members(op))


def _of_type(base: Unit, key: str) -> Iterator[Unit]:
    if base.op.is_table:
        yield from (replace(base, op=each.op, text=each.expression) for each in members(base.op))
        return
    table = cpp_data()["type"]
    assigning = table.get(f"{key}_assign", {}) if key in ARITHMETIC else {}
    for spelling, texts in (table[key] | assigning).items():
        for text in [texts] if isinstance(texts, str) else texts:
            yield replace(base, text=text, spelling=spelling, instead=spelling in assigning)


def _type_key(op: Op, fmt: Format) -> str | None:
    if op.kind != "convert":
        suffix = op.name.removeprefix(f"{fmt.name}_")
        return None if op.source != fmt else "cast" if op.kind == "nonzero" else suffix
    if is_narrow(op.source) and is_narrow(op.result):
        return None
    if op.source == fmt:
        return "cast_to_double" if op.result == F64 else "cast"
    if op.result != fmt:
        return None
    assert isinstance(fmt, FloatFormat)
    # An integer that a float can't hold exactly overflows most formats either way.
    exact = op.source.bits <= 16 or fmt.max_exponent < F32.fraction_bits
    return "constructed" if isinstance(op.source, IntFormat) and exact else "constructed_directly"


def own_format(spec: Implementation, known: Mapping[str, Op], asked: list[Op]) -> Format:
    """The format of --type or of --divider."""
    formats = {op.source.name: op.source for op in known.values()}
    name = spec.format or "f16"
    if spec.divider and not spec.format:
        spelled = re.search(r"\b(u?)int(8|16|32|64)_t", spec.divider)
        widths = {op.source.name for op in asked if op.is_division}
        name = widths.pop() if len(widths) == 1 else "u32"
        name = f"{spelled[1] or 'i'}{spelled[2]}" if spelled else name
    fmt = formats.get(name)
    if spec.divider and not (isinstance(fmt, IntFormat) and fmt.bits >= 8):
        raise HalfcheckError(f"--divider needs an integer --format, such as u64, not {name!r}")
    if not spec.divider and not (isinstance(fmt, FloatFormat) and is_narrow(fmt)):
        narrow = ", ".join(name for name, each in formats.items() if is_narrow(each))
        raise HalfcheckError(f"--format {name!r} is not one of {narrow}")
    assert fmt
    return fmt
