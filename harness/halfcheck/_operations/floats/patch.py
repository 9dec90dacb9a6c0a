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

    # Of two that explain the same, the earlier is named.
    NONE = 0
    NEGATED = 1
    CONSTANT = 2  # "value"
    SIGNED_CONSTANT = 3  # "value", with the result's sign
    ROUNDED = 4  # in the mode numbered "value"
    STUCK = 5  # the bits "value" are set, and the bits "other" are clear
    OFFSET = 6  # "shift" is added to the code
    SCALED = 7  # the result for 2^"shift" times the value
    FRACTION_SHIFTED = 8  # left by "shift"
    BYTES_SWAPPED = 9
    # Rounded up if the dropped bits reach "value". Its lowest bit stands for the operand's last
    # place, and one such is taken off if bit "shift" of the kept ones equals "other".
    THRESHOLD = 10
    BIT_IGNORED = 11  # rounding does not see the bit "shift" places below the last
    # As a subnormal of 2^"shift" times the value, plus "value" units; if "other", truncated.
    SUBNORMAL = 12
    NO_HIDDEN_BIT = 13  # likewise, of the fraction alone
    # As a subnormal, but the exponent's distance below "shift" is taken modulo "value".
    SHIFT_WRAPS = 14
    LEFT_SHIFT_WRAPS = 15  # a float64's high word is shifted left, modulo 32, in an int32
    UNCHECKED = 16  # as a normal number (if "other", truncated), cut to the bits "value"
    TOP_OF_EXPONENT = 17  # the exponent's highest bits, and the fraction's
    SHORT_EXPONENT = 18  # the exponent plus "shift" is held in a signed byte
    SHORT_OPERAND = 19  # an integer's magnitude is cut to "shift" bits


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
