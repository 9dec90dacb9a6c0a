"""Which cases are tried. Every case belongs to a named input set, and is counted under its name.

A name stands for the same cases in every release, because baselines pin counts by it. New cases
therefore go into a set with a new name.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np

from halfcheck._core.arrays import Mask
from halfcheck._core.batch import Batch
from halfcheck._core.counts import Counts

Depth = Literal["quick", "standard", "full", "exhaustive"]
EVERY_INPUT = "every input"

EDGE_CASES = "edge cases"
SWEEP = "sweep"
CALLS = "calls"  # These are the arrays of many lengths and alignments that array code gets.
MORE_CALLS = "more calls"  # These are long arrays, and short ones that hold many cases in a tail.
HANDLING = "handling"  # These calls test memory, layouts, state and noise.
OTHER_LENGTHS = "other lengths"
FLAGS = "flags"
FILE = "file"  # These are the cases of a vector file.


class Effort(NamedTuple):
    """How hard one operation of one backend is tried."""

    depth: Depth = "quick"
    seed: int = 0
    is_slow: bool = False  # A slow backend gets a sample in place of a long sweep.
    limit: int | None = None  # The pure Python reference gets at most so many edge cases.
    has_reference: bool = False  # That reference is the code, or what the code is compared with.
    is_depth_stated: bool = True  # Otherwise the depth is the default of the device.


def share_of(count: int, index: int, pieces: int) -> tuple[int, int]:
    """Cut `count` things into equal pieces, and return where one of them starts and stops."""
    return count * index // pieces, count * (index + 1) // pieces


@dataclass(frozen=True)
class InputSet(ABC):
    """Cases that are made only when they are needed, and can be cut up among workers and shards."""

    name: str
    # A GPU can make and judge these cases by itself. Others keep the processor busy.
    runs_on_device: ClassVar[bool] = False

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of cases, or an upper bound."""

    @abstractmethod
    def piece(self, index: int, pieces: int) -> Self:
        """Return one of so many pieces. Two halves of a piece must make up exactly that piece."""

    @abstractmethod
    def batch(self) -> Batch:
        """Make the cases."""

    @property
    def identity(self) -> str:
        """A text that is equal for equal cases."""
        return repr(self)

    @property
    def nanoseconds(self) -> int:
        """Roughly how long one case takes, for the progress bar."""
        return 25

    @property
    def held_value(self) -> int | None:
        """The value of the held operand, if all the cases have the same."""
        return None

    def task_sizes(self, on_gpu: bool) -> tuple[int, int]:
        """Return the fewest and the most cases that a worker should get at once."""
        return 1 << 16, 1 << 20

    def cut(self, size: int) -> list[Self]:
        """Cut it into pieces of about `size` cases."""
        count = -(-self.size // size)
        return [piece for i in range(count) if (piece := self.piece(i, count)).size]

    def total(self, counts: Iterable[Counts]) -> Counts:
        """Add up the counts of the pieces that `cut` gave."""
        return Counts.total(counts)

    def piece_at(self, position: int, size: int) -> Self:
        """Return a piece of about `size` cases, near the case at this position."""
        pieces = max(self.size // size, 1)
        while not (piece := self.piece(position * pieces // self.size, pieces)).size:
            pieces //= 2
        return piece


@dataclass(frozen=True)
class Listed(InputSet):
    """Cases that are few enough to be held in memory."""

    cases: Batch

    @property
    def size(self) -> int:
        return len(self.cases)

    @property
    def identity(self) -> str:
        return sha256(self.cases.words.tobytes()).hexdigest()

    def piece(self, index: int, pieces: int) -> Self:
        return replace(self, cases=self.cases[slice(*share_of(self.size, index, pieces))])

    def batch(self) -> Batch:
        return self.cases


@dataclass(frozen=True)
class Numbered(InputSet):
    """The cases with the numbers from `start` to before `stop`. A case's number is its id."""

    # It is sent to workers, so it must pickle.
    make: Callable[[int, int], Batch] = field(repr=False)
    start: int
    stop: int
    values: int = 1  # It says how many values one case holds, so that a batch can stay small.

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def nanoseconds(self) -> int:
        return 20 * self.values

    def task_sizes(self, on_gpu: bool) -> tuple[int, int]:
        size = max((1 << 21) // self.values, 1024)
        return (16 * size, 16 * size) if on_gpu else (size, 4 * size)

    def piece(self, index: int, pieces: int) -> Self:
        start, stop = share_of(self.size, index, pieces)
        return replace(self, start=self.start + start, stop=self.start + stop)

    def batch(self) -> Batch:
        return self.make(self.start, self.stop).with_ids(np.arange(self.start, self.stop))


def scattered_pieces(sets: Sequence[InputSet], count: int, size: int) -> Iterator[InputSet]:
    """Yield pieces of about `size` cases, spread evenly but in no regular pattern."""
    golden_fraction, total = 0x9E3779B97F4A7C15, sum(each.size for each in sets)
    for k in range(1, count + 1):
        position = total * (k * golden_fraction % 2**64) >> 64
        for each in sets:
            if position < each.size:
                break
            position -= each.size
        yield each.piece_at(position, size)


@dataclass(frozen=True)
class EdgeCases:
    """The cases that are run first. The diagnosis is inferred from their results."""

    inputs: Batch
    # The cases of each named set. By default all are EDGE_CASES. A sweep counts those in no set.
    sets: Mapping[str, Mask] | None = None
    chosen: Mask | None = None  # If the effort has a limit, only these are run.

    def named_sets(self) -> Mapping[str, Mask]:
        return self.sets or {EDGE_CASES: np.ones(len(self.inputs), np.bool_)}


@dataclass(frozen=True)
class Plan:
    """The cases to check beyond the edge cases."""

    sets: tuple[InputSet, ...]
    description: str  # It says which cases are checked in all, as in "a sample: ...".
    exhaustive: bool = False
    scouted: int = 0  # So many pieces of the sets are run first, to improve the diagnosis.
    warnings: tuple[str, ...] = ()
