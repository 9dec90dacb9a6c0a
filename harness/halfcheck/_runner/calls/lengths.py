"""Trying code that reduces rows, such as a dot product, at other lengths than the usual one."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from halfcheck._core.batch import Batch, Sample
from halfcheck._core.examples import Counterexample
from halfcheck._core.inputs import OTHER_LENGTHS
from halfcheck._core.memory import Calls, Returned
from halfcheck._core.words import first_few, noun_for, numbers_in_runs
from halfcheck._errors import HalfcheckError
from halfcheck._runner.calls import stray
from halfcheck._runner.calls.bench import Bench
from halfcheck._runner.calls.caller import Caller
from halfcheck._runner.guard import cause_of, is_refusal
from halfcheck._runner.subject import Callee

_LONGEST_IF_PADDED = 1100  # A call then has a thousand rows, and longer ones take too much memory.
_LONGEST_DIAGNOSED = 300  # The edge cases grow with the square of the length.
_MOST_CRASHES = 4


def _listed(lengths: list[int]) -> str:
    return f"{noun_for(len(lengths), 'length')} {first_few(numbers_in_runs(lengths), 4)}"


class LengthTests:
    def __init__(self, callee: Callee, only_exact: bool) -> None:
        """A fault in rounding shows at every length. With `only_exact` it hides no other."""
        assert callee.convention
        self._callee, self._convention, self._only_exact = callee, callee.convention, only_exact
        self._wrong: dict[int, Sample] = {}
        self._refused: dict[int, str] = {}
        self._crashes: list[Counterexample] = []
        self._stray: list[Counterexample] = []
        self._tried: list[int] = []

    def run(self) -> list[Counterexample]:
        convention, callee = self._convention, self._callee
        longest = _LONGEST_IF_PADDED if convention.relies_on_padding(callee.op) else None
        longest = (convention.most if convention.by_row else None) or longest
        for length in callee.spec.other_lengths():
            if len(self._crashes) < _MOST_CRASHES and length <= (longest or length):
                self._try(length)
        return [*self._crashes[:1], *self._stray, *self._diagnosed()]

    @property
    def note(self) -> str:
        tried = self._tried
        return f"{len(tried)} other lengths from {tried[0]} to {tried[-1]:,} were tried briefly."

    @property
    def warning(self) -> str:
        if not self._refused:
            return ""
        why = next(iter(self._refused.values()))
        return f"Not judged, as it refuses them: {_listed(list(self._refused))} ({why})."

    def _try(self, length: int) -> None:
        callee = self._callee.at_length(length)
        exact, others = callee.spec.brief_cases(callee.effort)
        inputs = exact if self._only_exact else Batch.joined([exact, others])
        calls = Calls.aligned(inputs, 1) if self._convention.by_row else Calls.one(inputs)
        self._tried.append(length)
        returned = Caller(callee).outcome(calls)
        if not isinstance(returned, Returned):
            return self._note_failure(callee, calls, returned)
        bench = Bench(callee, Sample(inputs, returned.outputs))
        if not self._stray:
            reads = stray.reads_out_of_bounds(bench, [1], not returned.spilled.any())
            self._stray += [_at_length(each, length) for each in reads]
        if not bench.wrong(inputs, returned.outputs).any():
            return
        callee.guard().evaluate(inputs[:1])  # From now on, no worker's first call is judged.
        if (again := bench.caller.attempt(calls)) and bench.wrong(inputs, again.outputs).any():
            self._wrong[length] = Sample(inputs, again.outputs)

    def _note_failure(self, callee: Callee, calls: Calls, error: Exception) -> None:
        length = callee.op.row_length
        if is_refusal(callee.op, error):
            self._refused[length] = str(error)
            return
        guard = callee.guard(most_failures=1)
        if Caller(callee).attempt(Calls.one(calls.inputs[:1])):  # Only some of the cases fail.
            with suppress(HalfcheckError):
                guard.evaluate(calls.inputs)
        first = next(iter(guard.failures), None)
        case = Batch.of_case(callee.op.inputs, first.case) if first else calls.inputs[:1]
        example = callee.spec.checkers()[0].example(case, None)
        reason = str(error) or "no answer (see --timeout)"
        detail = f"{reason}; if it needs certain lengths, give --length"
        self._crashes.append(
            _at_length(Counterexample(cause_of(error).name, detail, example), length)
        )

    def _diagnosed(self) -> list[Counterexample]:
        """Name the faults at the shortest length that has any."""
        if not self._wrong:
            return []
        length, sample = next(iter(self._wrong.items()))
        callee = self._callee.at_length(length)
        spec = callee.spec
        if length <= _LONGEST_DIAGNOSED and not self._only_exact:
            more = callee.guard(most_failures=1).evaluate(spec.edge_cases(callee.effort).inputs)
            sample = Sample.joined([sample, more.sample]) if len(more.sample) else sample
        sample = replace(sample, inputs=sample.inputs.with_ids(None))
        checker = spec.diagnose(sample, None).checker
        outcomes, found = checker.outcomes_of(sample), {}
        findings = checker.findings(checker.count(sample)).items()
        for (outcome, *_), finding in sorted(findings, key=lambda pair: -pair[1].count)[:1]:
            case = sample[[int(np.argmax(outcomes == outcome))]]
            detail = f"{finding.detail or 'is wrong'} at length {length}"
            if others := list(self._wrong)[1:]:
                detail += f", and is wrong at {_listed(others)} too"
            example = checker.example(case.inputs, case.outputs)
            found[finding.cause] = Counterexample(finding.cause, detail, example, len(self._wrong))
        return [_at_length(each, length) for each in found.values()]


def _at_length(found: Counterexample, length: int) -> Counterexample:
    first = found.first
    place = f"{first.place} of length {length}" if first.place else f"at length {length}"
    shown = replace(first, options=f"{first.options} --length {length}".strip(), place=place)
    return replace(found, first=shown, input_set=OTHER_LENGTHS)
