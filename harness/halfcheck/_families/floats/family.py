"""What the families of float operations answer alike."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import numpy as np

from halfcheck._cases import editions
from halfcheck._core.arrays import Cases, Results, is_nan
from halfcheck._core.causes import Step
from halfcheck._core.claims import Claim, RoundingClaim
from halfcheck._core.encoding import Flush, Nan, Overflow
from halfcheck._core.family import Family
from halfcheck._core.formats import FloatFormat, is_narrow
from halfcheck._core.ops import Op
from halfcheck._families.floats.rules import FloatRules
from halfcheck._families.floats.tags import TAGS
from halfcheck._oracle import compute, matches

if TYPE_CHECKING:
    from halfcheck._diagnosis.evidence import Evidence
    from halfcheck._report.html.sections import Picture
    from halfcheck._report.model import Result

R = TypeVar("R", bound=FloatRules)
IEEE_754 = "IEEE 754 (nearest-even, subnormals kept, any NaN)"


class FloatFamily(Family[R]):
    default_claim = IEEE_754
    tags = TAGS
    raises_flags = True

    def may_be_unspecified(self, op: Op) -> bool:
        fmt = op.result
        if not isinstance(fmt, FloatFormat):
            return op.to_integer
        return fmt.specials == "none" or not (fmt.signed and fmt.subnormals)

    def had_other_nans(self, op: Op, claim: Claim, edition: int) -> bool:
        nans = {rules.nan for rules in self.behaviours(op, claim)}
        return edition == editions.FIRST and len(nans) > 1

    def easy_case(self, op: Op, hard: Cases) -> Cases:
        return np.full((op.arity, 1), getattr(op.source, "one", 1), np.uint64)

    def canonical_nan(self, op: Op, claim: R, cases: Cases, got: Results) -> tuple[int, int]:
        nans = np.flatnonzero(is_nan(op.result, got))
        seen = np.unique(got[nans]).tolist()
        if not seen or len({code % op.result.sign_bit for code in seen}) > 1:
            return 0, 0
        expected = compute(op, claim.changed(nan=Nan.X86), cases[:, nans])[0]
        if len(np.unique(expected % op.result.sign_bit)) == 1:
            return 0, 0
        return seen[0], seen[-1]

    def observe(self, evidence: "Evidence", cases: Cases, got: Results) -> None:
        """The claim nearest to the model, if the results keep it."""
        assert evidence.model
        op, claim, chain = evidence.op, evidence.claim, evidence.model.job.chain
        claimed, model = chain[0], chain[-1]
        assert isinstance(claimed, FloatRules) and isinstance(model, FloatRules)
        if model.rounding not in get_args(RoundingClaim):
            return
        changes: dict[str, Any] = {"nan": None, "infinity": None, "minmax": None}
        if model.rounding != claimed.rounding:
            changes["rounding"] = str(model.rounding)
        changes["overflow"] = "saturate" if model.overflow == Overflow.SATURATE else None
        flushes = model.flush_inputs or model.flush_results != Flush.NEVER
        changes["subnormals"] = "flush" if flushes else None
        nearest = replace(claim, **changes)
        if not evidence.model.steps:
            evidence.passes_with = replace(claim, nan=None)
        elif any(matches(op, rules, cases, got).all() for rules in self.behaviours(op, nearest)):
            evidence.passes_with = nearest

    def phrases(self, op: Op, claim: R, faults: Sequence[Step]) -> list[str]:
        shows_inputs = is_narrow(op.source)  # wider subnormals become zero anyway
        phrases = ["reads subnormal operands as zero"] * (claim.flush_inputs and shows_inputs)
        return phrases + ["flushes subnormal results"] * (claim.flush_results != Flush.NEVER)

    def pictures(self, op: Op, result: "Result") -> list["Picture | None"]:
        from halfcheck._report.html.pictures import number_line, pairs, staircase

        if op.arity > 1:
            return [pairs.draw(result, op.source)]
        return [each.draw(result, op.source, op.result) for each in (number_line, staircase)]


def changes_any(faults: Sequence[Step], *fields: str) -> bool:
    return any(name in fields for step in faults for name, _ in step.changes)
