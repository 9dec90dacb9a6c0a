"""Array code on the device. A sweep writes its operands out, runs it, and judges the results."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._cases.parts import Part, cut
from halfcheck._core.arrays import bits_type, operand_type
from halfcheck._core.ops import Op
from halfcheck._targets.arrays.calls import POISON, SLACK, Convention, Numbers
from halfcheck._targets.backend import Evaluator, padded
from halfcheck._targets.cuda.runtime import Kernels, faults_as_crashes
from halfcheck._targets.python.function import PythonBinding

_ARRAY_CASES = 1 << 23  # leaves room for a function's temporaries within a gigabyte
_PENDING_LAUNCHES = 1024  # CUDA queues at most 2,048 that were made on the device


@dataclass(frozen=True)
class CudaBinding:
    path: str
    entry: str
    shape: Convention | None = None
    lane_bits: int = 0
    launches_kernel: bool = False
    function: PythonBinding | None = None  # if the code under test is Python

    def open(self, op: Op) -> Evaluator:
        if not self.shape:
            return Kernels(op, self.path, self.entry, None)
        return _Function(op, self) if self.function else _Compiled(op, self)


class _Arrays(Kernels):
    shape: Convention

    def __init__(self, op: Op, recipe: CudaBinding) -> None:
        super().__init__(op, recipe.path, recipe.entry, recipe.shape)
        self._recipe = recipe

    def _pieces(self, part: Part) -> list[Part]:
        return cut(part, _ARRAY_CASES)

    def _sweep(self, kernel: str, threads: int, cases: int, fields: dict[str, Any]) -> None:
        operands = self.xp.empty((self.op.arity, cases), operand_type(self.op))
        fields = fields | {"operands": operands, "length": cases}
        self.launch(f"{kernel}_operands", threads, fields)
        self.launch(kernel, threads, fields | {"results": self._run(operands)})

    def run_in(self, buffer: NDArray[Any], table: Numbers) -> None:
        with faults_as_crashes():
            memory = self.xp.empty(len(buffer) + 2 * SLACK, np.uint8)[SLACK:-SLACK]
            memory.set(buffer)
            self._run_on_device(memory, table)
            buffer[:] = memory.get()

    def _run_on_device(self, buffer: Any, table: Numbers) -> None:
        Evaluator.run_in(self, buffer, table)


class _Function(_Arrays):
    def __init__(self, op: Op, recipe: CudaBinding) -> None:
        super().__init__(op, recipe)
        assert recipe.function
        self._function = recipe.function.open(op, self.xp)

    def _run(self, cases: Any) -> Any:
        return self._function.evaluate(cases)

    def call(self, operands: list[Any], results: Any) -> None:
        self._function.call(operands, results)


class _Compiled(_Arrays):
    def _run(self, cases: Any) -> Any:
        xp, whole, result = (
            self.xp,
            padded(cases, self.shape.width, self.xp),
            bits_type(self.op.result),
        )
        ports, count = zip(whole, self.op.sorted_inputs, strict=True), whole.shape[1]
        operands = [row.astype(bits_type(port.format), copy=False) for row, port in ports]
        memory = xp.full(count * result.itemsize + 2 * SLACK, POISON, np.uint8)
        results = memory[SLACK:-SLACK].view(result)
        addresses = [each.data.ptr for each in (operands * 3)[:3]]
        table = xp.asarray(np.array([count, *addresses, results.data.ptr], np.uint64))
        each = count if self._recipe.launches_kernel else self.shape.width
        self._make_calls(count // each, table, per_thread=each)
        return results[: cases.shape[1]]

    def _run_on_device(self, buffer: Any, table: Numbers) -> None:
        rows = self.xp.asarray(table + np.array([0, 1, 1, 1, 1]) * buffer.data.ptr)
        for start in range(0, len(rows), _PENDING_LAUNCHES):
            some = rows[start : start + _PENDING_LAUNCHES]
            self._make_calls(len(some), some, length=len(some))
            self.xp.cuda.Device().synchronize()

    def _make_calls(self, threads: int, table: Any, **fields: int) -> None:
        self.launch(
            "calls", threads, {"table": table, "lane_bits": self._recipe.lane_bits, **fields}
        )
