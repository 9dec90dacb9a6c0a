"""How bad a wrong result is, and which of several to show."""

from math import log2

from halfcheck._core.counts import NOT_FINITE
from halfcheck._core.formats import Format, IntFormat
from halfcheck._core.numbers import decode
from halfcheck._core.ops import Op

NO_RESULT = 2 * NOT_FINITE  # This is the error of a call that fails.
_NOT_FINITE_BINADES = 200


def remoteness(op: Op, case: tuple[int, ...]) -> float:
    """How many binades the oddest operand lies from 1. Users meet the lowest soonest."""
    pairs = zip(op.sorted_inputs, case, strict=False)
    return max((_binades(operand.format, code) for operand, code in pairs), default=0)


def _binades(fmt: Format, code: int) -> float:
    if isinstance(fmt, IntFormat):
        return log2(abs(fmt.value(code)) or 1)
    x = decode(fmt, code)
    if x.kind != "finite":
        return _NOT_FINITE_BINADES + (x.kind != "infinite")
    return abs(log2(x.top) - log2(x.bottom)) if x.top else 0
