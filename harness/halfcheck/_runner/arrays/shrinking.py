"""Making most of a failing array alike, so that its command is short enough to paste."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from halfcheck._core.arrays import Cases
from halfcheck._targets.arrays.calls import Calls

_SHORT = 128  # changes of value along an array
_PIECES = 8


def shrunk(
    call: Calls, index: int | None, fillers: list[Cases], fails: Callable[[Calls], bool], tries: int
) -> Calls:
    """Ever smaller stretches take a filler's value, but for the element at `index`."""
    length = step = call.cases.shape[1]
    while step and _changes(call.cases) > _SHORT:
        for start in range(0, length, step):
            stretch = slice(start, start + step)
            for filler in fillers if _changes(call.cases[:, stretch]) > 2 else ():
                if (tries := tries - 1) < 0:
                    return call
                cases = call.cases.copy()
                cases[:, stretch] = filler
                if index is not None:
                    cases[:, index] = call.cases[:, index]
                if fails(simpler := replace(call, cases=cases)):
                    call = simpler
                    break
        step //= _PIECES
    return call


def _changes(cases: Cases) -> int:
    return int(np.count_nonzero((cases[:, 1:] != cases[:, :-1]).any(axis=0)))
