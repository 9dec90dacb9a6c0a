"""What the tests of memory, layout and state share: the code, and some cases to call it on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from halfcheck._core.arrays import Mask
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.causes import Cause
from halfcheck._core.checker import Checker, best_fitting
from halfcheck._core.convention import Convention
from halfcheck._core.examples import Counterexample, Example
from halfcheck._core.inputs import HANDLING
from halfcheck._core.layouts import PLAIN
from halfcheck._core.memory import Calls
from halfcheck._core.random import random_words
from halfcheck._runner.calls import choice
from halfcheck._runner.calls.caller import Caller
from halfcheck._runner.subject import Callee

_COUNTS = {
    "native": [*range(1, 67), 127, 128, 129, 255, 256, 257, 1023, 1024],
    "python": [1, 2, 3, 4, 7, 8, 9, 17, 33, 64, 65, 1024, 1031],
    "process": [1, 3, 7, 64, 127],
}
_COUNTS_OF_ROWS = [1, 2, 3, 4, 8, 17, 65]
_COUNTS_IF_PADDED = [2, 4]  # Each is repeated until it fills a whole call.


class Bench:
    def __init__(self, callee: Callee, known: Sample) -> None:
        """`known` holds edge cases that have a specified result."""
        self.callee, self.op, self.spec, self.known = callee, callee.op, callee.spec, known
        self.convention, self.caller = callee.convention or Convention(), Caller(callee)

    @cached_property
    def checker(self) -> Checker:
        return best_fitting(self.spec.checkers(), self.known)

    def wrong(self, inputs: Batch, outputs: Batch) -> Mask:
        return self.checker.judge(Sample(inputs, outputs)).wrong

    @cached_property
    def pool(self) -> Batch:
        """These are some cases of every kind."""
        is_steady = self.spec.steady_cases(self.known.inputs)
        inputs = self.known.inputs[is_steady] if is_steady.any() else self.known.inputs
        variety = choice.Variety(self.spec, inputs, self.callee.effort.seed)
        return inputs[np.unique(variety.spread(16))]

    def usual_counts(self) -> list[int]:
        if self.convention.lanes:
            return [self.convention.lanes] * (3 if self.op.sizes else 16)
        if self.convention.relies_on_padding(self.op):
            return _COUNTS_IF_PADDED
        counts = _COUNTS_OF_ROWS if self.op.takes_rows else _COUNTS[self.convention.effort]
        return choice.within_type(self.convention, counts)

    def calls(self, counts: Sequence[int], layout: str = PLAIN) -> Calls:
        """Make aligned calls with so many cases each, which are drawn from the pool."""
        drawn = random_words(self.callee.effort.seed, 12, sum(counts)) % len(self.pool)
        offsets = np.zeros((2, len(counts)), np.int64)
        calls = Calls(self.pool[drawn], np.array(counts), offsets, layout)
        return choice.sharing_held(self.spec, calls) if self.convention.holds else calls

    def counterexample(
        self, cause: Cause, detail: str, call: Calls, example: Example | None = None, index: int = 0
    ) -> Counterexample:
        """Report one call. An example shows its case with this index."""
        within = (example and example.array and example.array.index) or 0
        position = index * self.op.row_length + within if example else None
        if self.op.sizes:  # Its example says which result it shows.
            position = None
        shown = (example or Example()).in_call(self.op, call.inputs, position)
        if call.layout != PLAIN:
            shown = replace(shown, options=f"--layout {call.layout}")
        return Counterexample(cause.name, detail, shown, input_set=HANDLING)


def one_by_one(calls: Calls) -> list[Calls]:
    return [calls.take(slice(i, i + 1)) for i in range(len(calls))]
