"""The inputs that a stochastic rounder is tried on."""

import numpy as np

from halfcheck._core.arrays import Cases, Words
from halfcheck._core.formats import FloatFormat
from halfcheck._core.ops import Op
from halfcheck._core.random import ascending, random_words
from halfcheck._operations.arithmetic.cases import nearest, reals

_SHARES = (1 / 2, 1 / 4, 3 / 4, 1 / 8, 7 / 8, 0.3, 0.618, 1 / 32, 31 / 32)


def with_draws(op: Op, inputs: Words, bits: int, seed: int) -> Cases:
    """Each input with the least r, the greatest and a random one; or, with no r, as it is."""
    if not bits:
        return inputs[None]
    top = (1 << bits) - 1
    draws = [inputs & 0, inputs & 0 | top, random_words(seed, 20, len(inputs)) & top]
    cases = np.stack([np.tile(inputs, 3), np.concatenate(draws)])
    return np.ascontiguousarray(cases[:, ascending(cases)])


def probes(op: Op, bits: int, seed: int, extra: int) -> Words:
    """Inputs between neighbours, those that tell most first: near 1, then where rounders fail."""
    fmt = op.result
    assert isinstance(fmt, FloatFormat)
    fraction, sub = fmt.hidden_bit - 1, fmt.min_normal
    places = [fmt.one, fmt.one | fraction, sub // 2, 0, sub - 1, sub, fmt.max_finite - 1]
    places += [fmt.one - 1, fmt.one + 1, 1, 2 * sub - 1]
    inner = np.array([code for code in places if code < fmt.max_finite], np.uint64)
    shares = [*_SHARES]
    if bits:  # at and beside the ties of the dropped bits that r can't reach
        steps = np.array([0.5, 1.5, 0.25, 0.75, 1, 2.5]) / 2**bits
        shares[2:2] = [*(steps % 1), *((0.5 + steps[:4]) % 1)]
    codes, share = (each.ravel() for each in np.meshgrid(inner, shares, indexing="ij"))
    ranks = np.add.outer(np.arange(len(inner)), np.arange(len(shares))).ravel()
    chance = random_words(seed, 21, extra)
    order = np.argsort(np.append(ranks, 2 + np.arange(extra) / 3), kind="stable")
    codes = np.append(codes, chance % np.uint64(fmt.max_finite))[order]
    share = np.append(share, (chance >> np.uint64(40)) / 2**24)[order]
    low, high = reals(fmt, codes), reals(fmt, codes + 1)
    sizes = low + share * (high - low)
    signed = np.stack([sizes, -sizes if fmt.signed else sizes], axis=1).ravel()
    inputs = nearest(op.source, signed)
    return inputs[np.sort(np.unique(inputs, return_index=True)[1])]


def one_in_each_binade(op: Op) -> Words:
    """Halfway between two neighbours, the signs taking turns."""
    fmt = op.result
    assert isinstance(fmt, FloatFormat)
    codes = np.arange(0, fmt.max_finite, fmt.hidden_bit, dtype=np.uint64)
    sizes = (reals(fmt, codes) + reals(fmt, codes + 1)) / 2
    sizes[::2] *= -1 if fmt.signed else 1
    return nearest(op.source, sizes)
