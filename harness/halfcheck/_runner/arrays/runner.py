"""Making a batch of calls, so that a crash or a hang is narrowed to one of them."""

from halfcheck._cases import editions
from halfcheck._core.ops import Op
from halfcheck._diagnosis.causes import CRASH, NOT_A_VALUE, TIMEOUT
from halfcheck._diagnosis.evidence import Array, Incident
from halfcheck._errors import HalfcheckError
from halfcheck._runner import tasks
from halfcheck._runner.arrays.shrinking import shrunk
from halfcheck._runner.arrays.spelling import spell
from halfcheck._runner.guard import Guard
from halfcheck._runner.pool import HangError
from halfcheck._targets.arrays.calls import Calls, Returned
from halfcheck._targets.backend import CrashError, NoValueError, WrongSizeError

_FAILURES = (CrashError, HangError, WrongSizeError)
_PIECES = 16
_MOST_CRASHES = 8


def array_of(op: Op, call: Calls, index: int | None) -> Array:
    x, y = call.offsets[:, 0].tolist()
    return Array(spell(op, call.cases), call.cases.shape[1], index, (x, y))


class Runner:
    def __init__(self, op: Op, guard: Guard, compiles: bool) -> None:
        """`compiles`: a new length may take as long as a first call."""
        self._op, self._guard, self._more = op, guard, guard.first_call_seconds * compiles
        self.crashes: list[Incident] = []
        self.stopped = False

    def run(self, calls: Calls) -> Returned:
        return self._guard.call(tasks.run_calls, calls.cases.shape[1], calls, more=self._more)

    def attempt(self, calls: Calls) -> Returned | None:
        try:
            return self.run(calls)
        except _FAILURES:
            return None

    def survivors(self, calls: Calls) -> tuple[Calls, Returned] | None:
        """After a crash, the calls like that one are left out."""
        while len(calls):
            if returned := self.attempt(calls):
                return calls, returned
            if (first := self._first_failing(calls)) is None:
                raise HalfcheckError("it crashed among many arrays, but not again on any one")
            is_misaligned = calls.is_misaligned.copy()
            alike = is_misaligned if is_misaligned[first] else calls.counts == calls.counts[first]
            if len(self.crashes) > _MOST_CRASHES or self.crashes[-1].cause == TIMEOUT.name:
                alike[first:] = self.stopped = True
            calls = calls.take(~alike)
        return None

    def _first_failing(self, calls: Calls) -> int | None:
        if len(calls) == 1:
            try:
                self.run(calls)
            except _FAILURES as error:
                first = [calls.cases[:, :1]]
                calls = shrunk(calls, None, first, lambda simpler: not self.attempt(simpler), 1)
                self.crashes.append(self._incident(calls, error))
                return 0
            return None
        step = -(-len(calls) // _PIECES)
        for start in range(0, len(calls), step):
            piece = calls.take(slice(start, start + step))
            if (step == 1 or not self.attempt(piece)) and (
                found := self._first_failing(piece)
            ) is not None:
                return start + found
        return None

    def _incident(self, call: Calls, error: Exception) -> Incident:
        cause, detail = (
            (TIMEOUT, "no answer (see --timeout)")
            if isinstance(error, HangError)
            else (NOT_A_VALUE if isinstance(error, NoValueError) else CRASH, str(error))
        )
        array = array_of(self._op, call, None)
        if any(array.offsets):
            detail += ", on arrays that are not aligned; if they must be, say so with --align"
        if not array.length:
            detail += ", on an empty array"
        return Incident(cause.name, (), detail, edition=editions.ARRAYS, array=array)
