"""Seeded random cases that are the same on every machine, device and NumPy version."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Words


def _mix(x: Words) -> Words:
    x = (x ^ x >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> 27) * np.uint64(0x94D049BB133111EB)
    return x ^ x >> 31


def random_at(seed: int, counters: Words) -> Words:
    """SplitMix64 at these positions of the stream for `seed`, as in `_oracle/c/base.h`."""
    return _mix(_mix(np.array([seed], np.uint64)) + (counters + 1) * np.uint64(0x9E3779B97F4A7C15))


def random_words(seed: int, stream: int, count: int) -> Words:
    return random_at(seed, np.arange(count, dtype=np.uint64) + np.uint64(stream << 40))


@dataclass(frozen=True)
class Strata:
    """One random value from each of `count` intervals of length `stride`.

    The values are distinct and ascending by construction. With a stride of 1 they are a range.
    """

    first: int
    count: int
    stride: int = 1

    @property
    def identity(self) -> str:
        return f"Strata(first={self.first}, count={self.count}, stride={self.stride})"

    def values(self, seed: int) -> Words:
        starts = np.arange(self.count, dtype=np.uint64) * self.stride + self.first
        return starts if self.stride == 1 else starts + random_at(seed, starts) % self.stride

    def holds(self, values: Words, seed: int) -> Mask:
        offsets = values - self.first
        inside = (values >= self.first) & (offsets // self.stride < self.count)
        within = offsets[inside] % self.stride
        inside[inside] = random_at(seed, values[inside] - within) % self.stride == within
        return inside

    def part(self, start: int, stop: int) -> "Strata":
        return replace(self, first=self.first + start * self.stride, count=stop - start)


def spread(first: int, last: int, count: int) -> Strata:
    """At least `count` values of an inclusive range, or all of them."""
    size = last - first + 1
    stride = max(size // max(count, 2), 1)
    return Strata(first, size // stride, stride)


def spread_between(cuts: list[int], count: int) -> list[Strata]:
    """An equal share of `count` between each two neighbouring cuts."""
    share = count // (len(cuts) - 1)
    return [spread(first, following - 1, share) for first, following in pairwise(cuts)]


def distinct(*arrays: Words) -> Words:
    """All the values, ascending, each once. Several times faster than np.unique."""
    # The stable sort merges runs that are in order already, as most of these are.
    values = np.sort(np.concatenate([array.ravel() for array in arrays]), kind="stable")
    is_new = np.ones(len(values), np.bool_)
    is_new[1:] = values[1:] != values[:-1]
    return np.asarray(values[is_new])


def ascending(cases: Words) -> np.ndarray[tuple[int], np.dtype[np.intp]]:
    """The indices that sort the cases; of repeats, the first."""
    order = np.lexsort(cases[::-1])
    ordered = cases[:, order]
    fresh = np.ones(len(order), np.bool_)
    fresh[1:] = (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)
    return order[fresh]


def keys_of(cases: Cases) -> Words:
    """Distinct for single operands; otherwise two cases collide with a chance of 2^-64."""
    keys: Words = np.zeros(cases.shape[1], np.uint64)
    for row in cases:
        keys = random_at(0, keys ^ row)
    return keys
