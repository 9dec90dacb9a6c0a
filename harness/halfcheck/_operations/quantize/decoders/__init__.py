"""Decoders of block formats. A case is a scale and one element's code."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from halfcheck._cases import editions
from halfcheck._cases.plan import EdgeCases, every_case
from halfcheck._core.arrays import Cases, Mask
from halfcheck._core.causes import Hypothesis
from halfcheck._core.claims import Claim
from halfcheck._core.encoding import Nan
from halfcheck._core.formats import F32, Format
from halfcheck._core.numbers import Answer
from halfcheck._core.ops import Op, Operand, Wide, result
from halfcheck._operations.arithmetic.rules import Kind
from halfcheck._operations.floats import behaviours as claimed
from halfcheck._operations.quantize.blocks import BlockOracle
from halfcheck._operations.quantize.blocks.formats import BLOCKS, SOURCES, block_of
from halfcheck._operations.quantize.decoders import reference
from halfcheck._operations.quantize.decoders.layout import DecoderLayout
from halfcheck._operations.quantize.decoders.rules import DecoderRules, faults
from halfcheck._operations.quantize.family import FOLDERS, ScalingFamily, tensor_scale_bits

if TYPE_CHECKING:
    from halfcheck._report.html.sections import Picture
    from halfcheck._report.model import Result
    from halfcheck._runner.check import Check

_HERE = Path(__file__).parent


class DecoderFamily(ScalingFamily[DecoderRules]):
    name = "decoders"
    rules = DecoderRules
    oracle = BlockOracle(Kind, DecoderRules, [_HERE, _HERE.with_name("blocks"), *FOLDERS])

    def ops(self, fmt: Format) -> Iterator[Op]:
        for block, to in product((each for each in BLOCKS if each.scale == fmt), SOURCES):
            arrays = Operand("scales", fmt), Operand("codes", block.element, lanes=block.size)
            wide = Wide(arrays, ((Operand("values", to, lanes=block.size),),), "block")
            ports = (Operand("scale", fmt, leads=True), Operand("code", block.element)), result(to)
            name = f"{block.name}_to_{to.name}"
            yield Op(name, self, Kind.MUL, *ports, "blocks", since=editions.BLOCKS, wide=wide)

    def behaviours(self, op: Op, claim: Claim) -> list[DecoderRules]:
        is_mx = block_of(op).is_mx
        variants = [DecoderRules(tensor_scale=F32.one if is_mx else tensor_scale_bits(claim))]
        plain = replace(claim, overflow=None, infinity=None)
        found = claimed.behaviours(op, plain, variants, [Nan.X86], True)
        if claim.subnormals != "flush":
            return found
        # A processor that flushes sees narrow codes as normal, and 2^-127 as subnormal.
        return found + [rules.changed(least_scale_is_zero=True) for rules in found if is_mx]

    def reference(self, op: Op, operands: Sequence[int], rules: DecoderRules) -> Answer:
        return reference.answer_to(op, operands, rules, None)

    def answer_to(self, op: Op, operands: Sequence[int], rules: DecoderRules, got: int) -> Answer:
        return reference.answer_to(op, operands, rules, got)

    def domain(self, op: Op, claim: Claim) -> Claim:
        return Claim()

    def edge_cases(self, op: Op, claim: Claim, seed: int) -> EdgeCases:
        return EdgeCases.of(every_case(op))

    def easy_case(self, op: Op, edge_cases: Cases) -> Cases:
        return np.array([[block_of(op).scale.one], [1]], np.uint64)

    def is_claimed(self, op: Op, claim: Claim, cases: Cases) -> Mask | None:
        return None

    def claimed_count(self, op: Op, claim: Claim) -> int:
        return 1 << op.input_bits

    def cases_outside(self, op: Op, claim: Claim, seed: int) -> Cases | None:
        return None

    def layout(self, op: Op) -> DecoderLayout:
        return DecoderLayout(op)

    def inspect(self, check: "Check") -> None:
        from halfcheck._runner.wide.inspection import Inspection

        if check.claim.x_range:
            check.evidence.warnings.append(
                "A decoder has no float operand, so --x-range is ignored."
            )
        inspection = Inspection(check)
        inspection.rule_out_alternatives(self.easy_case(check.op, check.edge_cases.cases))
        inspection.run()

    def hypotheses(self, op: Op, claim: DecoderRules) -> list[Hypothesis]:
        return [*((step,) for step in faults(op)), *super().hypotheses(op, claim)]

    def pictures(self, op: Op, result: "Result") -> list["Picture | None"]:
        return []


FAMILY = DecoderFamily()
