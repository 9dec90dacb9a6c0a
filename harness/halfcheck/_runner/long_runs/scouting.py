"""Looking ahead of a long sweep, so that faults which the edge cases missed get a cause too.

The same places are tried in every shard and on every device, so the model is the same.
"""

import numpy as np

from halfcheck._cases.parts import Part, scattered_pieces
from halfcheck._cases.random import ascending
from halfcheck._core.arrays import Cases, Results
from halfcheck._core.tally import Outcome
from halfcheck._diagnosis.fit import spread
from halfcheck._oracle import Job, matches
from halfcheck._runner.guard import Guard

_SPOTS, _SPOT_SIZE = 1024, 1 << 16
_MOST_SPOTS_KEPT, _KEPT_OF_EACH = 32, 256


def with_unexplained(
    guard: Guard, job: Job, parts: tuple[Part, ...], cases: Cases, got: Results
) -> tuple[Cases, Results] | None:
    """These cases and results, and some that the job's model does not give; if there are any."""
    found: list[tuple[Cases, Results]] = []
    _ = guard.code.op.family.oracle.rows  # built here, where no clock is running
    for piece in dict.fromkeys(scattered_pieces(parts, _SPOTS, _SPOT_SIZE)):
        tally, has_failed = guard.sweep(job, piece)
        if has_failed or len(found) == _MOST_SPOTS_KEPT:
            break
        if tally.count(Outcome.UNEXPLAINED):
            outputs = guard.evaluate(piece.cases(job))
            misfits = outputs.ran & ~matches(job.op, job.chain[-1], outputs.cases, outputs.got)
            kept = spread(misfits, _KEPT_OF_EACH)
            found.append((outputs.cases[:, kept], outputs.got[kept]))
    if not found:
        return None
    cases = np.concatenate([cases, *(each for each, _ in found)], axis=1)
    got, order = np.concatenate([got, *(each for _, each in found)]), ascending(cases)
    return np.ascontiguousarray(cases[:, order]), got[order]
