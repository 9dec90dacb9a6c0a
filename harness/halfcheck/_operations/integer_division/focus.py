"""Trying every numerator of the first divisor that failed."""

import numpy as np

from halfcheck._cases.parts import Block
from halfcheck._cases.random import Strata
from halfcheck._core.tally import VIOLATIONS, Counts
from halfcheck._diagnosis.evidence import Focus
from halfcheck._operations.integer_division.cases import numerator_spans
from halfcheck._operations.integer_division.oracle import critical_cases
from halfcheck._operations.integer_division.rules import word
from halfcheck._runner.check import Check


def focus(check: Check) -> None:
    fmt, evidence, plan = word(check.op), check.evidence, check.plan
    failures = evidence.whole_tally().by_place(*VIOLATIONS)
    affordable = plan.exhaustive or (plan.parts and not check.is_slow)
    if not (failures and affordable) or fmt.bits > 32 or check.guard.incidents or evidence.against:
        return
    d = min(cell.first for cell in failures.values())

    def row_without(done: list[int]) -> Block:
        return Block(Strata(d, 1), numerator_spans(fmt, check.claim, d, done), False)

    label, before, more = f", d = {fmt.value(d)}", Counts(), Counts()
    if plan.exhaustive:
        check.sweep(before, [row_without([])], label)
    else:
        checked = critical_cases(check.job, np.array([d], np.uint64))
        before = check.guard.evaluate(checked).tally(check.job)
        check.sweep(more, [row_without(checked[1].tolist())], label)
    found = Focus(d, before.count(*VIOLATIONS), before.checked, more)
    evidence.focus = found
    evidence.incidents += check.guard.incidents.values()
