"""How a quantizer's elements lie in blocks. Each is a block's maximum and one of its values."""

import numpy as np

from halfcheck._core.arrays import Cases, Results, Words, bits_type
from halfcheck._core.batch import Batch
from halfcheck._core.ops import Operand, Operands
from halfcheck._operations.quantize.blocks.sweeps import form_of, signed_maxima
from halfcheck._operations.quantize.formats import FORM_SHIFT
from halfcheck._operations.quantize.layout import Layout, grouped


class BlockLayout(Layout):
    """A quantizer's layout.

    A result is a scale's byte and a code, or a decoded value with its format in the top bits.
    """

    @property
    def inputs(self) -> Operands:
        return (Operand("x", self.op.source, (self.size,)),)

    @property
    def codes(self) -> Operands:
        return Operand("scales", self.block.scale), Operand(
            "codes", self.block.element, (self.size,)
        )

    def place(self, cases: Cases) -> tuple[Batch, Words]:
        row, slots, maxima = grouped(cases[0], self.size - 1)
        own = (maxima % self.size).astype(np.intp)
        blocks = np.zeros((len(maxima), self.size), bits_type(self.op.source))
        blocks[np.arange(len(maxima)), own] = signed_maxima(self.op, maxima)
        is_maximum = cases[1] == signed_maxima(self.op, cases[0])
        places = row * self.size + (own[row] + np.where(is_maximum, 0, 1 + slots)) % self.size
        blocks.ravel()[places] = cases[1]
        return Batch(self.inputs, (blocks,)), places

    def apart(self, cases: Cases, lane: int) -> Batch:
        is_negative = np.arange(self.size) % 4 >= 2
        blocks = cases[0][:, None] | np.where(is_negative, self.op.source.sign_bit, 0).astype(
            np.uint64
        )
        blocks[:, lane] = cases[1]
        return Batch(self.inputs, (blocks,))

    def elements(self, inputs: Batch) -> Cases:
        blocks = inputs.arrays[0].astype(np.uint64)
        maxima = (blocks & self.op.source.sign_bit - 1).max(axis=1)  # A NaN is the largest.
        return np.stack([maxima.repeat(self.size), blocks.ravel()])

    def results(self, outputs: Batch) -> Results:
        last = outputs.arrays[-1].astype(np.uint64)
        if form := form_of(outputs):
            return np.asarray(last | form << FORM_SHIFT).ravel()
        return np.asarray(outputs.arrays[0].astype(np.uint64)[:, None] << 8 | last).ravel()

    def outputs(self, results: Results) -> Batch:
        words = results.reshape(-1, self.size)
        return Batch(self.codes, ((words[:, 0] >> 8).astype(np.uint8), words.astype(np.uint8)))
