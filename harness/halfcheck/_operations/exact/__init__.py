"""Operations that need no rounding to the format, such as floor and nextUp; and ldexp."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from halfcheck._cases import editions
from halfcheck._cases.parts import Scatter
from halfcheck._cases.plan import EVERY_INPUT, Depth, EdgeCases, Plan, sample_of
from halfcheck._cases.random import Strata, distinct, spread_between
from halfcheck._cases.rows import Spans
from halfcheck._core.arrays import Cases, Mask, Results, Words, is_within, pack, unpack
from halfcheck._core.causes import Hypothesis, Step
from halfcheck._core.claims import Claim
from halfcheck._core.encoding import Rounding
from halfcheck._core.formats import BOOL, FORMATS, Format, has_arithmetic
from halfcheck._core.numbers import Answer
from halfcheck._core.ops import Op, Operand, operands, result
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._diagnosis.fit import Evaluate
from halfcheck._operations.exact import reference
from halfcheck._operations.exact.causes import CAUSES, of_other_families
from halfcheck._operations.exact.rules import PAIRS, TESTS, TO_WHOLE, ExactRules, Kind
from halfcheck._operations.floats import behaviours as claimed
from halfcheck._operations.floats.cases import random_cases, special_pairs, special_values
from halfcheck._operations.floats.family import FloatFamily
from halfcheck._operations.floats.spellings import table_beside, units
from halfcheck._operations.floats.tags import Marks, operand_marks
from halfcheck._operations.floats.within import claimed_codes, claimed_spans
from halfcheck._oracle import Oracle
from halfcheck._targets.glue import Unit

if TYPE_CHECKING:
    from halfcheck._report.html.sections import Picture
    from halfcheck._report.model import Result
    from halfcheck._runner.check import Check
    from halfcheck._targets.config import Implementation

_FOLDER = Path(__file__).parent
_SHIFT = FORMATS["i32"]
_NEAR = 300  # ldexp's result no longer changes beyond this n, in any narrow format


class ExactFamily(FloatFamily[ExactRules]):
    name = "exact"
    rules = ExactRules
    oracle = Oracle(Kind, ExactRules, [_FOLDER, _FOLDER.with_name("floats")])
    causes = CAUSES
    raises_flags = True
    reference_joins_runs = False

    def ops(self, fmt: Format) -> Iterator[Op]:
        for kind in Kind if has_arithmetic(fmt) else ():
            inputs = operands(fmt, 2 if kind in PAIRS else 1)
            if kind == Kind.LDEXP:
                inputs += (Operand("n", _SHIFT, leads=True),)
            ports = inputs, result(BOOL if kind in TESTS else fmt)
            yield Op(f"{fmt.name}_{kind}", self, kind, *ports, "exact", since=editions.FUNCTIONS)

    def behaviours(self, op: Op, claim: Claim) -> list[ExactRules]:
        nans, rounds = claimed.nan_rules(op, claim), op.kind == Kind.LDEXP
        found = claimed.behaviours(op, claim, [ExactRules()], nans, rounds)
        if op.kind not in TO_WHOLE:
            return found
        # A type's rint may follow the type's rounding, or the thread's.
        modes = [TO_WHOLE[op.kind]]
        if op.kind == Kind.RINT:
            modes.insert(0, found[0].rounding)
        return [rules.changed(rounding=mode) for mode in dict.fromkeys(modes) for rules in found]

    def reference(self, op: Op, operands: Sequence[int], rules: ExactRules) -> Answer:
        return reference.compute(op, operands, rules)

    def may_be_unspecified(self, op: Op) -> bool:
        return True

    def had_other_nans(self, op: Op, claim: Claim, edition: int) -> bool:
        return False

    def boundary_cases(self, op: Op, seed: int) -> Words:
        return special_pairs(op, seed)

    def edge_cases(self, op: Op, claim: Claim, seed: int) -> EdgeCases:
        if op.kind != Kind.LDEXP:
            return super().edge_cases(op, claim, seed)
        near = np.arange(-_NEAR, _NEAR + 1).astype(np.uint64) & _SHIFT.mask
        shifts = distinct(near, special_values(_SHIFT))
        built = pack(op, list(np.meshgrid(shifts, special_values(op.source))))
        cases = unpack(op, distinct(built, *_random_shifts(op, seed, 1 << 15)))
        inside = self.is_claimed(op, claim, cases)
        return EdgeCases.of(cases if inside is None else cases[:, inside])

    def plan(self, op: Op, claim: Claim, depth: Depth, slow: bool) -> Plan:
        sample = sample_of("boundaries, special values", slow)
        if depth == "quick" or claim.x_range:
            return Plan((), f"{sample}random cases")
        if op.kind == Kind.LDEXP and (depth == "full" or op.source.bits <= 8):
            parts = (Scatter(Strata(low, high - low)) for low, high in _near_shifts(op, _NEAR))
            return Plan(tuple(parts), f"{sample}every x for n from -{_NEAR} to {_NEAR}")
        if depth == "full":
            return Plan((Scatter(Strata(0, 1 << op.input_bits)),), EVERY_INPUT, exhaustive=True)
        cuts = _near_shifts(op, _NEAR) if op.kind == Kind.LDEXP else [[0, 1 << op.input_bits]]
        count = min(1 << (19 if slow else 22), 1 << op.input_bits) // len(cuts)
        strata = (each for ends in cuts for each in spread_between(ends, count))
        return Plan(tuple(map(Scatter, strata)), f"{sample}random cases")

    def more_cases(self, op: Op, claim: Claim, seed: int, count: int) -> Cases:
        if op.kind != Kind.LDEXP:
            return super().more_cases(op, claim, seed, count)
        cases = unpack(op, distinct(*_random_shifts(op, seed, count // 2)))
        inside = self.is_claimed(op, claim, cases)
        return cases if inside is None else cases[:, inside]

    def claimed_values(self, op: Op, claim: Claim) -> list[Spans]:
        if op.kind == Kind.LDEXP:
            return [((0, 1 << 32),), claimed_spans(op, claim)]
        return super().claimed_values(op, claim)

    def is_claimed(self, op: Op, claim: Claim, cases: Cases) -> Mask | None:
        if op.kind == Kind.LDEXP and (codes := claimed_codes(op, claim)):
            return is_within(cases[1], codes)
        return super().is_claimed(op, claim, cases)

    def claimed_count(self, op: Op, claim: Claim) -> int:
        return super().claimed_count(op, Claim() if op.kind == Kind.LDEXP else claim)

    def spellings(self, op: Op, impl: "Implementation", fmt: Format) -> Iterator[Unit]:
        if impl.type and not impl.bind and op.source == fmt:
            yield from units(op, impl, fmt, table_beside(__file__), op.kind)

    def follow_up(self, check: "Check") -> None:
        if check.op.kind in (*TO_WHOLE, Kind.FMOD, Kind.COPYSIGN):  # the same in float32
            super().follow_up(check)

    def hypotheses(self, op: Op, claim: ExactRules) -> list[Hypothesis]:
        more = (s if isinstance(s, tuple) else (s,) for s in of_other_families(op, claim))
        return [*super().hypotheses(op, claim), *more]

    def patches(
        self, op: Op, rules: ExactRules, cases: Cases, got: Results, evaluate: Evaluate | None
    ) -> list[Step]:
        return []

    def observe(self, evidence: Evidence, cases: Cases, got: Results) -> None:
        super().observe(evidence, cases, got)
        if evidence.op.kind in TO_WHOLE and evidence.op.kind != Kind.RINT:
            passing = evidence.passes_with
            evidence.passes_with = passing and replace(passing, rounding=evidence.claim.rounding)
        elif evidence.op.kind == Kind.RINT and evidence.model:
            rules = evidence.model.job.chain[0]
            if isinstance(rules, ExactRules) and rules.rounding != Rounding.NEAREST_EVEN:
                evidence.as_claimed.insert(0, f"follows --rounding {rules.rounding}")

    def pictures(self, op: Op, result: "Result") -> list["Picture | None"]:
        return [] if op.kind == Kind.LDEXP else super().pictures(op, result)[:1]

    def marks(self, op: Op, cases: Cases) -> Marks:
        return operand_marks(op, cases[1:] if op.kind == Kind.LDEXP else cases)


def _near_shifts(op: Op, most: int) -> list[list[int]]:
    """The ends of the packed cases with n from 0 up, and from -1 down."""
    ends = [[0, most + 1], [_SHIFT.mask + 1 - most, _SHIFT.mask + 1]]
    return [[n << op.source.bits for n in pair] for pair in ends]


def _random_shifts(op: Op, seed: int, count: int) -> Iterator[Words]:
    most = min(2 * getattr(op.source, "bias", 0) + 16, _NEAR)
    for low, high in _near_shifts(op, most):
        yield random_cases([0, high - low], seed, count) + np.uint64(low)


FAMILY = ExactFamily()
