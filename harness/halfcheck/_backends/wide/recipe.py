"""Any target's recipe, opened for a wide operation."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from halfcheck._backends.arrays.calls import Numbers
from halfcheck._backends.backend import Evaluator, Recipe
from halfcheck._backends.cuda.arrays import CudaRecipe
from halfcheck._backends.cuda.runtime import Kernels
from halfcheck._backends.executable import ExecutableRecipe
from halfcheck._backends.python.function import PythonRecipe
from halfcheck._backends.reductions.evaluator import ReductionEvaluator
from halfcheck._backends.wide.bindings import form_of
from halfcheck._backends.wide.compiled import Compiled, Program
from halfcheck._backends.wide.evaluator import WideEvaluator
from halfcheck._backends.wide.python import Python
from halfcheck._backends.wide.runner import Runner
from halfcheck._core.ops import Op


@dataclass(frozen=True)
class WideRecipe:
    inner: Recipe
    form: int = 0  # which outputs compiled code writes
    lane: int | None = None  # given, each case has a row of its own and lies here
    shape: None = None

    @classmethod
    def around(cls, recipe: Recipe, op: Op, text: str) -> "WideRecipe":
        return cls(recipe, form_of(op, text))

    @property
    def function(self) -> PythonRecipe | None:
        inner = self.inner.function if isinstance(self.inner, CudaRecipe) else self.inner
        return inner if isinstance(inner, PythonRecipe) else None

    def on_values(self) -> "WideRecipe | None":
        """A function that gets narrow floats as raw bits, given their values instead."""
        if not self.function or self.function.tensors:
            return None
        function = replace(self.function, as_values=True)
        if isinstance(self.inner, CudaRecipe):
            return replace(self, inner=replace(self.inner, function=function))
        return replace(self, inner=function)

    def open(self, op: Op) -> Evaluator:
        if op.is_reduction:
            return ReductionEvaluator(self._runner(op))
        return WideEvaluator(self._runner(op), self.lane)

    def _runner(self, op: Op) -> Runner:
        inner = self.inner
        if isinstance(inner, CudaRecipe):
            device = Kernels(op, inner.path, inner.entry, None)
            if inner.function:
                return Python(op, inner.function, device)
            call = partial(_call_on_device, device, inner.launches_kernel)
            return Compiled(op, self.form, call, device)
        if isinstance(inner, PythonRecipe):
            return Python(op, inner)
        if isinstance(inner, ExecutableRecipe) and inner.lane_bits is None:
            return Program(op, inner.command)
        return Compiled(op, self.form, inner.open(op).run_in)


def _call_on_device(device: Kernels, launches_kernel: bool, buffer: Any, table: Numbers) -> None:
    """One thread launches the user's kernel. A device function gets a thread for each row."""
    count, addresses = int(table[0, 0]), table + np.array([0, 1, 1, 1, 1]) * buffer.data.ptr
    each = count if launches_kernel else 1
    device.launch(
        "calls", count // each, {"table": device.xp.asarray(addresses), "per_thread": each}
    )
