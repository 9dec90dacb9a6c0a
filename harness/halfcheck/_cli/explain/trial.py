"""How `explain` runs code and decides that it is wrong. It must decide as an audit would."""

from dataclasses import replace

import numpy as np

from halfcheck._core import layouts
from halfcheck._core.arrays import Mask
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.checker import Checker
from halfcheck._core.common_causes import READS_OUT_OF_BOUNDS, WRITES_TO_OPERAND
from halfcheck._core.convention import Convention
from halfcheck._core.examples import Example
from halfcheck._core.function import WrongSizeError
from halfcheck._core.memory import Calls, Returned
from halfcheck._core.spec import NotThereError
from halfcheck._core.words import plural
from halfcheck._errors import HalfcheckError
from halfcheck._runner import smoke, tasks
from halfcheck._runner.calls import state, stray
from halfcheck._runner.calls.caller import Caller
from halfcheck._runner.calls.other_layouts import refuses
from halfcheck._runner.context import Context
from halfcheck._runner.guard import is_refusal
from halfcheck._runner.subject import Callee
from halfcheck._targets.backend import Backend


class Trial:
    """One operation of one backend, in one of its spellings."""

    def __init__(
        self, context: Context, backend: Backend, spelling: str = "", against: Backend | None = None
    ) -> None:
        (self.op,) = backend.ops
        self.backend, self.callee = backend, Callee(context, backend, self.op, spelling, against)
        self.spec = backend.spec(self.op, spelling)
        has_several = len(backend.spellings.get(self.op.name, {})) > 1
        self.name = f"{backend.name} {spelling}" if has_several else backend.name

    def is_promised(self, inputs: Batch) -> Mask:
        """Only such a case can be wrong, even by a crash."""
        return self.spec.is_claimed(inputs) & self.spec.is_specified(inputs)

    def whole_call(self, case: Batch) -> Calls:
        """Make the shortest call that the code takes, of one case."""
        return Calls.one(case[[0] * ((self.callee.convention or Convention()).lanes or 1)])

    def laid_out(self, call: Calls) -> Calls:
        """Cut the cases into the calls that the code takes, and that the layout asks for."""
        convention, count = self.callee.convention or Convention(), len(call.inputs)
        if (call.offsets % convention.align).any():
            raise HalfcheckError(
                f"--offsets must be multiples of {convention.align}, as --align promises"
            )
        known = dict.fromkeys([layouts.PLAIN, layouts.TWO_CALLS, *convention.layouts])
        if call.layout not in known:
            raise HalfcheckError(f"for {self.name}, --layout is one of {', '.join(known)}")
        is_halved = call.layout == layouts.TWO_CALLS
        needs_pairs = is_halved or (call.layout == layouts.TRANSPOSED and not self.op.takes_rows)
        if (needs_pairs and count % 2) or (call.layout != layouts.PLAIN and not count):
            raise HalfcheckError(
                f"--layout {call.layout} can't be had with {plural(count, 'case')}"
            )
        if convention.lanes and (count % convention.lanes or not count):
            raise HalfcheckError(
                f"{self.name} takes {convention.lanes} cases in a call, not {count}"
            )
        each = convention.lanes or (count // 2 if is_halved else count)
        if each > (convention.most_cases or each):
            raise HalfcheckError(
                f"the count of {self.name} holds at most {convention.most_cases:,}"
            )
        calls = count // each if count else 1
        return replace(call, counts=np.full(calls, each), offsets=call.offsets[:, [0] * calls])

    def make_call(self, call: Calls) -> Returned | str | None:
        """Return what came back, or say why nothing did. None means that it refuses the layout."""
        count = len(call.inputs)
        error = Caller(self.callee).outcome(self.laid_out(call))
        if isinstance(error, Returned):
            return error
        if refuses(call.layout, error):
            return None
        if self.op.sizes and (reason := self.callee.refusal(self.spec.easy_case(call.inputs))):
            raise HalfcheckError(f"{self.name} refuses this shape: {reason}")
        if isinstance(error, HalfcheckError) and not isinstance(error, WrongSizeError):
            raise error
        if not (is_refusal(self.op, error) and count % self.op.multiple):
            return str(error) or "no answer (see --timeout)"
        padded = self.make_call(call.padded(self.op.multiple)[0])
        return padded.of_cases(slice(count)) if isinstance(padded, Returned) else padded

    def faults_of_handling(self, call: Calls) -> list[tuple[str, bool]]:
        """Say what the call does to memory and state, each with whether the claim forbids it."""
        if self.backend.is_bundled or self.backend.sanitized or not self.op.inputs:
            return []
        call, caller, callee = self.laid_out(call), Caller(self.callee), self.callee
        found = {cause.name: how for cause, how in state.faults_in(caller, call).items()}
        if (convention := callee.convention) and (
            seen := caller.attempt(replace(call, layout=layouts.PLAIN))
        ):
            found[WRITES_TO_OPERAND.name] = stray.changed_operands(self.op, seen)
            if call.layout in layouts.AT_PAGES:
                names = stray.array_names(self.op, convention, not seen.spilled.any())
                how = stray.stray_read(caller, self.op, replace(call, guarded=names))
                found[READS_OUT_OF_BOUNDS.name] = how or ""
        if self.spec.is_random and (convention or len(call.inputs) > 1):
            found |= {each.cause: each.detail for each in self.spec.faults_of_calls(callee)}
        allowed = self.spec.claim.allowed_causes
        return [(f"it {how}", cause not in allowed) for cause, how in found.items() if how]

    def may_fail(self, call: Calls) -> bool:
        """Whether a call that gave no result did so only for cases on which none is promised."""
        promised = self.is_promised(call.inputs)
        if promised.all() or not promised.any():
            return not promised.all()
        order = np.where(promised, np.arange(len(promised)), np.argmax(promised))
        return isinstance(self.make_call(replace(call, inputs=call.inputs[order])), Returned)

    def with_others(self, sample: Sample) -> Sample:
        """Add the results of --against. Where no result is promised, the code's own stand in."""
        promised = self.is_promised(sample.inputs)
        theirs = self.callee.with_others(sample[promised])
        assert theirs.others is not None
        order = np.where(promised, len(sample) + np.cumsum(promised) - 1, np.arange(len(sample)))
        both = Batch.joined([sample.outputs, theirs.others]) if len(theirs) else sample.outputs
        return replace(sample, others=both[order])

    def flags(self, checker: Checker, sample: Sample) -> list[tuple[Example, bool]]:
        """If flags are judged, give those of each claimed case, and whether they are wrong."""
        if not (self.callee.flags and (of_flags := checker.for_flags())):
            return []
        if not len(sample := sample[self.spec.is_claimed(sample.inputs)]):
            return []
        guard = self.callee.guard(self.callee.flags)
        raised = replace(guard.evaluate(sample.inputs).sample, others=sample.outputs)
        for failure in guard.failures:
            raise HalfcheckError(f"the flags of {self.name} can't be read: {failure.detail}")
        wrong = of_flags.judge(raised).wrong
        shown = np.flatnonzero(wrong)[:8].tolist() or (
            [0] if of_flags.count(raised).checked else []
        )
        return [
            (of_flags.example(raised.inputs[[i]], raised.outputs[[i]]), bool(wrong[i]))
            for i in shown
        ]

    def undefined(self, inputs: Batch) -> list[str]:
        """List the sites of undefined behaviour that the cases reach, in a build that tells."""
        if not (self.backend.sanitized and len(inputs)):
            return []
        return [site for site, _ in self.callee.guard().call(tasks.undefined, len(inputs), inputs)]

    def excuse(self) -> str:
        """Before code is accused, raise if it can't do easy cases as it is bound.

        It returns a warning if the spelling means something else, so that it is not judged.
        """
        callee = self.callee
        if self.backend.is_bundled:
            return ""
        try:
            edge_cases = smoke.run(callee)[0].inputs
        except HalfcheckError as error:
            raise HalfcheckError(f"{self.name} can't run: {error}") from None
        if self.spec.binding.overload and not callee.failures:
            try:
                self.spec.check_binding(
                    callee.run(edge_cases[self.is_promised(edge_cases)]), callee
                )
            except NotThereError as absence:
                return absence.warning
        return ""


def trials(context: Context, backends: list[Backend], against: Backend | None) -> list[Trial]:
    return [
        Trial(context, backend, spelling, against)
        for backend in backends
        for spelling in backend.spellings.get(backend.ops[0].name) or [""]
    ]


def compared(remark: str, differs: bool, other: str) -> str:
    """With --against, the other's bits decide, and the claim's remark only informs."""
    if differs:
        return f"WRONG: DIFFERS from {other}"
    return f"{remark.replace('WRONG', 'not as claimed')}; as {other}"


def flags_in_words(example: Example) -> str:
    assert example.got and example.expected
    return f"{example.got.text}, expected {example.expected.text.removeprefix('flags ')}"
