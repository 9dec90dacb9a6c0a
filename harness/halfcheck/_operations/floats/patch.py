"""A law and its region, as the C oracle has them."""

from enum import IntEnum
from typing import NamedTuple

from halfcheck._core.rules import Word64

# A key orders magnitudes. It is the float64 pattern, so infinity and then the NaNs come last.
INFINITY_KEY = 0x7FF << 52
END_KEY = 1 << 63
POSITIVE, NEGATIVE, BOTH_SIGNS = 1, 2, 3


class Law(IntEnum):
    """What faulty code gives in place of the result. Quoted words are fields of the patch."""

    # If two laws explain the same results, the earlier one is reported.
    NONE = 0
    NEGATED = 1
    CONSTANT = 2  # The result is "value".
    SIGNED_CONSTANT = 3  # The result is "value", with the right result's sign.
    ROUNDED = 4  # It rounds in the mode numbered "value".
    STUCK = 5  # The bits "value" are set, and the bits "other" are clear.
    OFFSET = 6  # "shift" is added to the result's bit pattern.
    SCALED = 7  # It gives the result for 2^"shift" times the value.
    FRACTION_SHIFTED = 8  # The fraction is shifted left by "shift".
    BYTES_SWAPPED = 9
    # It rounds up if the dropped bits reach "value". The lowest bit of "value" stands for the
    # operand's last place, and one such place is subtracted if kept bit "shift" equals "other".
    THRESHOLD = 10
    BIT_IGNORED = 11  # Rounding ignores the bit that is "shift" places below the last.
    # It writes 2^"shift" times the value as a subnormal, and adds "value" units. It truncates if
    # "other" is set.
    SUBNORMAL = 12
    NO_HIDDEN_BIT = 13  # This is like SUBNORMAL, but the hidden bit is dropped.
    # It writes a subnormal, but takes the exponent's distance below "shift" modulo "value".
    SHIFT_WRAPS = 14
    LEFT_SHIFT_WRAPS = 15  # A float64's high word is shifted left, modulo 32, in an int32.
    # It packs a normal number (truncated if "other" is set), and keeps the bits "value".
    UNCHECKED = 16
    TOP_OF_EXPONENT = 17  # Only the highest bits of the exponent and of the fraction are kept.
    SHORT_EXPONENT = 18  # The exponent plus "shift" is held in a signed byte.
    SHORT_OPERAND = 19  # An integer's magnitude is cut to "shift" bits.


class Patch(NamedTuple):
    law: Law
    value: Word64 = Word64(0)
    other: Word64 = Word64(0)
    shift: int = 0
    signs: int = BOTH_SIGNS
    low: Word64 = Word64(0)  # This is the region's first key.
    high: Word64 = Word64(END_KEY)  # This is the first key beyond the region.
    low_word_zero: bool = False  # If true, it applies only where a float64's low 32 bits are zero.


def law(kind: Law, value: int = 0, other: int = 0, shift: int = 0) -> Patch:
    """Make a patch that applies the law to every input."""
    return Patch(kind, Word64(value), Word64(other), shift)
