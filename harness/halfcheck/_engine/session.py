"""One run: every operation on every backend, and the comparisons between them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import combinations

from halfcheck._backends.backend import Backend, CrashError
from halfcheck._cases.plan import Probe, probe
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._engine.check import Check, RawBitsError
from halfcheck._engine.compare import Comparison, compare
from halfcheck._engine.constants import check_table
from halfcheck._engine.context import Context
from halfcheck._engine.pool import CancelledError, HangError
from halfcheck._errors import HalfcheckError, UnavailableError
from halfcheck._ops import Op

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
            reason = backend.missing[name]
            is_broken = reason.startswith("build error")
            evidence.skipped = f"missing: {reason if is_broken else 'the code has none of its own'}"
        elif against and name not in against.recipes:
            evidence.skipped = f"missing: {against.name} has no such operation to compare with"
        if not (evidence.error or evidence.skipped):
            evidence.unfinished = "the run was interrupted"
        # Edition 1 took these for a type's own whenever they compiled.
        lenient = self._op.kind in ("convert", "nonzero", "min", "max")
        evidence.reread = lenient and bool(backend.spellings)
        return evidence

    def run(self) -> None:
        probes: dict[object, Probe] = {}
        checks = []
        with suppress(CancelledError):
            for backend in self._backends:
                if self.evidence[backend.name].unfinished:
                    checks += self._check(backend, probes)
            for first, second in combinations(checks, 2):
                if first.probe is second.probe:
                    with suppress(CrashError, HangError):  # it ran a moment ago, so it is erratic
                        self.comparisons.append(compare(self._context, first, second))

    def _check(self, backend: Backend, probes: dict[object, Probe]) -> list[Check]:
        """The check, if it went well enough to be compared with others."""
        if self._op.is_table:
            with _failures_into(self.evidence[backend.name], backend):
                check_table(self._context, backend, self.evidence[backend.name])
                self.evidence[backend.name].unfinished = ""
            return []
        blank, checks, warnings = self.evidence[backend.name], [], []
        try:
            for spelling in backend.spellings.get(self._op.name) or [""]:
                with _failures_into(blank, backend):
                    checks.append(Check(self._context, backend, self._op, self._against, spelling))
                    if not self._run(checks[-1], probes):
                        checks.pop()
                        warnings.append(_takes_bits(self._op, spelling))
        finally:  # also when interrupted, to keep what was found
            if checks:
                first, *others = (check.evidence for check in checks)
                self.evidence[backend.name], first.other_spellings = first, others
            elif warnings:
                blank.skipped, blank.unfinished = "missing: it moves raw bits", ""
            self.evidence[backend.name].warnings += warnings
        evidence = self.evidence[backend.name]
        return [] if backend.sanitized or evidence.error or evidence.skipped else checks[:1]

    def _run(self, check: Check, probes: dict[object, Probe]) -> bool:
        """Returns False if the spelling turns out to be no conversion."""
        op = self._op
        key = (check.claim.n_range, check.claim.d_range) if op.is_division else None
        try:
            with _failures_into(check.evidence, check.backend):
                if key not in probes:
                    probes[key] = probe(op, check.claim, self._context.settings.seed)
                check.run(probes[key])
        except RawBitsError:
            return False
        return True


def _takes_bits(op: Op, spelling: str) -> str:
    if op.to_integer:
        return f"The cast to {op.result.name} gives raw bits, not a number, and was not judged."
    how = "constructor" if spelling.startswith("T") else "assignment"
    return f"The {how} from {op.source.name} takes raw bits, not a number, and was not judged."


@contextmanager
def _failures_into(evidence: Evidence, backend: Backend) -> Iterator[None]:
    try:
        yield
    except (HalfcheckError, CrashError, HangError) as error:
        evidence.unfinished = ""
        if isinstance(error, UnavailableError) and backend.optional:
            evidence.skipped = str(error)
        else:
            evidence.error = str(error) or "it hung (see --timeout)"
