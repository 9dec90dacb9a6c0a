"""Wide code, seen as code that takes cases."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._cases.parts import Part, cut
from halfcheck._core.arrays import Results, Words
from halfcheck._core.tally import Counts
from halfcheck._oracle import Job, Judge
from halfcheck._targets.arrays.calls import Returned
from halfcheck._targets.backend import DeviceEvaluator
from halfcheck._targets.cuda.runtime import faults_as_crashes
from halfcheck._targets.wide.runner import WHOLE, Runner


class WideEvaluator(DeviceEvaluator):
    block = 1 << 16

    def __init__(self, runner: Runner, lane: int | None) -> None:
        super().__init__(runner.op)
        self._runner, self._lane, self._layout = runner, lane, runner.op.family.layout(runner.op)

    def _watched(self) -> AbstractContextManager[None]:
        return faults_as_crashes() if self._runner.device else nullcontext()

    def _results(self, inputs: list[Words], count: int) -> Results:
        runner = self._runner
        with self._watched():
            written = runner.run(runner.filled(inputs, count))
            return self._layout.results([(fmt, runner.on_host(rows)) for fmt, rows in written])

    def evaluate(self, cases: NDArray[Any]) -> Results:
        layout, cases = self._layout, cases.astype(np.uint64, copy=False)
        if self._lane is None:
            inputs, places = layout.rows(cases)
        else:
            inputs = layout.apart(cases, self._lane)
            places = np.arange(cases.shape[1]) * layout.lanes + self._lane
        return np.asarray(self._results(inputs, -(-len(inputs[0]) // WHOLE) * WHOLE)[places])

    def run_rows(self, inputs: list[Words]) -> Returned:
        """One call of exactly these rows."""
        got = self._results(inputs, len(inputs[0])).astype(np.uint64)
        with self._watched():
            unwritten, spilled = self._runner.stray_writes(inputs)
        return Returned(got, unwritten.ravel(), np.array(spilled)[:, None])

    def sweep(self, job: Job, part: Part) -> Counts:
        with self._watched():
            if tally := self._layout.sweep(self._runner, job, part):
                return tally
        judge = Judge.of(job)
        for cases in (piece.cases(job) for piece in cut(part, self.block)):
            judge.cases(cases, self.evaluate(cases))
        return judge.tally()
