"""What a file shows that no tally holds: wrong flags, and cases outside the claim."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from halfcheck._core.arrays import Cases, Words, is_nan
from halfcheck._core.claims import Claim
from halfcheck._core.numbers import Flag
from halfcheck._core.ops import Op
from halfcheck._core.tally import Slot
from halfcheck._diagnosis.causes import NO_DEFINED_RESULT, OUTSIDE_CLAIM, WRONG_FLAGS
from halfcheck._diagnosis.evidence import Incident
from halfcheck._diagnosis.harm import weighed, worst_of
from halfcheck._oracle import Job, Judge, compute, first_job, matches, specified
from halfcheck._oracle.job import AllowedNan
from halfcheck._vectors.reading.batches import Batch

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
        results, defined = compute(op, rules, batch.cases)
        # An invalid conversion to an integer has no defined value, but it has a defined flag.
        checked = matches(op, rules, batch.cases, batch.got) & (defined | op.to_integer)
        other_nan = is_nan(op.result, batch.got) & (batch.got != results)
        rows = np.vstack([batch.cases, batch.got, batch.flags, batch.lines, other_nan])
        for *case, got, flags, line, differs in rows[:, checked].T.tolist():
            expected = op.family.reference(op, op.in_call_order(case), rules).flags
            if flags != expected and not (differs and _is_forbidden_nan(job, case, got)):
                found = (tuple(case), line, got, flags, expected)
                count, lowest = count + 1, min(lowest or found, found)
    if not lowest:
        return []
    first, line, got, flags, expected = lowest
    detail = f"flags {_spelled(flags)}, expected {_spelled(expected)}"
    return [(Incident(WRONG_FLAGS.name, first, detail, count, got), line)]


def _is_forbidden_nan(job: Job, case: list[int], got: int) -> bool:
    if job.allowed_nan == AllowedNan.ANY:
        return False
    tally = Judge(job).cases(np.array(case, np.uint64)[:, None], np.array([got], np.uint64)).tally()
    return bool(tally.count(*range(Slot.FORBIDDEN_NAN, Slot.PERMITTED_NAN)))


class Outside:
    """Sets aside the cases that the claim leaves out. They are shown, and never failed."""

    def __init__(self, op: Op, claim: Claim) -> None:
        self._op, self._claim = op, claim
        self.count = self.undefined = 0
        self.found: dict[str, Located] = {}

    def keep_claimed(self, batch: Batch) -> Batch:
        op, claim = self._op, self._claim
        if (inside := op.family.is_claimed(op, claim, batch.cases)) is None or inside.all():
            return batch
        rules = op.family.behaviours(op, claim)[0]
        undefined = ~inside & ~specified(op, rules, batch.cases)
        self.count += int(np.count_nonzero(~inside))
        self.undefined += int(np.count_nonzero(undefined))
        wrong = ~inside & ~matches(op, rules, batch.cases, batch.got)
        for cause, mask in ((NO_DEFINED_RESULT.name, undefined), (OUTSIDE_CLAIM.name, wrong)):
            if mask.any():
                self._record(cause, batch.cases[:, mask], batch.got[mask], batch.lines[mask])
        flags = None if batch.flags is None else batch.flags[inside]
        return Batch(batch.cases[:, inside], batch.got[inside], batch.lines[inside], flags)

    def _record(self, cause: str, cases: Cases, got: Words, lines: Words) -> None:
        i = np.lexsort(cases[::-1])[0]
        case = tuple(cases[:, i].tolist())
        job = first_job(self._op, self._claim, 0)
        found = Incident(
            cause, case, "", len(got), int(got[i]), "unspecified", worst=worst_of(job, cases, got)
        )
        seen = [(found, int(lines[i]))]
        seen = [self.found[cause], *seen] if cause in self.found else seen
        worst = max((e.worst or e.lowest for e, _ in seen), key=lambda each: weighed(job, each)[1])
        lowest, line = min(seen, key=lambda each: each[0].case)
        count = sum(each.count for each, _ in seen)
        self.found[cause] = replace(lowest, count=count, worst=worst), line
