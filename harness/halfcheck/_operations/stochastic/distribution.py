"""How often a rounder goes away from zero, against how often it should.

With the random bits as an operand, all their values are tried and the count is exact. Otherwise
the count is a sample, and Chernoff's bound says which counts a right rounder all but never gives.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from halfcheck._core.encoding import Flush
from halfcheck._core.ops import Op
from halfcheck._operations.stochastic.reference import neighbours
from halfcheck._operations.stochastic.rules import StochasticRules

MOST_BITS = 20  # with more, r is drawn at random
DRAWS = 1 << 16  # within one call, so that even a fixed seed gives each its own noise
HIDDEN_BITS = 8  # code that draws its own is allowed the bias of so few
# For each input and side, and there are under 10^4 of those in a run: 10^-9 in all.
_SURPRISE = math.log(1e13)
# By Hoeffding's bound, two samples of one input differ by more than this no more often than that.
NOISE = math.sqrt(_SURPRISE / DRAWS)


class Count(NamedTuple):
    input: int
    share: Fraction  # So many of the draws should go away from zero.
    inner: int
    outer: int
    away: int
    tried: int  # So many draws gave either neighbour.
    is_exact: bool

    @property
    def bias(self) -> float:
        """The mean error of the magnitude, in units."""
        return self.away / self.tried - float(self.share)


def is_exact(rules: StochasticRules) -> bool:
    return 0 < rules.random_bits <= MOST_BITS


def draws_of(rules: StochasticRules) -> int:
    return 1 << rules.random_bits if is_exact(rules) else DRAWS


def has_a_choice(op: Op, code: int, rules: StochasticRules) -> bool:
    """No rule says how often it should overflow, or escape a claimed flush."""
    inner, outer, _ = neighbours(op, code, rules)
    if rules.flush_results != Flush.NEVER and not inner.bits % op.result.sign_bit:
        return False
    size = outer.bits % op.result.sign_bit
    is_finite = 0 < size <= getattr(op.result, "max_finite", 0)
    return inner.specified and outer.specified and inner.bits != outer.bits and is_finite


def slack(rules: StochasticRules) -> float:
    """The bias that so few random bits can't avoid, in units."""
    return 2.0 ** -(rules.random_bits or HIDDEN_BITS)


def is_biased(seen: Count, rules: StochasticRules) -> bool:
    if seen.is_exact:
        return abs(seen.away - seen.share * seen.tried) >= 1
    if abs(seen.bias) <= slack(rules):
        return False
    nearest_right = float(seen.share) + math.copysign(slack(rules), seen.bias)
    return seen.tried * _divergence(seen.away / seen.tried, nearest_right) > _SURPRISE


def _divergence(seen: float, expected: float) -> float:
    pairs = (seen, expected), (1 - seen, 1 - expected)
    return sum(p * math.log(p / q) for p, q in pairs if p)


def visible_bias(rules: StochasticRules) -> float:
    """A larger one, at an input that is tried, is all but sure to be seen; by Hoeffding's bound."""
    return slack(rules) + 2 * math.sqrt(_SURPRISE / (2 * DRAWS))


# How the dropped bits are cut to the length of r, before the two are added.
_CUTS: dict[str, Callable[[Fraction], int]] = {
    "toward-zero": math.floor,
    "nearest-away": lambda x: math.floor(x + Fraction(1, 2)),
    "nearest-even": round,
    "nearest-odd": lambda x: round(x + 1) - 1,
    "nearest-toward-zero": lambda x: math.ceil(x - Fraction(1, 2)),
    "away-from-zero": math.ceil,
}


def cut_seen(counts: list[Count]) -> str | None:
    """None unless the counts bear out just one."""
    if all((each.share * each.tried).denominator == 1 for each in counts):
        return "exact"
    fitting = [
        name
        for name, cut in _CUTS.items()
        if all(cut(each.share * each.tried) == each.away for each in counts)
    ]
    return fitting[0] if len(fitting) == 1 else None
