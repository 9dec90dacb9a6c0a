"""Judging the exception flags: a second pass over the cases of a check."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from halfcheck._cases.parts import Part, cut
from halfcheck._core.arrays import Cases, Results
from halfcheck._core.flags import ALL, Raised, joined
from halfcheck._core.tally import VIOLATIONS
from halfcheck._diagnosis.evidence import Incident
from halfcheck._errors import HalfcheckError
from halfcheck._oracle import Job, specified, violations
from halfcheck._runner import tasks, work
from halfcheck._runner.failures import Failures
from halfcheck._runner.guard import Guard
from halfcheck._runner.listed import thinned
from halfcheck._runner.sweep import Found
from halfcheck._targets.backend import Binding

if TYPE_CHECKING:
    from halfcheck._runner.check import Check

_AT_ONCE = 1 << 16  # few enough to stay in the cache
_PER_TASK = 1 << 24
_SLOW_CASES = 1 << 16  # where only the reference knows the flags


def tallied(job: Job, cases: Cases, flags: Results, got: Results | None) -> list[Raised]:
    """With `got`, wrong results are left out, so that no case is wrong twice."""
    op, rules = job.op, job.chain[0]
    if got is not None or op.family.may_be_unspecified(op):
        # An invalid conversion to an integer has no defined value, but it has a defined flag.
        counts = specified(op, rules, cases) | op.to_integer
        counts &= True if got is None else ~violations(job, cases, got)
        cases, flags, got = cases[:, counts], flags[counts], None if got is None else got[counts]
    if not len(flags):
        return []
    keys = op.family.flag_marks(op, rules, cases) << 8 | flags.astype(np.uint8, copy=False)
    starts = np.append(0, np.flatnonzero(keys[1:] != keys[:-1]) + 1)  # runs are long
    kinds, firsts, which = np.unique(keys[starts], return_index=True, return_inverse=True)
    totals = np.bincount(which, np.diff(starts, append=len(keys)))
    return [
        Raised(
            kind >> 8,
            kind & 255,
            int(total),
            tuple(cases[:, i].tolist()),
            0 if got is None else int(got[i]),
        )
        for kind, total, i in zip(kinds.tolist(), totals, starts[firsts], strict=True)
    ]


def _in_worker(
    code: tasks.Code, job: Job, some: Cases | Part, are_right: bool, failed: Sequence[Incident] = ()
) -> list[Raised]:
    """The code's recipes give the flags, and the results. Cases that `failed` are left out."""
    of_results, found, failures = tasks.Code(code.op, code.recipes[1:]), [], Failures()
    failures.add(failed)
    for piece in [some] if isinstance(some, np.ndarray) else cut(some, _AT_ONCE):
        cases = piece if isinstance(piece, np.ndarray) else piece.cases(job)
        if failed and not (cases := cases[:, ~failures.among(cases)]).size:
            continue
        got = None if are_right else tasks.evaluate(of_results, cases)
        found += tallied(job, cases, tasks.evaluate(code, cases), got)
    found = joined(found)
    lowest = np.array([each.lowest for each in found], np.uint64).T
    results = tasks.evaluate(of_results, lowest).tolist() if found else []
    return [each._replace(got=got) for each, got in zip(found, results, strict=True)]


def _in_calls(
    are_right: bool, failed: list[Incident], guard: Guard, job: Job, part: Part, size: int
) -> Found:
    patience = guard.first_call_seconds
    each = (
        guard.call(_in_worker, piece.size, job, piece, are_right, failed, more=patience)
        for piece in cut(part, min(size, _PER_TASK))
    )
    return Found(raised=joined(*each))


def judge(check: "Check", recipe: Binding) -> None:
    evidence, op, settings = check.evidence, check.op, check.settings
    guard = check.guard_for(recipe, check.recipe)
    are_right = not evidence.whole_tally().count(*VIOLATIONS)
    is_fast = op.family.has_fast_flags
    parts = [settings.share_of(part) for part in check.plan.parts if is_fast]
    chosen = check.listed() if parts else check.own_share(check.outputs.cases)
    chosen &= check.outputs.ran & thinned(len(chosen), None if is_fast else _SLOW_CASES)
    if chosen.any():
        _refuse_if_they_stick(check, recipe)
        cases, more = check.outputs.cases[:, chosen], guard.first_call_seconds + 4e-4 * chosen.sum()
        evidence.raised = guard.call(_in_worker, 0, check.job, cases, are_right, more=more)
    guard.seconds_per_case = 4 * check.guard.seconds_per_case + work.FLAGS / 1e9
    task = partial(_in_calls, are_right, list(check.guard.incidents.values()))
    sweep = replace(check.sweep_of(parts, " flags"), guard=guard, task=task)
    try:
        check.spread(sweep, lambda piece: work.FLAGS * piece.size)
    finally:
        evidence.raised = joined(evidence.raised, sweep.found.raised)
    if not is_fast and (check.plan.parts or len(chosen) > _SLOW_CASES):
        evidence.warnings.append("Its flags were checked only on some of the cases.")
    evidence.notes.append("Flags were checked too.")


def _refuse_if_they_stick(check: "Check", recipe: Binding) -> None:
    """Flags that a binding never clears would accuse the code of those of earlier calls."""
    cases = check.outputs.only(check.outputs.ran).cases
    cases = cases[:, thinned(cases.shape[1], 256)]
    marks = check.op.family.flag_marks(check.op, check.job.chain[0], cases) & ALL
    flags = check.guard_for(recipe).evaluate(np.tile(cases, 2)).got[cases.shape[1] :]
    if (
        flags[0]
        and (flags == flags[0]).all()
        and not marks.all()
        and check.backend.flags[check.op.name]
    ):
        raise HalfcheckError(
            "its flags never go back to 0. Bind OP.flags to the variable itself, or to an "
            "expression that clears them"
        )
