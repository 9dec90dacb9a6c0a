"""Operations that end in a plain conversion, and so can have all of its faults."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Results, Words
from halfcheck._core.causes import Hypothesis, Stage, Step
from halfcheck._core.claims import Claim
from halfcheck._core.encoding import IEEE
from halfcheck._core.formats import BF16, F16, F32, F64, Format
from halfcheck._core.numbers import Number, encode
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic import Arithmetic
from halfcheck._operations.arithmetic.causes.modes import double_rounding
from halfcheck._operations.arithmetic.rules import RoundingRules
from halfcheck._operations.floats.spec import FloatSpec
from halfcheck._operations.floats.tags import Marks
from halfcheck._operations.quantize.rules import Division, ScalingRules
from halfcheck._oracle.arrays import call, compute, matches
from halfcheck._oracle.rulebook import Evaluate

if TYPE_CHECKING:
    pass

R = TypeVar("R", bound=ScalingRules)
_HERE = Path(__file__).parent
FOLDERS = [_HERE, _HERE.with_name("arithmetic"), _HERE.with_name("floats")]
_conversion_to = cache(lambda fmt: Arithmetic(Arithmetic.conversion(F64, fmt)))


class ScalingSpec(FloatSpec[R]):
    def narrowed_format(self) -> Format:
        return self.op.result

    def conversion(self) -> Arithmetic:
        return _conversion_to(self.narrowed_format())

    def may_be_unspecified(self) -> bool:
        return True

    def may_vary(self, rules: R, cases: Cases, results: Words) -> Mask:
        mask = self.narrowed_format().mask
        beside = (results - (results & mask) + ((results + step) & mask) for step in (1, mask))
        return np.asarray(np.any([matches(self.op, rules, cases, each) for each in beside], axis=0))

    def marks(self, cases: Cases) -> Marks:
        """Yield the marks of the plain conversion that the operation ends in."""
        op, rules = self.op, self.under(Claim()).behaviours()[0]
        values, _, is_plain = inner_conversions(op, rules, cases, compute(op, rules, cases)[0])
        yield from self.conversion().marks(values[None])
        yield "", is_plain

    def hypotheses(self, rules: R) -> list[Hypothesis]:
        plain = self.conversion().hypotheses(_plain(rules))
        return [*super().hypotheses(rules), *filter(_is_a_fault, plain)]

    def measured_hypotheses(self, rules: R, cases: Cases, got: Results) -> Iterable[Hypothesis]:
        inner = _plain_conversions(self.op, rules, cases, got)
        return self.conversion().measured_hypotheses(_plain(rules), *inner)

    def patches(
        self, rules: R, cases: Cases, got: Results, evaluate: Evaluate | None
    ) -> list[Step]:
        values, codes = _plain_conversions(self.op, rules, cases, got)
        if not len(codes):
            return []
        return self.conversion().patches(_plain(rules), values, codes, None)


def _plain(rules: ScalingRules) -> RoundingRules:
    return RoundingRules(**{each.name: getattr(rules, each.name) for each in fields(RoundingRules)})


def _is_a_fault(hypothesis: Hypothesis) -> bool:
    """Return False for rounding via float32 or float64, and for x86's indefinite integer.

    A quotient is allowed to do the first, and no element is ever the second.
    """
    changes = dict(change for step in hypothesis for change in step.changes)
    return changes.get("via_bits") not in (24, 53) and "clamps_integers" not in changes


def inner_conversions(op: Op, rules: ScalingRules, cases: Cases, got: Results) -> Words:
    """Return rows of the scaled values as float64, their codes, and whether each is certain."""
    found = np.zeros((3, cases.shape[1]), np.uint64)
    call("convert_all", op, rules, cases, got, *found)
    return found


def _plain_conversions(
    op: Op, rules: ScalingRules, cases: Cases, got: Results
) -> tuple[Cases, Results]:
    values, codes, is_plain = inner_conversions(op, rules, cases, got)
    return values[is_plain != 0][None], codes[is_plain != 0]


def tensor_scale_bits(claim: Claim) -> int:
    return encode(F32, Number(False, *float(claim.tensor_scale or 1).as_integer_ratio()), IEEE).bits


def narrow_divisions() -> Iterable[Hypothesis]:
    """Yield the faults in which part or all of the division is done in a narrow format."""
    for fmt in (BF16, F16):
        bits, stage = fmt.fraction_bits + 1, Stage.FIRST_ROUNDING
        changes = {"via_bits": bits, "via_min_exponent": fmt.min_exponent}
        quotient = double_rounding.step(f"rounds twice, first to {fmt.name}", stage, 2, **changes)
        for field, what in (("divisor_bits", "scale"), ("reciprocal_bits", "scale's reciprocal")):
            step = double_rounding.step(f"rounds the {what} to {fmt.name}", stage, **{field: bits})
            yield from ((step,), (step, quotient))


def division_seen(op: Op, model: ScalingRules, cases: Cases, got: Results) -> dict[str, str]:
    """Name the ways of dividing that reproduce the model's results, unless all or none do."""
    if model.via_bits or model.divisor_bits or model.reciprocal_bits:
        return {}
    fitting = matches(op, model, cases, got)
    ways = {
        way.removesuffix("-first")
        for way in list(Division)[1:]
        if matches(op, model.changed(division=way), cases, got)[fitting].all()
    }
    is_told = 0 < len(ways) < 3 and fitting.mean() > 0.9
    return {"division": " or ".join(sorted(ways))} if is_told else {}
