"""From one file to its evidence."""

import shlex
import tempfile
from pathlib import PurePath

import numpy as np

from halfcheck._cases.keys import keys_of
from halfcheck._cases.plan import EVERY_INPUT
from halfcheck._cases.random import ascending
from halfcheck._core.arrays import Words, pack
from halfcheck._core.claims import Claim
from halfcheck._core.ops import Op
from halfcheck._core.tally import VIOLATIONS, Counts, Outcome
from halfcheck._core.words import plural
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._diagnosis.fit import fit
from halfcheck._diagnosis.flags import best_choice, wrong_under
from halfcheck._errors import HalfcheckError
from halfcheck._oracle import Job, Judge, first_job, matches
from halfcheck._report.findings import findings
from halfcheck._report.model import Witness
from halfcheck._report.values import result
from halfcheck._report.witnesses import case_in
from halfcheck._vectors.header import TESTFLOAT_ROUNDINGS
from halfcheck._vectors.judging.incidents import Outside, raised_flags
from halfcheck._vectors.judging.intake import Intake, points, take_in
from halfcheck._vectors.judging.sample import Sample
from halfcheck._vectors.judging.spool import Spool, count_distinct
from halfcheck._vectors.reading.batches import Reading

_FITS = 3
_ENOUGH_FLAGS = 16  # a few results can equal their cases' flags by chance
Places = dict[tuple[tuple[int, ...], int], str]  # of each witness, by its case and its result


def judge_file(reading: Reading, claim: Claim, seed: int, flags: bool) -> tuple[Evidence, Places]:
    op = reading.op
    evidence = Evidence(reading.name, op, claim, reproducer="--backend reference")
    if op.formula:
        evidence.reproducer += f" --function {shlex.quote(op.formula)}"
    with tempfile.TemporaryFile() as file:
        spool = Spool(file)
        intake = take_in(reading, claim, seed, spool, flags)
        job = _diagnose(evidence, reading, intake, spool)
        if reading.doubt and not _has_right_flags(reading, job, spool, evidence.tally.checked):
            raise HalfcheckError(reading.doubt)
        if op.held:
            _count_groups(evidence, job, spool)
        _describe_coverage(evidence, reading, intake, spool)
        evidence.raised = raised_flags(job, spool) if flags else []
        places = _locate(evidence, reading, spool)
    for incident, line in intake.outside.found.values():
        evidence.incidents.append(incident)
        places[incident.case, incident.got or 0] = reading.place(line)
        if incident.severity == "violation":
            evidence.passes_with = None
    evidence.warnings += reading.warnings
    _count_unjudged(evidence, reading, intake.outside)
    evidence.notes += reading.notes
    if flags:
        evidence.notes.append("Flags were checked too.")
    if outside := intake.outside.count:
        evidence.notes.append(f"Not judged, as outside the claim: {plural(outside, 'case')}.")
    return evidence, places


def _has_right_flags(reading: Reading, job: Job, spool: Spool, checked: int) -> bool:
    """Zeros prove nothing, as a stuck output gives them too, unless `generate` named the file."""
    op, *rest = PurePath(reading.name).name.split(".")
    is_ours = op == job.op.name and not set(rest).isdisjoint(TESTFLOAT_ROUNDINGS.values())
    raised = any(batch.flags is not None and batch.flags.any() for batch in spool)
    if not (is_ours or (raised and checked >= _ENOUGH_FLAGS)):
        return False
    seen = raised_flags(job, spool)
    return not wrong_under(best_choice(Claim(tininess="any", integer_inexact="any"), seen), seen)


def _count_unjudged(evidence: Evidence, reading: Reading, outside: Outside) -> None:
    unspecified = evidence.tally.count(Outcome.UNSPECIFIED)
    if evidence.tally.checked == unspecified:
        why = "has a specified result" if unspecified else "is within the claim"
        evidence.error = f"none of its cases {why}"
    if excluded := outside.count - outside.undefined:
        evidence.warnings.append(f"Not judged, as outside the claim: {plural(excluded, 'case')}.")
    if (count := unspecified + outside.undefined) and not reading.marked:
        evidence.warnings.append(f"Not judged, as no result is specified: {plural(count, 'case')}.")


