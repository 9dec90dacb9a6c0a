"""The kinds of arithmetic, and the rules that they follow."""

from dataclasses import dataclass
from enum import StrEnum

from halfcheck._core.formats import FloatFormat, Format, is_narrow
from halfcheck._core.ops import Op, operands, result
from halfcheck._operations.floats.rules import FloatRules


class Kind(StrEnum):
    CONVERT = "convert"
    ADD = "add"
    SUB = "sub"
    MUL = "mul"
    DIV = "div"
    SQRT = "sqrt"
    MULADD = "mulAdd"
    NEG = "neg"
    ABS = "abs"


BINARY = (Kind.ADD, Kind.SUB, Kind.MUL, Kind.DIV)
# Each kind maps to its number of operands.
ARITHMETIC: dict[str, int] = {**dict.fromkeys(BINARY, 2), Kind.SQRT: 1, Kind.MULADD: 3}
SIGNS = (Kind.NEG, Kind.ABS)


class Invalid(StrEnum):
    """What infinity - infinity, 0 * infinity, 0 / 0 and the like give."""

    NAN = "nan"
    INFINITY = "infinity"  # It has the sign of the product, or of the first term.
    POSITIVE_INFINITY = "positive-infinity"
    ZERO = "zero"
    POSITIVE_ZERO = "positive-zero"


class Cancelling(StrEnum):
    """Whose sign the zero has when two terms cancel."""

    RIGHT = "right"
    FIRST = "first"
    SECOND = "second"
    NEGATIVE = "negative"


@dataclass(frozen=True)
class RoundingRules(FloatRules):
    unfused: bool = False  # If true, mulAdd rounds its product before it adds.
    invalid: Invalid = Invalid.NAN
    cancelling: Cancelling = Cancelling.RIGHT
    cancels_zeros_rightly: bool = False


def rounded_format(op: Op) -> Format | None:
    return None if op.kind in SIGNS else op.result


def narrowed_format(op: Op) -> FloatFormat | None:
    """Return the result's format, if a value is rounded to it and can leave its range."""
    fmt = rounded_format(op)
    return fmt if isinstance(fmt, FloatFormat) and is_narrow(fmt) else None


def conversion(spec_class: type, source: Format, target: Format) -> Op:
    name = f"{source.name}_to_{target.name}"
    return Op(name, spec_class, Kind.CONVERT, operands(source, 1), result(target), "conversions")
