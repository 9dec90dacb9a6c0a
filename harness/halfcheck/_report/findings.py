"""From the evidence of one operation to its findings."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import reduce
from itertools import groupby

from halfcheck._core.causes import Severity
from halfcheck._core.claims import claim_options
from halfcheck._core.ops import Op
from halfcheck._core.tally import Cell, Slot, Tally
from halfcheck._diagnosis.causes import (
    DIFFERS_FROM_BACKEND,
    NAN_CAUSES,
    NO_DEFINED_RESULT,
    UNDEFINED_BEHAVIOUR,
    UNEXPLAINED,
    causes,
)
from halfcheck._diagnosis.evidence import Evidence, Incident
from halfcheck._errors import HalfcheckError
from halfcheck._report import values
from halfcheck._report.model import ArrayCall, Finding, Witness

_MAX_RANGES = 16
_SEVERITIES = ("violation", "permitted", "unspecified")
_LONGEST_WORD = 100_000  # Linux refuses an argument above 128 KiB


def findings(evidence: Evidence, tally: Tally) -> list[Finding]:
    found = [*_from_tally(evidence, tally), *_from_incidents(evidence), *_from_constants(evidence)]
    for finding in found:
        finding.advice = causes()[finding.cause].advice
    return sorted(found, key=lambda f: (_SEVERITIES.index(f.severity), -f.count))


def _from_tally(evidence: Evidence, tally: Tally) -> Iterator[Finding]:
    if not (model := evidence.model):
        return
    other = (DIFFERS_FROM_BACKEND if evidence.against else UNEXPLAINED).name
    named = [
        step.cause if evidence.against or model.holds(i, tally) else other
        for i, step in enumerate(model.steps)
    ]
    for cause in dict.fromkeys([*named, other]):
        steps = [i for i, name in enumerate(named) if name == cause]
        slots = [Slot.STEP + i for i in steps] + [Slot.UNEXPLAINED] * (cause == other)
        for finding in _gathered(evidence, tally, slots, cause, "violation"):
            if cause != other:
                seen = [i for i in steps if tally.count(Slot.STEP + i)]
                finding.detail = "; ".join(model.steps[i].phrase for i in seen)
                misses = tally.count(*(Slot.MISSED + i for i in steps))
                finding.affected = finding.count + misses if misses else None
            yield finding
    for kind, nan in NAN_CAUSES.items():
        yield from _gathered(evidence, tally, [Slot.FORBIDDEN_NAN + kind], nan.name, "violation")
        yield from _gathered(evidence, tally, [Slot.PERMITTED_NAN + kind], nan.name, "permitted")
    yield from _gathered(evidence, tally, [Slot.UNSPECIFIED], NO_DEFINED_RESULT.name, "unspecified")


def case_of(op: Op, cell: Cell) -> tuple[int, ...]:
    """The witness's operands, in sort order."""
    return (cell.first, *(divmod(cell.rest, 1 << 32) if op.arity == 3 else [cell.rest]))[: op.arity]


def _gathered(
    evidence: Evidence, tally: Tally, slots: list[int], cause: str, severity: Severity
) -> Iterator[Finding]:
    op, cells = evidence.op, tally.by_place(*slots)
    if not cells:
        return
    total = reduce(Cell.joined, cells.values())
    case, first = case_of(op, total), op.sorted_inputs[0].format
    expected = None if severity == "unspecified" else total.expected
    if expected is not None and not evidence.against and expected != _reference(evidence, case):
        # Two separate implementations must agree before anyone is accused.
        raise HalfcheckError(f"halfcheck's oracle and reference differ on {op.name} {case}: a bug")
    finding = Finding(
        cause=cause,
        severity=severity,
        count=total.cases,
        witness=_witness(op, case, total.got, expected),
        ranges=[(first.hex(low), first.hex(high)) for low, high in _ranges(cells)],
        digest=f"{total.digest:016x}",
    )
    if severity == "violation":
        finding.places = {place: cell.cases for place, cell in cells.items()}
        finding.reproducer = _reproducer(evidence, finding.witness)
    yield finding


def _reference(evidence: Evidence, case: tuple[int, ...]) -> int | None:
    assert evidence.model
    op = evidence.op
    answer = op.family.reference(op, op.in_call_order(case), evidence.model.job.chain[0])
    return answer.bits if answer.specified else None


