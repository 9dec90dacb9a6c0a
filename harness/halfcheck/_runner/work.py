"""How much work a check is, so that progress can follow it. The unit is about a nanosecond."""

from collections.abc import Callable
from threading import Lock

from halfcheck._cases.parts import Part, Scatter
from halfcheck._cases.plan import Plan, plan
from halfcheck._core.ops import Op
from halfcheck._runner.context import Settings
from halfcheck._targets.backend import Backend

_EDGE_CASES = 20_000_000
_REDUCTION = 3_000_000_000
_SCATTERED, _IN_A_ROW = 25, 2  # for each case
FLAGS = 40  # for each case
_SLOWER, _GPU_FASTER = 8, 1000


def is_slow(settings: Settings, backend: Backend, against: Backend | None) -> bool:
    any_slow = backend.slow or bool(against and against.slow)
    return any_slow and settings.depth_for(backend) in ("quick", "standard")


def plan_for(settings: Settings, backend: Backend, op: Op, against: Backend | None) -> Plan:
    edge_cases_only = backend.case_limit or (against and against.case_limit)
    depth = "quick" if edge_cases_only else settings.depth_for(backend)
    return plan(op, backend.claims[op.name], depth, is_slow(settings, backend, against))


def of_part(backend: Backend, part: Part) -> int:
    work = part.size * (_SCATTERED if isinstance(part, Scatter) else _IN_A_ROW)
    return work // _GPU_FASTER if backend.on_gpu else work * (_SLOWER if backend.slow else 1)


def of_check(settings: Settings, backend: Backend, op: Op, against: Backend | None) -> int:
    if op.is_reduction:
        return _REDUCTION
    parts = plan_for(settings, backend, op, against).parts if op.inputs else ()
    work = _EDGE_CASES + sum(of_part(backend, settings.share_of(part)) for part in parts)
    if op.name in backend.flags and op.family.has_fast_flags:
        work += FLAGS * sum(settings.share_of(part).size for part in parts)
    if parts and op.held and op.result.bits == 32 and not (backend.slow or backend.on_gpu):
        work += _IN_A_ROW << 32  # a held value that fails is tried with all of the other
    return work * max(len(backend.spellings.get(op.name, ())), 1)


class Meter:
    """Passes on the work of one check, and in the end exactly as much as was expected."""

    def __init__(
        self, expected: int = 0, advance: Callable[[int], None] = lambda done: None
    ) -> None:
        self._left, self._advance, self._lock = expected, advance, Lock()
        self._expected = expected

    def add(self, done: int) -> None:
        with self._lock:
            done = min(done, self._left)
            self._left -= done
            self._advance(done)

    def add_share(self, share: float) -> None:
        self.add(int(share * self._expected))

    def finish(self) -> None:
        self.add(self._left)
