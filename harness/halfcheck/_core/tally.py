"""What a sweep found, in a form that merges in any order."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

PLACES = 1024  # the parts of the input space that are counted apart
GROUP = 128  # pairs are screened in aligned groups of this many, which lie in one place
MAX_STEPS = 7
NO_CASE = 2**64 - 1
NOT_FINITE = 1 << 31  # an error from here up: one of the two results is finite, or NaN, alone


class NanChange(IntEnum):
    """How a NaN differs from the one that was expected."""

    CANONICALIZED = 0
    SIGN_LOST = 1
    PAYLOAD_CHANGED = 2
    SIGNALING_KEPT = 3


class Slot(IntEnum):
    """What a case is counted as. A step is one suspected fault of the model."""

    NONE = -1
    STEP = 0  # + step: wrong, with the bits that the model gives
    MISSED = STEP + MAX_STEPS  # + step: the model gives a wrong result that the code does not
    UNEXPLAINED = MISSED + MAX_STEPS
    FORBIDDEN_NAN = UNEXPLAINED + 1  # + NanChange
    PERMITTED_NAN = FORBIDDEN_NAN + len(NanChange)
    UNSPECIFIED = PERMITTED_NAN + len(NanChange)


class Observed(NamedTuple):
    """One case with its results, as a cell holds it."""

    first: int  # its first operand in sort order,
    rest: int  # and its others, 32 bits each if there are two
    got: int
    expected: int


class Cell(NamedTuple):
    """The cases of one slot in one place. It is flat, as C has it."""

    cases: int
    digest: int
    first: int  # the lowest case
    rest: int
    got: int
    expected: int
    last: int  # the highest first operand
    least: int  # beside a held operand, the smallest magnitude of the other where it is positive,
    least_negative: int  # and where it is negative; NO_CASE if it never is
    error: int  # it grows with the largest error, and is 0 if all are slight
    worst_first: int  # the lowest case with that error
    worst_rest: int
    worst_got: int
    worst_expected: int

    @property
    def lowest(self) -> Observed:
        return Observed(*self[2:6])

    @property
    def worst(self) -> Observed:
        return Observed(*self[10:]) if self.error else self.lowest

    def joined(self, other: "Cell") -> "Cell":
        lower = self if self[2:4] <= other[2:4] else other
        worse = self if (-self.error, self[10:12]) <= (-other.error, other[10:12]) else other
        return Cell(
            self.cases + other.cases,
            (self.digest + other.digest) % 2**64,
            *lower[2:6],
            max(self.last, other.last),
            min(self.least, other.least),
            min(self.least_negative, other.least_negative),
            *worse[9:],
        )


@dataclass
class Tally:
    checked: int = 0
    groups: int = 0  # the values of a held operand, such as a divisor
    wrong_groups: int = 0
    cells: dict[int, Cell] = field(default_factory=dict)  # by slot * PLACES + place

    def add(self, other: "Tally") -> "Tally":
        self.checked += other.checked
        self.groups += other.groups
        self.wrong_groups += other.wrong_groups
        for index, cell in other.cells.items():
            self.cells[index] = self.cells[index].joined(cell) if index in self.cells else cell
        return self

    def by_place(self, *slots: int) -> dict[int, Cell]:
        """The cells of these slots together, in ascending order of place."""
        found: dict[int, Cell] = {}
        for index, cell in self.cells.items():
            slot, place = divmod(index, PLACES)
            if slot in slots:
                found[place] = found[place].joined(cell) if place in found else cell
        return dict(sorted(found.items()))

    def count(self, *slots: int) -> int:
        return sum(cell.cases for index, cell in self.cells.items() if index // PLACES in slots)


STEPS = range(Slot.STEP, Slot.MISSED)
MISSES = range(Slot.MISSED, Slot.UNEXPLAINED)
NANS = range(Slot.FORBIDDEN_NAN, Slot.UNSPECIFIED)
VIOLATIONS = (*STEPS, *range(Slot.UNEXPLAINED, Slot.PERMITTED_NAN))
