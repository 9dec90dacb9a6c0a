"""A law and its region, as the C oracle has them."""

from enum import IntEnum
from typing import NamedTuple

from halfcheck._core.rules import Word64

# A key orders magnitudes. It is the float64 pattern, so infinity and then the NaNs come last.
INFINITY_KEY = 0x7FF << 52
END_KEY = 1 << 63
POSITIVE, NEGATIVE, BOTH_SIGNS = 1, 2, 3


class Law(IntEnum):
    """What is given in place of the result. The words in quotes are fields of the patch."""

    NONE = 0
    CONSTANT = 1  # "value"
    SIGNED_CONSTANT = 2  # "value", with the result's sign
    NEGATED = 3
    STUCK = 4  # the bits "value" are set, and the bits "other" are clear
    OFFSET = 5  # "shift" is added to the code
    SCALED = 6  # the result for 2^"shift" times the value
    FRACTION_SHIFTED = 7  # left by "shift"
    BYTES_SWAPPED = 8
    # Rounded up where the dropped bits exceed "value", less one if bit "shift" of the kept ones
    # equals "other".
    THRESHOLD = 9
    # As a subnormal of 2^"shift" times the value, plus "value" units; if "other", truncated.
    SUBNORMAL = 10
    NO_HIDDEN_BIT = 11  # likewise, of the fraction alone
    # As a subnormal, but the exponent's distance below "shift" is taken modulo "value".
    SHIFT_WRAPS = 12
    LEFT_SHIFT_WRAPS = 13  # a float64's high word is shifted left, modulo 32, in an int32
    UNCHECKED = 14  # as a normal number (if "other", truncated), cut to the bits "value"
    TOP_OF_EXPONENT = 15  # the exponent's highest bits, and the fraction's
    SHORT_OPERAND = 16  # an integer's magnitude is cut to "shift" bits


class Patch(NamedTuple):
    law: Law
    value: Word64 = Word64(0)
    other: Word64 = Word64(0)
    shift: int = 0
    signs: int = BOTH_SIGNS
    low: Word64 = Word64(0)  # the region's first key,
    high: Word64 = Word64(END_KEY)  # and the first beyond it
    low_word_zero: bool = False  # only where a float64 operand's low 32 bits are


def law(kind: Law, value: int = 0, other: int = 0, shift: int = 0) -> Patch:
    """Everywhere."""
    return Patch(kind, Word64(value), Word64(other), shift)
