"""How array code is called, and a batch of calls with the memory that they run in."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Cases, Mask

Numbers = NDArray[np.int64]
BOUNDARY = 256  # every array starts at a multiple of this, plus its offset
GUARD = 256  # bytes on each side of an array that the code must leave alone
SLACK = 1 << 16  # around all memory that code writes to, so that an overrun harms nothing of ours
POISON = 0xA5
MAX_LANES = 2048


@dataclass(frozen=True)
class Convention:
    lanes: int | None = None  # cases in each call; None for any number
    writes: bool = False  # it is handed the memory for its results
    addressed: bool = False  # it sees where its operands lie
    align: int = 1  # bytes, as promised to it
    holds: bool = False  # all the cases of a call share the held operand
    effort: Literal["native", "python", "process"] = "native"  # what one call costs

    @property
    def width(self) -> int:
        """Sweeps pad each call to a multiple of this, so that they judge no tail."""
        return self.lanes or 64


@dataclass(frozen=True)
class Calls:
    cases: Cases  # of all the calls, one after the other
    counts: Numbers
    offsets: Numbers  # two rows: bytes past a boundary of the operands, and of the results

    @classmethod
    def one(cls, cases: Cases, offsets: tuple[int, int] = (0, 0)) -> "Calls":
        return cls(cases, np.array([cases.shape[1]]), np.array(offsets)[:, None])

    @classmethod
    def joined(cls, parts: list["Calls"]) -> "Calls":
        cases, counts, offsets = zip(*((p.cases, p.counts, p.offsets) for p in parts), strict=True)
        return cls(np.hstack(cases), np.hstack(counts), np.hstack(offsets))

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def starts(self) -> Numbers:
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def call_of(self) -> Numbers:
        """For each case."""
        return np.repeat(np.arange(len(self)), self.counts)

    @cached_property
    def index_of(self) -> Numbers:
        """For each case, within its call."""
        return np.arange(self.cases.shape[1]) - self.starts[self.call_of]

    @cached_property
    def is_misaligned(self) -> Mask:
        return np.asarray(self.offsets.any(axis=0))

    def take(self, chosen: Numbers | Mask | slice) -> "Calls":
        """In that order, and perhaps repeated."""
        shell = Calls(self.cases, self.counts[chosen], self.offsets[:, chosen])
        moved = np.repeat(self.starts[chosen] - shell.starts, shell.counts)
        return Calls(self.cases[:, moved + np.arange(len(moved))], shell.counts, shell.offsets)


@dataclass(frozen=True)
class Returned:
    got: NDArray[np.uint64]
    unwritten: Mask
    spilled: Numbers  # two rows: for each call, the bytes written before its results, and after


def aligned_bytes(size: int) -> NDArray[np.uint8]:
    """With SLACK bytes of their own on each side."""
    memory = np.empty(size + 2 * SLACK + BOUNDARY, np.uint8)
    start = SLACK + -memory.__array_interface__["data"][0] % BOUNDARY
    return memory[start : start + size]
