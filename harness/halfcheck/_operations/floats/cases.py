"""The edge cases that any float operation has, packed into one word each, and the sweeps."""

from functools import cache

import numpy as np

from halfcheck._core.arrays import Words, pack
from halfcheck._core.formats import F32, Format, IntFormat
from halfcheck._core.inputs import EVERY_INPUT, Depth
from halfcheck._core.ops import Op
from halfcheck._core.random import Strata, distinct, random_words, spread, spread_between
from halfcheck._oracle.cases.parts import Block, Scatter
from halfcheck._oracle.cases.sweeps import Coverage, sample_of

_BUILT_CASES = 1 << 13
_ROW = 1 << 16


def beside(fmt: Format, codes: Words) -> Words:
    return np.stack([codes - 1, codes, codes + 1]) & fmt.mask


@cache
def special_values(fmt: Format) -> Words:
    """Return zeros, range ends, small whole numbers, infinities and NaNs, in both signs."""
    single_bits = np.uint64(1) << np.arange(fmt.bits, dtype=np.uint64)
    if isinstance(fmt, IntFormat):
        return distinct(beside(fmt, single_bits), beside(fmt, 0 - single_bits))
    landmarks = [1, fmt.min_normal, fmt.one, fmt.max_finite, fmt.sign_bit - 2]
    landmarks += [fmt.one + halves * fmt.hidden_bit // 2 for halves in (-2, 1, 2, 3)]
    top = np.uint64(fmt.max_finite + 1)
    codes = distinct(
        beside(fmt, np.array([code % fmt.sign_bit for code in landmarks], np.uint64)),
        beside(fmt, np.array([top | fmt.quiet_bit])),
        top | single_bits[: fmt.fraction_bits],
    )
    return distinct(codes & (fmt.sign_bit - 1), (codes | fmt.sign_bit) & fmt.mask)


def random_operands(fmt: Format, seed: int) -> list[Words]:
    return [random_words(seed, stream, _BUILT_CASES) & fmt.mask for stream in (1, 2, 3)]


def special_pairs(op: Op, seed: int) -> Words:
    """Pair special values with each other and with random ones, and add near cancellations."""
    fmt, (a, b, _) = op.source, random_operands(op.source, seed)
    special = special_values(fmt)
    any_special = np.resize(special, len(a))
    built = [list(np.meshgrid(special, special)), [a, any_special], [any_special, b]]
    built += [[a, beside(fmt, a)], [a, beside(fmt, a ^ fmt.sign_bit)]]
    return distinct(*(pack(op, operands) for operands in built))


def random_cases(cuts: list[int], seed: int, count: int) -> Words:
    """Draw equally many cases between each two cuts, or every case if `count` covers them."""
    strata = spread_between(cuts, count) if count < cuts[-1] else [Strata(0, cuts[-1])]
    return distinct(*(each.values(seed) for each in strata))


def coverage(op: Op, depth: Depth, slow: bool, cuts: list[int]) -> Coverage:
    if depth == "quick":
        return Coverage((), "a sample: boundaries, special values and random cases")
    sample = sample_of("boundaries, special values", slow)
    if op.arity == 1 and op.input_bits == 32 and not slow and (op.source == F32 or depth == "full"):
        return Coverage((Block(None, ((0, 1 << 32),)),), EVERY_INPUT, exhaustive=True)
    if op.arity == 2 and op.input_bits == 32:
        if depth == "full":
            return Coverage((Block(Strata(0, _ROW), ((0, _ROW),)),), EVERY_INPUT, exhaustive=True)
        rows = spread(0, _ROW - 1, 32 if slow else 1024)
        return Coverage(
            (Block(rows, ((0, _ROW),)),), f"{sample}every b for {rows.count:,} values of a"
        )
    if depth == "full" and op.input_bits <= 32:
        return Coverage((Scatter(Strata(0, 1 << op.input_bits)),), EVERY_INPUT, exhaustive=True)
    count = 1 << (26 if depth == "full" else 19 if slow else 22)
    parts = tuple(map(Scatter, spread_between(cuts, count)))
    return Coverage(parts, f"{sample}random cases")
