"""Compiled code that takes rows or slices. All the arrays of a call lie in one buffer of ours."""

from collections.abc import Callable

import numpy as np

from halfcheck._core.batch import Batch
from halfcheck._core.convention import Convention
from halfcheck._core.fp_state import StateWatch
from halfcheck._core.function import Device, Function
from halfcheck._core.memory import POISON, Calls, Memory
from halfcheck._core.ops import Op, Operands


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
        self._convention, self._run = convention, run
        self._most, self.watch_state = convention.most_cases, watch_state
        self._laid_out: tuple[Memory, Batch] | None = None

    def _memory_for(self, count: int, operands: Operands) -> tuple[Memory, Batch]:
        """Return the memory for one call, and the inputs in it. The last one is used again."""
        last = self._laid_out
        if not last or len(last[1]) != count or last[1].operands != operands:
            shape = Calls(Batch.zeros(operands, 0), np.array([count]), np.zeros((2, 1), int))
            memory = Memory(shape, self._convention.outputs(self.op.fitted(operands)), xp=self.xp)
            last = self._laid_out = memory, memory.inputs_of(0)
        return last

    def room_for(self, count: int) -> Batch:
        return self._memory_for(count, self.op.inputs)[1]

    def call(self, inputs: Batch, outputs: Batch | None = None) -> Batch:
        if self._most and len(inputs) > self._most:
            return self.call_in_parts(inputs, self._most)
        memory, room = self._memory_for(len(inputs), inputs.operands)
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
