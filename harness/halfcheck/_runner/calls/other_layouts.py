"""Finding results that are right in plain arrays, and wrong where the arrays lie otherwise."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from halfcheck._core import layouts
from halfcheck._core.causes import Cause
from halfcheck._core.common_causes import (
    IGNORES_STRIDES,
    POSITION_DEPENDENT,
    RESULT_OVERWRITTEN,
    WRONG_IN_PLACE,
)
from halfcheck._core.examples import Counterexample
from halfcheck._core.function import CrashError, FatalError
from halfcheck._core.memory import Calls, Returned
from halfcheck._errors import HalfcheckError
from halfcheck._runner.calls.bench import Bench, one_by_one
from halfcheck._runner.guard import cause_of

_OF_VIEWS = {
    layouts.SLICED: "a view of every other value",
    layouts.OFFSET: "a view that starts within its memory",
    layouts.TRANSPOSED: "a transposed matrix",
}
_MISREAD = 0.25  # Code that misreads a view gets at least this share of a long one wrong.


def cause_in(layout: str) -> Cause:
    if layout in layouts.STRIDED:
        return IGNORES_STRIDES
    return RESULT_OVERWRITTEN if layout == layouts.TWO_CALLS else WRONG_IN_PLACE


def refuses(layout: str, error: Exception) -> bool:
    """Code may raise an error on a view. Only a wrong result, a death or a hang is its fault."""
    is_raised = isinstance(error, CrashError | HalfcheckError) and not isinstance(error, FatalError)
    return layout in layouts.STRIDED and is_raised


def _described(layout: str) -> str:
    if layout in layouts.STRIDED:
        return f"on {_OF_VIEWS[layout]}"
    if layout == layouts.TWO_CALLS:
        return "once it has been called again"
    return f"where y is {layout.removeprefix(layouts.IN_PLACE)}"


def _calls_for(bench: Bench, layout: str) -> list[Calls]:
    counts = bench.usual_counts()
    if layout == layouts.TWO_CALLS:
        return [bench.calls([n, n], layout) for n in dict.fromkeys([*counts[:3], counts[-1]])]
    if layout == layouts.TRANSPOSED and not bench.op.sizes:
        counts = [n for n in counts if (n > 1 if bench.op.takes_rows else n > 2 and n % 2 == 0)]
    return one_by_one(bench.calls(counts, layout)) if counts else []


def _in_layout(bench: Bench, layout: str) -> Counterexample | None:
    is_matrix = layout == layouts.TRANSPOSED and not bench.op.takes_rows
    found, wrong_share, cause = None, 0.0, cause_in(layout)
    calls = _calls_for(bench, layout)
    for call in calls:
        if found and call is not calls[-1]:
            continue
        plain = bench.caller.outcome(
            replace(call, layout=layouts.MATRIX if is_matrix else layouts.PLAIN)
        )
        if not isinstance(plain, Returned):
            continue
        if not isinstance(seen := bench.caller.outcome(call), Returned):
            if refuses(layout, seen):
                continue
            how = f"{str(seen) or 'no answer (see --timeout)'}, {_described(layout)}"
            return bench.counterexample(
                cause if cause is WRONG_IN_PLACE else cause_of(seen), how, call
            )
        if seen.outputs.operands != plain.outputs.operands:
            continue
        if (wrong := seen.outputs.differs_from(plain.outputs)).any():
            wrong &= bench.wrong(call.inputs, seen.outputs) & ~bench.wrong(
                call.inputs, plain.outputs
            )
        wrong_share = float(wrong.mean())
        if wrong.any() and not found:
            at = int(np.argmax(wrong))
            example = bench.checker.example(call.inputs[[at]].with_ids(None), seen.outputs[[at]])
            how = f"gives wrong results {_described(layout)}"
            if layout == layouts.TWO_CALLS:
                how = "changes the results of one call in the next"
            found = bench.counterexample(cause, how, call, example, at)
    if found and cause is IGNORES_STRIDES and wrong_share < _MISREAD:
        return replace(found, cause=POSITION_DEPENDENT.name)  # Views take another, faulty path.
    return found


def _layouts(bench: Bench) -> list[str]:
    """Few expect to put results over a wider operand, so that is tried only where it is claimed."""
    op, y = bench.op, bench.convention.outputs(bench.op)[-1]
    wanted = layouts.in_place(op, y, may_be_smaller=bool(bench.spec.claim.in_place))
    return [
        each
        for each in bench.convention.layouts
        if each not in layouts.AT_PAGES and (each in wanted or cause_in(each) != WRONG_IN_PLACE)
    ]


def tries_in_place(bench: Bench) -> bool:
    return any(each.startswith(layouts.IN_PLACE) for each in _layouts(bench))


def faults(bench: Bench) -> Iterator[Counterexample]:
    """Give the first fault of each cause."""
    causes = set()
    for layout in _layouts(bench):
        if cause_in(layout) not in causes and (found := _in_layout(bench, layout)):
            causes.add(cause_in(layout))
            yield found
