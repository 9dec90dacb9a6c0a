"""How the elements of a decoder lie in blocks. Each is a scale and one code."""

import numpy as np

from halfcheck._core.arrays import Cases, Results, Words
from halfcheck._core.batch import Batch
from halfcheck._core.ops import Operand, Operands
from halfcheck._operations.quantize.layout import Layout, grouped


class DecoderLayout(Layout):
    @property
    def inputs(self) -> Operands:
        return Operand("scales", self.block.scale), Operand(
            "codes", self.block.element, (self.size,)
        )

    @property
    def values(self) -> Operands:
        return (Operand("values", self.op.result, (self.size,)),)

    def place(self, cases: Cases) -> tuple[Batch, Words]:
        row, slots, scales = grouped(cases[0], self.size)
        codes, places = np.zeros((len(scales), self.size), np.uint8), row * self.size + slots
        codes.ravel()[places] = cases[1]
        return Batch(self.inputs, (scales, codes)), places

    def apart(self, cases: Cases, lane: int) -> Batch:
        return Batch(self.inputs, (cases[0], cases[1][:, None].repeat(self.size, axis=1)))

    def elements(self, inputs: Batch) -> Cases:
        scales, codes = inputs.arrays
        return np.stack([scales.repeat(self.size), codes.ravel()]).astype(np.uint64)

    def results(self, outputs: Batch) -> Results:
        return np.ravel(outputs.arrays[0])

    def outputs(self, results: Results) -> Batch:
        return Batch(self.values, (results.reshape(-1, self.size),))