def _diagnose(evidence: Evidence, reading: Reading, intake: Intake, spool: Spool) -> Job:
    """Fit on a sample and judge all; if the model errs outside the sample, learn from that."""
    op, claim = evidence.op, evidence.claim
    rows = _joined(intake.edge_cases.rows(), intake.sample.rows())
    for attempt in range(_FITS):
        cases, got = np.ascontiguousarray(rows[:-1]), rows[-1]
        model, on_sample = fit(first_job(op, claim, 0), op.family.behaviours(op, claim), cases, got)
        if evidence.model == model:
            break
        tally = _tally(model.job, reading, spool)
        if evidence.model and _errors(tally) >= _errors(evidence.tally):
            break
        evidence.model, evidence.tally = model, tally
        if len(got):
            op.family.observe(evidence, cases, got)
        if _errors(tally) == _errors(on_sample) or attempt == _FITS - 1:
            break
        rows = _joined(rows, _surprises(model.job, reading, spool))
    assert evidence.model
    return evidence.model.job


def _joined(*parts: Words) -> Words:
    rows = np.concatenate(parts, axis=1)
    return rows[:, ascending(rows)]


def _errors(tally: Counts) -> int:
    """The cases on which the model does not give the file's result."""
    return tally.count(*range(Outcome.MISSED, Outcome.UNEXPLAINED + 1))


def _tally(job: Job, reading: Reading, spool: Spool) -> Counts:
    judge = Judge.of(job)
    for batch in spool:
        (judge.ranges if reading.ranges else judge.cases)(batch.cases, batch.got)
    return judge.tally()


def _surprises(job: Job, reading: Reading, spool: Spool) -> Words:
    sample = Sample(job.op.arity)
    for cases, got in (points(reading, batch) for batch in spool):
        odd = ~matches(job.op, job.chain[-1], cases, got)
        sample.add(cases[:, odd], got[odd], keys_of(cases[:, odd]))
    return sample.rows()


def _count_groups(evidence: Evidence, job: Job, spool: Spool) -> None:
    """The oracle counts a group each time that it turns up, and a file has any order."""
    tally = evidence.tally
    tally.groups = count_distinct(batch.cases[0] for batch in spool)
    if tally.count(*VIOLATIONS):
        tally.wrong_groups = count_distinct(
            b.cases[0, ~matches(job.op, job.chain[0], b.cases, b.got)] for b in spool
        )


def _describe_coverage(evidence: Evidence, reading: Reading, intake: Intake, spool: Spool) -> None:
    op, checked = evidence.op, evidence.tally.checked
    total = op.family.claimed_count(op, evidence.claim)
    evidence.exhaustive = reading.ranges or (
        0 < total <= checked
        and op.input_bits <= 64
        and count_distinct(pack(op, batch.cases) for batch in spool) == total
    )
    seen, edge_cases = int(np.count_nonzero(intake.edge_cases.seen)), len(intake.edge_cases.seen)
    percent = 1000 * seen // max(edge_cases, 1) / 10  # rounded down, so that 100 means all
    share = f"{seen:,} of the {edge_cases:,} edge cases, "
    share += "under 0.1%" if seen and not percent else f"{percent:g}%"
    evidence.coverage = EVERY_INPUT if evidence.exhaustive else f"a sample: {share}"
    evidence.cases_id = EVERY_INPUT if reading.ranges else f"{intake.digest:016x}"
    if evidence.exhaustive:
        evidence.notes.append(f"The file covers {share}.")


def key_of(op: Op, witness: Witness) -> tuple[tuple[int, ...], int]:
    return case_in(op, witness), int(witness.got or "0", 16)


def _locate(evidence: Evidence, reading: Reading, spool: Spool) -> Places:
    """The first line that holds each witness."""
    sought = {
        key_of(evidence.op, witness)
        for finding in findings(evidence, evidence.tally)
        for witness in finding.witnesses
    }
    places: Places = {}
    for batch in spool:
        if len(places) == len(sought):
            break
        for case, got in sought - places.keys():
            if reading.ranges:
                holds = (batch.cases[0] <= case[0]) & (batch.cases[1] >= case[0])
            else:
                holds = (batch.cases == np.array(case, np.uint64)[:, None]).all(axis=0)
            # A witness shows a result's bits, which may be only a part of its word.
            words = np.unique(batch.got[holds]).tolist()
            shown = [w for w in words if int(result(evidence.op, w, evidence.claim)[0], 16) == got]
            for line in batch.lines[holds & np.isin(batch.got, np.array(shown, np.uint64))][:1]:
                places[case, got] = reading.place(int(line))
    return places
