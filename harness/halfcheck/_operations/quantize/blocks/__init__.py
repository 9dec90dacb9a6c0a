"""Quantizers of block formats, such as MXFP4 and NVFP4."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from halfcheck._core.arrays import Mask
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.common_causes import MAXIMUM_MISSES_ELEMENT
from halfcheck._core.examples import Counterexample
from halfcheck._core.formats import F32, Format, IntFormat
from halfcheck._core.ops import Op, Operand, result
from halfcheck._core.spec import Inspected, Spec, Subject
from halfcheck._errors import HalfcheckError
from halfcheck._operations.arithmetic.cases import nearest
from halfcheck._operations.arithmetic.rules import Kind
from halfcheck._operations.quantize.blocks import causes
from halfcheck._operations.quantize.blocks.cases import element_boundaries, tensor_scale
from halfcheck._operations.quantize.blocks.elements import QuantizedElements
from halfcheck._operations.quantize.blocks.layout import BlockLayout
from halfcheck._operations.quantize.elements import WHOLE
from halfcheck._operations.quantize.formats import BLOCKS, SOURCES, block_of
from halfcheck._operations.quantize.lanes import LaneTests, in_words
from halfcheck._operations.quantize.spec import BlockSpec


class Quantizers(BlockSpec):
    causes = causes.CAUSES
    default_claim = QuantizedElements.default_claim

    @classmethod
    def operations(cls, fmt: Format) -> Iterator[Op]:
        for block, source in product((each for each in BLOCKS if each.scale == fmt), SOURCES):
            name, word = f"{source.name}_to_{block.name}", IntFormat(block.name, 64, False)
            case = Operand("amax", source, leads=True), Operand("x", source)
            element = Op(name, QuantizedElements, Kind.DIV, case, result(word), "blocks")
            layout = BlockLayout(element)
            yield Op(
                name,
                cls,
                "quantize",
                layout.inputs,
                layout.codes,
                "blocks",
                other_outputs=(Operand("values", F32, (block.size,)),),
                element=element,
                noun="block",
                multiple=WHOLE,
            )

    def smoke_cases(self) -> Batch:
        """Make exact elements, under a maximum on which all the scale rules agree."""
        block, tensor = block_of(self.op), tensor_scale(self.op, self.claim)
        amax = 2.0**block.max_exponent if block.is_mx else float(block.largest)
        values = element_boundaries(block)[2::2]
        x = nearest(
            self.op.source, np.resize(values[values <= amax][::-1], block.size - 1) * tensor
        )
        return self.layout.place(np.stack([np.full_like(x, x[0]), x]))[0]

    def check_binding(self, sample: Sample, subject: Subject) -> None:
        tensor = tensor_scale(self.op, self.claim)
        if tensor == 1:
            return
        if 1e-30 <= 1 / tensor <= 1e30 and self._fits_better(1 / tensor, subject):
            raise HalfcheckError(
                "--tensor-scale is what decoded values are multiplied by, and this code has its "
                f"reciprocal; give --tensor-scale {1 / tensor:.9g}"
            )
        if self._fits_better(1, subject):
            raise HalfcheckError(
                "its results are right for a tensor scale of 1. Pass it the same constant as "
                "--tensor-scale in the binding, or leave that option out"
            )

    def _fits_better(self, tensor: float, subject: Subject) -> bool:
        """Return whether an easy block is right under this tensor scale but not the claimed one."""
        other = self.under(replace(self.claim, tensor_scale=tensor))
        sample = subject.run(other.smoke_cases())

        def is_right(spec: Spec) -> bool:
            return any(not checker.judge(sample).wrong.any() for checker in spec.checkers())

        return is_right(other) and not is_right(self)

    def inspect(self, sample: Sample, subject: Subject) -> Inspected | None:
        return LaneTests(self.elements, sample, subject).run(self._missed_elements)

    def _missed_elements(self, tests: LaneTests) -> Counterexample | None:
        """Put one large value among small ones. If they come out unchanged, it was missed."""
        block, tensor, source = block_of(self.op), tensor_scale(self.op, self.claim), self.op.source
        sizes = (2.0**-24, 2.0**15) if block.is_mx else (tensor * 6 / 16, tensor * 6 * 64)
        small, large = nearest(source, np.array(sizes)).tolist()
        without = np.full((2 * block.size, block.size), small, np.uint64)
        blocks, rows = without.copy(), np.arange(2 * block.size)
        blocks[rows, rows % block.size] = np.where(
            rows < block.size, large, large | source.sign_bit
        )
        found, plain = (tests.tried(Batch(self.op.inputs, (each,))) for each in (blocks, without))
        if len(found.got) < blocks.size or len(plain.got) < blocks.size or plain.wrong.any():
            return None
        wrong = found.wrong.reshape(blocks.shape)
        as_without = (found.got == plain.got).reshape(blocks.shape) & wrong
        missed = as_without.sum(axis=1) >= block.size // 4
        if not missed.any() or missed.all():
            return None
        row, count = int(np.argmax(missed)), int(np.count_nonzero(wrong[missed]))
        at, detail = row * block.size + row % block.size, _which(missed.reshape(2, -1))
        return tests.counterexample(MAXIMUM_MISSES_ELEMENT, detail, count, found, at)


def _which(missed: Mask) -> str:
    """Say which elements are missed, from a row of lanes for each sign."""
    always = missed.all(axis=0)
    if not always.any() and missed.all(axis=1).any():
        return f"leaves {'positive' if missed[0].all() else 'negative'} elements out of the maximum"
    sometimes = "" if (always == missed.any(axis=0)).all() else ", in one sign at least"
    lanes = in_words(np.flatnonzero(missed.any(axis=0)).tolist())
    return f"leaves {lanes} out of the maximum{sometimes}"
