"""Measuring after how many cycles a clocked module answers, whether or not it is right."""

import numpy as np

from halfcheck._core.arrays import Cases
from halfcheck._core.formats import FloatFormat
from halfcheck._core.ops import Op
from halfcheck._core.random import random_words
from halfcheck._targets.languages import server

MOST = 1024
_HELD = MOST + 64  # Each case is held for this many cycles, so that its result can settle.
_RANDOM_CASES = 6


def _probes(op: Op) -> Cases:
    """Return cases whose results differ for any operation: a sum, a comparison or `isinf`."""
    rows = []
    for index, port in enumerate(op.inputs):
        fmt = port.format
        one, two, top = 1, 2, fmt.mask >> 1
        if isinstance(fmt, FloatFormat):
            one, two, top = fmt.one, fmt.one + fmt.hidden_bit, fmt.max_finite + 1
        plain = [one, two + 1, two, one, two] if index == 0 else [one, one, two + 1, two, two]
        special = [top, one, fmt.mask, 1] if index == 0 else [one] * 4
        chance = random_words(0, 70 + index, _RANDOM_CASES) & fmt.mask
        rows.append(np.append(np.array(plain + special, np.uint64) & fmt.mask, chance))
    return np.stack(rows)


def changing_cycles(command: tuple[str, ...], entry: int, op: Op, folder: str | None) -> list[int]:
    """List the cycles, counted from a change of the operands, in which the result changes.

    The command must give the result in every cycle, with no latency. The list is empty if the
    result never changes, or never settles.
    """
    cases = np.repeat(_probes(op), _HELD, axis=1)
    trace = server.ask_once(command, folder, entry, op, list(cases))
    changes = np.flatnonzero(trace[_HELD:] != trace[_HELD - 1 : -1])
    cycles: list[int] = np.unique(changes % _HELD).tolist()
    return cycles if cycles and cycles[-1] <= MOST else []
