"""Which cases go into a file."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from halfcheck._cases import divisors, floats
from halfcheck._cases.plan import Depth, first_job, probe_cases
from halfcheck._cases.random import Strata, ascending, distinct, spread_between
from halfcheck._claims import Claim
from halfcheck._formats import IntFormat
from halfcheck._ops import Op
from halfcheck._oracle import Cases
from halfcheck._oracle.judge import NUMERATORS
from halfcheck._vectors.keys import keys_of
from halfcheck._vectors.tags import tag

# The sweeps of these depths would be files of 100 GB, so a file gets a sample of them.
MORE_CASES = {"standard": 1 << 20, "full": 1 << 24}
Indices = NDArray[np.intp]


def hard_set(op: Op, claim: Claim, seed: int) -> Cases:
    """The cases of `--depth quick`, ascending."""
    return _probe(op, _ranges_only(claim), seed)


def choose(op: Op, claim: Claim, depth: Depth, seed: int, count: int | None) -> Cases:
    """Ascending. A smaller count gives a subset of a larger one."""
    cases = hard_set(op, claim, seed)
    if count is not None and count <= cases.shape[1]:
        return cases[:, np.sort(_hardest_first(op, _ranges_only(claim), seed)[:count])]
    if depth == "quick" or op.input_bits <= 16:
        return cases
    more = _more(op, claim, seed, MORE_CASES[depth])
    if count is not None:
        keys = keys_of(more)
        order = np.argsort(keys, kind="stable")
        more = more[:, order[~np.isin(keys[order], keys_of(cases))][: count - cases.shape[1]]]
    cases = np.concatenate([cases, more], axis=1)
    return cases[:, ascending(cases)]


def _ranges_only(claim: Claim) -> Claim:
    """The rest of a claim changes results, not cases, so files that differ in it share the work."""
    return Claim(n_range=claim.n_range, d_range=claim.d_range)


_probe = lru_cache(maxsize=1)(probe_cases)


@lru_cache(maxsize=1)
def _hardest_first(op: Op, claim: Claim, seed: int) -> Indices:
    """Take turns among the tags, and within a tag among its variants."""
    cases = _probe(op, claim, seed)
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


def _more(op: Op, claim: Claim, seed: int, count: int) -> Cases:
    if op.is_division:
        assert isinstance(op.source, IntFormat)
        wanted = count // NUMERATORS // 2
        dense = min(wanted.bit_length() - 1 - op.source.signed, op.source.bits)
        strata = divisors.sample(op.source, claim.divisors(op.source), dense, wanted)
        chosen = distinct(*(each.values(seed) for each in strata))
        return first_job(op, claim, seed).critical_cases(chosen)
    strata = [Strata(0, 1 << op.input_bits)]
    if count < 1 << op.input_bits:
        strata = spread_between(floats.sampling_cuts(op), count)
    return floats.unpack(op, distinct(*(each.values(seed) for each in strata)))
