"""The inputs on which an operation gave no result, and when to stop looking for more."""

from collections.abc import Iterable
from threading import Lock

import numpy as np

from halfcheck._core.arrays import Cases, Mask
from halfcheck._diagnosis.evidence import Incident

# Each failure has a cost, by how long it takes to find and to recover from. An operation stops when
# they add up to more than this. No clock is read, so every machine stops at the same point.
BUDGET = 4096
EXCEPTION_COST = 1
DEAD_PROCESS_COST = 16
DEAD_GPU_CONTEXT_COST = 512
HANG_COST = BUDGET + 1


class Failures:
    """Several threads may add to it."""

    def __init__(self, most: int | None = None) -> None:
        """`most` stops it early, where only examples are wanted."""
        self.incidents: dict[tuple[int, ...], Incident] = {}
        self.most, self._cost, self._lock = most, 0, Lock()
        self._first_operands = np.zeros(0, np.uint64)

    @property
    def are_too_many(self) -> bool:
        return self._cost > BUDGET or len(self.incidents) >= (self.most or BUDGET + 1)

    def add(self, incidents: Iterable[Incident]) -> None:
        with self._lock:
            for incident in incidents:
                key = incident.case[:1] if incident.is_of_group else incident.case
                if key not in self.incidents:
                    self.incidents[key] = incident
                    self._cost += incident.cost
                    self._first_operands = np.append(self._first_operands, np.uint64(key[0]))

    def has_group(self, held: int) -> bool:
        """Whether the code fails for this value of the held operand, whatever the others are."""
        incident = self.incidents.get((held,))
        return incident is not None and incident.is_of_group

    def among(self, cases: Cases) -> Mask:
        """Which cases are known to fail."""
        found = np.isin(cases[0], self._first_operands)
        for index in np.flatnonzero(found):
            case = tuple(cases[:, index].tolist())
            found[index] = case in self.incidents or self.has_group(case[0])
        return found
