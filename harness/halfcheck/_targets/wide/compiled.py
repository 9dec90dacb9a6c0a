"""Compiled wide code, which is handed the memory for its outputs; and programs."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np

from halfcheck._core.arrays import Mask, bits_type
from halfcheck._core.ops import Op, Operand
from halfcheck._targets.arrays.calls import BOUNDARY, POISON, SLACK, Numbers, aligned_bytes
from halfcheck._targets.cuda.runtime import Kernels
from halfcheck._targets.executable import run_program
from halfcheck._targets.wide.layout import Written
from halfcheck._targets.wide.runner import Runner

_GUARD = 4096  # bytes on each side of an array
_FEW_ROWS = 1024


class Compiled(Runner):
    """All its arrays lie in one buffer. `call` gets that, and their count and places."""

    def __init__(
        self, op: Op, form: int, call: Callable[[Any, Numbers], None], device: Kernels | None = None
    ) -> None:
        super().__init__(op, device)
        self._outputs, self._call, self._count = self.wide.forms[form], call, -1

    def operands(self, count: int) -> list[Any]:
        if count != self._count:
            self._lay_out(count)
        return self._arrays[: len(self.wide.inputs)]

    def _lay_out(self, count: int) -> None:
        ports = (*self.wide.inputs, *self._outputs)
        sizes = [count * port.lanes * port.format.size for port in ports]
        # In a first, small call, code that mistakes one array for another stays in its room.
        rooms = [max(sizes)] * len(sizes) if count <= _FEW_ROWS else sizes
        ends = [0, *accumulate(-(-room // BOUNDARY) * BOUNDARY + 2 * _GUARD for room in rooms)]
        self._count, self._ends = count, ends
        if self.device:
            self._buffer = self.xp.empty(ends[-1] + 2 * SLACK, np.uint8)[SLACK:-SLACK]
        else:
            self._buffer = aligned_bytes(ends[-1])
        starts = [end + _GUARD for end in ends[:-1]]
        self._table = np.array([[count, *starts, *[0] * (4 - len(starts))]], np.int64)
        self._spans = [(start, start + size) for start, size in zip(starts, sizes, strict=True)]
        self._arrays = [
            self._buffer[start:stop].view(bits_type(port.format)).reshape(count, port.lanes)
            for port, (start, stop) in zip(ports, self._spans, strict=True)
        ]

    def run(self, operands: list[Any]) -> Written:
        for start, stop in self._spans[len(operands) :]:
            self._buffer[start:stop] = POISON  # or what is not written could look right
        self._call(self._buffer, self._table)
        outputs = zip(self._outputs, self._arrays[len(operands) :], strict=True)
        return [(port.format, array) for port, array in outputs]

    def stray_writes(self, inputs: list[Any]) -> tuple[Mask, tuple[int, int]]:
        touched: Any = False
        for poison in (POISON, POISON ^ 0xFF):
            self.operands(len(inputs[-1]))
            self._buffer[:] = poison
            self.filled(inputs, len(inputs[-1]))
            self._call(self._buffer, self._table)
            touched = touched | self.on_host(self._buffer != poison)
        unwritten, before, after = np.zeros(inputs[-1].shape, np.bool_), 0, 0
        for i, port in enumerate(self._outputs, len(inputs)):
            (start, stop), (low, high) = self._spans[i], self._ends[i : i + 2]
            unwritten |= ~touched[start:stop].reshape(self._count, port.lanes, -1).any(axis=2)
            before = max(before, start - low - int(np.argmax([*touched[low:start], True])))
            after = max(after, int(np.flatnonzero(touched[stop:high]).max(initial=-1)) + 1)
        return unwritten, (before, after)


class Program(Runner):
    """A record holds one row of each input, and its answer one of each output."""

    def __init__(self, op: Op, command: tuple[str, ...]) -> None:
        super().__init__(op)
        self._command = command

    def run(self, operands: list[Any]) -> Written:
        records = _records(self.wide.inputs, len(operands[0]))
        results = _records(self.wide.outputs, len(records))
        for port, rows in zip(self.wide.inputs, operands, strict=True):
            records[port.name] = rows
        run_program(self._command, records, results)
        return [(p.format, np.ascontiguousarray(results[p.name])) for p in self.wide.outputs]


def _records(ports: tuple[Operand, ...], count: int) -> Any:
    return np.empty(count, [(p.name, bits_type(p.format), (p.lanes,)) for p in ports])
