"""A wrong case, made as short as it can be, and put into words."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from halfcheck._core.arrays import Mask
from halfcheck._diagnosis.evidence import Example
from halfcheck._errors import HalfcheckError
from halfcheck._operations.dot.bound import allowed
from halfcheck._operations.dot.checker import Checker
from halfcheck._operations.dot.powers import keeping
from halfcheck._operations.dot.reference import code_of, result_of, value_of
from halfcheck._operations.dot.shape import Rows, Shape
from halfcheck._report import values
from halfcheck._runner.arrays.spelling import word

_ROUNDS = 48
_PIECES = 16
_TERMS_SHOWN = 4


def shrunk(shape: Shape, row: Sequence[int], still_shows: Callable[[Rows], Mask]) -> list[int]:
    """With fewer terms, and then with rounder operands."""
    best = np.array([row], np.uint32)
    for simpler in (_with_fewer_terms, _with_rounder_operands):
        for _ in range(_ROUNDS):
            rows = np.vstack([best[:0], *simpler(shape, best)])
            if not (len(rows) and (shows := still_shows(rows)).any()):
                break
            best = rows[[np.argmax(shows)]]
    return list(best[0].tolist())


def _with_fewer_terms(shape: Shape, row: Rows) -> Iterator[Rows]:
    """The fewest first."""
    is_present = shape.terms(row)[0]
    is_present[-1] = row[0, -1] % shape.result.sign_bit
    present = np.flatnonzero(is_present)
    counts = sorted({min(count, len(present)) for count in (2, 4, _PIECES)} - {0})
    pieces = [piece for count in counts for piece in np.array_split(present, count)]
    masks = [np.isin(np.arange(shape.length + 1), piece)[None] for piece in pieces]
    for mask in [*reversed(masks), *(~mask for mask in masks)]:
        if (is_present & ~mask).any():
            yield keeping(row, mask)


def _with_rounder_operands(shape: Shape, row: Rows) -> Iterator[Rows]:
    for column in np.flatnonzero(row[0])[-_PIECES:]:
        fmt, code = (
            shape.operand if column < 2 * shape.length else shape.result,
            int(row[0, column]),
        )
        is_normal = fmt.min_normal <= code % fmt.sign_bit <= fmt.max_finite
        if is_normal and code % fmt.hidden_bit:
            other = row.copy()
            other[0, column] -= code % fmt.hidden_bit
            yield other


def _present(shape: Shape, row: Sequence[int]) -> list[int]:
    return [i for i in range(shape.length) if row[i] or row[shape.length + i]]


def inputs_of(shape: Shape, row: Sequence[int]) -> tuple[str, ...]:
    """As `explain` reads them, which fills in the last zeros."""
    size = max(_present(shape, row), default=0) + 1
    arrays = row[:size], row[shape.length :][:size]
    words = (word(shape.operand, list(array)).removesuffix(",") for array in arrays)
    return (*words, shape.result.hex(row[-1]))


def sum_in_words(shape: Shape, row: Sequence[int]) -> str:
    """Such as: c + a[0]*b[0] = 256 + 1*1."""

    def operand(code: int) -> str:
        return values.decimal(shape.operand, code)

    terms = (
        [("c", values.decimal(shape.result, row[-1]))] if row[-1] % shape.result.sign_bit else []
    )
    terms += [
        (f"a[{i}]*b[{i}]", f"{operand(row[i])}*{operand(row[shape.length + i])}")
        for i in _present(shape, row)
    ]
    if len(terms) > _TERMS_SHOWN:
        return f"a sum of {len(terms):,} terms"
    return " = ".join(map(" + ".join, zip(*terms, strict=True))) or "a sum of zeros"


def example(checker: Checker, row: Sequence[int], got: int | None, expected: int | None) -> Example:
    """Without `expected`, a result is shown against the bound."""
    shape, fmt, span = checker.shape, checker.shape.result, ""
    if expected is None and got is not None:
        bound = allowed(shape, checker.promise, row)
        if bound is None or bound.holds(value_of(fmt, got)):
            # Two separate implementations must agree before anyone is accused.
            raise HalfcheckError(f"halfcheck's two bounds differ on {inputs_of(shape, row)}: a bug")
        low, high = (values.decimal(fmt, code_of(fmt, end)) for end in bound[:2])
        span = f"; from {low} to {high} would do" if low != high else ""
    expected = result_of(checker.model, shape, row) if expected is None else expected
    came = "no result" if got is None else values.shown(fmt, got)
    text = f"{sum_in_words(shape, row)} -> {came}, expected {values.shown(fmt, expected)}{span}"
    return Example(
        inputs_of(shape, row), None if got is None else fmt.hex(got), fmt.hex(expected), text
    )
