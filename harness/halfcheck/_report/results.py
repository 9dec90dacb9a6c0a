"""From the evidence of one operation to its result."""

from halfcheck._core.claims import claim_options
from halfcheck._core.tally import MISSES, NANS, Counts
from halfcheck._core.words import plural
from halfcheck._diagnosis import flags
from halfcheck._diagnosis.causes import (
    CRASH,
    NAN_NAMES,
    NOT_DETERMINISTIC,
    OF_ARRAYS,
    TIMEOUT,
    UNEXPLAINED,
    WITHOUT_MODEL,
    causes,
)
from halfcheck._diagnosis.evidence import Evidence
from halfcheck._report.findings import findings
from halfcheck._report.flags import passing_choices
from halfcheck._report.model import Finding, NanSample, Result, Sample

_NO_PATTERN = (UNEXPLAINED.name, CRASH.name, TIMEOUT.name)
_ENOUGH_TO_DESCRIBE = 64


def result_of(evidence: Evidence) -> Result:
    """Of all its spellings: those that err alike count once, and those that are right only tell."""
    spelled = {e.spelling: _of_one_spelling(e) for e in (evidence, *evidence.other_spellings)}
    alike: dict[object, list[str]] = {}
    for spelling, each in spelled.items():
        if each.wrong:
            alike.setdefault(tuple((f.count, f.digest) for f in each.violations), []).append(
                spelling
            )
    failing = [spelled[spellings[0]] for spellings in alike.values()]
    unjudged = [each for each in spelled.values() if each.status in ("skipped", "error")]
    result = [*failing, *unjudged, spelled[evidence.spelling]][0]
    for each, spellings in zip(failing, alike.values(), strict=True):
        for finding in each.violations:
            finding.spelling = " and ".join(f"`{spelling}`" for spelling in spellings if spelling)
            if evidence.claim.rounding == "dynamic":
                for witness in {id(each): each for each in finding.witnesses}.values():
                    witness.text = f"{spellings[0]}: {witness.text}"
        if each is not result:
            result.findings = [*result.violations, *each.violations, *_harmless(result)]
            result.checked, result.wrong = result.checked + each.checked, result.wrong + each.wrong
            result.passes_with = None
    if cut_short := [each for each in spelled.values() if not each.complete]:
        result.complete, result.coverage = False, cut_short[0].coverage
    if len(spelled) > 1:
        states = (f"`{spelling}` ({each.status})" for spelling, each in spelled.items())
        what = "Modes" if evidence.claim.rounding == "dynamic" else "Spellings"
        result.notes = [*result.notes, f"{what} judged: {', '.join(states)}."]
        if what == "Modes" and result.status == "pass":
            cases = plural(result.checked, "case")
            flags_too = ", flags too" if evidence.raised else ""
            result.summary = f"On {cases} in each, this follows all four rounding modes{flags_too}."
        result.warnings = evidence.warnings
    return result


def _harmless(result: Result) -> list[Finding]:
    return [finding for finding in result.findings if finding.severity != "violation"]


def _of_one_spelling(evidence: Evidence) -> Result:
    op, tally = evidence.op, evidence.whole_tally()
    if evidence.focus:
        tally.add(evidence.focus.tally)
    result = Result(
        backend=evidence.backend,
        op=op.name,
        status="pass",
        checked=tally.checked + len(evidence.constants),
        exhaustive=evidence.exhaustive and not (evidence.unfinished or evidence.error),
        nan_differences=tally.count(*NANS),
        findings=findings(evidence, tally),
        coverage=evidence.coverage,
        cases_id=evidence.cases_id + "".join(f"+{edition}" for edition in evidence.added),
        complete=not evidence.unfinished,
        claim=evidence.claim.stated() | ({"against": evidence.against} if evidence.against else {}),
        notes=evidence.notes,
        warnings=evidence.warnings,
        operand_format=op.source.name,
        result_format=op.result.name,
        ranged=next((port.name for port in op.inputs if port.leads), ""),
        nan_patterns_changed=evidence.nan_patterns_changed,
        nan_samples=[
            NanSample(kind=s.label, input=op.source.hex(s.input), got=op.result.hex(s.got))
            for s in evidence.nan_samples
        ],
        parameters=evidence.parameters,
        max_relative_error=evidence.max_relative_error,
        samples=[Sample(kind=kind, input=x, got=got) for kind, x, got in evidence.samples],
        curve=[(op.source.hex(x), got, expected) for x, got, expected in evidence.curve],
        nearby=[
            (op.source.hex(x), op.result.hex(y), op.result.hex(z)) for x, y, z in evidence.nearby
        ],
    )
    result.wrong = sum(finding.count for finding in result.violations)
    if evidence.unfinished:
        result.coverage = f"not all that was planned: {evidence.unfinished}"
    if result.wrong:
        result.status, result.reason = "fail", evidence.error or None
    elif evidence.error:
        result.status, result.reason = "error", evidence.error
    elif evidence.unfinished and evidence.incidents:  # all of them outside the claim
        result.status, result.reason = "error", evidence.unfinished
    elif evidence.skipped or evidence.unfinished:
        result.status, result.reason = "skipped", evidence.skipped or evidence.unfinished
        result.exhaustive = False
    if result.status in ("pass", "fail"):
        result.summary = evidence.summary or _summary(evidence, result, tally)
        result.passes_with = _passing_options(evidence, result, tally)
        op.family.describe(result, evidence, tally)
    return result


