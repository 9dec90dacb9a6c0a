"""The kinds of comparison, and the rules that they follow."""

from dataclasses import dataclass
from enum import StrEnum

from halfcheck._operations.floats.rules import FloatRules


class Kind(StrEnum):
    MIN = "min"
    MAX = "max"
    EQ = "eq"
    NE = "ne"
    LT = "lt"
    LE = "le"
    GT = "gt"
    GE = "ge"
    ISNAN = "isnan"
    ISINF = "isinf"
    ISFINITE = "isfinite"
    NONZERO = "nonzero"


CHOICES = (Kind.MIN, Kind.MAX)
COMPARISONS = (Kind.EQ, Kind.NE, Kind.LT, Kind.LE, Kind.GT, Kind.GE)
CLASSIFIERS = (Kind.ISNAN, Kind.ISINF, Kind.ISFINITE)


class Unordered(StrEnum):
    """What min and max do with a NaN."""

    PROPAGATE = "propagate"
    IGNORE = "ignore"
    IGNORE_QUIET = "ignore-quiet"
    FIRST = "first"
    SECOND = "second"


class Tie(StrEnum):
    """What min and max do with equal operands, such as the two zeros."""

    ORDERED = "ordered"
    FIRST = "first"
    SECOND = "second"
    EITHER = "either"


class Comparing(StrEnum):
    """The faulty ways to compare, which only the C oracle models."""

    RIGHT = "right"
    UNSIGNED = "unsigned"
    SIGNED = "signed"
    MAGNITUDES = "magnitudes"
    SIGN_MAGNITUDE = "sign-magnitude"
    NAN_AS_NUMBER = "nan-as-number"
    ZEROS_DIFFER = "zeros-differ"
    UNORDERED_FALSE = "unordered-false"
    UNORDERED_TRUE = "unordered-true"


class NanTest(StrEnum):
    """What a faulty isnan does with `nan_test_bits`."""

    RIGHT = "right"
    EQUALS = "equals"
    MAGNITUDE_EQUALS = "magnitude-equals"
    ANY_SET = "any-set"  # The exponent is tested correctly, but only these fraction bits are.


# These are the definitions that --minmax can name. Stricter ones come first.
DEFINITIONS = {
    "minimum": [(Unordered.PROPAGATE, Tie.ORDERED)],
    "minimum-number": [(Unordered.IGNORE, Tie.ORDERED)],
    "std": [(Unordered.FIRST, Tie.FIRST)],
    "second-operand": [(Unordered.SECOND, Tie.SECOND)],
    "fmin": [(Unordered.IGNORE, Tie.EITHER), (Unordered.IGNORE_QUIET, Tie.EITHER)],
    "propagate": [(Unordered.PROPAGATE, Tie.EITHER)],
}


@dataclass(frozen=True)
class OrderingRules(FloatRules):
    unordered: Unordered = Unordered.PROPAGATE
    tie: Tie = Tie.ORDERED
    comparing: Comparing = Comparing.RIGHT
    tests_first: bool = False  # The code tests its first operand for NaN before it compares bits.
    tests_second: bool = False
    tests_zeros: bool = False
    equal_is_flipped: int = 0  # For these signs (as in a Patch), < and <= are confused.
    nan_test: NanTest = NanTest.RIGHT
    nan_test_bits: int = 0

    @property
    def leaves_a_choice(self) -> bool:
        return self.tie == Tie.EITHER
