"""A function's correctly rounded result, and the other results that are allowed."""

import math
from fractions import Fraction

from halfcheck._core.encoding import Flush, Nan, Overflow, Rounding
from halfcheck._core.formats import FloatFormat
from halfcheck._core.numbers import Answer, Flag, Number, decode, encode, with_sign
from halfcheck._core.ops import Op
from halfcheck._operations.elementary.rules import FunctionRules
from halfcheck._operations.elementary.table import Mark, table_of


def format_of(op: Op) -> FloatFormat:
    assert isinstance(op.source, FloatFormat)
    return op.source


def compute(op: Op, code: int, rules: FunctionRules) -> Answer:
    return _rounded(op, _as_read(op, code, rules), rules)


def answer_to(op: Op, code: int, rules: FunctionRules, got: int) -> Answer:
    fmt, expected = format_of(op), compute(op, code, rules)
    if not expected.specified or got > fmt.mask or (fmt.is_nan(got) and fmt.is_nan(expected.bits)):
        return expected
    readings = {code, _as_read(op, code, rules)}
    return (
        expected._replace(bits=got)
        if any(_allows(op, c, rules, got) for c in readings)
        else expected
    )


def _as_read(op: Op, code: int, rules: FunctionRules) -> int:
    x = decode(op.source, code, rules.flush_inputs)
    return with_sign(format_of(op), x.negative, 0) if x.is_zero else code


def _rounded(op: Op, code: int, rules: FunctionRules) -> Answer:
    x, (value, marks) = decode(op.source, code), table_of(op)[code].item()
    if marks & Mark.UNSPECIFIED:
        return Answer(0, specified=False)
    negative, flags = math.copysign(1, value) < 0, 0
    if x.is_nan:
        exact, flags = x, Flag.INVALID * (x.kind == "signalling")
    elif math.isnan(value):
        exact, flags = Number(rules.nan == Nan.X86, 0, kind="quiet"), Flag.INVALID
    elif math.isinf(value):
        exact = Number(negative, 1, kind="infinite")
        flags = Flag.DIVIDE_BY_ZERO * (x.kind == "finite")
    else:
        exact = Number(negative, *abs(value).as_integer_ratio())
    answer = encode(op.result, exact, rules)
    return answer._replace(flags=answer.flags | flags)


def _value(fmt: FloatFormat, code: int) -> Fraction | None:
    x = decode(fmt, code)
    return Fraction(x.signed_top, x.bottom) if x.kind == "finite" else None


def _allows(op: Op, code: int, rules: FunctionRules, got: int) -> bool:
    fmt, (exact, marks) = format_of(op), table_of(op)[code].item()
    expected = _rounded(op, code, rules).bits
    if got == expected or (fmt.is_nan(got) and fmt.is_nan(expected)):
        return True
    came, is_expected_finite = _value(fmt, got), _value(fmt, expected) is not None
    largest, sign = decode(fmt, fmt.max_finite).magnitude, -1 if exact < 0 else 1
    beyond = largest + Fraction(2) ** (fmt.max_exponent - fmt.fraction_bits)
    if came is None:
        overflows = not fmt.infinity or got == with_sign(fmt, exact < 0, fmt.infinity)
        may = overflows and rules.overflow != Overflow.SATURATE and largest < abs(exact) < beyond
        return may and _is_near(fmt, rules, exact, marks, sign * beyond)
    if not is_expected_finite and not abs(exact) < beyond:
        return False
    if is_expected_finite and abs(exact) > largest:
        exact = float(sign * largest)
    if came == 0 and got ^ expected == fmt.sign_bit and not marks & Mark.EITHER_ZERO:
        return bool(rules.abs_error) or (exact != 0 and rules.ulp > 0.5)
    subnormal = decode(fmt, fmt.min_normal - 1).magnitude
    if came == 0 and rules.flush_results != Flush.NEVER:
        is_tiny = abs(exact) < 2.0**fmt.min_exponent
        if is_tiny or _is_near(fmt, rules, exact, marks, sign * subnormal):
            return True
    return _is_near(fmt, rules, exact, marks, came)


def _is_near(
    fmt: FloatFormat, rules: FunctionRules, exact: float, marks: int, got: Fraction
) -> bool:
    sides = [exact]
    if marks & Mark.EITHER_SIDE and exact:
        sides += [math.nextafter(exact, end) for end in (-math.inf, math.inf)]
    units = rules.ulp * (rules.ulp > 0.5 or rules.rounding == Rounding.NEAREST_EVEN)
    for each in sides:
        binade = max(math.frexp(each)[1] - 1, fmt.min_exponent) if each else fmt.min_exponent
        allowed = max(math.ldexp(units, binade - fmt.fraction_bits), rules.abs_error)
        if float(got) - allowed <= each <= float(got) + allowed:
            return True
    return False
