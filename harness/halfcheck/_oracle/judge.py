"""Judging and counting results in C."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Cases, Results, Words, unpack_leading
from halfcheck._core.counts import BUCKETS, GROUP, NO_CASE, Cell, Counts, Outcome
from halfcheck._oracle.arrays import pointers, unsettled
from halfcheck._oracle.job import Job, oracle_of

_COUNTS = 3  # A C Counts has this many words before its cells.
_CELLS = (Outcome.UNSPECIFIED + 1) * BUCKETS
_USED_WORDS = _COUNTS + _CELLS * len(Cell._fields)
_WORDS = _USED_WORDS + 3 * _CELLS + _CELLS // 8


def blank_memory() -> NDArray[np.uint64]:
    """Return the memory of an empty C Counts, for a device."""
    memory = np.zeros(_WORDS, np.uint64)
    minima = [Cell._fields.index(name) for name in ("first", "rest", "least", "least_negative")]
    cells_in(memory)[:, minima] = NO_CASE
    return memory


def cells_in(memory: Any) -> Any:
    return memory[_COUNTS:_USED_WORDS].reshape(_CELLS, -1)


def read_memory(memory: Any, used: Any) -> Counts:
    """Read a C Counts from a NumPy or CuPy array. `used` indexes the cells that have cases."""
    checked, groups, wrong_groups = memory[:_COUNTS].tolist()
    cells = map(Cell._make, cells_in(memory)[used].tolist())
    return Counts(checked, groups, wrong_groups, dict(zip(used.tolist(), cells, strict=True)))


class Judge:
    """A collector of verdicts on any number of results of one job, case by case.

    An oracle's subclass has shortcuts, each of which must give the very same counts.
    """

    def __init__(self, job: Job) -> None:
        self.job, self._oracle, self._memory = (
            job,
            oracle_of(job.op),
            np.zeros(_WORDS, np.uint64),
        )
        self._ffi = ffi = self._oracle.ffi
        assert self._memory.nbytes == ffi.sizeof("Counts")
        self._into = self._oracle.c_job(job), ffi.cast("Counts *", ffi.from_buffer(self._memory))

    @staticmethod
    def of(job: Job) -> "Judge":
        """Make a judge that has the shortcuts of the job's oracle."""
        judge: Judge = oracle_of(job.op).judge(job)
        return judge

    def _call(self, entry: Any, cases: Cases, *more: Results) -> Self:
        entry(*self._into, cases.shape[1], *pointers(self._ffi, cases, *more))
        return self

    def cases(self, cases: Cases, got: Results) -> Self:
        """Judge these results. Cases that share a held operand must be adjacent."""
        job = self.job
        rules = job.chain[0], job.chain[-1]
        if not job.op.held and (rest := unsettled(job.op, rules, cases, got)) is not None:
            self._memory[0] += len(got) - len(rest)  # These add to the total, and to no cell.
            cases, got = cases.take(rest, 1), got[rest]
        return self._call(self._oracle.library.judge_cases, cases, got)

    def against(self, cases: Cases, got: Results, expected: Results) -> Self:
        """Judge by another implementation's results in place of the claim's."""
        return self._call(self._oracle.unit("against").judge_against, cases, got, expected)

    def held_values(self, values: Words, evaluate: Callable[[Cases], Results]) -> Self:
        """Run and judge the cases that these values of a held operand stand for."""
        cases = oracle_of(self.job.op).expand(self.job, values)
        return self.cases(cases, evaluate(cases))

    def row(self, major: int | None, first: int, got: Results) -> bool:
        """Judge consecutive values of the last operand, and say whether a held `major` failed.

        It counts no groups, since a row may come in pieces.
        """
        minor = np.arange(first, first + len(got), dtype=np.uint64)
        leading = [] if major is None else unpack_leading(self.job.op, np.full_like(minor, major))
        before = self._memory[1:_COUNTS].copy()
        self.cases(np.stack([*leading, minor]), got)
        is_wrong, self._memory[1:_COUNTS] = self._memory[2] > before[1], before
        return bool(is_wrong)

    def rows(self, majors: Words, first: int, got: Results) -> list[int]:
        """Judge a row of results for each of `majors`, and return the held ones that failed."""
        each = zip(majors.tolist(), got.reshape(len(majors), -1), strict=True)
        return [major for major, row in each if self.row(major, first, row)]

    def _whole_groups(self, major: int, first: int, got: Results) -> tuple[int, Results]:
        """Judge the ends of a row case by case, and return the part that lies in whole groups."""
        start = min(-first % GROUP, len(got))
        stop = start + (len(got) - start) // GROUP * GROUP
        for begin, end in ((0, start), (stop, len(got))):
            if begin < end:
                Judge.row(self, major, first + begin, got[begin:end])
        return first + start, got[start:stop]

    def ranges(self, ends: Cases, got: Results) -> Self:
        """Judge a result for each inclusive range of inputs from `ends[0]` to `ends[1]`."""
        raise NotImplementedError

    def counts(self) -> Counts:
        return read_memory(self._memory, np.flatnonzero(self._memory.view(np.bool_)[-_CELLS:]))
