"""Integer division and remainder, by a divisor that the code may prepare for."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from halfcheck._cases.every import MOST_INPUTS
from halfcheck._cases.parts import Part
from halfcheck._cases.plan import Depth, EdgeCases, Plan
from halfcheck._core.arrays import Cases, Mask, Results, Words
from halfcheck._core.causes import Step
from halfcheck._core.claims import Claim
from halfcheck._core.family import Family
from halfcheck._core.formats import INTEGERS, Format
from halfcheck._core.numbers import Answer
from halfcheck._core.ops import Op, Operand, result
from halfcheck._core.tally import Counts
from halfcheck._diagnosis.fit import Evaluate
from halfcheck._operations.integer_division import cases as divisions
from halfcheck._operations.integer_division.causes import CAUSES
from halfcheck._operations.integer_division.operands import other_operands
from halfcheck._operations.integer_division.oracle import DivisionOracle, critical_cases
from halfcheck._operations.integer_division.patches import CAUSES as OF_PATCHES
from halfcheck._operations.integer_division.patches import search
from halfcheck._operations.integer_division.rules import (
    DivisionRules,
    Kind,
    takes_zero_divisor,
    word,
)
from halfcheck._oracle import Job
from halfcheck._targets.glue import Unit

if TYPE_CHECKING:
    from halfcheck._diagnosis.evidence import Evidence
    from halfcheck._report.html.sections import Picture
    from halfcheck._report.model import Result
    from halfcheck._runner.check import Check
    from halfcheck._targets.config import Implementation

_A_SMALL_DIVISOR = 200  # its index among the edge cases: past d = 1 and 2, which are not easy


class DivisionFamily(Family[DivisionRules]):
    name = "division"
    rules = DivisionRules
    oracle = DivisionOracle(Kind, DivisionRules, [Path(__file__).parent])
    causes = (*CAUSES, *OF_PATCHES)
    default_claim = "every n by every d but 0"
    tags = (
        *("invalid", "most-negative", "divisor-one", "huge-divisor", "power-of-two"),
        *("largest-remainder", "multiple"),
    )

    def ops(self, fmt: Format) -> Iterator[Op]:
        if fmt in INTEGERS:
            ports = (Operand("n", fmt), Operand("d", fmt, held=True)), result(fmt)
            yield Op(f"{fmt.name}_div", self, Kind.QUOTIENT, *ports, "integer division", " / ")
            yield Op(f"{fmt.name}_rem", self, Kind.REMAINDER, *ports, "integer division", " % ")

    def behaviours(self, op: Op, claim: Claim) -> list[DivisionRules]:
        return [DivisionRules()]

    def reference(self, op: Op, operands: Sequence[int], rules: DivisionRules) -> Answer:
        fmt = word(op)
        n, d = map(fmt.value, operands)
        if d == 0 or (n, d) == (fmt.lowest, -1):
            return Answer(0, specified=False)
        quotient = abs(n) // abs(d) * (-1 if (n < 0) != (d < 0) else 1)
        results = {Kind.QUOTIENT: quotient, Kind.REMAINDER: n - quotient * d}
        return Answer(results[Kind(op.kind)] & fmt.mask)

    def may_be_unspecified(self, op: Op) -> bool:
        return True

    def domain(self, op: Op, claim: Claim) -> Claim:
        return Claim(n_range=claim.n_range, d_range=claim.d_range)

    def edge_cases(self, op: Op, claim: Claim, seed: int) -> EdgeCases:
        return divisions.edge_cases(op, claim, seed)

    def plan(self, op: Op, claim: Claim, depth: Depth, slow: bool) -> Plan:
        return divisions.plan(op, claim, depth, slow)

    def every_input(self, op: Op, claim: Claim) -> tuple[Part, ...] | None:
        is_few = self.claimed_count(op, claim) <= MOST_INPUTS
        return tuple(divisions.all_divisions(word(op), claim)) if is_few else None

    def expand(self, job: Job, values: Words) -> Cases:
        return critical_cases(job, values)

    def more_cases(self, op: Op, claim: Claim, seed: int, count: int) -> Cases:
        return divisions.more_cases(op, claim, seed, count)

    def easy_case(self, op: Op, edge_cases: Cases) -> Cases:
        return edge_cases[
            :, [min(_A_SMALL_DIVISOR << 3 * (op.input_bits <= 16), edge_cases.shape[1] - 1)]
        ]

    def is_claimed(self, op: Op, claim: Claim, cases: Cases) -> Mask:
        return divisions.is_claimed(op, claim, cases)

    def claimed_count(self, op: Op, claim: Claim) -> int:
        return divisions.claimed_count(op, claim)

    def cases_outside(self, op: Op, claim: Claim, seed: int) -> Cases:
        return divisions.cases_outside(op, claim, seed)

    def why_not_run(self, op: Op, claim: Claim, operands: Sequence[int]) -> str:
        return "d = 0 is not claimed" if operands[1] == 0 and not takes_zero_divisor(claim) else ""

    def spellings(self, op: Op, impl: "Implementation", fmt: Format) -> Iterator[Unit]:
        if impl.divider and op.source == fmt:
            text, setup = f"n{op.separator}p", f"hc::Plain<{impl.divider}>::type(d)"
            yield Unit(op, text, setup=setup, own=True, guessed_width=not impl.format)

    def wrong_binding(self, op: Op, claim: Claim, call: str, cases: Cases, got: Results) -> str:
        return other_operands(op, call, cases, got) if call else ""

    def follow_up(self, check: "Check") -> None:
        from halfcheck._operations.integer_division.focus import focus

        focus(check)

    def patches(
        self, op: Op, rules: DivisionRules, cases: Cases, got: Results, evaluate: Evaluate | None
    ) -> list[Step]:
        return search(op, rules, cases, got)

    def describe(self, result: "Result", evidence: "Evidence", tally: Counts) -> None:
        from halfcheck._operations.integer_division.describe import describe

        describe(result, evidence, tally)

    def pictures(self, op: Op, result: "Result") -> list["Picture | None"]:
        from halfcheck._operations.integer_division.picture import draw

        return [draw(result, op.source)]

    def marks(self, op: Op, cases: Cases) -> Iterator[tuple[str, Any]]:
        fmt = word(op)
        high = cases >= fmt.sign_bit
        d, n = np.where(high & fmt.signed, (0 - cases) & fmt.mask, cases)
        rest = n % np.maximum(d, 1)
        yield "invalid", d == 0
        yield "most-negative", (cases == fmt.sign_bit).any(axis=0) & fmt.signed
        yield "divisor-one", d == 1
        yield "huge-divisor", d > fmt.highest // 2 + 1
        yield "power-of-two", d & (d - 1) == 0
        yield from (("largest-remainder", rest == d - 1), ("multiple", rest == 0))
        yield from (
            ("", high[0]),
            ("", high[1]),
            ("", n > fmt.highest // 2),
            ("", n < d),
            ("", n == d),
        )
        yield from (("", np.minimum(d, 32)), ("", np.frexp(d.astype(np.float64))[1]))

    def column_names(self, op: Op) -> dict[str, str]:
        names = {"numerator": "n", "dividend": "n", "denominator": "d", "divisor": "d"}
        other = "r" if op.kind == Kind.QUOTIENT else "q"  # only one of the two is the result
        return names | {other: other}


FAMILY = DivisionFamily()
