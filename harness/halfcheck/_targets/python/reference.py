"""halfcheck's own reference, as a backend."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Results, bits_type
from halfcheck._core.ops import Op
from halfcheck._core.rules import Rules
from halfcheck._targets.arrays.calls import Convention
from halfcheck._targets.backend import Evaluator


@dataclass(frozen=True)
class ReferenceBinding:
    rules: Rules
    shape: Convention | None = None

    def open(self, op: Op) -> Evaluator:
        return _Reference(op, self.rules)


class _Reference(Evaluator):
    def __init__(self, op: Op, rules: Rules) -> None:
        super().__init__(op)
        self._rules = rules

    def evaluate(self, cases: NDArray[Any]) -> Results:
        op, reference = self.op, self.op.family.reference
        calls = zip(*op.in_call_order(cases.tolist()), strict=True)
        results = [reference(op, operands, self._rules).bits for operands in calls]
        return np.array(results, bits_type(op.result))
