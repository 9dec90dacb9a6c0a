"""Bindings that are made of other bindings."""

from dataclasses import dataclass

import numpy as np

from halfcheck._core.batch import Batch
from halfcheck._core.convention import Convention
from halfcheck._core.function import Function
from halfcheck._core.ops import MEMBER_VALUE, Op
from halfcheck._targets.backend import Binding


@dataclass(frozen=True)
class Legs:
    """Several of the backend's own operations, one after the other."""

    steps: tuple[tuple[Op, Binding], ...]

    @property
    def convention(self) -> Convention | None:
        """Sweeps run whole vectors, so of the legs' faults only those between lanes show here."""
        widths = [
            step.convention.width(op)
            for op, step in self.steps
            if step.convention and step.convention.effort == "native"
        ]
        return Convention(max(widths), effort="python") if widths else None

    def open(self, op: Op) -> Function:
        return _Chained(op, [binding.open(step) for step, binding in self.steps])


class _Chained(Function):
    def __init__(self, op: Op, steps: list[Function]) -> None:
        super().__init__(op)
        self._steps = steps

    def call(self, inputs: Batch, outputs: Batch | None = None) -> Batch:
        arrays = inputs.arrays
        for step in self._steps:
            arrays = step.evaluate(Batch(step.op.inputs, arrays)).arrays
        return Batch(self.op.outputs, arrays)


@dataclass(frozen=True)
class Isolated:
    """Each case fills a whole vector, and one lane is read, so that no other can disturb it."""

    inner: Binding
    width: int
    lane: int
    convention: None = None

    def open(self, op: Op) -> Function:
        return _Isolated(op, self)


class _Isolated(Function):
    def __init__(self, op: Op, binding: Isolated) -> None:
        super().__init__(op)
        self._inner, self._width, self._lane = binding.inner.open(op), binding.width, binding.lane
        self.batch_size = max(self._inner.batch_size // binding.width, 1)

    def call(self, inputs: Batch, outputs: Batch | None = None) -> Batch:
        vectors = inputs.mapped(lambda array: np.repeat(array, self._width, axis=0))
        return self._inner.evaluate(vectors)[self._lane :: self._width]


@dataclass(frozen=True)
class Table:
    """The members of a table of constants, by their indices. None stands for a missing one."""

    members: tuple[tuple[Op, Binding | None], ...]
    convention: None = None

    def open(self, op: Op) -> Function:
        return _Table(op, self)


class _Table(Function):
    def __init__(self, op: Op, binding: Table) -> None:
        super().__init__(op)
        self._members = binding.members

    def call(self, inputs: Batch, outputs: Batch | None = None) -> Batch:
        found = []
        for member, binding in (self._members[index] for index in inputs.arrays[0].tolist()):
            assert binding
            found += binding.open(member).evaluate(Batch.zeros(member.inputs, 1)).case(0)
        return Batch(MEMBER_VALUE, (np.array(found, np.uint64),))
