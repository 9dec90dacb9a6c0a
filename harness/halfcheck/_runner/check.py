"""Checking one operation of one backend: run the edge cases, infer a model, then sweep with it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from hashlib import sha256

import numpy as np

from halfcheck._cases import editions
from halfcheck._cases.parts import Part
from halfcheck._cases.plan import EdgeCases
from halfcheck._core.arrays import Cases, Mask, Results
from halfcheck._core.formats import BOOL
from halfcheck._core.ops import Op, result
from halfcheck._core.rules import Rules
from halfcheck._core.tally import VIOLATIONS, Counts
from halfcheck._diagnosis.evidence import Evidence, Incident
from halfcheck._diagnosis.fit import Model, fit
from halfcheck._errors import HalfcheckError
from halfcheck._oracle import first_job, specified, violations
from halfcheck._oracle.job import AllowedNan
from halfcheck._runner import flags, sanity, sweeping, tasks, work
from halfcheck._runner import listed as listing
from halfcheck._runner.arrays.inspection import Inspection
from halfcheck._runner.context import Context
from halfcheck._runner.guard import FEW_FAILURES, STOPPED, Guard, Outputs
from halfcheck._runner.long_runs.scouting import with_unexplained
from halfcheck._runner.sweep import Found, Sweep
from halfcheck._targets.backend import Backend, Binding
from halfcheck._targets.wide.recipe import WideBinding


class MisreadError(Exception):
    """A spelling turned out to mean something else. The text is the warning."""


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
        self.context, self.settings, self._against = context, context.settings, against
        self.recipe = backend.spellings[op.name][spelling] if spelling else backend.recipes[op.name]
        self.claim = backend.claims[op.name]
        self.evidence = Evidence(backend.name, op, self.claim, reproducer=backend.command)
        self._spelling, self._flags = spelling, backend.flag_recipes.get(self.recipe)
        if mode := backend.modes.get(spelling):
            self._spelling, self.claim = mode.spelling, replace(self.claim, rounding=mode.rounding)
        self.evidence.spelling, self.evidence.reread = spelling, op.name in backend.reread
        self.job = first_job(op, self.claim, self.settings.seed)
        self.is_slow = work.is_slow(self.settings, backend, against)
        self._case_limit = backend.case_limit if op.input_bits > 16 else None
        self.plan = work.plan_for(self.settings, backend, op, against)
        self.meter = work.Meter()
        self.bulk = Counts()  # of the plan's parts alone
        self.edge_cases: EdgeCases
        self.outputs: Outputs  # on the edge cases
        self.edge_tally: Counts
        self.guard = self._new_guard()
        self._is_uneven = False  # array code whose parts keep different claims
        self._stopped = ""  # why a sweep would tell nothing
        self.cut_short = ""  # why some cases that ran, or should have, were not judged
        self._edge_digest = ""
        self._inspected: list[Incident] = []
        self._distrusts_wrong_results = False

    def found_uneven(self, incidents: list[Incident], instead: Binding | None) -> None:
        """Its results depend on more than the case. `instead` gives each case its own, if any."""
        self._inspected += incidents
        self._stopped = "its results depend on their places, so it got the edge cases alone"
        self._is_uneven, self._distrusts_wrong_results = True, not instead
        self.recipe = instead or self.recipe
        self.guard = self._new_guard()

    def infer(self, edge_cases: EdgeCases) -> Model:
        """Run the edge cases, and fit a model to their results."""
        backend, guard, evidence, family = self.backend, self.guard, self.evidence, self.op.family
        self.edge_cases = edge_cases
        is_first_spelling = self.recipe == backend.recipes[self.op.name]
        alternatives = backend.alternatives.get(self.op.name, []) if is_first_spelling else []
        sanity.rule_out_alternatives(
            self.job, self.claim, self.recipe, alternatives, self.guard_for
        )
        if backend.may_be_unfit and not self.op.wide:
            sanity.try_one_call(guard, self.job, edge_cases.cases, self.recipe.shape)
        if isinstance(self.recipe, WideBinding):
            family.inspect(self)
        guard = self.guard
        guard.failures.most = FEW_FAILURES  # At first, to see whether it can be called at all.
        self._run_edge_cases()
        sanity.refuse_if_it_always_crashes(self._new_guard(), self.job, self.outputs, guard)
        has_paused, guard.failures.most = guard.stopped, None
        if has_paused and not guard.stopped:
            self._run_edge_cases()
        observed = self._spelling, edge_cases.cases, self.outputs.got
        if self._spelling and (warning := family.misreading(self.op, *observed)):
            raise MisreadError(warning)

        behaviours = family.behaviours(self.op, self.claim)
        if backend.thread_rounding:
            behaviours += family.behaviours(
                self.op, replace(self.claim, rounding=backend.thread_rounding)
            )
        if self._distrusts_wrong_results:
            self._set_aside_wrong_results(behaviours)
        may_repeat = not (backend.sanitized or guard.stopped or self.op.wide)
        if may_repeat and self._is_repeatable() and self.recipe.shape:
            self._inspect_arrays(behaviours)
        if backend.sanitized:
            listing.set_aside_undefined(guard, self.job, self.outputs, evidence, edge_cases)
        good = self.outputs.only(self.outputs.ran)
        model, self.edge_tally = fit(self.job, behaviours, good.cases, good.got, self._run_more)
        if self.edge_tally.count(*VIOLATIONS) and not self._against:
            call = backend.plain_calls.get(self.op.name, "")
            if advice := family.wrong_binding(self.op, self.claim, call, good.cases, good.got):
                raise HalfcheckError(advice)
        seen = good.cases, good.got
        is_scouted = self.plan.is_scouted and not self.is_stopped
        if is_scouted and (
            more := with_unexplained(self._new_guard(), model.job, self.plan.parts, *seen)
        ):
            model = fit(self.job, behaviours, *more, self._run_more)[0]
            self.edge_tally, seen = good.tally(model.job), more
        evidence.model, self.job = model, model.job
        family.observe(evidence, *seen)
        if self._is_uneven:
            evidence.passes_with = None
        is_sharded = self.settings.shard != (1, 1)
        is_saved = self.context.journal.is_open and self.plan.parts
        if (is_sharded or is_saved) and not family.is_random(self.op):
            got = good.got[specified(self.op, self.job.chain[0], good.cases)]
            self._edge_digest = sha256(got.tobytes()).hexdigest()
            evidence.edge_digest = self._edge_digest if is_sharded else ""
        return model

    def _run_edge_cases(self) -> None:
        chosen = listing.thinned(self.edge_cases.cases.shape[1], self._case_limit)
        if self.backend.sanitized:
            chosen &= specified(self.op, self.job.chain[0], self.edge_cases.cases)
        self.outputs, self.evidence.incidents = listing.run_edge_cases(
            self.guard, self._guard_for_examples(), self.job, self.edge_cases, chosen
        )
        self.evidence.incidents += self._inspected

    def _set_aside_wrong_results(self, behaviours: list[Rules]) -> None:
        outputs = self.outputs
        jobs = (replace(self.job, chain=(rules,)) for rules in behaviours)
        wrong = min((violations(job, outputs.cases, outputs.got) for job in jobs), key=np.sum)
        outputs.ran &= ~wrong
        self.cut_short = "its results depend on their places, so its values were not judged"
        self.evidence.notes.append("Fix that first: until then, its values are not diagnosed.")

    def _is_repeatable(self) -> bool:
        """Whether a wrong result in another place can be blamed on the place."""
        if not self.op.family.is_random(self.op):
            return not self._is_erratic()
        good = self.outputs.only(self.outputs.ran)
        jobs = (
            replace(self.job, chain=(r,)) for r in self.op.family.behaviours(self.op, self.claim)
        )
        return any(not violations(job, good.cases, good.got).any() for job in jobs)

    def _is_erratic(self) -> bool:
        """Then no model describes it, so its wrong results are set aside."""
        outputs = self.outputs
        if found := sanity.changing_results(
            self._new_guard(), self.job, outputs, self.recipe.shape
        ):
            self.evidence.incidents.append(found)
            self._stopped = self.cut_short = "its results change from call to call"
            wrong = outputs.ran & violations(self.job, outputs.cases, outputs.got)
            outputs.ran[wrong], outputs.failed[wrong] = False, True
        return bool(found)

    def _inspect_arrays(self, behaviours: list[Rules]) -> None:
        usable = self.outputs.ran & specified(self.op, self.job.chain[0], self.outputs.cases)
        if not usable.any():
            self.evidence.notes.append("Other lengths and positions were not tried.")
            return
        inspection = Inspection(self.job, self.recipe, self.guard_for, self.backend)
        inspection.run(self.outputs.only(usable), behaviours)
        if inspection.instead:
            self._stopped = "its results depend on their places, so it got the edge cases alone"
            self.recipe = inspection.instead
            self.guard = self._new_guard()
            self._run_edge_cases()
        self.evidence.incidents += inspection.incidents
        self.evidence.notes += filter(None, [inspection.fixed, inspection.note])
        self._is_uneven = bool(inspection.fixed)
        if inspection.stopped:
            self.cut_short = "it failed on too many lengths of array to try the rest"

    def run(self, edge_cases: EdgeCases) -> None:
        evidence = self.evidence
        evidence.unfinished = "the run was interrupted"
        self._describe_plan(edge_cases)
        self.infer(edge_cases)
        self._look_for_dropped_bits()
        if self._stopped and self.plan.parts:
            self.cut_short = self._stopped
        if self.is_stopped:
            self.plan = replace(self.plan, parts=())
        self._tally_edge_cases()
        try:
            self.sweep(self.bulk, map(self.settings.share_of, self.plan.parts))
        finally:
            evidence.tally.add(self.bulk)
            if self.guard.incidents:
                evidence.incidents += listing.with_editions(
                    self.guard.incidents.values(), edge_cases
                )
        self.op.family.follow_up(self)
        if self._flags and not self.is_stopped:
            flags.judge(self, self._flags)
        self._look_outside_claim()
        evidence.unfinished = STOPPED if self.guard.stopped else self.cut_short
        evidence.exhaustive &= bool((self.outputs.ran | self.outputs.failed).all())
        # A divisor that fails for every numerator that is tried gets no more of them.
        evidence.exhaustive &= not any(each.is_of_group for each in self.guard.incidents.values())

    def own_share(self, cases: Cases) -> Mask:
        index, count = self.settings.shard
        if count == 1:
            return np.ones(cases.shape[1], np.bool_)
        return np.asarray(cases[0] % count == index - 1)

    def listed(self) -> Mask:
        """The edge cases that count here: this shard's, and in no part of the plan."""
        return self.own_share(self.outputs.cases) & ~self.plan.covers(self.job, self.edge_cases)

    def _new_guard(self, other: Backend | None = None) -> Guard:
        backends = [self.backend, other] if other else [self.backend]
        recipes = self.recipe, *(each.recipes[self.op.name] for each in backends[1:])
        return self._guard_of(tasks.Code(self.op, recipes), *backends)

    def _guard_for_examples(self) -> Guard:
        """For cases that can't fail the code, where a few crashes say enough."""
        pool, code = self.context.pool(self.backend), tasks.Code(self.op, (self.recipe,))
        return Guard(pool, code, self.job, self.settings.timeout, FEW_FAILURES)

    def results_of(self, other: Op, cases: Cases) -> Outputs:
        """Run another of the backend's operations."""
        code = tasks.Code(other, (self.backend.recipes[other.name],))
        pool = self.context.pool(self.backend)
        return Guard(pool, code, None, self.settings.timeout, FEW_FAILURES).evaluate(cases)

    def guard_for(self, *recipes: Binding) -> Guard:
        return self._guard_of(tasks.Code(self.op, recipes), self.backend)

    def _guard_of(self, code: tasks.Code, *backends: Backend) -> Guard:
        return Guard(self.context.pool(*backends), code, self.job, self.settings.timeout)

    def _describe_plan(self, edge_cases: EdgeCases) -> None:
        evidence, limit = self.evidence, self._case_limit
        evidence.coverage, evidence.exhaustive = self.plan.description, self.plan.exhaustive
        evidence.cases_id = self.plan.cases_id(edge_cases, self.job.domain, self.settings.seed)
        is_asked = self.settings.depth_for(self.backend) == "exhaustive"
        if is_asked and not self.plan.exhaustive and not self.op.family.is_random(self.op):
            evidence.warnings.append(
                "It has more than 2^48 inputs, so it was sampled as at --depth full."
            )
        if limit and edge_cases.cases.shape[1] > limit:
            evidence.coverage, evidence.exhaustive = "a smaller sample for a slow backend", False
            evidence.cases_id += f"/{limit}"

    def _run_more(self, cases: Cases) -> tuple[Cases, Results]:
        outputs = self._guard_for_examples().evaluate(cases)
        return cases[:, outputs.ran], outputs.got[outputs.ran]

    def _look_for_dropped_bits(self) -> None:
        if not (recipe := self.backend.dropped.get(self.op.name)):
            return
        cases = self.outputs.only(self.outputs.ran).cases
        cases = cases[:, specified(self.op, self.job.chain[0], cases)]
        code = tasks.Code(replace(self.op, outputs=result(BOOL)), (recipe,))
        if count := np.count_nonzero(self._guard_of(code, self.backend).evaluate(cases).got):
            self.evidence.warnings.append(
                f"The result is wider than {self.op.result.name}, and high bits were set and "
                f"dropped on {count:,} of {cases.shape[1]:,} cases. Cast it, if that is meant."
            )

    def _tally_edge_cases(self) -> None:
        evidence, listed, expected = self.evidence, self.listed(), None
        if self._against:
            expected = self.turn_against(self._against)
        else:
            evidence.wrong_at_first = self.edge_tally.count(*VIOLATIONS)

        def tally(mask: Mask) -> Counts:
            if mask.all() and expected is None and not self.outputs.failed.any():
                return self.edge_tally
            some = None if expected is None else expected[mask]
            return self.outputs.only(mask).tally(self.job, some) if mask.any() else Counts()

        evidence.tally.add(tally(listed & (self.edge_cases.editions == editions.FIRST)))
        swept = self.own_share(self.outputs.cases) & ~listed
        for edition in range(editions.FIRST + 1, editions.CURRENT + 1):
            if (new := self.edge_cases.editions == edition).any():
                added = evidence.added[edition] = Counts().add(tally(listed & new))
                # A group that has cases in an earlier edition, or in the sweep, counts there.
                earlier = swept | listed & (self.edge_cases.editions < edition)
                before, after = tally(earlier), tally(earlier | listed & new)
                added.groups = after.groups - before.groups
                added.wrong_groups = after.wrong_groups - before.wrong_groups

    def turn_against(self, other: Backend) -> Results:
        """From here on, judge by the other backend. Returns its results on the edge cases."""
        self.evidence.against, self.evidence.passes_with = other.name, None
        self.evidence.reproducer += f" --against {other.name}"
        self.job = replace(self.job, allowed_nan=AllowedNan.EXACT)
        alone, self.guard = self.guard, self._new_guard(other)
        self.guard.failures = alone.failures
        self.guard.seconds_per_case = alone.seconds_per_case
        code = tasks.Code(self.op, (other.recipes[self.op.name],))
        return self._guard_of(code, other).evaluate(self.outputs.cases).got

    def sweep_of(self, parts: Iterable[Part], label: str = "") -> Sweep:
        title = f"{self.backend.name} {self.op.name}"
        if self.recipe != self.backend.recipes[self.op.name]:
            title += f" ({self.evidence.spelling})"
        return Sweep(
            title + label,
            self.guard,
            self.job,
            tuple(part for part in parts if part.size),
            on_device=self.backend.on_gpu and not self._against,
            edge_digest=self._edge_digest,
        )

    def sweep(self, into: Counts, parts: Iterable[Part], label: str = "") -> None:
        self.spread(replace(self.sweep_of(parts, label), found=Found(into)))

    def spread(self, sweep: Sweep, work_of: Callable[[Part], int] | None = None) -> None:
        def done(piece: Part, share: float) -> None:
            whole = work_of(piece) if work_of else work.of_part(self.backend, piece)
            self.meter.add(int(share * whole))

        sweeping.spread(self.context, sweep, done)
        self.evidence.warnings += [w for w in sweep.warnings if w not in self.evidence.warnings]

    @property
    def is_stopped(self) -> bool:
        return self.guard.stopped or bool(self._stopped)

    def _look_outside_claim(self) -> None:
        cases = self.op.family.cases_outside(self.op, self.claim, self.settings.seed)
        if cases is not None and not (self.backend.sanitized or self.backend.case_limit):
            self.evidence.incidents += listing.look_outside_claim(
                self._guard_for_examples(), self.job, cases
            )
