"""Judging results that come from a file."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from halfcheck._core.arrays import Results, Words
from halfcheck._diagnosis.evidence import Evidence, Example
from halfcheck._operations.dot import hypotheses, telling
from halfcheck._operations.dot.checker import Checker
from halfcheck._operations.dot.examples import example
from halfcheck._operations.dot.ledger import Ledger, Seen
from halfcheck._operations.dot.shape import Shape


def judge(
    evidence: Evidence, batches: Iterable[tuple[Words, Results, Words]], where: Callable[[int], str]
) -> None:
    shape = Shape.of(evidence.op)
    checker, ledger, largest = Checker(shape, evidence.claim), None, 0.0
    tried = np.zeros(shape.length + 1, np.bool_)
    for words, results, places in batches:
        rows, got = (np.ascontiguousarray(each, np.uint32) for each in (words, results))
        claimed = shape.within(evidence.claim.x_range or (), rows)
        rows, got, places = rows[claimed], got[claimed], places[claimed]
        judged = checker.judge(rows, got)
        evidence.tally.checked += int(judged.counts.sum())
        tried |= shape.nonzero_terms(rows[judged.counts]).any(axis=0)
        largest = judged.by_bound["relative"].max(initial=largest)
        if judged.wrong.any():
            own = hypotheses.of_results(shape, checker.promise, rows, got)
            ledger = ledger or Ledger(checker, telling.all_hypotheses(evidence, checker, own))
            ledger.add(rows, got, places, judged)

    def show(_: hypotheses.Hypothesis, seen: Seen) -> Example:
        return replace(example(checker, *seen[1:]), location=where(seen.place))

    if untried := np.count_nonzero(~tried[:-1]):
        evidence.warnings.append(f"{untried:,} of the products are zero in every case.")
    if ledger:
        telling.tell_faults(evidence, ledger, show)
    evidence.max_relative_error = float(largest)
    evidence.summary = telling.summary(evidence)
