"""What the families of float operations answer alike."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast, get_args

import numpy as np

from halfcheck._cases import editions
from halfcheck._cases.every import every_input
from halfcheck._cases.parts import Part
from halfcheck._cases.plan import Depth, EdgeCases, Plan, every_case
from halfcheck._cases.random import distinct
from halfcheck._cases.rows import Spans
from halfcheck._core.arrays import Cases, Mask, Results, Words, is_nan, pack, unpack
from halfcheck._core.causes import Cause, Stage, Step
from halfcheck._core.claims import Claim, FixedRounding
from halfcheck._core.encoding import Flush, Nan, Overflow
from halfcheck._core.family import Family
from halfcheck._core.formats import FloatFormat, is_narrow
from halfcheck._core.ops import Op
from halfcheck._diagnosis.fit import MIN_SHARE, Evaluate
from halfcheck._operations.floats import flags, within
from halfcheck._operations.floats.cases import plan, random_cases
from halfcheck._operations.floats.other_format import other_format
from halfcheck._operations.floats.patches.patch import Patch
from halfcheck._operations.floats.patches.search import Found, search
from halfcheck._operations.floats.patches.zones import in_words
from halfcheck._operations.floats.rules import FloatRules
from halfcheck._operations.floats.tags import TAGS
from halfcheck._oracle import compute, matches

if TYPE_CHECKING:
    from halfcheck._diagnosis.evidence import Evidence
    from halfcheck._report.html.sections import Picture
    from halfcheck._report.model import Result
    from halfcheck._runner.check import Check

R = TypeVar("R", bound=FloatRules)
Shows = Callable[..., bool]  # see _shows
IEEE_754 = "IEEE 754 (nearest-even, subnormals kept, any NaN)"


class FloatFamily(Family[R]):
    default_claim = IEEE_754
    tags = TAGS
    has_rounding_modes = True

    def flag_marks(self, op: Op, rules: R, cases: Cases) -> Words:
        return flags.by_reference(op, rules, cases, self.before_rounding)

    def may_be_unspecified(self, op: Op) -> bool:
        fmt = op.result
        if not isinstance(fmt, FloatFormat):
            return op.to_integer
        return fmt.specials == "none" or not (fmt.signed and fmt.subnormals)

    def had_other_nans(self, op: Op, claim: Claim, edition: int) -> bool:
        nans = {rules.nan for rules in self.behaviours(op, claim)}
        return edition == editions.FIRST and len(nans) > 1

    def boundary_cases(self, op: Op, seed: int) -> Words:
        """Packed, for an operation with more than 2^16 inputs."""
        raise NotImplementedError

    def sampling_cuts(self, op: Op) -> list[int]:
        """Random cases are shared equally between these cuts of the packed cases."""
        return [0, 1 << op.input_bits]

    def domain(self, op: Op, claim: Claim) -> Claim:
        return Claim(x_range=claim.x_range if isinstance(op.source, FloatFormat) else None)

    def edge_cases(self, op: Op, claim: Claim, seed: int) -> EdgeCases:
        if op.input_bits <= 16:
            packed = pack(op, every_case(op))
        else:
            random = random_cases(self.sampling_cuts(op), seed, 1 << 16)
            packed = distinct(self.boundary_cases(op, seed), random)
        if codes := within.claimed_codes(op, claim):
            packed = within.restricted(op, codes, packed, seed, 1 << 16)
        return EdgeCases.of(unpack(op, packed))

    def plan(self, op: Op, claim: Claim, depth: Depth, slow: bool) -> Plan:
        if codes := within.claimed_codes(op, claim):
            return within.plan(op, codes, depth, slow)
        return plan(op, depth, slow, self.sampling_cuts(op))

    def claimed_values(self, op: Op, claim: Claim) -> list[Spans]:
        """Of each operand, in sort order."""
        return [within.claimed_spans(op, claim)] * op.arity

    def every_input(self, op: Op, claim: Claim) -> tuple[Part, ...] | None:
        return every_input(op, self.claimed_values(op, claim))

    def more_cases(self, op: Op, claim: Claim, seed: int, count: int) -> Cases:
        packed = random_cases(self.sampling_cuts(op), seed, count)
        if codes := within.claimed_codes(op, claim):
            packed = within.restricted(op, codes, packed[:0], seed, count)
        return unpack(op, packed)

    def is_claimed(self, op: Op, claim: Claim, cases: Cases) -> Mask | None:
        codes = within.claimed_codes(op, claim)
        return within.holds(codes, cases) if codes else None

    def claimed_count(self, op: Op, claim: Claim) -> int:
        codes = within.claimed_codes(op, claim)
        return int(within.size_of(codes) ** op.arity) if codes else 1 << op.input_bits

    def cases_outside(self, op: Op, claim: Claim, seed: int) -> Cases | None:
        if not within.claimed_codes(op, claim):
            return None
        cases = self.edge_cases(op, replace(claim, x_range=None), seed).cases
        inside = self.is_claimed(op, claim, cases)
        return None if inside is None else cases[:, ~inside]

    def easy_case(self, op: Op, edge_cases: Cases) -> Cases:
        is_one = (edge_cases == getattr(op.source, "one", 1)).all(axis=0)
        return edge_cases[:, is_one] if is_one.any() else super().easy_case(op, edge_cases)

    def follow_up(self, check: "Check") -> None:
        from halfcheck._operations.floats.origins import trace

        trace(check)

    def laws(self, op: Op, expected: Words, got: Words) -> Iterable[Patch]:
        """What may have given a few wrong results of one zone."""
        raise NotImplementedError

    def named(self, op: Op, rules: R, found: Found) -> tuple[Cause, str]:
        """A patch's cause, and what it does."""
        raise NotImplementedError

    def patches(
        self, op: Op, rules: R, cases: Cases, got: Results, evaluate: Evaluate | None
    ) -> list[Step]:
        steps = []
        for found in search(op, rules, cases, got, self.laws, evaluate):
            cause, phrase = self.named(op, rules, found)
            phrase += f" {in_words(op, found.patch, found.last)}"
            steps.append(cause.step(phrase, Stage.PATCH, found.support, patches=(found.patch,)))
        return steps

    def canonical_nan(self, op: Op, claim: R, cases: Cases, got: Results) -> tuple[int, int]:
        nans = np.flatnonzero(is_nan(op.result, got))
        seen = np.unique(got[nans]).tolist()
        if not seen or len({code % op.result.sign_bit for code in seen}) > 1:
            return 0, 0
        expected = compute(op, claim.changed(nan=Nan.X86), cases[:, nans])[0]
        if len(np.unique(expected % op.result.sign_bit)) == 1:
            return 0, 0
        return seen[0], seen[-1]

    def wrong_binding(self, op: Op, claim: Claim, call: str, cases: Cases, got: Results) -> str:
        return "" if op.wide else other_format(op, claim, cases, got)

    def observe(self, evidence: "Evidence", cases: Cases, got: Results) -> None:
        """What it is seen to do as claimed; and the claim nearest to the model, if that holds."""
        assert evidence.model
        op, claim, chain = evidence.op, evidence.claim, evidence.model.job.chain
        claimed, model = chain[0], chain[-1]
        assert isinstance(claimed, FloatRules) and isinstance(model, FloatRules)
        shows = partial(_shows, op, model, cases, got)
        evidence.as_claimed = self.phrases(op, cast(R, claimed), evidence.model.steps, shows)
        if model.rounding not in get_args(FixedRounding):
            return
        changes: dict[str, Any] = {"nan": None, "infinity": None, "minmax": None}
        if model.rounding != claimed.rounding:
            changes["rounding"] = str(model.rounding)
        overflows = {Overflow.SATURATE: "saturate", Overflow.INFINITE: "infinity"}
        changes["overflow"] = overflows.get(model.overflow)
        flushes = model.flush_inputs or model.flush_results != Flush.NEVER
        changes["subnormals"] = "flush" if flushes else None
        nearest = replace(claim, **changes)
        if not evidence.model.steps:
            evidence.passes_with = replace(claim, nan=None)
        elif any(matches(op, rules, cases, got).all() for rules in self.behaviours(op, nearest)):
            evidence.passes_with = nearest

    def phrases(self, op: Op, claim: R, faults: Sequence[Step], shows: Shows) -> list[str]:
        """What the code does as claimed, in spite of these faults. Each completes "This ..."."""
        phrases = []
        if claim.flush_inputs and is_narrow(op.source) and shows(flush_inputs=False):
            phrases.append("reads subnormal operands as zero")
        if claim.flush_results != Flush.NEVER and shows(flush_results=Flush.NEVER):
            phrases.append("flushes subnormal results")
        return phrases

    def may_vary(self, op: Op, rules: R, cases: Cases, results: Words) -> Mask:
        return matches(op, rules, cases, results ^ op.result.sign_bit)

    def pictures(self, op: Op, result: "Result") -> list["Picture | None"]:
        from halfcheck._report.html.pictures import number_line, pairs, staircase

        if op.arity > 1:
            return [pairs.draw(result, op.source)]
        return [each.draw(result, op.source, op.result) for each in (number_line, staircase)]


def changes_any(faults: Sequence[Step], *fields: str) -> bool:
    return any(name in fields for step in faults for name, _ in step.changes)


def _shows(op: Op, model: FloatRules, cases: Cases, got: Results, **otherwise: object) -> bool:
    """Whether some cases tell the model from this other one, and the code follows the model."""
    for stride in dict.fromkeys([cases.shape[1] // 2048 | 1, 1]):  # a few are mostly enough
        some, results = cases[:, ::stride], got[::stride]
        telling = ~matches(op, model.changed(**otherwise), some, compute(op, model, some)[0])
        if telling.any():
            return bool(matches(op, model, some, results)[telling].mean() >= MIN_SHARE)
    return False
