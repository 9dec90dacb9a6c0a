"""What a sweep found, in a form that merges in any order."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

BUCKETS = 1024  # The input space is counted in this many buckets, called places.
GROUP = 128  # Pairs are screened in aligned groups of this size, each of which lies in one place.
MAX_STEPS = 7
NO_CASE = 2**64 - 1
NOT_FINITE = 1 << 31  # An error this large means that just one of two results is finite, or NaN.


class NanChange(IntEnum):
    """How a NaN differs from the one that was expected."""

    CANONICALIZED = 0
    SIGN_LOST = 1
    PAYLOAD_CHANGED = 2
    SIGNALING_KEPT = 3


class Outcome(IntEnum):
    """The outcome that a case is counted under. A step is one suspected fault of the model.

    The first two are followed by a slot for each further step, and those of NaNs by a slot for
    each further NanChange.
    """

    NONE = -1
    STEP = 0  # The result is wrong, with the bits that the model gives.
    MISSED = STEP + MAX_STEPS  # The model predicts a wrong result that the code does not give.
    UNEXPLAINED = MISSED + MAX_STEPS
    FORBIDDEN_NAN = UNEXPLAINED + 1
    PERMITTED_NAN = FORBIDDEN_NAN + len(NanChange)
    UNSPECIFIED = PERMITTED_NAN + len(NanChange)


class Observed(NamedTuple):
    """One case with its results, as a cell holds it."""

    first: int  # This is its first operand, in sort order.
    rest: int  # These are its other operands, with 32 bits each if there are two.
    got: int
    expected: int


class Cell(NamedTuple):
    """A summary of the cases of one slot in one place. The fields mirror the C struct's."""

    cases: int
    digest: int
    # These four describe the lowest case.
    first: int
    rest: int
    got: int
    expected: int
    last: int  # This is the highest first operand.
    # Beside a held operand, such as a divisor, these are the smallest magnitudes of the other
    # operand where it is positive and where it is negative. NO_CASE means that it never is.
    least: int
    least_negative: int
    error: int  # It grows with the largest error, and is 0 if all errors are slight.
    # These four describe the lowest case with that error.
    worst_first: int
    worst_rest: int
    worst_got: int
    worst_expected: int

    @property
    def lowest(self) -> Observed:
        return Observed(self.first, self.rest, self.got, self.expected)

    @property
    def worst(self) -> Observed:
        if not self.error:
            return self.lowest
        return Observed(self.worst_first, self.worst_rest, self.worst_got, self.worst_expected)

    def joined(self, other: "Cell") -> "Cell":
        """Summarize the cases of both. The result is the same in either order."""
        lower = min(self, other, key=lambda cell: (cell.first, cell.rest))
        worse = min(self, other, key=lambda cell: (-cell.error, cell.worst_first, cell.worst_rest))
        return Cell(
            self.cases + other.cases,
            (self.digest + other.digest) % 2**64,
            lower.first,
            lower.rest,
            lower.got,
            lower.expected,
            max(self.last, other.last),
            min(self.least, other.least),
            min(self.least_negative, other.least_negative),
            worse.error,
            worse.worst_first,
            worse.worst_rest,
            worse.worst_got,
            worse.worst_expected,
        )


@dataclass
class Counts:
    checked: int = 0
    groups: int = 0  # It counts the values of a held operand, such as a divisor.
    wrong_groups: int = 0
    cells: dict[int, Cell] = field(default_factory=dict)  # The key is slot * BUCKETS + place.

    def add(self, other: "Counts") -> "Counts":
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
            slot, place = divmod(index, BUCKETS)
            if slot in slots:
                found[place] = found[place].joined(cell) if place in found else cell
        return dict(sorted(found.items()))

    def count(self, *slots: int) -> int:
        return sum(cell.cases for index, cell in self.cells.items() if index // BUCKETS in slots)


STEPS = range(Outcome.STEP, Outcome.MISSED)
MISSES = range(Outcome.MISSED, Outcome.UNEXPLAINED)
NANS = range(Outcome.FORBIDDEN_NAN, Outcome.UNSPECIFIED)
VIOLATIONS = (*STEPS, *range(Outcome.UNEXPLAINED, Outcome.PERMITTED_NAN))
