"""Saying which elements go wrong, and how."""

from collections.abc import Iterator

import numpy as np

from halfcheck._core.arrays import Mask, Numbers
from halfcheck._core.batch import Batch
from halfcheck._core.convention import Convention
from halfcheck._core.memory import Calls
from halfcheck._core.ops import Op
from halfcheck._core.words import noun_for, numbers_in_runs, plural

_WIDTHS = (2, 4, 8, 16, 32, 64, 128, 256)


def region(op: Op, convention: Convention, calls: Calls, wrong: Mask) -> tuple[Mask, str]:
    """Find the smallest part of the arrays that holds every wrong element, and name it."""
    found = [
        (mask, name) for mask, name in _regions(op, convention, calls, wrong) if mask[wrong].all()
    ]
    # Of two that are nearly as small, the earlier is the simpler.
    least = min((np.count_nonzero(mask) for mask, _ in found), default=len(wrong))
    fitting = (
        each for each in found if np.count_nonzero(each[0]) <= min(1.1 * least, len(wrong) - 1)
    )
    mask, name = next(fitting, (np.ones_like(wrong), ""))
    return mask, name.replace("element", noun(op))


def noun(op: Op) -> str:
    """Name what an array holds one of for each case."""
    return op.noun if op.takes_rows else "element"


def reach(spilled: Numbers) -> str:
    """Say how far a call wrote outside its results."""
    sides = zip(spilled.tolist(), ("before the start", "past the end"), strict=True)
    return " and ".join(f"{plural(size, 'byte')} {side}" for size, side in sides if size)


def _regions(
    op: Op, convention: Convention, calls: Calls, wrong: Mask
) -> Iterator[tuple[Mask, str]]:
    index, count, offsets = (
        calls.index_of,
        calls.counts[calls.call_of],
        calls.offsets[:, calls.call_of],
    )
    if convention.lanes:
        lanes = np.flatnonzero(np.bincount(index[wrong]))
        yield np.isin(index, lanes), f"{noun_for(len(lanes), 'lane')} {_listed(lanes)}"
    elif np.mean(count[wrong] == convention.width(op)) > 0.9:
        # Some mixes of values are tried at this length alone, so the length is not to blame.
        yield from _every_so_many(index, wrong)
        return
    else:
        yield index == count - 1, "the last element"
        yield index == 0, "the first element"
        of_long = " of long arrays" if count[wrong].min() > 2 * _WIDTHS[-1] + 1 else ""
        for k in _WIDTHS:
            yield index >= count // k * k, f"the last count % {k} elements{of_long}"
            yield index < count // k * k, f"all but the last count % {k} elements"
        yield from _every_so_many(index, wrong)
        # A claim about lengths needs faults at most of those that it covers.
        tried, seen = np.unique(calls.counts), np.unique(count[wrong])
        first, last = index[wrong].min(), index[wrong].max()
        if last < 128 and 2 * len(seen) > len(tried):
            yield index <= last, f"the first {last + 1:,} elements"
        if seen[-1] < 128 and 2 * len(seen) >= np.count_nonzero(tried <= seen[-1]):
            yield count <= seen[-1], f"arrays of up to {seen[-1]:,} elements"
        if 2 * len(seen) > np.count_nonzero(tried >= seen[0]):
            yield count >= seen[0], f"arrays of {seen[0]:,} elements or more"
        yield index >= first, f"the elements from index {first:,} on"
    for row, (name, size) in enumerate(
        [(op.operand_names[0], op.source.size), ("y", op.result.size)]
    ):
        for k in _WIDTHS[2:6]:
            yield (
                index < -offsets[row] % k // size,
                f"the elements before {name} reaches a {k}-byte boundary",
            )
        yield offsets[row] != 0, f"arrays where {name} is not aligned"
    yield calls.is_misaligned[calls.call_of], "arrays that are not aligned"


def _every_so_many(index: Numbers, wrong: Mask) -> Iterator[tuple[Mask, str]]:
    for k in _WIDTHS[:6]:
        lanes = np.flatnonzero(np.bincount(index[wrong] % k))
        if 4 * len(lanes) <= 3 * k and np.count_nonzero(wrong) >= 8 * len(lanes):
            yield np.isin(index % k, lanes), f"the elements whose index % {k} is {_listed(lanes)}"


def _listed(numbers: Numbers) -> str:
    return ", ".join(numbers_in_runs(numbers.tolist()))


def displacement(calls: Calls, wrong: Mask, got: Batch, isolated: Batch) -> int:
    """Say how far away the element is whose result each wrong one got, or 0 if there is none."""
    at, counts = np.flatnonzero(wrong), calls.counts[calls.call_of[wrong]]
    for step in sorted(range(-64, 65), key=abs):
        other = calls.index_of[at] + step
        is_inside = step and ((other >= 0) & (other < counts)).all()
        if is_inside and not isolated[at + step].differs_from(got[at]).any():
            return step
    return 0
