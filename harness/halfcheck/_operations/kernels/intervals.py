"""Arithmetic on true values, each with the interval in which a computed one must lie.

It is done in float64, whose own errors are 2^29 times smaller than those of float32.
An end that is NaN, or infinite beside a finite value, means that nothing can be said.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

from halfcheck._core.formats import FloatFormat

Array = Any  # It is NumPy's or CuPy's, and holds float64.
# Vectorized libraries trade some accuracy for speed: that of torch's attention documents 20 units.
_OF_FUNCTIONS = 32 * 2.0**-23
_HUGE = 1e300
# BLAS shares out larger products among threads, which on busy cores takes a hundred times as long.
_ON_ONE_THREAD, _FEWEST_ROWS = 1 << 18, 4


class Interval(NamedTuple):
    value: Array
    low: Array
    high: Array

    @classmethod
    def exactly(cls, value: Array) -> "Interval":
        return cls(value, value, value)

    @property
    def is_exact(self) -> bool:
        return self.low is self.high

    @property
    def ends(self) -> tuple[Array, ...]:
        return (self.low,) if self.is_exact else (self.low, self.high)

    def mapped(self, change: Callable[[Array], Array]) -> "Interval":
        """Apply an exact change that keeps the order of values."""
        if self.is_exact:
            return Interval.exactly(change(self.value))
        return Interval(*map(change, self))


class Precision(NamedTuple):
    """One rounding errs by at most a whole unit, which allows for hardware that truncates."""

    relative: float = 0.0
    absolute: float = 0.0

    @classmethod
    def of(cls, fmt: FloatFormat) -> "Precision":
        """Formats with the range of float32 are often flushed to zero."""
        below = 0 if fmt.exponent_bits >= 8 else fmt.fraction_bits
        return cls(2.0**-fmt.fraction_bits, 2.0 ** (fmt.min_exponent - below))

    def repeated(self, times: int) -> "Precision":
        growth = math.expm1(min(times * math.log1p(self.relative), 10))
        return Precision(growth, times * self.absolute)


def _on_host(function: Callable[[float], float]) -> Callable[[Any, Array], Array]:
    each = np.vectorize(function, otypes=[np.float64])
    return lambda xp, x: each(x) if xp is np else xp.asarray(each(x.get()))


class _Function(NamedTuple):
    of: Callable[[Any, Array], Array]
    # Fast versions have an absolute error, which near a zero is far more than a relative one.
    errs_absolutely: bool = True


FUNCTIONS = {
    "exp": _Function(lambda xp, x: xp.exp(x), False),
    "exp2": _Function(lambda xp, x: xp.exp2(x), False),
    "exp10": _Function(lambda xp, x: 10.0**x, False),
    "expm1": _Function(lambda xp, x: xp.expm1(x)),
    "log": _Function(lambda xp, x: xp.log(x)),
    "log2": _Function(lambda xp, x: xp.log2(x)),
    "log10": _Function(lambda xp, x: xp.log10(x)),
    "log1p": _Function(lambda xp, x: xp.log1p(x)),
    "sqrt": _Function(lambda xp, x: xp.sqrt(x), False),
    "rsqrt": _Function(lambda xp, x: 1 / xp.sqrt(x), False),
    "sigmoid": _Function(lambda xp, x: 1 / (1 + xp.exp(-x)), False),
    "tanh": _Function(lambda xp, x: xp.tanh(x)),
    "sinh": _Function(lambda xp, x: xp.sinh(x)),
    "cosh": _Function(lambda xp, x: xp.cosh(x), False),
    "asinh": _Function(lambda xp, x: xp.arcsinh(x)),
    "atan": _Function(lambda xp, x: xp.arctan(x)),
    "sin": _Function(lambda xp, x: xp.sin(x)),
    "cos": _Function(lambda xp, x: xp.cos(x)),
    "erf": _Function(_on_host(math.erf)),
    "erfc": _Function(_on_host(math.erfc)),
}


@dataclass(frozen=True)
class Arithmetic:
    xp: Any
    step: Precision
    accumulator: Precision

    def _size(self, x: Array) -> Array:
        """An infinity is cut down, so that it stays itself when its error is taken off."""
        return self.xp.minimum(abs(x), _HUGE)

    def _error(self, size: Array, precision: Precision) -> Array:
        """No rounding errs by more than the value itself, so it never changes a sign."""
        return self.xp.minimum(size, precision.relative * size + precision.absolute)

    def rounded(self, x: Interval, precision: Precision | None = None) -> Interval:
        errors = [self._error(self._size(end), precision or self.step) for end in x.ends]
        return Interval(x.value, x.low - errors[0], x.high + errors[-1])

    def _hull(self, value: Array, ends: list[Array]) -> Interval:
        return Interval(value, reduce(self.xp.minimum, ends), reduce(self.xp.maximum, ends))

    def negated(self, x: Interval) -> Interval:
        return Interval.exactly(-x.value) if x.is_exact else Interval(-x.value, -x.high, -x.low)

    def magnitude(self, x: Interval) -> Interval:
        if x.is_exact:
            return x.mapped(abs)
        maximum = self.xp.maximum
        return Interval(abs(x.value), maximum(maximum(x.low, -x.high), 0), maximum(-x.low, x.high))

    def add(self, a: Interval, b: Interval) -> Interval:
        """The error is that of rounding each operand. So code may scale both before it adds, as a
        softmax does with log2(e), or add three terms in another order."""
        below = self._error(self._size(a.low) + self._size(b.low), self.step)
        above = self._error(self._size(a.high) + self._size(b.high), self.step)
        return Interval(a.value + b.value, a.low + b.low - below, a.high + b.high + above)

    def multiply(self, a: Interval, b: Interval) -> Interval:
        return self.rounded(self._hull(a.value * b.value, [x * y for x in a.ends for y in b.ends]))

    @property
    def _of_functions(self) -> Precision:
        return Precision(self.step.relative + _OF_FUNCTIONS, self.step.absolute)

    def reciprocal(self, x: Interval) -> Interval:
        where, may_be_zero = self.xp.where, (x.low <= 0) & (x.high >= 0)
        low, high = where(may_be_zero, np.nan, 1 / x.high), where(may_be_zero, np.nan, 1 / x.low)
        return self.rounded(Interval(1 / x.value, low, high), self._of_functions)

    def power(self, x: Interval, exponent: float) -> Interval:
        base = self.magnitude(x) if exponent % 2 == 0 else x
        each = self.step if exponent == 2 else self._of_functions.repeated(math.ceil(exponent))
        return self.rounded(base.mapped(lambda end: end**exponent), each)

    def function(self, name: str, x: Interval) -> Interval:
        """The argument is rounded too, since code scales it by a constant, such as log2(e)."""
        function = FUNCTIONS[name]
        x = self.rounded(self.magnitude(x) if name == "cosh" else x, self.step.repeated(2))
        value = function.of(self.xp, x.value)
        if name in ("sin", "cos"):  # They alone are not monotonic, and their slope is at most 1.
            found = Interval(value, value - (x.high - x.low), value + (x.high - x.low))
        else:
            found = self._hull(value, [function.of(self.xp, end) for end in x.ends])
        found = self.rounded(found, self._of_functions)
        if function.errs_absolutely:
            return Interval(value, found.low - _OF_FUNCTIONS, found.high + _OF_FUNCTIONS)
        return found

    def choice(self, test: Callable[[Array, Array], Array], *parts: Interval) -> Interval:
        """Where rounding can turn the test either way, both results are allowed."""
        (left, right, chosen, otherwise), where = parts, self.xp.where
        value = where(test(left.value, right.value), chosen.value, otherwise.value)
        surely, perhaps = test(left.high, right.low), test(left.low, right.high)
        ends = zip(chosen[1:], otherwise[1:], strict=True)
        found = self._hull(value, [where(x, a, b) for a, b in ends for x in (surely, perhaps)])
        is_unknown = self.xp.isnan(left.low) | self.xp.isnan(right.low)
        return found.mapped(lambda end: where(is_unknown, np.nan, end))

    def maximum(self, x: Interval) -> Interval:
        if not x.value.shape[-1]:
            return Interval.exactly(self.xp.full((*x.value.shape[:-1], 1), -np.inf))
        return x.mapped(lambda each: each.max(axis=-1, keepdims=True))

    def sum(self, x: Interval) -> Interval:
        """In any order, a term goes through at most as many roundings as there are terms."""

        def total(terms: Array) -> Array:
            return terms.sum(axis=-1, keepdims=True)

        growth = self.accumulator.repeated(x.value.shape[-1])
        errors = [self._error(total(self._size(end)), growth) for end in x.ends]
        found = total(x.value), total(x.low) - errors[0], total(x.high) + errors[-1]
        return self.rounded(Interval(*found))

    def matrix_product(self, a: Interval, b: Interval) -> Interval:
        times, count = self.times, a.value.shape[-1]
        value = middle = times(a.value, b.value)
        if a.is_exact and b.is_exact:
            size, spread = times(abs(a.value), abs(b.value)), 0.0
        else:
            middles = [(x.low + x.high) / 2 for x in (a, b)]
            size = times(self.magnitude(a).high, self.magnitude(b).high)
            middle, spread = times(*middles), abs(size - times(*map(abs, middles)))
        of_products = self._error(size, Precision(self.step.relative, count * self.step.absolute))
        of_sum = self._error(size + of_products, self.accumulator.repeated(count))
        error = spread + of_products + of_sum
        return self.rounded(Interval(value, middle - error, middle + error))

    def times(self, a: Array, b: Array) -> Array:
        if self.xp is np:
            rows = max(_ON_ONE_THREAD // max(b.shape[-2] * b.shape[-1], 1), 1)
            if rows < _FEWEST_ROWS or rows >= a.shape[-2]:
                return a @ b
            parts = [a[..., i : i + rows, :] @ b for i in range(0, a.shape[-2], rows)]
            return np.concatenate(parts, axis=-2)
        batch, (rows, count), columns = (
            np.broadcast_shapes(a.shape[:-2], b.shape[:-2]),
            a.shape[-2:],
            b.shape[-1],
        )
        a, b = (self.xp.broadcast_to(x, batch + x.shape[-2:]).copy() for x in (a, b))
        result = self.xp.empty((*batch, rows, columns))
        return _matrix_kernel(self.xp)(a, b, rows, count, columns, result)


@cache
def _matrix_kernel(cupy: Any) -> Any:
    """CuPy's own product needs cuBLAS, which halfcheck does not ask its users to install."""
    return cupy.ElementwiseKernel(
        "raw float64 a, raw float64 b, int64 rows, int64 count, int64 columns",
        "float64 y",
        """
        const long long row = i / columns, column = row / rows * count * columns + i % columns;
        y = 0;
        for (long long k = 0; k < count; k++) y += a[row * count + k] * b[column + k * columns];
        """,
        "halfcheck_matrix_product",
    )
