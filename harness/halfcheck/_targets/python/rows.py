"""Reading what a Python function of rows returned."""

from dataclasses import replace
from typing import Any

import numpy as np

from halfcheck._core.arrays import bits_type, float32_values
from halfcheck._core.batch import Batch
from halfcheck._core.formats import BF16, F16, F32, FORMATS, FloatFormat
from halfcheck._core.function import WrongSizeError
from halfcheck._core.ops import Op, Operand
from halfcheck._errors import HalfcheckError
from halfcheck._targets.python.calling import PACKED_FP4, TYPE_NAMES
from halfcheck._targets.python.results import result_bits, value_type

_FLOATS = {"float64": F32, "float32": F32, "bfloat16": BF16, "float16": F16}


def read_outputs(
    op: Op, returned: list[tuple[Any, str]], count: int, xp: Any, typed: bool
) -> Batch:
    """`returned` holds each array and the name of its type. Any form of the outputs will do."""
    for operands in (form for form in op.output_forms if len(form) == len(returned)):
        pairs = zip(operands, returned, strict=True)
        read = [_read(op, operand, *each, count, xp, typed) for operand, each in pairs]
        if all(read):
            return Batch(*zip(*filter(None, read), strict=True))
    came = " and ".join(f"{name} of shape {array.shape}" for array, name in returned[:3])
    came = f"{len(returned):,} arrays" if len(returned) > 3 else came or "nothing"
    expected = "; or ".join(_described(operands, count) for operands in op.output_forms)
    raise HalfcheckError(
        f"for {count:,} {op.noun}s the function returned {came}. Expected {expected}."
    )


def read_whole_array(op: Op, returned: list[tuple[Any, str]], xp: Any, typed: bool) -> Batch:
    """Read a kernel's results. An axis that was reduced may be kept, with a size of 1."""
    (y,) = op.outputs
    if len(returned) != 1:
        raise HalfcheckError(f"the function returned {len(returned)} values; pick one, as f(x)[0]")
    array, name = returned[0]
    if [size for size in array.shape if size != 1] != [size for size in y.shape if size != 1]:
        sizes = ", ".join(f"{name} = {size}" for name, size in op.sizes.items())
        raise WrongSizeError(
            f"with {sizes}, the function returned {name} of shape {array.shape}. Expected "
            f"y[{','.join(y.axes)}], of shape {y.shape}."
        )
    bits = result_bits(op, array.ravel(), name, y.length, xp, typed)
    return Batch(op.outputs, (bits.reshape(1, *y.shape),))


def _read(
    op: Op, operand: Operand, array: Any, name: str, count: int, xp: Any, typed: bool
) -> tuple[Operand, Any] | None:
    """Return the operand as it came, and its bits. None means that its shape or type is wrong."""
    fmt = operand.format
    if array.ndim == 0 or (array.ndim > 1 and array.shape[0] != count):
        return None
    if operand.is_numeric:
        return _numbers(operand, array, name, count, xp)
    is_bytes = fmt.size == 1 and name in ("uint8", "int8", TYPE_NAMES.get(fmt.name), PACKED_FP4)
    if is_bytes:
        array = xp.ascontiguousarray(array).view(np.uint8)
    if is_bytes and fmt.bits == 4 and 2 * array.size == count * operand.length:
        array, name = xp.stack([array & 15, array >> 4], axis=-1), "uint8"
    if array.size != count * operand.length or name == PACKED_FP4:
        return None
    if fmt == op.result:
        array = result_bits(op, array.ravel(), name, array.size, xp, typed)
    elif fmt.size > 1 and name in _FLOATS:  # These are values, in whichever format it chose.
        fmt = _FLOATS[name]
        with np.errstate(all="ignore"):
            array = array.astype(value_type(fmt), copy=False)
        array = xp.ascontiguousarray(array).view(bits_type(fmt))
    elif not is_bytes:
        return None
    return replace(operand, format=fmt), array.reshape(count, *operand.shape)


def _numbers(
    operand: Operand, array: Any, name: str, count: int, xp: Any
) -> tuple[Operand, Any] | None:
    """Convert numbers of any type, one for each case, to float32."""
    narrow = next((key for key, own in TYPE_NAMES.items() if own == name), None)
    if array.size != count or not (narrow or array.dtype.kind in "iuf"):
        return None
    if narrow and isinstance(fmt := FORMATS[narrow], FloatFormat):
        array = xp.asarray(float32_values(fmt))[array.view(bits_type(fmt))]
    with np.errstate(all="ignore"):
        return operand, array.astype(np.float32).reshape(count).view(np.uint32)


def _described(operands: tuple[Operand, ...], count: int) -> str:
    def one(operand: Operand) -> str:
        shape = f"({count}, {operand.length})" if operand.shape else f"({count},)"
        if operand.format.size > 1:
            return f"{operand.name} as floats of shape {shape}"
        packed = (
            f" or, two to a byte, ({count}, {operand.length // 2})"
            if operand.format.bits == 4
            else ""
        )
        return f"{operand.name} as bytes ({operand.format.name}) of shape {shape}{packed}"

    listed = ", then ".join(map(one, operands))
    return f"a tuple of {listed}" if len(operands) > 1 else listed
