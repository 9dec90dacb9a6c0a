"""A model's result in pure Python. Floats only carry values; all arithmetic on them is exact."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from halfcheck._core.encoding import IEEE, Rounding
from halfcheck._core.formats import F32, FloatFormat
from halfcheck._core.numbers import Number, decode, encode, round_to_units
from halfcheck._operations.dot.model import Adder, Exponents, Model, Overflow, Zero
from halfcheck._operations.dot.shape import Shape

_TWO = Fraction(2)
_Term = tuple[float, int]  # its value, and the exponent by which it is aligned


@lru_cache(1 << 16)
def value_of(fmt: FloatFormat, code: int) -> float:
    x = decode(fmt, code)
    size = math.nan if x.is_nan else math.inf if x.kind == "infinite" else x.top / x.bottom
    return -size if x.negative else size


def code_of(fmt: FloatFormat, x: float) -> int:
    if math.isfinite(x):
        return encode(fmt, Number.of(Fraction(abs(x)), _is_negative(x)), IEEE).bits
    return encode(fmt, Number(x < 0, 0, kind="quiet" if math.isnan(x) else "infinite"), IEEE).bits


def operands_of(shape: Shape, row: Sequence[int]) -> tuple[list[tuple[float, float]], float]:
    values = [value_of(shape.operand, code) for code in row[:-1]]
    pairs = zip(values[: shape.length], values[shape.length :], strict=True)
    return list(pairs), value_of(shape.result, row[-1])


def _is_negative(x: float) -> bool:
    return math.copysign(1, x) < 0


def _exponent(x: float) -> int:
    return math.frexp(x)[1] - 1


def _to_units(x: Fraction, exponent: int, rounding: Rounding) -> Fraction:
    units, _ = round_to_units(Number.of(abs(x), x < 0), exponent, rounding)
    return (-units if x < 0 else units) * _TWO**exponent


def rounded(adder: Adder, x: Fraction) -> float:
    if not x:
        return 0.0
    if adder.via_float:
        first = rounded(Adder.of(F32), x)
        if not first or math.isinf(first):
            return first
        x = Fraction(first)
    exponent = x.numerator.bit_length() - x.denominator.bit_length()
    exponent -= abs(x) < _TWO**exponent
    exponent = exponent if adder.flushes else max(exponent, adder.min_exponent)
    size = float(abs(_to_units(x, exponent - adder.bits + 1, adder.rounding)))
    if adder.flushes and size < 2.0**adder.min_exponent:
        size = 0.0
    if size and _exponent(size) > adder.max_exponent:
        inward = Rounding.TOWARD_ZERO, Rounding.ODD, Rounding.UP if x < 0 else Rounding.DOWN
        stops = adder.overflow == Overflow.BY_ROUNDING and adder.rounding in inward
        largest = 2.0**adder.max_exponent * (2 - 2.0 ** (1 - adder.bits))
        size = largest if stops or adder.overflow == Overflow.SATURATE else math.inf
    return -size if x < 0 else size


def _added(adder: Adder, terms: list[_Term]) -> float:
    values = [value for value, _ in terms]
    if specials := [value for value in values if not math.isfinite(value)]:
        return sum(specials)
    parts = [Fraction(value) for value in values if value]
    if parts and adder.aligned_bits:
        top = max(exponent for value, exponent in terms if value)
        last = max(top, adder.aligned_floor or top) - adder.aligned_bits
        parts = [_to_units(part, last, adder.aligned_rounding) for part in parts]
    if total := sum(parts, Fraction()):
        return rounded(adder, total)
    signs = list(map(_is_negative, values))
    is_negative = any(signs) if adder.rounding == Rounding.DOWN else all(signs) and not parts
    return -0.0 if is_negative else 0.0


def _read(fmt: FloatFormat, x: float, flushes: bool) -> float:
    return math.copysign(0, x) if flushes and abs(x) < 2.0**fmt.min_exponent else x


def _product(model: Model, shape: Shape, adder: Adder | None, pair: tuple[float, float]) -> _Term:
    a, b = (_read(shape.operand, x, "operands" in model.flushes) for x in pair)
    value = _added(adder, [(a * b, 0)]) if adder else a * b
    if adder or model.exponents == Exponents.PRODUCT:
        return value, _exponent(value)
    if model.exponents == Exponents.NORMALIZED_OPERANDS:
        return value, _exponent(a) + _exponent(b)
    return value, sum(max(_exponent(x), shape.operand.min_exponent) for x in (a, b))


def result_of(model: Model, shape: Shape, row: Sequence[int]) -> int:
    pairs, c = operands_of(shape, row)
    adders, of_products = model.adders(shape), model.product_adder(shape)
    c = _read(shape.result, c, "c" in model.flushes)
    terms = [_product(model, shape, of_products, pair) for pair in pairs]
    terms.append((c, max(_exponent(c), shape.result.min_exponent)))
    for role, node in model.program(shape):
        from_zero = model.zero == Zero.STARTS_POSITIVE and max(node) < shape.length
        addends = [terms[term] for term in node]
        if from_zero:
            addends.append((0.0, 0))
        total = _added(adders[role], addends)
        terms.append((total, max(_exponent(total), adders[role].min_exponent)))
    if math.isnan(total) and model.nan:
        return model.nan
    return code_of(shape.result, 0.0 if total == 0 and model.zero == Zero.POSITIVE else total)
