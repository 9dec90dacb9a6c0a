"""Functions of one narrow float, such as exp and gelu, each judged within a bound."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._cases import editions
from halfcheck._cases.plan import EdgeCases
from halfcheck._core.arrays import Cases, Mask, Results, Words
from halfcheck._core.causes import Step
from halfcheck._core.claims import Claim
from halfcheck._core.encoding import Flush
from halfcheck._core.formats import Format, has_arithmetic
from halfcheck._core.numbers import Answer, Number
from halfcheck._core.ops import Op, operands, result
from halfcheck._core.tally import Counts
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._diagnosis.fit import Evaluate
from halfcheck._errors import HalfcheckError
from halfcheck._operations.elementary import causes, reference
from halfcheck._operations.elementary.definitions import FUNCTIONS
from halfcheck._operations.elementary.formula import parse
from halfcheck._operations.elementary.measure import Errors, in_units
from halfcheck._operations.elementary.rules import FunctionRules, Kind
from halfcheck._operations.elementary.table import PRECISIONS, Mark, table_of
from halfcheck._operations.floats import behaviours as claimed
from halfcheck._operations.floats.family import FloatFamily
from halfcheck._operations.floats.read_off import where
from halfcheck._operations.floats.spellings import table_beside, units
from halfcheck._operations.floats.tags import Marks, operand_marks
from halfcheck._oracle import Oracle, compute, matches
from halfcheck._targets.glue import Unit

if TYPE_CHECKING:
    from halfcheck._report.html.sections import Picture
    from halfcheck._report.model import Result
    from halfcheck._runner.check import Check
    from halfcheck._targets.config import Implementation

_FOLDER = Path(__file__).parent


class _Oracle(Oracle):
    def table(self, op: Op) -> NDArray[Any]:
        return table_of(op)


class FunctionFamily(FloatFamily[FunctionRules]):
    name = "functions"
    rules = FunctionRules
    oracle = _Oracle(Kind, FunctionRules, [_FOLDER, _FOLDER.with_name("floats")])
    causes = causes.CAUSES
    reference_joins_runs = False
    exact_digits = 12
    default_claim = "functions within 1 unit in the last place"

    def ops(self, fmt: Format) -> Iterator[Op]:
        return (self._op(fmt, name) for name in FUNCTIONS if has_arithmetic(fmt))

    def _op(self, fmt: Format, name: str, formula: str = "") -> Op:
        described = Kind.TABLE, operands(fmt, 1), result(fmt), "functions"
        return Op(f"{fmt.name}_{name}", self, *described, since=editions.FUNCTIONS, formula=formula)

    def defined(
        self, formulas: Sequence[str], formats: Sequence[Format], known: Mapping[str, Op]
    ) -> dict[str, Op]:
        """A user's function goes before one of ours, so that a new release breaks no script."""
        found: dict[str, Op] = {}
        for name, formula, _ in map(parse, formulas):
            for op in (self._op(fmt, name, formula) for fmt in formats if has_arithmetic(fmt)):
                if found.setdefault(op.name, op) != op:
                    raise HalfcheckError(f"--function defines {name} twice, in different ways")
                if known.get(op.name, op).family != self or name.startswith("to_"):
                    raise HalfcheckError(f"--function {name}: that name is taken; choose another")
        return found

    def behaviours(self, op: Op, claim: Claim) -> list[FunctionRules]:
        bounds = FunctionRules(ulp=claim.ulp or 1.0, abs_error=claim.abs_error or 0.0)
        found = claimed.behaviours(op, claim, [bounds], claimed.nan_rules(op, claim), True)
        # These rules allow flushing and never demand it, so one way of it is enough.
        flushing = (True, Flush.EXACT), (False, Flush.NEVER)
        return [rules for rules in found if (rules.flush_inputs, rules.flush_results) in flushing]

    def reference(self, op: Op, operands: Sequence[int], rules: FunctionRules) -> Answer:
        return reference.compute(op, operands[0], rules)

    def answer_to(self, op: Op, operands: Sequence[int], rules: FunctionRules, got: int) -> Answer:
        return reference.answer_to(op, operands[0], rules, got)

    def may_be_unspecified(self, op: Op) -> bool:
        return bool(op.formula) or super().may_be_unspecified(op)

    def edge_cases(self, op: Op, claim: Claim, seed: int) -> EdgeCases:
        edge_cases = super().edge_cases(op, claim, seed)
        if (unknown := table_of(op)["marks"][edge_cases.cases[0]] & Mark.UNKNOWN > 0).any():
            raise HalfcheckError(
                f"{PRECISIONS[-1]:,} bits are too few to find the formula's value for "
                f"{where(op, edge_cases.cases[0, unknown])}; write it so that less cancels, "
                "or narrow --x-range"
            )
        if op.formula and not np.isfinite(table_of(op)["value"][edge_cases.cases[0]]).any():
            raise HalfcheckError("the formula has a finite value for no input")
        return edge_cases

    def cases_outside(self, op: Op, claim: Claim, seed: int) -> Cases | None:
        cases = super().edge_cases(op, Claim(), seed).cases if claim.x_range else None
        inside = None if cases is None else self.is_claimed(op, claim, cases)
        return None if cases is None or inside is None else cases[:, ~inside]

    def spellings(self, op: Op, impl: "Implementation", fmt: Format) -> Iterator[Unit]:
        if impl.type and not impl.bind and op.source == fmt:
            name = op.name.removeprefix(f"{fmt.name}_")
            own = {name: {call: f"HC_SAME(x, {call})" for call in (f"{name}(x)", f"x.{name}()")}}
            table = {**own, "packed": {}} if op.formula else table_beside(__file__)
            yield from units(op, impl, fmt, table, name)

    def follow_up(self, check: "Check") -> None:
        """There is no float32 reference through which to trace a fault to a conversion."""

    def read_faults(self, op: Op, claim: FunctionRules, cases: Cases, got: Results) -> list[Step]:
        return causes.faults(op, claim, cases, got)

    def observe(self, evidence: Evidence, cases: Cases, got: Results) -> None:
        assert evidence.model
        op, (rules, *_), got = evidence.op, evidence.model.job.chain, got.astype(np.uint64)
        model = evidence.model.job.chain[-1]
        assert isinstance(rules, FunctionRules) and isinstance(model, FunctionRules)
        errors = Errors(op, rules, cases, got)
        evidence.accuracy = found = errors.accuracy()
        evidence.curve = errors.curve() if found.misrounded else []
        evidence.as_claimed = ["is correctly rounded"]
        if found.misrounded:
            bound = "" if evidence.model.steps else f", within {in_units(found.max_ulp)}"
            evidence.as_claimed = [f"misrounds {found.misrounded:,} of them{bound}"]
        if evidence.model.steps:
            nearest = causes.nearest_claim(op, evidence.claim, model, cases, got)
            if any(matches(op, each, cases, got).all() for each in self.behaviours(op, nearest)):
                evidence.passes_with = nearest

    def describe(self, result: "Result", evidence: Evidence, tally: Counts) -> None:
        if found := evidence.accuracy:
            result.max_ulp, result.misrounded = found.max_ulp, found.misrounded
            result.max_ulp_at = None if found.at is None else evidence.op.source.hex(found.at)
            result.oddities = found.oddities

    def pictures(self, op: Op, result: "Result") -> list["Picture | None"]:
        from halfcheck._operations.elementary.picture import draw

        return [draw(op, result), *(super().pictures(op, result)[:1] if result.wrong else ())]

    def before_rounding(self, op: Op, operands: Sequence[int]) -> Number | None:
        value = table_of(op)[operands[0]].item()[0]
        if not 1e-100 < abs(value) < 1e100:
            return None
        return Number(value < 0, *abs(value).as_integer_ratio())

    def remark(
        self, op: Op, rules: FunctionRules, case: Cases, got: int, evaluate: Evaluate
    ) -> tuple[str, bool]:
        errors = Errors(op, rules, case, np.array([got], np.uint64))
        return (f"off by {in_units(errors.units[0])}" if errors.measured[0] else ""), False

    @np.errstate(all="ignore")
    def marks(self, op: Op, cases: Cases) -> Marks:
        yield from operand_marks(op, cases)
        fmt, rules = reference.format_of(op), FunctionRules()
        errors = Errors(op, rules, cases, compute(op, rules, cases)[0])
        size, is_finite = np.abs(errors.exact), np.isfinite(errors.exact)
        yield "invalid", np.isnan(errors.exact)
        yield "overflow", is_finite & ~np.isfinite(errors.expected)
        yield "underflow", (size > 0) & (errors.expected == 0)
        yield "subnormal-result", (size > 0) & (size < 2.0**fmt.min_exponent)
        yield from (("tie", errors.units == 0.5), ("near-tie", errors.units > 0.495))
        yield "inexact", errors.units > 0

    def may_vary(self, op: Op, rules: FunctionRules, cases: Cases, results: Words) -> Mask:
        others = results ^ op.result.sign_bit, results + 1, results - 1
        varies = np.any([matches(op, rules, cases, each & op.result.mask) for each in others], 0)
        keeping = rules.changed(flush_inputs=False, flush_results=Flush.NEVER)
        return np.asarray(varies | (compute(op, keeping, cases)[0] != results))


FAMILY = FunctionFamily()
