"""Exception flags: which ones a case must raise under a claim, and counts of those it did."""

from enum import IntEnum
from itertools import product
from typing import NamedTuple

from halfcheck._core.claims import Claim
from halfcheck._core.numbers import Flag

ALL = 31


class Mark(IntEnum):
    """Facts about a case that decide its flags, or explain a wrong one.

    A case's marks are one word: these bits, and below them its flags under the default choices.
    """

    TINY_BEFORE = 1 << 5  # It is inexact, and tiny only before rounding.
    TINY_EXACT = 1 << 6
    BECOMES_NORMAL = 1 << 7  # It is tiny before rounding, and rounds to the smallest normal.
    STICKY = 1 << 8  # It is inexact, and less than half a unit above the value toward zero.
    CARRIES = 1 << 9  # It overflows only by rounding.
    FRACTION = 1 << 10  # A cast to an integer drops a fraction.
    QUIET_NAN = 1 << 11  # This mark and the next two describe the operands.
    SIGNALLING_NAN = 1 << 12
    INFINITY = 1 << 13
    ZERO_DIVISOR = 1 << 14
    MAY_BE_INVALID = 1 << 15  # Standards or processors differ on whether it is invalid.
    FLUSHED = 1 << 16  # It is flushed to zero. x86 then raises inexact, and Arm does not.


class Choice(NamedTuple):
    """The choices that IEEE 754 leaves open. An implementation must make them consistently."""

    tininess: str
    integer_inexact: str

    def expected(self, marks: int) -> int:
        """Return the flags that a case with these marks must raise."""
        flags = marks & ALL
        if self.tininess == "before" and marks & Mark.TINY_BEFORE:
            flags |= Flag.UNDERFLOW
        if self.integer_inexact == "yes" and marks & Mark.FRACTION:
            flags |= Flag.INEXACT
        return flags


def choices(claim: Claim) -> list[Choice]:
    """Return the choices that the claim admits. Vector files are written with the first."""
    tininess = ("after", "before") if claim.tininess == "any" else (claim.tininess or "after",)
    inexact = ("no", "yes") if claim.integer_inexact == "any" else (claim.integer_inexact or "no",)
    return [Choice(*pair) for pair in product(tininess, inexact)]


def judged(marks: int) -> int:
    """Return a mask of the flags that are judged. Standards or processors differ on the rest."""
    mask = 0xFF
    if marks & Mark.MAY_BE_INVALID:
        mask &= ~Flag.INVALID
    if marks & Mark.FLUSHED:
        mask &= ~Flag.INEXACT
    return mask


class Raised(NamedTuple):
    """The cases with the same marks on which the code raised the same flags."""

    marks: int
    flags: int
    cases: int
    lowest: tuple[int, ...]  # These are the operands of the lowest case, in sort order.
    got: int  # This is the result of that case.


def in_words(flags: int) -> str:
    return ", ".join(flag.name.lower().replace("_", " ") for flag in Flag if flags & flag)


def spelled(flags: int) -> str:
    return f"{flags:02x} ({in_words(flags) or 'none'})"
