"""The first calls. If sums of ones show that the code is called wrongly, there is no verdict."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from halfcheck._core.arrays import Words
from halfcheck._diagnosis.evidence import Fault
from halfcheck._errors import HalfcheckError
from halfcheck._operations.dot.cases import Cases
from halfcheck._operations.dot.causes import ROWS_MIXED
from halfcheck._operations.dot.checker import Checker
from halfcheck._operations.dot.examples import example
from halfcheck._operations.dot.shape import Codes, Rows
from halfcheck._report import values
from halfcheck._runner.reduction import Caller, NoResultError, Subject, all_bits_set
from halfcheck._targets.arrays.calls import POISON

_FIXED_LENGTHS = 2, 4, 8, 16, 32
_PAIRS = 64


def first_calls(subject: Subject, cases: Cases, checker: Checker) -> Caller | Fault:
    """What calls the code; or the fault that makes more calls pointless."""
    try:
        run = subject.caller()
        fault = _mixed_rows(subject, cases, checker, run)
        if not fault:
            _check_lone_terms(subject, cases, run(cases.lone_terms()))
    except NoResultError as error:
        _refuse_if_it_takes_numbers(subject, cases)
        why = error.incidents[0].detail
        raise HalfcheckError(f"it fails on sums of ones, so check the binding: {why}") from None
    except HalfcheckError:
        _refuse_if_it_takes_numbers(subject, cases)
        raise
    return fault or run


def _refuse_if_it_takes_numbers(subject: Subject, cases: Cases) -> None:
    takes_numbers = False
    with suppress(HalfcheckError, NoResultError):
        if run := subject.caller_on_values():
            takes_numbers = bool((run(cases.lone_terms()) == cases.shape.result.one).mean() >= 0.5)
    if takes_numbers:
        raise HalfcheckError(
            "the function takes its operands for numbers, but narrow floats come as raw bits; "
            "add --tensors torch, jax, cupy or numpy"
        )


def _may_have_another_length(subject: Subject) -> bool:
    return not subject.claim.length and "length" in subject.unused


def _check_lone_terms(subject: Subject, cases: Cases, got: Codes) -> None:
    fmt, length = cases.shape.result, cases.shape.length
    is_one = abs(got.astype(np.int64) - fmt.one) <= fmt.hidden_bit // 8  # the bound judges these
    is_odd = ~is_one & (got % fmt.sign_bit != 0)
    if (got[1:] == int.from_bytes(bytes([POISON]) * fmt.size)).any():
        raise HalfcheckError("an expression that names y must fill it for all `count` cases")
    if 2 * is_odd[:length].sum() > length or not is_one[:length].any():
        came = values.shown(fmt, int(got[np.argmax(is_odd[:length])]))
        hint = "" if is_odd.any() else "; or try a greater --length, if it leaves out a tail"
        raise HalfcheckError(
            f"1*1 alone gives {came}, so check the binding, and that a and b are "
            f"{cases.shape.operand.name} and the result {fmt.name}{hint}"
        )
    if is_odd[length:].any():
        came = values.shown(fmt, int(got[length]))
        hint = f": it is the raw bits of {fmt.name}" if fmt.bits < 32 else ""
        raise HalfcheckError(f"c = 1 alone gives {came}, so check how c is passed{hint}")
    taken = int(is_one[:length].sum())
    if _may_have_another_length(subject) and taken in _FIXED_LENGTHS and is_one[:taken].all():
        raise HalfcheckError(
            f"it adds only the first {taken} products; say how many it should, as in "
            f"--length {taken}"
        )


def _mixed_rows(
    subject: Subject, cases: Cases, checker: Checker, run: Callable[[Rows], Codes]
) -> Fault | None:
    """Rows of zeros must give zero, between rows of ones and between rows of NaNs."""
    shape, zeros = cases.shape, cases.adapted(cases.shape.zeros(2 * _PAIRS))
    if (run(zeros) % shape.result.sign_bit).any():
        return None
    neighbours: list[Words] = [cases.powers.row(0)]
    if not subject.claim.x_range:
        neighbours.append(all_bits_set(subject.op))
    for others in neighbours:
        rows = zeros.copy()
        rows[1::2] = others
        got = run(cases.adapted(rows))[::2]
        if not len(wrong := got[got % shape.result.sign_bit != 0]):
            continue
        if _may_have_another_length(subject):
            raise HalfcheckError(f"it reads more than {shape.length} products; give its --length")
        shown = example(checker, zeros[0].tolist(), int(wrong[0]), 0)
        shown = replace(shown, text=f"between other rows, {shown.text}")
        subject.evidence.tally.checked = _PAIRS
        phrase = "takes in values of other rows"
        return Fault(ROWS_MIXED.name, phrase, len(wrong), ",".join(shown.inputs), shown, shown)
    return None
