"""Scaled casts to FP8: x / s, and then a plain conversion."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from halfcheck._cases import editions
from halfcheck._cases.parts import Scatter
from halfcheck._cases.plan import Depth, EdgeCases, Plan, sample_of
from halfcheck._cases.random import distinct, spread_between
from halfcheck._cases.rows import Spans
from halfcheck._core.arrays import Cases, Mask, Results, is_within, unpack
from halfcheck._core.causes import Hypothesis, Step
from halfcheck._core.claims import Claim
from halfcheck._core.formats import BF16, F16, F32, NARROW, Format
from halfcheck._core.numbers import Answer
from halfcheck._core.ops import Op, Operand, result
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._operations.arithmetic.phrases import overflow_seen, rounding_seen
from halfcheck._operations.arithmetic.rules import Kind
from halfcheck._operations.floats import behaviours as claimed
from halfcheck._operations.floats.cases import random_cases
from halfcheck._operations.floats.family import Shows, changes_any
from halfcheck._operations.floats.within import claimed_codes, claimed_spans
from halfcheck._operations.quantize.family import (
    FOLDERS,
    ScalingFamily,
    division_seen,
    narrow_divisions,
)
from halfcheck._operations.quantize.rules import ScalingRules
from halfcheck._operations.quantize.scaled import reference
from halfcheck._operations.quantize.scaled.cases import boundary_cases, sampling_cuts
from halfcheck._oracle import Oracle

if TYPE_CHECKING:
    from halfcheck._report.html.sections import Picture
    from halfcheck._report.model import Result


class ScaledFamily(ScalingFamily[ScalingRules]):
    name = "scaled"
    rules = ScalingRules
    oracle = Oracle(Kind, ScalingRules, [Path(__file__).parent, *FOLDERS])

    def ops(self, fmt: Format) -> Iterator[Op]:
        for source in (F32, BF16, F16) if fmt in NARROW and fmt.bits == 8 else ():
            name = f"{source.name}_to_{fmt.name}_scaled"
            ports = (Operand("x", source), Operand("s", F32, leads=True)), result(fmt)
            yield Op(name, self, Kind.DIV, *ports, "scaled casts", " / ", since=editions.BLOCKS)

    def behaviours(self, op: Op, claim: Claim) -> list[ScalingRules]:
        return claimed.behaviours(op, claim, [ScalingRules()], claimed.nan_rules(op, claim), True)

    def reference(self, op: Op, operands: Sequence[int], rules: ScalingRules) -> Answer:
        return reference.answer_to(op, operands, rules, None)

    def answer_to(self, op: Op, operands: Sequence[int], rules: ScalingRules, got: int) -> Answer:
        return reference.answer_to(op, operands, rules, got)

    def edge_cases(self, op: Op, claim: Claim, seed: int) -> EdgeCases:
        random = random_cases(sampling_cuts(op), seed, 1 << 15)
        return EdgeCases.of(
            self._claimed(op, claim, unpack(op, distinct(boundary_cases(op, seed), random)))
        )

    def _claimed(self, op: Op, claim: Claim, cases: Cases) -> Cases:
        inside = self.is_claimed(op, claim, cases)
        is_scale = is_within(cases[0], [reference.SCALES])
        return cases[:, is_scale if inside is None else is_scale & inside]

    def plan(self, op: Op, claim: Claim, depth: Depth, slow: bool) -> Plan:
        if depth == "quick" or claim.x_range:
            return Plan((), "a sample: boundaries, special values and random cases")
        count = 1 << (26 if depth == "full" else 19 if slow else 22)
        parts = tuple(map(Scatter, spread_between(sampling_cuts(op), count)))
        return Plan(parts, f"{sample_of('boundaries, special values', slow)}random cases")

    def more_cases(self, op: Op, claim: Claim, seed: int, count: int) -> Cases:
        return self._claimed(op, claim, unpack(op, random_cases(sampling_cuts(op), seed, count)))

    def claimed_values(self, op: Op, claim: Claim) -> list[Spans]:
        return [((0, 1 << 32),), claimed_spans(op, claim)]

    def is_claimed(self, op: Op, claim: Claim, cases: Cases) -> Mask | None:
        codes = claimed_codes(op, claim)
        return is_within(cases[1], codes) if codes else None

    def claimed_count(self, op: Op, claim: Claim) -> int:
        return 1 << op.input_bits

    def cases_outside(self, op: Op, claim: Claim, seed: int) -> Cases | None:
        cases = self.edge_cases(op, Claim(), seed).cases if claim.x_range else None
        inside = None if cases is None else self.is_claimed(op, claim, cases)
        return None if cases is None or inside is None else cases[:, ~inside]

    def easy_case(self, op: Op, edge_cases: Cases) -> Cases:
        return edge_cases[:, [int(np.argmax((edge_cases[0] == F32.one) & (edge_cases[1] > 0)))]]

    def hypotheses(self, op: Op, claim: ScalingRules) -> list[Hypothesis]:
        return [*super().hypotheses(op, claim), *narrow_divisions()]

    def observe(self, evidence: Evidence, cases: Cases, got: Results) -> None:
        super().observe(evidence, cases, got)
        model = evidence.model and evidence.model.job.chain[-1]
        assert isinstance(model, ScalingRules)
        evidence.parameters = division_seen(evidence.op, model, cases, got)

    def phrases(
        self, op: Op, claim: ScalingRules, faults: Sequence[Step], shows: Shows
    ) -> list[str]:
        phrases = [] if changes_any(faults, "rounding") else rounding_seen(op, claim, shows)
        is_faulty = changes_any(faults, "overflow", "infinity")
        return phrases if is_faulty else phrases + overflow_seen(op, claim, shows)

    def pictures(self, op: Op, result: "Result") -> list["Picture | None"]:
        return []


FAMILY = ScaledFamily()
