"""Which calls the code gets."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import Literal, get_args

import numpy as np

from halfcheck._core.arrays import Numbers, operand_type
from halfcheck._core.batch import Batch
from halfcheck._core.convention import Convention
from halfcheck._core.memory import BOUNDARY, Calls
from halfcheck._core.ops import Op
from halfcheck._core.random import random_words
from halfcheck._core.spec import Spec

_AROUND_VECTORS = [23, 24, 31, 32, 33, 47, 48, 63, 64, 65, 71, 95, 127, 128, 129, 255, 257]
# These are beyond where libraries split the work, and beyond 16 bits. Dealt out among up to 10
# threads, or in vectors, the first two leave the largest remainder, and the last the smallest.
_LONG = [5_039, 80_639, 65_537]
_AROUND_POWERS = [
    *((1 << power) + step for power in range(11, 18) for step in (-1, 1)),
    *((1 << 18) + 1, (1 << 19) - 1, 2520 * 420 - 1),
]
_TAIL_PAIRS = {"native": 3200, "python": 400, "process": 3200}
# For each cost of a call, these are the lengths, and how often each is tried with other cases.
_EFFORTS = {
    "native": ([*range(131), 255, 256, 257, 511, 513, 1023, 1024, 1031], 16),
    "python": ([*range(18), *_AROUND_VECTORS, 1024, 1031], 12),
    "process": ([0, 1, 3, 7, 15, 31, 63, 64, 127, 1023], 1),
}
_ROW_COUNTS = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 63, 65, 127, 129, 257, 1025, 4099]
_ROW_ROUNDS = 4
_MIXED = 1 << 17  # Code of any length gets so many values of the edge cases in a random order.
_STEPS = ((0, 0), (1, 1), (0, 1), (1, 0), (0, 0), (3, 6))  # These are elements past a boundary.

Spread = Literal[2, 4, 16, 25, 200]


class Variety:
    """Indices of cases by their kind, so that NaNs and ties meet every position alike."""

    def __init__(self, spec: Spec, inputs: Batch, seed: int) -> None:
        self.count, make = len(inputs), partial(_spreads, spec, inputs)
        # Each other seed would add to the cache without end.
        self._spreads = make() if seed else spec.remember(("variety", inputs.words), make)

    def spread(self, each: Spread) -> Numbers:
        """Pick so many of each kind, from its lowest to its highest."""
        return self._spreads[each]


def _spreads(spec: Spec, inputs: Batch) -> dict[int, Numbers]:
    kinds = spec.kinds(inputs)
    sizes = np.bincount(kinds)
    order = np.argsort(kinds.astype(np.min_scalar_type(len(sizes))), kind="stable")
    groups = np.split(order, np.cumsum(sizes[sizes > 0])[:-1])
    return {
        each: np.concatenate([x[np.linspace(0, len(x) - 1, each).astype(np.intp)] for x in groups])
        for each in get_args(Spread)
    }


@lru_cache(4)
def _permutation(seed: int, stream: int, count: int) -> Numbers:
    return np.argsort(random_words(seed, stream, count))


def within_type(convention: Convention, counts: list[int]) -> list[int]:
    """Keep the counts that the code's parameter can hold."""
    return [count for count in counts if count <= (convention.most_cases or count)]


def long_counts(op: Op, convention: Convention, slow: bool) -> list[int]:
    """List counts around each power of two, up to where a library would use all its threads."""
    sizes = [size for size in _AROUND_POWERS if not slow or size < 1 << 18]
    counts = [size // op.row_length | 1 for size in sizes if size > 1024 * op.row_length]
    most = convention.most_cases
    return within_type(convention, sorted({*counts, *([most] if most else [])}))


def in_tails(convention: Convention, inputs: Batch, seed: int, slow: bool) -> Calls:
    """Put many cases into arrays that are too short for a vector."""
    pairs = _TAIL_PAIRS[convention.effort] // (8 if slow else 1)
    counts = np.tile([3, 7], min(pairs, len(inputs) // 10 + 1))
    order = np.resize(_permutation(seed, 15, len(inputs)), counts.sum())
    return Calls(inputs[order], counts, np.zeros((2, len(counts)), np.int64))


def of_many_lengths(
    spec: Spec, convention: Convention, pool: Batch, seed: int, slow: bool
) -> Calls:
    """Aligned calls come first, and among them the short ones."""
    op, (lengths, rounds) = spec.op, _EFFORTS[convention.effort]
    if op.takes_rows:
        lengths, rounds = _ROW_COUNTS, min(rounds, _ROW_ROUNDS)
    elif slow:
        rounds = min(rounds, len(_STEPS))
    lengths, long = within_type(convention, lengths), within_type(convention, _LONG)
    counts = np.tile([convention.lanes] * len(lengths) if convention.lanes else lengths, rounds)
    steps = np.zeros((rounds, 2), np.int64)
    if convention.addressed:
        sizes = np.maximum([operand_type(op).itemsize, op.result.size], convention.align)
        steps = np.resize(_STEPS, (rounds, 2)) * sizes % BOUNDARY
    offsets = np.repeat(steps, len(lengths), axis=0).T
    if not (convention.lanes or op.takes_rows):
        counts, offsets = np.array([*counts, *long]), np.pad(offsets, [(0, 0), (0, len(long))])
    order = np.lexsort([counts, offsets.any(axis=0)])
    drawn = random_words(seed, 9, int(counts.sum())) % len(pool)
    calls = Calls(pool[drawn], counts[order], offsets[:, order])
    return sharing_held(spec, calls) if convention.holds else calls


def sharing_held(spec: Spec, calls: Calls) -> Calls:
    """Give all the cases of a call the held operand of its first."""
    words, firsts = calls.inputs.words.copy(), calls.inputs.words[:, calls.starts[calls.call_of]]
    words[0] = firsts[0]
    has_no_result = ~spec.is_specified(Batch.of_words(spec.op.inputs, words))
    words[:, has_no_result] = firsts[:, has_no_result]
    return replace(calls, inputs=Batch.of_words(spec.op.inputs, words))


def uniform(width: int, cases: Batch) -> Calls:
    """Make whole vectors of one case each, for the fast paths that test all lanes at once."""
    return Calls.aligned(cases[np.arange(len(cases)).repeat(width)], width)


def shuffles(op: Op, convention: Convention, variety: Variety, seed: int) -> Iterator[Numbers]:
    """Yield orders of the edge cases that put each in every lane, and among strange neighbours."""
    is_cheap, most = convention.effort == "native", _MIXED // op.inputs[-1].length
    if convention.lanes or variety.count <= most:
        order = _permutation(seed, 10, variety.count)
    else:
        order = (random_words(seed, 10, most) % variety.count).astype(np.int64)
    for shift in range(min(convention.lanes or 1, 64) if is_cheap else 1):
        yield np.roll(order, shift)
    # A carry out of one lane needs an extreme value there, and a tie or the like beside it.
    others: Spread = 4 if op.takes_rows else 200 if is_cheap else 25
    pairs = np.stack(np.meshgrid(variety.spread(others), variety.spread(2)), axis=-1)
    yield np.concatenate([pairs.ravel(), pairs[..., ::-1].ravel()])
