"""Scaled casts to FP8: x / s, and then a plain conversion."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Results, is_within, unpack
from halfcheck._core.batch import Batch
from halfcheck._core.causes import Hypothesis, Step
from halfcheck._core.formats import BF16, F16, F32, NARROW, Format
from halfcheck._core.inputs import Depth
from halfcheck._core.numbers import Answer
from halfcheck._core.ops import Op, Operand, result
from halfcheck._core.random import distinct, spread_between
from halfcheck._core.spec import Diagnosis, Picture
from halfcheck._operations.arithmetic.phrases import overflow_seen, rounding_seen
from halfcheck._operations.arithmetic.rules import Kind
from halfcheck._operations.floats import behaviours as claimed
from halfcheck._operations.floats.cases import random_cases
from halfcheck._operations.floats.spec import Shows, changes_any
from halfcheck._operations.floats.within import claimed_spans
from halfcheck._operations.quantize.rules import ScalingRules
from halfcheck._operations.quantize.scaled import reference
from halfcheck._operations.quantize.scaled.cases import boundary_cases, sampling_cuts
from halfcheck._operations.quantize.scaling import (
    FOLDERS,
    ScalingSpec,
    division_seen,
    narrow_divisions,
)
from halfcheck._oracle.cases.parts import Scatter
from halfcheck._oracle.cases.rows import Spans
from halfcheck._oracle.cases.sweeps import Coverage, Listing, sample_of
from halfcheck._oracle.library import Oracle
from halfcheck._oracle.model import Model

if TYPE_CHECKING:
    from halfcheck._core.report import Result


class ScaledCasts(ScalingSpec[ScalingRules]):
    oracle = Oracle(Kind, ScalingRules, [Path(__file__).parent, *FOLDERS])

    @classmethod
    def operations(cls, fmt: Format) -> Iterator[Op]:
        for source in (F32, BF16, F16) if fmt in NARROW and fmt.bits == 8 else ():
            name = f"{source.name}_to_{fmt.name}_scaled"
            operands = (Operand("x", source), Operand("s", F32, leads=True)), result(fmt)
            yield Op(name, cls, Kind.DIV, *operands, "scaled casts", " / ")

    def behaviours(self) -> list[ScalingRules]:
        return claimed.behaviours(
            self.op, self.claim, [ScalingRules()], claimed.nan_rules(self.op, self.claim), True
        )

    def answer(
        self, operands: Sequence[int], rules: ScalingRules, got: int | None = None
    ) -> Answer:
        return reference.answer_to(self.op, operands, rules, got)

    def listing(self, seed: int) -> Listing:
        random = random_cases(sampling_cuts(self.op), seed, 1 << 15)
        return Listing.of(
            self._claimed(unpack(self.op, distinct(boundary_cases(self.op, seed), random)))
        )

    def _claimed(self, cases: Cases) -> Cases:
        return cases[:, is_within(cases[0], [reference.SCALES]) & self.claimed(cases)]

    def coverage(self, depth: Depth, slow: bool) -> Coverage:
        if depth == "quick" or self.claim.x_range:
            return Coverage((), "a sample: boundaries, special values and random cases")
        count = 1 << (26 if depth == "full" else 19 if slow else 22)
        parts = tuple(map(Scatter, spread_between(sampling_cuts(self.op), count)))
        return Coverage(parts, f"{sample_of('boundaries, special values', slow)}random cases")

    def more_cases(self, seed: int, count: int) -> Cases:
        return self._claimed(unpack(self.op, random_cases(sampling_cuts(self.op), seed, count)))

    def claimed_values(self) -> list[Spans]:
        return [((0, 1 << 32),), claimed_spans(self.op, self.claim)]

    def claimed(self, cases: Cases) -> Mask:
        return super().claimed(cases[1:])  # --x-range does not apply to the scale.

    def claimed_count(self) -> int:
        return 1 << self.op.input_bits

    def easy_case(self, inputs: Batch) -> Batch:
        scale, x = inputs.words
        return inputs[[int(np.argmax((scale == F32.one) & (x > 0)))]]

    def hypotheses(self, rules: ScalingRules) -> list[Hypothesis]:
        return [*super().hypotheses(rules), *narrow_divisions()]

    def observe(self, diagnosis: Diagnosis, model: Model, cases: Cases, got: Results) -> None:
        super().observe(diagnosis, model, cases, got)
        seen = model.job.chain[-1]
        assert isinstance(seen, ScalingRules)
        diagnosis.fields["parameters"] = division_seen(self.op, seen, cases, got)

    def phrases(self, rules: ScalingRules, faults: Sequence[Step], shows: Shows) -> list[str]:
        phrases = [] if changes_any(faults, "rounding") else rounding_seen(self.op, rules, shows)
        is_faulty = changes_any(faults, "overflow", "infinity")
        return phrases if is_faulty else phrases + overflow_seen(self.op, rules, shows)

    def pictures(self, result: Result) -> list[Picture | None]:
        return []
