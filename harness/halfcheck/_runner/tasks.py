"""What a worker can be asked to do. Each task's first argument is the code that it runs."""

from collections.abc import Iterable, Iterator
from functools import cache, reduce
from itertools import chain
from typing import NamedTuple, cast

import numpy as np

from halfcheck._cases.parts import Block, Part, Scatter, cut, is_long_row, stretches
from halfcheck._core.arrays import Cases, Mask, Results, Words, is_nan
from halfcheck._core.ops import Op
from halfcheck._core.tally import VIOLATIONS, Counts
from halfcheck._oracle import Job, Judge, specified
from halfcheck._targets.arrays.calls import Calls, Returned
from halfcheck._targets.backend import Binding, DeviceEvaluator, Evaluator
from halfcheck._targets.wide.evaluator import WideEvaluator


class Code(NamedTuple):
    op: Op
    recipes: tuple[Binding, ...]  # the backend's, and perhaps another's to compare with

    @property
    def own(self) -> "Code":
        return Code(self.op, self.recipes[:1])


@cache
def _open(recipe: Binding, op: Op) -> Evaluator:
    return recipe.open(op)


def _evaluators(code: Code) -> list[Evaluator]:
    return [_open(recipe, code.op) for recipe in code.recipes]


def load(code: Code) -> None:
    _evaluators(code)


def evaluate(code: Code, cases: Cases) -> Results:
    evaluator = _evaluators(code)[0]
    starts = range(0, cases.shape[1], evaluator.block)
    # Copied at once, as a function may return the same buffer each time.
    blocks = [evaluator.evaluate(cases[:, i : i + evaluator.block]).copy() for i in starts]
    return np.concatenate(blocks)


def run_calls(code: Code, calls: Calls) -> Returned:
    return _evaluators(code)[0].run_calls(calls)


def run_rows(code: Code, calls: list[list[Results]]) -> list[Returned]:
    """For a wide operation: each call's arrays, exactly as they are."""
    evaluator = _evaluators(code)[0]
    assert isinstance(evaluator, WideEvaluator)
    return [evaluator.run_rows(inputs) for inputs in calls]


def evaluate_twice(code: Code, cases: Cases) -> list[Results]:
    """With one call between, or a state that repeats could fall into step."""
    return [evaluate(code, each) for each in (cases, cases[:, :1], cases)][::2]


def undefined(code: Code, cases: Cases) -> list[tuple[str, Mask]]:
    return _evaluators(code)[0].undefined(cases)


def sweep(code: Code, job: Job, part: Part) -> Counts:
    evaluator, *others = _evaluators(code)
    is_own = isinstance(evaluator, DeviceEvaluator) and not others
    if is_own and (own := cast(DeviceEvaluator, evaluator).sweep(job, part)):
        return own
    judge = Judge.of(job)
    if isinstance(part, Block) and job.op.has_rows and not others:
        return _sweep_block(evaluator, judge, job, part)
    alike = 0
    of_long_rows = Counts()
    for piece in cut(part, evaluator.block):
        if is_long_row(piece, evaluator.block):
            each = (sweep(code, job, some) for some in stretches(piece, evaluator.block))
            of_long_rows.add(of_one_row(job, each))
        elif others:
            cases, (got, expected) = _side_by_side(code, job, piece)
            if cases is None and not job.op.held and np.array_equal(got, expected):
                alike += len(got)
            else:
                judge.against(piece.cases(job) if cases is None else cases, got, expected)
        elif isinstance(piece, Scatter) and piece.each > 1:
            judge.held_values(piece.strata.values(job.seed), evaluator.evaluate)
        else:
            cases = piece.cases(job)
            judge.cases(cases, evaluator.evaluate(cases))
    tally = judge.tally().add(Counts(checked=alike)).add(of_long_rows)
    if isinstance(part, Block) and not part.whole_rows:
        tally.groups = tally.wrong_groups = 0
    return tally


def of_one_row(job: Job, tallies: Iterable[Counts]) -> Counts:
    """From those of its stretches, which count no groups."""
    tally = reduce(Counts.add, tallies, Counts())
    if job.op.held:
        tally.groups, tally.wrong_groups = 1, int(tally.count(*VIOLATIONS) > 0)
    return tally


def _calls_for(block: Block, job: Job, size: int) -> Iterator[tuple[Words | None, int, int]]:
    """The block as arguments of evaluate_rows, each for about `size` cases."""
    majors = block.rows.values(job.seed) if block.rows else None
    for first, count in block.spans:
        at_once = max(size // count, 1)
        for i in range(0, 1 if majors is None else len(majors), at_once):
            for start in range(first, first + count, size):
                rows = None if majors is None else majors[i : i + at_once]
                yield rows, start, min(size, first + count - start)


def _sweep_block(evaluator: Evaluator, judge: Judge, job: Job, block: Block) -> Counts:
    wrong_rows: set[int] = set()
    for majors, first, count in _calls_for(block, job, evaluator.block):
        got = evaluator.evaluate_rows(majors, first, count)
        if majors is None:
            judge.row(None, first, got)
        else:
            wrong_rows.update(judge.rows(majors, first, got))
    tally = judge.tally()
    if job.op.held and block.rows and block.whole_rows:
        tally.groups, tally.wrong_groups = block.rows.count, len(wrong_rows)
    return tally


def _side_by_side(code: Code, job: Job, piece: Part) -> tuple[Cases | None, list[Results]]:
    """Each evaluator's results, and the cases if they had to be listed for that."""
    if isinstance(piece, Scatter) or len(piece.spans) > 1 or job.op.wide or not job.op.has_rows:
        cases = piece.cases(job)
        return cases, [evaluator.evaluate(cases) for evaluator in _evaluators(code)]
    majors = piece.rows.values(job.seed) if piece.rows else None
    return None, [each.evaluate_rows(majors, *piece.spans[0]) for each in _evaluators(code)]


def compare(code: Code, job: Job, part: Part) -> tuple[int, int]:
    total = np.zeros(2, np.int64)
    size = max(evaluator.block for evaluator in _evaluators(code))
    cuts = (stretches(p, size) if is_long_row(p, size) else [p] for p in cut(part, size))
    for piece in chain.from_iterable(cuts):
        cases, (first, second) = _side_by_side(code, job, piece)
        if cases is None and job.op.family.may_be_unspecified(job.op):
            cases = piece.cases(job)
        total += differences(job, cases, first, second)
    return int(total[0]), int(total[1])


def differences(job: Job, cases: Cases | None, first: Results, second: Results) -> tuple[int, int]:
    """How many specified results differ, and how many of those are NaN on both sides.

    Which NaN comes of two operands is the compiler's choice, so there all NaNs are equal.
    """
    op, differs = job.op, first != second
    if not differs.any():
        return 0, 0
    if cases is not None:
        differs[differs] = specified(op, job.chain[0], cases[:, differs])
    both_nan = int(np.count_nonzero(differs & is_nan(op.result, first) & is_nan(op.result, second)))
    count = int(np.count_nonzero(differs))
    return (count, both_nan) if op.arity == 1 else (count - both_nan, 0)
