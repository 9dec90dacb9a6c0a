"""Which cases of an operation on single values are swept, and those cases as an input set."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Self

import numpy as np

from halfcheck._core.arrays import Cases, Mask, unpack
from halfcheck._core.batch import Batch
from halfcheck._core.claims import Claim
from halfcheck._core.counts import Counts
from halfcheck._core.inputs import EDGE_CASES, EVERY_INPUT, InputSet
from halfcheck._core.ops import Op
from halfcheck._core.random import ascending
from halfcheck._oracle.cases.parts import Block, Part, Scatter, cut
from halfcheck._oracle.job import Job

_FEWEST_ON_GPU, _MOST_ON_GPU = 1 << 32, 1 << 39


@dataclass(frozen=True)
class Coverage:
    """The cases to check beyond the edge cases."""

    parts: tuple[Part, ...]
    description: str
    exhaustive: bool = False
    is_scouted: bool = False  # Some of its cases are run first, for the diagnosis.

    def cases_id(self, listing: "Listing", domain: Claim, seed: int) -> str:
        """Return a text that is equal for equal cases. Baselines hold it, so it never changes."""
        if self.exhaustive:
            ranges = tuple(r[0] if r and not r[1:] else r for r in (domain.n_range, domain.d_range))
            values = f" within {domain.x_range}" if domain.x_range else ""
            return f"{EVERY_INPUT} of {ranges}{values}" if any(ranges) else EVERY_INPUT + values
        parts = ", ".join(part.identity for part in self.parts)
        if len(self.parts) == 1:
            parts += ","
        plan = f"Plan(parts=({parts}), description={self.description!r}, exhaustive=False)"
        first_set = np.flatnonzero(next(iter(listing.sets.values())))
        some = listing.cases[:, first_set[::97]].tobytes()
        return sha256(f"({plan}, {seed}, None, {some!r})".encode()).hexdigest()[:16]

    def repeats(self, job: Job, listing: "Listing") -> Mask:
        """Mark the edge cases that the parts check again, and that must not be counted twice."""
        repeated = np.full(listing.cases.shape[1], self.exhaustive and bool(self.parts))
        if not self.exhaustive:
            for part in self.parts:
                repeated |= part.holds(job, listing.cases, listing.swept)
        return repeated


@dataclass(frozen=True)
class Listing:
    """An operation's edge cases in ascending order, and the named set of each."""

    cases: Cases
    sets: Mapping[str, Mask]
    swept: Mask  # It marks the cases that a sweep repeats if it takes in their first operand.

    @classmethod
    def of(cls, cases: Cases, swept: bool = True) -> "Listing":
        count = cases.shape[1]
        return cls(cases, {EDGE_CASES: np.ones(count, np.bool_)}, np.full(count, swept))

    @classmethod
    def merged(cls, groups: list[tuple[Cases, str, bool]]) -> "Listing":
        """Merge groups of (cases, set name, swept). A repeated case stays in its first group."""
        arrays, names, swept = zip(*groups, strict=True)
        cases = np.concatenate(arrays, axis=1)
        kept = ascending(cases)
        group_of = np.repeat(np.arange(len(groups)), [each.shape[1] for each in arrays])[kept]
        sets = {name: (np.array(names) == name)[group_of] for name in names}
        sets = {name: mask for name, mask in sets.items() if mask.any()}
        return cls(np.ascontiguousarray(cases[:, kept]), sets, np.array(swept)[group_of])


@dataclass(frozen=True)
class SweptPart(InputSet):
    """A part as an input set. The cases of one held value, such as a divisor, count as a group."""

    part: Part
    job: Job
    runs_on_device = True

    @property
    def size(self) -> int:
        return self.part.size

    @property
    def identity(self) -> str:
        return self.part.identity

    @property
    def nanoseconds(self) -> int:
        return 25 if isinstance(self.part, Scatter) else 2

    @property
    def held_value(self) -> int | None:
        rows = self.part.rows if isinstance(self.part, Block) else None
        if self.job.op.held and rows and rows.count == 1:
            return int(rows.values(self.job.seed)[0])
        return None

    def task_sizes(self, on_gpu: bool) -> tuple[int, int]:
        return (_FEWEST_ON_GPU, _MOST_ON_GPU) if on_gpu else (1 << 16, self.part.per_task)

    def piece(self, index: int, pieces: int) -> Self:
        return replace(self, part=self.part.piece(index, pieces))

    def batch(self) -> Batch:
        return Batch.of_words(self.job.op.inputs, self.part.cases(self.job))

    def cut(self, size: int) -> list[Self]:
        return [replace(self, part=each) for each in cut(self.part, size)]

    def total(self, counts: Iterable[Counts]) -> Counts:
        total = Counts.total(counts)
        if isinstance(self.part, Block) and not self.part.whole_rows:
            total.groups = total.wrong_groups = 0
        elif self.held_value is not None:  # It may have been cut into stretches of the one row.
            total.groups, total.wrong_groups = 1, int(bool(total.wrong_groups or total.wrong))
        return total

    def piece_at(self, position: int, size: int) -> Self:
        part = self.part
        if isinstance(part, Block) and part.rows and part.row_length > max(size, 1 << 16):
            row, position = divmod(position, part.row_length)
            part = replace(part, rows=part.rows.part(row, row + 1), whole_rows=False)
        return InputSet.piece_at(replace(self, part=part), position, size)


def sample_of(listed: str, slow: bool) -> str:
    """Begin the description of a sample. `listed` names its edge cases."""
    return f"a {'smaller sample for a slow backend' if slow else 'sample'}: {listed} and "


def every_case(op: Op) -> Cases:
    return unpack(op, np.arange(1 << op.input_bits, dtype=np.uint64))
