"""Finding the order of the additions, by FPRev's method.

Two terms are huge and cancel, and the others are units. A unit is lost if it meets one of the two
before they meet each other. So the result counts the terms outside the node where they meet.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, product

import numpy as np

from halfcheck._operations.dot.cases import Cases
from halfcheck._operations.dot.orders import Builder, Tree
from halfcheck._operations.dot.powers import exponents, keeping
from halfcheck._operations.dot.reference import value_of
from halfcheck._operations.dot.shape import Codes, Rows

Run = Callable[[Rows], Codes]
_UNITS = 64  # in one sum: few enough for a narrow accumulator to count
_LOST_BELOW = 26  # their sum must lie so many bits below the huge terms, for a float to lose it
_MOST_LEVELS = 160


@dataclass
class _Group:
    """The terms that join a pivot's sum at one node."""

    terms: list[int]
    outer: list[int]  # that pivot, if there is one
    parts: list["_Group"] = field(default_factory=list)  # as they join this group's own pivot
    is_whole: bool = True  # they are added up first; else the node takes them in pieces

    @property
    def pivot(self) -> int:
        return self.terms[len(self.terms) // 2]

    @property
    def others(self) -> list[int]:
        return [term for term in self.terms if term != self.pivot]

    def split(self, outside: list[int]) -> bool:
        """By the count for each of the others. Returns whether some tree gives those counts."""
        total, joined = len(self.terms) + len(self.outer), 1
        meetings = sorted(
            (total - count, term) for count, term in zip(outside, self.others, strict=True)
        )
        for size, alike in groupby(meetings, lambda meeting: meeting[0]):
            self.parts.append(_Group([term for _, term in alike], [self.pivot]))
            joined += len(self.parts[-1].terms)
            self.is_whole = size == joined
            if not (self.is_whole or size == total == joined + len(self.outer)):
                return False
        return True

    def build(self, builder: Builder) -> list[int]:
        def closed(terms: list[int]) -> list[int]:
            return [builder.add(terms)] if terms[1:] else terms

        terms = [self.pivot]
        for part in self.parts:
            terms = closed(terms) + part.build(builder)
        return closed(terms) if self.is_whole else terms


def _scales(cases: Cases) -> Iterator[tuple[int, int]]:
    """The exponents of the huge terms and of the units: far apart, then within a half's range."""
    shape, powers = cases.shape, cases.powers

    def exists(exponent: int, *signs: int) -> bool:
        return all(powers.product(exponent, s) and powers.c(exponent, s) for s in signs)

    for reach, subnormal in product((100, 15), (False, True)):
        lowest = max(
            2 * exponents(shape.operand, subnormal).start,
            exponents(shape.result, subnormal).start,
            1 - reach - 10 * subnormal,
        )
        huge = [e for e in range(reach, -reach, -1) if exists(e, 1, -1)]
        units = [e for e in range(lowest, reach) if exists(e, 1)]
        if huge and units:
            yield huge[0], units[0]


def _outside(cases: Cases, run: Run, scale: tuple[int, int], group: _Group) -> list[int] | None:
    """For each of the others, how many units are left when it cancels the pivot."""
    terms, powers = np.arange(cases.shape.length + 1), cases.powers
    counted, others = group.terms + group.outer, np.array(group.others)
    plus = keeping(powers.row(scale[0]), terms[None] == group.pivot)
    minus, units = powers.row(scale[0], -1), powers.row(scale[1])
    spare_bits = scale[0] - scale[1] - _LOST_BELOW
    size = min(1 << spare_bits, _UNITS) if spare_bits >= 0 else _UNITS
    windows = np.array(
        [np.isin(terms, counted[i : i + size]) for i in range(0, len(counted), size)]
    )
    windows[:, group.pivot] = False
    counts: list[float] = []
    for start in range(0, len(others) * len(windows), cases.at_once):
        probes = np.arange(start, min(start + cases.at_once, len(others) * len(windows)))
        cancels = terms == others[probes // len(windows), None]
        rest = keeping(units, windows[probes % len(windows)] & ~cancels)
        got = run(cases.adapted(plus | keeping(minus, cancels) | rest))
        counts += (value_of(cases.shape.result, code) / 2.0 ** scale[1] for code in got.tolist())
        if not all(count.is_integer() and 0 <= count <= _UNITS for count in counts[start:]):
            return None
    return list(np.reshape(counts, (len(others), -1)).sum(axis=1).astype(int).tolist())


def _keeps(cases: Cases, run: Run, unit: int) -> bool:
    """Whether such a unit is not lost even when it is alone."""
    terms = np.arange(cases.shape.length + 1)
    alone = terms == np.array([[0], [terms[-1] * cases.has_c]])
    got = run(cases.adapted(keeping(cases.powers.row(unit), alone)))
    return all(value_of(cases.shape.result, code) == 2.0**unit for code in got.tolist())


def _tree_at(cases: Cases, run: Run, scale: tuple[int, int]) -> Tree | None:
    length = cases.shape.length
    root = _Group(list(range(length + cases.has_c)), [])
    level = [root]
    for _ in range(_MOST_LEVELS):
        for group in (level := [group for group in level if group.others]):
            outside = _outside(cases, run, scale, group)
            if outside is None or not group.split(outside):
                return None
        level = [part for group in level for part in group.parts]
    if level:
        return None
    builder = Builder(length)
    whole = root.build(builder)
    if not cases.has_c:
        builder.add([*whole, length])
    return builder.tree()


def probed_tree(cases: Cases, run: Run) -> Tree | None:
    """None if the formats have too small a range to tell, or the sums behave like no tree."""
    scales = sorted(set(_scales(cases)), key=lambda scale: (scale[1] - scale[0], scale))
    trees = (_tree_at(cases, run, each) for each in scales if _keeps(cases, run, each[1]))
    return next(filter(None, trees), None)
