"""One case of an operation on single values, in the words of a report."""

from collections.abc import Sequence
from typing import Any

from halfcheck._core import values
from halfcheck._core.batch import Batch
from halfcheck._core.counts import Observed
from halfcheck._core.examples import Example
from halfcheck._core.ops import Op
from halfcheck._core.rules import Rules
from halfcheck._errors import HalfcheckError
from halfcheck._oracle.rulebook import Rulebook


def case_of(op: Op, seen: Observed) -> tuple[int, ...]:
    """Return the operands of a case that a cell holds, in sort order."""
    if op.arity == 3:
        return seen.first, *divmod(seen.rest, 1 << 32)
    return (seen.first, seen.rest)[: op.arity]


def observed(case: Sequence[int], got: int) -> Observed:
    """Do the reverse of `case_of`."""
    rest = case[1] << 32 | case[2] if len(case) == 3 else sum(case[1:])
    return Observed(case[0], rest, got)


def example_of(
    spec: Rulebook[Any], case: tuple[int, ...], got: int | None, expected: int | None
) -> Example:
    op, operands = spec.op, spec.op.in_call_order(case)
    return Example(
        tuple(each.format.hex(code) for each, code in zip(op.inputs, operands, strict=True)),
        values.call(op, operands, with_names=bool(spec.oracle.lanes(op))),
        None if got is None else spec.spelled(got),
        None if expected is None else spec.spelled(expected),
        array=spec.array_with(Batch.of_case(op.inputs, case)),
    )


def expected_result(
    spec: Rulebook[Any], rules: Rules, case: tuple[int, ...], got: int | None
) -> int | None:
    answer = spec.answer(spec.op.in_call_order(case), rules, got)
    return answer.bits if answer.specified else None


def counted_example(
    spec: Rulebook[Any], rules: Rules, seen: Observed, is_specified: bool = True
) -> Example:
    """Put a case that the oracle counted into words."""
    case = case_of(spec.op, seen)
    is_by_claim = is_specified and not spec.binding.against
    if is_by_claim and seen.expected != expected_result(spec, rules, case, seen.got):
        # Two separate implementations must agree before anyone is accused.
        raise HalfcheckError(
            f"halfcheck's oracle and reference differ on {spec.op.name} {case}: a bug"
        )
    return example_of(spec, case, seen.got, seen.expected if is_specified else None)
