"""The tests of history, memory, layout, state and lengths, for the code that each applies to."""

import copy
from collections.abc import Iterable
from dataclasses import replace

from halfcheck._core.batch import Sample
from halfcheck._core.checker import Checker
from halfcheck._core.common_causes import WRITES_OUT_OF_BOUNDS
from halfcheck._core.examples import Counterexample
from halfcheck._core.inputs import HANDLING, OTHER_LENGTHS
from halfcheck._runner.calls import history, other_layouts, state, stray
from halfcheck._runner.calls.bench import Bench
from halfcheck._runner.calls.lengths import LengthTests
from halfcheck._runner.evidence import Evidence
from halfcheck._runner.subject import Callee
from halfcheck._targets.composed import Legs


def applies_to(callee: Callee) -> bool:
    """The bundled backends stand for arithmetic alone, and legs have audits of their own."""
    backend = callee.backend
    is_exempt = backend.is_bundled or backend.sanitized or isinstance(callee.binding, Legs)
    return bool(callee.op.inputs) and not is_exempt


class HandlingTests:
    """Each test adds what it finds to the evidence."""

    def __init__(self, callee: Callee, known: Sample, evidence: Evidence) -> None:
        """`known` holds the edge cases that have a specified result."""
        self._callee = copy.copy(callee)  # The audit may give its own another binding.
        self._bench, self._evidence = Bench(self._callee, known), evidence

    def _add(self, input_set: str, found: Iterable[Counterexample | None]) -> None:
        """What the claim allows is only shown."""
        allowed, evidence = self._callee.spec.claim.allowed_causes, self._evidence
        if input_set not in evidence.input_sets:
            evidence.input_sets.append(input_set)
        evidence.counterexamples += [
            replace(each, severity="permitted") if each.cause in allowed else each
            for each in filter(None, found)
        ]

    def _causes(self) -> set[str]:
        return {each.cause for each in self._evidence.counterexamples}

    def history(self, first: Sample | None) -> None:
        """`first` is what the code gave on its very first call."""
        bench, callee = self._bench, self._callee
        if callee.spec.is_random:
            return
        found = history.of_first_call(bench, first) if first else None
        # A GPU's threads have no order, and each call of a simulator starts from a reset.
        is_unordered = callee.backend.on_gpu and not callee.convention
        if not (found or is_unordered or bench.convention.is_simulated):
            found = history.of_earlier_calls(bench)
        self._add(HANDLING, [found])

    def memory_and_state(self) -> None:
        bench, spec = self._bench, self._callee.spec
        if bench.op.sizes and bench.convention.writes:  # Others show this at their many lengths.
            self._add(HANDLING, stray.writes_beside_results(bench))
        if bench.convention.layouts or bench.convention.writes:
            spills = WRITES_OUT_OF_BOUNDS.name in self._causes()
            self._add(HANDLING, stray.writes_to_operands(bench))
            self._add(HANDLING, stray.reads_out_of_bounds(bench, bench.usual_counts(), not spills))
            self._add(HANDLING, other_layouts.faults(bench))
        self._add(HANDLING, state.faults(bench))
        self._add(HANDLING, spec.faults_of_calls(self._callee))
        if spec.claim.in_place and not other_layouts.tries_in_place(bench):
            warning = "--in-place is ignored: its results can't lie over an operand."
            self._evidence.warnings.append(warning)

    def other_lengths(self, checker: Checker) -> None:
        """`checker` holds the diagnosis at the usual length."""
        bench, known = self._bench, self._causes()
        if not (bench.convention.any_length and bench.spec.other_lengths()):
            return
        if rounds_wrongly := bool(checker.judge(bench.known).wrong.any()):
            known |= {each.cause for each in checker.findings(checker.count(bench.known)).values()}
        tests = LengthTests(self._callee, only_exact=rounds_wrongly)
        self._add(OTHER_LENGTHS, (each for each in tests.run() if each.cause not in known))
        self._evidence.notes.append(tests.note)
        self._evidence.warnings += filter(None, [tests.warning])
