"""Running the listed cases, whose results all come back for the diagnosis."""

import re
from dataclasses import replace

import numpy as np

from halfcheck._backends.backend import CrashError
from halfcheck._diagnosis.evidence import Evidence, Incident
from halfcheck._engine import tasks
from halfcheck._engine.guard import Guard, Outputs
from halfcheck._engine.pool import HangError
from halfcheck._errors import HalfcheckError
from halfcheck._oracle import Cases, Job, compute, matches
from halfcheck._oracle.arrays import Mask

_A_SMALL_DIVISOR = 200  # its index in the probe: past d = 1 and 2, which are not easy


def try_one_call(guard: Guard, job: Job, probe: Cases) -> None:
    """Code that can't do an easy case is bound wrongly, and no input is to blame."""
    op = job.op
    case: Cases = np.full((op.arity, 1), getattr(op.source, "one", 1), np.uint64)
    if op.is_division:
        case = probe[:, [min(_A_SMALL_DIVISOR << 3 * (op.input_bits <= 16), probe.shape[1] - 1)]]
    try:
        guard.call(tasks.evaluate, 1, case)
    except (CrashError, HangError) as error:
        raised = re.match(r"\w*[eE]rror", str(error))
        hint = " (a function of single values needs --scalar)" if raised else ""
        reason = str(error) or "no answer in time"
        raise HalfcheckError(f"it fails on the very first call: {reason}{hint}") from None


def thinned(count: int, limit: int | None) -> Mask:
    """At most `limit` of `count` cases, evenly spread."""
    if not limit or count <= limit:
        return np.ones(count, np.bool_)
    chosen = np.zeros(count, np.bool_)
    chosen[np.linspace(0, count - 1, limit).astype(np.intp)] = True
    return chosen


def run_probe(guard: Guard, aside: Guard | None, job: Job, probe: Cases, chosen: Mask) -> Outputs:
    """Cases with no specified result run `aside`, so that a crash among them stops nothing."""
    specified = np.ones_like(chosen)
    if tasks.may_be_unspecified(job.op) and not job.op.is_division:
        specified = compute(job.op, job.chain[0], probe)[1]
    if chosen.all() and specified.all():
        return guard.evaluate(probe)
    outputs = Outputs.blank(job.op, probe)
    for runner, mask in ((guard, chosen & specified), (aside, chosen & ~specified)):
        if runner:
            part = runner.evaluate(probe.compress(mask, axis=1))
            outputs.got[mask] = part.got
            outputs.ran[mask], outputs.failed[mask] = part.ran, part.failed
    return outputs


def set_aside_undefined(guard: Guard, outputs: Outputs, evidence: Evidence) -> None:
    """Each case goes to the rarest place that it reaches, so that no place hides another."""
    ran = np.flatnonzero(outputs.ran)
    sites = guard.call(tasks.undefined, 100 * len(ran), outputs.cases[:, ran])
    for detail, reached in sorted(sites, key=lambda site: np.count_nonzero(site[1])):
        own = ran[reached & outputs.ran[ran]]
        if not len(own):
            evidence.notes.append(f"The same inputs also reach {detail}.")
            continue
        case, got = tuple(outputs.cases[:, own[0]].tolist()), int(outputs.got[own[0]])
        evidence.incidents.append(Incident("undefined-behaviour", case, detail, len(own), got))
        outputs.ran[own], outputs.failed[own] = False, True


def look_outside_claim(guard: Guard, job: Job, cases: Cases) -> list[Incident]:
    """What the code does with divisions that it does not claim."""
    outputs = guard.evaluate(cases)
    found = [replace(each, severity="unspecified") for each in guard.incidents.values()]
    outputs = outputs.only(outputs.ran)
    for cause, mask in (
        ("outside-claim", ~matches(job.op, job.chain[0], outputs.cases, outputs.got)),
        ("no-defined-result", ~compute(job.op, job.chain[0], outputs.cases)[1]),
    ):
        if count := int(np.count_nonzero(mask)):
            case, got = tuple(outputs.cases[:, mask][:, 0].tolist()), int(outputs.got[mask][0])
            detail = f"among {len(mask):,} cases tried outside the claim"
            found.append(Incident(cause, case, detail, count, got, "unspecified"))
    return found
