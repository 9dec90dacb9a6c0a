"""Checking one operation of one backend: probe, infer a model, then sweep with it."""

from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256

import numpy as np

from halfcheck._backends.backend import Backend, Results
from halfcheck._cases import editions, plan
from halfcheck._cases.parts import Block, Part
from halfcheck._cases.plan import Probe
from halfcheck._cases.random import Strata
from halfcheck._claims import Claim
from halfcheck._diagnosis import observe
from halfcheck._diagnosis.evidence import Evidence, Focus
from halfcheck._diagnosis.fit import Model, fit
from halfcheck._engine import probing, sweeping, tasks
from halfcheck._engine.context import Context
from halfcheck._engine.guard import Guard, Outputs
from halfcheck._formats import BOOL, IntFormat
from halfcheck._ops import Op
from halfcheck._oracle import Cases, Tally
from halfcheck._oracle.arrays import Mask
from halfcheck._oracle.tally import VIOLATIONS


class RawBitsError(Exception):
    """What looked like a type's conversion moves its bits."""


class Check:
    def __init__(
        self,
        context: Context,
        backend: Backend,
        op: Op,
        against: Backend | None,
        spelling: str = "",
    ) -> None:
        self.backend, self.op = backend, op
        self._context, self._settings, self._against = context, context.settings, against
        self.recipe = backend.spellings[op.name][spelling] if spelling else backend.recipes[op.name]
        # A conversion that runs only for a table's round_style takes the table's claim.
        self.claim = backend.claims.get(op.name) or backend.claims[f"{op.result.name}_limits"]
        self.evidence = Evidence(backend.name, op, self.claim, reproducer=backend.command)
        self.evidence.spelling, self.evidence.reread = spelling, op.name in backend.reread
        self.job = plan.first_job(op, self.claim, self._settings.seed)
        involved = [backend, against] if against else [backend]
        depth = self._settings.depth_for(backend)
        self._is_slow = any(each.slow for each in involved) and depth != "full"
        self._case_limit = backend.case_limit if op.input_bits > 16 else None
        probe_only = any(each.case_limit for each in involved)
        self.plan = plan.plan(op, self.claim, "quick" if probe_only else depth, self._is_slow)
        self.bulk = Tally()  # of the plan's parts alone
        self.probe: Probe
        self.outputs: Outputs  # on the probe
        self.probe_tally: Tally
        self._guard = self._new_guard()

    def infer(self, probe: Probe) -> Model:
        """Run the probe, and fit a model to its results."""
        backend, guard, evidence = self.backend, self._guard, self.evidence
        if backend.may_be_unfit:
            probing.try_one_call(guard, self.job, probe.cases)
        chosen = probing.thinned(probe.cases.shape[1], self._case_limit)
        if backend.sanitized:
            chosen &= probing.specified_cases(self.job, probe.cases)
        self.probe = probe
        self.outputs, incidents = probing.run_probe(guard, self._new_guard, self.job, probe, chosen)
        evidence.incidents += incidents
        if evidence.spelling and probing.moves_raw_bits(self.op, self.outputs):
            raise RawBitsError
        if backend.sanitized:
            probing.set_aside_undefined(guard, self.outputs, evidence, probe)

        behaviours = self.claim.behaviours(self.op)
        if backend.thread_rounding and not self.op.is_division:
            behaviours += [rules._replace(rounding=backend.thread_rounding) for rules in behaviours]
        good = self.outputs.only(self.outputs.ran)
        model, self.probe_tally = fit(self.job, behaviours, good.cases, good.got, self._run_more)
        evidence.model, self.job = model, model.job
        observe.describe(evidence, good.cases, good.got)
        if self._settings.shard != (1, 1):
            got = good.got[probing.specified_cases(self.job, good.cases)]
            evidence.probe_digest = sha256(got.tobytes()).hexdigest()
        return model

    def run(self, probe: Probe) -> None:
        evidence = self.evidence
        evidence.unfinished = "the run was interrupted"
        self._describe_plan(probe)
        self.infer(probe)
        self._look_for_dropped_bits()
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
        return self.own_share(self.outputs.cases) & ~self.plan.covers(self.job, self.probe)

    def _new_guard(self, other: Backend | None = None) -> Guard:
        backends = [self.backend, other] if other else [self.backend]
        recipes = self.recipe, *(each.recipes[self.op.name] for each in backends[1:])
        return self._guard_of(tasks.Code(self.op, recipes), *backends)

    def _guard_of(self, code: tasks.Code, *backends: Backend) -> Guard:
        return Guard(self._context.pool(*backends), code, self.job, self._settings.timeout)

    def _describe_plan(self, probe: Probe) -> None:
        evidence, limit = self.evidence, self._case_limit
        evidence.coverage, evidence.exhaustive = self.plan.description, self.plan.exhaustive
        ranges = self.claim if self.op.is_division else Claim()
        evidence.cases_id = self.plan.cases_id(probe, ranges, self._settings.seed)
        if limit and probe.cases.shape[1] > limit:
            evidence.coverage, evidence.exhaustive = "a smaller sample for a slow backend", False
            evidence.cases_id += f"/{limit}"

    def _run_more(self, cases: Cases) -> tuple[Cases, Results]:
        outputs = self._new_guard().evaluate(cases)
        return cases[:, outputs.ran], outputs.got[outputs.ran]

    def _look_for_dropped_bits(self) -> None:
        if not (recipe := self.backend.dropped.get(self.op.name)):
            return
        cases = self.outputs.only(self.outputs.ran).cases
        cases = cases[:, probing.specified_cases(self.job, cases)]
        code = tasks.Code(replace(self.op, result=BOOL), (recipe,))
        if count := np.count_nonzero(self._guard_of(code, self.backend).evaluate(cases).got):
            self.evidence.warnings.append(
                f"The result is wider than {self.op.result.name}, and high bits were set and "
                f"dropped on {count:,} of {cases.shape[1]:,} cases. Cast it, if that is meant."
            )

    def _tally_probe(self) -> None:
        evidence, listed, expected = self.evidence, self.listed(), None
        if self._against:
            expected = self._turn_against(self._against)
        else:
            evidence.wrong_in_probe = self.probe_tally.count(*VIOLATIONS)

        def tally(mask: Mask) -> Tally:
            if mask.all() and expected is None and not self.outputs.failed.any():
                return self.probe_tally
            some = None if expected is None else expected[mask]
            return self.outputs.only(mask).tally(self.job, some) if mask.any() else Tally()

        evidence.tally.add(tally(listed & (self.probe.editions == editions.FIRST)))
        swept = self.own_share(self.outputs.cases) & ~listed
        for edition in range(editions.FIRST + 1, editions.CURRENT + 1):
            if (new := self.probe.editions == edition).any():
                added = evidence.added[edition] = Tally().add(tally(listed & new))
                # A divisor that has cases in an earlier edition, or in the sweep, counts there.
                earlier = swept | listed & (self.probe.editions < edition)
                before, after = tally(earlier), tally(earlier | listed & new)
                added.divisors = after.divisors - before.divisors
                added.wrong_divisors = after.wrong_divisors - before.wrong_divisors

    def _turn_against(self, other: Backend) -> Results:
        """From here on, judge by the other backend. Returns its results on the probe."""
        self.evidence.against, self.evidence.passes_with = other.name, None
        self.evidence.reproducer += f" --against {other.name}"
        self.job = replace(self.job, allowed_nan="exact")
        alone, self._guard = self._guard, self._new_guard(other)
        self._guard.incidents = alone.incidents
        self._guard.seconds_per_case = alone.seconds_per_case
        code = tasks.Code(self.op, (other.recipes[self.op.name],))
        return self._guard_of(code, other).evaluate(self.outputs.cases).got

    def _sweep(self, into: Tally, parts: Iterable[Part], label: str = "") -> None:
        title = f"{self.backend.name} {self.op.name}{label}"
        on_device = self.backend.on_gpu and not self._against
        sweeping.sweep(self._context, self._guard, self.job, parts, into, title, on_device)

    def _focus(self) -> None:
        """Try every numerator of the first divisor that failed."""
        fmt, failures = self.op.source, self.evidence.whole_tally().by_place(*VIOLATIONS)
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
            guard = self._new_guard()
            self.evidence.incidents += probing.look_outside_claim(guard, self.job, cases)
