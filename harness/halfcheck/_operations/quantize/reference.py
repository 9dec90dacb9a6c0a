"""What the references of scaled operations share."""

from fractions import Fraction

from halfcheck._core.encoding import Encoding
from halfcheck._core.formats import F32, Format
from halfcheck._core.numbers import Number, decode, encode
from halfcheck._operations.quantize.rules import ScalingRules

# Dividing in float32 or by a reciprocal, in any order, stays within this share of the exact value.
SLACK = Fraction(1, 2**21)


def tensor_scale(rules: ScalingRules) -> Fraction:
    return decode(F32, rules.tensor_scale).magnitude


def is_power_of_two(x: Fraction) -> bool:
    return x.numerator.bit_count() == x.denominator.bit_count() == 1


def quotients(x: Number, divisor: Fraction) -> list[Number]:
    """Return the exact quotient and the ends of its slack. A power of two has no slack."""
    if x.kind != "finite":
        return [x]
    sides = (0,) if is_power_of_two(divisor) else (0, -1, 1)
    return [Number.of(x.magnitude * (1 + side * SLACK) / divisor, x.negative) for side in sides]


def is_code_of(fmt: Format, rules: Encoding, product: Number, is_loose: bool, code: int) -> bool:
    low, high = (
        encode(fmt, Number.of(product.magnitude * factor, product.negative), rules).bits
        for factor in (1 - SLACK * is_loose, 1 + SLACK * is_loose)
    )
    return low <= code <= high
