"""How single elements lie in blocks.

A case of a quantizer or a decoder is a whole block, but each of its elements gets a verdict of its
own. An element's case is what its block shares, such as the scale, and the element itself.
"""

from abc import ABC, abstractmethod

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Results, Words
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.ops import Op, Operands
from halfcheck._operations.quantize.formats import block_of

# In a block's id, each low bit says that the element there is one of the set's cases, not filler. A
# high bit says that a sweep counts that element, so it must not be counted again.
_REPEATED_SHIFT = 32


class Layout(ABC):
    def __init__(self, element: Op) -> None:
        self.op, self.block = element, block_of(element)
        self.size = self.block.size

    @property
    @abstractmethod
    def inputs(self) -> Operands:
        """Return the operands of a whole block."""

    @abstractmethod
    def place(self, cases: Cases) -> tuple[Batch, Words]:
        """Make blocks that hold these elements, and say where each lies among all of theirs."""

    @abstractmethod
    def apart(self, cases: Cases, lane: int) -> Batch:
        """Make a block for each element, with it in this lane and little to disturb it."""

    @abstractmethod
    def elements(self, inputs: Batch) -> Cases:
        """Return one case for each element of each block."""

    @abstractmethod
    def results(self, outputs: Batch) -> Results:
        """Return one result for each element of each block."""

    @abstractmethod
    def outputs(self, results: Results) -> Batch:
        """Turn the reference's results for elements back into the outputs of blocks."""

    def blocks(self, cases: Cases, repeated: Mask | None = None) -> Batch:
        """Make blocks that hold these elements, with ids that mark them."""
        inputs, places = self.place(cases)
        rows, lanes = np.divmod(places.astype(np.uint64), np.uint64(self.size))
        bits, ids = np.uint64(1) << lanes, np.zeros(len(inputs), np.uint64)
        if repeated is not None:
            bits[repeated] |= bits[repeated] << _REPEATED_SHIFT
        np.bitwise_or.at(ids, rows, bits)
        return inputs.with_ids(ids)

    def marked(self, inputs: Batch, with_repeated: bool = True) -> Mask:
        """Mark the elements that are cases of their set. Without ids, all are."""
        if inputs.ids is None:
            return np.ones(len(inputs) * self.size, np.bool_)
        ids = inputs.ids if with_repeated else inputs.ids & ~(inputs.ids >> _REPEATED_SHIFT)
        bits = np.unpackbits(ids.astype("<u4").view(np.uint8), bitorder="little")
        return bits.reshape(-1, 32)[:, : self.size].ravel().view(np.bool_)

    def sample(self, blocks: Sample, with_repeated: bool = True) -> Sample:
        """Restate the results of blocks as those of their marked elements."""
        others = None if blocks.others is None else self.results(blocks.others)
        cases, got = self.elements(blocks.inputs), self.results(blocks.outputs)
        return Sample.of_words(self.op, cases, got, others)[
            self.marked(blocks.inputs, with_repeated)
        ]


def grouped(firsts: Words, size: int) -> tuple[Words, Words, Words]:
    """Cut runs of equal values into rows.

    Return each value's row and slot, and each row's value.
    """
    count = np.arange(len(firsts))
    starts = np.maximum.accumulate(np.where(np.r_[True, firsts[1:] != firsts[:-1]], count, 0))
    slots = (count - starts) % size
    return np.cumsum(slots == 0) - 1, slots, firsts[slots == 0]
