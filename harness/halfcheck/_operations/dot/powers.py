"""Terms that are powers of two, from which telling sums are made."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.claim_values import RealRanges
from halfcheck._core.formats import FloatFormat
from halfcheck._operations.dot.reference import code_of
from halfcheck._operations.dot.shape import Rows, Shape


def exponents(fmt: FloatFormat, subnormal: bool) -> range:
    return range(fmt.min_exponent - fmt.fraction_bits * subnormal, fmt.max_exponent + 1)


class Powers(NamedTuple):
    shape: Shape
    ranges: RealRanges = ()  # of the operands that are claimed, if not all are

    def _code(self, fmt: FloatFormat, exponent: int, sign: int) -> int | None:
        x = sign * 2.0**exponent
        is_claimed = not self.ranges or any(low <= x <= high for low, high in self.ranges)
        return code_of(fmt, x) if is_claimed and exponent in exponents(fmt, True) else None

    def product(self, exponent: int, sign: int = 1) -> tuple[int, int] | None:
        fmt, half = self.shape.operand, exponent // 2
        a, b = self._code(fmt, exponent - half, sign), self._code(fmt, half, 1)
        return None if a is None or b is None else (a, b)

    def c(self, exponent: int, sign: int = 1) -> int | None:
        return self._code(self.shape.result, exponent, sign)

    def row(self, exponent: int, sign: int = 1) -> Rows:
        """Every term is this power, or zero where there is no such term."""
        codes = [*(self.product(exponent, sign) or (0, 0)), self.c(exponent, sign) or 0]
        return np.repeat(np.array(codes, np.uint32), [self.shape.length, self.shape.length, 1])


def keeping(rows: Rows, terms: NDArray[np.bool_]) -> Rows:
    """With zeros in place of the other terms. One row stands for many alike."""
    return np.asarray(np.hstack([terms[:, :-1], terms]) * rows)
