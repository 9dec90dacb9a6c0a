"""Between Python's arrays and bit patterns. `xp` is numpy or cupy."""

from functools import cache
from typing import Any

import numpy as np

from halfcheck._core.arrays import bits_type, float32_values
from halfcheck._core.encoding import IEEE
from halfcheck._core.formats import (
    BF16,
    BOOL,
    F16,
    F32,
    F64,
    FloatFormat,
    Format,
    IntFormat,
    is_narrow,
)
from halfcheck._core.function import CrashError, NoValueError, WrongSizeError
from halfcheck._core.numbers import decode, encode
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._targets.python.calling import TYPE_NAMES

_WIDER = {"float16": F16, "bfloat16": BF16}


@cache
def value_type(fmt: Format) -> np.dtype[Any]:
    """Narrow floats arrive as raw bits, and all else as itself."""
    if fmt == BOOL:
        return np.dtype(np.bool_)
    if isinstance(fmt, IntFormat):
        return np.dtype(f"{'i' if fmt.signed else 'u'}{fmt.size}")
    return np.dtype(f"{'u' if is_narrow(fmt) else 'f'}{fmt.size}")


def result_bits(op: Op, results: Any, name: str, count: int, xp: Any, typed: bool) -> Any:
    """`name` is that of the type that was returned. `typed`: no type merely carries other bits."""
    fmt = op.result
    if results.shape != (count,):
        error = WrongSizeError if results.ndim == 1 else HalfcheckError
        raise error(f"the function returned shape {results.shape} for {count:,} cases")
    if not results.dtype.isnative:
        results = results.astype(results.dtype.newbyteorder("="))
    if name in TYPE_NAMES.values() or results.dtype.kind in "fV":
        bits = _from_floats(fmt, results, name, xp, typed) if isinstance(fmt, FloatFormat) else None
    else:
        bits = _from_integers(op, results, xp)
    if bits is None:
        wanted = f"{fmt.name}, or its raw bits" if is_narrow(fmt) else f"{fmt.name} values"
        raise HalfcheckError(f"the function returned {name}, where {op.name} gives {wanted}")
    return bits


def _from_integers(op: Op, results: Any, xp: Any) -> Any:
    fmt, width = op.result, 8 * op.result.size
    if results.dtype.kind not in "biu" or not (
        isinstance(fmt, IntFormat) or results.itemsize >= fmt.size
    ):
        return None
    if fmt == BOOL:
        return (results != 0).view(np.uint8)
    # Cutting a wider value down to size could make a wrong result look right.
    is_cut = results.itemsize > fmt.size and len(results) and not op.to_integer
    if is_cut and not -(1 << width - 1) <= int(results.min()) <= int(results.max()) < 1 << width:
        raise CrashError(f"returned a value that does not fit in {width} bits")
    return xp.ascontiguousarray(results.astype(bits_type(fmt), copy=False))


def _from_floats(fmt: FloatFormat, results: Any, name: str, xp: Any, typed: bool) -> Any:
    is_own = name == TYPE_NAMES.get(fmt.name, name) or not typed
    if results.itemsize == fmt.size and is_own:
        return xp.ascontiguousarray(results).view(bits_type(fmt))
    if name in _WIDER and results.itemsize != fmt.size:
        results = xp.asarray(float32_values(_WIDER[name]))[results.view(np.uint16)]
    if results.dtype.kind != "f":
        return None
    carrier = np.dtype(np.float64 if fmt == F64 else np.float32)
    values = xp.ascontiguousarray(results.astype(carrier, copy=False))
    held = (values == results) | (results != results)
    bits = values.view(f"u{carrier.itemsize}")
    if is_narrow(fmt):
        bits, is_value = _codes_of(fmt, bits, xp)
        held &= is_value
    if not held.all():
        _refuse_if_unrounded(fmt, name, xp.abs(results), held)
        raise NoValueError(f"returned {results[~held][0]}, which is no value of {fmt.name}")
    return bits


def _refuse_if_unrounded(fmt: FloatFormat, name: str, magnitudes: Any, held: Any) -> None:
    """Its author may expect the last rounding to be done for it."""
    low, high = (decode(fmt, code) for code in (fmt.min_normal, fmt.max_finite))
    normal = held[(magnitudes >= low.top / low.bottom) & (magnitudes <= high.top / high.bottom)]
    if len(normal) > 100 and normal.mean() < 0.9:
        raise HalfcheckError(f"the function returned {name} that it has not rounded to {fmt.name}")


def _codes_of(fmt: FloatFormat, bits: Any, xp: Any) -> tuple[Any, Any]:
    """From float32 patterns. Also tells which are values of the format at all."""
    dropped = F32.fraction_bits - max(fmt.fraction_bits, 1)
    is_a_nan = bits & (F32.sign_bit - 1) > F32.max_finite + 1
    codes = _code_table(fmt, dropped, xp)[(bits | is_a_nan * np.uint32(F32.quiet_bit)) >> dropped]
    return codes.astype(bits_type(fmt)), (codes >= 0) & (is_a_nan | (bits % (1 << dropped) == 0))


@cache
def _code_table(fmt: FloatFormat, dropped: int, xp: Any) -> Any:
    """By the top bits of a float32; -1 where the format has no such value."""
    table, values = np.full(1 << 32 - dropped, -1, np.int32), float32_values(fmt)
    table[[0, F32.sign_bit >> dropped]] = 0 if fmt.subnormals else -1  # for a format without -0
    numbers = np.flatnonzero(~np.isnan(values))
    table[values[numbers].view(np.uint32) >> dropped] = numbers
    for sign in (0, F32.sign_bit):
        quiet = (sign | F32.max_finite + 1 | F32.quiet_bit) >> dropped
        for top in range(quiet, sign + F32.sign_bit >> dropped):
            nan = encode(fmt, decode(F32, top << dropped), IEEE)
            table[top] = nan.bits if nan.specified else min(fmt.mask + 1, (1 << 8 * fmt.size) - 1)
    return xp.asarray(table)
