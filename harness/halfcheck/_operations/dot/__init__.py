"""Dot products: c plus the sum of a[i] * b[i], in whichever order and precision the code adds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from halfcheck._cases import editions
from halfcheck._core.arrays import Results, Words
from halfcheck._core.claims import Claim
from halfcheck._core.formats import BF16, F16, F32, FloatFormat, Format, is_narrow
from halfcheck._core.numbers import Answer
from halfcheck._core.ops import Op, Operand, Wide, result
from halfcheck._core.reductions import Expected, Fact, ReductionFamily
from halfcheck._core.rules import Rules
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._operations.dot import causes, explaining, whole_numbers
from halfcheck._operations.dot.cases import Cases
from halfcheck._operations.dot.checker import Checker
from halfcheck._operations.dot.model import claimed_model
from halfcheck._operations.dot.reference import result_of
from halfcheck._operations.dot.shape import Shape
from halfcheck._targets.reductions.layout import ReductionLayout

if TYPE_CHECKING:
    from halfcheck._runner.reduction import Subject

DEFAULT_LENGTH = 64


@dataclass(frozen=True)
class DotRules(Rules):
    claim: Claim = Claim()  # noqa: RUF009 (it is frozen)


def _with_length(op: Op, length: int) -> Op:
    inputs = (
        Operand("a", op.source, lanes=length),
        Operand("b", op.source, lanes=length),
        op.inputs[-1],
    )
    return replace(op, inputs=inputs, wide=Wide(inputs, (op.outputs,), "case", reduces=True))


class DotFamily(ReductionFamily[DotRules]):
    name = "dot"
    rules = DotRules
    causes = causes.CAUSES
    default_claim = "the accuracy of a sum in f32"

    def ops(self, fmt: Format) -> Iterator[Op]:
        is_operand = (
            isinstance(fmt, FloatFormat) and is_narrow(fmt) and fmt.signed and fmt.subnormals
        )
        if not (is_operand or fmt == F32):
            return
        for to in (F32, F16, BF16) if is_operand else (F32,):
            ports = (Operand("a", fmt), Operand("c", to)), result(to)
            op = Op(f"{fmt.name}_dot_{to.name}", self, "dot", *ports, "dot products")
            yield _with_length(replace(op, since=editions.DOT_PRODUCTS), DEFAULT_LENGTH)

    def restated(self, op: Op, claim: Claim) -> Op | None:
        return _with_length(op, claim.length) if op.family == self and claim.length else None

    def behaviours(self, op: Op, claim: Claim) -> list[DotRules]:
        claimed_model(Shape.of(op), claim)  # refuses bad parameters at once
        return [DotRules(claim)]

    def reference(self, op: Op, operands: Sequence[int], rules: DotRules) -> Answer:
        shape = Shape.of(op)
        return Answer(result_of(claimed_model(shape, rules.claim), shape, operands))

    def layout(self, op: Op) -> ReductionLayout:
        return ReductionLayout(op)

    def audit(self, subject: "Subject") -> str:
        from halfcheck._operations.dot.audit import audit

        return audit(subject)

    def judge_stored(
        self,
        evidence: Evidence,
        batches: Iterable[tuple[Words, Results, Words]],
        where: Callable[[int], str],
    ) -> None:
        from halfcheck._operations.dot.stored import judge

        judge(evidence, batches, where)

    def vector_rows(self, op: Op, claim: Claim, seed: int, count: int) -> Words:
        drawn = count - min(count // 16, whole_numbers.COUNT)
        return Cases(Shape.of(op), claim, seed, drawn).rows(0, count)

    def expected(self, op: Op, claim: Claim, rows: Words) -> Expected:
        return Checker(Shape.of(op), claim).expected(np.ascontiguousarray(rows, np.uint32))

    def facts(self, op: Op, claim: Claim, row: Sequence[int]) -> list[Fact]:
        return explaining.facts(Shape.of(op), claim, row)

    def verdict(self, op: Op, claim: Claim, row: Sequence[int], got: int) -> str:
        return explaining.verdict(Shape.of(op), claim, row, got)


FAMILY = DotFamily()
