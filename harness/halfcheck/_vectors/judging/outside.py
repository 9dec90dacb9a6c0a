"""Setting aside the cases of a file that the claim leaves out. They are shown, and never fail."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from halfcheck._core.examples import Counterexample
from halfcheck._core.inputs import FILE
from halfcheck._core.spec import Spec
from halfcheck._runner.probes import outside_claim
from halfcheck._vectors.reading.batches import Records


class UnclaimedCases:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self.count = self.undefined = 0
        self.found: dict[str, Counterexample] = {}

    def keep_claimed(self, batch: Records, place: Callable[[int], str]) -> Records:
        spec, sample = self._spec, batch.sample(self._spec.op)
        if (inside := spec.is_claimed(sample.inputs)).all():
            return batch
        outside = sample[~inside]
        outside = outside[np.lexsort(outside.inputs.words[::-1])]
        self.count += len(outside)
        self.undefined += int(np.count_nonzero(~spec.is_specified(outside.inputs)))
        for found in outside_claim(spec, spec.checkers()[0], outside):
            is_first = (outside.inputs.words == np.array(found.case, np.uint64)[:, None]).all(
                axis=0
            )
            first = replace(found.first, location=place(int(outside.ids[is_first][0])))
            self._record(replace(found, first=first, input_set=FILE))
        return batch.only(inside)

    def _record(self, found: Counterexample) -> None:
        seen = [self.found[found.cause], found] if found.cause in self.found else [found]
        worst = max((each.worst or each.first for each in seen), key=lambda example: example.error)
        lowest, count = min(seen, key=lambda each: each.case), sum(each.count for each in seen)
        self.found[found.cause] = replace(lowest, count=count, worst=worst)
