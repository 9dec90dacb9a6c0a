"""Which cases go into a file."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from halfcheck._cases.keys import keys_of
from halfcheck._cases.plan import Depth
from halfcheck._cases.random import ascending
from halfcheck._cases.tags import tag
from halfcheck._core.arrays import Cases
from halfcheck._core.claims import Claim
from halfcheck._core.ops import Op

# The sweeps of these depths would be files of 100 GB, so a file gets a sample of them.
MORE_CASES = {"standard": 1 << 20, "full": 1 << 24}
Indices = NDArray[np.intp]


def choose(op: Op, claim: Claim, depth: Depth, seed: int, count: int | None) -> Cases:
    """Ascending. A smaller count gives a subset of a larger one."""
    domain = op.family.domain(op, claim)
    cases = _edge_cases(op, domain, seed)
    if count is not None and count <= cases.shape[1]:
        return cases[:, np.sort(hardest_first(op, domain, seed)[:count])]
    if depth == "quick" or op.input_bits <= 16:
        return cases
    more = op.family.more_cases(op, claim, seed, MORE_CASES[depth])
    if count is not None:
        keys = keys_of(more)
        order = np.argsort(keys, kind="stable")
        more = more[:, order[~np.isin(keys[order], keys_of(cases))][: count - cases.shape[1]]]
    cases = np.concatenate([cases, more], axis=1)
    return cases[:, ascending(cases)]


@lru_cache(maxsize=1)
def _edge_cases(op: Op, domain: Claim, seed: int) -> Cases:
    """The rest of a claim changes results, not cases, so files that differ in it share the work."""
    return op.family.edge_cases(op, domain, seed).cases


@lru_cache(maxsize=1)
def hardest_first(op: Op, domain: Claim, seed: int) -> Indices:
    """Take turns among the tags, and within a tag among its variants."""
    cases = _edge_cases(op, domain, seed)
    tags, variants = tag(op, cases)
    order = np.argsort(keys_of(cases))  # the keys are distinct, so every sort agrees
    _, kinds = np.unique(variants[order] << 8 | tags[order], return_inverse=True)
    order = order[_in_turns(kinds)]
    return order[_in_turns(tags[order])]


def _in_turns(groups: NDArray[np.integer]) -> Indices:
    """The first of every group, then the second of every group, and so on."""
    order = _stable_order(groups)
    sizes = np.bincount(groups)
    turns = np.empty(len(groups), np.intp)
    turns[order] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return _stable_order(turns)


def _stable_order(values: NDArray[np.integer]) -> Indices:
    """Sorting the values with their indices below them is far faster than a stable argsort."""
    return np.sort(values.astype(np.int64) << 32 | np.arange(len(values))) & 0xFFFFFFFF
