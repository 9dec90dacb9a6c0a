"""What a division's result adds: the first failing divisor, and where nothing failed."""

from halfcheck._core.claims import claim_options
from halfcheck._core.formats import IntFormat
from halfcheck._core.tally import VIOLATIONS, Tally
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._families.division.rules import claimed_numerators, word
from halfcheck._report.model import CleanRange, FirstFailingDivisor, Result


def describe(result: Result, evidence: Evidence, tally: Tally) -> None:
    fmt = word(evidence.op)
    result.divisors_checked, result.wrong_divisors = tally.groups, tally.wrong_groups
    cells = list(tally.by_place(*VIOLATIONS).values())
    result.lowest_failures = [(fmt.value(c.first), min(c.least, c.least_negative)) for c in cells]
    if focus := evidence.focus:
        result.first_failing_divisor = FirstFailingDivisor(
            d=fmt.value(focus.held),
            first_n=fmt.value(min(cell.rest for cell in cells if cell.first == focus.held)),
            wrong=focus.wrong_before + focus.tally.count(*VIOLATIONS),
            checked=focus.checked_before + focus.tally.checked,
        )
    # Each failure as the |d| and the |n| from which it must be shut out.
    failures = [
        (min(abs(fmt.value(d)) for d in (c.first, c.last)), min(c.least, c.least_negative))
        for c in cells
    ]
    failures += [
        (abs(fmt.value(incident.case[0])), 0)
        for incident in evidence.incidents
        if incident.severity == "violation" and not incident.array
    ]
    if not failures or any(incident.array for incident in evidence.incidents):
        return
    result.clean_ranges = _clean_ranges(fmt, evidence, failures)
    if result.clean_ranges and not evidence.against:
        best = max(result.clean_ranges, key=lambda r: (r.n[1] - r.n[0]) * (r.d[1] - r.d[0] + 1))
        ends = {"n-range": best.n, "d-range": best.d}
        if best.n == (fmt.lowest, fmt.highest):
            del ends["n-range"]
        if best.d[0] < best.d[1]:
            result.passes_with = claim_options({name: f"{a}:{b}" for name, (a, b) in ends.items()})


def _round_below(limit: int) -> int:
    """The checked numerators are few, so only a round bound below the first failure is stated."""
    power = 1 << (limit.bit_length() - 1) if limit else 0
    return power if power < limit else power - 1


def _clean_ranges(
    fmt: IntFormat, evidence: Evidence, failures: list[tuple[int, int]]
) -> list[CleanRange]:
    """The widest range of d that is clean at every n, and the clean range with the most cases."""
    n_low, n_high = max(claimed_numerators(fmt, evidence.claim), key=lambda ends: ends[1] - ends[0])
    claimed = evidence.claim.d_range or [(fmt.lowest, fmt.highest)]
    d_low, d_high = max(claimed, key=lambda ends: min(ends[1], fmt.highest) - max(ends[0], 1))
    d_low, d_high = max(d_low, 1), min(d_high, fmt.highest)
    if any(d == 1 for d, _ in failures):
        d_low, failures = max(d_low, 2), [failure for failure in failures if failure[0] != 1]

    def clean(d_limit: int) -> CleanRange:
        lowest = min((n for d, n in failures if d <= d_limit), default=None)
        bound = 1 << fmt.bits if lowest is None else _round_below(lowest)
        return CleanRange(n=(max(n_low, -bound), min(n_high, bound)), d=(d_low, d_limit))

    first = min((d for d, _ in failures), default=d_high + 1)
    limits = {min(1 << k, d_high) for k in range(fmt.bits + 1)}
    if not evidence.unfinished:
        limits.add(min(first - 1, d_high))
    else:  # nothing is known beyond the place where it stopped
        limits = (
            {min(limit, max(d for d, _ in failures) - 1) for limit in limits} if failures else set()
        )
    ranges = [clean(limit) for limit in sorted(limits)]
    ranges = [r for r in ranges if r.n[0] < r.n[1] and r.d[0] <= r.d[1]]
    widest = [r for r in ranges if r.n == (n_low, n_high)][-1:]
    largest = sorted(ranges, key=lambda r: (r.n[1] - r.n[0]) * (r.d[1] - r.d[0] + 1))[-1:]
    return widest + [r for r in largest if r not in widest]
