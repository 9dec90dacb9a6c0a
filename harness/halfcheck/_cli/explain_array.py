"""`halfcheck explain` on a whole array: one call, and what each element came to."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from halfcheck._cli.explain_trial import Trial, compared
from halfcheck._core.arrays import operand_type
from halfcheck._core.formats import Format
from halfcheck._core.ops import Op
from halfcheck._core.words import plural
from halfcheck._errors import HalfcheckError, printable
from halfcheck._oracle import compute
from halfcheck._report import terminal, values
from halfcheck._report.outline import Table
from halfcheck._runner import tasks
from halfcheck._runner.arrays.spelling import values_of
from halfcheck._runner.pool import HangError
from halfcheck._targets.arrays.calls import BOUNDARY, Calls, Convention, Returned
from halfcheck._targets.backend import CrashError, WrongSizeError

_SHOWN = 24


def parse(
    op: Op, words: Sequence[str], offsets: str | None, read: Callable[[Format, str], int]
) -> Calls:
    rows = [
        values_of(word, partial(read, port.format))
        for port, word in zip(op.inputs, words, strict=True)
    ]
    if len(set(map(len, rows))) > 1:
        raise HalfcheckError(
            f"the arrays differ in length: {', '.join(str(len(row)) for row in rows)}"
        )
    sizes = operand_type(op).itemsize, op.result.size
    match = re.fullmatch(r"([0-9]{1,3}),([0-9]{1,3})", "0,0" if offsets is None else offsets)
    x, y = map(int, match.groups()) if match else (BOUNDARY, BOUNDARY)
    if max(x, y) >= BOUNDARY or x % sizes[0] or y % sizes[1]:
        raise HalfcheckError(
            f"--offsets is X,Y: multiples of {sizes[0]} and of {sizes[1]} bytes, below {BOUNDARY}"
        )
    return Calls.one(np.array(op.in_sort_order(rows), np.uint64), (x, y))


def _in_calls(trial: Trial, call: Calls) -> Calls:
    """The array, cut into the calls that the code takes."""
    shape, count = trial.recipe.shape or Convention(), call.cases.shape[1]
    if (call.offsets % shape.align).any():
        raise HalfcheckError(f"--offsets must be multiples of {shape.align}, as --align promises")
    if not (lanes := shape.lanes):
        return call
    if count % lanes or not count:
        raise HalfcheckError(f"{trial.name} takes {lanes} cases in a call, not {count}")
    return Calls(call.cases, np.full(count // lanes, lanes), call.offsets.repeat(count // lanes, 1))


def _run(trial: Trial, call: Calls) -> Returned | str:
    """What came back, or why nothing did."""
    try:
        return trial.guard.call(tasks.run_calls, call.cases.shape[1], call)
    except (CrashError, HangError, WrongSizeError) as error:
        return str(error) or "no answer (see --timeout)"


def _may_fail(trial: Trial, call: Calls) -> bool:
    """Whether a call that gave no result did so only for cases on which none is promised."""
    promised = trial.is_promised(call.cases)
    if promised.all():
        return False
    if not promised.any():
        return True
    stand_in = call.cases[:, [int(np.argmax(promised))]]
    again = _run(trial, replace(call, cases=np.where(promised, call.cases, stand_in)))
    return isinstance(again, Returned)


def show(trial: Trial, other: Trial | None, call: Calls) -> bool:
    """Returns whether all went well."""
    op, call, out = trial.op, _in_calls(trial, call), terminal.console()
    cases, count = call.cases, call.cases.shape[1]
    title = printable(f"{op.name} on {trial.name}: an array of {count:,}")
    returned = _run(trial, call)
    if isinstance(returned, str):
        if _may_fail(trial, call):
            out.print(f"{title}\nIt fails where no result is promised: {printable(returned)}")
            return True
        trial.excuse()
        out.print(f"{title}\nWRONG: {printable(returned)}")
        return False

    job, breaks_claim = trial.breaks_claim(cases, returned.got)
    claimed, promised = trial.is_claimed(cases), trial.is_promised(cases)
    expected, defined = compute(op, job.chain[0], cases)
    wrong = breaks_claim
    if other:
        expected = expected.copy()
        expected[promised] = other.results(cases[:, promised])
        wrong = trial.differs(cases, returned.got, expected)
    wrong = wrong | returned.unwritten
    if wrong.any() and (excuse := trial.excuse()):
        out.print(f"{title}\nNot judged: {printable(excuse)}")
        return True

    def row(i: int) -> list[str]:
        remark = "WRONG" if breaks_claim[i] else "ok" if claimed[i] else "unclaimed"
        if other and promised[i]:
            remark = compared(remark, wrong[i], other.name)
        got = values.shown(op.result, int(returned.got[i]))
        if returned.unwritten[i]:
            got, remark = "not written", "WRONG"
        right = values.shown(op.result, int(expected[i])) if defined[i] else "unspecified"
        return [str(i), values.call(op, op.in_call_order(cases[:, i].tolist())), got, right, remark]

    shown = range(count) if count <= _SHOWN else np.flatnonzero(wrong)[:_SHOWN].tolist()
    header = ["index", "input", "got", "expected", ""]
    terminal.show_table(out, Table(title, header, list(map(row, shown))))
    spills = zip(
        returned.spilled.max(axis=1).tolist(), ("before the start", "past the end"), strict=True
    )
    faults = [f"it writes {plural(n, 'byte')} {side} of y" for n, side in spills if n]
    for raised, fault in trial.flags(job, cases, returned.got):
        if fault:
            faults.append(f"{values.call(op, op.in_call_order(raised.lowest))} gives {fault}")
    faults += trial.undefined(cases[:, promised])
    for fault in faults:
        out.print(f"WRONG: {printable(fault)}.")
    out.print(f"{np.count_nonzero(wrong):,} of {plural(count, 'result')} wrong.")
    return not (wrong.any() or faults)
