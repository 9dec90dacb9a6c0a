"""A family whose operations turn whole rows into one value.

Right code may give many results for such a case, so it has no oracle and no sweep: the family
runs its own audit. Rows have a case in each, with the bit patterns of all operands.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from halfcheck._core.family import Family
from halfcheck._core.rules import Rules

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from numpy.typing import NDArray

    from halfcheck._core.arrays import Results, Words
    from halfcheck._core.claims import Claim
    from halfcheck._core.ops import Op
    from halfcheck._diagnosis.evidence import Evidence
    from halfcheck._runner.reduction import Subject

R = TypeVar("R", bound=Rules)


class Fact(NamedTuple):
    """A line of `explain`."""

    label: str
    value: int | str  # bits of the result's format, or a text
    remark: str = ""


class Expected(NamedTuple):
    results: Results
    match: NDArray[Any]  # of each, as a vector file words it


class ReductionFamily(Family[R]):
    reference_joins_runs = False

    def audit(self, subject: Subject) -> str:
        """Fill in the subject's evidence. Returns why it stopped early, if it did."""
        raise NotImplementedError

    def judge_stored(
        self,
        evidence: Evidence,
        batches: Iterable[tuple[Words, Results, Words]],
        where: Callable[[int], str],
    ) -> None:
        """Judge the results in a file. A batch has rows, results, and places for `where`."""
        raise NotImplementedError

    def vector_rows(self, op: Op, claim: Claim, seed: int, count: int) -> Words:
        raise NotImplementedError

    def expected(self, op: Op, claim: Claim, rows: Words) -> Expected:
        """The reference's results, in bulk."""
        raise NotImplementedError

    def facts(self, op: Op, claim: Claim, row: Sequence[int]) -> list[Fact]:
        raise NotImplementedError

    def verdict(self, op: Op, claim: Claim, row: Sequence[int], got: int) -> str:
        """Such as ok, unspecified or WRONG."""
        raise NotImplementedError


def family_of(op: Op) -> ReductionFamily[Any]:
    assert isinstance(op.family, ReductionFamily)
    return op.family
