"""Conversions and arithmetic, computed exactly and then rounded once."""

from collections.abc import Sequence
from math import isqrt

from halfcheck._core.encoding import Encoding, Nan, Rounding
from halfcheck._core.formats import FloatFormat
from halfcheck._core.numbers import Answer, Flag, Number, decode, encode, passed_nan, with_sign
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.rules import SIGNS, Kind

_INVALID = Number(False, 0, kind="quiet")  # This is the result of 0 * inf and the like.


def compute(op: Op, operands: Sequence[int], rules: Encoding) -> Answer:
    xs = [decode(op.source, code, rules.flush_inputs) for code in operands]
    if op.kind in SIGNS:
        return _change_sign(op, operands[0], xs[0], rules)
    flags = Flag.INVALID if "signalling" in [x.kind for x in xs] else 0
    exact = exact_result(op.kind, xs, rules)
    if exact is _INVALID:
        flags, exact = Flag.INVALID, exact._replace(negative=rules.nan == Nan.X86)
    if op.kind == Kind.DIV and exact.kind == "infinite" and xs[0].kind == "finite":
        flags = Flag.DIVIDE_BY_ZERO
    answer = encode(op.result, exact, rules)
    return Answer(answer.bits, int(answer.flags) | flags, answer.specified)


def exact_result(kind: str, xs: list[Number], rules: Encoding) -> Number:
    if kind == Kind.CONVERT:
        return xs[0]
    if kind == Kind.MULADD:
        return exact_result(Kind.ADD, [exact_result(Kind.MUL, xs[:2], rules), xs[2]], rules)
    if any(x.is_nan for x in xs):
        return xs[passed_nan(xs, rules)]
    a, b = xs[0], xs[-1]
    match kind:
        case Kind.ADD:
            return _add(a, b, rules)
        case Kind.SUB:
            return _add(a, b._replace(negative=not b.negative), rules)
        case Kind.MUL:
            return _multiply(a, b)
        case Kind.DIV:
            return _multiply(a, _reciprocal(b))
        case Kind.SQRT:
            return _square_root(a)
    raise ValueError(f"the reference has no {kind}")


def _add(a: Number, b: Number, rules: Encoding) -> Number:
    if a.kind == "infinite":
        return _INVALID if b.kind == "infinite" and a.negative != b.negative else a
    if b.kind == "infinite":
        return b
    top = a.signed_top * b.bottom + b.signed_top * a.bottom
    if top == 0:
        return Number(
            a.negative if a.negative == b.negative else rules.rounding == Rounding.DOWN, 0
        )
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


def _change_sign(op: Op, code: int, x: Number, rules: Encoding) -> Answer:
    fmt = op.source
    assert isinstance(fmt, FloatFormat)
    negative = op.kind == Kind.NEG and not x.negative
    if x.kind == "infinite":
        return encode(fmt, x._replace(negative=negative), rules)
    if x.is_nan and (fmt.specials == "fnuz" or rules.nan in (Nan.CUDA, Nan.CANONICAL)):
        return encode(fmt, x, rules)
    return Answer(with_sign(fmt, negative, 0 if x.is_zero else code % fmt.sign_bit))
