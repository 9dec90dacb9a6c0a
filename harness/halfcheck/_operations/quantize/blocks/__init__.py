"""Quantizers of block formats. A case is a block's largest magnitude and one of its elements."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from halfcheck._cases import editions
from halfcheck._cases.plan import Depth, EdgeCases, Plan
from halfcheck._cases.random import spread
from halfcheck._core.arrays import Cases, Mask, Results, Words, is_within
from halfcheck._core.causes import Hypothesis, Step
from halfcheck._core.claims import Claim
from halfcheck._core.encoding import Flush, Infinity, Overflow, Rounding
from halfcheck._core.formats import F32, Format, IntFormat
from halfcheck._core.numbers import Answer
from halfcheck._core.ops import Op, Operand, Wide, result
from halfcheck._core.tally import NOT_FINITE
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._diagnosis.fit import Evaluate
from halfcheck._errors import HalfcheckError
from halfcheck._operations.arithmetic.rules import Kind
from halfcheck._operations.floats.tags import Marks
from halfcheck._operations.quantize.blocks import cases as edge_cases
from halfcheck._operations.quantize.blocks import causes, reference, staircase, words
from halfcheck._operations.quantize.blocks.formats import BLOCKS, FORM_SHIFT, SOURCES, block_of
from halfcheck._operations.quantize.blocks.layout import BlockLayout
from halfcheck._operations.quantize.blocks.observe import observe
from halfcheck._operations.quantize.blocks.rules import BlockRules, ScaleRule
from halfcheck._operations.quantize.family import (
    FOLDERS,
    ScalingFamily,
    narrow_divisions,
    tensor_scale_bits,
)
from halfcheck._oracle import Job, Oracle

if TYPE_CHECKING:
    from halfcheck._report.html.sections import Picture
    from halfcheck._report.model import Result
    from halfcheck._runner.check import Check


class BlockOracle(Oracle):
    def inner_formats(self, op: Op) -> Sequence[Format]:
        return block_of(op).element, block_of(op).scale

    def kernels(self, op: Op) -> dict[str, str]:
        return {"maxima": "sweep_maxima"} if op.source == F32 else {"pairs": "sweep_pairs"}


class BlockFamily(ScalingFamily[BlockRules]):
    name = "blocks"
    rules = BlockRules
    oracle = BlockOracle(Kind, BlockRules, [Path(__file__).parent, *FOLDERS])
    causes = causes.CAUSES
    default_claim = "one scale rule throughout (elements nearest-even and clamped)"

    def ops(self, fmt: Format) -> Iterator[Op]:
        for block, source in product((each for each in BLOCKS if each.scale == fmt), SOURCES):
            codes = Operand("scales", fmt), Operand("codes", block.element, lanes=block.size)
            values = (Operand("values", F32, lanes=block.size),)
            wide = Wide((Operand("x", source, lanes=block.size),), (codes, values), "block")
            case = Operand("amax", source, leads=True), Operand("x", source)
            name, word = f"{source.name}_to_{block.name}", result(IntFormat(block.name, 64, False))
            yield Op(name, self, Kind.DIV, case, word, "blocks", since=editions.BLOCKS, wide=wide)

    def narrowed_format(self, op: Op) -> Format:
        return block_of(op).element

    def behaviours(self, op: Op, claim: Claim) -> list[BlockRules]:
        if claim.rounding == "stochastic":
            raise HalfcheckError(f"--rounding stochastic is not for blocks, so leave out {op.name}")
        block, rounding = block_of(op), Rounding.NEAREST_EVEN
        if claim.rounding not in (None, "dynamic"):
            rounding = Rounding(str(claim.rounding))
        known = list(ScaleRule if block.is_mx else causes.NVFP4_RULES)
        flushes = [(False, Flush.NEVER)]
        if claim.subnormals == "flush":
            flushes = list(product([True, False], Flush))
        plain = BlockRules(
            rounding,
            Overflow.SATURATE,
            Infinity.SATURATE,
            clamps_integers=True,
            tensor_scale=F32.one if block.is_mx else tensor_scale_bits(claim),
            propagates=claim.block_nan in ("propagate", "scale"),
            has_nan_scale=claim.block_nan == "scale",
        )
        return [
            plain.changed(
                scale_rule=rule, symmetric=symmetric, flush_inputs=flush[0], flush_results=flush[1]
            )
            for rule in [each for each in known if each == claim.scale_rule] or known
            for symmetric in (False, True)[: 1 + isinstance(block.element, IntFormat)]
            for flush in flushes
        ]

    def reference(self, op: Op, operands: Sequence[int], rules: BlockRules) -> Answer:
        return reference.answer_to(op, operands, rules, None)

    def answer_to(self, op: Op, operands: Sequence[int], rules: BlockRules, got: int) -> Answer:
        return reference.answer_to(op, operands, rules, got)

    def had_other_nans(self, op: Op, claim: Claim, edition: int) -> bool:
        return False

    def domain(self, op: Op, claim: Claim) -> Claim:
        is_mx = block_of(op).is_mx
        return Claim(x_range=claim.x_range, tensor_scale=None if is_mx else claim.tensor_scale)

    def edge_cases(self, op: Op, claim: Claim, seed: int) -> EdgeCases:
        claimed = edge_cases.claimed_maxima(op, claim)
        cases = edge_cases.edge_cases(op, edge_cases.tensor_scale(op, claim), seed, claimed)
        if claimed:
            some = np.concatenate([spread(*ends, 64).values(seed) for ends in claimed])
            some = some[some <= edge_cases.source_of(op).max_finite]
            groups = [cases[:, is_within(cases[0], claimed)], edge_cases.drawn(op, seed, some)]
            cases = EdgeCases.merged([(each, editions.FIRST, False) for each in groups]).cases
        if not cases.shape[1]:
            raise HalfcheckError("--x-range leaves no block to check")
        return replace(EdgeCases.of(cases), swept=np.zeros(cases.shape[1], np.bool_))

    def plan(self, op: Op, claim: Claim, depth: Depth, slow: bool) -> Plan:
        return edge_cases.plan(op, claim, depth, slow)

    def expand(self, job: Job, values: Words) -> Cases:
        return edge_cases.drawn(job.op, job.seed, values)

    def more_cases(self, op: Op, claim: Claim, seed: int, count: int) -> Cases:
        top = edge_cases.source_of(op).max_finite
        ranges = edge_cases.claimed_maxima(op, claim) or [(0, top)]
        share = count // block_of(op).size // len(ranges)
        maxima = np.concatenate([spread(*ends, share).values(seed) for ends in ranges])
        return edge_cases.drawn(op, seed, maxima[maxima <= top])

    def easy_case(self, op: Op, edge_cases: Cases) -> Cases:
        return np.full((2, 1), getattr(op.source, "one", 1), np.uint64)

    def is_claimed(self, op: Op, claim: Claim, cases: Cases) -> Mask | None:
        claimed = edge_cases.claimed_maxima(op, claim)
        return is_within(cases[0], claimed) if claimed else None

    def claimed_count(self, op: Op, claim: Claim) -> int:
        return 1 << op.source.bits * block_of(op).size

    def cases_outside(self, op: Op, claim: Claim, seed: int) -> Cases | None:
        if not (claimed := edge_cases.claimed_maxima(op, claim)):
            return None
        cases = edge_cases.edge_cases(op, edge_cases.tensor_scale(op, claim), seed)
        return cases[:, ~is_within(cases[0], claimed)]

    def layout(self, op: Op) -> BlockLayout:
        return BlockLayout(op)

    def inspect(self, check: "Check") -> None:
        from halfcheck._operations.quantize.blocks.inspection import inspect

        inspect(check)

    def are_comparable(self, first: Results, second: Results) -> bool:
        return bool(np.array_equal(first[:1] >> FORM_SHIFT, second[:1] >> FORM_SHIFT))

    def hypotheses(self, op: Op, claim: BlockRules) -> list[Hypothesis]:
        found = [(step,) for step in causes.as_in_conversions(op, claim)]
        divisions = () if block_of(op).is_mx else narrow_divisions()
        return [*super().hypotheses(op, claim), *found, *divisions]

    def sharpened(
        self, op: Op, claim: BlockRules, step: Step, edge_cases: Cases, evaluate: Evaluate
    ) -> Step:
        return staircase.sharpened(op, claim, step, evaluate)

    def canonical_nan(
        self, op: Op, claim: BlockRules, cases: Cases, got: Results
    ) -> tuple[int, int]:
        return 0, 0

    def observe(self, evidence: Evidence, cases: Cases, got: Results) -> None:
        evidence.as_claimed = []
        if len(got):
            observe(evidence, cases, got)

    def spell_result(self, op: Op, word: int, claim: Claim) -> tuple[str, str]:
        return words.spell_result(block_of(op), self.behaviours(op, claim)[0], word)

    def how_wrong(self, op: Op, error: int) -> str:
        if error & NOT_FINITE:
            return "gains or loses a NaN or an infinity"
        return "is off by more than a unit" if error else "gives a neighbouring value or scale"

    def pictures(self, op: Op, result: "Result") -> list["Picture | None"]:
        from halfcheck._operations.quantize.blocks.picture import draw

        return draw(op, result)

    def may_vary(self, op: Op, rules: BlockRules, cases: Cases, results: Words) -> Mask:
        scales = staircase.scales_of(op, rules, cases[0])
        is_open = scales.is_tiny | (scales.low != scales.high)
        return np.asarray(super().may_vary(op, rules, cases, results) | is_open)

    def marks(self, op: Op, cases: Cases) -> Marks:
        yield from super().marks(op, cases)
        scales = [staircase.scales_of(op, each, cases[0]) for each in self.behaviours(op, Claim())]
        yield from (("", each.expected != scales[0].expected) for each in scales[1:])
        yield "", np.digitize(scales[0].expected, [1, 2, block_of(op).scale.max_finite - 1])


FAMILY = BlockFamily()
