"""`halfcheck explain` on a member of a table of constants."""

from halfcheck._cli.explain_trial import compared
from halfcheck._cli.explain_value import HEADER
from halfcheck._diagnosis.evidence import Constant, Evidence
from halfcheck._errors import HalfcheckError
from halfcheck._report import terminal
from halfcheck._report.outline import Table
from halfcheck._runner.context import Context
from halfcheck._targets.backend import Backend


def _constant(context: Context, backend: Backend, member: str) -> Constant | None:
    """None if there is nothing to hold it to."""
    (op,) = backend.ops
    evidence = Evidence(backend.name, op, backend.claims[op.name])
    op.family.check_members(context, backend, evidence)
    return next((each for each in evidence.constants if each.name == member), None)


def _row(backend: Backend, constant: Constant | None) -> list[str]:
    if not constant:
        return [backend.name, "", "", "", "not judged"]
    remark = f"WRONG: expected {constant.expected}" if constant.cause else "ok"
    return [backend.name, constant.got, "", "", remark]


def show(context: Context, backends: list[Backend], other: Backend | None, member: str) -> bool:
    """Returns whether all went well."""
    theirs = _constant(context, other, member) if other else None
    if other and not theirs:
        raise HalfcheckError(f"--against {other.name} has no {member} to compare with")
    rows, went_well = [], True
    for backend in backends:
        constant = _constant(context, backend, member)
        row, is_wrong = _row(backend, constant), bool(constant and constant.cause)
        if constant and other and theirs:
            is_wrong = constant.got != theirs.got
            row[-1] = compared(row[-1], is_wrong, other.name)
        rows.append(row)
        went_well &= not is_wrong
    if other:
        rows.append(_row(other, theirs))
    terminal.show_table(terminal.console(), Table(backends[0].ops[0].name, HEADER, rows))
    return went_well
