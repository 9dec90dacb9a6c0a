"""Compiled code that takes rows or slices. All the arrays of a call lie in one buffer of ours."""

from collections.abc import Callable

import numpy as np

from halfcheck._core.batch import Batch
from halfcheck._core.convention import Convention
from halfcheck._core.fp_state import StateWatch
from halfcheck._core.function import Device, Function
from halfcheck._core.memory import POISON, Calls, Memory
from halfcheck._core.ops import Op


class InMemory(Function):
    def __init__(
        self,
        op: Op,
        convention: Convention,
        run: Callable[[Memory], None],
        device: Device | None = None,
        watch_state: StateWatch | None = None,
    ) -> None:
        """`run` makes the calls that are laid out."""
        super().__init__(op, convention, device)
        self._outputs, self._run = convention.outputs(op), run
        self._most, self.watch_state = convention.most_cases, watch_state
        self._laid_out: tuple[Memory, Batch] | None = None

    def _memory_for(self, count: int) -> tuple[Memory, Batch]:
        """Return the memory for one call, and the inputs in it. The last one is used again."""
        if not self._laid_out or len(self._laid_out[1]) != count:
            shape = Calls(Batch.zeros(self.op.inputs, 0), np.array([count]), np.zeros((2, 1), int))
            memory = Memory(shape, self._outputs, xp=self.xp)
            self._laid_out = memory, memory.inputs_of(0)
        return self._laid_out

    def room_for(self, count: int) -> Batch:
        return self._memory_for(count)[1]

    def call(self, inputs: Batch, outputs: Batch | None = None) -> Batch:
        if self._most and len(inputs) > self._most:
            return self.call_in_parts(inputs, self._most)
        memory, room = self._memory_for(len(inputs))
        if inputs is not room:
            for own, array in zip(room.arrays, inputs.arrays, strict=True):
                own[...] = array
        outputs = memory.outputs_of(0)
        for array in outputs.arrays:
            array.view(np.uint8)[...] = POISON
        self._run(memory)
        return outputs

    def call_each(self, memory: Memory) -> None:
        self._run(memory)
