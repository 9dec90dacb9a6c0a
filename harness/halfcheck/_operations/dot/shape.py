"""The size and the formats of a dot product, and its cases in bulk."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import float32_values
from halfcheck._core.batch import Batch
from halfcheck._core.claim_values import RealRanges
from halfcheck._core.formats import F32, FloatFormat
from halfcheck._core.ops import Op, Operand, Operands

Rows = NDArray[np.uint32]  # Each is a case, with the bit patterns of a, then of b, then c.
Codes = NDArray[np.uint32]


class Shape(NamedTuple):
    length: int
    operand: FloatFormat
    result: FloatFormat

    @classmethod
    def of(cls, op: Op) -> "Shape":
        assert isinstance(op.source, FloatFormat) and isinstance(op.result, FloatFormat)
        return cls(op.inputs[0].length, op.source, op.result)

    @property
    def operands(self) -> Operands:
        a, b = (Operand(name, self.operand, (self.length,)) for name in "ab")
        return a, b, Operand("c", self.result)

    def batch(self, rows: Rows) -> Batch:
        return Batch(
            self.operands, (rows[:, : self.length], rows[:, self.length : -1], rows[:, -1])
        )

    def zeros(self, count: int) -> Rows:
        return np.zeros((count, 2 * self.length + 1), np.uint32)

    def terms(self, rows: Rows) -> NDArray[np.bool_]:
        """Which terms have an operand other than +0. The last term is c."""
        products = rows[:, : self.length] | rows[:, self.length : -1]
        return np.hstack([products, rows[:, -1:]]).astype(np.bool_)

    def nonzero_terms(self, rows: Rows) -> NDArray[np.bool_]:
        a, b = np.hsplit(rows[:, :-1] % self.operand.sign_bit != 0, 2)
        return np.hstack([a & b, rows[:, -1:] % self.result.sign_bit != 0])

    def _operands(self, rows: Rows) -> list[tuple[FloatFormat, Rows]]:
        return [(self.operand, rows[:, :-1]), (self.result, rows[:, -1:])]

    def has_subnormals(self, rows: Rows) -> NDArray[np.bool_]:
        small = (
            codes % fmt.sign_bit - 1 < fmt.min_normal - 1 for fmt, codes in self._operands(rows)
        )
        return np.asarray(np.hstack(list(small)).any(axis=1))

    def within(self, ranges: RealRanges, rows: Rows) -> NDArray[np.bool_]:
        """Whether every operand lies in one of the ranges, if there are any."""
        found = np.ones(len(rows), np.bool_)
        for fmt, codes in self._operands(rows) if ranges else ():
            x = codes.view(np.float32) if fmt == F32 else float32_values(fmt)[codes]
            inside = [(np.float64(low) <= x) & (x <= np.float64(high)) for low, high in ranges]
            found &= np.any(inside, axis=0).all(axis=1)
        return found


def rows_of(inputs: Batch) -> Rows:
    a, b, c = inputs.arrays
    rows = np.empty((len(c), 2 * a.shape[1] + 1), np.uint32)  # Our C needs them row by row.
    return np.concatenate([a, b, c[:, None]], axis=1, out=rows, casting="unsafe")


def codes_of(outputs: Batch) -> Codes:
    return np.ascontiguousarray(outputs.arrays[0], np.uint32)
