"""halfcheck's own reference, as a backend."""

from dataclasses import dataclass

from halfcheck._core.batch import Batch
from halfcheck._core.claims import Claim
from halfcheck._core.function import Function
from halfcheck._core.ops import Op
from halfcheck._core.spec import Spec, spec_of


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
        return self._spec.reference(inputs).outputs
