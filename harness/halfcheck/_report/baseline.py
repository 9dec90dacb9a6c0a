"""Known violations, pinned by cause, count and digest."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from halfcheck._errors import HalfcheckError
from halfcheck._report.files import read_json, write_atomically
from halfcheck._report.model import BaselineChange, BaselineOutcome, Report, Result

VERSION = 1
BUNDLED = Path(__file__).with_name("bundled-baseline.json")
# These say nothing of which results are wrong, so only a count and a digest can pin them.
_SHAPELESS = {"unexplained", "differs-from-backend"}


class Pin(BaseModel):
    model_config = ConfigDict(frozen=True)
    cause: str
    count: int
    digest: str


class Entry(BaseModel):
    backend: str
    op: str
    claim: dict[str, str] = {}
    cases_id: str
    coverage: str = ""
    violations: list[Pin]

    def is_about(self, result: Result) -> bool:
        return (self.backend, self.op, self.claim) == (result.backend, result.op, result.claim)


class Baseline(BaseModel):
    format: Literal["halfcheck-baseline"] = "halfcheck-baseline"
    version: int = VERSION
    entries: list[Entry] = []


def read(path: Path) -> Baseline:
    return read_json(path, Baseline, "halfcheck-baseline", VERSION)


def _pins(result: Result) -> list[Pin]:
    pins = [Pin(cause=f.cause, count=f.count, digest=f.digest) for f in result.violations]
    return sorted(pins, key=lambda pin: (pin.cause, pin.digest))


def _judged(report: Report) -> list[Result]:
    return [result for result in report.results if result.status in ("pass", "fail")]


def _is_missing(result: Result) -> bool:
    return result.status == "skipped" and (result.reason or "").startswith("missing")


def update(path: Path, report: Report) -> None:
    """Pin this run. Entries for what it did not check stay, unless it shows them to be stale."""
    if report.partial or report.shard or any(r.status == "error" for r in report.results):
        raise HalfcheckError(f"{path} was not updated: the run is partial, a shard, or has errors")
    entries = read(path).entries if path.exists() else []
    for result in (r for r in report.results if _is_missing(r)):
        entries = [entry for entry in entries if not entry.is_about(result)]
    for result in _judged(report):
        earlier = [entry for entry in entries if entry.is_about(result)]
        same = [entry for entry in earlier if entry.cases_id == result.cases_id]
        stale = any(entry.violations != _pins(result) for entry in same)
        stale |= result.exhaustive and not result.wrong
        entries = [entry for entry in entries if entry not in (earlier if stale else same)]
        if result.wrong:
            fields = result.model_dump(include={"backend", "op", "claim", "cases_id", "coverage"})
            entries.append(Entry(**fields, violations=_pins(result)))
    entries.sort(key=lambda entry: (entry.backend, entry.op, entry.cases_id))
    write_atomically(path, Baseline(entries=entries).model_dump_json(indent=1) + "\n")


def compare(baseline: Baseline, name: str, report: Report) -> BaselineOutcome:
    outcome, by_cause = BaselineOutcome(name=name), 0
    for result in _judged(report):
        entries = [entry for entry in baseline.entries if entry.is_about(result)]
        whole = not report.shard and not report.partial
        same = [entry for entry in entries if entry.cases_id == result.cases_id and whole]
        changes = _exactly(result, same[0]) if same else _by_cause(result, entries, whole)
        by_cause += bool(entries and not same)
        outcome.changes += [
            BaselineChange(backend=result.backend, op=result.op, change=change, text=text)
            for change, text in changes
        ]
        if result.wrong and not changes:
            outcome.known.append((result.backend, result.op))
    for result in report.results:
        if _is_missing(result) and any(entry.is_about(result) for entry in baseline.entries):
            text = "it has pinned failures, and is now missing"
            outcome.changes.append(
                BaselineChange(backend=result.backend, op=result.op, change="changed", text=text)
            )
    if by_cause:
        outcome.notes.append(
            f"{by_cause} of the results were compared with the baseline by cause alone, as it "
            "holds no counts for these cases (another depth or seed, or a part of a run)."
        )
    return outcome


Change = tuple[Literal["new", "changed", "fixed"], str]


def _exactly(result: Result, entry: Entry) -> list[Change]:
    now, then = _pins(result), entry.violations
    changes: list[Change] = []
    for cause in dict.fromkeys(pin.cause for pin in [*now, *then]):
        found, pinned = ({pin for pin in pins if pin.cause == cause} for pins in (now, then))
        count, before = (sum(pin.count for pin in pins) for pins in (found, pinned))
        if not pinned:
            changes.append(("new", f"{cause} is new: {count:,} wrong"))
        elif not found:
            changes.append(("fixed", f"unexpected pass: {cause} is gone ({before:,} were wrong)"))
        elif count != before:
            changes.append(("changed", f"{cause}: {count:,} wrong, {before:,} in the baseline"))
        elif found != pinned:
            changes.append(("changed", f"{cause}: {count:,} wrong as before, but other results"))
    return changes


def _by_cause(result: Result, entries: list[Entry], whole: bool) -> list[Change]:
    pins = [pin for entry in entries for pin in entry.violations]
    pinned = {pin.cause for pin in pins}
    changes: list[Change] = []
    for pin in _pins(result):
        if pin.cause not in pinned - _SHAPELESS and pin not in pins:
            state = "not pinned for these cases" if pin.cause in pinned else "new"
            changes.append(("new", f"{pin.cause} is {state}: {pin.count:,} wrong"))
    if whole and result.checked and not result.wrong:
        # Modelled faults show at every depth; a stray wrong result may lie outside a sample.
        gone = pinned if result.exhaustive else pinned - _SHAPELESS - {"crash", "timeout"}
        changes += [("fixed", f"unexpected pass: {cause} is gone") for cause in sorted(gone)]
    return changes
