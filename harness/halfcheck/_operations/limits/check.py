"""Checking a table of constants, member by member."""

from dataclasses import replace

import numpy as np

from halfcheck._cases.plan import EVERY_INPUT
from halfcheck._core.formats import F32, FloatFormat
from halfcheck._core.numbers import decode
from halfcheck._core.ops import Op
from halfcheck._core.rules import Rules
from halfcheck._core.tally import Outcome
from halfcheck._diagnosis.evidence import Constant, Evidence
from halfcheck._operations.arithmetic.arrays import conversion
from halfcheck._operations.arithmetic.rules import RoundingRules
from halfcheck._operations.floats.family import changes_any
from halfcheck._operations.limits.members import WRONG_CONSTANT, Member, members
from halfcheck._runner import tasks
from halfcheck._runner.check import Check
from halfcheck._runner.context import Context
from halfcheck._runner.guard import Guard
from halfcheck._targets.backend import Backend

_INDETERMINATE = -1
_OF_ANY_TYPE = ("sizeof", "alignof")
_ROUND_STYLES = {"toward-zero": 0, "nearest-even": 1, "nearest-away": 1, "up": 2, "down": 3}


def check_table(context: Context, backend: Backend, evidence: Evidence) -> None:
    evidence.coverage, evidence.cases_id, evidence.exhaustive = "every member", EVERY_INPUT, True
    absent = []
    for member in members(evidence.op):
        if member.op.name in backend.errors:
            evidence.notes.append(f"{member.name}: {backend.errors[member.op.name]}")
            evidence.error = evidence.notes[-1]
        elif member.op.name not in backend.recipes:
            absent.append(member.name)
        elif constant := _check_member(context, backend, evidence, member):
            evidence.constants.append(constant)
    # A type need not support signalling NaNs, and signaling_NaN() then means nothing.
    if any((c.name, c.got) == ("has_signaling_NaN", "0") for c in evidence.constants):
        evidence.constants = [c for c in evidence.constants if "signaling" not in c.name]
    # Every type has a size, so that alone is no table that passed.
    if all(not c.cause and c.name in _OF_ANY_TYPE for c in evidence.constants):
        evidence.constants = []
    if backend.spellings and len(absent) == len(members(evidence.op)) - len(_OF_ANY_TYPE):
        evidence.warnings.append(
            "std::numeric_limits is not specialised for the type, so generic code reads max(), "
            "lowest() and infinity() as 0."
        )
    if not evidence.constants and not evidence.error:
        evidence.skip_as_missing("it has none of these members")
    elif absent:
        evidence.notes.append(f"Missing members: {', '.join(absent)}.")


def _check_member(
    context: Context, backend: Backend, evidence: Evidence, member: Member
) -> Constant | None:
    fmt, expected, echo = member.op.result, member.expected, None
    if expected is None and (check := _narrowing(context, backend, evidence.op)):
        expected, echo = _round_style(check.job.chain[-1]), check
    flushes = evidence.claim.subnormals == "flush" and "denorm" in member.name
    if expected is None or flushes:
        return None
    code = tasks.Code(member.op, (backend.recipes[member.op.name],))
    guard = Guard(context.pool(backend), code, None, context.settings.timeout)
    got = int(guard.evaluate(np.zeros((1, 1), np.uint64)).got[0])
    if guard.incidents:
        return Constant(member.name, "no result", fmt.hex(expected), WRONG_CONSTANT.name)
    if not isinstance(fmt, FloatFormat):
        undecided = member.expected is None and fmt.value(got) == _INDETERMINATE
        right = got == expected or undecided
        return Constant(
            member.name,
            str(fmt.value(got)),
            str(fmt.value(expected)),
            "" if right else WRONG_CONSTANT.name,
            _echoed(echo, got) if echo else None,
        )
    # Any NaN of the right kind will do.
    alike = got <= fmt.mask and decode(fmt, got).kind == decode(fmt, expected).kind
    right = got == expected or (fmt.is_nan(expected) and alike)
    return Constant(
        member.name, fmt.hex(got), fmt.hex(expected), "" if right else WRONG_CONSTANT.name
    )


def _narrowing(context: Context, backend: Backend, table: Op) -> Check | None:
    """The conversion that round_style speaks of, if a model describes it."""
    op = conversion(F32, table.source)
    if op.name not in backend.recipes:
        return None
    claims = {op.name: backend.claims[table.name]} | backend.claims  # it may run only for this
    check = Check(context, replace(backend, claims=claims), op, None)
    check.infer(op.family.edge_cases(op, check.claim, context.settings.seed))
    is_unknown = check.edge_tally.count(Outcome.UNEXPLAINED) > check.edge_tally.checked // 100
    return None if is_unknown else check


def _round_style(rules: Rules) -> int | None:
    assert isinstance(rules, RoundingRules)
    return _ROUND_STYLES.get(rules.rounding)


def _echoed(check: Check, got: int) -> tuple[str, str] | None:
    """If round_style tells what is claimed, the conversion's fault is what makes it wrong."""
    assert check.evidence.model
    steps = [step for step in check.evidence.model.steps if changes_any([step], "rounding")]
    is_echo = steps and got == _round_style(check.job.chain[0])
    return (check.op.name, steps[0].cause) if is_echo else None
