"""Finding code that reads beside its arrays, or writes to its operands."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from halfcheck._core import layouts
from halfcheck._core.arrays import thinned
from halfcheck._core.common_causes import (
    READS_OUT_OF_BOUNDS,
    WRITES_OUT_OF_BOUNDS,
    WRITES_TO_OPERAND,
)
from halfcheck._core.convention import Convention
from halfcheck._core.examples import Counterexample
from halfcheck._core.memory import Calls, Returned
from halfcheck._core.ops import Op
from halfcheck._runner.calls import where
from halfcheck._runner.calls.bench import Bench, one_by_one
from halfcheck._runner.calls.caller import Caller

_MOST_OTHER_CRASHES = 4
_MOST_ON_A_GPU = 6  # Its pages have megabytes, so it gets few calls.
_WHOLE = 64  # So many values are whole vectors, which stay aligned at the end of a page.


def changed_operands(op: Op, returned: Returned) -> str:
    """Say which operands a call changed, or nothing."""
    names = [x.name for i, x in enumerate(op.inputs) if returned.altered[:, i].any()]
    return f"changes its operand {' and '.join(names)}" if names else ""


def stray_read(caller: Caller, op: Op, call: Calls) -> str | None:
    """Say where a call at guard pages reads. It is None if it fails even with the pages open."""
    if caller.attempt(call):
        return ""
    if not caller.attempt(replace(call, guarded=())):
        return None
    side = "past the end" if call.layout == layouts.PAGE_END else "before the start"
    for name in call.guarded:
        if not caller.attempt(replace(call, guarded=(name,))):
            return f"reads {side} of {name if name in op.operand_names else 'its results'}"
    return ""


def array_names(op: Op, convention: Convention, with_results: bool) -> tuple[str, ...]:
    results = convention.outputs(op) if with_results and convention.writes else ()
    return tuple(operand.name for operand in (*op.inputs, *results))


def writes_to_operands(bench: Bench) -> Iterator[Counterexample]:
    everything = Calls.one(bench.pool)
    is_free = not (bench.convention.lanes or bench.convention.most_cases or bench.convention.holds)
    for calls in [bench.calls(bench.usual_counts()), *([everything] if is_free else [])]:
        returned = bench.caller.attempt(calls)
        if not (returned and (altered := returned.altered.any(axis=1)).any()):
            continue
        first = int(np.argmax(altered))
        alone = [Calls.one(calls.inputs[[first]])] if not bench.convention.lanes else []
        for call in [*alone, calls.take(calls.call_of[[first]])]:
            if (seen := bench.caller.attempt(call)) and (how := changed_operands(bench.op, seen)):
                yield bench.counterexample(WRITES_TO_OPERAND, how, call)
                return


def writes_beside_results(bench: Bench) -> Iterator[Counterexample]:
    call = Calls.one(bench.spec.easy_case(bench.pool))
    if (returned := bench.caller.attempt(call)) and (reach := where.reach(returned.spilled[:, 0])):
        yield bench.counterexample(WRITES_OUT_OF_BOUNDS, f"writes {reach} of its results", call)


def reads_out_of_bounds(
    bench: Bench, counts: list[int], with_results: bool
) -> Iterator[Counterexample]:
    """Code that writes beside its results is known to, so those then get no guard pages."""
    if bench.callee.backend.on_gpu:
        counts = [counts[i] for i in np.flatnonzero(thinned(len(counts), _MOST_ON_A_GPU))]
    for layout in (each for each in layouts.AT_PAGES if each in bench.convention.layouts):
        calls = replace(
            bench.calls(counts, layout),
            guarded=array_names(bench.op, bench.convention, with_results),
        )
        if bench.caller.attempt(calls):
            continue
        other_crashes = 0  # Code that needs aligned arrays crashes at the end of a page anyway.
        for call in one_by_one(calls):
            if other_crashes >= _MOST_OTHER_CRASHES and len(call.inputs) % _WHOLE:
                continue
            if how := stray_read(bench.caller, bench.op, call):
                easy = bench.spec.easy_case(bench.known.inputs)[[0] * len(call.inputs)]
                if not bench.caller.attempt(simpler := replace(call, inputs=easy)):
                    call = simpler
                yield bench.counterexample(READS_OUT_OF_BOUNDS, how, call)
                return
            other_crashes += how is None
