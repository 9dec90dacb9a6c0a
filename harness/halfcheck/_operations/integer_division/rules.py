"""The kinds of division, their rules, and the ranges that a claim leaves them."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import NamedTuple

from halfcheck._core.claim_values import Ranges, spelled
from halfcheck._core.claims import Claim, pattern_ranges
from halfcheck._core.formats import IntFormat
from halfcheck._core.ops import Op
from halfcheck._core.rules import Rules
from halfcheck._errors import HalfcheckError


class Kind(StrEnum):
    QUOTIENT = "quotient"
    REMAINDER = "remainder"


class Adding(StrEnum):
    """For which divisors a scheme adds n to the high product."""

    NEVER = "never"
    ALWAYS = "always"
    NEEDED = "needed"  # It adds for divisors that no word-sized multiplier serves.
    SEARCHED = "searched"  # Hacker's Delight's search also finds 2^(bits - 1) + 1, by overflow.
    # It adds for divisors that fail the usual cheap test for a word-sized multiplier.
    CAUTIOUS = "cautious"


class Multiplier(StrEnum):
    """An uncorrected multiplier 2^p / d: p is the width, the largest that fits, or one more."""

    RIGHT = "right"
    CEILING = "ceiling"
    FLOOR_PLUS_ONE = "floor-plus-one"
    FLOOR = "floor"
    BELOW = "below"
    SHIFTED_CEILING = "shifted-ceiling"
    WIDE_FLOOR = "wide-floor"


class ByOne(StrEnum):
    RIGHT = "right"
    ZERO = "zero"
    LESS = "less"
    HALF = "half"


class Divisors(IntEnum):
    """The families of divisors that code tends to treat apart."""

    ALL = 0
    ONE = 1
    MINUS_ONE = 2
    EITHER_ONE = 3
    POSITIVE_POWERS = 4  # "Powers" means powers of two.
    NEGATIVE_POWERS = 5
    POWERS = 6
    NO_POWERS = 7
    POSITIVE = 8
    NEGATIVE = 9
    MOST_NEGATIVE = 10
    TOP_HALF = 11  # The top bit of an unsigned divisor is set.
    ABOVE_HALF = 12
    EVEN = 13  # This leaves out the powers of two.
    ODD = 14
    WIDE_MULTIPLIER = 15  # These are the divisors of Adding.NEEDED.
    ADD_STEP = 16  # These are the divisors of Adding.CAUTIOUS.
    SHORT = 17  # The divisor is above 1 and fits half the word.


class Numerators(IntEnum):
    ALL = 0
    NEGATIVE = 1  # The top bit is set.
    POSITIVE = 2
    MULTIPLES = 3
    MOST_NEGATIVE = 4
    HIGHEST = 5
    SHORT = 6  # The numerator fits half the word.


class Law(IntEnum):
    """What faulty code takes for the quotient or, from NEGATED_RESULT on, for the result."""

    NONE = 0
    ZERO = 1
    NUMERATOR = 2
    NEGATED = 3
    FLOORED = 4
    CEILED = 5
    EUCLIDEAN = 6
    NEAREST = 7
    ONE_LESS = 8  # ONE_LESS and ONE_MORE change the magnitude.
    ONE_MORE = 9
    MINUS_ONE = 10
    PLUS_ONE = 11
    HALVED = 12
    DOUBLED = 13
    OTHER_SIGNEDNESS = 14
    LOGICAL_SHIFT = 15
    LOW_HALVES = 16
    FLOAT32 = 17
    SIGNED_PRODUCT = 18  # It uses a multiplier made for one bit less than half the word.
    NEGATED_RESULT = 19
    ZERO_RESULT = 20
    MASKED_RESULT = 21


class Patch(NamedTuple):
    """A law that holds for some divisors and some numerators."""

    law: Law
    divisors: Divisors
    numerators: Numerators
    spares_ones: bool = False  # Code often has a separate branch for 1 and -1.


class MostNegative(StrEnum):
    RIGHT = "right"
    DIVISOR = "divisor"
    NUMERATOR = "numerator"
    ZERO = "zero"


@dataclass(frozen=True)
class DivisionRules(Rules):
    """The faults of a division. There is only one right answer, so no field is a choice."""

    sum_overflows: Adding = Adding.NEVER
    shift_wraps: Adding = Adding.NEVER
    multiplier: Multiplier = Multiplier.RIGHT
    multiplies_for_one: bool = False
    by_one: ByOne = ByOne.RIGHT
    most_negative: MostNegative = MostNegative.RIGHT
    floors: bool = False
    patches: tuple[Patch, ...] = ()  # Where two patches overlap, the later one applies.


def word(op: Op) -> IntFormat:
    assert isinstance(op.result, IntFormat)
    return op.result


def claimed_numerators(fmt: IntFormat, claim: Claim) -> Ranges:
    return _within(fmt, claim.n_range, "--n-range")


def claimed_divisors(fmt: IntFormat, claim: Claim) -> list[tuple[int, int]]:
    """Return the claimed divisors but zero, as ascending inclusive ranges of bit patterns."""
    ranges = pattern_ranges(fmt, _within(fmt, claim.d_range, "--d-range"))
    return [(max(low, 1), high) for low, high in ranges if high]


def takes_zero_divisor(claim: Claim) -> bool:
    return any(low <= 0 <= high for low, high in claim.d_range or ())


def _within(fmt: IntFormat, claimed: Ranges | None, option: str) -> Ranges:
    ranges = claimed or ((fmt.lowest, fmt.highest),)
    cut = [(max(low, fmt.lowest), min(high, fmt.highest)) for low, high in ranges]
    if not any(low <= high for low, high in cut):
        raise HalfcheckError(f"{option} {spelled(ranges)} holds no value of {fmt.name}")
    return tuple((low, high) for low, high in cut if low <= high)
