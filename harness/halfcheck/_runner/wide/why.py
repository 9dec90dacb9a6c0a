"""On what a wrong result of wide code depends, found by calling it again with less changed."""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from halfcheck._core.causes import Cause
from halfcheck._core.words import first_few, noun_for
from halfcheck._diagnosis.causes import LANES_MIXED, POSITION_DEPENDENT
from halfcheck._runner.wide.trials import Call, Trial, taken, whole
from halfcheck._targets.wide.layout import Layout

Run = Callable[[Call], Trial | None]


class Reason(NamedTuple):
    cause: Cause
    detail: str
    trial: Trial  # a short call that shows it
    at: int
    is_of_lanes: bool = False


def listed(lanes: list[int]) -> str:
    runs = [
        [lane for _, lane in run] for _, run in groupby(enumerate(lanes), lambda p: p[1] - p[0])
    ]
    spans = [str(run[0]) if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]
    return f"{noun_for(len(lanes), 'element')} {first_few(spans, 6)}"


def why(layout: Layout, run: Run, trial: Trial, index: int, own: int, lanes: list[int]) -> Reason:
    """`own` is the case's result elsewhere, and `lanes` all those in which such results showed."""
    (row, lane), noun = divmod(index, layout.lanes), layout.wide.noun
    alone = taken(trial.inputs, row, 1)
    short = _shortened(layout, run, trial, index)

    copies = run(taken(alone, 0, len(trial.inputs[0])))
    if copies and copies.got[index] == own:
        return Reason(LANES_MIXED, f"lets one {noun} disturb another", *short)
    copies = run(whole(alone))
    if copies and (copies.got[lane :: layout.lanes] == own).any():
        detail = f"gives a {noun} other results at some index or count of {noun}s"
        return Reason(POSITION_DEPENDENT, detail, *short)

    case = trial.cases[:, [index]]
    for other in (lane + layout.lanes // 2 + 3, lane + 6):
        # The case's value in every lane but one, which keeps what its row needs.
        *firsts, last = layout.apart(case, lane)
        kept, last[:] = last[0, (lane + 1) % layout.lanes], case[-1]
        last[0, other % layout.lanes] = kept
        if (alike := run(whole([*firsts, last]))) and (
            alike.got[lane] == own or not alike.wrong[lane]
        ):
            detail = f"gives an element a result that depends on others in its {noun}"
            return Reason(LANES_MIXED, f"{detail}; check their order, and the packing", *short)
    detail = f"treats {listed(lanes)} of a {noun} otherwise"
    return Reason(POSITION_DEPENDENT, detail, *short, len(lanes) < layout.lanes)


def _shortened(layout: Layout, run: Run, trial: Trial, index: int) -> tuple[Trial, int]:
    """The fewest rows around it that give the same wrong result."""
    row, lane = divmod(index, layout.lanes)
    for count in (1, 2, 3, 4, 8, 16, 32, 64, 128, 256):
        for start in dict.fromkeys([row - row % count, max(row - count + 1, 0), row]):
            if count >= len(trial.inputs[0]):
                return trial, index
            at = (row - start) * layout.lanes + lane
            if (short := run(taken(trial.inputs, start, count))) and short.got[at] == trial.got[
                index
            ]:
                return short, at
    return trial, index