def _ranges(cells: dict[int, Cell]) -> list[tuple[int, int]]:
    """The cells' extents, joined across the narrowest gaps until there are few."""
    merged: list[tuple[int, int]] = []
    for low, high in sorted((cell.first, cell.last) for cell in cells.values()):
        if merged and low <= merged[-1][1] + 1:
            low, before = merged.pop()
            high = max(high, before)
        merged.append((low, high))
    gaps = sorted(range(1, len(merged)), key=lambda i: merged[i - 1][1] - merged[i][0])
    # A gap narrower than what lies on both sides of it only splits one region.
    wide = [i for i in gaps if merged[i][0] - merged[i - 1][1] > merged[i][1] - merged[i][0]]
    starts = [0, *sorted(wide[: _MAX_RANGES - 1])]
    return [(merged[a][0], merged[b - 1][1]) for a, b in zip(starts, [*starts[1:], 0], strict=True)]


def _witness(op: Op, case: tuple[int, ...], got: int | None, expected: int | None) -> Witness:
    operands = op.in_call_order(case)
    text = f"{values.call(op, operands)} -> "
    text += "no result" if got is None else values.shown(op.result, got)
    if expected is not None:
        text += f", expected {values.shown(op.result, expected)}"
    return Witness(
        inputs=[port.format.hex(code) for port, code in zip(op.inputs, operands, strict=True)],
        got=None if got is None else op.result.hex(got),
        expected=None if expected is None else op.result.hex(expected),
        text=text,
    )


def _incident_witness(evidence: Evidence, incident: Incident) -> Witness:
    witness = Witness(inputs=[], got=None, expected=None, text="")
    if incident.case:
        witness = _witness(
            evidence.op, incident.case, incident.got, _reference(evidence, incident.case)
        )
    if array := incident.array:
        witness.array = ArrayCall(**asdict(array))
        place = f"an array of {array.length:,}" + ", not aligned" * any(array.offsets)
        if array.index is not None:
            witness.text = f"element {array.index:,} of {place}: {witness.text}"
        witness.text = witness.text or f"on {place}"
    return witness


def _reproducer(evidence: Evidence, witness: Witness) -> str | None:
    words = [
        "halfcheck explain",
        evidence.op.name,
        shlex.join(witness.array.operands if witness.array else witness.inputs),
    ]
    if len(words[-1]) > _LONGEST_WORD:
        return None
    if witness.array and any(witness.array.offsets):
        words.append("--offsets {},{}".format(*witness.array.offsets))
    return " ".join(
        filter(None, [*words, evidence.reproducer, claim_options(evidence.claim.stated())])
    )


def _from_incidents(evidence: Evidence) -> Iterator[Finding]:
    def kind(incident: Incident) -> tuple[str, str, str]:
        site = incident.detail if incident.cause == UNDEFINED_BEHAVIOUR.name else ""
        return incident.cause, incident.severity, site

    distinct = {replace(each, edition=0) for each in evidence.incidents}
    incidents = sorted(
        distinct, key=lambda each: (kind(each), each.case, each.array.length if each.array else 0)
    )
    for (cause, _, site), alike in groupby(incidents, kind):
        first, *others = alike
        witness = _incident_witness(evidence, first)
        witness.location = site.partition(": ")[0] or None
        yield Finding(
            cause=cause,
            severity=first.severity,
            count=sum(each.count for each in (first, *others)),
            witness=witness,
            detail=first.detail,
            digest=",".join(witness.inputs)
            or (f"length {first.array.length}" if first.array else ""),
            reproducer=_reproducer(evidence, witness),
        )


def _from_constants(evidence: Evidence) -> Iterator[Finding]:
    for each in (constant for constant in evidence.constants if constant.cause):
        text = f"{each.name} is {each.got}, expected {each.expected}"
        witness = Witness(inputs=[each.name], got=each.got, expected=each.expected, text=text)
        yield Finding(
            cause=each.cause,
            severity="violation",
            count=1,
            witness=witness,
            detail=each.name,
            digest=f"{each.name}={each.got}",
            reproducer=_reproducer(evidence, witness),
        )
