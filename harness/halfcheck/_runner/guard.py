"""Running one operation so that a crash or a hang is narrowed to a single input."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from halfcheck._core.arrays import Indices, Mask
from halfcheck._core.batch import Batch
from halfcheck._core.causes import Cause, Severity
from halfcheck._core.checker import Checker
from halfcheck._core.common_causes import CRASH, NOT_A_VALUE, TIMEOUT
from halfcheck._core.counts import Counts
from halfcheck._core.function import CrashError, ExitError, FatalError, GpuError, NoValueError
from halfcheck._core.inputs import InputSet
from halfcheck._core.ops import Op
from halfcheck._core.spec import Spec
from halfcheck._errors import HalfcheckError
from halfcheck._runner import failures, tasks
from halfcheck._runner.attempt import Attempt
from halfcheck._runner.failures import Failure, Failures
from halfcheck._runner.pool import Answered, HangError, Pool, Worker

T = TypeVar("T")
_LOAD_SECONDS = 300.0
_NARROWING_SECONDS = 0.25
_MOST_ALLOWANCE_SECONDS = 20.0
_PIECES = 16  # Each level of narrowing costs a process, so there are few levels.
_LISTABLE = 1 << 16
_LONE_CASES = 64
_GROUP_PROBES = 3
FEW_FAILURES = 3
_REFUSAL = re.compile(r"\w*(Error|Exception)\b|java\.lang\.(IllegalArgument|UnsupportedOperation)")
_ASSERTION = re.compile(r"\bAssertion\b.* failed|\bwhat\(\)")
STOPPED = "it stopped at a hang, or after too many inputs that gave no result"


def cause_of(error: Exception) -> Cause:
    if isinstance(error, HangError):
        return TIMEOUT
    return NOT_A_VALUE if isinstance(error, NoValueError) else CRASH


def is_refusal(op: Op, error: Exception) -> bool:
    """A function that raises on a call of few rows has refused the shape, which harms no result.

    So has a compiled kernel that asserts or throws.
    """
    if op.sizes and isinstance(error, FatalError):
        return not isinstance(error, GpuError) and bool(_ASSERTION.search(str(error)))
    if op.sizes:
        return isinstance(error, CrashError) and not isinstance(error, NoValueError)
    return op.takes_rows and bool(_REFUSAL.match(str(error)))


def _cost_of(op: Op, error: Exception) -> int:
    if isinstance(error, HangError):
        return failures.HANG_COST
    if isinstance(error, GpuError):
        return failures.DEAD_GPU_CONTEXT_COST
    has_died = isinstance(error, FatalError | ExitError)
    if op.takes_rows:  # Rows take long to narrow.
        return failures.DEAD_PROCESS_ON_ROWS_COST if has_died else failures.DEAD_PROCESS_COST
    return failures.DEAD_PROCESS_COST if has_died else failures.EXCEPTION_COST


@dataclass
class _Gathered:
    """What has come of some cases so far."""

    inputs: Batch
    failed: Mask
    parts: list[tuple[Indices, Batch]] = field(default_factory=list)


class Guard:
    """Slow code is never accused: a batch that is late is only split, down to one case."""

    def __init__(
        self,
        pool: Pool,
        code: tasks.Code,
        spec: Spec | None,
        timeout: float,
        most_failures: int | None = None,
    ) -> None:
        """Without a spec, every case is taken to have a specified result."""
        self.pool, self.code, self.spec, self._timeout = pool, code, spec, timeout
        self.failures = Failures(most_failures)
        self.seconds_per_case = 0.0
        self.busy_seconds = 0.0  # Its calls have taken so long, not counting waits for a worker.
        self._largest_batch = 0

    @property
    def stopped(self) -> bool:
        return self.failures.are_too_many

    @property
    def first_call_seconds(self) -> float:
        """A first call may fill a table or compile a kernel."""
        return max(12 * self._timeout, 10)

    def call(
        self,
        task: Callable[..., T],
        size: int,
        *arguments: Any,
        patient: bool = True,
        more: float = 0,
    ) -> T:
        """Run a task on `size` cases. It may take `more` seconds beyond those that they earn."""
        limit = self._timeout if patient else min(_NARROWING_SECONDS, self._timeout)
        limit += more + min(4 * size * self.seconds_per_case, _MOST_ALLOWANCE_SECONDS)
        if self.code.op.is_always_padded and (first := self.pool.answered.get(self.code.own)):
            limit += 4 * first.seconds  # One case takes as long as a whole call.
        convention = self.code.bindings[0].convention
        if self.code.op.sizes and convention and convention.effort == "python":
            limit += self.first_call_seconds  # Each shape may be compiled anew.
        with self.pool.worker(self.code) as worker:
            if self.code not in worker.loaded and not self._start(worker):
                limit += self.first_call_seconds
            start = time.monotonic()
            try:
                answer = worker.call(limit, task, self.code, *arguments)
            except HangError:
                if size > _LISTABLE:  # It may only be slower here than where it was timed.
                    self._largest_batch, self.seconds_per_case = 0, limit / size
                raise
        seconds = time.monotonic() - start
        self.busy_seconds += seconds
        if size >= 1024 and (size >= self._largest_batch or seconds > _NARROWING_SECONDS):
            self._largest_batch, self.seconds_per_case = size, seconds / size
        if task is tasks.evaluate and self.code.own not in self.pool.answered:
            self.pool.answered[self.code.own] = Answered(arguments[0][[0]], seconds)
        return answer

    def _start(self, worker: Worker) -> bool:
        """Load the code. Returns whether its first call is made too, on a case that it can do."""
        answered = self.pool.answered.get(self.code.own)
        try:
            worker.call(_LOAD_SECONDS, tasks.load, self.code)
            if answered:
                worker.call(self.first_call_seconds, tasks.evaluate, self.code, answered.case)
        except (CrashError, HangError) as error:
            raise HalfcheckError(f"loading it failed: {str(error) or 'it hung'}") from None
        worker.loaded.add(self.code)
        return answered is not None

    def evaluate(self, inputs: Batch) -> Attempt:
        found, start = _Gathered(inputs, np.zeros(len(inputs), np.bool_)), 0
        # One case at a time at first, so that only a first call ever waits a first call's time.
        while self.code.own not in self.pool.answered and start < min(len(inputs), _LONE_CASES):
            self._evaluate(found, start, start + 1, patient=True)
            start += 1
        if 0 < start < len(inputs) and not found.failed.any():
            found.parts, start = [], 0  # A result may depend on the case's place in its call.
        self._evaluate(found, start, len(inputs), patient=True)
        return Attempt.assembled(self.code.op, inputs, found.parts, found.failed)

    def _evaluate(self, into: _Gathered, start: int, stop: int, patient: bool) -> bool:
        """Returns whether any case failed."""
        if start >= stop or self.stopped:
            return False
        inputs, indices, is_single = (
            into.inputs[start:stop],
            np.arange(start, stop),
            stop - start == 1,
        )
        if self.failures:
            known = self.failures.among(inputs)
            into.failed[start:stop] |= known
            inputs, indices = inputs[~known], indices[~known]
        if not len(inputs):
            return True
        try:
            outputs = self.call(tasks.evaluate, len(inputs), inputs, patient=patient or is_single)
        except (CrashError, HangError) as error:
            if is_single:
                into.failed[start] = True
                self._record(inputs, error, into.inputs)
                return True
            step = -(-(stop - start) // _PIECES)
            found = [
                self._evaluate(into, i, min(i + step, stop), False)
                for i in range(start, stop, step)
            ]
            return self._confirmed(any(found), error)
        into.parts.append((indices, outputs))
        return len(indices) < stop - start

    def _confirmed(self, found: bool, error: Exception) -> bool:
        if isinstance(error, CrashError) and not found and not self.stopped:
            raise HalfcheckError(f"it crashed ({error}), but not again on any one input")
        return found

    def _record(self, case: Batch, error: Exception, batch: Batch) -> None:
        op, detail = self.code.op, str(error)
        if isinstance(error, HangError):
            detail = f"no answer in {self._timeout:g} s (see --timeout)"
        is_promised = not self.spec or self.spec.is_specified(case)[0]
        severity: Severity = "violation" if is_promised else "unspecified"
        failure = Failure(cause_of(error).name, detail, case.case(0), severity, _cost_of(op, error))
        if (
            op.held
            and isinstance(error, CrashError)
            and self._fails_throughout(failure.case, batch)
        ):
            failure = replace(failure, is_of_group=True, cost=failure.cost * (1 + _GROUP_PROBES))
        self.failures.add([failure])

    def _fails_throughout(self, case: tuple[int, ...], batch: Batch) -> bool:
        """Whether it fails for every numerator, as when the set-up for a divisor crashes."""
        group = batch[batch.words[0] == case[0]]
        if len(group) <= _GROUP_PROBES or group.case(0) != case:
            return False
        for index in np.linspace(1, len(group) - 1, _GROUP_PROBES).astype(int).tolist():
            with suppress(CrashError, HangError):
                self.call(tasks.evaluate, 1, group[[index]])
                return False
        return True

    def sweep_in_calls(
        self, checker: Checker, piece: InputSet, size: int, more: float = 0
    ) -> Counts:
        """Sweep in calls of about `size` cases. Each case may take `more` seconds than usual."""
        pieces = piece.cut(size)
        if len(pieces) < 2:
            return self.sweep(checker, piece, more=more * piece.size)[0]
        return piece.total(self.sweep_in_calls(checker, each, size, more) for each in pieces)

    def sweep(
        self, checker: Checker, piece: InputSet, patient: bool = True, more: float = 0
    ) -> tuple[Counts, bool]:
        """Return the counts, and whether any case failed."""
        if self.stopped:
            return Counts(), False
        if (
            self.failures
            and (held := piece.held_value) is not None
            and self.failures.has_group(held)
        ):
            return Counts(), True
        try:
            return self.call(
                tasks.sweep, piece.size, checker, piece, patient=patient, more=more
            ), False
        except (CrashError, HangError) as error:
            counts, found = self._narrow(checker, piece)
            return counts, self._confirmed(found, error)

    def _narrow(self, checker: Checker, piece: InputSet) -> tuple[Counts, bool]:
        pieces = piece.cut(-(-piece.size // _PIECES)) if piece.size > _LISTABLE else []
        if len(pieces) > 1:
            counts, found = zip(*(self.sweep(checker, each, False) for each in pieces), strict=True)
            return piece.total(counts), any(found)
        attempt, other = self.evaluate(piece.batch()), None
        if others := self.code.bindings[1:]:
            guard = Guard(self.pool, self.code._replace(bindings=others), self.spec, self._timeout)
            other = guard.evaluate(attempt.inputs)
            self.failures.add(guard.failures)
        return piece.total([attempt.count(checker, other)]), bool(
            attempt.failed.any() or (other and other.failed.any())
        )
