"""Calls of whole rows, and what came of each of their lanes."""

import re
from dataclasses import dataclass

import numpy as np

from halfcheck._cases.random import random_words
from halfcheck._core.arrays import Cases, Mask, Results, Words
from halfcheck._targets.wide.layout import Layout
from halfcheck._targets.wide.runner import WHOLE

Call = list[Words]  # an array for each input
LENGTHS = (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 63, 65, 127, 129, 257, 1025, 4099)
_GROUPS, _PER_GROUP, _RICH = 16, 384, 15


@dataclass(frozen=True)
class Trial:
    """But for the first and the last, these have an entry for each lane of each row."""

    inputs: Call
    cases: Cases
    got: Results
    wrong: Mask
    unwritten: Mask
    spilled: tuple[int, int]  # bytes before the outputs, and after


def groups_of(cases: Cases) -> list[Cases]:
    """Some of the cases of the first operands that have most, and of the highest."""
    _, starts, counts = np.unique(cases[0], return_index=True, return_counts=True)
    rich = np.flatnonzero(counts >= min(max(np.sort(counts)[-_GROUPS:][0], _RICH), counts.max()))
    chosen = {*_spread(rich, _GROUPS).tolist(), 0, *range(len(counts))[-4:]}
    return [cases[:, starts[i] + _spread(np.arange(counts[i]), _PER_GROUP)] for i in sorted(chosen)]


def _spread(indices: Words, most: int) -> Words:
    return indices[np.linspace(0, len(indices) - 1, min(most, len(indices))).astype(np.intp)]


def mixed_rows(layout: Layout, groups: list[Cases]) -> Call:
    """Every case in every lane, among unlike neighbours, in rows of random order."""
    lanes, parts = layout.lanes, []
    for turn in range(lanes):
        shuffled = [
            each[:, np.argsort(random_words(0, 20 + i, each.shape[1]))]
            for i, each in enumerate(groups)
        ]
        *others, last = layout.rows(np.hstack(shuffled))[0]
        parts.append([*others, np.roll(last, turn, axis=1)])
    rows = [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]
    order = np.argsort(random_words(0, 19, len(rows[0])))
    return [array[order] for array in rows]


def taken(rows: Call, start: int, count: int) -> Call:
    """From the start again, if they run out."""
    return [array[np.arange(start, start + count) % len(array)] for array in rows]


def whole(rows: Call) -> Call:
    return taken(rows, 0, -(-len(rows[0]) // WHOLE) * WHOLE)


def is_refusal(error: Exception) -> bool:
    """A function that raises on a call of few rows has refused the shape, which harms no result."""
    return bool(re.match(r"\w*(Error|Exception)\b", str(error)))
