"""Operations whose result is a value of the format, as IEEE 754 and C define them."""

from collections.abc import Sequence
from fractions import Fraction

from halfcheck._core.encoding import Encoding, Nan
from halfcheck._core.formats import FloatFormat, IntFormat
from halfcheck._core.numbers import (
    Answer,
    Flag,
    Number,
    decode,
    encode,
    passed_nan,
    round_to_units,
    with_sign,
)
from halfcheck._core.ops import Op
from halfcheck._operations.exact.rules import STEPS, TESTS, TO_WHOLE, Kind

FAR = 400  # A shift by this many places takes any value out of any narrow format's range.
_UNSPECIFIED = Answer(0, specified=False)


def compute(op: Op, operands: Sequence[int], rules: Encoding) -> Answer:
    fmt = op.source
    assert isinstance(fmt, FloatFormat)
    floats = operands[:1] if op.kind == Kind.LDEXP else operands
    xs = [decode(fmt, code, rules.flush_inputs) for code in floats]
    a, b = xs[0], xs[-1]
    if op.kind in (Kind.SIGNBIT, Kind.COPYSIGN) and b.is_nan and fmt.specials == "fnuz":
        return _UNSPECIFIED  # The NaN of an fnuz format has no sign.
    if op.kind in TESTS:
        is_normal = a.kind == "finite" and operands[0] % fmt.sign_bit >= fmt.min_normal
        return Answer(int(a.negative if op.kind == Kind.SIGNBIT else is_normal))
    if op.kind == Kind.COPYSIGN:
        if a.is_nan and fmt.specials != "fnuz" and rules.nan not in (Nan.CUDA, Nan.CANONICAL):
            return Answer(with_sign(fmt, b.negative, operands[0] % fmt.sign_bit))
        return encode(fmt, a._replace(negative=b.negative), rules)
    if any(x.is_nan for x in xs):
        bits = encode(fmt, xs[passed_nan(xs, rules)], rules).bits
        return Answer(bits, Flag.INVALID * any(x.kind == "signalling" for x in xs))
    if op.kind in STEPS:
        return _step(op, fmt, operands, xs)
    if op.kind == Kind.FMOD:
        return _remainder(fmt, a, b, rules)
    if a.kind == "infinite":
        return encode(fmt, a, rules)
    if op.kind in TO_WHOLE:
        whole, inexact = round_to_units(a, 0, rules.rounding)
        answer = encode(fmt, Number(a.negative, whole), rules)
        if answer.flags & Flag.OVERFLOW:
            return _UNSPECIFIED  # The format's largest value is not a whole number.
        return answer._replace(flags=Flag.INEXACT * (inexact and op.kind == Kind.RINT))
    count = op.inputs[1].format
    assert isinstance(count, IntFormat)
    shift = max(-FAR, min(count.value(operands[1]), FAR))
    return encode(fmt, Number.of(a.magnitude * Fraction(2) ** shift, a.negative), rules)


def _step(op: Op, fmt: FloatFormat, operands: Sequence[int], xs: list[Number]) -> Answer:
    ranks = [
        0 if x.is_zero else (code % fmt.sign_bit) * (-1 if x.negative else 1)
        for code, x in zip(operands, xs, strict=True)
    ]
    if op.kind == Kind.NEXTAFTER and ranks[0] == ranks[1]:
        return Answer(with_sign(fmt, xs[1].negative, abs(ranks[1])))
    is_up = ranks[1] > ranks[0] if op.kind == Kind.NEXTAFTER else op.kind == Kind.NEXT_UP
    rank = ranks[0] + (1 if is_up else -1)
    if abs(rank) > fmt.max_finite and not fmt.infinity:
        return _UNSPECIFIED
    size, flags = min(abs(rank), fmt.max_finite + 1), 0
    if op.kind == Kind.NEXTAFTER and not fmt.min_normal <= size <= fmt.max_finite:
        flags = Flag.INEXACT | (Flag.OVERFLOW if size > fmt.max_finite else Flag.UNDERFLOW)
    return Answer(with_sign(fmt, rank < 0 if rank else xs[0].negative, size), flags)


def _remainder(fmt: FloatFormat, a: Number, b: Number, rules: Encoding) -> Answer:
    if a.kind == "infinite" or b.is_zero:
        nan = Number(rules.nan == Nan.X86, 0, kind="quiet")
        return encode(fmt, nan, rules)._replace(flags=Flag.INVALID)
    left = a if b.kind == "infinite" else Number.of(a.magnitude % b.magnitude, a.negative)
    return encode(fmt, left, rules)
