"""Bit patterns in words."""

import math
from collections.abc import Sequence

from halfcheck._core.encoding import IEEE
from halfcheck._core.formats import BOOL, F32, F64, FloatFormat, Format, IntFormat
from halfcheck._core.numbers import Number, decode, encode
from halfcheck._core.ops import Op
from halfcheck._errors import printable as printable


def decimal(fmt: Format, code: int) -> str:
    """Short, but enough to tell the value from its neighbours."""
    if code > fmt.mask:
        return "not a code"
    if isinstance(fmt, IntFormat):
        return str(bool(code)).lower() if fmt == BOOL else str(fmt.value(code))
    x = decode(fmt, code)
    sign = "-" if x.negative else ""
    if x.kind != "finite":
        return sign + {"infinite": "inf", "quiet": "NaN", "signalling": "sNaN"}[x.kind]
    value = x.top / x.bottom
    if value.is_integer() and value < 1e9:
        return f"{sign}{value:.0f}"
    carrier = F64 if fmt == F64 else F32
    texts = (f"{value:.{digits}g}" for digits in range(1, 18))
    wanted = _bits(carrier, value)
    return sign + next(text for text in texts if _bits(carrier, float(text)) == wanted)


def _bits(fmt: FloatFormat, value: float) -> int | None:
    if value == float("inf"):
        return None
    return encode(fmt, Number(False, *value.as_integer_ratio()), IEEE).bits


def shown(fmt: Format, code: int) -> str:
    return (
        decimal(fmt, code)
        if isinstance(fmt, IntFormat)
        else f"{decimal(fmt, code)} ({fmt.hex(code)})"
    )


def call(op: Op, operands: Sequence[int], with_names: bool = False) -> str:
    """Put the single operands of one case into words."""
    texts = [shown(each.format, code) for each, code in zip(op.inputs, operands, strict=True)]
    if with_names:
        texts = [f"{name} = {text}" for name, text in zip(op.operand_names, texts, strict=True)]
    return op.separator.join(texts)


def fields(fmt: FloatFormat, code: int) -> str:
    """Sign, exponent and fraction in binary."""
    digits = f"{code & fmt.mask:0{fmt.bits}b}"
    fraction = fmt.signed + fmt.exponent_bits
    return f"{digits[: fmt.signed]} {digits[fmt.signed : fraction]} {digits[fraction:]}".strip()


def number(fmt: Format, code: int) -> float:
    if code > fmt.mask:
        return math.nan
    x = decode(fmt, code)
    if x.kind not in ("finite", "infinite"):
        return math.nan
    size = x.top / x.bottom if x.kind == "finite" else math.inf
    return -size if x.negative else size
