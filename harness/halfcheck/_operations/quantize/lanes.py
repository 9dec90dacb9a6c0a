"""Finding results that depend on where an element lies in its block, or on its neighbours there."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Results, is_nan, pack, some_of, thinned
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.causes import Cause
from halfcheck._core.checker import best_fitting
from halfcheck._core.common_causes import LANES_MIXED, POSITION_DEPENDENT
from halfcheck._core.examples import Counterexample
from halfcheck._core.random import ascending, random_words
from halfcheck._core.spec import Inspected, Subject
from halfcheck._core.words import first_few, noun_for, numbers_in_runs
from halfcheck._operations.quantize.elements import BlockChecker, ElementSpec
from halfcheck._oracle.checker import OracleChecker

_GROUPS, _PER_GROUP, _RICH = 16, 384, 15
_EXAMPLES = 5


class Tried(NamedTuple):
    """Blocks that were run. The other fields have an entry for each of their elements."""

    blocks: Sample
    cases: Cases
    got: Results
    wrong: Mask


class LaneTests:
    """Tests for wrong results of elements that get a different result in another place."""

    def __init__(self, spec: ElementSpec[Any], edge_results: Sample, subject: Subject) -> None:
        self._spec, self._subject, self.layout = spec, subject, spec.layout
        self._edge_results = self.layout.sample(edge_results)
        self._checker = best_fitting(spec.checkers(), self._edge_results[::15])

    def tried(self, blocks: Batch) -> Tried:
        sample = self._subject.run(blocks)
        elements = self.layout.sample(sample)
        cases, shared = elements.inputs.words, self._spec.op.sorted_inputs[0].format
        # Blocks whose maximum or scale is NaN or infinite are skipped, as their results are free.
        is_judged = (cases[0] <= getattr(shared, "max_finite", 0)) & self._spec.claimed(cases)
        return Tried(sample, cases, elements.got, self._checker.judge(elements).wrong & is_judged)

    def run(
        self, own_test: Callable[["LaneTests"], Counterexample | None] | None = None
    ) -> Inspected | None:
        """Run the tests. `own_test` looks for a fault that only one kind of operation has."""
        cases = self._edge_results.inputs.words
        if not cases.shape[1]:
            return None
        groups, size = _groups(cases[:, ascending(cases)]), self.layout.size
        apart = {
            lane: self.tried(self.layout.apart(np.hstack(groups), lane)) for lane in (1, size - 2)
        }
        lane = min(apart, key=lambda lane: apart[lane].wrong[lane::size].sum())
        alone = Sample.of_words(self._spec.op, apart[lane].cases, apart[lane].got)[lane::size]
        self._checker = best_fitting(self._spec.checkers(), alone)
        found, is_of_lanes = own_test(self) if own_test else None, True
        if not found:
            blocks = [*(each.blocks.inputs for each in apart.values()), self._mixed(groups)]
            found, is_of_lanes = self._dependence(self.tried(Batch.joined(blocks)))
        if not found:
            return None
        ids = np.full(cases.shape[1], 1 << lane, np.uint64)
        if is_of_lanes:  # The other lanes can be trusted.
            return Inspected(
                [found], self._subject.run(self.layout.apart(cases, lane).with_ids(ids))
            )
        is_right = ~self._checker.judge(self._edge_results).wrong
        sample = self._subject.run(self.layout.apart(cases, lane).with_ids(ids)[is_right])
        sample = sample[~self._checker.judge(self.layout.sample(sample)).wrong]
        return Inspected(
            [found], sample, "its results depend on their places, so its values were not judged"
        )

    def _mixed(self, groups: list[Cases]) -> Batch:
        """Put every element into every lane, among unlike neighbours."""
        shuffled = [
            each[:, np.argsort(random_words(0, 20 + i, each.shape[1]))]
            for i, each in enumerate(groups)
        ]
        *shared, last = self.layout.place(np.hstack(shuffled))[0].arrays
        turns = ((*shared, np.roll(last, turn, axis=1)) for turn in range(self.layout.size))
        return Batch.joined([Batch(self.layout.inputs, arrays) for arrays in turns])

    def _dependence(self, tried: Tried) -> tuple[Counterexample | None, bool]:
        """Find a result that depends on its place, and say whether only some lanes are faulty."""
        if not tried.wrong.any():
            return None, True
        # An element's result in isolation is a right one if it ever has one, and else its first.
        keys, got, fmt = pack(self._spec.op, tried.cases), tried.got, self._spec.op.result
        order = np.lexsort([tried.wrong, keys])
        is_first = np.r_[True, np.diff(keys[order]) != 0]
        isolated = np.empty_like(got)
        isolated[order] = got[order][is_first][np.cumsum(is_first) - 1]
        faulty = tried.wrong & (got != isolated) & ~(is_nan(fmt, got) & is_nan(fmt, isolated))
        if not faulty.any():
            return None, True
        count, examples = int(np.count_nonzero(faulty)), some_of(faulty, _EXAMPLES).tolist()
        mixed = [at for at in examples if self._is_right_among_its_like(tried, at, isolated[at])]
        if 2 * len(mixed) > len(examples):
            detail = (
                "gives an element a result that depends on others in its block; check their "
                "order, and the packing"
            )
            return self.counterexample(LANES_MIXED, detail, count, tried, mixed[0]), False
        lanes = np.unique(np.flatnonzero(faulty) % self.layout.size).tolist()
        detail = f"treats {in_words(lanes)} of a block otherwise"
        found = self.counterexample(POSITION_DEPENDENT, detail, count, tried, examples[0])
        return found, len(lanes) < self.layout.size

    def _is_right_among_its_like(self, tried: Tried, at: int, isolated: int) -> bool:
        size, case = self.layout.size, tried.cases[:, [at]]
        lane = at % size
        for other in (lane + size // 2 + 3, lane + 6):
            # Its value goes into every lane but one, which keeps what the block needs.
            block = self.layout.apart(case, lane)
            values = block.arrays[-1][0]
            kept, values[:] = values[(lane + 1) % size], case[-1]
            values[other % size] = kept
            alike = self.tried(block)
            if len(alike.got) and (alike.got[lane] == isolated or not alike.wrong[lane]):
                return True
        return False

    def counterexample(
        self, cause: Cause, detail: str, count: int, tried: Tried, at: int
    ) -> Counterexample:
        row, lane = divmod(at, self.layout.size)
        block, checker = tried.blocks[[row]], BlockChecker(cast(OracleChecker, self._checker))
        example = checker.example(block.inputs, block.outputs, lane)
        example = replace(example, place=f"element {lane} of 1 block")
        return Counterexample(
            cause.name, detail, example, count, case=tuple(tried.cases[:, at].tolist())
        )


def in_words(lanes: list[int]) -> str:
    return f"{noun_for(len(lanes), 'element')} {first_few(numbers_in_runs(lanes), 6)}"


def _groups(cases: Cases) -> list[Cases]:
    """Take some elements of the maxima or scales that have most, and of the lowest and highest."""
    _, starts, counts = np.unique(cases[0], return_index=True, return_counts=True)
    is_rich = counts >= min(max(np.sort(counts)[-_GROUPS:][0], _RICH), counts.max())
    chosen = {*some_of(is_rich, _GROUPS).tolist(), 0, *range(len(counts))[-4:]}
    return [
        cases[:, starts[i] + np.flatnonzero(thinned(counts[i], _PER_GROUP))] for i in sorted(chosen)
    ]
