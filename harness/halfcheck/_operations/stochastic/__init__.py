"""Stochastic rounding: the form that a conversion takes under --rounding stochastic."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from halfcheck._cases.parts import Scatter
from halfcheck._cases.plan import Depth, EdgeCases, Plan, sample_of
from halfcheck._cases.random import spread_between
from halfcheck._cases.rows import Spans
from halfcheck._core.arrays import Cases, Mask, Results
from halfcheck._core.causes import Step
from halfcheck._core.claims import Claim
from halfcheck._core.encoding import Flush, Overflow
from halfcheck._core.formats import FORMATS, FloatFormat, Format, is_narrow
from halfcheck._core.numbers import Answer
from halfcheck._core.ops import Op, Operand
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._diagnosis.fit import Evaluate
from halfcheck._errors import HalfcheckError
from halfcheck._operations import arithmetic
from halfcheck._operations.arithmetic.arrays import conversion
from halfcheck._operations.floats import behaviours as claimed
from halfcheck._operations.floats.family import FloatFamily
from halfcheck._operations.floats.within import claimed_spans
from halfcheck._operations.stochastic import causes, distribution, reference, trial
from halfcheck._operations.stochastic.cases import with_draws
from halfcheck._operations.stochastic.rules import Kind, StochasticRules
from halfcheck._oracle import Oracle, matches
from halfcheck._targets.glue import Unit

if TYPE_CHECKING:
    from halfcheck._report.html.sections import Picture
    from halfcheck._report.model import Result
    from halfcheck._runner.check import Check
    from halfcheck._targets.config import Implementation

_FOLDER = Path(__file__).parent


def _plain(op: Op) -> Op:
    return conversion(op.source, op.result)


class StochasticFamily(FloatFamily[StochasticRules]):
    name = "stochastic"
    rules = StochasticRules
    oracle = Oracle(Kind, StochasticRules, [_FOLDER, _FOLDER.with_name("floats")])
    causes = causes.CAUSES

    def ops(self, fmt: Format) -> Iterable[Op]:
        return ()

    def restated(self, op: Op, claim: Claim) -> Op | None:
        is_cast = claim.is_stochastic and op.family == arithmetic.FAMILY and op.kind == Kind.CONVERT
        if not (is_cast and isinstance(op.source, FloatFormat) and is_narrow(op.result)):
            return None
        if claim.rounding not in (None, "stochastic"):
            raise HalfcheckError(
                f"--random-bits is for --rounding stochastic, not {claim.rounding}"
            )
        draws = (Operand("r", FORMATS["u32"]),) if claim.random_bits and not op.legs else ()
        return replace(op, family=self, inputs=op.inputs + draws)

    def behaviours(self, op: Op, claim: Claim) -> list[StochasticRules]:
        own = [StochasticRules(random_bits=(claim.random_bits or 0) * (op.arity == 2))]
        nans = arithmetic.FAMILY.behaviours(_plain(op), Claim(nan=claim.nan))
        kinds = list(dict.fromkeys(rules.nan for rules in nans))
        return claimed.behaviours(op, replace(claim, rounding=None), own, kinds, True)

    def reference(self, op: Op, operands: Sequence[int], rules: StochasticRules) -> Answer:
        return reference.compute(op, operands, rules)

    def answer_to(
        self, op: Op, operands: Sequence[int], rules: StochasticRules, got: int
    ) -> Answer:
        return reference.answer_to(op, operands, rules, got)

    def is_random(self, op: Op) -> bool:
        return op.arity == 1

    def domain(self, op: Op, claim: Claim) -> Claim:
        return Claim(x_range=claim.x_range, random_bits=claim.random_bits)

    def edge_cases(self, op: Op, claim: Claim, seed: int) -> EdgeCases:
        inputs = arithmetic.FAMILY.edge_cases(_plain(op), claim, seed).cases[0]
        return EdgeCases.of(
            with_draws(op, inputs, (claim.random_bits or 0) * (op.arity == 2), seed)
        )

    def plan(self, op: Op, claim: Claim, depth: Depth, slow: bool) -> Plan:
        sample = f"{sample_of('boundaries, special values', slow)}random cases"
        if depth == "quick" or claim.x_range or op.arity == 2:
            return Plan((), sample)
        count = 1 << (26 if depth == "full" else 19 if slow else 22)
        cuts = arithmetic.FAMILY.sampling_cuts(_plain(op))
        return Plan(tuple(map(Scatter, spread_between(cuts, count))), sample)

    def claimed_values(self, op: Op, claim: Claim) -> list[Spans]:
        return [claimed_spans(op, claim), ((0, 1 << (claim.random_bits or 0)),)][: op.arity]

    def is_claimed(self, op: Op, claim: Claim, cases: Cases) -> Mask | None:
        inside = super().is_claimed(op, claim, cases[:1])
        if len(cases) == 1:
            return inside
        return np.asarray((cases[1] < 1 << (claim.random_bits or 0)) & (inside is None or inside))

    def why_not_run(self, op: Op, claim: Claim, operands: Sequence[int]) -> str:
        is_beyond = op.arity == 2 and operands[1] >> (claim.random_bits or 0)
        return f"r must be below 2^{claim.random_bits}" if is_beyond else ""

    def easy_case(self, op: Op, edge_cases: Cases) -> Cases:
        return edge_cases[:, [int(np.argmax(edge_cases[0] == getattr(op.source, "one", 1)))]]

    def spellings(self, op: Op, impl: "Implementation", fmt: Format) -> Iterable[Unit]:
        return arithmetic.FAMILY.spellings(op, impl, fmt) if op.arity == 1 else ()

    def follow_up(self, check: "Check") -> None:
        trial.judge(check)

    def read_faults(self, op: Op, claim: StochasticRules, cases: Cases, got: Results) -> list[Step]:
        return causes.faults(op, claim, cases, got)

    def observe(self, evidence: Evidence, cases: Cases, got: Results) -> None:
        assert evidence.model
        op, model, claim = evidence.op, evidence.model.job.chain[-1], evidence.claim
        assert isinstance(model, StochasticRules)
        evidence.as_claimed = [] if evidence.model.steps else ["gives a neighbour"]
        if model.flush_inputs or model.flush_results != Flush.NEVER:
            claim = replace(claim, subnormals="flush")
        claim = replace(claim, overflow="saturate" if model.overflow == Overflow.SATURATE else None)
        if any(matches(op, rules, cases, got).all() for rules in self.behaviours(op, claim)):
            evidence.passes_with = replace(claim, nan=None)

    def pictures(self, op: Op, result: "Result") -> list["Picture | None"]:
        return super().pictures(op, result)[:1] if op.arity == 1 else []

    def remark(
        self, op: Op, rules: StochasticRules, case: Cases, got: int, evaluate: Evaluate
    ) -> tuple[str, bool]:
        code = int(case[0, 0])
        if not distribution.has_a_choice(op, code, rules) and op.arity == 2:
            return "", False
        if not distribution.has_a_choice(op, code, rules):  # a fault may need a rare draw
            cases, results = evaluate(np.repeat(case, distribution.DRAWS, axis=1))
            wrong = np.count_nonzero(~matches(op, rules, cases, results))
            return (f"{wrong:,} of {len(results):,} draws are wrong" if wrong else ""), bool(wrong)
        for seen in distribution.count(op, rules, [code], lambda cases: evaluate(cases)[1], 0):
            return trial.frequency(seen), distribution.is_biased(seen, rules)
        return "some draws give neither neighbour", True


FAMILY = StochasticFamily()
