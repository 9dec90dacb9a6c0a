"""What --type, --divider and --shim try. The compiler then says which of it is there."""

import re
from collections.abc import Mapping
from dataclasses import replace

from halfcheck._core.formats import FloatFormat, Format, IntFormat, has_arithmetic
from halfcheck._core.ops import Op
from halfcheck._core.spec import spec_of
from halfcheck._core.units import Search, Unit
from halfcheck._errors import HalfcheckError
from halfcheck._targets.config import Implementation
from halfcheck._targets.glue import c_type


def search_of(impl: Implementation, fmt: Format) -> Search:
    """A type whose operations are bound by hand is not searched."""
    searched = None if impl.bind else impl.type
    return Search(fmt, searched, impl.divider, impl.shim, impl.lanes or 1, bool(impl.format))


def discovered(impl: Implementation, fmt: Format, known: Mapping[str, Op]) -> dict[str, list[Unit]]:
    """For each operation or member, every way that it might be spelled."""
    found: dict[str, list[Unit]] = {}
    search = search_of(impl, fmt)
    if not (search.type or search.divider or search.shim):
        return found
    for op in known.values():
        for unit in spec_of(op).overloads(search):
            subject = impl.shim if unit.type is None else f"hc::Plain<{impl.type}>::type"
            text = unit.text.replace("$R", c_type(unit.op.result)).replace("$T", subject or "")
            found.setdefault(unit.op.name, []).append(replace(unit, text=text, optional=True))
    return found


def own_format(impl: Implementation, known: Mapping[str, Op], asked: list[Op]) -> Format:
    """The format of --type or of --divider."""
    formats = {op.source.name: op.source for op in known.values()}
    name = impl.format or "f16"
    if impl.divider and not impl.format:
        spelled = re.search(r"\b(u?)int(8|16|32|64)_t", impl.divider)
        widths = {op.source.name for op in asked if op.held}
        name = widths.pop() if len(widths) == 1 else "u32"
        name = f"{spelled[1] or 'i'}{spelled[2]}" if spelled else name
    fmt = formats.get(name)
    if impl.divider and not (isinstance(fmt, IntFormat) and fmt.bits >= 8):
        raise HalfcheckError(f"--divider needs an integer --format, such as u64, not {name!r}")
    if not impl.divider and not (isinstance(fmt, FloatFormat) and has_arithmetic(fmt)):
        narrow = ", ".join(name for name, each in formats.items() if has_arithmetic(each))
        raise HalfcheckError(f"--format {name!r} is not one of {narrow}")
    assert fmt
    return fmt
