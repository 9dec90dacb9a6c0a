"""Judging results natively, into a tally."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._claims import Ranges
from halfcheck._formats import FloatFormat
from halfcheck._ops import Op
from halfcheck._oracle.arrays import Cases, Words, words
from halfcheck._oracle.library import c_operation, c_rules, constant, core, ffi, rows
from halfcheck._oracle.screen import operand_values, screen_fields
from halfcheck._oracle.tally import Tally, blank_memory, read_memory
from halfcheck._rules import Rules

NUMERATORS = constant("numerators")


@dataclass(frozen=True)
class Job:
    """All that a sweep needs to generate and to judge cases."""

    op: Op
    chain: tuple[Rules, ...] = (Rules(),)  # the claim, then one suspected fault more at each step
    allowed_nan: str = "any"  # or "quiet" or "exact"
    canonical_nan: tuple[int, int] = (0, 0)
    seed: int = 0
    numerators: Ranges = ((0, 0),)

    def critical_cases(self, divisors: Words) -> Cases:
        """Each divisor with its critical numerators and two random ones."""
        cases = np.empty((2, NUMERATORS * len(self.numerators) * len(divisors) + 1), np.uint64)
        rooms = words(cases[0]), words(cases[1])
        count = core().expand_divisors(c_job(self), words(divisors), len(divisors), *rooms)
        return cases[:, :count].copy()

    def operand_values(self) -> NDArray[np.float32]:
        assert isinstance(self.op.source, FloatFormat)
        return operand_values(self.op.source, self.chain[-1])


@lru_cache(maxsize=64)
def c_job(job: Job) -> Any:
    chain = [c_rules(rules) for rules in job.chain]
    low, high = ([ends[i] & job.op.source.mask for ends in job.numerators] for i in (0, 1))
    permitted_nans = job.canonical_nan if job.allowed_nan == "any" else (0, 0)
    fields = {
        "op": c_operation(job.op)[0],
        "steps": len(chain) - 1,
        "allow": constant("allow", job.allowed_nan, "nan"),
        "rules": [rules[0] for rules in chain],
        "canonical_nan": job.canonical_nan,
        "seed": job.seed,
        "n_ranges": len(low),
        "n_low": low,
        "n_high": high,
        "screen": screen_fields(job.op, job.chain, permitted_nans),
    }
    return ffi.new("Job *", fields)


class Judge:
    """Gathers the verdicts on any number of results of one job."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._memory = blank_memory()
        self._into = c_job(job), ffi.cast("Tally *", ffi.from_buffer(self._memory))

    def cases(self, cases: Cases, got: NDArray[Any]) -> "Judge":
        core().judge_cases(*self._into, words(cases), cases.shape[1], words(got))
        return self

    def against(self, cases: Cases, got: NDArray[Any], expected: NDArray[Any]) -> "Judge":
        """Judge by another implementation's results in place of the claim's."""
        core().judge_against(*self._into, words(cases), len(got), words(got), words(expected))
        return self

    def inputs(self, first: int, got: NDArray[Any]) -> None:
        """Judge consecutive inputs of a conversion."""
        core().judge_inputs(*self._into, first, len(got), ffi.from_buffer(got), got.itemsize)

    def runs(self, ends: Cases, got: NDArray[Any]) -> "Judge":
        """Judge ranges of a conversion's inputs, from `ends[0]` to `ends[1]` inclusive."""
        core().judge_runs(*self._into, words(ends), len(got), words(got))
        return self

    def row(self, major: int, first: int, got: NDArray[Any]) -> bool:
        """Judge every b for one a, or consecutive n for one d. Tells whether that d is wrong."""
        results = ffi.from_buffer(got)
        if self._job.op.is_division:
            return bool(rows().judge_numerators(*self._into, major, first, len(got), results))
        rows().judge_pairs(*self._into, self._values, major, results, got.itemsize)
        return False

    @cached_property
    def _values(self) -> Any:
        return ffi.from_buffer("float[]", self._job.operand_values())

    def tally(self) -> Tally:
        return read_memory(self._memory)
