"""The results that go into a file: the reference's, or a backend's."""

from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from halfcheck._core.arrays import Cases, Words
from halfcheck._core.claims import Claim
from halfcheck._core.flags import choices
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._oracle import first_job
from halfcheck._report.values import call
from halfcheck._runner import tasks
from halfcheck._runner.context import Context
from halfcheck._runner.guard import Guard
from halfcheck._runner.pool import HangError
from halfcheck._targets.backend import Backend, CrashError, Evaluator

_BLOCK = 1 << 16
_SWEEP = 1 << 22
_MAX_RANGES = 1 << 25


class Staircase(NamedTuple):
    """Each result holds from its input up to the next."""

    firsts: Words
    results: Words


def from_reference(op: Op, claim: Claim, cases: Cases) -> tuple[Words, Words]:
    """The results and the flags."""
    rules = op.family.behaviours(op, claim)[0]
    answers = (
        op.family.reference(op, op.in_call_order(case), rules)[:2]
        for start in range(0, cases.shape[1], _BLOCK)
        for case in cases[:, start : start + _BLOCK].T.tolist()
    )
    both = np.fromiter(chain.from_iterable(answers), np.uint64, 2 * cases.shape[1])
    if not (claim.tininess or claim.integer_inexact):
        return both[0::2], both[1::2]
    marks = op.family.flag_marks(op, rules, cases).tolist()
    return both[0::2], np.array(list(map(choices(claim)[0].expected, marks)), np.uint64)


def _guard(context: Context, backend: Backend, op: Op) -> Guard:
    code, job = tasks.Code(op, (backend.recipes[op.name],)), first_job(op, Claim(), 0)
    return Guard(context.pool(backend), code, job, context.settings.timeout)


def from_backend(context: Context, backend: Backend, op: Op, cases: Cases) -> Words:
    guard = _guard(context, backend, op)
    got = guard.evaluate(cases).got
    for incident in guard.incidents.values():
        inputs = call(op, op.in_call_order(incident.case))
        raise HalfcheckError(
            f"{backend.name} gives no result for {op.name} {inputs}: {incident.detail}"
        )
    return got.astype(np.uint64)


def staircase_from_backend(context: Context, backend: Backend, op: Op) -> Staircase:
    """Run all 2^32 inputs."""
    guard, parts, total = _guard(context, backend, op), [], 0
    with context.progress(f"{backend.name} {op.name}", 1 << 32) as advance:
        for first in range(0, 1 << 32, _SWEEP):
            try:
                parts.append(guard.call(_sweep, _SWEEP, first))
            except (CrashError, HangError) as error:
                reason = str(error) or "it hung"
                raise HalfcheckError(f"{backend.name} fails on {op.name}: {reason}") from None
            if (total := total + len(parts[-1].firsts)) > _MAX_RANGES:
                raise HalfcheckError(f"{backend.name} {op.name} has over {_MAX_RANGES:,} ranges")
            advance(_SWEEP)
    return _joined(parts)


@cache
def _open(code: tasks.Code) -> Evaluator:
    return code.recipes[0].open(code.op)


def _sweep(code: tasks.Code, start: int) -> Staircase:
    """In the worker, so that only the steps travel."""
    evaluator, parts = _open(code), []
    for first in range(start, start + _SWEEP, 4 * _BLOCK):
        got = evaluator.evaluate_rows(None, first, 4 * _BLOCK)
        changes = np.append(0, np.flatnonzero(got[1:] != got[:-1]) + 1)
        parts.append(Staircase(changes.astype(np.uint64) + first, got[changes].astype(np.uint64)))
    return _joined(parts)


def _joined(parts: list[Staircase]) -> Staircase:
    firsts, results = (np.concatenate(column) for column in zip(*parts, strict=True))
    changed = np.append(True, results[1:] != results[:-1])
    return Staircase(firsts[changed], results[changed])
