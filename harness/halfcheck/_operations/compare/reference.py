"""Comparisons, min and max, and the tests of what a value is, on exact numbers."""

import operator
from collections.abc import Sequence

from halfcheck._core.numbers import Answer, Flag, Number, decode, encode, passed_nan
from halfcheck._core.ops import Op
from halfcheck._operations.compare.rules import (
    CHOICES,
    COMPARISONS,
    Kind,
    OrderingRules,
    Tie,
    Unordered,
)


def compute(op: Op, operands: Sequence[int], rules: OrderingRules) -> Answer:
    xs = [decode(op.source, code, rules.flush_inputs) for code in operands]
    flags = Flag.INVALID * any(x.kind == "signalling" for x in xs)
    if op.kind in COMPARISONS:
        if any(x.is_nan for x in xs):
            return Answer(
                int(op.kind == Kind.NE), flags if op.kind in (Kind.EQ, Kind.NE) else Flag.INVALID
            )
        return Answer(int(getattr(operator, op.kind)(_order(*xs), 0)))
    if op.kind in CHOICES:
        chosen = _choose(op.kind, xs[0], xs[1], rules)
        if xs[chosen].is_nan and rules.unordered in (Unordered.FIRST, Unordered.SECOND):
            return Answer(operands[chosen], flags)
        return Answer(encode(op.result, xs[chosen], rules).bits, flags)
    return Answer(int(_classify(op.kind, xs[0])))


def _order(a: Number, b: Number) -> int:
    """Return a negative number if a < b, zero if they are equal, and else a positive number."""
    a_side, b_side = (x.signed_top * (x.kind == "infinite") for x in (a, b))
    if a_side or b_side:
        return a_side - b_side
    return a.signed_top * b.bottom - b.signed_top * a.bottom


def _choose(kind: str, a: Number, b: Number, rules: OrderingRules) -> int:
    """Return the index of the operand that min or max chooses."""
    if a.is_nan or b.is_nan:
        if rules.unordered in (Unordered.FIRST, Unordered.SECOND):
            return int(rules.unordered == Unordered.SECOND)
        signals = rules.unordered == Unordered.IGNORE_QUIET and "signalling" in (a.kind, b.kind)
        if rules.unordered == Unordered.PROPAGATE or signals or (a.is_nan and b.is_nan):
            return passed_nan([a, b], rules)
        return int(a.is_nan)
    order = _order(a, b)
    if order == 0 and rules.tie in (Tie.FIRST, Tie.SECOND):
        return int(rules.tie == Tie.SECOND)
    order = order or b.negative - a.negative
    return int(order > 0 if kind == Kind.MIN else order < 0)


def _classify(kind: str, x: Number) -> bool:
    return {
        Kind.ISNAN: x.is_nan,
        Kind.ISINF: x.kind == "infinite",
        Kind.ISFINITE: x.kind == "finite",
        Kind.NONZERO: not x.is_zero,
    }[Kind(kind)]
