"""Counting the inputs on which two backends disagree.

Each tally says where its backend leaves the reference, so most of the count follows from the two
tallies. Only where both leave it, and differently, are the two run again side by side.
"""

from dataclasses import dataclass, replace

import numpy as np

from halfcheck._cases.parts import Block, Part, cut
from halfcheck._cases.random import Strata
from halfcheck._core.ops import Op
from halfcheck._core.tally import NANS, STEPS, Counts, Outcome
from halfcheck._runner import tasks
from halfcheck._runner.check import Check
from halfcheck._runner.context import Context
from halfcheck._runner.guard import Guard

_TOO_MANY_TO_REPEAT = 1 << 28
_NEVER_REPEATED = 1 << 36
_PLACES_IN_A_ROW = 32
_CROWD = 20  # backends, beyond which there are too many pairs to sweep again


@dataclass(frozen=True)
class Comparison:
    op: str
    backends: tuple[str, str]
    count: int
    nan_only: int
    checked: int
    exhaustive: bool


def compare(context: Context, first: Check, second: Check, among: int) -> Comparison:
    swept_alike = first.plan == second.plan and not _is_too_costly(first, second, among)
    swept_alike &= not any(c.evidence.incidents or c.evidence.against for c in (first, second))
    cases = first.outputs.cases
    both = first.outputs.ran & second.outputs.ran
    exhaustive = first.evidence.exhaustive and second.evidence.exhaustive
    exhaustive &= bool(both.all()) and (swept_alike or not first.plan.parts)
    both &= first.listed() if swept_alike else first.own_share(cases)
    left, right = first.outputs.only(both), second.outputs.only(both)
    counts = np.array(tasks.differences(first.job, left.cases, left.got, right.got))
    checked = len(left.got)
    if swept_alike and first.plan.parts:
        counts += _in_bulk(context, first, second)
        checked += first.bulk.checked
    names = first.backend.name, second.backend.name
    return Comparison(first.op.name, names, int(counts[0]), int(counts[1]), checked, exhaustive)


def _departures(op: Op, tally: Counts) -> dict[int, tuple[int, int]]:
    """For each place, how many results are not the reference's, and their digest."""
    slots = [*STEPS, Outcome.UNEXPLAINED, *(NANS if op.arity == 1 else ())]
    return {place: cell[:2] for place, cell in tally.by_place(*slots).items()}


def _share_a_reference(first: Check, second: Check) -> bool:
    rules = first.job.chain[0]
    return rules == second.job.chain[0] and not rules.leaves_a_choice


def _is_too_costly(first: Check, second: Check, among: int) -> bool:
    """Short of the longest sweeps, decided on the edge cases, so that every shard decides alike."""
    op, on_gpu = first.op, first.backend.on_gpu or second.backend.on_gpu
    if (size := sum(part.size for part in first.plan.parts)) <= _TOO_MANY_TO_REPEAT:
        return False
    if size > _NEVER_REPEATED and not op.wide:
        left, right = (_departures(op, check.bulk) for check in (first, second))
        is_clash = any(left[place] != right[place] for place in left.keys() & right.keys())
        if is_clash or not _share_a_reference(first, second):
            return True
    if not (op.held or op.wide or (on_gpu and op.arity > 1) or among > _CROWD):
        return False
    left, right = (_departures(op, check.edge_tally) for check in (first, second))
    return not _share_a_reference(first, second) or bool(left and right and left != right)


def _in_bulk(context: Context, first: Check, second: Check) -> tuple[int, int]:
    op = first.op
    parts = [context.settings.share_of(part) for part in first.plan.parts]
    count = nan_only = 0
    if _share_a_reference(first, second):
        left, right = (_departures(op, check.bulk) for check in (first, second))
        per_region = 1 if op.arity == 1 else _PLACES_IN_A_ROW
        clashes = {p // per_region for p in left.keys() & right.keys() if left[p] != right[p]}
        has_regions = op.arity < 3 and not op.held and (op.wide or op.has_rows)
        if not clashes or (isinstance(parts[0], Block) and has_regions):
            parts = [_region(op, part, region) for part in parts for region in sorted(clashes)]
            for check, own in ((first, left), (second, right)):
                alone = {p for p in own if p // per_region not in clashes}
                alone -= left.keys() & right.keys()
                count += sum(own[place][0] for place in alone)
                nans = check.bulk.by_place(*NANS) if op.arity == 1 else {}
                nan_only += sum(cell.cases for place, cell in nans.items() if place in alone)

    code = tasks.Code(op, (first.recipe, second.recipe))
    guard = Guard(context.pool(first.backend, second.backend), code, first.job, float(1 << 20))
    pieces = [piece for part in parts if part.size for piece in cut(part, 1 << 24)]
    again = list(context.threads.map(lambda p: guard.call(tasks.compare, 0, first.job, p), pieces))
    return count + sum(each[0] for each in again), nan_only + sum(each[1] for each in again)


def _region(op: Op, block: Part, region: int) -> Block:
    """The cases of a block whose first operand starts with these bits."""
    assert isinstance(block, Block)
    width = 1 << (op.source.bits - (10 if op.arity == 1 else 5))
    low, high = region * width, (region + 1) * width
    if isinstance(rows := block.rows, Strata):
        start, stop = (
            min(max((end - rows.first) // rows.stride, 0), rows.count) for end in (low, high)
        )
        return replace(block, rows=rows.part(start, stop))
    cuts = [(max(low, first), min(high, first + count)) for first, count in block.spans]
    return replace(
        block, spans=tuple((start, stop - start) for start, stop in cuts if start < stop)
    )
