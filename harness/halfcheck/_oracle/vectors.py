"""Which cases go into a vector file, and how their results may vary."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Cases, Indices, is_nan
from halfcheck._core.inputs import Effort
from halfcheck._core.random import ascending, keys_of
from halfcheck._core.spec import MATCHES
from halfcheck._oracle.arrays import compute, matches
from halfcheck._oracle.rulebook import Rulebook

# The sweeps of these depths would be files of 100 GB, so a file gets a sample of them.
MORE_CASES = {"standard": 1 << 20, "full": 1 << 24}


def choose(spec: Rulebook[Any], effort: Effort, count: int | None) -> Cases:
    """Return ascending cases. A smaller count gives a subset of a larger one."""
    cases = spec.listed(effort.seed).cases
    if count is not None and count <= cases.shape[1]:
        return cases[:, np.sort(hardest_first(spec, effort.seed)[:count])]
    if effort.depth == "quick" or spec.op.input_bits <= 16:
        return cases
    more = spec.more_cases(effort.seed, MORE_CASES[effort.depth])
    if count is not None:
        keys = keys_of(more)
        order = np.argsort(keys, kind="stable")
        more = more[:, order[~np.isin(keys[order], keys_of(cases))][: count - cases.shape[1]]]
    cases = np.concatenate([cases, more], axis=1)
    return cases[:, ascending(cases)]


def hardest_first(spec: Rulebook[Any], seed: int) -> Indices:
    """Order the edge cases by taking turns among the tags, and within a tag among its variants."""
    return _hardest_first(spec.under(spec.domain()), seed)


@lru_cache(1)  # The rest of a claim changes only results, so files that differ in it share this.
def _hardest_first(spec: Rulebook[Any], seed: int) -> Indices:
    cases = spec.listed(seed).cases
    tags, variants = spec.tagged(cases)
    order = np.argsort(keys_of(cases))  # The keys are distinct, so every sort agrees.
    _, kinds = np.unique(variants[order] << 8 | tags[order], return_inverse=True)
    order = order[_in_turns(kinds)]
    return order[_in_turns(tags[order])]


def _in_turns(groups: NDArray[np.integer]) -> Indices:
    """Take the first of every group, then the second of every group, and so on."""
    order = _stable_order(groups)
    sizes = np.bincount(groups)
    turns = np.empty(len(groups), np.intp)
    turns[order] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return _stable_order(turns)


def _stable_order(values: NDArray[np.integer]) -> Indices:
    """Argsort by packing each index below its value, which is far faster than a stable argsort."""
    return np.sort(values.astype(np.int64) << 32 | np.arange(len(values))) & 0xFFFFFFFF


def allowed_matches(spec: Rulebook[Any], cases: Cases) -> NDArray[np.uint8]:
    """Say how another result may differ from the reference's and still keep the claim."""
    op, claim, (first, *others) = spec.op, spec.claim, spec.behaviours()
    results, defined = compute(op, first, cases)
    found, varies = np.zeros(cases.shape[1], np.uint8), MATCHES.index("varies")
    nan = is_nan(op.result, results)
    if claim.nan in (None, "any", "quiet"):
        found[nan] = MATCHES.index("quiet-nan" if claim.nan == "quiet" else "any-nan")
    elif claim.nan in ("x86", "arm") and op.arity > 1:
        # Which NaN operand is passed on is the compiler's choice.
        nan_operands = is_nan(op.source, cases).sum(axis=0)
        found[nan & (nan_operands > (1 if op.arity == 2 else 0))] = varies
    for rules in others:
        found[~matches(op, rules, cases, results)] = varies
    for rules in (each for each in (first, *others) if each.leaves_a_choice):
        found[spec.may_vary(rules, cases, results) & ~nan] = varies
    found[~defined] = MATCHES.index("any")
    return found
