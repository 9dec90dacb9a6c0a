"""A second round for array code: many cases in tails, and long arrays.

It runs even if the first round found faults, since a baseline may accept those.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from halfcheck._core.arrays import Mask
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.common_causes import POSITION_DEPENDENT, RESULT_NOT_WRITTEN
from halfcheck._core.examples import Counterexample
from halfcheck._core.inputs import MORE_CALLS
from halfcheck._core.memory import Calls, Returned
from halfcheck._core.random import random_words
from halfcheck._core.words import plural
from halfcheck._runner.calls import choice, where
from halfcheck._runner.calls.testing import CallTests, looked_up
from halfcheck._runner.guard import is_refusal

_PERIOD = 4093  # A long array repeats so many cases. It is prime, so a misplaced result shows.
_KEPT_REMAINDER = 8  # The search for a shorter failing array keeps its length's remainder by this.
_ENOUGH_ZEROS = 4
_SHORT = 1024  # Faults that show in arrays of so many values are not those of long arrays.


class _Faults(NamedTuple):
    wrong: Mask  # It marks the cases whose results are wrong or missing.
    spills: bool
    crashes: bool


class SecondRound:
    """It adds what it finds to the first round's `counterexamples`."""

    def __init__(self, tests: CallTests, edge_results: Sample) -> None:
        assert tests.callee.convention and tests.first_round
        self._tests, self._edge_results, self._callee = tests, edge_results, tests.callee
        self._op, self._convention = tests.callee.op, tests.callee.convention
        self._calls, self._sample = tests.first_round  # These grow, and say where a fault is not.
        self._known = {each.cause: each for each in tests.counterexamples}
        self._short = max(_SHORT // self._op.row_length, 32)
        tests.caller.input_set = MORE_CALLS

    def run(self) -> None:
        tests, callee, convention = self._tests, self._callee, self._convention
        if not (convention.lanes or convention.holds or self._op.takes_rows):
            inputs, slow = self._edge_results.inputs, callee.backend.slow
            found = self._examine(choice.in_tails(convention, inputs, callee.effort.seed, slow))
            # A fault that the first round found keeps that round's words and witness.
            tests.counterexamples += [
                replace(self._known.get(each.cause, each), count=each.count, input_set=MORE_CALLS)
                for each in found
            ]
        if not (convention.lanes or tests.stopped):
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

    def _examine(self, calls: Calls) -> list[Counterexample]:
        """Return what is wrong in these calls, and right among the edge cases."""
        tests = self._tests
        earlier, tests.counterexamples, tests.caller.crashes = tests.counterexamples, [], []
        self._report(calls)
        found, tests.counterexamples = tests.counterexamples, earlier
        return found

    def _report(self, calls: Calls) -> None:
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

    def _faults(self, calls: Calls, usual: Sample) -> _Faults:
        returned = self._tests.caller.outcome(calls)
        if not isinstance(returned, Returned):
            has_crashed = not is_refusal(self._op, returned)
            return _Faults(np.full(len(usual), has_crashed), has_crashed, has_crashed)
        wrong = self._newly_wrong(Sample(usual.inputs, returned.outputs), usual.outputs)
        return _Faults(wrong | returned.unwritten.any(axis=1), bool(returned.spilled.any()), False)

    def _fails(self, count: int) -> bool:
        """Whether a long array has a fault that the same cases in short arrays do not."""
        usual = self._long(count)
        long = self._faults(Calls.one(usual.inputs), usual)
        if not (long.wrong.any() or long.spills):
            return False
        if not self._tests.counterexamples:
            return True
        counts = np.diff([*range(0, count, self._short), count])
        short = self._faults(Calls(usual.inputs, counts, np.zeros((2, len(counts)), int)), usual)
        is_worse = long.spills > short.spills or long.crashes > short.crashes
        return is_worse or bool((long.wrong & ~short.wrong).any())

    def _try_long_arrays(self) -> None:
        tests = self._tests
        counts = choice.long_counts(self._op, self._convention, self._callee.backend.slow)
        if counts:
            tests.note += f" So were {len(counts)} long ones, of up to {counts[-1]:,}."
        if counts and tests.counterexamples:  # A known crash in a tail would hide all else.
            counts = sorted({*counts, counts[-1] // self._short * self._short} - {0})
        if (at := next((i for i, n in enumerate(counts) if self._fails(n)), None)) is None:
            return
        passing, count = counts[at - 1] if at else 0, counts[at]
        while count - passing > 2 * _KEPT_REMAINDER:
            middle = count - (count - passing) // 2 // _KEPT_REMAINDER * _KEPT_REMAINDER
            passing, count = (passing, middle) if self._fails(middle) else (middle, count)
        # An array with a longer tail tells more about what goes wrong.
        longer = choice.within_type(self._convention, [count | 255] if count & 255 < 255 else [])
        calls = Calls.joined([Calls.one(self._long(n).inputs) for n in (count, *longer)])
        size, found = plural(count, where.noun(self._op)), self._examine(calls)
        tests.counterexamples += [
            replace(each, detail=f"{each.detail}; the shortest such call that was found has {size}")
            for each in found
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
