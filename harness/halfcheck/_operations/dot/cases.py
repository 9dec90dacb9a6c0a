"""The cases of a dot product: first plain ones that show a fault at a glance, then hard ones."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from halfcheck._core.batch import Batch
from halfcheck._core.claims import Claim
from halfcheck._errors import HalfcheckError
from halfcheck._operations.dot import native, whole_numbers
from halfcheck._operations.dot.bound import Promise
from halfcheck._operations.dot.powers import Powers, keeping
from halfcheck._operations.dot.shape import Rows, Shape

_VALUES_AT_ONCE = 1 << 21


class Cases:
    """Each is a function of its index. Code that takes no c gets -0, which changes no sum."""

    def __init__(self, shape: Shape, claim: Claim, seed: int, has_c: bool = True) -> None:
        self.shape, self.has_c, self._seed = shape, has_c, seed
        self._promise, self.powers = Promise.of(claim), Powers(shape, claim.x_range or ())
        if not all(any(lo <= x <= hi for lo, hi in claim.x_range or [(0, 1)]) for x in (0, 1)):
            raise HalfcheckError("the --x-range of a dot product must hold 0 and 1")
        self._stalls = self._stalling_sums()
        self.plain = len(self._stalls) + shape.length + 1  # Each term alone follows those.
        self.at_once = max(_VALUES_AT_ONCE // shape.length >> 11, 1) << 10

    def _stalling_sums(self) -> Rows:
        """A power of two and 1, in a few places; and then with 1 in all other places."""
        length, powers = self.shape.length, self.powers
        pairs = dict.fromkeys([(0, 1), (length, 0), (0, length // 2), (0, length - 1)])
        large, small = np.array([pair for pair in pairs if pair[0] != pair[1]]).T[:, :, None]
        terms = np.arange(length + 1)
        kinds = (terms == large, terms == small), (terms[None] == 0, terms[None] != 0)
        return np.vstack(
            [
                keeping(powers.row(exponent), is_large) | keeping(powers.row(0), is_one)
                for is_large, is_one in kinds
                for exponent in range(1, 27)
            ]
        )

    def whole_numbers(self, count: int = whole_numbers.COUNT) -> Rows:
        """These are dense sums of small whole numbers, and are a set of their own."""
        return self.adapted(
            whole_numbers.rows(self.shape, self._promise, self.powers.ranges, self._seed, count)
        )

    def rows(self, first: int, count: int) -> Rows:
        stalls = self._stalls[first : first + count]
        span = max(first - len(self._stalls), 0), count - len(stalls)
        rows = native.make_cases(self.shape, self._promise, self.powers.ranges, self._seed, *span)
        return self.adapted(np.vstack([stalls, rows]) if len(stalls) else rows)

    def adapted(self, rows: Rows) -> Rows:
        if not self.has_c:
            rows[:, -1] = self.shape.result.sign_bit
        return rows

    def lone_terms(self, terms: Sequence[int] | None = None) -> Rows:
        """Make these terms alone and as 1, or else each of the terms that the code takes."""
        if terms is not None:
            return np.vstack([self.rows(len(self._stalls) + term, 1) for term in terms])
        return self.rows(len(self._stalls), self.shape.length + self.has_c)


@lru_cache(4)
def cases_of(shape: Shape, claim: Claim, seed: int, has_c: bool) -> Cases:
    return Cases(shape, claim, seed, has_c)


def numbered(shape: Shape, claim: Claim, seed: int, has_c: bool, start: int, stop: int) -> Batch:
    """Make the cases with these indices. A worker gets this function, and not the cases."""
    return shape.batch(cases_of(shape, claim, seed, has_c).rows(start, stop - start))
