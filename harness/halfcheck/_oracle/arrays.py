"""Calling an oracle on arrays of cases."""

import weakref
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Cases, Indices, Mask, Numbers, Results, Words
from halfcheck._core.counts import Outcome
from halfcheck._core.ops import Op
from halfcheck._core.rules import Rules
from halfcheck._oracle.job import Job, oracle_of

_MOST_KEPT = 8  # So many sets of rules have their results kept, for each array of cases.
_kept: dict[int, dict[tuple[Op, Rules], tuple[Results, Mask]]] = {}  # The key is the array's id.


def pointers(ffi: Any, *arrays: NDArray[Any]) -> list[Any]:
    """Make C pointers to the arrays as 64-bit words. Masks stay bytes."""
    return [
        ffi.from_buffer("_Bool[]", array)
        if array.dtype == np.bool_
        else ffi.from_buffer("u64[]", np.ascontiguousarray(array, np.uint64))
        for array in arrays
    ]


def call(entry: str, op: Op, rules: Rules, cases: Cases, *more: NDArray[Any]) -> None:
    oracle = oracle_of(op)
    arguments = oracle.c_operation(op), oracle.c_rules(rules), cases.shape[1]
    getattr(oracle.library, entry)(*arguments, *pointers(oracle.ffi, cases, *more))


def keep_results_for(cases: Cases) -> None:
    """These cases are judged many times, so each set of rules should be applied to them once."""
    cases.flags.writeable = False
    _kept[id(cases)] = {}
    weakref.finalize(cases, _kept.pop, id(cases))


def compute(op: Op, rules: Rules, cases: Cases) -> tuple[Words, Mask]:
    """Return the results, and whether each is specified."""
    if kept := _kept_results(op, rules, cases):
        return kept[0].astype(np.uint64), kept[1].copy()
    return _compute(op, rules, cases)


def _compute(op: Op, rules: Rules, cases: Cases) -> tuple[Words, Mask]:
    results, defined = np.empty(cases.shape[1], np.uint64), np.empty(cases.shape[1], np.bool_)
    call("compute_all", op, rules, cases, results, defined)
    return results, defined


def _kept_results(op: Op, rules: Rules, cases: Cases) -> tuple[Results, Mask] | None:
    if (kept := _kept.get(id(cases))) is None:
        return None
    if (op, rules) not in kept and len(kept) < _MOST_KEPT:
        results, defined = _compute(op, rules, cases)
        kept[op, rules] = results.astype(np.min_scalar_type(results.max(initial=0))), defined
    return kept.get((op, rules))


def unsettled(op: Op, all_rules: Iterable[Rules], cases: Cases, got: Results) -> Indices | None:
    """List the cases that need the oracle. The others have the very bits that all the rules give.

    None means that no results are kept for these cases, so all of them need it.
    """
    is_open = np.zeros(len(got), np.bool_)
    for rules in all_rules:
        if not (kept := _kept_results(op, rules, cases)):
            return None
        is_open |= (got != kept[0]) | ~kept[1]
    return np.flatnonzero(is_open)


def specified(op: Op, rules: Rules, cases: Cases) -> Mask:
    if op.spec_class(op).may_be_unspecified():
        return compute(op, rules, cases)[1]
    return np.ones(cases.shape[1], np.bool_)


def matches(op: Op, rules: Rules, cases: Cases, got: Results) -> Mask:
    """Mark the results that the rules give. Any NaN matches any other."""
    agreed = np.ones(cases.shape[1], np.bool_)
    if (rest := unsettled(op, [rules], cases, got)) is not None:
        agreed[rest] = matches(op, rules, cases.take(rest, 1), got[rest])
        return agreed
    call("match_all", op, rules, cases, got, agreed)
    return agreed


def violations(job: Job, cases: Cases, got: Results) -> Mask:
    """Mark the results that break the job's claim, forbidden NaNs included."""
    oracle, found = oracle_of(job.op), np.zeros(cases.shape[1], np.bool_)
    if (rest := unsettled(job.op, job.chain[:1], cases, got)) is not None:
        found[rest] = violations(job, cases.take(rest, 1), got[rest])
        return found
    oracle.library.flag_violations(
        oracle.c_job(job), len(found), *pointers(oracle.ffi, cases, got, found)
    )
    return found


def weigh(job: Job, cases: Cases, got: Results) -> tuple[Numbers, Words]:
    """Give each result's outcome, and its error as a cell holds it."""
    oracle, (outcomes, errors) = oracle_of(job.op), np.empty((2, cases.shape[1]), np.uint64)
    if (rest := unsettled(job.op, job.chain[:1], cases, got)) is not None:
        right = np.full(len(got), Outcome.NONE, np.int64), np.zeros(len(got), np.uint64)
        right[0][rest], right[1][rest] = weigh(job, cases.take(rest, 1), got[rest])
        return right
    arrays = pointers(oracle.ffi, cases, got, outcomes, errors)
    oracle.library.weigh_all(oracle.c_job(job), len(outcomes), *arrays)
    return outcomes.view(np.int64), errors
