"""The exact value of a function at every input, as a float64 that is rounded to odd.

Such a number lies on the same side as the exact one of every value and midpoint of a narrow
format. Arb gives a ball that holds the exact value, and the precision rises until that decides.
"""

import math
from enum import IntFlag
from functools import cache, partial
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from halfcheck._build.remembered import remembered
from halfcheck._core.formats import Format
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.cases import reals
from halfcheck._operations.elementary.definitions import (
    FUNCTIONS,
    Ball,
    Function,
    NoValueError,
    applied,
    as_value,
)
from halfcheck._operations.elementary.formula import Term, parse

PRECISIONS = (96, 448, 2048, 8192)
_MOST_AT_HIGHEST = 1024  # Only this many inputs get the highest precision, which is slow.
_HUGE, _TINY = 2.0**900, 2.0**-900  # These stand for all values further from 1.
_NEAR = 2.0**-400
_ENTRY = np.dtype([("value", np.float64), ("marks", np.int64)])
_LOCK = Lock()  # Arb's precision is global.


class Mark(IntFlag):
    """Flags on a table entry. The first three must match oracle.h."""

    EITHER_ZERO = 1
    EITHER_SIDE = 2  # A formula came within 2^-400 of this value, and may well equal it.
    UNSPECIFIED = 4
    UNKNOWN = 8  # No precision was enough.


Entry = tuple[float, int]


def table_of(op: Op) -> NDArray[np.void]:
    return _table(op.source, op.formula or op.name.removeprefix(f"{op.source.name}_"))


@cache
def _table(fmt: Format, definition: str) -> NDArray[np.void]:
    return remembered(("function", fmt, definition), partial(make, fmt, definition))


def make(fmt: Format, definition: str) -> NDArray[np.void]:
    """Compute the table for `definition`, which is a function's name or NAME=EXPR."""
    from flint import ctx

    function = FUNCTIONS.get(definition)
    term = partial(applied, function) if function else parse(definition)[2]
    inputs = reals(fmt, np.arange(1 << fmt.bits, dtype=np.uint64)).tolist()
    entries: list[Entry | None] = [_special(function, x) for x in inputs]
    with _LOCK:
        for precision in PRECISIONS:
            left = [code for code, entry in enumerate(entries) if entry is None]
            with ctx.workprec(precision):
                for code in left[: _MOST_AT_HIGHEST if precision == PRECISIONS[-1] else None]:
                    entries[code] = _entry(term, function, inputs[code])
    unknown = math.nan, Mark.UNSPECIFIED | Mark.UNKNOWN
    table = np.array([entry or unknown for entry in entries], _ENTRY)
    if not function or function.is_activation:
        table["marks"][table["value"] == 0] |= Mark.EITHER_ZERO
    return table


def _special(function: Function | None, x: float) -> Entry | None:
    if function and function.at_infinities and math.isinf(x):
        return function.at_infinities[x > 0], 0
    if function and function.at_zeros and x == 0:
        return function.at_zeros[math.copysign(1, x) < 0], 0
    return (x, 0) if math.isnan(x) else None


def _entry(term: Term, function: Function | None, x: float) -> Entry | None:
    """Return the table entry for x, or None if the current precision is not enough."""
    try:
        y = term(as_value(x))
    except NoValueError:
        return math.nan, Mark.UNSPECIFIED
    if isinstance(y, float):
        return y, 0
    if y.is_zero():
        return 0.0, 0
    if y.rel_accuracy_bits() < 60:
        return _out_of_range(y) or _near_zero(y, function)
    if not _TINY < abs(near := float(y)) < _HUGE:
        return _out_of_range(y) or (near, 0)
    if math.frexp(near)[0] * 2**53 % 2 or y == near:
        return near, 0
    if (is_above := y > near) or y < near:
        return math.nextafter(near, math.inf if is_above else -math.inf), 0
    if function and function.approaches and (bound := function.approaches(x))[0] == near:
        return math.nextafter(*bound), 0
    return (near, Mark.EITHER_SIDE) if not function and y.rad() < _NEAR * abs(near) else None


def _out_of_range(y: Ball) -> Entry | None:
    sign, size = (y > 0) - (y < 0), abs(y)
    if sign and (size > _HUGE or size < _TINY):
        return sign * math.nextafter(_HUGE if size > 1 else _TINY, 1), 0
    return None


def _near_zero(y: Ball, function: Function | None) -> Entry | None:
    return (0.0, Mark.EITHER_SIDE) if not function and y.is_finite() and abs(y) < _NEAR else None
