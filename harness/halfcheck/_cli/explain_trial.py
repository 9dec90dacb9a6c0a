"""How `explain` runs code and decides that it is wrong. It must decide as an audit would."""

from dataclasses import replace

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Results
from halfcheck._core.flags import Raised, spelled
from halfcheck._core.ops import Op
from halfcheck._core.tally import VIOLATIONS
from halfcheck._diagnosis.flags import best_choice, wrong_under
from halfcheck._errors import HalfcheckError
from halfcheck._oracle import Job, Judge, first_job, specified, violations
from halfcheck._oracle.job import AllowedNan
from halfcheck._runner import sanity, tasks
from halfcheck._runner.context import Context
from halfcheck._runner.flags import tallied
from halfcheck._runner.guard import Guard
from halfcheck._targets.backend import Backend, Binding


class Trial:
    """One operation of one backend, in one of its spellings."""

    def __init__(self, context: Context, backend: Backend, spelling: str = "") -> None:
        (self.op,) = backend.ops
        self.backend, self._context = backend, context
        spellings = backend.spellings.get(self.op.name, {})
        self.name = f"{backend.name} {spelling}" if len(spellings) > 1 else backend.name
        self.recipe = spellings[spelling] if spelling else backend.recipes[self.op.name]
        self.claim, self._spelling = backend.claims[self.op.name], spelling
        if mode := backend.modes.get(spelling):
            self.claim, self._spelling = replace(self.claim, rounding=mode.rounding), mode.spelling
        self.job = first_job(self.op, self.claim, 0)
        self.guard = self._guard_for(self.recipe)

    def _guard_for(self, recipe: Binding) -> Guard:
        pool, timeout = self._context.pool(self.backend), self._context.settings.timeout
        return Guard(pool, tasks.Code(self.op, (recipe,)), self.job, timeout)

    def is_claimed(self, cases: Cases) -> Mask:
        claimed = self.op.family.is_claimed(self.op, self.claim, cases)
        return np.ones(cases.shape[1], np.bool_) if claimed is None else claimed

    def is_promised(self, cases: Cases) -> Mask:
        """Only such a case can be wrong, even by a crash."""
        return self.is_claimed(cases) & specified(self.op, self.job.chain[0], cases)

    def breaks_claim(self, cases: Cases, got: Results) -> tuple[Job, Mask]:
        """The permitted behaviour that fits best, and the results that are wrong under it."""
        op, claimed = self.op, self.is_claimed(cases)
        behaviours = op.family.behaviours(op, self.claim)
        if rounding := self.backend.thread_rounding:
            behaviours += op.family.behaviours(op, replace(self.claim, rounding=rounding))
        jobs = [replace(self.job, chain=(rules,)) for rules in behaviours]
        judged = [(job, violations(job, cases, got) & claimed) for job in jobs]
        return min(judged, key=lambda pair: np.count_nonzero(pair[1]))

    def differs(self, cases: Cases, got: Results, theirs: Results) -> Mask:
        """As under `audit --against`, which leaves the choice between NaN operands free."""
        job = replace(self.job, allowed_nan=AllowedNan.EXACT)

        def count(some: Mask | slice) -> int:
            judge = Judge(job).against(cases[:, some], got[some], theirs[some])
            return judge.tally().count(*VIOLATIONS)

        found: Mask = (got != theirs) & self.is_promised(cases)
        if count(found) < np.count_nonzero(found):  # a tally does not say which ones are free
            for i in np.flatnonzero(found).tolist():
                found[i] = count(slice(i, i + 1)) > 0
        return found

    def results(self, cases: Cases) -> Results:
        """Of the backend that others are compared with. There is no verdict without them."""
        outputs = self.guard.evaluate(cases) if cases.shape[1] else None
        for incident in self.guard.incidents.values():
            raise HalfcheckError(f"--against {self.name} gives no result: {incident.detail}")
        return outputs.got if outputs else np.zeros(0, np.uint64)

    def flags(self, job: Job, cases: Cases, got: Results) -> list[tuple[Raised, str]]:
        """The flags that were raised, each with what is wrong with them, if they are judged."""
        recipe, claimed = self.backend.flag_recipes.get(self.recipe), self.is_claimed(cases)
        if not (recipe and claimed.any()):
            return []
        guard, cases, got = self._guard_for(recipe), cases[:, claimed], got[claimed]
        flags = guard.evaluate(cases).got
        for incident in guard.incidents.values():
            raise HalfcheckError(f"the flags of {self.name} can't be read: {incident.detail}")
        raised = tallied(job, cases, flags, got)
        choice = best_choice(self.claim, raised)
        faults = {
            each: f"flags {spelled(each.flags)}, expected {spelled(choice.expected(each.marks))}"
            for each in wrong_under(choice, raised)
        }
        return [(each, faults.get(each, "")) for each in raised]

    def undefined(self, cases: Cases) -> list[str]:
        """The places of undefined behaviour that the cases reach, in a build that tells."""
        if not (self.backend.sanitized and cases.shape[1]):
            return []
        return [site for site, _ in self.guard.call(tasks.undefined, cases.shape[1], cases)]

    def excuse(self) -> str:
        """Asked before code is accused. Raises if it can't do easy cases as it is bound.

        Returns a warning if the spelling means something else, so that it is not judged.
        """
        op, backend, job = self.op, self.backend, self.job
        if not backend.origin or backend.origin[0].bundled:
            return ""
        guard = self._guard_for(self.recipe)
        try:
            if self.recipe == backend.recipes[op.name]:
                alternatives = backend.alternatives.get(op.name, [])
                sanity.rule_out_alternatives(
                    job, self.claim, self.recipe, alternatives, self._guard_for
                )
            if backend.may_be_unfit:
                sanity.try_one_call(guard, job, _edge_cases(op, job), self.recipe.shape)
        except HalfcheckError as error:
            raise HalfcheckError(f"{self.name} can't run: {error}") from None
        if not self._spelling or self.guard.incidents:
            return ""
        cases = _edge_cases(op, job)
        cases = cases[:, self.is_promised(cases)]
        return op.family.misreading(op, self._spelling, cases, guard.evaluate(cases).got)


def _edge_cases(op: Op, job: Job) -> Cases:
    return op.family.edge_cases(op, job.domain, 0).cases


def trials(context: Context, backends: list[Backend]) -> list[Trial]:
    return [
        Trial(context, backend, spelling)
        for backend in backends
        for spelling in backend.spellings.get(backend.ops[0].name) or [""]
    ]


def compared(remark: str, differs: bool, other: str) -> str:
    """With --against, the other's bits decide, and the claim's remark only informs."""
    if differs:
        return f"WRONG: DIFFERS from {other}"
    return f"{remark.replace('WRONG', 'not as claimed')}; as {other}"
