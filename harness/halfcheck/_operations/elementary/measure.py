"""How far a function's results are from the exact ones."""

from decimal import ROUND_CEILING, Context
from functools import cached_property
from typing import NamedTuple

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Results
from halfcheck._core.encoding import Flush
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.cases import Reals, reals
from halfcheck._operations.elementary.reference import format_of
from halfcheck._operations.elementary.rules import FunctionRules
from halfcheck._operations.elementary.table import Mark, table_of
from halfcheck._oracle.arrays import compute, matches

_BANDS = 128


class Accuracy(NamedTuple):
    max_ulp: float
    at: int | None  # This is the input with the largest error.
    misrounded: int
    oddities: dict[str, int]


class Errors:
    """The errors of a function's results, as arrays with one element for each case."""

    @np.errstate(all="ignore")
    def __init__(self, op: Op, rules: FunctionRules, cases: Cases, got: Results) -> None:
        fmt, entries = format_of(op), table_of(op)[cases[0]]
        self._op, self._rules, self._cases, self._got = op, rules, cases, got
        self._expected, self._specified = compute(op, rules, cases)
        self._either_zero = entries["marks"] & Mark.EITHER_ZERO > 0
        self.x, self.came, self.expected = (
            reals(fmt, c & fmt.mask) for c in (cases[0], got, self._expected)
        )
        ends = np.array([fmt.max_finite, fmt.max_finite - 1], np.uint64)
        largest, below = reals(fmt, ends)
        clamped = np.clip(entries["value"], -largest, largest)
        self.exact: Reals = np.where(np.isfinite(self.expected), clamped, entries["value"])
        binade = np.where(self.exact == 0, fmt.min_exponent, np.frexp(self.exact)[1] - 1)
        self.unit: Reals = np.ldexp(1.0, np.maximum(binade, fmt.min_exponent) - fmt.fraction_bits)
        self.absolute: Reals = np.abs(self.came - self.exact)
        self.units: Reals = self.absolute / self.unit
        self._normal = 2.0**fmt.min_exponent
        in_range = np.abs(self.exact) < 2 * largest - below
        self.measured: Mask = self._specified & in_range & np.isfinite(self.came) & ~self._excused

    @cached_property
    def _excused(self) -> Mask:
        """Mark the results that only the claimed flushing allows."""
        rules, both = self._rules, (self._cases, self._got)
        keeping = rules.changed(flush_inputs=False, flush_results=Flush.NEVER)
        if keeping == rules:
            return np.zeros(len(self._got), np.bool_)
        return matches(self._op, rules, *both) & ~matches(self._op, keeping, *both)

    def worst(self, among: Mask | bool = True) -> int | None:
        """Return the index of the largest error."""
        some = self.measured & among
        return int(np.argmax(np.where(some, self.units, -1))) if some.any() else None

    @np.errstate(all="ignore")
    def accuracy(self) -> Accuracy:
        came, expected, at = self.came, self.expected, self.worst()
        same = (self._got == self._expected) | np.isnan(came) & np.isnan(expected)
        same |= self._either_zero & (came == 0) & (expected == 0)
        if self._rules.flush_inputs or self._rules.flush_results != Flush.NEVER:
            keeping = self._rules.changed(flush_inputs=False, flush_results=Flush.NEVER)
            same |= self._got == compute(self._op, keeping, self._cases)[0]
        odd = self._specified & ~same
        from_finite = odd & np.isfinite(self.x)
        kinds = {
            "spurious-nan": from_finite & np.isnan(came),
            "spurious-infinity": from_finite & np.isinf(came) & np.isfinite(expected),
            "wrong-sign": odd & (np.sign(came) * np.sign(self.exact) < 0),
            "flushed-subnormal": odd
            & (came == 0)
            & (expected != 0)
            & (np.abs(expected) < self._normal),
        }
        counts = {name: int(np.count_nonzero(mask)) for name, mask in kinds.items()}
        return Accuracy(
            0.0 if at is None else float(self.units[at]),
            None if at is None else int(self._cases[0, at]),
            int(np.count_nonzero(odd)),
            counts | {"monotony-breaks": self._breaks()},
        )

    def _by_value(self) -> np.ndarray:
        usable = np.flatnonzero(self.measured & np.isfinite(self.x))
        return usable[np.argsort(self.x[usable], kind="stable")]

    def _breaks(self) -> int:
        """Count successive inputs between which the results and the function go opposite ways."""
        came, exact = (np.sign(np.diff(row[self._by_value()])) for row in (self.came, self.exact))
        return int(np.count_nonzero(came * exact < 0))

    def curve(self) -> list[tuple[int, float, float]]:
        """Return, for each band of inputs, the worst input, its error, and the allowed error."""
        rules, bands = self._rules, np.array_split(self._by_value(), _BANDS)
        worst = [band[np.argmax(self.units[band])] for band in bands if len(band)]
        allowed = np.maximum(rules.ulp, rules.abs_error / self.unit)
        return [
            (int(self._cases[0, i]), *(float(f"{row[i]:.4g}") for row in (self.units, allowed)))  # type: ignore[misc]
            for i in worst
        ]


def just_above(error: float) -> float:
    """Round an error up to a bound of three significant digits."""
    return float(Context(prec=3, rounding=ROUND_CEILING).create_decimal(error * (1 + 1e-12)))


def in_units(error: float) -> str:
    text = f"{error:,.5g}"
    if text == "1":
        return "1 unit" if error == 1 else "about 1 unit"
    return f"{text} units"
