"""Running the code on all the cases. Only results are kept, as cases are quick to make again."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from halfcheck._operations.dot.cases import Cases
from halfcheck._operations.dot.checker import Checker, Judged, differ
from halfcheck._operations.dot.ledger import Ledger
from halfcheck._operations.dot.model import Model
from halfcheck._operations.dot.native import Machine
from halfcheck._operations.dot.shape import Codes, Rows
from halfcheck._runner.reduction import Caller, Subject

T = TypeVar("T")
_MISSES_KEPT = 4  # of each batch


class Totals(NamedTuple):
    checked: int
    wrong: int
    max_relative_error: float
    missed: tuple[Rows, Codes]  # some results that the model does not give


class Survey:
    def __init__(
        self, subject: Subject, cases: Cases, count: int, checker: Checker, run: Caller
    ) -> None:
        self._subject, self._cases, self._checker = subject, cases, checker
        self._run, self.run_other = run, subject.caller_of_other()
        self.got, self._others = np.zeros((2, count), np.uint32)
        self._has_run = False

    def _each_batch(self, work: Callable[[Rows, slice], T]) -> list[T]:
        count, size = len(self.got), self._cases.at_once

        def one(first: int) -> T:
            rows, span = (
                self._cases.rows(first, min(size, count - first)),
                slice(first, first + size),
            )
            if not self._has_run:
                self.got[span] = self._run(rows)
                self._others[span] = self.run_other(rows) if self.run_other else 0
                self._subject.meter.add_share(len(rows) / count)
            return work(rows, span)

        done = list(self._subject.threads.map(one, range(0, count, size)))
        self._has_run = True
        return done

    def _judged(self, rows: Rows, span: slice) -> Judged:
        others = self._others[span] if self.run_other else None
        return self._checker.judge(rows, self.got[span], others)

    def totals(self, model: Model | None) -> Totals:
        shape = self._cases.shape

        def of_batch(rows: Rows, span: slice) -> Totals:
            judged, got = self._judged(rows, span), self.got[span]
            expected = Machine(model, shape).results(rows) if model else got
            missed = np.flatnonzero(differ(shape, got, expected, not (model and model.nan)))[
                :_MISSES_KEPT
            ]
            counts = int(judged.counts.sum()), int(judged.wrong.sum())
            return Totals(*counts, judged.by_bound["relative"].max(), (rows[missed], got[missed]))

        checked, wrong, errors, missed = zip(*self._each_batch(of_batch), strict=True)
        rows, got = (np.concatenate(each) for each in zip(*missed, strict=True))
        return Totals(sum(checked), sum(wrong), float(max(errors)), (rows, got))

    def enter_into(self, ledger: Ledger) -> None:
        def enter(rows: Rows, span: slice) -> None:
            places = np.arange(span.start, span.start + len(rows), dtype=np.uint64)
            ledger.add(rows, self.got[span], places, self._judged(rows, span))

        self._each_batch(enter)
