"""`halfcheck explain` on a reduction: what is due for one case, and every backend's answer."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from halfcheck._cli.explain_trial import compared
from halfcheck._core.arrays import is_nan
from halfcheck._core.claims import Claim
from halfcheck._core.formats import Format
from halfcheck._core.numbers import decode
from halfcheck._core.ops import Op
from halfcheck._core.reductions import family_of
from halfcheck._core.words import plural
from halfcheck._errors import HalfcheckError
from halfcheck._report import terminal, values
from halfcheck._report.outline import Table
from halfcheck._runner.arrays.spelling import values_of
from halfcheck._runner.context import Context
from halfcheck._runner.reduction import Caller, NoResultError, all_bits_set
from halfcheck._targets.backend import Backend

Read = Callable[[Format, str], int]


def _parse(op: Op, words: Sequence[str], read: Read) -> list[int]:
    """Arrays are filled up with zeros."""
    if len(words) != op.arity:
        raise HalfcheckError(
            f"{op.name} takes a, b and c, as in `1,2,3 4,5,6 0`, but got "
            f"{plural(len(words), 'input')}"
        )
    pairs = zip(op.inputs, words, strict=True)
    *arrays, last = (values_of(word, partial(read, port.format)) for port, word in pairs)
    sizes, length = sorted(set(map(len, arrays))), op.inputs[0].lanes
    if sizes[1:] or len(last) != 1:
        raise HalfcheckError("a and b must have equally many values, and c is one value")
    if sizes[0] > length:
        raise HalfcheckError(f"a and b have {sizes[0]:,} values, so add --length {sizes[0]}")
    return [code for array in arrays for code in array + [0] * (length - sizes[0])] + last


def _line(op: Op, label: str, code: int | str, remark: str) -> list[str]:
    if isinstance(code, str):
        return [label, code, "", remark]
    shown = values.decimal(op.result, code), op.result.hex(code)
    return [label, *shown, remark]


def _is_claimed(op: Op, claim: Claim, row: list[int]) -> bool:
    if not claim.x_range:
        return True
    formats = [port.format for port in op.inputs for _ in range(port.lanes)]
    for x in map(decode, formats, row):
        size = math.inf if x.kind == "infinite" else x.top / x.bottom
        value = -size if x.negative else size
        if x.is_nan or not any(low <= value <= high for low, high in claim.x_range):
            return False
    return True


def _results(context: Context, backend: Backend, row: list[int]) -> tuple[int, int]:
    """Of the row alone, and of it between other rows."""
    (op,) = backend.ops
    if "c" in backend.unused.get(op.name, ()) and row[-1] % op.result.sign_bit:
        raise HalfcheckError(f"the binding of {backend.name} takes no c, so give 0 for it")
    caller = Caller(context, backend, op, backend.recipes[op.name])
    alone = int(caller(np.array([row], np.uint32))[0])
    others = all_bits_set(op)
    if backend.claims[op.name].x_range:
        others = np.repeat(
            [getattr(p.format, "one", 1) for p in op.inputs], [p.lanes for p in op.inputs]
        )
    return alone, int(caller(np.array([others, others, row, others], np.uint32))[2])


def _answer(
    context: Context, backend: Backend, row: list[int], other: tuple[str, int] | None = None
) -> tuple[list[str], bool]:
    """Its line, and whether it is wrong. `other` is a name, and the bits that are then due."""
    (op,) = backend.ops
    claim, family = backend.claims[op.name], family_of(op)
    is_claimed = _is_claimed(op, claim, row)
    try:
        alone, between = _results(context, backend, row)
    except NoResultError as error:
        remark = f"{error.incidents[0].cause.upper()}: {error.incidents[0].detail}"
        return _line(op, backend.name, "", remark), is_claimed

    def verdict(got: int) -> str:
        if not is_claimed:
            return "unspecified: outside --x-range"
        remark = family.verdict(op, claim, row, got)
        if not other:
            return remark
        name, theirs = other
        are_nans = is_nan(op.result, np.array([got, theirs], np.uint32)).all()
        return compared(remark, got != theirs and not are_nans, name)

    remark = verdict(alone)
    if remark.startswith("WRONG"):
        return _line(op, backend.name, alone, remark), True
    if verdict(between).startswith("WRONG"):
        return _line(op, backend.name, between, f"{verdict(between)} between other rows"), True
    return _line(op, backend.name, alone, remark), False


def show(
    context: Context,
    backends: list[Backend],
    against: Backend | None,
    words: Sequence[str],
    read: Read,
) -> bool:
    """Returns whether no backend is wrong."""
    (op,) = backends[0].ops
    row, other = _parse(op, words, read), None
    if against:
        if any(backend.ops != against.ops for backend in backends):
            raise HalfcheckError("with --against, give --length as an option")
        try:
            other = against.name, _results(context, against, row)[0]
        except NoResultError as error:
            why = error.incidents[0].detail
            raise HalfcheckError(f"--against {against.name} gives no result: {why}") from None
    answers = [_answer(context, each, _parse(each.ops[0], words, read), other) for each in backends]
    facts = family_of(op).facts(op, backends[0].claims[op.name], row)
    lines = [_line(op, *fact) for fact in facts] + [line for line, _ in answers]
    if against:
        lines.append(_answer(context, against, row)[0])
    title = f"{op.name} of length {op.inputs[0].lanes:,}"
    terminal.show_table(terminal.console(), Table(title, ["", "value", "bits", ""], lines))
    return not any(is_wrong for _, is_wrong in answers)
