"""What a family must say about a wide operation: how its cases lie in rows."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from halfcheck._cases.parts import Part
from halfcheck._core.arrays import Cases, Results, Words
from halfcheck._core.formats import Format
from halfcheck._core.ops import Op
from halfcheck._core.tally import Counts
from halfcheck._oracle import Job

if TYPE_CHECKING:
    from halfcheck._targets.wide.runner import Runner

# Each output's format, and its bit patterns in the shape (rows, lanes).
Written = list[tuple[Format, Any]]


class Layout(ABC):
    """Inputs are arrays of bit patterns in the shape (rows, lanes), one for each wide port."""

    def __init__(self, op: Op) -> None:
        assert op.wide
        self.op, self.wide, self.lanes = op, op.wide, op.wide.lanes

    @abstractmethod
    def rows(self, cases: Cases) -> tuple[list[Words], Words]:
        """Inputs that hold the cases, and where each one lies among all the lanes of all rows."""

    @abstractmethod
    def apart(self, cases: Cases, lane: int) -> list[Words]:
        """A row for each case, with it in this lane and as little as can be to disturb it."""

    @abstractmethod
    def cases(self, inputs: list[Words]) -> Cases:
        """Return one case for each element of each row."""

    @abstractmethod
    def results(self, written: Written) -> Results:
        """Return one result for each element of each row."""

    @abstractmethod
    def outputs(self, results: Results) -> list[Words]:
        """The reverse, for the reference's results."""

    def sweep(self, runner: "Runner", job: Job, part: Part) -> Counts | None:
        """A shortcut past listing the part's cases, if there is one."""
        return None
