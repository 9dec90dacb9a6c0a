"""Sets of cases too large to list, which can be cut up between workers and shards."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from halfcheck._core.arrays import Cases, Mask, is_within, pack, unpack, unpack_leading
from halfcheck._core.inputs import share_of
from halfcheck._core.random import Strata
from halfcheck._oracle.cases.rows import PackedPairs, Spans, between, count_of
from halfcheck._oracle.job import Job, oracle_of


@dataclass(frozen=True)
class Scatter:
    """Packed cases, or values of a held operand that each stand for several."""

    strata: Strata
    each: int = 1  # One value stands for at most this many cases.
    per_task: ClassVar[int] = 1 << 22  # A worker gets at most this many cases at once.

    @property
    def size(self) -> int:
        """Return the number of cases, or an upper bound."""
        return self.strata.count * self.each

    @property
    def identity(self) -> str:
        """Return a text for these cases. Baselines hold its digest, so it must never change."""
        return f"Scatter(strata={self.strata.identity}, of_divisors={self.each > 1})"

    def piece(self, index: int, pieces: int) -> "Scatter":
        return replace(self, strata=self.strata.part(*share_of(self.strata.count, index, pieces)))

    def cases(self, job: Job) -> Cases:
        values = self.strata.values(job.seed)
        if self.each == 1:
            return unpack(job.op, values)
        cases: Cases = oracle_of(job.op).expand(job, values)
        return cases

    def holds(self, job: Job, cases: Cases, swept: Mask) -> Mask:
        """Mark the cases in this part. `swept` marks those that their first operand stands for."""
        keys = cases[0] if self.each > 1 else pack(job.op, cases)
        return self.strata.holds(keys, job.seed) & swept


@dataclass(frozen=True)
class Block:
    """A part in which the last operand runs through `spans`, once for each value in `rows`.

    Each span is (first, count). With one operand there are no rows.
    """

    rows: Strata | PackedPairs | None
    spans: Spans
    whole_rows: bool = True  # If true, rows are never cut, and each counts as a group.
    per_task: ClassVar[int] = 1 << 26

    @property
    def row_length(self) -> int:
        return count_of(self.spans)

    @property
    def size(self) -> int:
        return self.row_length * (self.rows.count if self.rows else 1)

    @property
    def identity(self) -> str:
        """Return a text for these cases. Baselines hold its digest, so it must never change."""
        rows = self.rows and self.rows.identity
        return f"Block(rows={rows}, spans={self.spans}, whole_rows={self.whole_rows})"

    def piece(self, index: int, pieces: int) -> "Block":
        if self.rows and self.whole_rows:
            return replace(self, rows=self.rows.part(*share_of(self.rows.count, index, pieces)))
        return replace(self, spans=between(self.spans, *share_of(self.row_length, index, pieces)))

    def cases(self, job: Job) -> Cases:
        minor = np.concatenate([Strata(*span).values(0) for span in self.spans])
        if not self.rows:
            return minor[None]
        major = self.rows.values(job.seed)
        leading = [np.repeat(each, len(minor)) for each in unpack_leading(job.op, major)]
        return np.stack([*leading, np.tile(minor, len(major))])

    def holds(self, job: Job, cases: Cases, swept: Mask) -> Mask:
        if not self.rows:
            return is_within(cases[0], [(first, first + n - 1) for first, n in self.spans])
        assert isinstance(self.rows, Strata)
        return self.rows.holds(cases[0], job.seed)


Part = Scatter | Block


def cut(part: Part, size: int, keeps_rows: bool = False) -> list[Part]:
    """Cut it into pieces of about `size` cases, or into single rows if those are longer.

    Without `keeps_rows`, a single row that is far too long is cut into stretches.
    """
    count = -(-part.size // size)
    if isinstance(part, Block) and part.rows and part.whole_rows:
        if keeps_rows or part.rows.count > 1 or part.size <= max(2 * size, 1 << 16):
            count = min(count, part.rows.count)
        else:
            part = replace(part, whole_rows=False)
    return [piece for i in range(count) if (piece := part.piece(i, count)).size]


def spans_without(ranges: list[tuple[int, int]], gaps: list[int]) -> Spans:
    """Turn inclusive ranges into spans, leaving out the values in `gaps`."""
    spans = []
    for first, last in ranges:
        for gap in [*sorted(gap for gap in gaps if first <= gap <= last), last + 1]:
            if gap > first:
                spans.append((first, gap - first))
            first = gap + 1
    return tuple(spans)
