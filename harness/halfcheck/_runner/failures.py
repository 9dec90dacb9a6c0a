"""The inputs on which an operation gave no result, and when to stop looking for more."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from threading import Lock

import numpy as np

from halfcheck._core.arrays import Mask
from halfcheck._core.batch import Batch
from halfcheck._core.causes import Severity
from halfcheck._core.ops import sizes_of

# Each failure has a cost, by how long it takes to find and to recover from. An operation stops when
# they add up to more than this. No clock is read, so every machine stops at the same point.
BUDGET = 4096
EXCEPTION_COST = 1
DEAD_PROCESS_COST = 16
DEAD_PROCESS_ON_ROWS_COST = 128
DEAD_GPU_CONTEXT_COST = 512
HANG_COST = BUDGET + 1


@dataclass(frozen=True)
class Failure:
    """A case that gave no result."""

    cause: str
    detail: str
    case: tuple[int, ...]  # These are its words.
    severity: Severity
    cost: int
    is_of_group: bool = False  # It stands for every case with this value of the held operand.
    input_set: str = ""  # It has a name only if a sweep found it.


class Failures:
    """Several threads may add to it."""

    def __init__(self, most: int | None = None) -> None:
        """`most` stops it early, where only examples are wanted."""
        self.found: dict[tuple[int, ...], Failure] = {}
        self.most, self._cost, self._lock = most, 0, Lock()
        self._first_operands = np.zeros(0, np.uint64)

    @property
    def are_too_many(self) -> bool:
        return self._cost > BUDGET or len(self.found) >= (self.most or BUDGET + 1)

    def add(self, failures: Iterable[Failure]) -> None:
        with self._lock:
            for failure in failures:
                key = failure.case[:1] if failure.is_of_group else failure.case
                if key not in self.found:
                    self.found[key] = failure
                    self._cost += failure.cost
                    self._first_operands = np.append(self._first_operands, np.uint64(key[0]))

    def has_group(self, held: int) -> bool:
        """Whether the code fails for this value of the held operand, whatever the others are."""
        failure = self.found.get((held,))
        return failure is not None and failure.is_of_group

    def among(self, cases: Batch) -> Mask:
        """Mark the cases that are known to fail."""
        sizes = sizes_of(cases.operands).values()
        found = np.isin(cases.words[0], self._first_operands) | bool(sizes)
        for index in np.flatnonzero(found):
            case = (*sizes, *cases.words[:, index].tolist())
            found[index] = case in self.found or self.has_group(case[0])
        return found

    def __iter__(self) -> Iterator[Failure]:
        return iter(list(self.found.values()))

    def __len__(self) -> int:
        return len(self.found)

    def name_set(self, input_set: str, start: int) -> None:
        """Say which input set the failures came from, beginning with the one at index `start`."""
        with self._lock:
            for key in list(self.found)[start:]:
                self.found[key] = replace(self.found[key], input_set=input_set)
