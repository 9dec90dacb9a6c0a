"""The inputs of a kernel. A case is one call, and all its rows are of one kind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from math import prod
from typing import Self

import numpy as np

from halfcheck._core.arrays import Results
from halfcheck._core.batch import Batch
from halfcheck._core.claim_values import RealRanges
from halfcheck._core.formats import FloatFormat, Format
from halfcheck._core.inputs import InputSet, share_of
from halfcheck._core.ops import Op
from halfcheck._core.random import random_words
from halfcheck._operations.floats.reals import Reals, codes_of, is_within, largest, unit, values_of
from halfcheck._operations.kernels.built_in import kernel_of
from halfcheck._operations.kernels.formula import Kernel

CASES_PER_SHAPE = 1 << 12  # A case's id is its shape's index times this, plus its number.
_VALUES_IN_A_ROUND = 1 << 22
Shape = tuple[int, ...]


class Draw:
    """Makes the random values of one case."""

    def __init__(self, fmt: Format, seed: int, case_id: int) -> None:
        self.format, self._seed, self._stream = fmt, seed, case_id << 6
        # The squares of these still add up within float32, as right code needs them to.
        self.large = min(0.92 * largest(fmt), 1e15)
        self.small = max(2.0 ** (getattr(fmt, "min_exponent", 0) - 6), 1e-15)

    def _parts(self, shape: Shape) -> Results:
        self._stream += 1
        words = random_words(self._seed, self._stream, prod(shape))
        return words.astype("<u8").view("<u2").reshape(*shape, 4)

    def uniform(self, shape: Shape) -> Reals:
        parts = self._parts(shape)
        return np.asarray((parts[..., 0] + parts[..., 1] / 2**16) / 2**16)

    def normal(self, shape: Shape) -> Reals:
        """A sum of four uniform values is near enough, and the same on every machine."""
        parts = self._parts(shape)
        total = 1.0 * parts[..., 0] + parts[..., 1] + parts[..., 2] + parts[..., 3]
        return np.asarray((total / 2**16 - 2) * 3**0.5)

    def signs(self, shape: Shape) -> Reals:
        return np.where(self.uniform(shape) < 0.5, -1.0, 1.0)

    def by_row(self, shape: Shape) -> Reals:
        """Make constant rows, of values from 1/2 to 1."""
        return np.broadcast_to(0.5 + self.uniform((*shape[:-1], 1)) / 2, shape)


Rows = Callable[[Draw, Shape], Reals]


def _normal(scale: float, offset: float = 0) -> Rows:
    return lambda draw, shape: offset + scale * draw.normal(shape)


def _ramp(start: float, stop: float) -> Rows:
    return lambda draw, shape: np.linspace(start, stop, shape[-1]) * draw.by_row(shape)


def _with_outlier(place: Callable[[Draw, Shape], Reals | float], size: float, noise: float) -> Rows:
    def rows(draw: Draw, shape: Shape) -> Reals:
        index = np.floor(place(draw, (*shape[:-1], 1)) * (shape[-1] - 1) + 0.5)
        is_outlier = np.arange(shape[-1]) == index
        return np.where(is_outlier, size * draw.by_row(shape), noise * draw.normal(shape))

    return rows


def _nearly_constant(draw: Draw, shape: Shape) -> Reals:
    level = 100 * draw.by_row(shape)
    step = unit(draw.format, level) if isinstance(draw.format, FloatFormat) else 1
    return np.asarray(level + step * (draw.uniform(shape) < 0.1))


def _small_integers(draw: Draw, shape: Shape) -> Reals:
    """None is zero, so a lost one shows. They are the steps of a walk that stays near zero."""
    longer = (*shape[:-1], shape[-1] + 1)
    walk = 2 * (draw.uniform(longer) < 0.5) + np.arange(longer[-1]) % 2
    return np.diff(walk).astype(np.float64)


def _mixed(draw: Draw, shape: Shape) -> Reals:
    """Neighbouring rows differ widely, which shows a maximum or a sum that they share."""
    row = np.arange(prod(shape[:-1])).reshape(*shape[:-1], 1) % 4
    return np.asarray(
        np.array([1, 50, 0.01, 1])[row] * draw.normal(shape) + np.array([0, 0, 0, -200])[row]
    )


def _masked(is_masked: Callable[[Draw, Shape], Results]) -> Rows:
    def rows(draw: Draw, shape: Shape) -> Reals:
        mask = np.broadcast_to(is_masked(draw, shape), shape)
        return np.where(mask & ~mask.all(axis=-1, keepdims=True), -np.inf, draw.normal(shape))

    return rows


# The order is part of the cases' identity, and the first kind is the easy one.
_KINDS: dict[str, Rows] = {
    "normal": _normal(1),
    "positive": lambda draw, shape: draw.uniform(shape),
    "small integers": _small_integers,
    "ones": lambda draw, shape: np.ones(shape),
    "zeros": lambda draw, shape: np.zeros(shape),
    "constant": lambda draw, shape: draw.by_row(shape) / 3,
    "tiny": _normal(1e-3),
    "tiniest": lambda draw, shape: draw.small * draw.normal(shape),
    "wide": _normal(5),
    "huge": _normal(300),
    "hugest": lambda draw, shape: draw.large * (2 * draw.uniform(shape) - 1),
    "offset 20": _normal(1, 20),
    "offset 1000": _normal(4, 1000),
    "offset -120": _normal(2, -120),
    "offset -30000": _normal(100, -30000),
    "nearly constant": _nearly_constant,
    "rising": _ramp(-20, 20),
    "falling": _ramp(20, -20),
    "first stands out": _with_outlier(lambda draw, shape: 0.0, 10, 0.01),
    "last stands out": _with_outlier(lambda draw, shape: 1.0, 250, 0.01),
    "one stands out": _with_outlier(Draw.uniform, 250, 1),
    "last is huge": _with_outlier(lambda draw, shape: 1.0, 50000, 1),
    "mixed rows": _mixed,
}
_MASKED: dict[str, Rows] = {
    "start masked": _masked(lambda draw, shape: np.arange(shape[-1]) < shape[-1] // 2),
    "end masked": _masked(lambda draw, shape: np.arange(shape[-1]) >= shape[-1] // 2),
    "half masked": _masked(lambda draw, shape: draw.uniform(shape) < 0.5),
}
# In a matrix product, the other operands are of the same kind too, so that no terms cancel.
_SHARED = ("normal", "positive", "ones", "constant", "tiny", "wide")


def takes_masks(kernel: Kernel) -> bool:
    """Whether it adds up exponentials of its first operand, so that minus infinity is a mask."""
    first = next(iter(kernel.operands))
    terms = (step.arguments[0] for step in kernel.root.reductions if step.kind == "sum")
    return not kernel.contracted and any(x.kind == "exp" and first in x.operands for x in terms)


def kinds_of(kernel: Kernel) -> dict[str, Rows]:
    return _KINDS | _MASKED if takes_masks(kernel) else _KINDS


def calls_in_a_round(op: Op, shape_index: int) -> int:
    """A large shape gets only some of the kinds, unless it is the first."""
    kernel = kernel_of(op)
    affordable = max(_VALUES_IN_A_ROUND // kernel.values(op.sizes), 2)
    return min(affordable, len(kinds_of(kernel))) if shape_index else len(kinds_of(kernel))


def kind_of(op: Op, case_id: int) -> int:
    """Each round starts with the easy kind. The others go on from one shape to the next."""
    (shape, number), kinds = divmod(case_id, CASES_PER_SHAPE), len(kinds_of(kernel_of(op)))
    count = calls_in_a_round(op, shape)
    rounds, place = divmod(number, count)
    return 1 + ((shape + rounds) * (count - 1) + place - 1) % (kinds - 1) if place else 0


def _of_rows(kernel: Kernel, kind: str, draw: Draw, shapes: list[Shape]) -> list[Reals]:
    """The other operands are weights, of either sign and never near zero."""
    first, *others = shapes
    weights = [(0.5 + draw.uniform(shape)) * draw.signs(shape) for shape in others]
    if kind in ("wide", "huge", "tiny", "mixed rows"):
        pairs = zip(others, weights, strict=True)
        weights = [_KINDS[kind](draw, shape) if shape == first else own for shape, own in pairs]
    return [kinds_of(kernel)[kind](draw, first), *weights]


def _of_product(kind: str, draw: Draw, shapes: list[Shape]) -> list[Reals]:
    first = _KINDS[kind](draw, shapes[0])
    if not isinstance(draw.format, FloatFormat):  # Integers must reach both ends of their range.
        factor = 1 if kind == "small integers" else -128
        return [factor * _KINDS[kind](draw, shape) for shape in shapes]
    if kind in _SHARED:
        return [first, *(_KINDS[kind](draw, shape) for shape in shapes[1:])]
    if kind == "small integers":
        columns = (draw.signs((*shape[:-2], 1, shape[-1])) for shape in shapes[1:])
        return [first, *map(np.broadcast_to, columns, shapes[1:])]
    # Large rows meet small columns, so that the results stay finite.
    scale = min(1, 1e4 / max(abs(first).sum(axis=-1).max(), 1))
    return [first, *(scale * draw.normal(shape) for shape in shapes[1:])]


def _of_attention(kind: str, draw: Draw, shapes: list[Shape]) -> list[Reals]:
    """Mostly, the keys are made so that each query's scores are a row of this kind."""
    queries, keys, *others = shapes
    if kind in (*_SHARED, "small integers") or queries[-1] != keys[-1]:
        return [_KINDS[kind](draw, shape) for shape in shapes]
    if kind == "hugest":
        return [
            draw.normal(queries) / 4,
            draw.normal(keys),
            *(draw.large * draw.uniform(x) for x in others),
        ]
    direction = draw.signs((queries[-1],))
    scores = _KINDS[kind](draw, keys[:-1])[..., None]
    return [
        direction * (1 + draw.normal(queries) / 8),
        direction * scores / queries[-1] ** 0.5,
        *(draw.normal(shape) + 0.5 for shape in others),
    ]


