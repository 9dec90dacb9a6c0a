"""`halfcheck explain` on a wide operation: one call of whole blocks, and each element's result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from halfcheck._cli.explain_trial import Trial, compared
from halfcheck._core.arrays import Cases, Words
from halfcheck._core.formats import Format
from halfcheck._core.ops import Op
from halfcheck._core.words import plural
from halfcheck._errors import HalfcheckError, printable
from halfcheck._report import terminal, values
from halfcheck._report.outline import Table
from halfcheck._runner import tasks
from halfcheck._runner.arrays.spelling import values_of
from halfcheck._runner.pool import HangError
from halfcheck._runner.wide.trials import is_refusal, taken
from halfcheck._targets.arrays.calls import Returned
from halfcheck._targets.backend import CrashError, WrongSizeError
from halfcheck._targets.wide.recipe import WideBinding
from halfcheck._targets.wide.runner import WHOLE

_SHOWN = 40


def parse(op: Op, words: Sequence[str], read: Callable[[Format, str], int]) -> list[Words]:
    """The last array may be given as several words, and is filled up with zeros."""
    assert op.wide
    ports, noun = op.wide.inputs, op.wide.noun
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
                f"{plural(count, noun)} of {ports[-1].name}, but {len(array)} {port.name}"
            )
    return [np.array(array, np.uint64).reshape(count, -1) for array in arrays]


def _run(trial: Trial, inputs: list[Words], cases: Cases) -> Returned:
    guard, count = trial.guard, cases.shape[1]
    if not isinstance(trial.recipe, WideBinding):  # the reference takes cases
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


def _results_of_other(other: Trial, inputs: list[Words], cases: Cases, got: Words) -> Words:
    try:
        theirs = _run(other, inputs, cases).got
    except (CrashError, HangError) as error:
        raise HalfcheckError(f"--against {other.name} gives no result: {error}") from None
    if not other.op.family.are_comparable(got, theirs):
        raise HalfcheckError(
            f"--against {other.name} can't be compared: one gives codes, and the other values"
        )
    return theirs


def show(trial: Trial, other: Trial | None, inputs: list[Words]) -> bool:
    """Returns whether all went well."""
    op, claim, out = trial.op, trial.claim, terminal.console()
    assert op.wide
    cases = op.family.layout(op).cases(inputs)
    title = f"{op.name} on {trial.name}: {plural(len(inputs[0]), op.wide.noun)}"
    judged, promised = trial.is_claimed(cases), trial.is_promised(cases)
    try:
        returned = _run(trial, inputs, cases)
    except (CrashError, HangError, WrongSizeError) as error:
        why = str(error) or "no answer (see --timeout)"
        if not promised.any():
            out.print(printable(f"{title}\nIt fails where no result is promised: {why}"))
            return True
        trial.excuse()
        out.print(printable(f"{title}\nWRONG: {why}"))
        return False
    job, breaks_claim = trial.breaks_claim(cases, returned.got)
    wrong = breaks_claim
    if other:
        theirs = _results_of_other(other, inputs, cases, returned.got)
        wrong = trial.differs(cases, returned.got, theirs)
    wrong = wrong | returned.unwritten

    def cells(i: int) -> list[str]:
        operands, got = op.in_call_order(cases[:, i].tolist()), int(returned.got[i])
        expected = op.family.answer_to(op, operands, job.chain[0], got)
        remark = (
            "ok"
            if expected.specified and judged[i]
            else "unspecified"
            if judged[i]
            else "unclaimed"
        )
        if breaks_claim[i] or returned.unwritten[i]:
            remark = f"WRONG: expected {values.result(op, expected.bits, claim)[1]}"
        if other and promised[i]:
            remark = compared(remark, wrong[i], other.name)
            if wrong[i]:
                remark += f", which gives {values.result(op, int(theirs[i]), claim)[1]}"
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
            out.print(f"WRONG: it writes {plural(size, 'byte')} {side} of its results.")
    out.print(f"{np.count_nonzero(wrong):,} of {plural(len(wrong), 'element')} wrong.")
    return not (wrong.any() or returned.spilled.any())
