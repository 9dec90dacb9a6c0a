"""What a sweep found, in a form that adds up in any order.

Workers, GPU threads, shards and resumed runs each count a part of the cases. Their sum does not
depend on how the cases were divided, and its size does not grow with their number.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import reduce
from typing import NamedTuple

BUCKETS = 1024  # Each outcome is counted in this many buckets, such as parts of the inputs.
GROUP = 128  # Pairs are screened in aligned groups of this size, each of which lies in one bucket.
MAX_STEPS = 7
MAX_FAULTS = 256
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

    The first two are followed by an outcome for each further step, and those of NaNs by one
    for each further NanChange.
    """

    NONE = -1
    STEP = 0  # The result is wrong, with the bits that the model gives.
    MISSED = STEP + MAX_STEPS  # The model predicts a wrong result that the code does not give.
    UNEXPLAINED = MISSED + MAX_STEPS
    FORBIDDEN_NAN = UNEXPLAINED + 1
    PERMITTED_NAN = FORBIDDEN_NAN + len(NanChange)
    UNSPECIFIED = PERMITTED_NAN + len(NanChange)
    FAULT = UNSPECIFIED + 1  # The result is wrong, by the first of the faults that a checker lists.
    NOTED = FAULT + MAX_FAULTS  # From here on, a checker counts what is not a verdict on a case.


class Observed(NamedTuple):
    """One case with its results, as a cell holds it."""

    first: int  # This is its first operand in sort order, or its id if the case holds rows.
    rest: int = 0  # These are its other operands, with 32 bits each if there are two.
    got: int = 0
    expected: int = 0


class Cell(NamedTuple):
    """A summary of the cases of one outcome in one bucket. The fields mirror the C struct's."""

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

    @classmethod
    def of(
        cls,
        cases: int,
        lowest: Observed,
        digest: int = 0,
        error: int = 0,
        worst: Observed | None = None,
    ) -> "Cell":
        """Make a cell in Python, where no range of the operands is needed."""
        return cls(cases, digest, *lowest, 0, NO_CASE, NO_CASE, error, *(worst or lowest))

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
        lower = other if (other.first, other.rest) < (self.first, self.rest) else self
        is_worse = (-other.error, other.worst_first, other.worst_rest) < (
            -self.error,
            self.worst_first,
            self.worst_rest,
        )
        worse = other if is_worse else self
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


class Kept(NamedTuple):
    """A case that holds rows, and so is too large for a cell. Each field is a column of words."""

    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    others: tuple[int, ...] | None = None
    location: str | None = None  # This is its line, if it was read from a file.


STEPS = range(Outcome.STEP, Outcome.MISSED)
MISSES = range(Outcome.MISSED, Outcome.UNEXPLAINED)
NANS = range(Outcome.FORBIDDEN_NAN, Outcome.UNSPECIFIED)
FAULTS = range(Outcome.FAULT, Outcome.NOTED)
VIOLATIONS = (*STEPS, *range(Outcome.UNEXPLAINED, Outcome.PERMITTED_NAN))


@dataclass
class Counts:
    checked: int = 0
    groups: int = 0  # It counts the values of a held operand, such as a divisor.
    wrong_groups: int = 0
    cells: dict[int, Cell] = field(default_factory=dict)  # The key is outcome * BUCKETS + bucket.
    kept: dict[int, Kept] = field(default_factory=dict)  # These are the cells' cases, by their ids.

    @classmethod
    def total(cls, parts: Iterable["Counts"]) -> "Counts":
        return reduce(cls.add, parts, cls())

    def add(self, other: "Counts") -> "Counts":
        self.checked += other.checked
        self.groups += other.groups
        self.wrong_groups += other.wrong_groups
        in_both = self.cells.keys() & other.cells.keys()
        joined = {index: self.cells[index].joined(other.cells[index]) for index in in_both}
        self.cells.update(other.cells)
        self.cells.update(joined)
        if other.kept:
            wanted = {
                case for cell in self.cells.values() for case in (cell.first, cell.worst.first)
            }
            self.kept = {id: case for id, case in (other.kept | self.kept).items() if id in wanted}
        return self

    def add_cell(self, outcome: int, bucket: int, cell: Cell) -> None:
        index = int(outcome * BUCKETS + bucket)
        self.cells[index] = self.cells[index].joined(cell) if index in self.cells else cell

    def outcomes(self) -> list[int]:
        return sorted({index // BUCKETS for index in self.cells})

    def by_bucket(self, *outcomes: int) -> dict[int, Cell]:
        """Join the cells of these outcomes in each bucket, and list the buckets in order."""
        found: dict[int, Cell] = {}
        for index, cell in self.cells.items():
            outcome, bucket = divmod(index, BUCKETS)
            if outcome in outcomes:
                found[bucket] = found[bucket].joined(cell) if bucket in found else cell
        return dict(sorted(found.items()))

    def summary(self, outcome: int) -> Cell:
        """Join all the cells of an outcome that has any."""
        return reduce(Cell.joined, self.by_bucket(outcome).values())

    def count(self, *outcomes: int) -> int:
        wanted = set(outcomes)
        return sum(cell.cases for index, cell in self.cells.items() if index // BUCKETS in wanted)

    @property
    def wrong(self) -> int:
        return self.count(*VIOLATIONS, *FAULTS)

    @property
    def misfits(self) -> int:
        """How many results are not those that the model of the code gives."""
        return self.count(*MISSES, Outcome.UNEXPLAINED)
