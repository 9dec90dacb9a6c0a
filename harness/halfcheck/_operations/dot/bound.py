"""What every way of summing in one format can give, in exact arithmetic.

With n terms that are not zero, a term is rounded at most n times: once into the format, and once
in each addition that it takes part in, as adding zero changes nothing. In any direction, each
rounding changes it by a factor within 1 +- u, where u is a unit in the last place of 1. So the sum
errs by at most ((1 + u)^n - 1) times the sum of the magnitudes, in any order; and by a subnormal
unit more for each term, whose first rounding may underflow.

Small whole numbers leave nothing to round, until a partial sum outgrows the accumulator's bits.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from halfcheck._core.claims import Claim
from halfcheck._core.encoding import Rounding
from halfcheck._core.formats import FloatFormat
from halfcheck._operations.dot.model import ACCUMULATORS, Adder
from halfcheck._operations.dot.reference import operands_of, rounded
from halfcheck._operations.dot.shape import Shape

_TWO = Fraction(2)
DEFAULT_ACCUMULATOR = "f32"
LARGEST_SMALL = 4  # Of the operands that count as small whole numbers; c may be its square.


class Promise(NamedTuple):
    """The accumulator that is claimed, as in `c/dot.h`."""

    bits: int
    min_exponent: int
    max_exponent: int
    may_flush: bool = False
    may_saturate: bool = False

    @classmethod
    def of(cls, claim: Claim) -> "Promise":
        adder = Adder.of(ACCUMULATORS[claim.accumulator or DEFAULT_ACCUMULATOR])
        return cls(*adder[:3], claim.subnormals == "flush", claim.overflow in ("saturate", "any"))


class Allowed(NamedTuple):
    """The results from `low` to `high`, and the `others`."""

    low: float
    high: float
    others: tuple[float, ...] = ()

    def holds(self, x: float) -> bool:
        if math.isnan(x):
            return any(map(math.isnan, (self.low, *self.others)))
        return self.low <= x <= self.high or x in self.others


class _Term(NamedTuple):
    value: float
    size: float  # a tensor core aligns a subnormal as the smallest normal, so it counts as that
    has_subnormal: bool


def _term(fmt: FloatFormat, *factors: float) -> _Term:
    normal = 2.0**fmt.min_exponent
    size = math.prod(max(abs(x), normal) for x in factors)
    return _Term(math.prod(factors), size, any(abs(x) < normal for x in factors))


def _are_small_and_whole(pairs: Sequence[tuple[float, float]], c: float) -> bool:
    factors = [x for a, b in pairs if a and b for x in (a, b)]
    is_small = abs(c) <= LARGEST_SMALL**2 and all(abs(x) <= LARGEST_SMALL for x in factors)
    return is_small and all(x == int(x) for x in (c, *factors))


def allowed(shape: Shape, promise: Promise, row: Sequence[int]) -> Allowed | None:
    """None where some order overflows, so that anything can come out."""
    pairs, c = operands_of(shape, row)
    everything = [*(_term(shape.operand, *pair) for pair in pairs), _term(shape.result, c)]
    terms = [term for term in everything if math.isfinite(term.value) and term.value]
    specials = [term for term in everything if not math.isfinite(term.value)]
    if math.isnan(special := sum(term.value for term in specials)):
        return Allowed(special, special)

    unit, size = _TWO ** (1 - promise.bits), sum(Fraction(term.size) for term in terms)
    growth = (1 + unit) ** len(terms) - 1
    tiny = _TWO**promise.min_exponent * (2 if promise.may_flush else unit)
    error = growth * size + (1 + growth) * len(terms) * tiny
    if promise.may_flush:
        error += sum(abs(Fraction(term.value)) for term in terms if term.has_subnormal)
    if size + error > _TWO**promise.max_exponent * (2 - unit) or (special and promise.may_saturate):
        return None
    if special:  # a compensated sum, such as Kahan's, subtracts infinity from itself
        return Allowed(special, special, (math.nan,))

    exact, last = sum(Fraction(term.value) for term in terms), Adder.of(shape.result)
    least, most = exact - error, exact + error
    if _are_small_and_whole(pairs, c):
        limit = 2**promise.bits
        positive = sum(Fraction(term.value) for term in terms if term.value > 0)
        negative = positive - exact
        if max(positive, negative) <= limit:
            least = most = Fraction(exact)
        elif not negative:  # Terms of one sign never take a sum back toward zero.
            least = max(least, limit)
        elif not positive:
            most = min(most, -limit)
    is_rounded_again = not last.holds(Adder(*promise[:3]))
    ways = (Rounding.DOWN, Rounding.UP) if is_rounded_again else (Rounding.UP, Rounding.DOWN)
    low = rounded(last._replace(rounding=ways[0]), Fraction(least))
    high = rounded(last._replace(rounding=ways[1]), Fraction(most))
    normal = 2.0**shape.result.min_exponent
    if promise.may_flush and low < normal and high > -normal:
        return Allowed(low, high, (0.0,))
    return Allowed(low, high)
