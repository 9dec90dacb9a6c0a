"""The bounded part of a file from which its diagnosis is inferred."""

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Words
from halfcheck._core.ops import Op
from halfcheck._core.random import keys_of

_SAMPLE = 1 << 16
_MOST_WORDS = 1 << 23
_INDEX_BITS = 20


class RandomSample:
    """The cases with the lowest keys, so that neither order nor repeats change it."""

    def __init__(self, op: Op) -> None:
        words = sum(operand.length for operand in (*op.inputs, *op.outputs))
        self._size = min(_SAMPLE, max(_MOST_WORDS // words, 1024))
        # The rows are the key, the case and the result.
        self._held = [np.empty((1 + words, 0), np.uint64)]
        self._limit, self._count = np.uint64(2**64 - 1), 0

    def add(self, cases: Cases, got: Words, keys: Words) -> None:
        if len(chosen := np.flatnonzero(keys <= self._limit)):
            self._held.append(np.vstack([keys[chosen], cases[:, chosen], got[..., chosen]]))
            self._count += len(chosen)
        if self._count > self._size:
            self._prune()

    def rows(self) -> Words:
        """Return the cases, with their results in the last rows."""
        self._prune()
        return self._held[0][1:]

    def _prune(self) -> None:
        held = np.concatenate(self._held, axis=1)
        lowest = np.unique(held[0], return_index=True)[1][: self._size]
        self._held, self._count = [held[:, lowest]], 0
        if len(lowest) == self._size:
            self._limit = held[0, lowest[-1]]


class EdgeResults:
    """Which of the edge cases a file held, and its results for them."""

    def __init__(self, cases: Cases) -> None:
        self.cases = cases
        self.seen: Mask = np.zeros(cases.shape[1], np.bool_)
        self._got = np.zeros(cases.shape[1], np.uint64)
        keys = keys_of(cases)
        self._order = np.argsort(keys)
        # The last key is a sentinel that stops a search.
        self._keys = np.append(keys[self._order], np.uint64(2**64 - 1))
        # A binary search would cost more than parsing the line did; this starts a step or two away.
        sizes = np.bincount(_top(keys), minlength=1 << _INDEX_BITS)
        self._starts = (np.cumsum(sizes) - sizes).astype(np.int32)

    def add(self, got: Words, keys: Words) -> None:
        if self.seen.all():
            return
        places = self._starts.take(_top(keys)).astype(np.intp)
        behind = np.flatnonzero(self._keys.take(places) < keys)
        while len(behind):
            places[behind] += 1
            behind = behind[self._keys.take(places[behind]) < keys[behind]]
        found = np.flatnonzero((self._keys.take(places) == keys) & (places < len(self._order)))
        indices = self._order.take(places[found])
        self.seen[indices], self._got[indices] = True, got[found]

    def add_ranges(self, firsts: Words, lasts: Words, got: Words) -> None:
        """Record the edge cases within these ranges, which must ascend without gaps."""
        inputs = self.cases[0]
        inside = slice(inputs.searchsorted(firsts[0]), inputs.searchsorted(lasts[-1], "right"))
        self.seen[inside], self._got[inside] = True, got[lasts.searchsorted(inputs[inside])]

    def rows(self) -> Words:
        return np.vstack([self.cases[:, self.seen], self._got[self.seen]])


def _top(keys: Words) -> np.ndarray[tuple[int], np.dtype[np.int64]]:
    return (keys >> 64 - _INDEX_BITS).view(np.int64)
