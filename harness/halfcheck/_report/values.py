"""Bit patterns in words."""

from collections.abc import Sequence

from halfcheck._errors import printable as printable
from halfcheck._formats import BOOL, F32, F64, FloatFormat, Format, IntFormat
from halfcheck._ops import Op
from halfcheck._reference import Number, decode, encode
from halfcheck._rules import Rules


def decimal(fmt: Format, code: int) -> str:
    """Short, but enough to tell the value from its neighbours."""
    if code > fmt.mask:
        return "not a code"
    if isinstance(fmt, IntFormat):
        return str(bool(code)).lower() if fmt == BOOL else str(fmt.value(code))
    x = decode(fmt, code)
    sign = "-" * x.negative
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
    return encode(fmt, Number(False, *value.as_integer_ratio()), Rules()).bits


def shown(fmt: Format, code: int) -> str:
    return (
        decimal(fmt, code)
        if isinstance(fmt, IntFormat)
        else f"{decimal(fmt, code)} ({fmt.hex(code)})"
    )


def call(op: Op, operands: Sequence[int]) -> str:
    symbol = {"quotient": " / ", "remainder": " % "}.get(op.kind, ", ")
    return symbol.join(shown(op.source, code) for code in operands)


def fields(fmt: FloatFormat, code: int) -> str:
    """Sign, exponent and fraction in binary."""
    digits = f"{code & fmt.mask:0{fmt.bits}b}"
    return f"{digits[0]} {digits[1 : 1 + fmt.exponent_bits]} {digits[1 + fmt.exponent_bits :]}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
