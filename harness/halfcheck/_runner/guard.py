"""Running one operation so that a crash or a hang is narrowed to a single input."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from halfcheck._cases.parts import Block, Part, cut, is_long_row, stretches
from halfcheck._core.arrays import Cases, Mask, Results, bits_type
from halfcheck._core.causes import Severity
from halfcheck._core.ops import Op
from halfcheck._core.tally import Counts
from halfcheck._diagnosis.causes import CRASH, NOT_A_VALUE, TIMEOUT
from halfcheck._diagnosis.evidence import Incident
from halfcheck._errors import HalfcheckError
from halfcheck._oracle import Job, Judge, specified
from halfcheck._runner import failures, tasks
from halfcheck._runner.failures import Failures
from halfcheck._runner.pool import HangError, Pool, Worker
from halfcheck._targets.backend import CrashError, ExitError, FatalError, GpuError, NoValueError

T = TypeVar("T")
_LOAD_SECONDS = 300.0
_NARROWING_SECONDS = 0.25
_MOST_ALLOWANCE_SECONDS = 20.0
_PIECES = 16  # Each level of narrowing costs a process, so there are few levels.
_LISTABLE = 1 << 16
_LONE_CASES = 64
_GROUP_PROBES = 3
FEW_FAILURES = 3
STOPPED = "it stopped at a hang, or after too many inputs that gave no result"


@dataclass
class Outputs:
    cases: Cases
    got: Results
    ran: Mask
    failed: Mask  # a case is neither if it was never reached

    @classmethod
    def blank(cls, op: Op, cases: Cases) -> "Outputs":
        count = cases.shape[1]
        got = np.zeros(count, bits_type(op.result))
        return cls(cases, got, np.zeros(count, np.bool_), np.zeros(count, np.bool_))

    def only(self, chosen: Mask) -> "Outputs":
        if chosen.all():
            return self
        cases = self.cases.compress(chosen, axis=1)
        return Outputs(cases, self.got[chosen], self.ran[chosen], self.failed[chosen])

    def tally(self, job: Job, expected: Results | None = None) -> Counts:
        """Failed cases count as checked here; their findings are incidents."""
        good, judge = self.only(self.ran), Judge.of(job)
        if expected is None:
            tally = judge.cases(good.cases, good.got).tally()
        else:
            tally = judge.against(good.cases, good.got, expected[self.ran]).tally()
        tally.checked += int(np.count_nonzero(self.failed))
        if job.op.held and self.failed.any():
            held = np.unique(self.cases[0, self.failed])
            counted = good.only(np.isin(good.cases[0], held)).tally(job)
            tally.groups += len(held) - counted.groups
            tally.wrong_groups += len(held) - counted.wrong_groups
        return tally


def _cost_of(error: Exception) -> int:
    if isinstance(error, HangError):
        return failures.HANG_COST
    if isinstance(error, GpuError):
        return failures.DEAD_GPU_CONTEXT_COST
    if isinstance(error, FatalError | ExitError):
        return failures.DEAD_PROCESS_COST
    return failures.EXCEPTION_COST


class Guard:
    """Slow code is never accused: a batch that is late is only split, down to one case."""

    def __init__(
        self,
        pool: Pool,
        code: tasks.Code,
        job: Job | None,
        timeout: float,
        most_failures: int | None = None,
    ) -> None:
        """Without a job, every case is taken to have a specified result."""
        self.pool, self.code, self._job, self._timeout = pool, code, job, timeout
        self.failures = Failures(most_failures)
        self.seconds_per_case = 0.0
        self._largest_batch = 0

    @property
    def incidents(self) -> dict[tuple[int, ...], Incident]:
        return self.failures.incidents

    @property
    def stopped(self) -> bool:
        return self.failures.are_too_many

    def call(
        self,
        task: Callable[..., T],
        size: int,
        *arguments: Any,
        patient: bool = True,
        more: float = 0,
    ) -> T:
        """`more` is seconds beyond those that the size earns."""
        limit = self._timeout if patient else min(_NARROWING_SECONDS, self._timeout)
        limit += more + min(4 * size * self.seconds_per_case, _MOST_ALLOWANCE_SECONDS)
        with self.pool.worker() as worker:
            if self.code not in worker.loaded and not self._start(worker):
                limit += self.first_call_seconds
            start = time.monotonic()
            try:
                answer = worker.call(limit, task, self.code, *arguments)
            except HangError:
                if size > _LISTABLE:  # it may only be slower here than where it was timed
                    self._largest_batch, self.seconds_per_case = 0, limit / size
                raise
        seconds = time.monotonic() - start
        if size >= 1024 and (size >= self._largest_batch or seconds > _NARROWING_SECONDS):
            self._largest_batch, self.seconds_per_case = size, seconds / size
        return answer

    @property
    def first_call_seconds(self) -> float:
        """A first call may fill a table or compile a kernel."""
        return max(12 * self._timeout, 10)

    def _start(self, worker: Worker) -> bool:
        """Load the code. Returns whether its first call is made too, on a case that it can do."""
        case = self.pool.answered.get(self.code.own)
        try:
            worker.call(_LOAD_SECONDS, tasks.load, self.code)
            if case is not None:
                worker.call(self.first_call_seconds, tasks.evaluate, self.code, case)
        except (CrashError, HangError) as error:
            raise HalfcheckError(f"loading it failed: {str(error) or 'it hung'}") from None
        worker.loaded.add(self.code)
        return case is not None

    def evaluate(self, cases: Cases) -> Outputs:
        outputs, start = Outputs.blank(self.code.op, cases), 0
        # One case at a time at first, so that only a first call ever waits a first call's time.
        while self.code.own not in self.pool.answered and start < min(cases.shape[1], _LONE_CASES):
            self._evaluate(outputs, start, start + 1, patient=True)
            start += 1
        self._evaluate(outputs, start, cases.shape[1], patient=True)
        return outputs

    def _evaluate(self, into: Outputs, start: int, stop: int, patient: bool) -> bool:
        """Returns whether any case failed."""
        if start >= stop or self.stopped:
            return False
        chosen: slice | NDArray[np.intp] = slice(start, stop)
        has_known = False
        if self.incidents and (known := self.failures.among(into.cases[:, chosen])).any():
            into.failed[chosen] |= known
            chosen, has_known = start + np.flatnonzero(~known), True
        cases, single = into.cases[:, chosen], stop - start == 1
        if not cases.shape[1]:
            return True
        try:
            got = self.call(tasks.evaluate, cases.shape[1], cases, patient=patient or single)
        except (CrashError, HangError) as error:
            if single:
                into.failed[start] = True
                self._record(cases, error, into.cases)
                return True
            step = -(-(stop - start) // _PIECES)
            found = [
                self._evaluate(into, i, min(i + step, stop), False)
                for i in range(start, stop, step)
            ]
            return self._confirmed(any(found), error)
        into.got[chosen], into.ran[chosen] = got, True
        self.pool.answered.setdefault(self.code.own, cases[:, :1].copy())
        return has_known

    def _confirmed(self, found: bool, error: Exception) -> bool:
        if isinstance(error, CrashError) and not found and not self.stopped:
            raise HalfcheckError(f"it crashed ({error}), but not again on any one input")
        return found

    def _record(self, failing: Cases, error: Exception, batch: Cases) -> None:
        case, op = tuple(failing[:, 0].tolist()), self.code.op
        cause, detail = (NOT_A_VALUE if isinstance(error, NoValueError) else CRASH).name, str(error)
        if isinstance(error, HangError):
            cause, detail = TIMEOUT.name, f"no answer in {self._timeout:g} s (see --timeout)"
        claimed = not self._job or specified(op, self._job.chain[0], failing)[0]
        severity: Severity = "violation" if claimed else "unspecified"
        incident = Incident(cause, case, detail, severity=severity, cost=_cost_of(error))
        if op.held and isinstance(error, CrashError) and self._fails_throughout(case, batch):
            incident = replace(incident, is_of_group=True, cost=incident.cost * (1 + _GROUP_PROBES))
        self.failures.add([incident])

    def _fails_throughout(self, case: tuple[int, ...], batch: Cases) -> bool:
        """Whether it fails for every numerator, as when the set-up for a divisor crashes."""
        group = batch[:, batch[0] == case[0]]
        if group.shape[1] <= _GROUP_PROBES or group[1, 0] != case[1]:
            return False
        for index in np.linspace(1, group.shape[1] - 1, _GROUP_PROBES).astype(int):
            with suppress(CrashError, HangError):
                self.call(tasks.evaluate, 1, group[:, [index]])
                return False
        return True

    def sweep(self, job: Job, part: Part, patient: bool = True) -> tuple[Counts, bool]:
        """The tally, and whether any case failed."""
        if self.stopped:
            return Counts(), False
        if self.incidents and self._is_failed_group(job, part):
            return Counts(), True
        try:
            return self.call(tasks.sweep, part.size, job, part, patient=patient), False
        except (CrashError, HangError) as error:
            tally, found = self._narrow(job, part)
            return tally, self._confirmed(found, error)

    def _is_failed_group(self, job: Job, part: Part) -> bool:
        if not (isinstance(part, Block) and part.rows and part.rows.count == 1):
            return False
        return self.failures.has_group(int(part.rows.values(job.seed)[0]))

    def sweep_in_calls(self, job: Job, part: Part, size: int) -> Counts:
        """Each of about `size` cases."""
        tally = Counts()
        for piece in cut(part, size):
            if is_long_row(piece, size):
                each = (self.sweep(job, some)[0] for some in stretches(piece, size))
                tally.add(tasks.of_one_row(job, each))
            else:
                tally.add(self.sweep(job, piece)[0])
        return tally

    def _narrow(self, job: Job, part: Part) -> tuple[Counts, bool]:
        size = -(-part.size // _PIECES)
        pieces = list(stretches(part, size)) if is_long_row(part, size) else cut(part, size)
        if part.size > _LISTABLE and len(pieces) > 1:
            tallies, found = zip(*(self.sweep(job, piece, False) for piece in pieces), strict=True)
            if is_long_row(part, size):
                return tasks.of_one_row(job, tallies), any(found)
            return reduce(Counts.add, tallies), any(found)
        outputs, expected = self.evaluate(part.cases(job)), None
        if other := self.code.recipes[1:]:
            code = self.code._replace(recipes=other)
            expected = Guard(self.pool, code, job, self._timeout).evaluate(outputs.cases).got
        tally = outputs.tally(job, expected)
        if not getattr(part, "whole_rows", True):
            tally.groups = tally.wrong_groups = 0
        return tally, bool(outputs.failed.any())
