"""The largest of 16 narrow floats. A row that holds a NaN has no specified result."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from halfcheck._core.arrays import float32_values, is_nan
from halfcheck._core.batch import Batch
from halfcheck._core.causes import Cause
from halfcheck._core.formats import has_arithmetic
from halfcheck._core.inputs import SWEEP, EdgeCases, Numbered, Plan
from halfcheck._core.ops import Op, Operand, result
from halfcheck._core.random import random_at
from halfcheck._core.rows import Fault, RowChecker
from halfcheck._core.spec import Expected, Spec

LENGTH = 16
SKIPS_LAST = Cause("skips-last", "The last value is never looked at. Check the loop's bound.")


def largest(fmt, rows):
    """Of +0 and -0 it picks +0, which has the lower code."""
    rows = np.sort(rows, axis=1)
    return rows[np.arange(len(rows)), np.argmax(float32_values(fmt)[rows], axis=1)]


def random_rows(op, seed, start, stop):
    counters = np.arange(start * LENGTH, stop * LENGTH, dtype=np.uint64)
    codes = random_at(seed, counters) & op.source.mask
    codes[is_nan(op.source, codes)] = op.source.one
    return Batch(op.inputs, (codes.reshape(-1, LENGTH),))


@dataclass(frozen=True)
class MaxChecker(RowChecker):
    def faults(self):
        return [Fault(SKIPS_LAST.name, "skips the last value")]

    def blame(self, wrong):
        (rows,) = wrong.inputs.arrays
        return np.where(largest(self.spec.op.source, rows[:, :-1]) == wrong.got, 0, -1)


class RowMax(Spec):
    causes = (SKIPS_LAST,)

    @classmethod
    def operations(cls, fmt):
        if has_arithmetic(fmt):
            x = Operand("x", fmt, (LENGTH,))
            yield Op(f"{fmt.name}_rowmax", cls, "max", (x,), result(fmt), "row maxima", noun="row")

    def reference(self, inputs):
        outputs = Batch(self.op.outputs, (largest(self.op.source, inputs.arrays[0]),))
        return Expected(outputs, self.is_specified(inputs))

    def is_specified(self, inputs):
        return ~is_nan(self.op.source, inputs.arrays[0]).any(axis=1)

    def edge_cases(self, effort):
        """A 1 stands in each place in turn, among zeros and among values of -1."""
        fmt, is_one = self.op.source, np.eye(LENGTH, dtype=bool)
        rows = [np.where(is_one, fmt.one, other) for other in (0, fmt.sign_bit | fmt.one)]
        return EdgeCases(Batch(self.op.inputs, (np.vstack(rows).astype(np.uint64),)))

    def plan(self, effort):
        count = 1 << 12 if effort.depth == "quick" else 1 << 20
        rows = Numbered(SWEEP, partial(random_rows, self.op, effort.seed), 0, count, LENGTH)
        return Plan((rows,), "a sample: a 1 in each place, and random rows")

    def checkers(self):
        return [MaxChecker(self)]


SPECS = [RowMax]
