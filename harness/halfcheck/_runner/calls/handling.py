"""The tests of memory, layout and state, for whatever code each of them applies to."""

from collections.abc import Collection, Iterator

from halfcheck._core.batch import Sample
from halfcheck._core.common_causes import WRITES_OUT_OF_BOUNDS
from halfcheck._core.examples import Counterexample
from halfcheck._runner.calls import history, other_layouts, state, stray
from halfcheck._runner.calls.bench import Bench


def of_history(bench: Bench, first: Sample | None) -> Counterexample | None:
    if bench.spec.is_random:
        return None
    if found := first and history.of_first_call(bench, first):
        return found
    # A GPU's threads have no order, and each call of a simulator starts from a reset.
    is_unordered = bench.callee.backend.on_gpu and not bench.callee.convention
    if is_unordered or bench.convention.is_simulated:
        return None
    return history.of_earlier_calls(bench)


def of_memory_and_state(bench: Bench, known_causes: Collection[str]) -> Iterator[Counterexample]:
    if bench.callee.convention and (bench.convention.layouts or bench.convention.writes):
        spills = WRITES_OUT_OF_BOUNDS.name in known_causes
        yield from stray.writes_to_operands(bench)
        yield from stray.reads_out_of_bounds(bench, bench.usual_counts(), not spills)
        yield from other_layouts.faults(bench)
    yield from state.faults(bench)
