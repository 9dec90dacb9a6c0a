"""Counting wrong results by their fault, batch by batch and in any order."""

from dataclasses import dataclass, replace
from itertools import product
from threading import Lock
from typing import NamedTuple

import numpy as np

from halfcheck._cases.random import random_words
from halfcheck._core.arrays import Words, is_nan
from halfcheck._core.claims import Claim
from halfcheck._operations.dot.bound import Promise
from halfcheck._operations.dot.checker import Checker, Judged, beyond
from halfcheck._operations.dot.hypotheses import Hypothesis, blame
from halfcheck._operations.dot.native import ByBound
from halfcheck._operations.dot.shape import Codes, Rows


class Seen(NamedTuple):
    place: int
    row: list[int]
    got: int
    expected: int | None = None


@dataclass(frozen=True)
class Entry:
    count: int
    digest: int
    is_within_bound: bool
    lowest: Seen
    weight: tuple[bool, float, int]
    worst: Seen
    added_count: int  # Of those among the sums of whole numbers, which a later edition added.
    added_digest: int

    def joined(self, other: "Entry") -> "Entry":
        worse = max(self, other, key=lambda entry: entry.weight)
        return replace(
            worse,
            count=self.count + other.count,
            digest=(self.digest + other.digest) % 2**64,
            added_count=self.added_count + other.added_count,
            added_digest=(self.added_digest + other.added_digest) % 2**64,
            is_within_bound=self.is_within_bound and other.is_within_bound,
            lowest=min(self.lowest, other.lowest),
        )


class Ledger:
    def __init__(
        self,
        checker: Checker,
        hypotheses: list[Hypothesis],
        plain: int = 0,
        added_from: int = 1 << 62,
    ) -> None:
        """Cases at places below `plain` make better examples than any other."""
        self._added_from = added_from
        self._shape, self._hypotheses, self._plain = checker.shape, hypotheses, plain
        self._factors = random_words(0, 60, 2 * self._shape.length + 1).astype(np.uint32) | 1
        self._lock = Lock()
        self.entries: dict[Hypothesis, Entry] = {}
        self.passing = _weaker(checker.claim)  # those under which all so far would be right

    def add(self, rows: Rows, got: Codes, places: Words, judged: Judged) -> None:
        wrong = np.flatnonzero(judged.wrong)
        rows, got = rows[wrong], got[wrong]
        for claim in self.passing:
            if beyond(self._shape, Promise.of(claim), rows, got).any():
                with self._lock:
                    self.passing = [other for other in self.passing if other != claim]
        digests, by_bound = self._digests(rows, got), judged.by_bound[wrong]

        def seen(i: int) -> Seen:
            expected = None if judged.expected is None else int(judged.expected[wrong[i]])
            return Seen(int(places[wrong[i]]), rows[i].tolist(), int(got[i]), expected)

        for hypothesis, mask in blame(self._hypotheses, rows, got):
            own = np.flatnonzero(mask)
            is_plain, used = places[wrong[own]] < self._plain, by_bound["used"][own]
            at = np.lexsort((-own, used, is_plain))[-1]
            worst = seen(own[at])
            added = own[places[wrong[own]] >= self._added_from]
            entry = Entry(
                len(own),
                int(digests[own].sum()),
                bool((by_bound["outcome"][own] <= ByBound.FREE).all()),
                seen(own[0]),
                (bool(is_plain[at]), float(used[at]), -worst.place),
                worst,
                len(added),
                int(digests[added].sum()),
            )
            with self._lock:
                before = self.entries.get(hypothesis)
                self.entries[hypothesis] = before.joined(entry) if before else entry

    def _digests(self, rows: Rows, got: Codes) -> Words:
        """Which NaN comes is the compiler's choice, so all count as one."""
        got = np.where(is_nan(self._shape.result, got), self._shape.result.mask, got)
        words = (rows @ self._factors).astype(np.uint64) << np.uint64(32) | got.astype(np.uint64)
        words *= np.uint64(0x9E3779B97F4A7C15)
        return np.asarray(words ^ words >> np.uint64(29))


def _weaker(claim: Claim) -> list[Claim]:
    changes = product(
        dict.fromkeys([claim.accumulator, "f32", "f16", "bf16"]), (claim.subnormals, "flush")
    )
    others = (replace(claim, accumulator=a, subnormals=s) for a, s in changes)
    return [] if claim.parameters else [each for each in dict.fromkeys(others) if each != claim]
