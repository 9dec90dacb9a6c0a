"""Groups with their results, as numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from halfcheck._core.arrays import Indices, Results
from halfcheck._core.batch import Batch, Sample, Selection
from halfcheck._core.formats import F32, FloatFormat
from halfcheck._core.random import keys_of, random_words
from halfcheck._operations.floats.reals import Reals, values_of
from halfcheck._operations.quantize.groups.codebooks import Codebook, codebook


@dataclass(frozen=True)
class Groups:
    """`bits` and `codes` have a row for each group, and the other arrays an entry."""

    source: FloatFormat
    book: Codebook
    bits: Results
    scales: Reals
    zero_points: Reals
    codes: Results

    @classmethod
    def of(cls, sample: Sample) -> "Groups":
        (x,), (*floats, codes) = sample.inputs.operands, sample.outputs.arrays
        assert isinstance(x.format, FloatFormat)
        scales, *others = (values_of(F32, each) for each in floats)
        zero_points = others[0] if others else np.zeros(len(scales))
        book = codebook(sample.outputs.operands[-1].format)
        return cls(x.format, book, sample.inputs.arrays[0], scales, zero_points, codes)

    def __len__(self) -> int:
        return len(self.scales)

    def __getitem__(self, chosen: Selection) -> "Groups":
        arrays = self.bits, self.scales, self.zero_points, self.codes
        return Groups(self.source, self.book, *(each[chosen] for each in arrays))

    def distinct(self) -> tuple["Groups", Indices]:
        """Return each different group once, and the index among those of each of these."""
        weights = random_words(0, 30, self.bits.shape[1]) | np.uint64(1)
        rows = [each.astype(np.uint64) @ weights for each in (self.bits, self.codes)]
        floats = [each.view(np.uint64) for each in (self.scales, self.zero_points)]
        keys = keys_of(np.stack([*rows, *floats]))
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        return self[firsts], places

    @cached_property
    def x(self) -> Reals:
        return values_of(self.source, self.bits)

    @cached_property
    def levels(self) -> Reals:
        return self.book.values.take(self.codes.astype(np.uint8))

    @cached_property
    def decoded(self) -> Reals:
        with np.errstate(all="ignore"):
            return (self.levels - self.zero_points[:, None]) * self.scales[:, None]

    @cached_property
    def errors(self) -> Reals:
        with np.errstate(all="ignore"):
            return np.asarray(abs(self.decoded - self.x))

    @cached_property
    def ends(self) -> "Ends":
        return Ends(self.x.min(axis=1), self.x.max(axis=1))


@dataclass(frozen=True)
class Ends:
    """The least and the greatest element of each group."""

    low: Reals
    high: Reals

    @cached_property
    def amax(self) -> Reals:
        return np.asarray(np.maximum(-self.low, self.high))

    def span(self, with_zero: bool) -> Reals:
        if with_zero:
            return np.asarray(np.maximum(self.high, 0) - np.minimum(self.low, 0))
        return self.high - self.low


def largest_magnitudes(inputs: Batch) -> Reals:
    """It is NaN for a group that holds one."""
    fmt = inputs.operands[0].format
    return values_of(fmt, (inputs.arrays[0] & (fmt.sign_bit - 1)).max(axis=1, initial=0))
