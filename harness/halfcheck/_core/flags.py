"""Exception flags: what bears on those of a case, and which are due under a claim."""

from enum import IntEnum
from itertools import product
from typing import NamedTuple

from halfcheck._core.claims import Claim
from halfcheck._core.numbers import Flag

ALL = 31


class Mark(IntEnum):
    """A case's marks are these, and in the low bits its flags under the default choices."""

    TINY_BEFORE = 1 << 5  # inexact, and tiny only before rounding
    TINY_EXACT = 1 << 6
    BECOMES_NORMAL = 1 << 7  # tiny before rounding, and its result is the smallest normal
    STICKY = 1 << 8  # inexact, by less than half a unit above the value toward zero
    CARRIES = 1 << 9  # it overflows only by rounding
    FRACTION = 1 << 10  # a cast to an integer drops one
    QUIET_NAN = 1 << 11  # these three are of the operands
    SIGNALLING_NAN = 1 << 12
    INFINITY = 1 << 13
    ZERO_DIVISOR = 1 << 14
    MAY_BE_INVALID = 1 << 15  # standards or processors differ
    FLUSHED = 1 << 16  # x86 then raises inexact, and Arm does not


class Choice(NamedTuple):
    """What IEEE 754 leaves to an implementation, which must always choose alike."""

    tininess: str
    integer_inexact: str

    def expected(self, marks: int) -> int:
        before = self.tininess == "before" and marks & Mark.TINY_BEFORE
        dropped = self.integer_inexact == "yes" and marks & Mark.FRACTION
        return marks & ALL | Flag.UNDERFLOW * bool(before) | Flag.INEXACT * bool(dropped)


def choices(claim: Claim) -> list[Choice]:
    """Those that it admits. Vectors are written with the first."""
    tininess = ("after", "before") if claim.tininess == "any" else (claim.tininess or "after",)
    inexact = ("no", "yes") if claim.integer_inexact == "any" else (claim.integer_inexact or "no",)
    return [Choice(*pair) for pair in product(tininess, inexact)]


def judged(marks: int) -> int:
    """The flags that are not free."""
    free = Flag.INVALID * bool(marks & Mark.MAY_BE_INVALID)
    return 0xFF & ~(free | Flag.INEXACT * bool(marks & Mark.FLUSHED))


class Raised(NamedTuple):
    """The cases with the same marks on which the code raised the same flags."""

    marks: int
    flags: int
    cases: int
    lowest: tuple[int, ...]  # in sort order
    got: int  # its result


def joined(*lists: list[Raised]) -> list[Raised]:
    found: dict[tuple[int, int], Raised] = {}
    for each in sorted((each for own in lists for each in own), key=lambda each: each.lowest):
        first = found.get(each[:2])
        found[each[:2]] = first._replace(cases=first.cases + each.cases) if first else each
    return list(found.values())


def in_words(flags: int) -> str:
    return ", ".join(flag.name.lower().replace("_", " ") for flag in Flag if flags & flag)


def spelled(flags: int) -> str:
    return f"{flags:02x} ({in_words(flags) or 'none'})"
