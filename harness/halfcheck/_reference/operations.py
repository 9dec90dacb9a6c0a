"""Every operation, computed exactly and then rounded once."""

import operator
from collections.abc import Sequence
from math import isqrt

from halfcheck._formats import FloatFormat, IntFormat
from halfcheck._ops import CLASSIFIERS, COMPARISONS, Op
from halfcheck._reference.numbers import Flag, Number, Outcome, decode, encode, with_sign
from halfcheck._rules import Rules

_INVALID = Number(False, 0, kind="quiet")  # the result of 0 * inf and the like


def compute(op: Op, operands: Sequence[int], rules: Rules) -> Outcome:
    """The right result for operands given as bit patterns, in call order."""
    if op.is_division:
        return _divide_integers(op, *operands)
    xs = [decode(op.source, code, rules.flush_inputs) for code in operands]
    if op.kind in CLASSIFIERS or op.kind == "nonzero":
        return Outcome(int(_classify(op.kind, xs[0])))
    if op.kind in ("neg", "abs"):
        return _change_sign(op, operands[0], xs[0], rules)

    flags = Flag.INVALID * any(x.kind == "signalling" for x in xs)
    if op.kind in COMPARISONS:
        if any(x.is_nan for x in xs):
            return Outcome(int(op.kind == "ne"), flags if op.kind in ("eq", "ne") else Flag.INVALID)
        return Outcome(int(getattr(operator, op.kind)(_order(*xs), 0)))
    if op.is_minmax:
        chosen = _choose(op.kind, xs[0], xs[1], rules)
        if xs[chosen].is_nan and rules.unordered in ("first", "second"):
            return Outcome(operands[chosen], flags)
        return Outcome(encode(op.result, xs[chosen], rules).bits, flags)

    exact = exact_result(op.kind, xs, rules)
    if exact is _INVALID:
        flags, exact = Flag.INVALID, exact._replace(negative=rules.nan == "x86")
    if op.kind == "div" and exact.kind == "infinite" and xs[0].kind == "finite":
        flags = Flag.DIVIDE_BY_ZERO
    outcome = encode(op.result, exact, rules)
    return outcome._replace(flags=int(outcome.flags | flags))


def exact_result(kind: str, xs: list[Number], rules: Rules) -> Number:
    if kind == "mulAdd":
        return exact_result("add", [exact_result("mul", xs[:2], rules), xs[2]], rules)
    if any(x.is_nan for x in xs):
        return xs[_nan_operand(xs, rules)]
    a, b = xs[0], xs[-1]
    match kind:
        case "add":
            return _add(a, b, rules)
        case "sub":
            return _add(a, b._replace(negative=not b.negative), rules)
        case "mul":
            return _multiply(a, b)
        case "div":
            return _multiply(a, _reciprocal(b))
        case "sqrt":
            return _square_root(a)
    return a


def _nan_operand(xs: list[Number], rules: Rules) -> int:
    """x86 passes on the first NaN; Arm prefers a signalling one."""
    signalling = [i for i, x in enumerate(xs) if x.kind == "signalling" and rules.nan == "arm"]
    return (signalling or [i for i, x in enumerate(xs) if x.is_nan])[0]


def _add(a: Number, b: Number, rules: Rules) -> Number:
    if a.kind == "infinite":
        return _INVALID if b.kind == "infinite" and a.negative != b.negative else a
    if b.kind == "infinite":
        return b
    top = a.signed_top * b.bottom + b.signed_top * a.bottom
    if top == 0:
        return Number(a.negative if a.negative == b.negative else rules.rounding == "down", 0)
    return Number(top < 0, abs(top), a.bottom * b.bottom)


def _multiply(a: Number, b: Number) -> Number:
    negative = a.negative != b.negative
    if "infinite" in (a.kind, b.kind):
        return _INVALID if a.is_zero or b.is_zero else Number(negative, 1, kind="infinite")
    return Number(negative, a.top * b.top, a.bottom * b.bottom)


def _reciprocal(x: Number) -> Number:
    if x.kind == "infinite":
        return Number(x.negative, 0)
    if x.is_zero:
        return Number(x.negative, 1, kind="infinite")
    return Number(x.negative, x.bottom, x.top)


def _square_root(x: Number) -> Number:
    if x.negative and not x.is_zero:
        return _INVALID
    if x.kind == "infinite":
        return x
    square = x.top * x.bottom << 256
    root = isqrt(square)
    # An irrational root becomes a number within 2**-128 of it, which rounds the same way.
    return Number(x.negative, 2 * root + (root * root != square), x.bottom << 129)


def _order(a: Number, b: Number) -> int:
    """Negative, zero or positive as a is below, equal to or above b."""
    a_side, b_side = (x.signed_top * (x.kind == "infinite") for x in (a, b))
    if a_side or b_side:
        return a_side - b_side
    return a.signed_top * b.bottom - b.signed_top * a.bottom


def _choose(kind: str, a: Number, b: Number, rules: Rules) -> int:
    """Which operand min or max returns."""
    if a.is_nan or b.is_nan:
        if rules.unordered in ("first", "second"):
            return int(rules.unordered == "second")
        signals = rules.unordered == "ignore-quiet" and "signalling" in (a.kind, b.kind)
        if rules.unordered == "propagate" or signals or (a.is_nan and b.is_nan):
            return _nan_operand([a, b], rules)
        return int(a.is_nan)
    order = _order(a, b)
    if order == 0 and rules.tie in ("first", "second"):
        return int(rules.tie == "second")
    order = order or b.negative - a.negative
    return int(order > 0 if kind == "min" else order < 0)


def _classify(kind: str, x: Number) -> bool:
    return {
        "isnan": x.is_nan,
        "isinf": x.kind == "infinite",
        "isfinite": x.kind == "finite",
        "nonzero": not x.is_zero,
    }[kind]


def _change_sign(op: Op, code: int, x: Number, rules: Rules) -> Outcome:
    fmt = op.source
    assert isinstance(fmt, FloatFormat)
    negative = op.kind == "neg" and not x.negative
    if x.kind == "infinite":
        return encode(fmt, x._replace(negative=negative), rules)
    if x.is_nan and (fmt.specials == "fnuz" or rules.nan in ("cuda", "canonical")):
        return encode(fmt, x, rules)
    return Outcome(with_sign(fmt, negative, 0 if x.is_zero else code % fmt.sign_bit))


def _divide_integers(op: Op, n_bits: int, d_bits: int) -> Outcome:
    fmt = op.source
    assert isinstance(fmt, IntFormat)
    n, d = fmt.value(n_bits), fmt.value(d_bits)
    if d == 0 or (n, d) == (fmt.lowest, -1):
        return Outcome(0, specified=False)
    quotient = abs(n) // abs(d) * (-1 if (n < 0) != (d < 0) else 1)
    return Outcome((quotient if op.kind == "quotient" else n - quotient * d) & fmt.mask)
