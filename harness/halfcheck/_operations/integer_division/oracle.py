"""The Python side of the C in this folder."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from halfcheck._core.arrays import Cases, Results, Words
from halfcheck._core.ops import Op
from halfcheck._operations.integer_division.rules import claimed_numerators, word
from halfcheck._oracle.arrays import pointers
from halfcheck._oracle.job import Job, oracle_of
from halfcheck._oracle.judge import Judge
from halfcheck._oracle.library import Oracle


def numerators_each(op: Op) -> int:
    """Return the most numerators that one divisor is tried at, in one claimed range."""
    return int(oracle_of(op).library.NUMERATORS)


def critical_cases(job: Job, divisors: Words) -> Cases:
    """Pair each divisor with two random numerators, and with those where a divider fails first.

    Those are the ends of the claimed ranges, and the values beside multiples of the divisor.
    """
    oracle, ranges = oracle_of(job.op), claimed_numerators(word(job.op), job.domain)
    cases = np.empty((2, numerators_each(job.op) * len(ranges) * len(divisors) + 1), np.uint64)
    arrays = pointers(oracle.ffi, divisors, *cases)
    written = oracle.library.expand_divisors(oracle.c_job(job), len(divisors), *arrays)
    return cases[:, :written].copy()


class _Judge(Judge):
    def cases(self, cases: Cases, got: Results) -> Self:
        return self._call(self._oracle.library.judge_divisions, cases, got)

    def held_values(self, values: Words, evaluate: Callable[[Cases], Results]) -> Self:
        fmt, ffi, rows = word(self.job.op), self._ffi, self._oracle.unit("rows")
        (_, high), *more = claimed_numerators(fmt, self.job.domain)
        if fmt.bits != 32 or more or (fmt.signed and high == fmt.lowest):
            return super().held_values(values, evaluate)
        cases = np.empty((2, numerators_each(self.job.op) * len(values)), np.uint64)
        laid_out = *pointers(ffi, *cases), ffi.new("u32[]", len(values))
        rows.lay_out_divisors(self._into[0], len(values), *pointers(ffi, values), *laid_out)
        got = ffi.from_buffer(np.ascontiguousarray(evaluate(cases), np.uint32))
        rows.judge_divisors(*self._into, len(values), *laid_out, got)
        return self

    def row(self, major: int | None, first: int, got: Results) -> bool:
        row = major, first, len(got), self._ffi.from_buffer(got)
        return bool(self._oracle.unit("rows").judge_numerators(*self._into, *row))


class DivisionOracle(Oracle):
    judge = _Judge
    shortcuts_know = frozenset(
        {
            "sum_overflows",
            "shift_wraps",
            "multiplier",
            "by_one",
            "most_negative",
            "floors",
            "patches",
        }
        | {"multiplies_for_one"}
    )

    def expand(self, job: Job, values: Words) -> Cases:
        return critical_cases(job, values)

    def setup(self, job: Job) -> dict[str, Any]:
        fmt = word(job.op)
        ranges = claimed_numerators(fmt, job.domain)
        low, high = ([ends[i] & fmt.mask for ends in ranges] for i in (0, 1))
        return {"ranges": len(ranges), "low": low, "high": high}

    def kernels(self, op: Op) -> dict[str, str]:
        rows = {"block": "sweep_numerators"} if op.result.bits <= 32 else {}
        return {"scatter": "sweep_divisors"} | rows
