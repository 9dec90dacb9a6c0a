"""Checking a table of constants, member by member."""

import numpy as np

from halfcheck._backends.backend import Backend
from halfcheck._backends.tables import Member, members
from halfcheck._cases.plan import EVERY_INPUT, probe
from halfcheck._diagnosis.evidence import Constant, Evidence
from halfcheck._engine import tasks
from halfcheck._engine.check import Check
from halfcheck._engine.context import Context
from halfcheck._engine.guard import Guard
from halfcheck._formats import F32, FloatFormat
from halfcheck._ops import Op
from halfcheck._oracle import Job, Slot
from halfcheck._reference import decode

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
    if all(c.right and c.name in _OF_ANY_TYPE for c in evidence.constants):
        evidence.constants = []
    if backend.spellings and len(absent) == len(members(evidence.op)) - len(_OF_ANY_TYPE):
        evidence.warnings.append(
            "std::numeric_limits is not specialised for the type, so generic code reads max(), "
            "lowest() and infinity() as 0."
        )
    if not evidence.constants and not evidence.error:
        evidence.skipped = "missing: it has none of these members"
    elif absent:
        evidence.notes.append(f"Missing members: {', '.join(absent)}.")


def _check_member(
    context: Context, backend: Backend, evidence: Evidence, member: Member
) -> Constant | None:
    fmt, expected = member.op.result, member.expected
    if expected is None:
        expected = _measured_round_style(context, backend, evidence.op)
    flushes = evidence.claim.subnormals == "flush" and "denorm" in member.name
    if expected is None or flushes:
        return None
    code = tasks.Code(member.op, (backend.recipes[member.op.name],))
    guard = Guard(context.pool(backend), code, Job(member.op), context.settings.timeout)
    got = int(guard.evaluate(np.zeros((1, 1), np.uint64)).got[0])
    if guard.incidents:
        return Constant(member.name, "no result", fmt.hex(expected), right=False)
    if not isinstance(fmt, FloatFormat):
        undecided = member.expected is None and fmt.value(got) == _INDETERMINATE
        right = got == expected or undecided
        return Constant(member.name, str(fmt.value(got)), str(fmt.value(expected)), right)
    # Any NaN of the right kind will do.
    alike = got <= fmt.mask and decode(fmt, got).kind == decode(fmt, expected).kind
    right = got == expected or (fmt.is_nan(expected) and alike)
    return Constant(member.name, fmt.hex(got), fmt.hex(expected), right)


def _measured_round_style(context: Context, backend: Backend, table: Op) -> int | None:
    op = Op(f"f32_to_{table.source.name}", "convert", F32, 1, table.source)
    if op.name not in backend.recipes:
        return None
    check = Check(context, backend, op, None)
    model = check.infer(probe(op, check.claim, context.settings.seed))
    if check.probe_tally.count(Slot.UNEXPLAINED) > check.probe_tally.checked // 100:
        return None
    return _ROUND_STYLES.get(model.job.chain[-1].rounding)
