"""Finding results that depend on earlier calls."""

from dataclasses import replace

import numpy as np

from halfcheck._core import layouts
from halfcheck._core.arrays import Numbers, some_of, thinned
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.common_causes import DEPENDS_ON_HISTORY
from halfcheck._core.examples import Counterexample
from halfcheck._core.inputs import HANDLING
from halfcheck._core.memory import Calls
from halfcheck._core.random import random_words
from halfcheck._runner.calls.bench import Bench

# So many cases are run after a case that differs in one bit, and after an easy one.
_OF_SINGLE_VALUES = 4096
_OF_COMPILED_ARRAYS, _OF_OTHER_ARRAYS = 1024, 192
_OF_ROWS, _OF_PADDED_ROWS = 48, 3
_CONFIRMED = 4
_REPEATS = 256


def of_first_call(bench: Bench, first: Sample) -> Counterexample | None:
    """`first` is what the code gave when a process had never called it."""
    later = bench.callee.guard().evaluate(first.inputs).sample
    if not (len(later) and later.outputs.differs_from(first.outputs, any_nan=True)[0]):
        return None
    if (
        bench.wrong(first.inputs, later.outputs)[0]
        or not bench.wrong(first.inputs, first.outputs)[0]
    ):
        return None
    if _varies(bench, first.inputs, later.outputs):
        return None
    example, detail = (
        bench.checker.example(first.inputs, first.outputs),
        "is wrong on its first call",
    )
    if not bench.callee.convention or bench.op.reduces:
        shown = replace(example, place="the first call")
        return Counterexample(DEPENDS_ON_HISTORY.name, detail, shown, input_set=HANDLING)
    count = 1 if bench.op.takes_rows else bench.convention.width(bench.op)
    vector = Calls.one(first.inputs[[0] * count])
    return bench.counterexample(DEPENDS_ON_HISTORY, detail, vector, example)


def _varies(bench: Bench, case: Batch, usual: Batch) -> bool:
    """Whether the same call gives other results now and then, as the first did."""
    guard = bench.callee.guard(most_failures=1)
    repeats = (guard.evaluate(case).outputs for _ in range(_REPEATS))
    return any(len(each) and each.differs_from(usual, any_nan=True)[0] for each in repeats)


def _budget(bench: Bench) -> int:
    convention, effort = bench.callee.convention, bench.callee.effort
    if bench.op.takes_rows:
        return _OF_PADDED_ROWS if bench.convention.relies_on_padding(bench.op) else _OF_ROWS
    if not convention:
        usual = _OF_SINGLE_VALUES // 8 if effort.is_slow else _OF_SINGLE_VALUES
        return min(usual, effort.limit // 16) if effort.limit else usual
    return _OF_COMPILED_ARRAYS if convention.effort == "native" else _OF_OTHER_ARRAYS


def _lookalikes(bench: Bench) -> tuple[Batch, Batch]:
    """Pair cases with others that a cache may take for them: each differs in one bit.

    Zeros come first, and in the sign, since `==` takes +0 for -0.
    """
    op, budget = bench.op, _budget(bench)
    known = bench.pool if op.takes_rows else bench.known.inputs
    lengths = [operand.length for operand in op.sorted_inputs]
    widths = np.repeat([operand.format.bits for operand in op.sorted_inputs], lengths)
    zeros = some_of((known.words == 0).any(axis=0), budget // 8 + 1)
    others = bench.pool.words[:, random_words(0, 13, budget) % len(bench.pool)]
    cases = np.hstack([known.words[:, zeros], others])
    chance = (
        random_words(bench.callee.effort.seed, 14, cases.shape[1]).astype(np.uint32).astype(int)
    )
    rows = chance % len(widths)
    bits = chance // len(widths) % widths[rows]
    rows[: len(zeros)] = np.argmax(cases[:, : len(zeros)] == 0, axis=0)
    bits[: len(zeros)] = widths[rows[: len(zeros)]] - 1
    flipped = cases.copy()
    flipped[rows, np.arange(len(rows))] ^= np.uint64(1) << bits.astype(np.uint64)
    before, after = (Batch.of_words(op.inputs, words) for words in (flipped, cases))
    is_usable = bench.spec.is_claimed(before) & bench.spec.is_specified(before)
    return before[is_usable], after[is_usable]


def _in_turn(bench: Bench, cases: Batch) -> Calls:
    """Make calls that run these cases one after the other."""
    if not bench.callee.convention:
        return Calls.one(cases)
    width = bench.convention.lanes or 1
    return Calls.aligned(cases[np.arange(len(cases)).repeat(width)], width)


def _results_after(bench: Bench, before: Batch, cases: Batch) -> Batch | None:
    """Run each case after the one beside it. An easy case first clears what came before those."""
    easy = bench.spec.easy_case(bench.pool).with_ids(None)[[0] * len(cases)]
    order: Numbers = np.arange(3 * len(cases)).reshape(3, -1).T.ravel()
    returned = bench.caller.attempt(_in_turn(bench, Batch.joined([easy, before, cases])[order]))
    if not returned:
        return None
    width = len(returned.outputs) // len(order)
    return returned.outputs[2 * width :: 3 * width]


def _confirmed(bench: Bench, before: Batch, other: Batch, case: Batch) -> Counterexample | None:
    """It must be wrong whenever it follows `before`, and give another result after `other`."""
    runs = [_results_after(bench, each, case) for each in (before, other) * 2 + (before,)]
    if not all(runs):
        return None
    results = Batch.joined(list(filter(None, runs)))
    differs = results.differs_from(results[[0] * len(runs)], any_nan=True)
    if differs.tolist() != [False, True] * 2 + [False] or not bench.wrong(case, results[:1])[0]:
        return None
    for index in range(_REPEATS // 4):  # Random results can follow a short pattern by chance.
        again = _results_after(bench, other if index % 2 else before, case)
        if not again or again.differs_from(results[[index % 2]], any_nan=True)[0]:
            return None
    call = _in_turn(bench, Batch.joined([before, case]))
    if bench.callee.convention:
        call = replace(call, layout=layouts.TWO_CALLS)
    example, detail = (
        bench.checker.example(case, results[:1]),
        "gives results that depend on the call before",
    )
    found = bench.counterexample(DEPENDS_ON_HISTORY, detail, call, example, len(call.inputs) // 2)
    place = f"after {bench.checker.example(before, None).call}"
    return replace(found, first=replace(found.first, place=place))


def of_earlier_calls(bench: Bench) -> Counterexample | None:
    alike, cases = _lookalikes(bench)
    if not len(cases):
        return None
    easy = bench.spec.easy_case(bench.pool).with_ids(None)[[0] * len(cases)]
    after_alike, after_easy = (_results_after(bench, each, cases) for each in (alike, easy))
    if not (after_alike and after_easy):
        return None
    changed = np.flatnonzero(after_alike.differs_from(after_easy, any_nan=True))
    for i in changed[thinned(len(changed), _CONFIRMED)].tolist():
        for before, other in ((alike, easy), (easy, alike)):
            if found := _confirmed(bench, before[[i]], other[[i]], cases[[i]]):
                return found
    return None
