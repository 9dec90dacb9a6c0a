"""What results are held to: the bound of the claimed accumulator, or the bits of a model."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Mask, is_nan
from halfcheck._core.claims import Claim
from halfcheck._core.reductions import Expected
from halfcheck._operations.dot import native
from halfcheck._operations.dot.bound import Promise
from halfcheck._operations.dot.model import claimed_model
from halfcheck._operations.dot.native import ByBound, Machine
from halfcheck._operations.dot.shape import Codes, Rows, Shape


class Judged(NamedTuple):
    wrong: Mask
    counts: Mask  # it could have been wrong
    by_bound: NDArray[Any]  # of native.JUDGED
    expected: Codes | None  # if the bits are claimed


def differ(shape: Shape, got: Codes, expected: Codes, any_nan: bool) -> Mask:
    found: Mask = got != expected
    return (
        found & ~(is_nan(shape.result, got) & is_nan(shape.result, expected)) if any_nan else found
    )


def beyond(shape: Shape, promise: Promise, rows: Rows, got: Codes) -> Mask:
    return np.asarray(native.judge(shape, promise, rows, got)["outcome"] > ByBound.FREE)


class Checker:
    def __init__(self, shape: Shape, claim: Claim) -> None:
        self.shape, self.claim, self.promise = shape, claim, Promise.of(claim)
        self.model = claimed_model(shape, claim)

    def judge(self, rows: Rows, got: Codes, others: Codes | None = None) -> Judged:
        """`others` are the results of a backend that stands in for the claim."""
        by_bound, expected = native.judge(self.shape, self.promise, rows, got), others
        if others is None and self.claim.parameters:
            expected = Machine(self.model, self.shape).results(rows)
        if expected is None:
            outcome = by_bound["outcome"]
            counts = (outcome == ByBound.RIGHT) | (outcome > ByBound.FREE)
            return Judged(outcome > ByBound.FREE, counts, by_bound, None)
        wrong = differ(self.shape, got, expected, others is not None or not self.model.nan)
        return Judged(wrong, np.ones_like(wrong), by_bound, expected)

    def expected(self, rows: Rows) -> Expected:
        results = Machine(self.model, self.shape).results(rows)
        is_nan_expected = is_nan(self.shape.result, results)
        match = np.where(is_nan_expected & (not self.model.nan), "any-nan", "exact")
        if not self.claim.parameters:
            outcome = native.judge(self.shape, self.promise, rows, results)["outcome"]
            match = np.where(
                outcome == ByBound.FREE, "any", np.where(is_nan_expected, match, "varies")
            )
        return Expected(results, match)
