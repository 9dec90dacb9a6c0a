"""From what was counted to the evidence that a report is made of."""

from collections.abc import Callable, Iterable

from halfcheck._cases import editions
from halfcheck._core.causes import Cause
from halfcheck._core.words import plural
from halfcheck._diagnosis.causes import DIFFERS_FROM_BACKEND
from halfcheck._diagnosis.evidence import Evidence, Example, Fault
from halfcheck._operations.dot.bound import DEFAULT_ACCUMULATOR
from halfcheck._operations.dot.causes import DIFFERS_FROM_MODEL
from halfcheck._operations.dot.checker import Checker
from halfcheck._operations.dot.hypotheses import Hypothesis, by_outcome, explains_all
from halfcheck._operations.dot.ledger import Ledger, Seen


def all_hypotheses(
    evidence: Evidence, checker: Checker, own: Iterable[Hypothesis]
) -> list[Hypothesis]:
    """`own` are those of results beyond the bound, which don't count where the bits are claimed."""
    if evidence.against or evidence.claim.parameters:
        cause: Cause = DIFFERS_FROM_BACKEND if evidence.against else DIFFERS_FROM_MODEL
        return [Hypothesis(cause, "", explains_all)]
    return [*own, *by_outcome(checker.shape, checker.promise)]


def tell_faults(
    evidence: Evidence, ledger: Ledger, show: Callable[[Hypothesis, Seen], Example]
) -> None:
    for hypothesis, entry in sorted(ledger.entries.items(), key=lambda pair: pair[0].cause.name):
        evidence.faults.append(
            Fault(
                hypothesis.cause.name,
                hypothesis.phrase,
                entry.count,
                f"{entry.digest:016x}",
                show(hypothesis, entry.lowest),
                show(hypothesis, entry.worst),
                entry.is_within_bound,
                {editions.WHOLE_NUMBERS: (entry.added_count, entry.added_digest)},
            )
        )
    if ledger.passing and not evidence.against:
        evidence.passes_with = ledger.passing[0]


def summary(evidence: Evidence) -> str:
    wrong, claim = sum(fault.count for fault in evidence.faults), evidence.claim
    scope = f"On the {plural(evidence.tally.checked, 'case')} checked, this"
    if evidence.against or claim.parameters:
        other = evidence.against or "the stated model"
        return f"{scope} {f'differs on {wrong:,} from' if wrong else 'is bit for bit'} {other}."
    bound = f"accurate as a sum in {claim.accumulator or DEFAULT_ACCUMULATOR}"
    phrases = [fault.detail for fault in evidence.faults if fault.detail]
    verdict = "; ".join(phrases) or (f"is not as {bound}" if wrong else f"is as {bound}")
    error = f"{evidence.max_relative_error:.3g} of the sum of the terms' magnitudes"
    return f"{scope} {verdict}. Its largest error is {error}."
