"""Holding each member of a table to its expected value."""

from dataclasses import dataclass

import numpy as np

from halfcheck._core.batch import Batch, Sample
from halfcheck._core.checker import Checker, Findings, Verdicts
from halfcheck._core.counts import Cell, Counts, Observed, Outcome
from halfcheck._core.examples import Example, Spelled
from halfcheck._core.formats import IntFormat
from halfcheck._core.numbers import decode
from halfcheck._core.spec import Spec
from halfcheck._operations.limits.members import WRONG_CONSTANT, Member, members

_INDETERMINATE = -1  # round_style is always allowed to have this value.


@dataclass(frozen=True)
class TableChecker(Checker):
    """A checker that counts each member of a table under an outcome of its own."""

    spec: Spec
    has_signalling_nan: bool = True  # If the type has none, signaling_NaN() is not judged.
    round_style: int | None = None  # This is how the type's conversion was seen to round.
    is_style_as_claimed: bool = False  # Then a wrong round_style only echoes the conversion.

    def _expected(self, member: Member) -> int | None:
        if "signaling" in member.name and not self.has_signalling_nan:
            return None
        if "denorm" in member.name and self.spec.claim.subnormals == "flush":
            return None
        return self.round_style if member.expected is None else member.expected

    def _is_wrong(self, member: Member, got: int) -> bool:
        fmt, expected = member.op.result, self._expected(member)
        if expected is None or got == expected:
            return False
        if isinstance(fmt, IntFormat):
            return not (member.expected is None and fmt.value(got) == _INDETERMINATE)
        # Any NaN of the right kind will do.
        is_alike = got <= fmt.mask and decode(fmt, got).kind == decode(fmt, expected).kind
        return not (fmt.is_nan(expected) and is_alike)

    def _pairs(self, sample: Sample) -> list[tuple[int, int]]:
        return list(zip(sample.inputs.arrays[0].tolist(), sample.got.tolist(), strict=True))

    def judge(self, sample: Sample) -> Verdicts:
        if sample.others is None:
            table = members(self.spec.op)
            wrong = np.array(
                [self._is_wrong(table[i], got) for i, got in self._pairs(sample)], np.bool_
            )
        else:
            wrong = sample.outputs.differs_from(sample.others)
        return Verdicts(wrong, wrong.astype(np.uint64))

    def count(self, sample: Sample) -> Counts:
        table = members(self.spec.op)
        counts = Counts(sum(self._expected(table[i]) is not None for i, _ in self._pairs(sample)))
        for index, got in self._pairs(sample[self.judge(sample).wrong]):
            counts.add_cell(Outcome.FAULT + index, 0, Cell.of(1, Observed(index, 0, got)))
        return counts

    def example(self, case: Batch, got: Batch | None, element: int | None = None) -> Example:
        member = members(self.spec.op)[case.case(0)[0]]
        return self._example(member, None if got is None else got.case(0)[0])

    def _example(self, member: Member, got: int | None) -> Example:
        def spelled(code: int | None) -> Spelled | None:
            if code is None:
                return None
            fmt = member.op.result
            text = str(fmt.value(code)) if isinstance(fmt, IntFormat) else fmt.hex(code)
            return Spelled(text, text)

        is_echo = member.expected is None and self.is_style_as_claimed
        results = spelled(got), spelled(self._expected(member))
        return Example((member.name,), member.name, *results, 0 if is_echo else 1)

    def findings(self, counts: Counts) -> Findings:
        from halfcheck._core.findings import finding_of  # Workers never import pydantic.

        found: Findings = {}
        for outcome in counts.outcomes():
            seen = counts.summary(outcome).lowest
            name = members(self.spec.op)[seen.first].name
            example = self._example(members(self.spec.op)[seen.first], seen.got)
            assert example.got
            digest = f"{name}={example.got.bits}"
            finding = finding_of(WRONG_CONSTANT.name, 1, example, detail=name, digest=digest)
            for witness in finding.witnesses:
                witness.text = witness.text.replace(" -> ", " is ")
            found[(outcome,)] = finding
        return found
