"""Finding results of wide code that depend on more than their case."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Results, is_nan, pack
from halfcheck._core.causes import Cause
from halfcheck._core.claims import Claim
from halfcheck._core.words import first_few
from halfcheck._diagnosis import causes
from halfcheck._diagnosis.evidence import Incident
from halfcheck._diagnosis.fit import spread
from halfcheck._errors import HalfcheckError
from halfcheck._oracle import Job, specified, violations
from halfcheck._runner import tasks
from halfcheck._runner.arrays.spelling import spelled_call
from halfcheck._runner.check import Check
from halfcheck._runner.guard import STOPPED
from halfcheck._runner.pool import HangError
from halfcheck._runner.wide.trials import (
    LENGTHS,
    Call,
    Trial,
    groups_of,
    is_refusal,
    mixed_rows,
    taken,
    whole,
)
from halfcheck._runner.wide.why import why
from halfcheck._targets.backend import CrashError
from halfcheck._targets.wide.bindings import usage
from halfcheck._targets.wide.recipe import WideBinding

_EXAMPLES = 5


class Inspection:
    def __init__(self, check: Check) -> None:
        assert isinstance(check.recipe, WideBinding)
        self._check, self._recipe, self._op, self._job = check, check.recipe, check.op, check.job
        self._layout = check.op.family.layout(check.op)
        self._incidents: list[Incident] = []

    def trials(self, calls: list[Call], recipe: WideBinding | None = None) -> list[Trial]:
        guard, size = self._check.guard_for(recipe or self._recipe), sum(c[-1].size for c in calls)
        returned = guard.call(tasks.run_rows, size, calls, more=guard.first_call_seconds)
        found = []
        for call, each in zip(calls, returned, strict=True):
            cases, spilled = self._layout.cases(call), tuple(each.spilled[:, 0].tolist())
            wrong = self._wrong(self._job, cases, each.got)
            found.append(Trial(call, cases, each.got, wrong, each.unwritten, spilled))
        return found

    def trial(self, call: Call) -> Trial | None:
        """None if the code gives no result."""
        try:
            return self.trials([call])[0]
        except (CrashError, HangError, HalfcheckError):
            return None

    def _wrong(self, job: Job, cases: Cases, got: Results) -> Mask:
        """Mark the wrong results, skipping blocks whose maximum is NaN or infinite."""
        claimed = self._op.family.is_claimed(self._op, self._check.claim, cases)
        is_finite = cases[0] <= getattr(self._op.sorted_inputs[0].format, "max_finite", cases[0])
        wrong: Mask = violations(job, cases, got) & is_finite
        return wrong if claimed is None else wrong & claimed

    def _jobs(self, claim: Claim) -> list[Job]:
        behaviours = self._op.family.behaviours(self._op, claim)
        return [replace(self._job, chain=(rules,)) for rules in behaviours]

    def share_right(
        self, cases: Cases, claim: Claim | None = None, recipe: WideBinding | None = None
    ) -> float:
        try:
            (trial,) = self.trials([whole(self._layout.rows(cases)[0])], recipe)
        except (CrashError, HangError):
            return 0
        jobs = self._jobs(claim or self._check.claim)
        return max(1 - float(violations(job, trial.cases, trial.got).mean()) for job in jobs)

    def rule_out_alternatives(self, easy: Cases) -> None:
        """Raises if easy cases show that the binding means something else."""
        try:
            (trial,) = self.trials([whole(self._layout.rows(easy)[0])])
        except (CrashError, HangError) as error:
            reason = str(error) or "no answer (see --timeout)"
            raise HalfcheckError(f"it fails on the very first call: {reason}") from None
        if (unwritten := trial.unwritten.mean()) > 0.4:
            raise HalfcheckError(
                f"it leaves {unwritten:.0%} of its results unwritten, so it may count or pack "
                f"them otherwise. {usage(self._op)}"
            )
        on_values = self._recipe.on_values() if trial.wrong.any() else None
        if on_values and self.share_right(easy, None, on_values) > max(self.share_right(easy), 0.9):
            raise HalfcheckError(
                "the function takes its operands for numbers, but they are raw bits; add "
                "--tensors torch, jax, cupy or numpy"
            )

    def run(self, of_the_family: Callable[[], bool] = bool) -> None:
        """`of_the_family` looks for a fault of its own, and tells whether it reported one."""
        for cases in self._cases_to_try():
            with suppress(CrashError, HangError):
                instead = self._find(groups_of(cases), of_the_family)
                if self._incidents:
                    self._check.found_uneven(self._incidents, instead)
                return
        self._check.cut_short = "it crashed when other lengths and positions were tried"

    def _cases_to_try(self) -> Iterator[Cases]:
        """All the edge cases first, and then fewer, in case the code fails on some."""
        cases, guard = self._check.edge_cases.cases, self._check.guard
        yield cases
        cases = cases[:, specified(self._op, self._job.chain[0], cases)]
        yield cases
        outputs = guard.evaluate(cases)
        has_results = ~np.isin(cases[0], cases[0, ~outputs.ran])
        if has_results.any() and not guard.stopped:
            yield cases[:, has_results]

    def _find(self, groups: list[Cases], of_the_family: Callable[[], bool]) -> WideBinding | None:
        """Returns the recipe that gives each case its own result, if one does."""
        layout = self._layout
        lanes = 1, layout.lanes - 2
        apart = self.trials([whole(layout.apart(each, k)) for k in lanes for each in groups])
        cases, got = (np.hstack([getattr(t, name) for t in apart]) for name in ("cases", "got"))
        self._job = min(
            self._jobs(self._check.claim),
            key=lambda job: np.count_nonzero(violations(job, cases[:, 1::15], got[1::15])),
        )
        apart = [replace(t, wrong=self._wrong(self._job, t.cases, t.got)) for t in apart]
        wrong_in = [
            sum(t.wrong[k :: layout.lanes].sum() for t in apart[i * len(groups) :][: len(groups)])
            for i, k in enumerate(lanes)
        ]
        isolated = replace(self._recipe, lane=lanes[int(np.argmin(wrong_in))])

        rows = whole(mixed_rows(layout, groups))
        mixed, again = self.trials([rows, rows])
        if (changed := (mixed.wrong | again.wrong) & ~self._same(mixed.got, again.got)).any():
            self._report_changes(mixed if (changed & mixed.wrong).any() else again, changed)
            return None
        trials = [*apart, *self._of_many_lengths(rows), mixed]
        if self._report_stray_writes(trials):
            return None if any(trial.unwritten.any() for trial in trials) else self._recipe
        if of_the_family():
            return isolated
        return isolated if self._report_dependence(trials) else None

    def _same(self, first: Results, second: Results) -> Mask:
        fmt = self._op.result
        return np.asarray((first == second) | is_nan(fmt, first) & is_nan(fmt, second))

    def _of_many_lengths(self, rows: Call) -> list[Trial]:
        found, refused, noun = [], [], self._layout.wide.noun
        for count in LENGTHS:
            calls = [taken(rows, start, count) for start in range(0, 64, count)[:8]]
            try:
                found += self.trials(calls)
            except (CrashError, HangError) as error:
                if is_refusal(error):
                    refused.append((count, str(error)))
                    continue
                cause = causes.CRASH if isinstance(error, CrashError) else causes.TIMEOUT
                array = spelled_call(self._op, calls[0], None)
                self._incidents.append(Incident(cause.name, (), str(error), array=array))
                if isinstance(error, HangError):
                    self._check.cut_short = STOPPED
                    break
        if refused:
            counts = first_few([str(count) for count, _ in refused], 4)
            words = f"Not judged, as it refuses them: calls of {counts} {noun}s ({refused[0][1]})."
            self._check.evidence.warnings.append(words)
        return found

    def report(self, cause: Cause, detail: str, count: int, trial: Trial, index: int) -> None:
        case, got = tuple(trial.cases[:, index].tolist()), int(trial.got[index])
        array = spelled_call(self._op, trial.inputs, index)
        result = None if trial.unwritten[index] else got
        self._incidents.append(Incident(cause.name, case, detail, count, result, array=array))

    def _report_changes(self, trial: Trial, changed: Mask) -> None:
        row, lane = divmod(int(np.argmax(changed & trial.wrong)), self._layout.lanes)
        count, case = int(np.count_nonzero(changed)), row * self._layout.lanes + lane
        detail = f"gives results that change from call to call: {count:,} of {len(changed):,} did"
        array = spelled_call(self._op, taken(taken(trial.inputs, row, 1), 0, 16), None)
        seen = tuple(trial.cases[:, case].tolist()), detail, count, int(trial.got[case])
        self._incidents.append(Incident(causes.NOT_DETERMINISTIC.name, *seen, array=array))

    def _report_stray_writes(self, trials: list[Trial]) -> bool:
        trials = sorted(trials, key=lambda trial: len(trial.got))
        if blank := [trial for trial in trials if trial.unwritten.any()]:
            count = sum(int(np.count_nonzero(trial.unwritten)) for trial in blank)
            index = int(np.argmax(blank[0].unwritten))
            detail = "leaves some of its results as they were"
            self.report(causes.RESULT_NOT_WRITTEN, detail, count, blank[0], index)
        if spilling := [trial for trial in trials if any(trial.spilled)]:
            before, after = np.max([trial.spilled for trial in spilling], axis=0).tolist()
            where = (
                f"{after:,} bytes past the end" if after else f"{before:,} bytes before the start"
            )
            array, name = (
                spelled_call(self._op, spilling[0].inputs, None),
                causes.WRITES_OUT_OF_BOUNDS.name,
            )
            detail = f"writes up to {where} of its results"
            self._incidents.append(Incident(name, (), detail, len(spilling), array=array))
        return bool(blank or spilling)

    def _report_dependence(self, trials: list[Trial]) -> bool:
        """Returns whether it is only of some lanes, so that the others can be trusted."""
        if not any(trial.wrong.any() for trial in trials):
            return True
        keys = np.hstack([pack(self._op, trial.cases) for trial in trials])
        got, wrong = (np.hstack([getattr(t, name) for t in trials]) for name in ("got", "wrong"))
        # A case's own result is a right one if it ever has one, and else its first.
        order = np.lexsort([wrong, keys])
        is_first = np.r_[True, np.diff(keys[order]) != 0]
        own = np.empty_like(got)
        own[order] = got[order][is_first][np.cumsum(is_first) - 1]
        faulty = wrong & ~self._same(got, own)
        if not faulty.any():
            return True
        starts = np.cumsum([0, *(len(trial.got) for trial in trials)])
        lanes = np.unique(np.flatnonzero(faulty) % self._layout.lanes).tolist()
        reasons = []
        for at in spread(faulty, _EXAMPLES).tolist():
            i = int(np.searchsorted(starts, at, "right")) - 1
            example = trials[i], at - int(starts[i]), int(own[at])
            reasons.append(why(self._layout, self.trial, *example, lanes))
        detail, _ = Counter(reason.detail for reason in reasons).most_common(1)[0]
        reason = min((r for r in reasons if r.detail == detail), key=lambda r: len(r.trial.got))
        count = int(np.count_nonzero(faulty))
        self.report(reason.cause, reason.detail, count, reason.trial, reason.at)
        return reason.is_of_lanes
