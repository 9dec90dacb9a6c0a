"""`halfcheck explain` on a wide operation: one call of whole blocks, and each element's result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from halfcheck._backends.arrays.calls import Returned
from halfcheck._backends.backend import Backend, CrashError, WrongSizeError
from halfcheck._backends.wide.recipe import WideRecipe
from halfcheck._backends.wide.runner import WHOLE
from halfcheck._core.arrays import Cases, Words
from halfcheck._core.formats import Format
from halfcheck._core.ops import Op
from halfcheck._engine import tasks
from halfcheck._engine.arrays.spelling import values_of
from halfcheck._engine.context import Context
from halfcheck._engine.guard import Guard
from halfcheck._engine.pool import HangError
from halfcheck._engine.wide.trials import is_refusal, taken
from halfcheck._errors import HalfcheckError, printable
from halfcheck._oracle import first_job, violations
from halfcheck._report import terminal, values
from halfcheck._report.outline import Table

_SHOWN = 40


def parse(
    op: Op, words: Sequence[str], offsets: str, read: Callable[[Format, str], int]
) -> list[Words]:
    """The last array may be given as several words, and is filled up with zeros."""
    assert op.wide
    ports, noun = op.wide.inputs, op.wide.noun
    if offsets:
        raise HalfcheckError(f"{op.name} takes no --offsets")
    if len(words) < len(ports):
        raise HalfcheckError(f"{op.name} takes {' and '.join(port.name for port in ports)}")
    last = ",".join(word.removesuffix(",") for word in words[len(ports) - 1 :])
    texts = zip(ports, [*words[: len(ports) - 1], last], strict=True)
    arrays = [values_of(text, partial(read, port.format)) for port, text in texts]
    arrays[-1] += [0] * (-len(arrays[-1]) % ports[-1].lanes)
    count = len(arrays[-1]) // ports[-1].lanes
    for port, array in zip(ports, arrays, strict=True):
        if len(array) != count * port.lanes:
            raise HalfcheckError(
                f"{values.plural(count, noun)} of {ports[-1].name}, but {len(array)} {port.name}"
            )
    return [np.array(array, np.uint64).reshape(count, -1) for array in arrays]


def _run(guard: Guard, backend: Backend, op: Op, inputs: list[Words], cases: Cases) -> Returned:
    count = cases.shape[1]
    if not isinstance(backend.recipes[op.name], WideRecipe):  # the reference takes cases
        got = guard.call(tasks.evaluate, count, cases).astype(np.uint64)
        return Returned(got, np.zeros(count, np.bool_), np.zeros((2, 1), np.int64))
    try:
        return guard.call(tasks.run_rows, count, [inputs])[0]
    except CrashError as error:
        if not is_refusal(error):
            raise
    padded = taken(inputs, 0, -(-len(inputs[0]) // WHOLE) * WHOLE)
    whole = guard.call(tasks.run_rows, count, [padded])[0]
    return replace(whole, got=whole.got[:count], unwritten=whole.unwritten[:count])


def show(context: Context, backend: Backend, op: Op, inputs: list[Words]) -> bool:
    """Returns whether all went well."""
    assert op.wide
    claim, cases = backend.claims[op.name], op.family.layout(op).cases(inputs)
    job, out = first_job(op, claim, 0), terminal.console()
    title = f"{op.name} on {backend.name}: {values.plural(len(inputs[0]), op.wide.noun)}"
    code = tasks.Code(op, (backend.recipes[op.name],))
    guard = Guard(context.pool(backend), code, job, context.settings.timeout)
    try:
        returned = _run(guard, backend, op, inputs, cases)
    except (CrashError, HangError, WrongSizeError) as error:
        out.print(printable(f"{title}\nWRONG: {str(error) or 'no answer (see --timeout)'}"))
        return False
    jobs = [replace(job, chain=(rules,)) for rules in op.family.behaviours(op, claim)]
    job = min(jobs, key=lambda each: np.count_nonzero(violations(each, cases, returned.got)))
    claimed = op.family.is_claimed(op, claim, cases)
    judged = np.ones(cases.shape[1], np.bool_) if claimed is None else claimed
    wrong = (violations(job, cases, returned.got) & judged) | returned.unwritten

    def cells(i: int) -> list[str]:
        operands, got = op.in_call_order(cases[:, i].tolist()), int(returned.got[i])
        due = op.family.answer_to(op, operands, job.chain[0], got)
        remark = (
            "ok" if due.specified and judged[i] else "unspecified" if judged[i] else "unclaimed"
        )
        if wrong[i]:
            remark = f"WRONG: expected {values.result(op, due.bits, claim)[1]}"
        came = "not written" if returned.unwritten[i] else values.result(op, got, claim)[1]
        return [
            *(values.shown(p.format, v) for p, v in zip(op.inputs, operands, strict=True)),
            came,
            remark,
        ]

    shown = range(len(wrong)) if len(wrong) <= _SHOWN else np.flatnonzero(wrong)[:_SHOWN].tolist()
    rows, before = [], ""
    for (_, same), run in groupby(
        enumerate(shown or range(_SHOWN)), lambda p: (p[1] - p[0], cells(p[1]))
    ):
        first, *rest = (i for _, i in run)
        if same[0] != before:
            rows.append(["", f"{op.inputs[0].name} = {same[0]}", "", ""])
        rows.append([f"{first}..{rest[-1]}" if rest else str(first), *same[1:]])
        before = same[0]
    terminal.show_table(
        out, Table(printable(title), ["index", op.inputs[-1].name, "result", ""], rows)
    )
    sides = "before the start", "past the end"
    for size, side in zip(returned.spilled[:, 0].tolist(), sides, strict=True):
        if size:
            out.print(f"WRONG: it writes {values.plural(size, 'byte')} {side} of its results.")
    out.print(f"{np.count_nonzero(wrong):,} of {values.plural(len(wrong), 'element')} wrong.")
    return not (wrong.any() or returned.spilled.any())
