"""Checking one operation of one backend: probe, infer a model, then sweep with it."""

from collections.abc import Callable, Iterable
from concurrent.futures import wait
from dataclasses import replace
from hashlib import sha256
from threading import Lock

import numpy as np

from halfcheck._backends.backend import Backend, CrashError, Results
from halfcheck._cases import plan
from halfcheck._cases.parts import Block, Part, cut
from halfcheck._cases.random import Strata
from halfcheck._diagnosis import observe
from halfcheck._diagnosis.evidence import Evidence, Focus, Incident
from halfcheck._diagnosis.fit import Model, fit
from halfcheck._engine import tasks
from halfcheck._engine.context import Context
from halfcheck._engine.guard import Guard, Outputs
from halfcheck._engine.pool import HangError
from halfcheck._errors import HalfcheckError
from halfcheck._formats import IntFormat
from halfcheck._ops import Op
from halfcheck._oracle import Cases, Tally, compute, library, matches
from halfcheck._oracle.arrays import Mask
from halfcheck._oracle.tally import VIOLATIONS

_TASK_SECONDS = 0.5


class Check:
    def __init__(self, context: Context, backend: Backend, op: Op, against: Backend | None) -> None:
        self.backend, self.op = backend, op
        self._context, self._settings, self._against = context, context.settings, against
        self.claim = backend.claims.get(op.name) or next(iter(backend.claims.values()))
        self.evidence = Evidence(backend.name, op, self.claim, reproducer=backend.command)
        self.job = plan.first_job(op, self.claim, self._settings.seed)
        slow = backend.slow or bool(against and against.slow)
        depth = self._settings.depth_for(backend)
        self.plan = plan.plan(op, self.claim, "quick" if self._case_limit else depth, slow)
        self.bulk = Tally()  # of the plan's parts alone
        self.outputs: Outputs  # on the probe
        self.probe_tally: Tally
        self._guard = self._guard_of(backend)

    @property
    def _case_limit(self) -> int | None:
        """Against the reference, an audit has the whole probe but no more."""
        return self.backend.case_limit or (
            1 << 30 if self._against and self._against.case_limit else None
        )

    def _guard_of(self, *backends: Backend) -> Guard:
        code = tasks.Code(self.op, tuple(backend.recipes[self.op.name] for backend in backends))
        return Guard(self._context.pool(*backends), code, self.job, self._settings.timeout)

    def own_share(self, cases: Cases) -> Mask:
        index, count = self._settings.shard
        return np.asarray(
            cases[0] % count == index - 1 if count > 1 else np.ones(cases.shape[1], bool)
        )

    def infer(self, probe: Cases) -> Model:
        """Run the probe, and fit a model to its results."""
        if self.backend.may_be_unfit:
            self._try_one_call()
        self.outputs = self._run_probe(probe)
        if self.backend.sanitized:
            self._set_aside_undefined()
        behaviours = self.claim.behaviours(self.op)
        if self.backend.thread_rounding and not self.op.is_division:
            behaviours += [b._replace(rounding=self.backend.thread_rounding) for b in behaviours]
        good = self.outputs.only(self.outputs.ran)
        model, self.probe_tally = fit(self.job, behaviours, good.cases, good.got, self._run_more)
        self.evidence.model, self.job = model, model.job
        observe.describe(self.evidence, good.cases, good.got)
        return model

    def run(self, probe: Cases) -> None:
        evidence = self.evidence
        evidence.unfinished = "the run was interrupted"
        evidence.coverage, evidence.exhaustive = self.plan.description, self.plan.exhaustive
        if self._case_limit and probe.shape[1] > self._case_limit:
            evidence.coverage, evidence.exhaustive = "a smaller sample for a slow backend", False
        evidence.cases_id = self._identify(probe)
        self.infer(probe)
        expected = self._expect_from_other()
        if self._guard.stopped:
            self.plan = replace(self.plan, parts=())
        self._tally_probe(expected)
        if self._against:
            incidents, self._guard = (
                self._guard.incidents,
                self._guard_of(self.backend, self._against),
            )
            self._guard.incidents = incidents
        try:
            self._sweep(self.bulk, map(self._settings.share_of, self.plan.parts), "")
        finally:
            evidence.tally.add(self.bulk)
            evidence.incidents += self._guard.incidents.values()
        if self.op.is_division:
            self._focus()
            self._look_outside_claim()
        evidence.unfinished = ""
        if self._guard.stopped:
            evidence.unfinished = "it stopped at the inputs that crashed or hung"
        elif self.op.is_division and self._guard.incidents:
            evidence.exhaustive = False  # the other numerators of those divisors were left

    def _identify(self, probe: Cases) -> str:
        claimed = self.claim.n_range, self.claim.d_range
        if self.evidence.exhaustive:
            return "every input" + f" of {claimed}" * any(claimed) * self.op.is_division
        thinned = np.ascontiguousarray(probe[:, ::97]).tobytes()
        seed = self._settings.seed
        return sha256(repr((self.plan, seed, self._case_limit, thinned)).encode()).hexdigest()[:16]

    def _try_one_call(self) -> None:
        """Code that can't do the easiest case is bound wrongly, and no input is to blame."""
        if self.op.is_division:
            return self._try_call(plan.probe_cases(self.op, self.claim, 0)[:, 20:21].copy())
        one = getattr(self.op.source, "one", 1)
        return self._try_call(np.full((self.op.arity, 1), one, np.uint64))

    def _try_call(self, case: Cases) -> None:
        try:
            self._guard.call(tasks.evaluate, 1, case)
        except (CrashError, HangError) as error:
            hint = " (for a function of single values, add --scalar)" * ("TypeError" in str(error))
            reason = str(error) or f"no answer in {self._settings.timeout:g} s"
            raise HalfcheckError(f"it fails on the very first call: {reason}{hint}") from None

    def _run_probe(self, probe: Cases) -> Outputs:
        """Inputs with no specified result run apart: a crash there is shown, and stops nothing."""
        count = probe.shape[1]
        chosen = np.ones(count, np.bool_)
        if self._case_limit and count > self._case_limit:
            chosen[:] = False
            chosen[np.linspace(0, count - 1, self._case_limit).astype(np.intp)] = True
        specified = np.ones(count, np.bool_)
        if tasks.may_be_unspecified(self.op) and not self.op.is_division:
            specified = compute(self.op, self.job.chain[0], probe)[1]
        if chosen.all() and specified.all():
            return self._guard.evaluate(probe)
        aside = self._guard_of(self.backend)
        outputs = self._guard.evaluate(probe[:, :0])
        outputs = Outputs(
            probe, np.zeros(count, outputs.got.dtype), ~chosen & chosen, ~chosen & chosen
        )
        for guard, mask in ((self._guard, chosen & specified), (aside, chosen & ~specified)):
            if guard is self._guard or not self.backend.sanitized:
                part = guard.evaluate(probe.compress(mask, axis=1))
                outputs.got[mask], outputs.ran[mask], outputs.failed[mask] = (
                    part.got,
                    part.ran,
                    part.failed,
                )
        self.evidence.incidents += aside.incidents.values()
        self.evidence.exhaustive &= bool((outputs.ran | outputs.failed).all())
        return outputs

    def _run_more(self, cases: Cases) -> tuple[Cases, Results]:
        outputs = self._guard_of(self.backend).evaluate(cases)
        return cases[:, outputs.ran], outputs.got[outputs.ran]

    def _set_aside_undefined(self) -> None:
        """Each case goes to the rarest place that it reaches, so that no place hides another."""
        outputs = self.outputs
        ran = np.flatnonzero(outputs.ran)
        sites = self._guard.call(tasks.undefined, 100 * len(ran), outputs.cases[:, ran])
        for detail, reached in sorted(sites, key=lambda site: np.count_nonzero(site[1])):
            own = ran[reached & outputs.ran[ran]]
            if not len(own):
                self.evidence.notes.append(f"The same inputs also reach {detail}.")
                continue
            case, got = tuple(outputs.cases[:, own[0]].tolist()), int(outputs.got[own[0]])
            self.evidence.incidents.append(
                Incident("undefined-behaviour", case, detail, len(own), got)
            )
            outputs.ran[own], outputs.failed[own] = False, True

    def _expect_from_other(self) -> Results | None:
        if not self._against:
            return None
        self.evidence.against, self.evidence.passes_with = self._against.name, None
        self.job = replace(self.job, allowed_nan="exact")
        return self._guard_of(self._against).evaluate(self.outputs.cases).got

    def listed(self) -> Mask:
        """The cases of the probe that count here: this shard's, and in no part of the plan."""
        return self.own_share(self.outputs.cases) & ~self.plan.covers(self.job, self.outputs.cases)

    def _tally_probe(self, expected: Results | None) -> None:
        listed = self.listed()
        if listed.all() and expected is None and not self.outputs.failed.any():
            self.evidence.tally.add(self.probe_tally)
        elif listed.any():
            wanted = None if expected is None else expected[listed]
            self.evidence.tally.add(self.outputs.only(listed).tally(self.job, wanted))

    def _sweep(self, into: Tally, parts: Iterable[Part], label: str) -> None:
        size = 1 << 40
        if not self.backend.on_gpu or self._against:
            cases = _TASK_SECONDS / max(self._guard.seconds_per_case, 1e-12)
            size = min(
                max(1 << int(cases).bit_length(), 1 << 16),
                1 << 22 if self.op.is_division else 1 << 26,
            )
        parts = [part for part in parts if part.size]
        if any(isinstance(part, Block) and part.rows for part in parts) and not self.backend.on_gpu:
            library.rows()  # built here, where no clock is running
            size = max(size, 1 << 24) if size == 1 << 22 else size
        lock = Lock()

        def sweep(piece: Part, advance: Callable[[int], None]) -> None:
            if not self.evidence.error:
                tally, _ = self._guard.sweep(self.job, piece)
                with lock:
                    into.add(tally)
                advance(piece.size)

        if parts:
            title = f"{self.backend.name} {self.op.name}{label}"
            with self._context.progress(title, sum(part.size for part in parts)) as advance:
                self._in_parallel([(sweep, p, advance) for part in parts for p in cut(part, size)])

    def _in_parallel(self, calls: list[tuple]) -> None:  # type: ignore[type-arg]
        if self.backend.on_gpu:  # it has one worker, and the threads are the CPU's
            for function, *arguments in calls:
                function(*arguments)
            return
        futures = [self._context.threads.submit(*call) for call in calls]
        try:
            for future in futures:
                future.result()
        finally:
            wait([future for future in futures if not future.cancel()])

    def _focus(self) -> None:
        """Try every numerator of the first divisor that failed."""
        fmt, failures = self.op.source, self.evidence.tally.by_place(*VIOLATIONS)
        assert isinstance(fmt, IntFormat)
        if not failures or fmt.bits > 32 or self._guard.incidents or self._against:
            return
        d = min(cell.first for cell in failures.values())
        if self.plan.exhaustive:
            cases = Block(Strata(d, 1), plan.numerator_spans(fmt, self.claim, d, [])).cases(
                self.job
            )
        elif self.plan.parts and not (self.backend.slow and self._settings.depth != "full"):
            cases = self.job.critical_cases(np.array([d], np.uint64))
        else:
            return
        before = self._guard.evaluate(cases).tally(self.job)
        focus = Focus(d, before.count(*VIOLATIONS), before.checked, Tally())
        spans = (
            ()
            if self.plan.exhaustive
            else plan.numerator_spans(fmt, self.claim, d, cases[1].tolist())
        )
        label = f", d = {fmt.value(d)}"
        self._sweep(focus.tally, [Block(Strata(d, 1), spans, whole_rows=False)], label)
        self.evidence.incidents += self._guard.incidents.values()
        self.evidence.focus = focus

    def _look_outside_claim(self) -> None:
        cases = plan.cases_outside(self.op, self.claim, self._settings.seed)
        if not cases.shape[1] or self.backend.sanitized or self._case_limit:
            return
        guard = self._guard_of(self.backend)
        outputs = guard.evaluate(cases)
        found = [replace(each, severity="unspecified") for each in guard.incidents.values()]
        outputs = outputs.only(outputs.ran)
        rules = self.job.chain[0]
        for cause, mask in (
            ("outside-claim", ~matches(self.op, rules, outputs.cases, outputs.got)),
            ("no-defined-result", ~compute(self.op, rules, outputs.cases)[1]),
        ):
            if count := int(np.count_nonzero(mask)):
                case, got = tuple(outputs.cases[:, mask][:, 0].tolist()), int(outputs.got[mask][0])
                detail = f"among {len(mask):,} cases tried outside the claim"
                found.append(Incident(cause, case, detail, count, got, "unspecified"))
        self.evidence.incidents += found
