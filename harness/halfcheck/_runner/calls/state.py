"""Finding code that does not leave the floating-point state as it found it."""

from collections.abc import Iterator

from halfcheck._core.arrays import thinned
from halfcheck._core.causes import Cause
from halfcheck._core.common_causes import CHANGES_FP_STATE, CLEARS_FLAGS
from halfcheck._core.examples import Counterexample
from halfcheck._core.fp_state import STARTS, Start
from halfcheck._core.memory import Calls
from halfcheck._runner.calls.bench import Bench, one_by_one
from halfcheck._runner.calls.caller import Caller

_MOST_VALUES, _MOST_VALUES_IF_SLOW = 1 << 15, 1 << 11


def _faults_from(caller: Caller, call: Calls, start: Start) -> dict[Cause, str]:
    found, change = {}, caller.state_change(call, start)
    if change and (modes := change.modes()):
        found[CHANGES_FP_STATE] = f"returns with {' and '.join(modes)}"
        if start == "unusual":
            found[CHANGES_FP_STATE] += ", where the caller had set other modes"
    if change and (flags := change.cleared_flags()):
        found[CLEARS_FLAGS] = f"clears flags that were raised before the call: {', '.join(flags)}"
    return found


def faults_in(caller: Caller, call: Calls) -> dict[Cause, str]:
    found: dict[Cause, str] = {}
    for start in STARTS:
        found = _faults_from(caller, call, start) | found
    return found


def _calls(bench: Bench) -> list[Calls]:
    """An early return may skip the code that restores the state, for some lengths or values."""
    convention, op, inputs = bench.convention, bench.op, bench.known.inputs
    most = _MOST_VALUES_IF_SLOW if bench.callee.effort.is_slow else _MOST_VALUES
    many = inputs[thinned(len(inputs), convention.most_cases or max(most // op.row_length, 1))]
    if not bench.callee.convention:
        return [Calls.one(many)]
    if convention.lanes:
        return [bench.calls([convention.lanes] * 64)]
    counts = bench.usual_counts()
    few = bench.calls([*([] if op.takes_rows else [0]), counts[0], counts[-1]])
    return [*one_by_one(few), *([] if convention.holds else [Calls.one(many)])]


def _smallest(bench: Bench, calls: Calls, start: Start, cause: Cause) -> Calls:
    """Halve the calls, and then the one that is left, for as long as a half shows the fault."""
    while True:
        if (count := len(calls)) > 1:
            halves = calls.take(slice(count // 2)), calls.take(slice(count // 2, count))
        elif (count := len(calls.inputs)) > 1 and not bench.convention.lanes:
            halves = Calls.one(calls.inputs[: count // 2]), Calls.one(calls.inputs[count // 2 :])
        else:
            return calls
        showing = (half for half in halves if cause in _faults_from(bench.caller, half, start))
        if (smaller := next(showing, None)) is None:
            return calls
        calls = smaller


def faults(bench: Bench) -> Iterator[Counterexample]:
    found, all_calls = set[Cause](), _calls(bench)
    for start in STARTS:
        # What has become of the state so far is the same whatever call is made.
        for calls in all_calls[-1:] if start == "current" else all_calls:
            for cause, detail in _faults_from(bench.caller, calls, start).items():
                if cause not in found:
                    found.add(cause)
                    yield bench.counterexample(cause, detail, _smallest(bench, calls, start, cause))
