"""What a sweep found, in a form that merges in any order."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfcheck._oracle.library import constant, ffi

PLACES = constant("cells")
MAX_STEPS = constant("max_steps")
_HEADER_WORDS = ffi.offsetof("Tally", "cells") // 8
USED_WORDS = ffi.offsetof("Tally", "bids") // 8
_ALL_ONES = 2**64 - 1


class Slot(IntEnum):
    """See `c/types.h`. The first two have a slot for each step, the NaNs one for each kind."""

    STEP = constant("slot_step")
    MISSED = constant("slot_missed")
    UNEXPLAINED = constant("slot_unexplained")
    FORBIDDEN_NAN = constant("slot_forbidden_nan")
    PERMITTED_NAN = constant("slot_permitted_nan")
    UNSPECIFIED = constant("slot_unspecified")


class Cell(NamedTuple):
    cases: int
    digest: int
    first: int
    rest: int
    got: int
    expected: int
    last: int
    least: int

    def joined(self, other: "Cell") -> "Cell":
        lower = self if self[2:4] <= other[2:4] else other
        return Cell(
            self.cases + other.cases,
            (self.digest + other.digest) & _ALL_ONES,
            *lower[2:6],
            max(self.last, other.last),
            min(self.least, other.least),
        )


@dataclass
class Tally:
    checked: int = 0
    divisors: int = 0
    wrong_divisors: int = 0
    cells: dict[int, Cell] = field(default_factory=dict)  # by slot * PLACES + place

    def add(self, other: "Tally") -> "Tally":
        self.checked += other.checked
        self.divisors += other.divisors
        self.wrong_divisors += other.wrong_divisors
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


def _cells_of(memory: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return memory[_HEADER_WORDS:USED_WORDS].reshape(-1, len(Cell._fields))


def blank_memory() -> NDArray[np.uint64]:
    """A C Tally with nothing in it."""
    memory = np.zeros(ffi.sizeof("Tally") // 8, np.uint64)
    minima = [Cell._fields.index(name) for name in ("first", "rest", "least")]
    _cells_of(memory)[:, minima] = _ALL_ONES
    return memory


def read_memory(memory: NDArray[np.uint64]) -> Tally:
    cells = _cells_of(memory)
    used = np.flatnonzero(cells[:, 0])
    checked, divisors, wrong_divisors = memory[:_HEADER_WORDS].tolist()
    filled = dict(zip(used.tolist(), map(Cell._make, cells[used].tolist()), strict=True))
    return Tally(checked, divisors, wrong_divisors, filled)
