"""The cases whose results lie at rounding boundaries, packed into one word each."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Words, pack
from halfcheck._core.formats import F64, FloatFormat, Format
from halfcheck._core.ops import Op
from halfcheck._core.random import distinct, random_words
from halfcheck._operations.arithmetic.arrays import convert
from halfcheck._operations.floats.cases import (
    beside,
    random_operands,
    special_pairs,
    special_values,
)

Reals = NDArray[np.float64]


def reals(fmt: Format, codes: Words) -> Reals:
    return convert(fmt, F64, codes).view(np.float64)


def nearest(fmt: Format, values: Reals) -> Words:
    return convert(F64, fmt, values.view(np.uint64))


@cache
def boundaries(fmt: FloatFormat) -> Reals:
    """Return every magnitude of the format and every midpoint, up to where overflow starts."""
    values = reals(fmt, np.arange(fmt.max_finite + 1, dtype=np.uint64))
    values = np.append(values, values[-1] + 2.0 ** (fmt.max_exponent - fmt.fraction_bits))
    return np.sort(np.concatenate([values, (values[1:] + values[:-1]) / 2]))


def boundary_cases(op: Op, seed: int) -> Words:
    if op.arity == 1:
        return _edge_inputs(op, seed)
    fmt, (a, b, c) = op.source, random_operands(op.source, seed)
    assert isinstance(fmt, FloatFormat)
    if op.arity == 2:
        near = _pairs_near_boundaries(op.kind, fmt, a, b)
        return distinct(special_pairs(op, seed), *(pack(op, operands) for operands in near))
    special = special_values(fmt)
    special = special[np.isin(special % fmt.sign_bit, _few_magnitudes(fmt))]
    any_special = np.resize(special, len(a))
    built = [list(np.meshgrid(special, special, special)), [any_special, b, c], [a, b, any_special]]
    built += _fused_near_boundaries(fmt, a, b, c)
    return distinct(*(pack(op, operands) for operands in built))


def _few_magnitudes(fmt: FloatFormat) -> list[int]:
    top = fmt.max_finite + 1
    return [0, 1, fmt.min_normal, fmt.one, fmt.one + 1, top - 1, top, top + 1, top | fmt.quiet_bit]


def _edge_inputs(op: Op, seed: int) -> Words:
    source, result = op.source, op.result
    assert isinstance(result, FloatFormat)
    powers = np.ldexp(1.0, np.arange(-1074, 1024))
    edges = np.concatenate([boundaries(result), powers, powers[1:-1] * 1.5])
    centres = distinct(nearest(source, np.concatenate([edges, -edges])))
    # One stray bit, at a random depth below a boundary, is what a lost sticky bit drops.
    depth = source.fraction_bits if isinstance(source, FloatFormat) else source.bits
    choices = max(depth - result.fraction_bits - 1, 1)
    repeated = np.tile(centres, max(1, (1 << 16) // len(centres)))
    chance = random_words(seed, 0, len(repeated))
    stray = np.uint64(1) << (chance >> 8) % choices
    strays = np.where(chance & 1, repeated + stray, repeated - stray) & source.mask
    return distinct(beside(source, centres), strays, special_values(source))


def _boundary_near(fmt: FloatFormat, codes: Words, steps: Words) -> Reals:
    """Return a boundary within a few units of each value, with its sign."""
    edges = boundaries(fmt)
    index = 2 * (codes % fmt.sign_bit).astype(np.int64) + (steps % 7).astype(np.int64) - 3
    return np.where(codes & fmt.sign_bit, -1.0, 1.0) * edges[np.clip(index, 1, len(edges) - 1)]


@np.errstate(all="ignore")
def _pairs_near_boundaries(kind: str, fmt: FloatFormat, a: Words, b: Words) -> list[list[Words]]:
    """Make pairs by picking a and a boundary, and solving for the b that comes closest."""
    x, built = reals(fmt, a), []
    ends = np.array([0, fmt.min_normal, fmt.max_finite], np.uint64)[np.arange(len(a)) % 3]
    for target in (_boundary_near(fmt, near, b >> 1) for near in (a, b, ends | b & fmt.sign_bit)):
        y = {"add": target - x, "sub": x - target, "mul": target / x, "div": x / target}[kind]
        built.append([a, beside(fmt, nearest(fmt, np.where(np.isnan(y), 1.0, y)))])
    # Short significands give exact ties.
    return [*built, [a, b & ~np.uint64((fmt.min_normal - 1) >> 2)]]


@np.errstate(all="ignore")
def _fused_near_boundaries(fmt: FloatFormat, a: Words, b: Words, c: Words) -> list[list[Words]]:
    """Make triples on which rounding a * b + c twice changes the result."""
    x, z = reals(fmt, a), reals(fmt, c)
    y = (_boundary_near(fmt, c, b) - z) / x
    solved = beside(fmt, nearest(fmt, np.where(np.isnan(y), 1.0, y)))
    short = b & ~np.uint64((fmt.min_normal - 1) >> 2)
    tiny = c & (fmt.sign_bit | 2 * fmt.min_normal - 1)
    product = -x * reals(fmt, b)
    cancelling = beside(fmt, nearest(fmt, np.where(np.isnan(product), 1.0, product)))
    return [[a, solved, c], [a, short, tiny], [a, b, cancelling]]


def sampling_cuts(op: Op) -> list[int]:
    """Cut the packed cases so that results within the format's range get a fair share."""
    cuts = {0, 1 << op.input_bits}
    if op.arity == 1 and isinstance(op.result, FloatFormat):
        edges = boundaries(op.result)
        ends = np.array([edges[1] / 4, edges[-1] * 4])
        cuts.update(nearest(op.source, np.concatenate([ends, -ends])).tolist())
    return sorted(cuts)
