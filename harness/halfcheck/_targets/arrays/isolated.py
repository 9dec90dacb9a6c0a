"""Getting each case's own result out of code in which cases disturb each other."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Results
from halfcheck._core.ops import Op
from halfcheck._targets.arrays.calls import Convention
from halfcheck._targets.backend import Binding, Evaluator


@dataclass(frozen=True)
class Isolated:
    """Each case fills a whole vector, and one lane of it is read."""

    inner: Binding
    width: int
    lane: int
    shape: Convention | None = None

    def open(self, op: Op) -> Evaluator:
        return _Isolated(op, self)


class _Isolated(Evaluator):
    def __init__(self, op: Op, recipe: Isolated) -> None:
        super().__init__(op)
        self._inner, self._width, self._lane = recipe.inner.open(op), recipe.width, recipe.lane
        self.block = max(self._inner.block // recipe.width, 1)

    def evaluate(self, cases: NDArray[Any]) -> Results:
        return self._inner.evaluate(np.repeat(cases, self._width, axis=1))[
            self._lane :: self._width
        ]
