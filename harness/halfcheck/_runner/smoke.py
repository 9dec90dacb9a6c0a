"""Telling code that is bound wrongly from code with a fault. It then gets no verdict."""

import re
from contextlib import suppress

from halfcheck._core.arrays import thinned
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.checker import best_fitting
from halfcheck._core.common_causes import CRASH
from halfcheck._core.convention import Convention
from halfcheck._core.function import CrashError
from halfcheck._core.inputs import EdgeCases
from halfcheck._core.memory import Calls
from halfcheck._core.random import random_words
from halfcheck._core.spec import Spec
from halfcheck._errors import HalfcheckError
from halfcheck._runner import tasks
from halfcheck._runner.attempt import Attempt
from halfcheck._runner.failures import Failures
from halfcheck._runner.pool import HangError
from halfcheck._runner.subject import Callee
from halfcheck._targets.backend import Binding
from halfcheck._targets.bindings import usage_of_rows

_LENGTH = 1024
_MOST_SHAPES = 5


class _FirstCallError(HalfcheckError):
    pass


def run(callee: Callee) -> tuple[EdgeCases, Sample | None]:
    """Raise if easy cases show that the binding can't work, or means something else.

    The callee is left at a shape that the code takes. Returns the edge cases of that shape, and
    what the code gave on its very first call, if that was made here.
    """
    errors = []
    for op in callee.spec.first_shapes()[:_MOST_SHAPES]:
        callee.take_shape(op)
        edge_cases = callee.spec.edge_cases(callee.effort)
        try:
            return edge_cases, _at_one_shape(callee, edge_cases.inputs)
        except _FirstCallError as error:
            errors.append(error)
    hint = ". If it takes only certain sizes, give --shape" if callee.op.sizes else ""
    raise HalfcheckError(f"{errors[0]}{hint}")


def _at_one_shape(callee: Callee, edge_cases: Batch) -> Sample | None:
    first = (
        _first_call(callee, callee.spec.easy_case(edge_cases))
        if _is_tried(callee, edge_cases)
        else None
    )
    _rule_out_alternatives(callee)
    if isinstance(first, HalfcheckError) and (callee.backend.may_be_unfit or callee.op.takes_rows):
        raise first
    return first if isinstance(first, Sample) else None


def _is_tried(callee: Callee, edge_cases: Batch) -> bool:
    backend = callee.backend
    is_needed = backend.may_be_unfit or callee.op.takes_rows or not backend.is_bundled
    return bool(is_needed and callee.op.inputs and len(edge_cases))


def _first_call(callee: Callee, case: Batch) -> Sample | HalfcheckError:
    guard, convention = callee.guard(), callee.convention
    guard.pool = callee.context.pool_for_first_call(callee.backend)
    try:
        return Sample(case, guard.call(tasks.evaluate, 1, case))
    except HalfcheckError as error:
        return error
    except (CrashError, HangError) as error:
        reason = str(error) or f"no answer in {guard.first_call_seconds:g} s (see --timeout)"
        is_python = convention and convention.effort == "python" and not callee.op.takes_rows
        if is_python and re.match(r"\w*[eE]rror", reason):
            reason += " (a function of single values needs --scalar, and one of tensors --tensors)"
        return _FirstCallError(f"it fails on the very first call: {reason}")


def refuse_if_it_always_crashes(callee: Callee, attempt: Attempt, failures: Failures) -> None:
    first = next(iter(failures), None)
    if not first or first.cause != CRASH.name or attempt.ran.any():
        return
    cases = attempt.inputs[callee.spec.is_specified(attempt.inputs)]
    others = Batch.joined([callee.spec.easy_case(cases), cases[thinned(len(cases), 4)][1:3]])
    for index in range(len(others)):
        with suppress(CrashError, HangError):
            callee.guard().call(tasks.evaluate, 1, others[[index]])
            return
    raise HalfcheckError(
        f"it crashes on every call ({first.detail}); is it bound as it is declared?"
    )


def _rule_out_alternatives(callee: Callee) -> None:
    op, convention = callee.op, callee.binding.convention or Convention()
    alternatives = callee.backend.alternatives.get(op.name, []) if callee.is_first_spelling else []
    if not (alternatives or convention.writes) or not (
        calls := _easy_calls(callee.spec, convention)
    ):
        return
    right, unwritten = _shares(callee, callee.binding, calls)
    if op.takes_rows and unwritten > 0.4:
        raise HalfcheckError(
            f"it leaves {unwritten:.0%} of its results unwritten, so it may count or pack them "
            f"otherwise. {usage_of_rows(op)}"
        )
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
            was_misread = _shares(callee, alternative.other, calls)[0] == 1
        else:
            was_misread = right is not None and right < 0.5
        if was_misread:
            raise HalfcheckError(alternative.message)


def _shares(callee: Callee, binding: Binding, calls: Calls) -> tuple[float | None, float]:
    """Return the shares of right results and of unwritten ones. None means a refusal."""
    try:
        returned = callee.guard(binding).call(tasks.make_calls, 1, calls)
    except (CrashError, HangError):
        return 0, 0
    except HalfcheckError:
        return None, 0
    sample = Sample(calls.inputs, returned.outputs)
    wrong = best_fitting(callee.spec.checkers(), sample).judge(sample).wrong
    return 1 - float(wrong.mean()), float(returned.unwritten.mean())


def _easy_calls(spec: Spec, convention: Convention) -> Calls | None:
    if not (cases := spec.smoke_cases()):
        return None
    if convention.holds:
        cases = cases[cases.words[0] == cases.words[0, 0]]
    if spec.op.sizes:
        return Calls.one(cases)
    length = convention.lanes or (convention.width(spec.op) if convention.most_cases else _LENGTH)
    drawn = random_words(0, 11, -(-64 // length) * length) % len(cases)
    return Calls.aligned(cases[drawn], length)
