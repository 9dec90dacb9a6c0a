"""Comparisons, min and max, and the tests of what a value is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from halfcheck._core.arrays import Cases, Results, Words
from halfcheck._core.arrays import unpack as unpack
from halfcheck._core.causes import Cause, Step
from halfcheck._core.claims import Claim
from halfcheck._core.formats import BOOL, F32, Format, has_arithmetic
from halfcheck._core.formats import is_narrow as is_narrow
from halfcheck._core.numbers import Answer, Flag
from halfcheck._core.ops import Op, operands, result
from halfcheck._core.random import distinct as distinct
from halfcheck._core.units import Search, Unit
from halfcheck._operations.compare import reference
from halfcheck._operations.compare.causes import CAUSES, misclassifies
from halfcheck._operations.compare.oracle import OrderingOracle
from halfcheck._operations.compare.rules import (
    CHOICES,
    CLASSIFIERS,
    COMPARISONS,
    DEFINITIONS,
    Kind,
    OrderingRules,
    Unordered,
)
from halfcheck._operations.floats import behaviours as claimed
from halfcheck._operations.floats.cases import special_pairs
from halfcheck._operations.floats.flags import of_operands
from halfcheck._operations.floats.patch import Law, Patch, law
from halfcheck._operations.floats.patches.search import Found
from halfcheck._operations.floats.spec import FloatSpec, Shows, changes_any
from halfcheck._operations.floats.spellings import table_beside, units
from halfcheck._operations.floats.tags import Marks, operand_marks
from halfcheck._oracle.marks import Mark
from halfcheck._oracle.rulebook import Evaluate

_FOLDER = Path(__file__).parent


class Comparisons(FloatSpec[OrderingRules]):
    oracle = OrderingOracle(Kind, OrderingRules, [_FOLDER, _FOLDER.with_name("floats")])
    causes = CAUSES
    raises_flags = has_fast_flags = True

    @classmethod
    def operations(cls, fmt: Format) -> Iterator[Op]:
        def row(kind: Kind, arity: int, answer: Format) -> Op:
            signature = operands(fmt, arity), result(answer)
            return Op(f"{fmt.name}_{kind}", cls, kind, *signature, "comparisons")

        if has_arithmetic(fmt) or fmt == F32:
            yield from (row(kind, 2, fmt) for kind in CHOICES)
        if has_arithmetic(fmt):
            yield from (row(kind, 2, BOOL) for kind in COMPARISONS)
            yield from (row(kind, 1, BOOL) for kind in CLASSIFIERS)
            yield replace(
                row(Kind.NONZERO, 1, BOOL), name=f"{fmt.name}_to_bool", topic="conversions"
            )

    def behaviours(self) -> list[OrderingRules]:
        claim = self.claim
        variants = [OrderingRules()]
        if self.op.kind in CHOICES:
            names = DEFINITIONS if claim.minmax in (None, "any") else [str(claim.minmax)]
            orders = (order for name in names for order in DEFINITIONS[name])
            variants = [OrderingRules(unordered=unordered, tie=tie) for unordered, tie in orders]
        return claimed.behaviours(
            self.op, claim, variants, claimed.nan_rules(self.op, claim), rounds=False
        )

    def answer(
        self, operands: Sequence[int], rules: OrderingRules, got: int | None = None
    ) -> Answer:
        return reference.compute(self.op, operands, rules)

    def flag_marks(self, rules: OrderingRules, cases: Cases) -> Words:
        op = self.op
        marks, nans = of_operands(op, cases), Mark.QUIET_NAN | Mark.SIGNALLING_NAN
        is_quiet = op.kind in (Kind.EQ, Kind.NE, *CHOICES)
        raises = 0 if op.arity == 1 else Mark.SIGNALLING_NAN if is_quiet else nans
        marks[marks & np.uint32(raises) != 0] |= np.uint32(Flag.INVALID)
        compares = op.kind in CHOICES and rules.unordered in (Unordered.FIRST, Unordered.SECOND)
        # These may be written as a < b ? a : b, or as x != 0.
        if compares or op.kind == Kind.NONZERO:
            marks[marks & np.uint32(nans) != 0] |= np.uint32(Mark.MAY_BE_INVALID)
        return marks

    def boundary_cases(self, seed: int) -> Words:
        return special_pairs(self.op, seed)

    def is_built_on_conversions(self) -> bool:
        return True

    def overloads(self, search: Search) -> Iterator[Unit]:
        if search.type and self.op.source == search.format:
            yield from units(self.op, search, table_beside(__file__), self.op.kind)
        if search.shim and self.op.source == F32:
            yield Unit(self.op, f"$T::{self.op.kind}(a, b)")

    def implied_claim(self, search: Search) -> Claim:
        is_std = search.shim and self.op.kind in CHOICES
        return replace(self.claim, minmax=self.claim.minmax or "std") if is_std else self.claim

    def patches(
        self, rules: OrderingRules, cases: Cases, got: Results, evaluate: Evaluate | None
    ) -> list[Step]:
        return super().patches(rules, cases, got, evaluate) if self.op.arity == 1 else []

    def laws(self, expected: Words, got: Words) -> Iterator[Patch]:
        return (law(Law.CONSTANT, answer) for answer in (0, 1))

    def named(self, rules: OrderingRules, found: Found) -> tuple[Cause, str]:
        return misclassifies, f"is {str(bool(found.patch.value)).lower()}"

    def phrases(self, rules: OrderingRules, faults: Sequence[Step], shows: Shows) -> list[str]:
        if self.op.kind not in CHOICES:
            return super().phrases(rules, faults, shows)
        others = (rule for rule in Unordered if rule != rules.unordered)
        if changes_any(faults, "unordered", "comparing") or not any(
            shows(unordered=rule) for rule in others
        ):
            return []
        name = next(
            n for n, orders in DEFINITIONS.items() if (rules.unordered, rules.tie) in orders
        )
        return [f"follows `{name}`"]

    def marks(self, cases: Cases) -> Marks:
        op = self.op
        yield from operand_marks(op, cases)
        if op.arity == 2:
            yield "equal", cases[0] % op.source.sign_bit == cases[1] % op.source.sign_bit
            yield "neighbours", cases[0] - cases[1] + 1 <= 2


SPECS = [Comparisons]
