"""halfcheck's own reference, as a backend."""

from dataclasses import dataclass
from typing import Any

from halfcheck._core.batch import Batch
from halfcheck._core.claims import Claim
from halfcheck._core.function import Function
from halfcheck._core.ops import Op
from halfcheck._core.spec import Spec, spec_of

_WORTH_REMEMBERING = 4096


@dataclass(frozen=True)
class ReferenceBinding:
    claim: Claim
    convention: None = None

    def open(self, op: Op) -> Function:
        return _Reference(spec_of(op, self.claim))


class _Reference(Function):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec.op)
        self._spec = spec

    def call(self, inputs: Batch, outputs: Batch | None = None) -> Batch:
        def results() -> tuple[Any, ...]:
            return self._spec.reference(inputs).outputs.arrays

        # These are most of its work, and are the same whatever the seed.
        if self.op.input_bits <= 16 and len(inputs) >= _WORTH_REMEMBERING:
            return Batch(self.op.outputs, self._spec.remember(("results", inputs.words), results))
        return self._spec.reference(inputs).outputs
