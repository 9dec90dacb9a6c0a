"""Any target's recipe, opened for a wide operation."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from halfcheck._core.ops import Op
from halfcheck._targets.arrays.calls import Numbers
from halfcheck._targets.backend import Binding, Evaluator
from halfcheck._targets.cuda.arrays import CudaBinding
from halfcheck._targets.cuda.runtime import Kernels
from halfcheck._targets.executable import ExecutableBinding
from halfcheck._targets.python.function import PythonBinding
from halfcheck._targets.reductions.evaluator import ReductionEvaluator
from halfcheck._targets.wide.bindings import form_of
from halfcheck._targets.wide.compiled import Compiled, Program
from halfcheck._targets.wide.evaluator import WideEvaluator
from halfcheck._targets.wide.python import Python
from halfcheck._targets.wide.runner import Runner


@dataclass(frozen=True)
class WideBinding:
    inner: Binding
    form: int = 0  # which outputs compiled code writes
    lane: int | None = None  # given, each case has a row of its own and lies here
    shape: None = None

    @classmethod
    def around(cls, recipe: Binding, op: Op, text: str) -> "WideBinding":
        return cls(recipe, form_of(op, text))

    @property
    def function(self) -> PythonBinding | None:
        inner = self.inner.function if isinstance(self.inner, CudaBinding) else self.inner
        return inner if isinstance(inner, PythonBinding) else None

    def on_values(self) -> "WideBinding | None":
        """A function that gets narrow floats as raw bits, given their values instead."""
        if not self.function or self.function.tensors:
            return None
        function = replace(self.function, as_values=True)
        if isinstance(self.inner, CudaBinding):
            return replace(self, inner=replace(self.inner, function=function))
        return replace(self, inner=function)

    def open(self, op: Op) -> Evaluator:
        if op.is_reduction:
            return ReductionEvaluator(self._runner(op))
        return WideEvaluator(self._runner(op), self.lane)

    def _runner(self, op: Op) -> Runner:
        inner = self.inner
        if isinstance(inner, CudaBinding):
            device = Kernels(op, inner.path, inner.entry, None)
            if inner.function:
                return Python(op, inner.function, device)
            call = partial(_call_on_device, device, inner.launches_kernel)
            return Compiled(op, self.form, call, device)
        if isinstance(inner, PythonBinding):
            return Python(op, inner)
        if isinstance(inner, ExecutableBinding) and inner.lane_bits is None:
            return Program(op, inner.command)
        return Compiled(op, self.form, inner.open(op).run_in)


def _call_on_device(device: Kernels, launches_kernel: bool, buffer: Any, table: Numbers) -> None:
    """One thread launches the user's kernel. A device function gets a thread for each row."""
    count, addresses = int(table[0, 0]), table + np.array([0, 1, 1, 1, 1]) * buffer.data.ptr
    each = count if launches_kernel else 1
    device.launch(
        "calls", count // each, {"table": device.xp.asarray(addresses), "per_thread": each}
    )
