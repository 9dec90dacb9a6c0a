"""`halfcheck explain` on one case: its exact value, its neighbours, and every backend's answer."""

from decimal import Context as DecimalContext
from decimal import Decimal

import numpy as np

from halfcheck._cli.explain_trial import Trial, compared, trials
from halfcheck._core.arrays import Cases, Results
from halfcheck._core.claims import Claim
from halfcheck._core.flags import choices, in_words, spelled
from halfcheck._core.formats import FloatFormat, Format
from halfcheck._core.numbers import Answer, Flag, Number, decode
from halfcheck._core.ops import Op
from halfcheck._core.tally import NANS
from halfcheck._oracle import Job, Judge
from halfcheck._report import terminal, values
from halfcheck._report.outline import Table
from halfcheck._runner.context import Context
from halfcheck._targets.backend import Backend

HEADER = ["", "value", "bits", "sign exponent fraction", ""]


def _exact(x: Number, most: int = 40) -> str:
    context = DecimalContext(prec=most)
    digits = context.divide(Decimal(x.top), Decimal(x.bottom))
    inexact = any(context.flags.values())
    text = f"-{digits:g}" if x.negative else f"{digits:g}"
    return f"{text} ({most} digits)" if inexact else text


def _row(label: str, fmt: Format, code: int, remark: str = "") -> list[str]:
    fields = values.fields(fmt, code) if isinstance(fmt, FloatFormat) else ""
    return [label, values.decimal(fmt, code), fmt.hex(code), fields, remark]


def facts(op: Op, operands: list[int], claim: Claim, plain: Op) -> list[list[str]]:
    """`plain` is the operation as it is under no claim."""

    def under(claim: Claim, op: Op = op) -> Answer:
        return op.family.reference(op, operands[: op.arity], op.family.behaviours(op, claim)[0])

    rows = []
    for port, code in zip(op.inputs, operands, strict=True):
        x = decode(port.format, code)
        is_real = isinstance(port.format, FloatFormat) and x.kind == "finite"
        rows.append(_row(port.name, port.format, code, f"exactly {_exact(x)}" if is_real else ""))
    if not (answer := under(claim)).specified:
        return [*rows, ["expected", "unspecified", "", "", ""]]
    if (exact := op.family.before_rounding(op, operands)) and exact.kind == "finite":
        rows.append(["exact", _exact(exact, op.family.exact_digits), "", "", ""])
    if answer.flags & Flag.INEXACT:
        rows.append(_row("neighbour below", op.result, under(Claim("down"), plain).bits))
        rows.append(_row("neighbour above", op.result, under(Claim("up"), plain).bits))
        if op != plain:  # then either will do
            return rows
    flags = in_words(answer.flags)
    if claim.tininess or claim.integer_inexact:
        case, rules = (
            np.array(op.in_sort_order(operands), np.uint64),
            op.family.behaviours(op, claim)[0],
        )
        flags = in_words(
            choices(claim)[0].expected(int(op.family.flag_marks(op, rules, case[:, None])[0]))
        )
    return [*rows, _row("expected", op.result, answer.bits, flags)]


def _by_claim(trial: Trial, case: Cases, got: Results) -> tuple[Job, str, bool]:
    """The behaviour that fits best, a remark, and whether the result breaks the claim."""
    op, guard = trial.op, trial.guard
    job, (is_wrong,) = trial.breaks_claim(case, got)
    expected = op.family.reference(op, op.in_call_order(case[:, 0].tolist()), job.chain[0])
    if not expected.specified:
        return job, "unspecified", False
    if not trial.is_claimed(case)[0]:
        return job, "unclaimed", False
    more = ""
    if not trial.backend.sanitized:
        more, is_fault = op.family.remark(
            op, job.chain[0], case, int(got[0]), lambda some: (some, guard.evaluate(some).got)
        )
        is_wrong = is_wrong or is_fault
    if is_wrong and trial.backend.modes:
        remark = f"WRONG: expected {values.shown(op.result, expected.bits)}"
    elif is_wrong:
        remark = "WRONG"
    else:
        remark = "another NaN" if Judge(job).cases(case, got).tally().count(*NANS) else "ok"
    return job, "; ".join(filter(None, [remark, more])), bool(is_wrong)


def _without_result(trial: Trial, case: Cases) -> tuple[list[str], bool]:
    incident = next(iter(trial.guard.incidents.values()))
    remark, is_wrong = f"{incident.cause.upper()}: {incident.detail}", trial.is_promised(case)[0]
    if not is_wrong:
        remark += "; no result is promised"
    return [trial.name, "", "", "", remark], bool(is_wrong)


def _answer(trial: Trial, operands: list[int], other: Trial | None) -> tuple[list[str], bool]:
    """Its row, and whether it is wrong."""
    op = trial.op
    if reason := op.family.why_not_run(op, trial.claim, operands):
        return [trial.name, "", "", "", f"not run: {reason}"], False
    case = np.array(op.in_sort_order(operands), np.uint64)[:, None]
    got = trial.guard.evaluate(case).got
    if trial.guard.incidents:
        return _without_result(trial, case)
    job, remark, is_wrong = _by_claim(trial, case, got)
    if trial.guard.incidents:  # a remark may take more calls
        return _without_result(trial, case)
    is_promised = bool(trial.is_promised(case)[0])
    if other and is_promised:
        is_wrong = bool(trial.differs(case, got, other.results(case))[0])
        remark = compared(remark, is_wrong, other.name)
    for raised, fault in trial.flags(job, case, got):
        if fault:
            remark, is_wrong = f"WRONG: {fault}", True
        else:
            remark += f"; flags {spelled(raised.flags)}"
    if sites := trial.undefined(case):
        if is_promised and not is_wrong:
            remark, is_wrong = "WRONG", True
        remark = "; ".join([remark, *sites])
    return _row(trial.name, op.result, int(got[0]), remark), is_wrong


def show(
    context: Context,
    backends: list[Backend],
    against: Backend | None,
    op: Op,
    operands: list[int],
    rows: list[list[str]],
) -> bool:
    """`rows` are the facts. Returns whether all went well."""
    other, went_well = Trial(context, against) if against else None, True
    for trial in trials(context, backends):
        row, is_wrong = _answer(trial, operands, other)
        if is_wrong and (excuse := trial.excuse()):
            row[-1], is_wrong = f"not judged: {excuse}", False
        rows.append(row)
        went_well &= not is_wrong
    if other:
        rows.append(_answer(other, operands, None)[0])
    terminal.show_table(terminal.console(), Table(op.name, HEADER, rows))
    return went_well
