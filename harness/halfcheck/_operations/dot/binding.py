"""If sums of ones show that the code is called wrongly, there is no verdict."""

from dataclasses import replace

import numpy as np

from halfcheck._core import values
from halfcheck._core.examples import Counterexample
from halfcheck._core.memory import POISON
from halfcheck._core.spec import Inspected, Spec, Subject
from halfcheck._errors import HalfcheckError
from halfcheck._operations.dot.cases import Cases
from halfcheck._operations.dot.causes import ROWS_MIXED
from halfcheck._operations.dot.shape import Codes, Rows, Shape, codes_of

_FIXED_LENGTHS = 2, 4, 8, 16, 32
_PAIRS = 64


class NoResultError(Exception):
    """The code failed on some rows. The subject has noted them."""


def results(subject: Subject, shape: Shape, rows: Rows) -> Codes:
    sample = subject.run(shape.batch(rows))
    if len(sample) < len(rows):
        raise NoResultError
    return codes_of(sample.outputs)


def all_bits_set(shape: Shape) -> Rows:
    """Make a row of NaNs, in the formats that have one there."""
    return np.array([*[shape.operand.mask] * (2 * shape.length), shape.result.mask], np.uint32)


def _may_have_another_length(spec: Spec) -> bool:
    return not spec.claim.length and "length" in spec.binding.unused


def check_lone_terms(spec: Spec, cases: Cases, subject: Subject) -> None:
    fmt, length = cases.shape.result, cases.shape.length
    try:
        got = results(subject, cases.shape, cases.lone_terms())
    except NoResultError:
        raise HalfcheckError("it fails on sums of ones, so check the binding") from None
    is_one = abs(got.astype(np.int64) - fmt.one) <= fmt.hidden_bit // 8  # The bound judges these.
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
    if _may_have_another_length(spec) and taken in _FIXED_LENGTHS and is_one[:taken].all():
        raise HalfcheckError(
            f"it adds only the first {taken} products; say how many it should, as in "
            f"--length {taken}"
        )


def mixed_rows(spec: Spec, cases: Cases, subject: Subject) -> Inspected | None:
    """Rows of zeros must give zero, between rows of ones and between rows of NaNs."""
    shape, zeros = cases.shape, cases.adapted(cases.shape.zeros(2 * _PAIRS))
    alone = subject.run(shape.batch(zeros))
    if len(alone) < len(zeros) or (alone.got % shape.result.sign_bit).any():
        return None
    neighbours = (
        [cases.powers.row(0)] if spec.claim.x_range else [cases.powers.row(0), all_bits_set(shape)]
    )
    for others in neighbours:
        rows = zeros.copy()
        rows[1::2] = others
        between = subject.run(shape.batch(cases.adapted(rows)).with_ids(np.arange(len(rows))))
        wrong = between[(between.ids % 2 == 0) & (between.got % shape.result.sign_bit != 0)]
        if not len(wrong):
            continue
        if _may_have_another_length(spec):
            raise HalfcheckError(f"it reads more than {shape.length} products; give its --length")
        example = spec.checkers()[0].example(wrong.inputs[:1], wrong.outputs[:1])
        example = replace(example, call=f"between other rows, {example.call}")
        found = Counterexample(
            ROWS_MIXED.name, "takes in values of other rows", example, len(wrong)
        )
        return Inspected([found], alone[:_PAIRS], "its results depend on other rows")
    return None
