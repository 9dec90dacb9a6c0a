"""A second round for array code that has passed the first: many cases in tails, and long arrays."""

from dataclasses import replace

import numpy as np

from halfcheck._core.arrays import Mask
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.common_causes import POSITION_DEPENDENT, RESULT_NOT_WRITTEN
from halfcheck._core.inputs import MORE_CALLS
from halfcheck._core.memory import Calls, Returned
from halfcheck._core.random import random_words
from halfcheck._core.words import plural
from halfcheck._runner.calls import choice, where
from halfcheck._runner.calls.caller import is_refusal
from halfcheck._runner.calls.testing import CallTests, looked_up

_PERIOD = 4093  # A long array repeats so many cases. It is prime, so a misplaced result shows.
_KEPT_REMAINDER = 8  # The search for a shorter failing array keeps its length's remainder by this.
_ENOUGH_ZEROS = 4


class SecondRound:
    """It adds what it finds to the first round's `counterexamples`."""

    def __init__(self, tests: CallTests, edge_results: Sample) -> None:
        assert tests.callee.convention and tests.first_round
        self._tests, self._edge_results, self._callee = tests, edge_results, tests.callee
        self._op, self._convention = tests.callee.op, tests.callee.convention
        self._calls, self._sample = tests.first_round  # These grow, and say where a fault is not.
        tests.caller.input_set = MORE_CALLS

    def run(self) -> None:
        tests, callee, convention = self._tests, self._callee, self._convention
        if not (convention.lanes or convention.holds or self._op.takes_rows):
            inputs, slow = self._edge_results.inputs, callee.backend.slow
            self._examine(choice.in_tails(convention, inputs, callee.effort.seed, slow))
        if not (convention.lanes or tests.counterexamples):
            self._try_long_arrays()
        if not (tests.counterexamples or tests.fixed or callee.spec.is_random):
            self._show_other_bits()

    def _place(self, marked: Mask) -> str:
        return where.region(self._op, self._convention, self._calls, marked)[1]

    def _newly_wrong(self, sample: Sample, usual: Batch) -> Mask:
        wrong, judge = np.zeros(len(sample), np.bool_), self._tests.checker.judge
        if (differs := sample.outputs.differs_from(usual)).any():
            was_wrong = judge(Sample(sample.inputs[differs], usual[differs])).wrong
            wrong[differs] = judge(sample[differs]).wrong & ~was_wrong
        return wrong

    def _examine(self, calls: Calls) -> None:
        """Report what is wrong in these calls, and right among the edge cases."""
        tests = self._tests
        survivors = tests.caller.survivors(calls)
        tests.counterexamples += tests.caller.crashes
        if not survivors:
            return
        calls, returned = survivors
        tests.report_writes(calls, returned)
        self._calls = Calls.joined([self._calls, calls])
        self._sample = Sample.joined([self._sample, Sample(calls.inputs, returned.outputs)])
        usual = looked_up(self._edge_results, self._sample)
        wrong = self._newly_wrong(self._sample, usual)
        wrong[: -len(calls.inputs)] = False
        wrong[-len(calls.inputs) :] &= ~returned.unwritten.any(axis=1)
        if not wrong.any():
            return
        # Code that makes its own array for the results may fill it with zeros first.
        is_zero = not self._sample.outputs.arrays[-1][wrong].any() and wrong.sum() >= _ENOUGH_ZEROS
        if is_zero and not self._convention.writes:
            detail = f"leaves {self._place(wrong) or 'some elements'} at zero"
            tests.report(RESULT_NOT_WRITTEN, detail, self._calls, wrong, self._sample)
        else:
            tests.report_wrong(self._calls, self._sample, usual, wrong)

    def _long(self, count: int) -> Sample:
        """Make the cases of a long array, with the results that they had as edge cases."""
        pool = self._tests.pool_results
        if self._convention.holds:
            held = self._callee.spec.easy_case(pool.inputs).words[0, 0]
            pool = pool[pool.inputs.words[0] == held]
        period = pool[random_words(self._callee.effort.seed, 16, _PERIOD) % len(pool)]
        inputs, outputs = (
            each.narrowed().mapped(lambda rows: np.resize(rows, (count, *rows.shape[1:])))
            for each in (period.inputs, period.outputs)
        )
        return Sample(inputs, outputs)

    def _fails(self, count: int) -> bool:
        usual = self._long(count)
        returned = self._tests.caller.outcome(Calls.one(usual.inputs))
        if not isinstance(returned, Returned):
            return not is_refusal(self._op, returned)
        wrong = self._newly_wrong(Sample(usual.inputs, returned.outputs), usual.outputs)
        return bool(wrong.any() or returned.unwritten.any() or returned.spilled.any())

    def _try_long_arrays(self) -> None:
        tests = self._tests
        counts = choice.long_counts(self._op, self._convention, self._callee.backend.slow)
        if counts:
            tests.note += f" So were {len(counts)} long ones, of up to {counts[-1]:,}."
        if (at := next((i for i, n in enumerate(counts) if self._fails(n)), None)) is None:
            return
        passing, count = counts[at - 1] if at else 0, counts[at]
        while count - passing > 2 * _KEPT_REMAINDER:
            middle = count - (count - passing) // 2 // _KEPT_REMAINDER * _KEPT_REMAINDER
            passing, count = (passing, middle) if self._fails(middle) else (middle, count)
        # An array with a longer tail tells more about what goes wrong.
        longer = choice.within_type(self._convention, [count | 255] if count & 255 < 255 else [])
        self._examine(Calls.joined([Calls.one(self._long(n).inputs) for n in (count, *longer)]))
        size = plural(count, where.noun(self._op))
        tests.counterexamples = [
            replace(each, detail=f"{each.detail}; the shortest such call that was found has {size}")
            for each in tests.counterexamples
        ]

    def _show_other_bits(self) -> None:
        """The claim allows both results, but a user who compares runs would want to know."""
        tests, sample = self._tests, self._sample
        differs = sample.outputs.differs_from(looked_up(self._edge_results, sample), any_nan=True)
        if differs.any() and (differs := differs & ~tests.checker.judge(sample).wrong).any():
            place = f"in {name}" if (name := self._place(differs)) else "at some places"
            detail = f"gives other bits {place}, though the claim allows both"
            tests.report(POSITION_DEPENDENT, detail, self._calls, differs, sample)
            tests.counterexamples[-1] = replace(tests.counterexamples[-1], severity="permitted")
