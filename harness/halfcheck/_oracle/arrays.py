"""Calling an oracle on arrays of cases."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Cases, Mask, Results, Words
from halfcheck._core.ops import Op
from halfcheck._core.rules import Rules
from halfcheck._oracle.job import Job, oracle_of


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


def compute(op: Op, rules: Rules, cases: Cases) -> tuple[Words, Mask]:
    """Return the results, and whether each is specified."""
    results, defined = np.empty(cases.shape[1], np.uint64), np.empty(cases.shape[1], np.bool_)
    call("compute_all", op, rules, cases, results, defined)
    return results, defined


def specified(op: Op, rules: Rules, cases: Cases) -> Mask:
    if op.spec_class(op).may_be_unspecified():
        return compute(op, rules, cases)[1]
    return np.ones(cases.shape[1], np.bool_)


def matches(op: Op, rules: Rules, cases: Cases, got: Results) -> Mask:
    """Mark the results that the rules give. Any NaN matches any other."""
    agreed = np.empty(cases.shape[1], np.bool_)
    call("match_all", op, rules, cases, got, agreed)
    return agreed


def violations(job: Job, cases: Cases, got: Results) -> Mask:
    """Mark the results that break the job's claim, forbidden NaNs included."""
    oracle, found = oracle_of(job.op), np.empty(cases.shape[1], np.bool_)
    oracle.library.flag_violations(
        oracle.c_job(job), len(found), *pointers(oracle.ffi, cases, got, found)
    )
    return found


def weigh(job: Job, cases: Cases, got: Results) -> tuple[Words, Words]:
    """Give each result's outcome, and its error as a cell holds it."""
    oracle, (outcomes, errors) = oracle_of(job.op), np.empty((2, cases.shape[1]), np.uint64)
    arrays = pointers(oracle.ffi, cases, got, outcomes, errors)
    oracle.library.weigh_all(oracle.c_job(job), len(outcomes), *arrays)
    return outcomes.view(np.int64), errors
