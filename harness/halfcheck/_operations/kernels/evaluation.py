"""Evaluating a formula under a model, step by step."""

import operator
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from halfcheck._core.formats import FORMATS, FloatFormat, Format
from halfcheck._operations.floats.reals import largest
from halfcheck._operations.kernels.formula import ONE, Kernel, Step, steps_of
from halfcheck._operations.kernels.intervals import Arithmetic, Array, Interval, Precision
from halfcheck._operations.kernels.model import Model


def _precision(name: str) -> Precision:
    fmt = FORMATS.get(name)
    return Precision.of(fmt) if isinstance(fmt, FloatFormat) else Precision()


@np.errstate(all="ignore")
def evaluate(
    kernel: Kernel, model: Model, fmt: Format, operands: Mapping[str, Array], xp: Any = np
) -> Interval:
    """Give the results of one call before their last rounding. Reduced axes keep a size of 1."""
    return _Evaluation(kernel, model, fmt, operands, xp).results()


class _Evaluation:
    def __init__(
        self, kernel: Kernel, model: Model, fmt: Format, operands: Mapping[str, Array], xp: Any
    ) -> None:
        self._model, self._format, self._operands, self._xp = model, fmt, operands, xp
        self._root = steps_of(kernel, model.formula)
        self._sizes = {ONE: 1}
        for name, axes in kernel.operands.items():
            self._sizes |= zip(axes, operands[name].shape, strict=True)
        self._math = Arithmetic(xp, _precision(model.intermediate), _precision(model.accumulator))

    def results(self) -> Interval:
        root, found = self._root, dict[Step, Interval]()
        uses = Counter(argument for step in root.walk() for argument in step.arguments)
        for step in root.walk():
            found[step] = self._in_range(self._step(step, *(found[x] for x in step.arguments)))
            uses.subtract(step.arguments)
            found = {
                x: each for x, each in found.items() if uses[x] or x is root
            }  # To save memory.
        unpadded = tuple(slice(self._sizes[axis]) for axis in root.axes)
        return found[root].mapped(lambda each: each[unpadded])

    def _step(self, step: Step, *parts: Interval) -> Interval:
        math, xp, model = self._math, self._xp, self._model
        match step.kind:
            case "operand":
                return self._operand(step)
            case "number" | "eps" | "size":
                return self._constant(step)
            case "neg":
                return math.negated(*parts)
            case "abs":
                return math.magnitude(*parts)
            case "+":
                return math.add(*parts)
            case "*":
                return math.multiply(*parts)
            case "rcp":
                return math.reciprocal(*parts)
            case "power":
                return math.power(parts[0], step.number)
            case "minimum" | "maximum":
                return Interval(*map(getattr(xp, step.kind), *parts))
            case "if <" | "if <=":
                return math.choice(operator.lt if step.kind == "if <" else operator.le, *parts)
            case "T":
                return parts[0].mapped(lambda each: each.swapaxes(-1, -2))
            case "narrow":
                return math.rounded(parts[0], _precision(self._format.name))
            case "causal":
                return self._causal(*parts)
            case "max":
                found = math.maximum(self._kept(step, parts[0], -1))
                if model.masked_start:
                    start = parts[0].value[..., : model.masked_start]
                    is_masked = (start == -np.inf).all(axis=-1, keepdims=True)
                    return found.mapped(lambda each: xp.where(is_masked, np.nan, each))
                return found
            case "sum":
                return self._sum(step, self._kept(step, parts[0], -1))
            case "@":
                a, b = (self._for_matrix_unit(each) for each in parts)
                return self._sum(step, self._kept(step, a, -1), self._kept(step, b, -2))
        return math.function(step.kind, *parts)

    def _operand(self, step: Step) -> Interval:
        xp, fmt, values = self._xp, self._format, self._operands[step.name]
        if padding := self._model.padding:
            more = padding.size(self._sizes[padding.axis]) - self._sizes[padding.axis]
            values = xp.pad(values, [(0, more if x == padding.axis else 0) for x in step.axes])
        if self._model.flushes and isinstance(fmt, FloatFormat):
            flushed = xp.where(abs(values) < 2.0**fmt.min_exponent, 0, values)
            if (flushed != values).any():
                return Interval(values, xp.minimum(values, flushed), xp.maximum(values, flushed))
        return Interval.exactly(values)

    def _constant(self, step: Step) -> Interval:
        number, padding = (
            self._model.eps if step.kind == "eps" else step.number,
            self._model.padding,
        )
        if step.kind == "size":
            number = self._sizes[step.name]
            if padding and padding.is_in_size and padding.axis == step.name:
                number = padding.size(self._sizes[step.name])
        return self._math.rounded(Interval.exactly(self._xp.asarray(float(number))))

    def _causal(self, scores: Interval) -> Interval:
        xp, model, (rows, columns) = self._xp, self._model, scores.value.shape[-2:]
        is_seen = xp.arange(columns) <= xp.arange(rows)[:, None] + model.mask_shift
        fill = -np.inf if model.mask_value is None else model.mask_value
        return scores.mapped(lambda each: xp.where(is_seen, each, each + fill))

    def _sum(self, step: Step, *factors: Interval) -> Interval:
        """Add the values of one array, or the products of two."""
        math, xp, model = self._math, self._xp, self._model
        found = math.sum(*factors) if step.kind == "sum" else math.matrix_product(*factors)
        if model.wraps:
            return Interval.exactly((found.value + 2**15) % 2**16 - 2**15)
        # Whole numbers add exactly in any order. If steps follow, code may scale them first.
        is_whole = step is self._root and all(
            each.is_exact and (each.value == xp.rint(each.value)).all() for each in factors
        )
        if not (is_whole or model.range_of):
            return found
        sizes = [abs(each.value) for each in factors]
        size = sizes[0].sum(axis=-1, keepdims=True) if step.kind == "sum" else math.times(*sizes)
        if is_whole:
            is_exact = size * max(math.step.relative, math.accumulator.relative) <= 2
            found = found.mapped(lambda end: xp.where(is_exact, found.value, end))
        if model.range_of:  # A partial sum can overflow where the whole does not.
            may_overflow = (size + abs(found.value)) / 2 > largest(FORMATS[model.range_of])
            may_overflow &= size > abs(found.value) * (1 + 1e-9)
            return found._replace(high=xp.where(may_overflow, np.nan, found.high))
        return found

    # The rest is for models with faults.

    def _in_range(self, x: Interval) -> Interval:
        if not self._model.range_of:
            return x
        # Which steps are narrow is not known, so each one may overflow or not.
        top, where = largest(FORMATS[self._model.range_of]), self._xp.where
        if not (x.high > top).any() and not (x.low < -top).any():
            return x
        return Interval(
            x.value, where(x.low < -top, -np.inf, x.low), where(x.high > top, np.inf, x.high)
        )

    def _kept(self, step: Step, x: Interval, axis: int) -> Interval:
        cut = self._model.cut
        if not cut or self._root.reductions.index(step) not in self._model.cut_reductions:
            return x
        kept = cut.kept(x.value.shape[axis])
        index = (..., slice(kept.start, kept.stop), *([slice(None)] if axis == -2 else []))
        return x.mapped(lambda each: each[index])

    def _for_matrix_unit(self, x: Interval) -> Interval:
        """Round outward, since some units round to nearest and others truncate."""
        xp, bits = self._xp, self._model.matrix_bits
        if not bits:
            return x

        def rounded(end: Array, direction: Any) -> Array:
            fraction, exponent = xp.frexp(end)
            return xp.ldexp(direction(fraction * 2 ** (bits + 1)), exponent - bits - 1)

        low, high = rounded(x.low, xp.floor), rounded(x.high, xp.ceil)
        return x if (low == high).all() else Interval(x.value, low, high)
