"""From the evidence of one operation to its findings."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import reduce
from itertools import groupby

from halfcheck._build.cache import fingerprint
from halfcheck._core.causes import Severity, Stage
from halfcheck._core.tally import STEPS, Cell, Counts, Outcome
from halfcheck._diagnosis.causes import (
    DIFFERS_FROM_BACKEND,
    NAN_CAUSES,
    NO_DEFINED_RESULT,
    UNDEFINED_BEHAVIOUR,
    UNEXPLAINED,
    causes,
)
from halfcheck._diagnosis.evidence import Counterexample, Evidence, Incident
from halfcheck._diagnosis.harm import NO_RESULT, weighed
from halfcheck._report import flags, witnesses
from halfcheck._report.model import Finding, Witness
from halfcheck._report.regions import harm_of, regions, worst_among

_MAX_RANGES = 16
_SEVERITIES = ("violation", "permitted", "unspecified")


def findings(evidence: Evidence, tally: Counts) -> list[Finding]:
    found = [*_from_tally(evidence, tally), *_from_incidents(evidence), *_from_constants(evidence)]
    found += _from_faults(evidence)
    found += (_add_reproducers(evidence, each) for each in flags.findings(evidence))
    steps = evidence.model.steps if evidence.model else ()
    local = {step.cause for step in steps if step.stage == Stage.PATCH}
    for finding in found:
        cause = causes()[finding.cause]
        finding.advice = cause.advice_under(evidence.claim.stated(), cause.name in local)
    return sorted(found, key=lambda f: (_SEVERITIES.index(f.severity), -f.count))


def slot_names(evidence: Evidence, tally: Counts) -> dict[int, str]:
    """The cause that each slot of violations is reported under."""
    model = evidence.model
    assert model
    other = (DIFFERS_FROM_BACKEND if evidence.against else UNEXPLAINED).name
    names: dict[int, str] = {
        Outcome.STEP + i: step.cause if evidence.against or model.holds(i, tally) else other
        for i, step in enumerate(model.steps)
    }
    names[Outcome.UNEXPLAINED] = other
    return names | {Outcome.FORBIDDEN_NAN + kind: nan.name for kind, nan in NAN_CAUSES.items()}


def _from_tally(evidence: Evidence, tally: Counts) -> Iterator[Finding]:
    if not (model := evidence.model):
        return
    names = slot_names(evidence, tally)
    for cause in dict.fromkeys(names.values()):
        slots = [slot for slot, name in names.items() if name == cause]
        steps = [slot - Outcome.STEP for slot in slots if slot in STEPS]
        for finding in _gathered(evidence, tally, slots, cause, "violation"):
            if Outcome.UNEXPLAINED not in slots:
                seen = [i for i in steps if tally.count(Outcome.STEP + i)]
                finding.detail = "; ".join(model.steps[i].phrase for i in seen)
                misses = tally.count(*(Outcome.MISSED + i for i in steps))
                finding.affected = finding.count + misses if misses else None
            yield finding
    for kind, nan in NAN_CAUSES.items():
        yield from _gathered(evidence, tally, [Outcome.PERMITTED_NAN + kind], nan.name, "permitted")
    yield from _gathered(
        evidence, tally, [Outcome.UNSPECIFIED], NO_DEFINED_RESULT.name, "unspecified"
    )


def _gathered(
    evidence: Evidence, tally: Counts, slots: list[int], cause: str, severity: Severity
) -> Iterator[Finding]:
    op, cells = evidence.op, tally.by_place(*slots)
    if not cells:
        return
    total, worst = reduce(Cell.joined, cells.values()), worst_among(op, cells.values())
    first, is_specified = op.sorted_inputs[0].format, severity != "unspecified"
    finding = Finding(
        cause=cause,
        severity=severity,
        count=total.cases,
        witness=witnesses.of_tallied(evidence, total.lowest, is_specified),
        worst=witnesses.of_tallied(evidence, worst.worst, is_specified),
        harm=harm_of(worst.error),
        ranges=[(first.hex(low), first.hex(high)) for low, high in _ranges(cells)],
        digest=f"{total.digest:016x}",
    )
    if cause == UNEXPLAINED.name:
        finding.regions = regions(evidence, cells)
    if severity == "violation":
        finding.places = {place: cell.cases for place, cell in cells.items()}
        _add_reproducers(evidence, finding)
    yield finding


def _add_reproducers(evidence: Evidence, finding: Finding) -> Finding:
    finding.reproducer = witnesses.reproducer(evidence, finding.witness)
    finding.worst_reproducer = witnesses.reproducer(evidence, finding.worst or finding.witness)
    return finding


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


def _from_incidents(evidence: Evidence) -> Iterator[Finding]:
    def kind(incident: Incident) -> tuple[str, str, str]:
        site = incident.detail if incident.cause == UNDEFINED_BEHAVIOUR.name else ""
        return incident.cause, incident.severity, site

    distinct = {replace(each, edition=0) for each in evidence.incidents}
    incidents = sorted(
        distinct, key=lambda each: (kind(each), each.case, each.array.length if each.array else 0)
    )
    for (cause, _, site), alike in groupby(incidents, kind):
        own = list(alike)
        first, seen = own[0], [s for each in own for s in (each.lowest, each.worst) if s]
        errors = [_error(evidence, each) for each in seen]
        witness = witnesses.of_counterexample(evidence, first.lowest)
        worst = witnesses.of_counterexample(evidence, seen[errors.index(max(errors))])
        if first.is_of_many:
            witness = worst = witnesses.of_frequency(evidence, first.lowest)
        witness.location = worst.location = site.partition(": ")[0] or None
        finding = Finding(
            cause=cause,
            severity=first.severity,
            count=sum(each.count for each in own),
            witness=witness,
            worst=worst,
            harm=harm_of(max(errors)),
            detail=first.detail,
            digest=_digest_of(own, witness),
        )
        yield _add_reproducers(evidence, finding)


def _digest_of(incidents: list[Incident], witness: Witness) -> str:
    """The first one's inputs and, after a semicolon, a hash of all, if there are several."""
    first = incidents[0]
    digest = ",".join(witness.inputs) or (f"length {first.array.length}" if first.array else "")
    calls = sorted({(each.case, each.array.length if each.array else 0) for each in incidents})
    return f"{digest};{fingerprint(calls)}" if len(calls) > 1 else digest


def _error(evidence: Evidence, seen: Counterexample) -> int:
    has_result = seen.case and seen.got is not None
    return weighed(evidence.model.job, seen)[1] if evidence.model and has_result else NO_RESULT


def _from_faults(evidence: Evidence) -> Iterator[Finding]:
    for each in evidence.faults:
        finding = Finding(
            cause=each.cause,
            severity="violation",
            count=each.count,
            witness=Witness(**asdict(each.lowest)),
            worst=Witness(**asdict(each.worst)),
            harm="slight" if each.is_slight else "gross",
            detail=each.detail,
            digest=each.digest,
        )
        yield _add_reproducers(evidence, finding)


def _from_constants(evidence: Evidence) -> Iterator[Finding]:
    for each in (constant for constant in evidence.constants if constant.cause):
        text = f"{each.name} is {each.got}, expected {each.expected}"
        witness = Witness(inputs=[each.name], got=each.got, expected=each.expected, text=text)
        finding = Finding(
            cause=each.cause,
            severity="violation",
            count=1,
            witness=witness,
            worst=witness,
            harm="slight" if each.echoes else "gross",
            detail=each.name,
            digest=f"{each.name}={each.got}",
        )
        yield _add_reproducers(evidence, finding)