def _summary(evidence: Evidence, result: Result, tally: Counts) -> str:
    if not (model := evidence.model):
        wrong = ", ".join(finding.detail for finding in result.violations)
        return f"Wrong: {wrong}." if wrong else f"All {plural(result.checked, 'member')} are right."
    scope = f"On {'all' if result.exhaustive else 'the'} {plural(result.checked, 'case')}"
    scope += "" if result.exhaustive else " checked"
    if evidence.against:
        verdict = f"differs on {result.wrong:,} from" if result.wrong else "is bit for bit"
        return f"{scope}, this {verdict} {evidence.against}."

    of_arrays = [f for f in result.violations if f.witness.array and f.cause in OF_ARRAYS]
    if any(finding.cause == NOT_DETERMINISTIC.name for finding in of_arrays):
        return f"{scope}, this gives results that change from call to call."
    if evidence.unfinished and result.checked < _ENOUGH_TO_DESCRIBE:
        return "It stopped too early to say what it does."
    steps = model.evident_steps(tally)
    phrases = [*evidence.as_claimed, *(step.phrase for step in steps)]
    phrases = phrases or ["is exact"]
    phrases += dict.fromkeys(
        causes()[f.cause].to_nans for f in result.findings if f.cause in NAN_NAMES
    )
    others = sum(
        f.count for f in result.violations if f.cause in WITHOUT_MODEL and f not in of_arrays
    )
    if 2 * sum(f.count for f in result.violations if f.cause in _NO_PATTERN) > result.checked:
        return f"{scope}, this follows no known model. Are the binding and --format right?"
    apart = f", apart from {plural(others, 'case')} below" if others else ""
    if misses := tally.count(*(MISSES[model.steps.index(step)] for step in steps)):
        apart += f"; on {plural(misses, 'case')} it does not err as that would"
    but = "".join(f" But it {finding.detail}." for finding in of_arrays)
    wrong_flags = sum(f.count for f in result.violations if f.cause in flags.NAMES)
    verdict = f"wrong on {plural(wrong_flags, 'case')}" if wrong_flags else "right"
    of_flags = f" Its flags are {verdict}." if evidence.raised else ""
    if but:
        scope += ", each taken by itself"
    return f"{scope}, this {'; '.join(phrases)}{apart}.{but}{of_flags}"


def _passing_options(evidence: Evidence, result: Result, tally: Counts) -> str | None:
    explained = not any(finding.cause in WITHOUT_MODEL for finding in result.violations)
    claimed, of_flags = evidence.claim.stated(), passing_choices(evidence)
    has_wrong_values = any(finding.cause not in flags.NAMES for finding in result.violations)
    claim = evidence.passes_with if has_wrong_values else evidence.claim
    if not (result.wrong and explained and claim) or tally.count(*MISSES) or of_flags is None:
        return None
    if has_wrong_values and (evidence.raised or evidence.claim.rounding == "dynamic"):
        return None  # other values have other flags, and the other modes have results of their own
    passing = claim.stated() | of_flags
    defaults = {"overflow": "default", "subnormals": "keep"}
    dropped = {name: defaults.get(name, "any") for name in claimed.keys() - passing.keys()}
    if not any(finding.cause in NAN_NAMES for finding in result.violations):
        dropped.pop("nan", None)
    is_new = dropped or passing != claimed
    return claim_options(passing | dict(sorted(dropped.items()))) or None if is_new else None
