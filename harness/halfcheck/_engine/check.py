"""Checking one operation of one backend: probe, infer a model, then sweep with it."""

from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256

import numpy as np

from halfcheck._backends.backend import Backend, Results
from halfcheck._cases import plan
from halfcheck._cases.parts import Block, Part
from halfcheck._cases.random import Strata
from halfcheck._diagnosis import observe
from halfcheck._diagnosis.evidence import Evidence, Focus
from halfcheck._diagnosis.fit import Model, fit
from halfcheck._engine import probing, sweeping, tasks
from halfcheck._engine.context import Context
from halfcheck._engine.guard import Guard, Outputs
from halfcheck._formats import IntFormat
from halfcheck._ops import Op
from halfcheck._oracle import Cases, Tally
from halfcheck._oracle.arrays import Mask
from halfcheck._oracle.tally import VIOLATIONS


class Check:
    def __init__(self, context: Context, backend: Backend, op: Op, against: Backend | None) -> None:
        self.backend, self.op = backend, op
        self._context, self._settings, self._against = context, context.settings, against
        # A conversion that runs only for a table's round_style takes the table's claim.
        self.claim = backend.claims.get(op.name) or backend.claims[f"{op.result.name}_limits"]
        self.evidence = Evidence(backend.name, op, self.claim, reproducer=backend.command)
        self.job = plan.first_job(op, self.claim, self._settings.seed)
        involved = [backend, against] if against else [backend]
        depth = self._settings.depth_for(backend)
        self._is_slow = any(each.slow for each in involved) and depth != "full"
        probe_only = any(each.case_limit for each in involved)
        self.plan = plan.plan(op, self.claim, "quick" if probe_only else depth, self._is_slow)
        self.bulk = Tally()  # of the plan's parts alone
        self.outputs: Outputs  # on the probe
        self.probe_tally: Tally
        self._guard = self._guard_of(backend)

    def infer(self, probe: Cases) -> Model:
        """Run the probe, and fit a model to its results."""
        backend, guard = self.backend, self._guard
        if backend.may_be_unfit:
            probing.try_one_call(guard, self.job, probe)
        aside = None if backend.sanitized else self._guard_of(backend)
        chosen = probing.thinned(probe.shape[1], backend.case_limit)
        self.outputs = probing.run_probe(guard, aside, self.job, probe, chosen)
        self.evidence.incidents += aside.incidents.values() if aside else []
        if backend.sanitized:
            probing.set_aside_undefined(guard, self.outputs, self.evidence)

        behaviours = self.claim.behaviours(self.op)
        if backend.thread_rounding and not self.op.is_division:
            behaviours += [rules._replace(rounding=backend.thread_rounding) for rules in behaviours]
        good = self.outputs.only(self.outputs.ran)
        model, self.probe_tally = fit(self.job, behaviours, good.cases, good.got, self._run_more)
        self.evidence.model, self.job = model, model.job
        observe.describe(self.evidence, good.cases, good.got)
        return model

    def run(self, probe: Cases) -> None:
        evidence = self.evidence
        evidence.unfinished = "the run was interrupted"
        self._describe_plan(probe)
        self.infer(probe)
        if self._guard.stopped:
            self.plan = replace(self.plan, parts=())
        self._tally_probe()
        try:
            self._sweep(self.bulk, map(self._settings.share_of, self.plan.parts))
        finally:
            evidence.tally.add(self.bulk)
            evidence.incidents += self._guard.incidents.values()
        if self.op.is_division:
            self._focus()
            self._look_outside_claim()
        evidence.unfinished = "it stopped at the inputs that crashed or hung" * self._guard.stopped
        # After a crash, the other numerators of that divisor are left out.
        evidence.exhaustive &= bool((self.outputs.ran | self.outputs.failed).all())
        evidence.exhaustive &= not (self.op.is_division and self._guard.incidents)

    def own_share(self, cases: Cases) -> Mask:
        index, count = self._settings.shard
        if count == 1:
            return np.ones(cases.shape[1], np.bool_)
        return np.asarray(cases[0] % count == index - 1)

    def listed(self) -> Mask:
        """The cases of the probe that count here: this shard's, and in no part of the plan."""
        return self.own_share(self.outputs.cases) & ~self.plan.covers(self.job, self.outputs.cases)

    def _guard_of(self, *backends: Backend) -> Guard:
        code = tasks.Code(self.op, tuple(backend.recipes[self.op.name] for backend in backends))
        return Guard(self._context.pool(*backends), code, self.job, self._settings.timeout)

    def _describe_plan(self, probe: Cases) -> None:
        evidence, limit = self.evidence, self.backend.case_limit
        evidence.coverage, evidence.exhaustive = self.plan.description, self.plan.exhaustive
        if limit and probe.shape[1] > limit:
            evidence.coverage, evidence.exhaustive = "a smaller sample for a slow backend", False
        claimed = self.claim.n_range, self.claim.d_range
        if evidence.exhaustive:
            ranges = f" of {claimed}" if self.op.is_division and any(claimed) else ""
            evidence.cases_id = plan.EVERY_INPUT + ranges
        else:
            some = np.ascontiguousarray(probe[:, ::97]).tobytes()
            identity = repr((self.plan, self._settings.seed, limit, some))
            evidence.cases_id = sha256(identity.encode()).hexdigest()[:16]

    def _run_more(self, cases: Cases) -> tuple[Cases, Results]:
        outputs = self._guard_of(self.backend).evaluate(cases)
        return cases[:, outputs.ran], outputs.got[outputs.ran]

    def _tally_probe(self) -> None:
        listed, expected = self.listed(), None
        if self._against:
            expected = self._turn_against(self._against)[listed]
        else:
            self.evidence.wrong_in_probe = self.probe_tally.count(*VIOLATIONS)
        if listed.all() and expected is None and not self.outputs.failed.any():
            self.evidence.tally.add(self.probe_tally)
        elif listed.any():
            self.evidence.tally.add(self.outputs.only(listed).tally(self.job, expected))

    def _turn_against(self, other: Backend) -> Results:
        """From here on, judge by the other backend. Returns its results on the probe."""
        self.evidence.against, self.evidence.passes_with = other.name, None
        self.evidence.reproducer += f" --against {other.name}"
        self.job = replace(self.job, allowed_nan="exact")
        alone, self._guard = self._guard, self._guard_of(self.backend, other)
        self._guard.incidents = alone.incidents
        self._guard.seconds_per_case = alone.seconds_per_case
        return self._guard_of(other).evaluate(self.outputs.cases).got

    def _sweep(self, into: Tally, parts: Iterable[Part], label: str = "") -> None:
        title = f"{self.backend.name} {self.op.name}{label}"
        on_device = self.backend.on_gpu and not self._against
        sweeping.sweep(self._context, self._guard, self.job, parts, into, title, on_device)

    def _focus(self) -> None:
        """Try every numerator of the first divisor that failed."""
        fmt, failures = self.op.source, self.evidence.tally.by_place(*VIOLATIONS)
        assert isinstance(fmt, IntFormat)
        affordable = self.plan.exhaustive or (self.plan.parts and not self._is_slow)
        if not (failures and affordable) or fmt.bits > 32 or self._guard.incidents or self._against:
            return
        d = min(cell.first for cell in failures.values())

        def row_without(done: list[int]) -> Block:
            return Block(Strata(d, 1), plan.numerator_spans(fmt, self.claim, d, done), False)

        if self.plan.exhaustive:
            checked = row_without([]).cases(self.job)
        else:
            checked = self.job.critical_cases(np.array([d], np.uint64))
        before = self._guard.evaluate(checked).tally(self.job)
        focus = Focus(d, before.count(*VIOLATIONS), before.checked, Tally())
        self._sweep(focus.tally, [row_without(checked[1].tolist())], f", d = {fmt.value(d)}")
        self.evidence.focus = focus
        self.evidence.incidents += self._guard.incidents.values()

    def _look_outside_claim(self) -> None:
        cases = plan.cases_outside(self.op, self.claim, self._settings.seed)
        if cases.shape[1] and not (self.backend.sanitized or self.backend.case_limit):
            guard = self._guard_of(self.backend)
            self.evidence.incidents += probing.look_outside_claim(guard, self.job, cases)
