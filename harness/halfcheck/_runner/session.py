"""One run: every operation on every backend, and the comparisons between them."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import combinations

from halfcheck._cases.editions import took_any_spelling
from halfcheck._cases.plan import EdgeCases
from halfcheck._core.claims import Claim
from halfcheck._core.ops import Op
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._errors import HalfcheckError, UnavailableError
from halfcheck._runner import reduction, work
from halfcheck._runner.check import Check, MisreadError
from halfcheck._runner.compare import Comparison, compare
from halfcheck._runner.context import Context
from halfcheck._runner.long_runs.estimate import Planned, announce
from halfcheck._runner.pool import CancelledError, HangError
from halfcheck._targets.backend import Backend, CrashError

_OPS_AT_ONCE = 8  # each holds its edge cases and every backend's results on it


@dataclass
class Observations:
    evidence: list[Evidence] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    interrupted: bool = False


def judge(
    context: Context, backends: list[Backend], ops: list[Op], against: Backend | None = None
) -> Observations:
    """Ctrl-C ends the workers, and gives back what was found until then."""
    tables = [_OpRun(context, op, [b for b in backends if op in b.ops], against) for op in ops]
    tables = [table for table in tables if table.evidence]
    seen = Observations()
    threads = ThreadPoolExecutor(min(context.settings.jobs + 1, _OPS_AT_ONCE))
    try:
        by_name = {backend.name: backend for backend in backends}
        planned = [Planned(w, by_name[name], t.op) for t in tables for name, w in t.work.items()]
        announce(context, planned, against)
        with context.progress("in all", sum(sum(t.work.values()) for t in tables)) as advance:
            list(threads.map(lambda table: table.run(advance), tables))
    except KeyboardInterrupt:
        seen.interrupted = True
    finally:
        context.close()
        threads.shutdown(cancel_futures=True)
    for backend in backends:
        seen.evidence += [t.evidence[backend.name] for t in tables if backend.name in t.evidence]
    seen.comparisons = [each for table in tables for each in table.comparisons]
    return seen


class _OpRun:
    def __init__(self, context: Context, op: Op, backends: list[Backend], against: Backend | None):
        self._context, self.op, self._backends, self._against = context, op, backends, against
        self.evidence = {backend.name: self._before_running(backend) for backend in backends}
        self.comparisons: list[Comparison] = []
        self.work = dict.fromkeys((b.name for b in backends if self.evidence[b.name].unfinished), 0)
        for backend in (backend for backend in backends if backend.name in self.work):
            with suppress(HalfcheckError):  # the check will meet it too, and tell
                self.work[backend.name] = work.of_check(context.settings, backend, op, against)

    def _before_running(self, backend: Backend) -> Evidence:
        name, against = self.op.name, self._against
        evidence = Evidence(backend.name, self.op, backend.claims[name], reproducer=backend.command)
        evidence.error, evidence.skipped = backend.errors.get(name, ""), backend.skipped
        if name in backend.unbuilt:
            evidence.skip_as_missing(backend.missing[name])
        elif name in backend.missing:
            evidence.skip_as_missing("the code has none of its own")
        elif against and name not in against.recipes:
            evidence.skip_as_missing(f"{against.name} has no such operation to compare with")
        if not (evidence.error or evidence.skipped):
            evidence.unfinished = "the run was interrupted"
        evidence.reread = took_any_spelling(name) and bool(backend.spellings)
        return evidence

    def run(self, advance: Callable[[int], None]) -> None:
        edge_cases_by_domain: dict[Claim, EdgeCases] = {}
        checks, subjects = [], []
        with suppress(CancelledError):
            for backend in self._backends:
                if self.evidence[backend.name].unfinished:
                    meter = work.Meter(self.work[backend.name], advance)
                    if self.op.is_reduction:
                        subjects += self._audit(backend, meter)
                    else:
                        checks += self._check(backend, edge_cases_by_domain, meter)
                    meter.finish()
            self.comparisons += reduction.comparisons(subjects)
            for first, second in combinations(checks, 2):
                results = (check.outputs.got[check.outputs.ran] for check in (first, second))
                is_fair = first.edge_cases is second.edge_cases and not self.op.family.is_random(
                    self.op
                )
                if is_fair and self.op.family.are_comparable(*results):
                    with suppress(CrashError, HangError):  # it ran a moment ago, so it is erratic
                        self.comparisons.append(compare(self._context, first, second, len(checks)))

    def _audit(self, backend: Backend, meter: work.Meter) -> list[reduction.Subject]:
        evidence = self.evidence[backend.name]
        with _failures_into(evidence, backend):
            subject = reduction.Subject(self._context, backend, evidence, meter, self._against)
            reduction.audit(subject, self._against)
            return [subject]
        return []

    def _check(
        self, backend: Backend, edge_cases_by_domain: dict[Claim, EdgeCases], meter: work.Meter
    ) -> list[Check]:
        """The check, if it went well enough to be compared with others."""
        if not self.op.inputs:
            with _failures_into(self.evidence[backend.name], backend):
                self.op.family.check_members(self._context, backend, self.evidence[backend.name])
                self.evidence[backend.name].unfinished = ""
            return []
        blank, checks, warnings = self.evidence[backend.name], [], []
        try:
            for spelling in backend.spellings.get(self.op.name) or [""]:
                with _failures_into(blank, backend):
                    checks.append(Check(self._context, backend, self.op, self._against, spelling))
                    checks[-1].meter = meter
                    if warning := self._run(checks[-1], edge_cases_by_domain):
                        checks.pop()
                        warnings.append(warning)
        finally:  # also when interrupted, to keep what was found
            if checks:
                first, *others = (check.evidence for check in checks)
                self.evidence[backend.name], first.other_spellings = first, others
            elif warnings:
                blank.skip_as_missing("it moves raw bits")
                blank.unfinished = ""
            self.evidence[backend.name].warnings += warnings
        evidence = self.evidence[backend.name]
        return [] if backend.sanitized or evidence.error or evidence.skipped else checks[:1]

    def _run(self, check: Check, edge_cases_by_domain: dict[Claim, EdgeCases]) -> str:
        """Returns a warning if the spelling turns out to mean something else."""
        op, domain = self.op, check.job.domain
        try:
            with _failures_into(check.evidence, check.backend):
                if domain not in edge_cases_by_domain:
                    edge_cases_by_domain[domain] = op.family.edge_cases(
                        op, domain, self._context.settings.seed
                    )
                check.run(edge_cases_by_domain[domain])
        except MisreadError as warning:
            return str(warning)
        return ""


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
