"""Which calls array code gets."""

from collections.abc import Iterator

import numpy as np

from halfcheck._cases.random import random_words
from halfcheck._cases.tags import tag
from halfcheck._core.arrays import Cases, operand_type
from halfcheck._core.ops import Op
from halfcheck._oracle import Job, specified
from halfcheck._targets.arrays.calls import BOUNDARY, Calls, Convention, Numbers

_AROUND_VECTORS = [23, 24, 31, 32, 33, 47, 48, 63, 64, 65, 71, 95, 127, 128, 129, 255, 257]
# Beyond where libraries split the work, and beyond 16 bits. Dealt out among up to 10 threads, or
# in vectors, they leave the largest remainder; the last leaves the smallest.
_LONG = [5_039, 80_639, 65_537]
# The lengths, and how often each is tried with other cases.
_EFFORTS = {
    "native": ([*range(131), 255, 256, 257, 511, 513, 1023, 1024, 1031], 16),
    "python": ([*range(18), *_AROUND_VECTORS, 1024, 1031], 12),
    "process": ([0, 1, 3, 7, 15, 31, 63, 64, 127, 1023], 1),
}
_MIXED = 1 << 17  # edge cases that code of any length gets in a random order
_STEPS = ((0, 0), (1, 1), (0, 1), (1, 0), (0, 0), (3, 6))  # elements past a boundary


class Variety:
    """Indices into ascending cases, by kind, so that NaNs and ties meet every position alike."""

    def __init__(self, op: Op, cases: Cases) -> None:
        kinds = 2 * tag(op, cases).tags + (cases[0] >= op.sorted_inputs[0].format.sign_bit)
        self.count = cases.shape[1]
        sizes = np.bincount(kinds)
        self._kinds = np.split(np.argsort(kinds, kind="stable"), np.cumsum(sizes[sizes > 0])[:-1])

    def spread(self, each: int) -> Numbers:
        """So many of each kind, from its lowest to its highest."""
        return np.concatenate(
            [own[np.linspace(0, len(own) - 1, each).astype(np.intp)] for own in self._kinds]
        )


def trials(job: Job, shape: Convention, pool: Cases, slow: bool) -> Calls:
    """Aligned calls come first, and among them the short ones."""
    op, (lengths, rounds) = job.op, _EFFORTS[shape.effort]
    rounds = min(rounds, len(_STEPS)) if slow else rounds
    counts = np.tile([shape.lanes] * len(lengths) if shape.lanes else lengths, rounds)
    sizes = np.maximum([operand_type(op).itemsize, op.result.size], shape.align)
    steps = np.resize(_STEPS, (rounds, 2)) * shape.addressed * sizes % BOUNDARY
    offsets = np.repeat(steps, len(lengths), axis=0).T
    if not shape.lanes:
        counts, offsets = np.append(counts, _LONG), np.pad(offsets, [(0, 0), (0, len(_LONG))])
    order = np.lexsort([counts, offsets.any(axis=0)])
    drawn = random_words(job.seed, 9, int(counts.sum())) % pool.shape[1]
    return _sharing_held(job, shape, Calls(pool[:, drawn], counts[order], offsets[:, order]))


def uniform(shape: Convention, extremes: Cases, pool: Cases) -> Calls:
    """Whole vectors of one case each, for the fast paths that test all lanes at once."""
    cases = pool if shape.effort == "native" else extremes
    count = cases.shape[1]
    repeated = np.repeat(cases, shape.width, axis=1)
    return Calls(repeated, np.full(count, shape.width), np.zeros((2, count), np.int64))


def shuffles(job: Job, shape: Convention, variety: Variety) -> Iterator[Numbers]:
    """Orders of the edge cases that put each case in every lane, and among strange neighbours."""
    is_cheap = shape.effort == "native"
    if shape.lanes or variety.count <= _MIXED:
        order = np.argsort(random_words(job.seed, 10, variety.count))
    else:
        order = (random_words(job.seed, 10, _MIXED) % variety.count).astype(np.int64)
    for shift in range(min(shape.lanes or 1, 64) if is_cheap else 1):
        yield np.roll(order, shift)
    # A carry out of one lane needs an extreme value there, and a tie or the like beside it.
    extremes, others = variety.spread(2), variety.spread(200 if is_cheap else 25)
    pairs = np.stack(np.meshgrid(others, extremes), axis=-1)
    yield np.concatenate([pairs.ravel(), pairs[..., ::-1].ravel()])


def _sharing_held(job: Job, shape: Convention, calls: Calls) -> Calls:
    if shape.holds:
        firsts = calls.cases[:, calls.starts[calls.call_of]]
        calls.cases[0] = firsts[0]
        has_none = ~specified(job.op, job.chain[0], calls.cases)
        calls.cases[:, has_none] = firsts[:, has_none]
    return calls
