"""What a division's result adds: the first failing divisor, and where nothing failed."""

from halfcheck._core.tally import VIOLATIONS, Counts
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._operations.integer_division.clean import clean_ranges
from halfcheck._operations.integer_division.rules import word
from halfcheck._report.model import FirstFailingDivisor, Result


def describe(result: Result, evidence: Evidence, tally: Counts) -> None:
    fmt = word(evidence.op)
    result.divisors_checked, result.wrong_divisors = tally.groups, tally.wrong_groups
    cells = list(tally.by_place(*VIOLATIONS).values())
    result.lowest_failures = [(fmt.value(c.first), min(c.least, c.least_negative)) for c in cells]
    if focus := evidence.focus:
        result.first_failing_divisor = FirstFailingDivisor(
            d=fmt.value(focus.held),
            first_n=fmt.value(min(cell.rest for cell in cells if cell.first == focus.held)),
            wrong=focus.wrong_before + focus.tally.count(*VIOLATIONS),
            checked=focus.checked_before + focus.tally.checked,
        )
    result.clean_ranges, options = clean_ranges(evidence, cells, result.exhaustive)
    if options and not evidence.against:
        result.passes_with = options
