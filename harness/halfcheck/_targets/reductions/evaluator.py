"""Calling a reduction."""

from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Results
from halfcheck._targets.backend import Evaluator
from halfcheck._targets.cuda.runtime import faults_as_crashes
from halfcheck._targets.wide.python import Python
from halfcheck._targets.wide.runner import Runner

# A library picks its order of summation by the shape, so a Python function always gets this many
# rows. It is also few enough to take the diagonal of a matrix product.
ROWS = 1024


class ReductionEvaluator(Evaluator):
    def __init__(self, runner: Runner) -> None:
        super().__init__(runner.op)
        self._runner, self._layout = runner, runner.op.family.layout(runner.op)
        if isinstance(runner, Python):
            self.block = ROWS

    def evaluate(self, cases: NDArray[Any]) -> Results:
        runner, count = self._runner, cases.shape[1]
        with faults_as_crashes() if runner.device else nullcontext():
            operands = runner.filled(self._layout.apart(cases, 0), -(-count // ROWS) * ROWS)
            ((_, results),) = runner.run(operands)
            return np.ravel(runner.on_host(results))[:count]
