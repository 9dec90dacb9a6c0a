"""Decoders of block formats."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from halfcheck._core.batch import Batch
from halfcheck._core.formats import Format
from halfcheck._core.ops import Op, Operand, result
from halfcheck._operations.arithmetic.rules import Kind
from halfcheck._operations.quantize.decoders.elements import DecodedElements
from halfcheck._operations.quantize.decoders.layout import DecoderLayout
from halfcheck._operations.quantize.elements import WHOLE
from halfcheck._operations.quantize.formats import BLOCKS, SOURCES, block_of
from halfcheck._operations.quantize.spec import BlockSpec


class Decoders(BlockSpec):
    default_claim = DecodedElements.default_claim

    @classmethod
    def operations(cls, fmt: Format) -> Iterator[Op]:
        for block, to in product((each for each in BLOCKS if each.scale == fmt), SOURCES):
            name = f"{block.name}_to_{to.name}"
            case = Operand("scale", fmt, leads=True), Operand("code", block.element)
            element = Op(name, DecodedElements, Kind.MUL, case, result(to), "blocks")
            layout = DecoderLayout(element)
            signature = layout.inputs, layout.values
            yield Op(
                name,
                cls,
                "decode",
                *signature,
                "blocks",
                element=element,
                noun="block",
                multiple=WHOLE,
            )

    def smoke_cases(self) -> Batch:
        return self.layout.place(np.array([[block_of(self.op).scale.one], [1]], np.uint64))[0]
