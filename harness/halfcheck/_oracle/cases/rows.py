"""The rows of a block of triples: values of the first two operands, packed into one word."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from halfcheck._core.arrays import Words
from halfcheck._core.random import Strata

Spans = tuple[tuple[int, int], ...]  # Each span is a first value and a count.


def count_of(spans: Spans) -> int:
    return sum(count for _, count in spans)


def between(spans: Spans, start: int, stop: int) -> Spans:
    """Return the values at the positions from `start` up to, but not including, `stop`."""
    found = []
    for first, count in spans:
        if max(start, 0) < min(stop, count):
            found.append((first + max(start, 0), min(stop, count) - max(start, 0)))
        start, stop = start - count, stop - count
    return tuple(found)


@dataclass(frozen=True)
class PackedPairs:
    """A slice of the ascending pairs of `highs` and `lows`: `count` of them from `start`."""

    highs: Spans
    lows: Spans
    low_bits: int
    start: int
    count: int

    @classmethod
    def of(cls, highs: Spans, lows: Spans, low_bits: int) -> Self:
        return cls(highs, lows, low_bits, 0, count_of(highs) * count_of(lows))

    @property
    def identity(self) -> str:
        return repr(self)

    def part(self, start: int, stop: int) -> Self:
        return replace(self, start=self.start + start, count=stop - start)

    def runs(self) -> Iterator[Strata]:
        """Yield the pairs as ranges of packed values."""
        each, stop = count_of(self.lows), self.start + self.count
        if each == 1 << self.low_bits:
            packed = tuple((first * each, count * each) for first, count in self.highs)
            yield from (Strata(*span) for span in between(packed, self.start, stop))
            return
        for index in range(self.start // each, -(-stop // each)):
            ((high, _),) = between(self.highs, index, index + 1)
            for first, count in between(self.lows, self.start - index * each, stop - index * each):
                yield Strata(high << self.low_bits | first, count)

    def values(self, seed: int) -> Words:
        return np.concatenate([np.empty(0, np.uint64), *(run.values(seed) for run in self.runs())])
