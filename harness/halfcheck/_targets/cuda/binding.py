"""Calling code on the GPU: single values, arrays, rows, or a Python function."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Numbers, bits_type
from halfcheck._core.batch import Batch
from halfcheck._core.convention import Convention
from halfcheck._core.function import Function
from halfcheck._core.memory import Memory, poisoned
from halfcheck._core.ops import Op
from halfcheck._targets.cuda.runtime import Kernels
from halfcheck._targets.in_memory import InMemory
from halfcheck._targets.python.function import PythonBinding

_PENDING_LAUNCHES = 1024  # CUDA queues at most 2,048 launches that were made on the device.


@dataclass(frozen=True)
class CudaBinding:
    path: str
    entry: str
    convention: Convention | None = None
    lane_bits: int = 0
    launches_kernel: bool = False
    function: PythonBinding | None = None  # It has one if the code under test is Python.

    def open(self, op: Op) -> Function:
        kernels = Kernels(self.path, self.entry)
        if self.function:
            return self.function.open(op, kernels)
        if not self.convention:
            return _Inlined(op, kernels)
        if op.takes_rows:
            return InMemory(op, self.convention, partial(self._call_on_rows, op, kernels), kernels)
        return _OnArrays(op, self, kernels)

    def _call_on_rows(self, op: Op, kernels: Kernels, memory: Memory) -> None:
        """One thread launches the user's kernel. A device function gets a thread for each row."""
        for count, row in zip(memory.table[:, 0].tolist(), _addresses(memory), strict=True):
            each = count if self.launches_kernel else 1
            fields = {"table": kernels.xp.asarray(row), "per_thread": each, "length": op.row_length}
            kernels.launch("calls", count // each, fields)


def _addresses(memory: Memory) -> Numbers:
    """Return the table of the calls, with addresses in place of offsets."""
    return np.asarray(memory.table + np.array([0, 1, 1, 1, 1]) * memory.buffer.data.ptr)


class _Inlined(Function):
    """Code of single values. Sweeps have it inlined, and this kernel runs it on listed cases."""

    batch_size = 1 << 22

    def __init__(self, op: Op, kernels: Kernels) -> None:
        super().__init__(op, None, kernels)
        self._kernels = kernels

    def call(self, inputs: Batch, outputs: Batch | None = None) -> Batch:
        operands = self.xp.stack(
            [x.astype(np.uint64) for x in self.op.in_sort_order(inputs.arrays)]
        )
        outputs, count = Batch.zeros(self.op.outputs, len(inputs), self.xp), len(inputs)
        if count:
            fields = {"operands": operands, "results": outputs.arrays[0], "length": count}
            self._kernels.launch("list", count, fields)
        return outputs


class _OnArrays(Function):
    batch_size = 1 << 22

    def __init__(self, op: Op, binding: CudaBinding, kernels: Kernels) -> None:
        super().__init__(op, binding.convention, kernels)
        self._binding, self._kernels = binding, kernels

    def call(self, inputs: Batch, outputs: Batch | None = None) -> Batch:
        op, count = self.op, len(inputs)
        if self.convention and (most := self.convention.most_cases) and count > most:
            return self.call_in_parts(inputs, most)
        pairs = zip(op.sorted_inputs, op.in_sort_order(inputs.arrays), strict=True)
        operands = [array.astype(bits_type(each.format), copy=False) for each, array in pairs]
        outputs = poisoned(op, count, self.xp)
        addresses = [each.data.ptr for each in (*(operands * 3)[:3], *outputs.arrays)]
        each = count if self._binding.launches_kernel else self.width
        self._launch(count // each, np.array([count, *addresses], np.uint64), per_thread=each)
        return outputs

    def call_each(self, memory: Memory) -> None:
        rows = _addresses(memory)
        for start in range(0, len(rows), _PENDING_LAUNCHES):
            some = rows[start : start + _PENDING_LAUNCHES]
            self._launch(len(some), some, length=len(some))
            self.xp.cuda.Device().synchronize()

    def _launch(self, threads: int, table: NDArray[Any], **fields: int) -> None:
        shared = {"table": self.xp.asarray(table), "lane_bits": self._binding.lane_bits}
        self._kernels.launch("calls", threads, shared | fields)
