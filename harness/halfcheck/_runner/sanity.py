"""Telling code that is bound wrongly, or that answers at random, from code with a fault."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from halfcheck._cases import editions
from halfcheck._cases.random import random_words
from halfcheck._core.arrays import Cases, is_nan
from halfcheck._core.claims import Claim
from halfcheck._core.encoding import IEEE
from halfcheck._core.numbers import Number, encode
from halfcheck._core.ops import Op
from halfcheck._diagnosis.causes import CRASH, NOT_DETERMINISTIC
from halfcheck._diagnosis.evidence import Array, Incident
from halfcheck._diagnosis.harm import worst_of
from halfcheck._errors import HalfcheckError
from halfcheck._oracle import Job, matches, specified, violations
from halfcheck._runner import tasks
from halfcheck._runner.arrays.spelling import spell
from halfcheck._runner.guard import Guard, Outputs
from halfcheck._runner.listed import thinned
from halfcheck._runner.pool import HangError
from halfcheck._targets.arrays.calls import Calls, Convention
from halfcheck._targets.backend import AlternativeBinding, Binding, CrashError

_EASY_NUMBERS = [(1, 1), (2, 1), (4, 1), (3, 2), (3, 1), (1, 2), (-1, 1), (-2, 1)]
_REPEATED = 8192


def try_one_call(guard: Guard, job: Job, edge_cases: Cases, shape: Convention | None) -> None:
    """Code that can't do an easy case is bound wrongly, and no input is to blame."""
    try:
        guard.call(tasks.evaluate, 1, job.op.family.easy_case(job.op, edge_cases))
    except (CrashError, HangError) as error:
        hint = ""
        if shape and shape.effort == "python" and re.match(r"\w*[eE]rror", str(error)):
            hint = " (a function of single values needs --scalar, and one of tensors --tensors)"
        reason = str(error) or f"no answer in {guard.first_call_seconds:g} s (see --timeout)"
        raise HalfcheckError(f"it fails on the very first call: {reason}{hint}") from None


def refuse_if_it_always_crashes(guard: Guard, job: Job, outputs: Outputs, crashes: Guard) -> None:
    if not crashes.incidents or outputs.ran.any():
        return
    cases = outputs.cases[:, specified(job.op, job.chain[0], outputs.cases)]
    others = np.hstack(
        [job.op.family.easy_case(job.op, cases), cases[:, thinned(cases.shape[1], 4)][:, 1:3]]
    )
    first = next(iter(crashes.incidents.values()))
    if first.cause == CRASH.name and not any(
        _answers(guard, others[:, [i]]) for i in range(others.shape[1])
    ):
        raise HalfcheckError(
            f"it crashes on every call ({first.detail}); is it bound as it is declared?"
        )


def _answers(guard: Guard, case: Cases) -> bool:
    try:
        guard.call(tasks.evaluate, 1, case)
    except (CrashError, HangError):
        return False
    return True


def rule_out_alternatives(
    job: Job,
    claim: Claim,
    recipe: Binding,
    alternatives: Sequence[AlternativeBinding],
    guard_of: Callable[[Binding], Guard],
) -> None:
    """Raises if easy cases show that the binding means something else."""
    shape = recipe.shape or Convention()
    if not (alternatives or shape.writes) or not (calls := _easy_calls(job, claim, shape)):
        return

    def outcome(each: Binding) -> tuple[float | None, float]:
        """The shares of right results, and of those not written. None: it is refused anyway."""
        try:
            returned = guard_of(each).call(tasks.run_calls, 1, calls)
        except (CrashError, HangError):
            return 0, 0
        except HalfcheckError:
            return None, 0
        right = matches(job.op, job.chain[0], calls.cases, returned.got)
        return float(right.mean()), float(returned.unwritten.mean())

    right, unwritten = outcome(recipe)
    if unwritten > 0.5:
        raise HalfcheckError(
            f"it leaves {unwritten:.0%} of an array of {calls.counts[0]} unwritten, so it may "
            "count or place its results otherwise; check the order of its parameters, which "
            "under --array an expression of the operands, y and count can spell"
        )
    if right == 1:
        return
    for alternative in alternatives:
        if alternative.other:
            was_misread = outcome(alternative.other)[0] == 1
        else:
            was_misread = right is not None and right < 0.5
        if was_misread:
            raise HalfcheckError(alternative.message)


def _easy_calls(job: Job, claim: Claim, shape: Convention) -> Calls | None:
    """Small numbers whose results are exact."""
    op, values = job.op, []
    for port in op.sorted_inputs:
        numbers = (Number(top < 0, abs(top), bottom) for top, bottom in _EASY_NUMBERS)
        answers = (encode(port.format, number, IEEE) for number in numbers)
        values.append([each.bits for each in answers if not each.flags])
    exact = [
        case
        for case in product(
            *(own[:1] if shape.holds and not i else own for i, own in enumerate(values))
        )
        if (answer := op.family.reference(op, op.in_call_order(case), job.chain[0])).specified
        and not answer.flags
    ]
    cases = np.array(exact, np.uint64).reshape(-1, op.arity).T
    if (claimed := op.family.is_claimed(op, claim, cases)) is not None:
        cases = cases[:, claimed]
    if not cases.shape[1]:
        return None
    length = shape.lanes or 1024
    count = -(-64 // length)
    drawn = random_words(0, 11, count * length) % cases.shape[1]
    return Calls(cases[:, drawn], np.full(count, length), np.zeros((2, count), np.int64))


def changing_results(
    guard: Guard, job: Job, outputs: Outputs, shape: Convention | None
) -> Incident | None:
    """Wrong results are asked for again. Those of array code may rightly move with their place."""
    good = outputs.only(outputs.ran)
    wrong = good.only(violations(job, good.cases, good.got))
    if not (count := len(wrong.got)):
        return None
    some = wrong.only(thinned(count, _REPEATED))
    try:
        runs = guard.call(
            tasks.evaluate_twice, 2 * len(some.got), some.cases, more=guard.first_call_seconds
        )
    except (CrashError, HangError):
        return None
    first, *later = runs if shape else [some.got, *runs]
    is_same = np.all(
        [
            (run == first) | is_nan(job.op.result, run) & is_nan(job.op.result, first)
            for run in later
        ],
        axis=0,
    )
    if is_same.all():
        return None
    at = int(np.argmin(is_same))
    detail = (
        f"gives results that change from call to call: {np.count_nonzero(~is_same):,} of "
        f"{len(first):,} wrong ones did"
    )
    case, got = tuple(some.cases[:, at].tolist()), int(some.got[at])
    array = _many_times(job.op, case)
    found = Incident(
        NOT_DETERMINISTIC.name, case, detail, count, got, edition=editions.ARRAYS, array=array
    )
    worst = worst_of(job, wrong.cases, wrong.got)
    return replace(found, worst=replace(worst, array=_many_times(job.op, worst.case)))


def _many_times(op: Op, case: tuple[int, ...]) -> Array:
    return Array(spell(op, np.repeat(np.array(case, np.uint64)[:, None], 256, axis=1)), 256, None)
