"""Finding the faults of array code that no single value has.

A result counts here only if it breaks the claim and is not the case's *own* result: the one that
the case gets in a whole, aligned vector of its like. Own results are judged with all the others.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from halfcheck._cases import editions
from halfcheck._cases.keys import keys_of
from halfcheck._core.arrays import Cases, Mask, Results
from halfcheck._core.causes import Cause
from halfcheck._core.rules import Rules
from halfcheck._diagnosis.causes import (
    LANES_MIXED,
    POSITION_DEPENDENT,
    RESULT_NOT_WRITTEN,
    WRITES_OUT_OF_BOUNDS,
)
from halfcheck._diagnosis.evidence import Counterexample, Incident
from halfcheck._diagnosis.harm import worst_index
from halfcheck._oracle import Job, specified, violations
from halfcheck._runner.arrays import where
from halfcheck._runner.arrays.runner import Runner, array_of
from halfcheck._runner.arrays.shrinking import shrunk
from halfcheck._runner.arrays.trials import Variety, shuffles, trials, uniform
from halfcheck._runner.guard import Guard, Outputs
from halfcheck._runner.listed import thinned
from halfcheck._targets.arrays.calls import Calls, Returned
from halfcheck._targets.arrays.isolated import Isolated
from halfcheck._targets.backend import Backend, Binding, Legs

_EXAMINED = 256  # wrong elements that are run again among other neighbours
_SHRINKING_TRIES = 100


def _as_swept(edge_cases: Outputs, cases: Cases, otherwise: Results) -> Results:
    """The results that these cases got among the edge cases."""
    known, wanted = keys_of(edge_cases.cases), keys_of(cases)
    order = np.argsort(known)
    at = order[np.searchsorted(known, wanted, sorter=order) % len(known)]
    return np.where(known[at] == wanted, edge_cases.got[at], otherwise)


class Inspection:
    def __init__(
        self, job: Job, recipe: Binding, guard_of: Callable[[Binding], Guard], backend: Backend
    ) -> None:
        assert recipe.shape
        self._job, self._op, self._recipe, self._shape = job, job.op, recipe, recipe.shape
        self._guard_of, self._slow = guard_of, backend.slow
        self._runner = Runner(job.op, guard_of(recipe), backend.may_be_unfit)
        self._isolated: Isolated | None = None
        self.incidents: list[Incident] = []
        self.note = self.fixed = ""
        self.instead: Isolated | None = None  # if even whole, aligned vectors go wrong

    @property
    def stopped(self) -> bool:
        return self._runner.stopped

    def run(self, edge_cases: Outputs, behaviours: Sequence[Rules]) -> None:
        """`edge_cases` holds the results of edge cases that have a specified one."""
        variety = Variety(self._op, edge_cases.cases)
        self._pool = edge_cases.cases[:, variety.spread(16)]
        calls = trials(self._job, self._shape, self._pool, self._slow)
        alike = uniform(self._shape, edge_cases.cases[:, variety.spread(2)], self._pool)
        survivors = self._runner.survivors(
            Calls.joined([calls, alike, *self._where_order_matters(edge_cases, variety)])
        )
        self.incidents += self._runner.crashes
        if not survivors:
            return
        calls, returned = survivors
        self.note = self._coverage(calls)
        if returned.spilled.any():
            self._report_spills(calls, returned)
        if (unwritten := returned.unwritten).any():
            name = where.region(self._op, self._shape, calls, unwritten)[1]
            self._report(
                RESULT_NOT_WRITTEN, f"leaves {name or 'some elements'} unwritten", calls, unwritten
            )
        self._choose_behaviour(behaviours, edge_cases, calls, returned)
        wrong = violations(self._job, calls.cases, returned.got) & ~unwritten
        own = self._own_results(calls.cases) if wrong.any() else returned.got
        is_whole = (calls.counts % self._shape.width == 0) & ~calls.is_misaligned
        if is_whole[calls.call_of[wrong & (returned.got != own) | unwritten]].any():
            self.instead = self._isolating()
        elif wrong.any():  # a path for vectors of one value may err where the sweep does not
            own = _as_swept(edge_cases, calls.cases, own)
        if (fixed := violations(self._job, calls.cases, own) & ~wrong & ~unwritten).any():
            name = where.region(self._op, self._shape, calls, fixed)[1]
            self.fixed = (
                "Some values that are wrong in whole vectors come out right "
                f"{f'in {name}' if name else 'elsewhere'}."
            )
        if (wrong := wrong & (returned.got != own)).any():
            self._report_wrong(calls, returned.got, own, wrong)

    def _where_order_matters(self, edge_cases: Outputs, variety: Variety) -> Iterator[Calls]:
        """Vectors of the shuffled edge cases in which a result changed for the worse."""
        width, guard = self._shape.width, self._guard_of(self._recipe)
        for order in () if self._shape.holds else shuffles(self._job, self._shape, variety):
            order = np.pad(order, (0, -len(order) % width), "wrap")
            again = guard.evaluate(edge_cases.cases[:, order])
            changed = np.flatnonzero(again.ran & (again.got != edge_cases.got[order]))
            worse = changed[violations(self._job, again.cases[:, changed], again.got[changed])]
            for vector in np.unique(worse // width)[:32].tolist():
                yield Calls.one(again.cases[:, vector * width : (vector + 1) * width])

    def _coverage(self, calls: Calls) -> str:
        if isinstance(self._recipe, Legs):
            words = "Edge cases were tried in whole vectors"
        elif lanes := self._shape.lanes:
            is_whole = self._shape.effort == "native" and lanes <= 64 and not self._shape.holds
            which = "Every edge case was" if is_whole else "Edge cases were"
            words = f"{which} tried in each of {lanes} lanes"
        else:
            words = (
                f"Edge cases were tried in {len(calls):,} arrays of {calls.counts.min()} to "
                f"{calls.counts.max():,}"
            )
        alignments = len(np.unique(calls.offsets, axis=1).T)
        words += ", among unlike neighbours"
        if alignments > 1:
            words += f", at {alignments} alignments"
        if self._shape.writes:
            words += ", with guard zones"
        return f"{words}."

    def _choose_behaviour(
        self, behaviours: Sequence[Rules], edge_cases: Outputs, calls: Calls, returned: Returned
    ) -> None:
        """Code must follow one behaviour throughout, but it may be any that the claim admits."""
        cases, got = (
            np.hstack([edge_cases.cases, calls.cases]),
            np.hstack([edge_cases.got, returned.got]),
        )
        jobs = [replace(self._job, chain=(rules,)) for rules in behaviours]
        if jobs[1:]:
            self._job = min(jobs, key=lambda job: np.count_nonzero(violations(job, cases, got)))

    def _isolating(self) -> Isolated:
        """It reads the lane that is most often right."""
        if not self._isolated:
            width = self._shape.width
            alike = np.repeat(self._pool, width, axis=1)
            got = self._guard_of(self._recipe).evaluate(alike).got
            faults = violations(self._job, alike, got).reshape(-1, width).sum(axis=0)
            self._isolated = Isolated(self._recipe, width, int(np.argmin(faults)))
        return self._isolated

    def _own_results(self, cases: Cases) -> Results:
        _, firsts, each = np.unique(keys_of(cases), return_index=True, return_inverse=True)
        return self._guard_of(self._isolating()).evaluate(cases[:, firsts]).got[each]

    def _report_spills(self, calls: Calls, returned: Returned) -> None:
        guilty = np.flatnonzero(returned.spilled.any(axis=0))
        # A long overrun reaches the next call's guard zone, so the witness must do it alone.
        alone = (
            (call, self._runner.attempt(call))
            for call in (calls.take(slice(i, i + 1)) for i in guilty)
        )
        call, seen = next(
            ((c, r) for c, r in alone if r and r.spilled.any()), (calls.take(guilty[:1]), None)
        )
        before, after = (seen.spilled[:, 0] if seen else returned.spilled[:, guilty[0]]).tolist()
        sides = [(before, "before the start"), (after, "past the end")]
        reach = " and ".join(
            f"{size} byte{'s' * (size > 1)} {side}" for size, side in sides if size
        )

        def spills(simpler: Calls) -> bool:
            return bool((again := self._runner.attempt(simpler)) and again.spilled.any())

        call = shrunk(call, None, [call.cases[:, :1]], spills, _SHRINKING_TRIES)
        array, detail = array_of(self._op, call, None), f"writes {reach} of y"
        self.incidents.append(
            Incident(
                WRITES_OUT_OF_BOUNDS.name,
                (),
                detail,
                len(guilty),
                edition=editions.ARRAYS,
                array=array,
            )
        )

    def _report_wrong(self, calls: Calls, got: Results, own: Results, wrong: Mask) -> None:
        inside, name = where.region(self._op, self._shape, calls, wrong)
        place, rest = f"in {name}" if name else "at some places", ""
        if name and not violations(self._job, calls.cases[:, ~inside], got[~inside]).any():
            rest = "; the rest are right"
        if (mixed := self._depending_on_neighbours(calls, got, wrong)).any():
            how = "gives results that depend on the neighbours"
            if step := where.displacement(calls, wrong, got, own):
                how = (
                    f"gives the result of the element {abs(step)} "
                    f"{'before' if step < 0 else 'after'}"
                )
            self._report(LANES_MIXED, f"{how} {place}{rest}", calls, wrong, got, among=mixed)
        else:
            how = where.behaviour(self._job, calls.cases[:, inside], got[inside]) if name else ""
            self._report(
                POSITION_DEPENDENT,
                f"{how or 'gives other results'} {place}{rest}",
                calls,
                wrong,
                got,
            )

    def _depending_on_neighbours(self, calls: Calls, got: Results, wrong: Mask) -> Mask:
        """Some wrong elements are run again in place: among their like, and among an easy case."""
        at = np.flatnonzero(
            wrong
            & (calls.counts[calls.call_of] <= max(2048, calls.counts[calls.call_of[wrong]].min()))
        )
        limit = (
            2
            if self._shape.effort == "process" or calls.counts[calls.call_of[at[0]]] > 2048
            else _EXAMINED
        )
        at = at[thinned(len(at), limit)]
        again, mixed = calls.take(calls.call_of[at]), np.zeros_like(wrong)
        spots, like = again.starts + calls.index_of[at], calls.cases[:, at[again.call_of]]
        easy = np.repeat(self._op.family.easy_case(self._op, self._pool)[:, :1], like.shape[1], 1)
        easy[:, spots] = calls.cases[:, at]
        if self._shape.holds:
            easy[0] = like[0]
        for cases in (like, easy):
            if returned := self._runner.attempt(replace(again, cases=cases)):
                mixed[at] |= returned.got[spots] != got[at]
        return mixed

    def _report(
        self,
        cause: Cause,
        detail: str,
        calls: Calls,
        wrong: Mask,
        got: Results | None = None,
        among: Mask | None = None,
    ) -> None:
        """The witness is the first in the shortest call, and so is the worst among its equals."""
        candidates = np.flatnonzero(wrong if among is None else among)
        candidates = candidates[np.argsort(calls.counts[calls.call_of[candidates]], kind="stable")]
        first, worst = self._counterexample(calls, candidates[0], got), None
        if got is not None and (
            at := worst_index(self._job, calls.cases[:, candidates], got[candidates])
        ):
            worst = self._counterexample(calls, candidates[at], got)
        found = Incident(cause.name, first.case, detail, int(np.count_nonzero(wrong)), first.got)
        self.incidents.append(
            replace(found, edition=editions.ARRAYS, array=first.array, worst=worst)
        )

    def _counterexample(self, calls: Calls, at: int, got: Results | None) -> Counterexample:
        """One wrong element, in the simplest call that shows it."""
        call, index = calls.take(calls.call_of[[at]]), int(calls.index_of[at])
        result = None if got is None else int(got[at])

        def fails(simpler: Calls) -> bool:
            if not (seen := self._runner.attempt(simpler)):
                return False
            return bool(seen.unwritten[index] if result is None else seen.got[index] == result)

        call = shrunk(call, index, self._fillers(call, index), fails, _SHRINKING_TRIES)
        return Counterexample(
            tuple(calls.cases[:, at].tolist()), result, array_of(self._op, call, index)
        )

    def _fillers(self, call: Calls, index: int) -> list[Cases]:
        """An easy case, and the one at `index`."""
        own = call.cases[:, [index]]
        easy = self._op.family.easy_case(self._op, self._pool)[:, :1].copy()
        if self._shape.holds:
            easy[0] = own[0]
        return [easy, own] if specified(self._op, self._job.chain[0], easy).all() else [own]
