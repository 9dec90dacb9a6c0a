"""One operation of one backend, in one of its spellings, ready to be called."""

import copy
from dataclasses import replace

from halfcheck._core.batch import Batch, Sample
from halfcheck._core.convention import Convention
from halfcheck._core.function import CrashError
from halfcheck._core.memory import Calls
from halfcheck._core.ops import Op
from halfcheck._core.spec import Spec
from halfcheck._errors import HalfcheckError
from halfcheck._operations.catalog import as_claimed, catalog
from halfcheck._runner import tasks
from halfcheck._runner.attempt import Attempt
from halfcheck._runner.context import Context
from halfcheck._runner.failures import Failures
from halfcheck._runner.guard import FEW_FAILURES, Guard, is_refusal
from halfcheck._runner.pool import HangError
from halfcheck._targets.backend import Backend, Binding


class Callee:
    """It is the `Subject` that a spec gets, and it makes the guards for all other calls."""

    def __init__(
        self,
        context: Context,
        backend: Backend,
        op: Op,
        spelling: str = "",
        against: Backend | None = None,
    ) -> None:
        self.context, self.backend, self.against = context, backend, against
        self.spec = backend.spec(op, spelling, against.name if against else "")
        self.op = self.spec.op  # A spelling may have another length.
        self.effort = context.settings.effort(backend, against)
        binding = backend.binding(op, spelling)
        assert binding
        self.binding = binding  # An audit may replace it by one that isolates each case.
        self.flags = backend.flag_bindings.get(binding)
        self.is_first_spelling = binding == backend.bindings[op.name]
        self.failures = Failures()  # These are all that `run` has met.

    @property
    def convention(self) -> Convention | None:
        return self.binding.convention

    def at_length(self, length: int) -> "Callee":
        other, claim = copy.copy(self), replace(self.spec.claim, length=length)
        other.op = as_claimed(self.op, claim)
        other.spec, other.failures = replace(self.spec, op=other.op, claim=claim), Failures()
        return other

    def take_shape(self, op: Op) -> None:
        if op != self.op:
            self.op, self.spec = op, replace(self.spec, op=op)

    def refusal(self, easy: Batch) -> str:
        try:
            self.guard().call(tasks.evaluate, 1, easy)
        except CrashError as error:
            return str(error) if is_refusal(self.op, error) else ""
        except HangError:
            pass
        return ""

    def call(self, calls: Calls) -> Batch | None:
        guard = self.guard()
        try:
            more = guard.first_call_seconds
            return guard.call(tasks.make_calls, len(calls.inputs), calls, more=more).outputs
        except (CrashError, HangError):
            return None

    def guard(self, *bindings: Binding, most_failures: int | None = None) -> Guard:
        """Make a guard for these bindings of the backend, or else for the operation's own."""
        code = tasks.Code(self.op, bindings or (self.binding,))
        pool, timeout = self.context.pool(self.backend), self.context.settings.timeout
        return Guard(pool, code, self.spec, timeout, most_failures)

    def run(self, inputs: Batch) -> Sample:
        guard = self.guard(most_failures=FEW_FAILURES)
        sample = guard.evaluate(inputs).sample
        self.failures.add(guard.failures)
        return sample

    def run_for_flags(self, inputs: Batch) -> Sample:
        assert self.flags
        return self.guard(self.flags, most_failures=FEW_FAILURES).evaluate(inputs).sample

    def results_of_other(self, inputs: Batch) -> Attempt:
        """Run the backend that stands in for the claim. There is no verdict without its results."""
        assert self.against
        if self.op not in self.against.ops:
            raise HalfcheckError("with --against, give --length as an option")
        guard = Callee(self.context, self.against, self.op).guard()
        attempt = guard.evaluate(inputs)
        for failure in (each for each in guard.failures if each.severity == "violation"):
            raise HalfcheckError(f"--against {self.against.name} gives no result: {failure.detail}")
        return attempt

    def with_others(self, sample: Sample) -> Sample:
        """Under --against, add the other backend's results."""
        if not self.against:
            return sample
        sample = Attempt.of(sample).beside(self.results_of_other(sample.inputs))
        self.check_comparable(sample)
        return sample

    def check_comparable(self, sample: Sample) -> None:
        assert self.against and sample.others is not None
        if len(sample) and sample.outputs.operands != sample.others.operands:
            raise HalfcheckError(
                f"--against {self.against.name} can't be compared: one gives codes, and the other "
                "values"
            )

    def sibling(self, name: str) -> "tuple[Spec, Callee] | None":
        backend, op = self.backend, self.operation(name)
        if not op or name not in backend.bindings:
            return None
        if name not in backend.claims:  # It was built only to be consulted.
            backend = replace(backend, claims={name: self.spec.claim})
        sibling = Callee(self.context, backend, op)
        return sibling.spec, sibling

    def operation(self, name: str) -> Op | None:
        known = self.backend.origin.request.known if self.backend.origin else catalog()
        claim = self.backend.claims.get(name, self.spec.claim)
        return as_claimed(known[name], claim) if name in known else None
