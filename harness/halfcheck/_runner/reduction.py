"""Running a reduction for its family's audit, and comparing backends on it."""

import time
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from halfcheck._core.arrays import Results, Words, is_nan
from halfcheck._core.ops import Op
from halfcheck._core.reductions import family_of
from halfcheck._diagnosis.evidence import Evidence, Incident
from halfcheck._errors import HalfcheckError
from halfcheck._runner import tasks
from halfcheck._runner.compare import Comparison
from halfcheck._runner.context import Context
from halfcheck._runner.guard import FEW_FAILURES, Guard
from halfcheck._runner.pool import HangError
from halfcheck._runner.work import Meter
from halfcheck._targets.backend import Backend, Binding, CrashError
from halfcheck._targets.reductions.evaluator import ROWS
from halfcheck._targets.wide.recipe import WideBinding

_TASK_SECONDS = 1.0


class NoResultError(Exception):
    """The code can be called, but fails on some rows."""

    def __init__(self, incidents: list[Incident]) -> None:
        self.incidents = incidents


def all_bits_set(op: Op) -> Words:
    """A row of NaNs, in the formats that have one there."""
    masks = np.array([port.format.mask for port in op.inputs], np.uint32)
    return np.repeat(masks, [port.lanes for port in op.inputs])


class Caller:
    """One recipe, called on rows. A call of one row takes as long as one of ROWS."""

    def __init__(self, context: Context, backend: Backend, op: Op, recipe: Binding) -> None:
        pool, code, timeout = (
            context.pool(backend),
            tasks.Code(op, (recipe,)),
            context.settings.timeout,
        )
        zeros = np.zeros((sum(port.lanes for port in op.inputs), 1), np.uint32)
        first = Guard(pool, code, None, timeout)
        try:
            for _ in range(2):  # the first may compile
                start = time.monotonic()
                first.call(tasks.evaluate, 1, zeros, more=first.first_call_seconds)
        except (CrashError, HangError) as error:
            why = str(error) or "no answer (see --timeout)"
            raise HalfcheckError(f"it fails even on zeros, so check the binding: {why}") from None
        seconds = time.monotonic() - start
        pool.answered.setdefault(code, zeros)
        self._guard = Guard(pool, code, None, timeout + 4 * seconds, FEW_FAILURES)
        self._at_once = ROWS * max(int(_TASK_SECONDS / seconds), 1)

    def __call__(self, rows: Words) -> Results:
        got = np.zeros(len(rows), np.uint32)
        for start in range(0, len(rows), self._at_once):
            outputs = self._guard.evaluate(rows[start : start + self._at_once].T)
            if not outputs.ran.all():
                raise NoResultError(list(self._guard.incidents.values()))
            got[start : start + self._at_once] = outputs.got
        return got


class Subject:
    """One reduction of one backend."""

    def __init__(
        self,
        context: Context,
        backend: Backend,
        evidence: Evidence,
        meter: Meter,
        against: Backend | None,
    ) -> None:
        self.op, self.claim, self.evidence = evidence.op, evidence.claim, evidence
        self.backend, self.meter, self.unused = backend, meter, backend.unused.get(self.op.name, ())
        self.settings, self.threads = context.settings, context.threads
        self._context, self._against = context, against
        self.takes_few = bool(backend.case_limit or (against and against.case_limit))
        self.got: Results | None = None  # on all the cases, once the audit has run them

    def caller(self) -> Caller:
        return Caller(self._context, self.backend, self.op, self.backend.recipes[self.op.name])

    def caller_on_values(self) -> Caller | None:
        """Of a function that gets raw bits: the same, given numbers instead."""
        recipe = self.backend.recipes[self.op.name]
        other = recipe.on_values() if isinstance(recipe, WideBinding) else None
        return Caller(self._context, self.backend, self.op, other) if other else None

    def caller_of_other(self) -> Caller | None:
        if not (other := self._against):
            return None
        if self.op not in other.ops:
            raise HalfcheckError("with --against, give --length as an option")
        return Caller(self._context, other, self.op, other.recipes[self.op.name])


def audit(subject: Subject, against: Backend | None) -> None:
    evidence = subject.evidence
    if against:
        evidence.against = against.name
        evidence.reproducer += f" --against {against.name}"
    evidence.unfinished = family_of(subject.op).audit(subject)


def comparisons(subjects: list[Subject]) -> Iterator[Comparison]:
    for first, second in combinations(subjects, 2):
        op, left, right = first.op, first.got, second.got
        is_fair = first.evidence.cases_id == second.evidence.cases_id
        if is_fair and left is not None and right is not None:
            differs = (left != right) & ~(is_nan(op.result, left) & is_nan(op.result, right))
            names = first.backend.name, second.backend.name
            yield Comparison(op.name, names, int(differs.sum()), 0, len(left), False)
