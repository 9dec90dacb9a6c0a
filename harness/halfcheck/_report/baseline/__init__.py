"""Holding a run to its baseline, and writing one.

Counts can be compared only on the same cases. So a baseline always pins those of `--depth quick`
with seed 0, and a run on other cases checks its failing operations on those too: the *reruns*.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from halfcheck._core.report import BaselineChange, BaselineOutcome, Report, Result
from halfcheck._core.words import plural, some
from halfcheck._core.writing import write_atomically
from halfcheck._report.baseline.file import BUNDLED, Baseline, Entry, read
from halfcheck._report.baseline.match import Change, Match, biases_of
from halfcheck._report.results import result_of
from halfcheck._runner.evidence import Evidence

__all__ = ["BUNDLED", "Baseline", "Comparison", "compare", "lacks_counts", "read", "update"]


class Comparison(NamedTuple):
    outcome: BaselineOutcome
    undecided: str  # If not empty, this is why the comparison can't rule out a change.


def _with_same_cases(entries: list[Entry], evidence: Evidence) -> list[Entry]:
    return [entry for entry in entries if entry.has_cases_of(evidence)]


def _reruns_of(evidence: Evidence, reruns: Sequence[Evidence]) -> list[Evidence]:
    own = (each for each in reruns if (each.backend, each.op) == (evidence.backend, evidence.op))
    return [each for each in own if not (each.unfinished or each.error or each.skipped)]


def lacks_counts(baseline: Baseline, evidence: Evidence, reruns: Sequence[Evidence]) -> bool:
    """Return whether the baseline pins this operation, but not on any cases that were run."""
    entries = baseline.about(result_of(evidence))
    seen = [evidence, *_reruns_of(evidence, reruns)]
    return bool(entries) and not any(_with_same_cases(entries, each) for each in seen)


def update(
    path: Path, report: Report, evidence: Sequence[Evidence], reruns: Sequence[Evidence]
) -> None:
    """Pin this run. Entries for what it did not check stay, unless it shows them to be stale."""
    baseline = read(path) if path.exists() else Baseline()
    entries = baseline.entries.copy()
    for result, observed in zip(report.results, evidence, strict=True):
        is_missing = observed.is_missing and result.status == "skipped"
        if result.status == "skipped" and not is_missing:
            continue
        by_cases = {each.cases_id: (result_of(each), each) for each in _reruns_of(observed, reruns)}
        by_cases[observed.cases_id] = result, observed
        earlier, replaced = baseline.about(result), []
        is_stale = is_missing or (result.exhaustive and not result.wrong)
        for each, seen in by_cases.values():
            same = _with_same_cases(earlier, seen)
            is_stale = is_stale or any(Match(each, seen).exactly(entry) for entry in same)
            replaced += same
        entries = [entry for entry in entries if entry not in (earlier if is_stale else replaced)]
        entries += [_entry(each, seen) for each, seen in by_cases.values() if each.wrong]
    entries.sort(key=lambda entry: (entry.backend, entry.op, entry.cases_id))
    unused = {i: {"biases"} for i, entry in enumerate(entries) if not entry.biases}
    updated = Baseline(entries=entries)
    write_atomically(path, updated.model_dump_json(indent=1, exclude={"entries": unused}) + "\n")


def _entry(result: Result, evidence: Evidence) -> Entry:
    fields = result.model_dump(include={"backend", "op", "claim", "cases_id", "coverage"})
    return Entry(**fields, pinned=Match(result, evidence).pinned(), biases=biases_of(evidence)[0])


def compare(
    baseline: Baseline,
    name: str,
    report: Report,
    evidence: Sequence[Evidence],
    reruns: Sequence[Evidence],
    only_shown: Sequence[str] = (),
) -> Comparison:
    """Compare a run with its baseline. Faults of the backends in `only_shown` are not changes."""
    outcome, whole = BaselineOutcome(name=name), not report.shard and not report.partial
    by_cause = added = newer = 0
    undecided, shown = "", []
    for result, observed in zip(report.results, evidence, strict=True):
        entries = baseline.about(result)
        is_missing = observed.is_missing and result.status == "skipped"
        if result.status in ("skipped", "error") and not (entries and is_missing):
            continue
        match, same = Match(result, observed), _with_same_cases(entries, observed)
        changes: list[Change] = []
        is_unasked = observed.spelling or report.command == "run"
        doubt = ""
        if result.backend in only_shown:
            if result.wrong:
                shown.append(f"{result.backend} {result.op}")
        elif is_unasked and observed.op.topic not in baseline.topics and not entries:
            newer += bool(result.wrong)
        elif is_missing:
            changes = [("changed", "it has pinned failures, and is now missing")]
        elif whole and same:
            changes = match.exactly(same[0])
            added += 0 if changes else result.wrong - match.within(same[0].input_sets).wrong
        else:
            changes = _on_other_cases(match, entries, same, _reruns_of(observed, reruns), whole)
            by_cause += bool(entries)
            if result.wrong and lacks_counts(baseline, observed, reruns):
                doubt = (
                    f"{name} has no counts for these cases, so the known fault may have grown. "
                    "Pin them with --update-baseline, on code that passes the baseline"
                )
        if not result.complete and result.backend not in only_shown:
            doubt = f"{result.coverage}. A new fault could lie in the rest"
        outcome.changes += [
            BaselineChange(backend=result.backend, op=result.op, change=change, text=text)
            for change, text in changes
        ]
        if doubt:
            undecided = undecided or f"{result.backend} {result.op}: {doubt}."
        elif result.wrong and not changes:
            outcome.known.append((result.backend, result.op))
    notes = {
        f"The baseline holds no counts for the cases of {plural(by_cause, 'result')} (another "
        "depth or seed, or a part of a run). Those cases were compared with it by cause.": by_cause,
        f"The known faults also show in {plural(added, 'case')} that halfcheck has gained since "
        "the baseline was written. Pin those with --update-baseline.": added,
        "Not held against the code, as halfcheck did not know their operations when the baseline "
        f"was written: {plural(newer, 'failing result')}. Pin them with --update-baseline.": newer,
        "These faults are of the versions that are installed here, so they are shown and do not "
        f"fail the run: {some(shown, 6)}.": shown,
    }
    outcome.notes = [note for note, count in notes.items() if count]
    return Comparison(outcome, undecided)


def _on_other_cases(
    match: Match, entries: list[Entry], same: list[Entry], reruns: list[Evidence], whole: bool
) -> list[Change]:
    """Check that the reruns match their pins, and that the run's own cases show no new cause."""
    known: list[str] = []
    for rerun in reruns:
        for entry in _with_same_cases(entries, rerun):
            result = result_of(rerun)
            if changes := Match(result, rerun).exactly(entry):
                return [(kind, f"on the pinned cases, {text}") for kind, text in changes]
            known += [finding.cause for finding in result.violations]
    changes = match.by_cause(entries, known, whole)
    return changes or [change for entry in same for change in match.beyond_totals(entry)]
