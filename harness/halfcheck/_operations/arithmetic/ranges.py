"""The whole answer of a conversion from float32, as a short list of ranges."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from halfcheck._core.arrays import Words
from halfcheck._core.encoding import IEEE, Encoding
from halfcheck._core.formats import F32, F64, FloatFormat
from halfcheck._core.numbers import Number, decode, encode
from halfcheck._core.ops import Op
from halfcheck._core.random import distinct
from halfcheck._operations.arithmetic.arrays import convert
from halfcheck._operations.arithmetic.reference import compute


class Range(NamedTuple):
    first: int
    last: int
    bits: int
    specified: bool


def ranges(op: Op, rules: Encoding) -> list[Range]:
    """Return ascending ranges of equal result that cover all 2**32 inputs."""
    assert op.source == F32 and isinstance(op.result, FloatFormat)
    magnitudes = {edge + step for edge in _edges(op.result) for step in (0, 1)}
    starts = sorted(sign + m for sign in (0, F32.sign_bit) for m in magnitudes)
    found: list[Range] = []
    for first, following in zip(starts, [*starts[1:], 1 << 32], strict=True):
        bits, _, specified = compute(op, [first], rules)
        if found and found[-1][2:] == (bits, specified):
            first = found.pop().first
        found.append(Range(first, following - 1, bits, specified))
    return found


def _edges(fmt: FloatFormat) -> Iterator[int]:
    """Yield the float32 magnitudes at which, or just after which, the result can change."""
    smallest = decode(fmt, 1)
    for code in range(fmt.max_finite + 1):
        binade = max(code >> fmt.fraction_bits, 1) - 1
        units = code - (binade << fmt.fraction_bits)
        # Three quarters is where tininess after rounding changes, below the smallest normal.
        for quarters in (0, 2, 3, 4) if code == fmt.min_normal - 1 else (0, 2, 4):
            top = smallest.top * (4 * units + quarters) << binade
            yield encode(F32, Number(False, top, 4 * smallest.bottom), IEEE).bits
    yield F32.min_normal
    payload_step = 1 << (F32.fraction_bits - fmt.fraction_bits)
    yield from range(F32.max_finite + 1, F32.sign_bit, payload_step)


def normal_edges(op: Op) -> Words:
    """Return the inputs at the ends of the normal ranges, where the ways to flush differ."""
    fmt = op.result
    assert isinstance(fmt, FloatFormat)
    tiny = np.ldexp(4.0 * fmt.min_normal - np.arange(5), fmt.min_exponent - fmt.fraction_bits - 2)
    ends = np.array([0, F32.min_normal, F32.max_finite + 1], np.uint64)
    edges = distinct(ends, convert(F64, F32, tiny.view(np.uint64)))
    return distinct(*(edges + sign + step for sign in (0, F32.sign_bit) for step in (0, 1)))
