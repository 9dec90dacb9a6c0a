"""Looking ahead of a sweep, so that faults which the edge cases missed get a cause too.

The same pieces are tried in every shard and on every device, so the model is the same.
"""

from halfcheck._core.arrays import some_of
from halfcheck._core.batch import Sample
from halfcheck._core.checker import Checker
from halfcheck._core.inputs import Plan, scattered_pieces
from halfcheck._core.random import ascending
from halfcheck._core.spec import Diagnosis
from halfcheck._runner.guard import Guard
from halfcheck._runner.subject import Callee

_PIECE_SIZE = 1 << 16
_MOST_PIECES_KEPT, _KEPT_OF_EACH = 32, 256
_ROUNDS = 3


def scout(callee: Callee, plan: Plan, sample: Sample, diagnosis: Diagnosis) -> Diagnosis:
    """Diagnose again with results that the model does not give, for as long as that changes it."""
    spec = callee.spec
    spec.prepare(plan.sets)
    for _ in range(_ROUNDS):
        if not (misfits := _misfits(callee.guard(), diagnosis.checker, plan)):
            break
        sample = Sample.joined([sample, *misfits])
        if not spec.op.takes_rows:
            sample = sample[ascending(sample.inputs.words)]
        before, diagnosis = diagnosis, spec.diagnose(sample, callee)
        if diagnosis.checker == before.checker:
            break
    return diagnosis


def _misfits(guard: Guard, checker: Checker, plan: Plan) -> list[Sample]:
    found: list[Sample] = []
    size = min(_PIECE_SIZE, plan.sets[0].task_sizes(on_gpu=False)[0])
    pieces = {each.identity: each for each in scattered_pieces(plan.sets, plan.scouted, size)}
    for piece in pieces.values():
        counts, has_failed = guard.sweep(checker, piece)
        if has_failed or len(found) == _MOST_PIECES_KEPT:
            break
        if counts.misfits:
            sample = guard.evaluate(piece.batch()).sample
            if len(kept := some_of(checker.misfits(sample), _KEPT_OF_EACH)):
                found.append(sample[kept])
    return found
