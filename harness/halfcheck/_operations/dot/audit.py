"""Auditing one dot product: infer a model, hold it to every case, and judge by the bound."""

from hashlib import sha256

import numpy as np

from halfcheck._core.arrays import Mask
from halfcheck._diagnosis.evidence import Example, Fault
from halfcheck._operations.dot import examples, hypotheses, telling, whole_numbers
from halfcheck._operations.dot.binding import first_calls
from halfcheck._operations.dot.cases import Cases
from halfcheck._operations.dot.checker import Checker, Judged, differ
from halfcheck._operations.dot.fit import Fit
from halfcheck._operations.dot.hypotheses import Hypothesis
from halfcheck._operations.dot.ledger import Ledger, Seen
from halfcheck._operations.dot.model import Model
from halfcheck._operations.dot.shape import Codes, Rows, Shape
from halfcheck._operations.dot.survey import Survey, Totals
from halfcheck._runner.guard import STOPPED
from halfcheck._runner.reduction import Caller, NoResultError, Subject

_CASES, _FULL_CASES, _FEW_CASES = (1 << 20) + (1 << 17), 1 << 22, 1 << 9
_REFITS = 3


def audit(subject: Subject) -> str:
    """Returns why it stopped early, if it did."""
    evidence, shape, settings = subject.evidence, Shape.of(subject.op), subject.settings
    cases = Cases(shape, subject.claim, settings.seed, has_c="c" not in subject.unused)
    count = _FULL_CASES if settings.depth in ("full", "exhaustive") else _CASES
    count = cases.plain + _FEW_CASES if subject.takes_few else count
    _describe_cases(subject, cases, count)
    cases.drawn, count = count, count + whole_numbers.COUNT
    if settings.shard[0] > 1:  # a model needs all the results in one place
        evidence.summary, subject.got = "The first shard has all its cases.", np.zeros(0, np.uint32)
        return ""
    checker = Checker(shape, subject.claim)
    run = first_calls(subject, cases, checker)
    if isinstance(run, Fault):
        evidence.faults, evidence.summary = [run], f"This {run.detail}."
        return "its results depend on other rows"
    try:
        _Audit(subject, cases, checker, run, count).carry_out()
    except NoResultError as error:
        _tell_failures(subject, checker, error)
        return STOPPED
    return ""


def _describe_cases(subject: Subject, cases: Cases, count: int) -> None:
    evidence, claim = subject.evidence, subject.claim
    evidence.coverage = f"hard and random sums of {cases.shape.length:,} products"
    recipe = cases.shape.length, cases.has_c, claim.accumulator or cases.shape.result.name
    key = repr((*recipe, claim.x_range, subject.settings.seed, count))
    evidence.cases_id = sha256(key.encode()).hexdigest()[:16]
    if not cases.has_c:
        evidence.warnings.append("The binding has no c, so only the products' sum was checked.")
    for option in ("rounding", "nan"):
        if getattr(claim, option) not in (None, "any"):
            evidence.warnings.append(
                f"A dot product is not held to --{option}; state its bits with --parameters."
            )


def _tell_failures(subject: Subject, checker: Checker, error: NoResultError) -> None:
    evidence = subject.evidence
    evidence.tally.checked, evidence.faults = len(error.incidents), []
    evidence.summary, evidence.parameters = "It stopped too early to say what it does.", {}
    for cause in sorted({each.cause for each in error.incidents}):
        own = [each for each in error.incidents if each.cause == cause]
        first = min(own, key=lambda each: (np.count_nonzero(each.case), each.case))
        shown = examples.example(checker, first.case, None, None)
        digest = ",".join(shown.inputs)
        evidence.faults.append(Fault(cause, first.detail, len(own), digest, shown, shown))


class _Audit:
    def __init__(
        self, subject: Subject, cases: Cases, checker: Checker, run: Caller, count: int
    ) -> None:
        self._subject, self._evidence, self._shape = subject, subject.evidence, cases.shape
        self._cases, self._checker, self._run = cases, checker, run
        self._survey = Survey(subject, cases, count, checker, run)
        self._first = cases.rows(0, min(cases.plain + max(cases.at_once, 2048), count))
        self._first_got = run(self._first)

    def carry_out(self) -> None:
        evidence = self._evidence
        model, totals = self._infer()
        evidence.tally.checked, self._subject.got = totals.checked, self._survey.got
        evidence.max_relative_error = totals.max_relative_error
        if totals.wrong:
            self._diagnose(model)
        evidence.summary = telling.summary(evidence)
        if not (model or self._subject.takes_few):
            evidence.summary += " No model fits its bits."

    def _is_steady(self) -> bool:
        """Whether a row gives the same result again, in another place."""
        again = self._run(np.ascontiguousarray(self._first[:0:-1]))[::-1]
        if count := np.count_nonzero(differ(self._shape, again, self._first_got[1:], True)):
            self._evidence.notes.append(
                f"{count:,} of {len(again):,} results changed when their rows were run again in "
                "other places, so its order of summation varies."
            )
        return not count

    def _infer(self) -> tuple[Model | None, Totals]:
        if self._subject.takes_few or not self._is_steady():
            return None, self._survey.totals(None)
        fit = Fit(self._cases, self._run, self._first, self._first_got)
        model = fit.model()
        totals = self._survey.totals(model)
        for _ in range(_REFITS):
            if model and len(totals.missed[1]):
                fit.add(*totals.missed)
                model = fit.model(model)
                totals = self._survey.totals(model) if model else totals
        if not model or len(totals.missed[1]):
            return None, totals
        self._evidence.parameters = fit.parameters(model)
        self._evidence.notes.append(
            f"The model gave every bit of {len(self._survey.got):,} results."
        )
        return model, totals

    def _diagnose(self, model: Model | None) -> None:
        shape, promise = self._shape, self._checker.promise
        dense = self._cases.rows(self._cases.drawn, whole_numbers.COUNT)
        rows = np.vstack([self._first, dense])
        got = np.concatenate([self._first_got, self._survey.got[self._cases.drawn :]])
        own = hypotheses.of_results(shape, promise, rows, got)
        own = hypotheses.of_model(shape, promise, model) if model else own
        self._hypotheses = telling.all_hypotheses(self._evidence, self._checker, own)
        ledger = Ledger(self._checker, self._hypotheses, self._cases.plain, self._cases.drawn)
        self._survey.enter_into(ledger)
        telling.tell_faults(self._evidence, ledger, self._shortest)

    def _tried(self, rows: Rows) -> tuple[Codes, Judged]:
        rows, other = self._cases.adapted(rows), self._survey.run_other
        got = self._run(rows)
        return got, self._checker.judge(rows, got, other(rows) if other else None)

    def _shortest(self, hypothesis: Hypothesis, seen: Seen) -> Example:
        """The case as it was seen, unless a shorter one shows the same fault when run alone."""

        def still_shows(rows: Rows) -> Mask:
            is_claimed = self._shape.within(self._subject.claim.x_range or (), rows)
            got, judged = self._tried(rows)
            blamed = dict(hypotheses.blame(self._hypotheses, rows, got))
            return np.asarray(judged.wrong & blamed.get(hypothesis, False) & is_claimed)

        row = np.array([examples.shrunk(self._shape, seen.row, still_shows)], np.uint32)
        got, judged = self._tried(row)
        if not judged.wrong[0]:
            return examples.example(self._checker, *seen[1:])
        expected = None if judged.expected is None else int(judged.expected[0])
        return examples.example(self._checker, row[0].tolist(), int(got[0]), expected)
