"""`halfcheck explain` on a whole array: one call, and what each element came to."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from halfcheck._backends.arrays.calls import BOUNDARY, Calls
from halfcheck._backends.backend import Backend, CrashError, WrongSizeError
from halfcheck._core.arrays import operand_type
from halfcheck._core.formats import Format
from halfcheck._core.ops import Op
from halfcheck._engine import tasks
from halfcheck._engine.arrays.spelling import values_of
from halfcheck._engine.context import Context
from halfcheck._engine.guard import Guard
from halfcheck._engine.pool import HangError
from halfcheck._errors import HalfcheckError, printable
from halfcheck._oracle import compute, first_job, violations
from halfcheck._report import terminal, values
from halfcheck._report.outline import Table

_SHOWN = 24


def parse_call(
    op: Op, words: Sequence[str], offsets: str, read: Callable[[Format, str], int]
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
    match = re.fullmatch(r"([0-9]{1,3}),([0-9]{1,3})", offsets or "0,0")
    x, y = map(int, match.groups()) if match else (BOUNDARY, BOUNDARY)
    if max(x, y) >= BOUNDARY or x % sizes[0] or y % sizes[1]:
        raise HalfcheckError(
            f"--offsets is X,Y: multiples of {sizes[0]} and of {sizes[1]} bytes, below {BOUNDARY}"
        )
    return Calls.one(np.array(op.in_sort_order(rows), np.uint64), (x, y))


def show_call(context: Context, backend: Backend, op: Op, call: Calls) -> bool:
    """Returns whether all went well."""
    claim, recipe, count = backend.claims[op.name], backend.recipes[op.name], call.cases.shape[1]
    if recipe.shape and recipe.shape.lanes and (count % recipe.shape.lanes or not count):
        raise HalfcheckError(
            f"{backend.name} takes {recipe.shape.lanes} cases in a call, not {count}"
        )
    if recipe.shape and (lanes := recipe.shape.lanes):
        call = Calls(
            call.cases, np.full(count // lanes, lanes), call.offsets.repeat(count // lanes, 1)
        )
    job, out = first_job(op, claim, 0), terminal.console()
    title = f"{op.name} on {backend.name}: an array of {count:,}"
    guard = Guard(context.pool(backend), tasks.Code(op, (recipe,)), job, context.settings.timeout)
    try:
        returned = guard.call(tasks.run_calls, count, call)
    except (CrashError, HangError, WrongSizeError) as error:
        out.print(
            f"{printable(title)}\nWRONG: {printable(str(error) or 'no answer (see --timeout)')}"
        )
        return False
    jobs = [replace(job, chain=(rules,)) for rules in op.family.behaviours(op, claim)]
    job = min(jobs, key=lambda each: np.count_nonzero(violations(each, call.cases, returned.got)))
    wrong = violations(job, call.cases, returned.got) | returned.unwritten
    expected, defined = compute(op, job.chain[0], call.cases)
    rows = [
        [
            str(i),
            values.call(op, op.in_call_order(call.cases[:, i].tolist())),
            "not written"
            if returned.unwritten[i]
            else values.shown(op.result, int(returned.got[i])),
            values.shown(op.result, int(expected[i])) if defined[i] else "unspecified",
            "WRONG" if wrong[i] else "ok",
        ]
        for i in (range(count) if count <= _SHOWN else np.flatnonzero(wrong)[:_SHOWN].tolist())
    ]
    terminal.show_table(
        out, Table(printable(title), ["index", "input", "got", "expected", ""], rows)
    )
    for size, side in zip(
        returned.spilled.max(axis=1).tolist(), ("before the start", "past the end"), strict=True
    ):
        if size:
            out.print(f"WRONG: it writes {values.plural(size, 'byte')} {side} of y.")
    out.print(f"{np.count_nonzero(wrong):,} of {values.plural(count, 'result')} wrong.")
    return not (wrong.any() or returned.spilled.any())
