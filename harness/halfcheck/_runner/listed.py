"""Running the listed cases, whose results all come back for the diagnosis."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from halfcheck._cases import editions
from halfcheck._cases.plan import EdgeCases
from halfcheck._core.arrays import Cases, Mask
from halfcheck._diagnosis.causes import NO_DEFINED_RESULT, OUTSIDE_CLAIM, UNDEFINED_BEHAVIOUR
from halfcheck._diagnosis.evidence import Evidence, Incident
from halfcheck._diagnosis.harm import worst_of
from halfcheck._oracle import Job, compute, matches, specified
from halfcheck._runner import tasks
from halfcheck._runner.guard import Guard, Outputs


def thinned(count: int, limit: int | None) -> Mask:
    """At most `limit` of `count` cases, evenly spread."""
    if not limit or count <= limit:
        return np.ones(count, np.bool_)
    chosen = np.zeros(count, np.bool_)
    chosen[np.linspace(0, count - 1, limit).astype(np.intp)] = True
    return chosen


def run_edge_cases(
    guard: Guard, aside: Guard, job: Job, edge_cases: EdgeCases, chosen: Mask
) -> tuple[Outputs, list[Incident]]:
    """The results, and the failures on cases that have no specified result.

    Those cases run under the guard `aside`, so that crashes among them stop nothing.
    """
    cases, defined = edge_cases.cases, specified(job.op, job.chain[0], edge_cases.cases)
    if chosen.all() and defined.all():
        return guard.evaluate(cases), []
    outputs = Outputs.blank(job.op, cases)
    for runner, mask in (guard, chosen & defined), (aside, chosen & ~defined):
        part = runner.evaluate(cases.compress(mask, axis=1))
        outputs.got[mask], outputs.ran[mask], outputs.failed[mask] = part.got, part.ran, part.failed
    return outputs, list(aside.incidents.values())


def with_editions(incidents: Iterable[Incident], edge_cases: EdgeCases) -> Iterator[Incident]:
    """Each with the edition that added its case."""
    added = edge_cases.editions != editions.FIRST
    cases = map(tuple, edge_cases.cases[:, added].T.tolist())
    edition_of = dict(zip(cases, edge_cases.editions[added].tolist(), strict=True))
    for each in incidents:
        yield replace(each, edition=edition_of.get(each.case, editions.FIRST))


def set_aside_undefined(
    guard: Guard, job: Job, outputs: Outputs, evidence: Evidence, edge_cases: EdgeCases
) -> None:
    """Each case goes to the rarest place that it reaches, so that no place hides another."""
    ran = np.flatnonzero(outputs.ran)
    sites = guard.call(tasks.undefined, 100 * len(ran), outputs.cases[:, ran])
    for detail, reached in sorted(sites, key=lambda site: np.count_nonzero(site[1])):
        own = ran[reached & outputs.ran[ran]]
        if not len(own):
            evidence.notes.append(f"The same inputs also reach {detail}.")
            continue
        for edition in np.unique(edge_cases.editions[own]).tolist():
            some = own[edge_cases.editions[own] == edition]
            case, got = tuple(outputs.cases[:, some[0]].tolist()), int(outputs.got[some[0]])
            worst = worst_of(job, outputs.cases[:, some], outputs.got[some])
            found = Incident(
                UNDEFINED_BEHAVIOUR.name, case, detail, len(some), got, edition=edition, worst=worst
            )
            evidence.incidents.append(found)
        outputs.ran[own], outputs.failed[own] = False, True


def look_outside_claim(guard: Guard, job: Job, cases: Cases) -> list[Incident]:
    """What the code does with cases that it does not claim."""
    outputs = guard.evaluate(cases)
    found = [replace(each, severity="unspecified") for each in guard.incidents.values()]
    outputs = outputs.only(outputs.ran)
    for cause, mask in (
        (OUTSIDE_CLAIM.name, ~matches(job.op, job.chain[0], outputs.cases, outputs.got)),
        (NO_DEFINED_RESULT.name, ~compute(job.op, job.chain[0], outputs.cases)[1]),
    ):
        if count := int(np.count_nonzero(mask)):
            case, got = tuple(outputs.cases[:, mask][:, 0].tolist()), int(outputs.got[mask][0])
            detail = f"among {len(mask):,} cases tried outside the claim"
            worst = worst_of(job, outputs.cases[:, mask], outputs.got[mask])
            found.append(Incident(cause, case, detail, count, got, "unspecified", worst=worst))
    return found
