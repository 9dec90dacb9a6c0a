"""What a file shows that no tally holds: wrong flags, and divisions outside the claim."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from halfcheck import _reference
from halfcheck._claims import Claim, pattern_ranges
from halfcheck._diagnosis.evidence import Incident
from halfcheck._formats import IntFormat
from halfcheck._ops import Op
from halfcheck._oracle import Cases, Job, Judge, Slot, Words, compute, matches
from halfcheck._oracle.arrays import Mask, is_nan
from halfcheck._reference import Flag
from halfcheck._rules import Rules
from halfcheck._vectors.reading import Batch

Located = tuple[Incident, int]  # with the line of its case


def _spelled(flags: int) -> str:
    names = [flag.name.lower().replace("_", " ") for flag in Flag if flags & flag]
    return f"{flags:02x} ({', '.join(names) or 'none'})"


def wrong_flags(job: Job, batches: Iterable[Batch]) -> list[Located]:
    """Only where the value keeps the claim, so that no case is counted wrong twice."""
    op, rules = job.op, job.chain[0]
    count, lowest = 0, None
    for batch in batches:
        assert batch.flags is not None
        results, specified = compute(op, rules, batch.cases)
        # An invalid conversion to an integer has no defined value, but it has a defined flag.
        checked = matches(op, rules, batch.cases, batch.got) & (specified | op.to_integer)
        other_nan = is_nan(op.result, batch.got) & (batch.got != results)
        rows = np.vstack([batch.cases, batch.got, batch.flags, batch.lines, other_nan])
        for *case, got, flags, line, differs in rows[:, checked].T.tolist():
            expected = _reference.compute(op, op.sort_order(case), rules).flags
            if flags != expected and not (differs and _is_forbidden_nan(job, case, got)):
                found = (tuple(case), line, got, flags, expected)
                count, lowest = count + 1, min(lowest or found, found)
    if not lowest:
        return []
    first, line, got, flags, expected = lowest
    detail = f"flags {_spelled(flags)}, expected {_spelled(expected)}"
    return [(Incident("wrong-flags", first, detail, count, got), line)]


def _is_forbidden_nan(job: Job, case: list[int], got: int) -> bool:
    if job.allowed_nan == "any":
        return False
    tally = Judge(job).cases(np.array(case, np.uint64)[:, None], np.array([got], np.uint64)).tally()
    return bool(tally.count(*range(Slot.FORBIDDEN_NAN, Slot.PERMITTED_NAN)))


def _within(values: Words, ranges: list[tuple[int, int]]) -> Mask:
    inside = np.zeros(len(values), np.bool_)
    for low, high in ranges:
        inside |= (values >= low) & (values <= high)
    return inside


def claimed_divisions(op: Op, claim: Claim) -> int:
    """How many pairs the claim covers and that have a quotient."""
    fmt = op.source
    assert isinstance(fmt, IntFormat)
    numerators = claim.numerators(fmt)
    ranges = claim.divisors(fmt)
    divisors = sum(last - max(first, 1) + 1 for first, last in ranges)
    has_minus_one = fmt.signed and any(last == fmt.mask for _, last in ranges)
    overflows = has_minus_one and numerators[0][0] == fmt.lowest
    return divisors * sum(high - low + 1 for low, high in numerators) - overflows


class Outside:
    """Sets aside the divisions that the claim leaves out. They are shown, and never failed."""

    def __init__(self, op: Op, claim: Claim) -> None:
        self._op, self._claim = op, claim
        self.count = self.undefined = 0
        self.found: dict[str, Located] = {}

    def keep_claimed(self, batch: Batch) -> Batch:
        fmt = self._op.source
        assert isinstance(fmt, IntFormat)
        d, n = batch.cases
        undefined = (d == 0) | ((d == fmt.mask) & (n == fmt.sign_bit) & fmt.signed)
        inside = _within(n, pattern_ranges(fmt, self._claim.numerators(fmt)))
        inside &= _within(d, self._claim.divisors(fmt)) & ~undefined
        if inside.all():
            return batch
        self.count += int(np.count_nonzero(~inside))
        self.undefined += int(np.count_nonzero(undefined))
        wrong = ~inside & ~matches(self._op, Rules(), batch.cases, batch.got)
        for cause, mask in (("no-defined-result", undefined), ("outside-claim", wrong)):
            if mask.any():
                self._record(cause, batch.cases[:, mask], batch.got[mask], batch.lines[mask])
        flags = None if batch.flags is None else batch.flags[inside]
        return Batch(batch.cases[:, inside], batch.got[inside], batch.lines[inside], flags)

    def _record(self, cause: str, cases: Cases, got: Words, lines: Words) -> None:
        i = np.lexsort(cases[::-1])[0]
        case = tuple(cases[:, i].tolist())
        seen = [(Incident(cause, case, "", len(got), int(got[i]), "unspecified"), int(lines[i]))]
        seen = [self.found[cause], *seen] if cause in self.found else seen
        lowest, line = min(seen, key=lambda each: each[0].case)
        self.found[cause] = replace(lowest, count=sum(each.count for each, _ in seen)), line
