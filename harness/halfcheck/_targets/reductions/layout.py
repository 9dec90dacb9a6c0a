"""A reduction's case is its operands' rows, one after the other."""

from itertools import accumulate

import numpy as np

from halfcheck._core.arrays import Cases, Results, Words
from halfcheck._targets.wide.layout import Layout, Written


class ReductionLayout(Layout):
    def rows(self, cases: Cases) -> tuple[list[Words], Words]:
        return self.apart(cases, 0), np.arange(cases.shape[1], dtype=np.uint64)

    def apart(self, cases: Cases, lane: int) -> list[Words]:
        ends = accumulate(port.lanes for port in self.wide.inputs[:-1])
        return np.hsplit(cases.T, list(ends))

    def cases(self, inputs: list[Words]) -> Cases:
        return np.hstack(inputs).T

    def results(self, written: Written) -> Results:
        return np.ravel(written[0][1])

    def outputs(self, results: Results) -> list[Words]:
        return [results[:, None]]
