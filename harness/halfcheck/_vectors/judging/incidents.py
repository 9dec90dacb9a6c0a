"""What a file shows that no tally holds: wrong flags, and cases outside the claim."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from halfcheck._core.arrays import Cases, Words
from halfcheck._core.claims import Claim
from halfcheck._core.flags import Raised, joined
from halfcheck._core.ops import Op
from halfcheck._diagnosis.causes import NO_DEFINED_RESULT, OUTSIDE_CLAIM
from halfcheck._diagnosis.evidence import Incident
from halfcheck._diagnosis.harm import weighed, worst_of
from halfcheck._oracle import Job, first_job, matches, specified
from halfcheck._runner.flags import tallied
from halfcheck._vectors.reading.batches import Batch

Located = tuple[Incident, int]  # with the line of its case


def raised_flags(job: Job, batches: Iterable[Batch]) -> list[Raised]:
    found: list[Raised] = []
    for batch in batches:
        assert batch.flags is not None
        found = joined(found, tallied(job, batch.cases, batch.flags, batch.got))
    return found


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
