"""The widest ranges of n and d in which no checked case failed."""

from math import inf
from typing import NamedTuple

from halfcheck._core.claims import claim_options
from halfcheck._core.counts import NO_CASE, Cell
from halfcheck._core.report import CleanRange, Result
from halfcheck._core.spec import Spec
from halfcheck._operations.integer_division.rules import claimed_numerators, word

Span = tuple[int, int]  # Both ends are included.


class _Failure(NamedTuple):
    """A range of divisor magnitudes, and the smallest failing magnitude of n for each sign."""

    first: int
    last: int
    positive: float
    negative: float

    def is_within(self, n: Span) -> bool:
        return self.positive <= n[1] or self.negative <= -n[0]


class _Side(NamedTuple):
    sign: int
    claimed: Span  # This is a range of magnitudes.
    failures: list[_Failure]

    def clean(self, n: Span) -> CleanRange | None:
        """Return a range of divisors that has no failure for these numerators.

        It starts at the smallest divisors or else covers most of them, since a sample misses some.
        """
        low, high = self.claimed
        failures = [each for each in self.failures if each.is_within(n)]
        start = max(low, 2) if any(each.last == 1 for each in failures) else low
        later = [each for each in failures if each.last >= start and each.first <= high]
        spans = [(start, min((each.first - 1 for each in later), default=high))]
        if later and 2 * (last := max(each.last for each in later)) <= high:
            spans.append((last + 1, high))
        first, last = max(spans, key=lambda span: span[1] - span[0])
        ends = (first, last) if self.sign > 0 else (-last, -first)
        return CleanRange(n=n, d=ends) if first <= last else None


def clean_ranges(spec: Spec, result: Result, cells: list[Cell]) -> tuple[list[CleanRange], str]:
    """List the clean ranges for every n, for every d, and with the most cases.

    Also return the options that claim the last of these.
    """
    fmt, sides, is_all = word(spec.op), _sides(spec, result, cells), result.exhaustive
    if not any(side.failures for side in sides) or any(f.witness.array for f in result.findings):
        return [], ""
    whole = max(claimed_numerators(fmt, spec.claim), key=lambda ends: ends[1] - ends[0])

    def clear_of(failures: list[_Failure]) -> Span:
        negative, positive = (
            min(each) for each in zip(*((f.negative, f.positive) for f in failures), strict=True)
        )
        low = whole[0] if negative == inf else max(whole[0], -_below(int(negative), is_all))
        return low, whole[1] if positive == inf else min(whole[1], _below(int(positive), is_all))

    def clean(n: Span) -> list[CleanRange]:
        return [found for side in sides if n[0] < n[1] and (found := side.clean(n))]

    def size(ranges: list[CleanRange]) -> int:
        return sum((r.n[1] - r.n[0] + 1) * (r.d[1] - r.d[0] + 1) for r in ranges)

    failures = [failure for side in sides for failure in side.failures]
    subsets = (
        [each for each in failures if lowest <= each.last and each.first <= 1 << k]
        for lowest in (1, 2)
        for k in range(fmt.bits + 1)
    )
    spans = dict.fromkeys([whole, *(clear_of(subset) for subset in subsets if subset)])
    best = max(map(clean, spans), key=size)
    options = []
    if any(r.d[0] < r.d[1] for r in best):
        ends = [("n-range", best[0].n)] if best[0].n != (fmt.lowest, fmt.highest) else []
        ends += [("d-range", r.d) for r in best]
        options = [claim_options({name: f"{low}:{high}"}) for name, (low, high) in ends]
    every_d = clean(clear_of(failures))
    others = clean(whole)
    if every_d and every_d[0].n != whole:
        others = others + every_d
    return [r for r in others if r not in best] + best, " ".join(options)


def _below(first_failure: int, is_exhaustive: bool) -> int:
    """Return the bound to state. After a sample, it is only the power of two below the failure."""
    if is_exhaustive:
        return first_failure - 1
    power = 1 << (first_failure.bit_length() - 1) if first_failure else 0
    return power if power < first_failure else power - 1


def _sides(spec: Spec, result: Result, cells: list[Cell]) -> list[_Side]:
    fmt = word(spec.op)
    seen: list[tuple[int, int, float, float]] = [
        (fmt.value(c.first), fmt.value(c.last), _least(c.least), _least(c.least_negative))
        for c in cells
    ]
    crashed = [fmt.value(case[0]) for each in result.violations for case in each.cases if case]
    seen += [(d, d, 0, 1) for d in crashed]
    # Divisors are run in the order of their bits, and nothing is known beyond where it stopped.
    if not result.complete and seen and min(each[0] for each in seen) > 0:
        seen.append((max(each[1] for each in seen), fmt.highest, 0, 1))
    sides = []
    for sign in (-1, 1) if fmt.signed and result.complete else (1,):
        claimed = spec.claim.d_range or [(fmt.lowest, fmt.highest)]
        spans = [
            sorted((sign * max(a, fmt.lowest), sign * min(b, fmt.highest))) for a, b in claimed
        ]
        low, high = max(((max(a, 1), b) for a, b in spans), key=lambda span: span[1] - span[0])
        own = [
            _Failure(min(abs(a), abs(b)), max(abs(a), abs(b)), p, n)
            for a, b, p, n in seen
            if a * sign > 0
        ]
        sides.append(_Side(sign, (low, high), own))
    return sides


def _least(n: int) -> float:
    return inf if n == NO_CASE else n