def _within(fmt: Format, ranges: RealRanges, codes: Results) -> Results:
    """Move each value that lies outside the ranges to their nearest end."""
    ends = np.array(ranges).ravel()
    near = codes_of(fmt, np.clip(ends, -largest(fmt), largest(fmt))).astype(np.int64)
    candidates = np.clip(np.concatenate([near - 1, near, near + 1]), 0, fmt.mask)
    candidates = candidates[is_within(ranges, values_of(fmt, candidates))]
    candidates = candidates[np.isfinite(values_of(fmt, candidates))]
    if not len(candidates):
        return codes
    values = np.nan_to_num(values_of(fmt, codes), neginf=-largest(fmt))
    nearest = np.argmin(abs(values[..., None] - values_of(fmt, candidates)), axis=-1)
    is_kept = is_within(ranges, values_of(fmt, codes))
    return np.where(is_kept, codes, candidates[nearest].astype(codes.dtype))


@dataclass(frozen=True)
class CallsAtShape(InputSet):
    """The calls with the ids from `start` to before `stop`, all at the operation's shape."""

    op: Op
    seed: int
    start: int
    stop: int
    ranges: RealRanges = ()
    constants: Mapping[str, float] = field(default_factory=dict)  # These operands have one value.

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def _values(self) -> int:
        return kernel_of(self.op).values(self.op.sizes)

    @property
    def nanoseconds(self) -> int:
        return 1_000_000 + 500 * self._values + 5 * prod(self.op.sizes.values())

    def task_sizes(self, on_gpu: bool) -> tuple[int, int]:
        size = max((1 << 20) // self._values, 1)
        return size, size

    def piece(self, index: int, pieces: int) -> Self:
        start, stop = share_of(self.size, index, pieces)
        return replace(self, start=self.start + start, stop=self.start + stop)

    def batch(self) -> Batch:
        ids = np.arange(self.start, self.stop)
        arrays = zip(*map(self._case, ids.tolist()), strict=True)
        return Batch(self.op.inputs, tuple(map(np.stack, arrays)), ids)

    def _case(self, case_id: int) -> list[Results]:
        kernel, fmt = kernel_of(self.op), self.op.source
        kinds, shapes = list(kinds_of(kernel)), [operand.shape for operand in self.op.inputs]
        kind, draw = kinds[kind_of(self.op, case_id)], Draw(fmt, self.seed, case_id)
        if len(kernel.contracted) > 1 and len(shapes) > 2:
            values = _of_attention(kind, draw, shapes)
        elif kernel.contracted:
            values = _of_product(kind, draw, shapes)
        else:
            values = _of_rows(kernel, kind, draw, shapes)
        codes = [codes_of(fmt, each) for each in values]
        if self.ranges:
            codes = [_within(fmt, self.ranges, each) for each in codes]
        return [
            codes_of(fmt, np.full(x.shape, self.constants[x.name]))
            if x.name in self.constants
            else own
            for x, own in zip(self.op.inputs, codes, strict=True)
        ]
