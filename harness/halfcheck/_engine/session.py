"""One run: every operation on every backend, and the comparisons between them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations

from halfcheck._backends.backend import Backend, CrashError
from halfcheck._cases.plan import probe_cases
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._engine.check import Check
from halfcheck._engine.compare import Comparison, compare
from halfcheck._engine.constants import check_table
from halfcheck._engine.context import Context
from halfcheck._engine.pool import CancelledError, HangError
from halfcheck._errors import HalfcheckError, UnavailableError
from halfcheck._ops import Op
from halfcheck._oracle import Cases

_OPS_AT_ONCE = 8  # each holds its probe and every backend's results on it


@dataclass
class Outcome:
    evidence: list[Evidence] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    interrupted: bool = False


def judge(
    context: Context, backends: list[Backend], ops: list[Op], against: Backend | None = None
) -> Outcome:
    """Ctrl-C ends the workers, and gives back what was found until then."""
    tables = [_OpRun(context, op, [b for b in backends if op in b.ops], against) for op in ops]
    tables = [table for table in tables if table.evidence]
    outcome = Outcome()
    threads = ThreadPoolExecutor(min(context.settings.jobs + 1, _OPS_AT_ONCE))
    try:
        with context.progress("operations", len(tables)) as advance:
            for _ in threads.map(_OpRun.run, tables):
                advance(1)
    except KeyboardInterrupt:
        outcome.interrupted = True
    finally:
        context.close()
        threads.shutdown(cancel_futures=True)
    for backend in backends:
        outcome.evidence += [t.evidence[backend.name] for t in tables if backend.name in t.evidence]
    outcome.comparisons = [each for table in tables for each in table.comparisons]
    return outcome


class _OpRun:
    def __init__(self, context: Context, op: Op, backends: list[Backend], against: Backend | None):
        self._context, self._op, self._backends, self._against = context, op, backends, against
        self.evidence = {backend.name: self._before_running(backend) for backend in backends}
        self.comparisons: list[Comparison] = []

    def _before_running(self, backend: Backend) -> Evidence:
        name, against = self._op.name, self._against
        evidence = Evidence(
            backend.name, self._op, backend.claims[name], reproducer=backend.command
        )
        evidence.error, evidence.skipped = backend.errors.get(name, ""), backend.skipped
        if name in backend.missing:
            evidence.skipped = "missing: the code has none of its own"
        elif against and name not in against.recipes:
            evidence.skipped = f"missing: {against.name} has no such operation to compare with"
        if not (evidence.error or evidence.skipped):
            evidence.unfinished = "the run was interrupted"
        return evidence

    def run(self) -> None:
        probes: dict[object, Cases] = {}
        checks = []
        with suppress(CancelledError):
            for backend in self._backends:
                if self.evidence[backend.name].unfinished:
                    checks += self._check(backend, probes)
            for first, second in combinations(checks, 2):
                if first.outputs.cases is second.outputs.cases:
                    with suppress(CrashError, HangError):  # it ran a moment ago, so it is erratic
                        self.comparisons.append(compare(self._context, first, second))

    def _check(self, backend: Backend, probes: dict[object, Cases]) -> list[Check]:
        """The check, if it went well enough to be compared with others."""
        op, evidence = self._op, self.evidence[backend.name]
        try:
            if op.is_table:
                check_table(self._context, backend, evidence)
                evidence.unfinished = ""
                return []
            check = Check(self._context, backend, op, self._against)
            evidence = self.evidence[backend.name] = check.evidence
            key = (check.claim.n_range, check.claim.d_range) if op.is_division else None
            if key not in probes:
                probes[key] = probe_cases(op, check.claim, self._context.settings.seed)
            check.run(probes[key])
        except UnavailableError as error:
            evidence.skipped, evidence.unfinished = str(error), ""
        except (HalfcheckError, CrashError, HangError) as error:
            evidence.error, evidence.unfinished = str(error) or "it hung", ""
        else:
            return [] if backend.sanitized else [check]
        return []
