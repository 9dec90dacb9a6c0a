"""The exact operations, and the rules that they follow."""

from dataclasses import dataclass
from enum import StrEnum

from halfcheck._core.encoding import Rounding
from halfcheck._operations.floats.rules import FloatRules


class Kind(StrEnum):
    FLOOR = "floor"
    CEIL = "ceil"
    TRUNC = "trunc"
    ROUND = "round"
    RINT = "rint"
    NEXT_UP = "nextUp"
    NEXT_DOWN = "nextDown"
    NEXTAFTER = "nextafter"
    COPYSIGN = "copysign"
    FMOD = "fmod"
    LDEXP = "ldexp"
    SIGNBIT = "signbit"
    ISNORMAL = "isnormal"


# These operations round to a whole number in these modes. rint also follows the claim.
TO_WHOLE: dict[str, Rounding] = {
    Kind.FLOOR: Rounding.DOWN,
    Kind.CEIL: Rounding.UP,
    Kind.TRUNC: Rounding.TOWARD_ZERO,
    Kind.ROUND: Rounding.NEAREST_AWAY,
    Kind.RINT: Rounding.NEAREST_EVEN,
}
STEPS = (Kind.NEXT_UP, Kind.NEXT_DOWN, Kind.NEXTAFTER)
PAIRS = (Kind.NEXTAFTER, Kind.COPYSIGN, Kind.FMOD)
TESTS = (Kind.SIGNBIT, Kind.ISNORMAL)


class Stepping(StrEnum):
    """The faulty ways to step to the next value, which only the C oracle models."""

    RIGHT = "right"
    AS_IF_POSITIVE = "as-if-positive"
    AS_IF_POSITIVE_BITS = "as-if-positive-bits"  # This also steps -0 as an integer.
    ZERO_BY_BITS = "zero-by-bits"  # Only a zero is stepped as an integer.


class Quotient(StrEnum):
    """How fmod's quotient is rounded."""

    TRUNCATED = "truncated"
    FLOORED = "floored"
    NEAREST = "nearest"


@dataclass(frozen=True)
class ExactRules(FloatRules):
    stepping: Stepping = Stepping.RIGHT
    keeps_infinity: bool = False  # A step toward zero wrongly stays at infinity.
    quotient: Quotient = Quotient.TRUNCATED
    compares_with_zero: bool = False  # The code compares with zero instead of reading the sign bit.
    drops_nan_sign: bool = False
    subnormals_are_normal: bool = False
    zero_is_normal: bool = False
