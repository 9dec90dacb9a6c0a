"""How a C++ type may spell each operation, and what its casts turn out to mean."""

from collections.abc import Iterator

import numpy as np

from halfcheck._core.arrays import Cases, Results
from halfcheck._core.formats import F32, F64, FloatFormat, Format, IntFormat, is_narrow
from halfcheck._core.ops import Op
from halfcheck._core.units import Search, Unit
from halfcheck._operations.arithmetic.rules import Kind
from halfcheck._operations.floats.spellings import table_beside, units


def of_type(op: Op, search: Search) -> Iterator[Unit]:
    is_packed_cast = search.lanes > 1 and op.kind == Kind.CONVERT
    if (key := _key(op, search.format)) and (not is_packed_cast or F32 in (op.source, op.result)):
        yield from units(op, search, table_beside(__file__), key)


def _key(op: Op, fmt: Format) -> str | None:
    if op.kind != Kind.CONVERT:
        return op.name.removeprefix(f"{fmt.name}_") if op.source == fmt else None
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


def moves_raw_bits(op: Op, cases: Cases, got: Results) -> bool:
    """Return whether a cast to or from an integer copies the bits instead of converting."""
    if not any(isinstance(fmt, IntFormat) for fmt in (op.source, op.result)):
        return False
    codes, kept = cases[0], (1 << 8 * op.result.size) - 1
    extended = (codes ^ op.source.sign_bit) - op.source.sign_bit
    return any(np.array_equal(got, each & kept) for each in (codes, extended))


def raw_bits_warning(op: Op, spelling: str) -> str:
    if op.to_integer:
        return f"The cast to {op.result.name} gives raw bits, not a number, and was not judged."
    how = "constructor" if spelling.startswith("T") else "assignment"
    return f"The {how} from {op.source.name} takes raw bits, not a number, and was not judged."
