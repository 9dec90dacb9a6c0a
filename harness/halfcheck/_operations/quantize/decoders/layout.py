"""How the cases of a decoder lie in blocks. A case is a scale and one code."""

import numpy as np

from halfcheck._core.arrays import Cases, Results, Words
from halfcheck._operations.quantize.blocks.layout import grouped
from halfcheck._targets.wide.layout import Layout, Written


class DecoderLayout(Layout):
    def rows(self, cases: Cases) -> tuple[list[Words], Words]:
        row, slots, scales = grouped(cases[0], self.lanes)
        codes, places = np.zeros((len(scales), self.lanes), np.uint64), row * self.lanes + slots
        codes.ravel()[places] = cases[1]
        return [scales[:, None], codes], places

    def apart(self, cases: Cases, lane: int) -> list[Words]:
        return [cases[0][:, None].copy(), cases[1][:, None].repeat(self.lanes, axis=1)]

    def cases(self, inputs: list[Words]) -> Cases:
        return np.stack([inputs[0].repeat(self.lanes), inputs[1].ravel()]).astype(np.uint64)

    def results(self, written: Written) -> Results:
        return np.array(written[0][1]).ravel()

    def outputs(self, results: Results) -> list[Words]:
        return [results.reshape(-1, self.lanes)]
