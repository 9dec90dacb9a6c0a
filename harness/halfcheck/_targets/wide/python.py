"""A Python function of whole rows."""

from typing import Any

import numpy as np

from halfcheck._core.arrays import bits_type
from halfcheck._core.formats import BF16, F16, F32, FloatFormat, Format, is_narrow
from halfcheck._core.ops import Op, Operand
from halfcheck._errors import HalfcheckError
from halfcheck._targets.cuda.runtime import Kernels
from halfcheck._targets.python.calling import PACKED_FP4, TYPE_NAMES
from halfcheck._targets.python.function import Loaded, PythonBinding
from halfcheck._targets.python.results import float32_values, result_bits, value_type
from halfcheck._targets.wide.layout import Written
from halfcheck._targets.wide.runner import Runner

_FLOATS = {"float64": F32, "float32": F32, "bfloat16": BF16, "float16": F16}


class Python(Runner):
    def __init__(self, op: Op, recipe: PythonBinding, device: Kernels | None = None) -> None:
        super().__init__(op, device)
        self._recipe, ports = recipe, self.wide.inputs
        # torch and CuPy have no type for one value of 4 or 6 bits.
        has_small_types = recipe.tensors in ("numpy", "jax")
        formats = [p.format.name if p.format.bits > 6 or has_small_types else "" for p in ports]
        how = recipe.tensors, [*formats, ""], False, not op.is_reduction
        self._function = Loaded(recipe, op, [port.name for port in ports], how)

    def run(self, operands: list[Any]) -> Written:
        count = len(operands[0])
        returned = self._function(list(map(self._passed, self.wide.inputs, operands)), [], self.xp)
        for ports in (form for form in self.wide.forms if len(form) == len(returned)):
            written = [self._read(p, *each, count) for p, each in zip(ports, returned, strict=True)]
            if all(written):
                return [each for each in written if each]
        came = " and ".join(f"{name} of shape {array.shape}" for array, name in returned[:3])
        came = f"{len(returned):,} arrays" if len(returned) > 3 else came or "nothing"
        expected = "; or ".join(_described(ports, count) for ports in self.wide.forms)
        raise HalfcheckError(
            f"for {count:,} {self.wide.noun}s the function returned {came}. Expected {expected}."
        )

    def _passed(self, port: Operand, rows: Any) -> Any:
        is_array = port.lanes > 1 or (self.op.is_reduction and port in self.op.inputs[:-1])
        fmt, rows = port.format, rows if is_array else rows[:, 0]
        if self._recipe.as_values and isinstance(fmt, FloatFormat) and is_narrow(fmt):
            return self.xp.asarray(float32_values(fmt))[rows]
        return rows.view(value_type(fmt))

    def _read(self, port: Operand, array: Any, name: str, count: int) -> tuple[Format, Any] | None:
        """None unless it has the port's shape and type."""
        xp, fmt = self.xp, port.format
        if array.ndim == 0 or (array.ndim > 1 and array.shape[0] != count):
            return None
        is_bytes = fmt.size == 1 and name in ("uint8", "int8", TYPE_NAMES.get(fmt.name), PACKED_FP4)
        if is_bytes:
            array = xp.ascontiguousarray(array).view(np.uint8)
        if is_bytes and fmt.bits == 4 and 2 * array.size == count * port.lanes:
            array, name = xp.stack([array & 15, array >> 4], axis=-1), "uint8"
        if array.size != count * port.lanes or name == PACKED_FP4:
            return None
        if fmt == self.op.result:
            typed = bool(self._recipe.tensors)
            array = result_bits(self.op, array.ravel(), name, array.size, xp, typed)
        elif fmt.size > 1 and name in _FLOATS:  # values, in whichever format it chose
            fmt = _FLOATS[name]
            with np.errstate(all="ignore"):
                array = array.astype(value_type(fmt), copy=False)
            array = xp.ascontiguousarray(array).view(bits_type(fmt))
        elif not is_bytes:
            return None
        return fmt, array.reshape(count, port.lanes)


def _described(ports: tuple[Operand, ...], count: int) -> str:
    def one(port: Operand) -> str:
        shape = f"({count}, {port.lanes})" if port.lanes > 1 else f"({count},)"
        if port.format.size > 1:
            return f"{port.name} as floats of shape {shape}"
        packed = (
            f" or, two to a byte, ({count}, {port.lanes // 2})" if port.format.bits == 4 else ""
        )
        return f"{port.name} as bytes ({port.format.name}) of shape {shape}{packed}"

    listed = ", then ".join(map(one, ports))
    return f"a tuple of {listed}" if len(ports) > 1 else listed
