"""Sets of cases too large to list, which can be cut up between workers and shards."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from halfcheck._cases.random import Strata
from halfcheck._core.arrays import Cases, Mask, pack, unpack
from halfcheck._oracle import Job


@dataclass(frozen=True)
class Scatter:
    """Packed cases, or values of a held operand that each stand for several."""

    strata: Strata
    each: int = 1  # the most cases that a value stands for
    per_task: ClassVar[int] = 1 << 22  # the most cases that a worker gets at once

    @property
    def size(self) -> int:
        """The number of cases, or an upper bound."""
        return self.strata.count * self.each

    @property
    def identity(self) -> str:
        """Baselines hold a digest of this text, so it never changes."""
        return f"Scatter(strata={self.strata.identity}, of_divisors={self.each > 1})"

    def piece(self, index: int, pieces: int) -> "Scatter":
        return replace(self, strata=self.strata.part(*_share(self.strata.count, index, pieces)))

    def cases(self, job: Job) -> Cases:
        values = self.strata.values(job.seed)
        return job.op.family.expand(job, values) if self.each > 1 else unpack(job.op, values)

    def holds(self, job: Job, cases: Cases, swept: Mask) -> Mask:
        """`swept` marks the cases that their first operand stands for."""
        keys = cases[0] if self.each > 1 else pack(job.op, cases)
        return self.strata.holds(keys, job.seed) & swept


@dataclass(frozen=True)
class Block:
    """The last operand runs through `spans` of (first, count), once for each value in `rows`.

    With one operand there are no rows.
    """

    rows: Strata | None
    spans: tuple[tuple[int, int], ...]
    whole_rows: bool = True  # rows are never cut, and each counts as a group
    per_task: ClassVar[int] = 1 << 26

    @property
    def row_length(self) -> int:
        return sum(count for _, count in self.spans)

    @property
    def size(self) -> int:
        return self.row_length * (self.rows.count if self.rows else 1)

    @property
    def identity(self) -> str:
        """Baselines hold a digest of this text, so it never changes."""
        rows = self.rows and self.rows.identity
        return f"Block(rows={rows}, spans={self.spans}, whole_rows={self.whole_rows})"

    def piece(self, index: int, pieces: int) -> "Block":
        if self.rows and self.whole_rows:
            return replace(self, rows=self.rows.part(*_share(self.rows.count, index, pieces)))
        start, stop = _share(self.row_length, index, pieces)
        spans = []
        for first, count in self.spans:
            if max(start, 0) < min(stop, count):
                spans.append((first + max(start, 0), min(stop, count) - max(start, 0)))
            start, stop = start - count, stop - count
        return replace(self, spans=tuple(spans))

    def cases(self, job: Job) -> Cases:
        minor = np.concatenate([Strata(*span).values(0) for span in self.spans])
        if not self.rows:
            return minor[None]
        major = self.rows.values(job.seed)
        return np.stack([np.repeat(major, len(minor)), np.tile(minor, len(major))])

    def holds(self, job: Job, cases: Cases, swept: Mask) -> Mask:
        assert self.rows
        return self.rows.holds(cases[0], job.seed)


Part = Scatter | Block


def _share(count: int, index: int, pieces: int) -> tuple[int, int]:
    return count * index // pieces, count * (index + 1) // pieces


def cut(part: Part, size: int) -> list[Part]:
    """Pieces of about `size` cases."""
    count = -(-part.size // size)
    return [piece for i in range(count) if (piece := part.piece(i, count)).size]


def spans_without(ranges: list[tuple[int, int]], gaps: list[int]) -> tuple[tuple[int, int], ...]:
    """Inclusive ranges as spans, leaving out single values."""
    spans = []
    for first, last in ranges:
        for gap in [*sorted(gap for gap in gaps if first <= gap <= last), last + 1]:
            if gap > first:
                spans.append((first, gap - first))
            first = gap + 1
    return tuple(spans)
