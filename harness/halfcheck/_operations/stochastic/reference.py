"""The two neighbours of a value, and how often the outer one is expected."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from halfcheck._core.encoding import Overflow, Rounding
from halfcheck._core.formats import FloatFormat
from halfcheck._core.numbers import Answer, decode, encode
from halfcheck._core.ops import Op
from halfcheck._operations.stochastic.rules import StochasticRules


class Neighbours(NamedTuple):
    inner: Answer  # toward zero
    outer: Answer
    share: Fraction  # of the way from the inner to the outer


def neighbours(op: Op, code: int, rules: StochasticRules) -> Neighbours:
    fmt, x = op.result, decode(op.source, code, rules.flush_inputs)
    assert isinstance(fmt, FloatFormat)
    if rules.overflow == Overflow.BY_ROUNDING:
        rules = rules.changed(overflow=Overflow.INFINITE)
    modes = Rounding.TOWARD_ZERO, Rounding.DOWN if x.negative else Rounding.UP
    inner, outer = (encode(fmt, x, rules.changed(rounding=mode)) for mode in modes)
    if x.kind != "finite" or x.is_zero:
        return Neighbours(inner, outer, Fraction(0))
    binade = x.top.bit_length() - x.bottom.bit_length()
    binade -= x.magnitude < Fraction(2) ** binade
    unit = Fraction(2) ** (max(binade, fmt.min_exponent) - fmt.fraction_bits)
    return Neighbours(inner, outer, x.magnitude / unit % 1)


def compute(op: Op, operands: Sequence[int], rules: StochasticRules) -> Answer:
    """r is added below the last place, and the sum is cut. With no r, the nearer neighbour."""
    inner, outer, share = neighbours(op, operands[0], rules)
    span = 1 << (rules.random_bits or 1)
    drawn = operands[1] % span if rules.random_bits else 1
    return outer if share * span + drawn >= span else inner


def answer_to(op: Op, operands: Sequence[int], rules: StochasticRules, got: int) -> Answer:
    fmt, expected = op.result, compute(op, operands, rules)
    assert isinstance(fmt, FloatFormat)
    inner, outer, _ = neighbours(op, operands[0], rules)
    is_nan = got <= fmt.mask and fmt.is_nan(got)
    if is_nan and fmt.is_nan(expected.bits):
        return expected
    is_allowed = got in (inner.bits, outer.bits) or (is_nan and fmt.is_nan(outer.bits))
    return expected._replace(bits=got) if is_allowed else expected
