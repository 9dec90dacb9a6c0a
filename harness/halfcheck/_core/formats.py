"""Number formats, as data. A value of any format is always carried as its bit pattern."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

# ieee: infinities and NaNs in the top binade. fn: one NaN per sign, all ones, and no infinity.
# fnuz: one NaN where -0 would be, and no infinity. none: every code is a number.
Specials = Literal["ieee", "fn", "fnuz", "none"]


@dataclass(frozen=True)
class _Bits:
    name: str

    @cached_property
    def bits(self) -> int:
        raise NotImplementedError

    @cached_property
    def mask(self) -> int:
        return (1 << self.bits) - 1

    @cached_property
    def size(self) -> int:
        """Bytes that one value takes in an array or a packed record."""
        return 1 << ((self.bits - 1) // 8).bit_length()

    def hex(self, code: int) -> str:
        return f"0x{code:0{(self.bits + 3) // 4}x}"


@dataclass(frozen=True)
class FloatFormat(_Bits):
    exponent_bits: int
    fraction_bits: int
    bias: int
    specials: Specials = "ieee"
    signed: bool = True
    # Without subnormals, an exponent field of 0 is a normal binade, and no code means zero.
    subnormals: bool = True

    @cached_property
    def bits(self) -> int:
        return int(self.signed) + self.exponent_bits + self.fraction_bits

    @cached_property
    def sign_bit(self) -> int:
        """The bit above the magnitude. No code of an unsigned format has it set."""
        return 1 << (self.exponent_bits + self.fraction_bits)

    @cached_property
    def hidden_bit(self) -> int:
        return 1 << self.fraction_bits

    @cached_property
    def min_exponent(self) -> int:
        return 1 - self.bias if self.subnormals else -self.bias

    @cached_property
    def max_exponent(self) -> int:
        return (self.max_finite >> self.fraction_bits) - self.bias

    @cached_property
    def min_normal(self) -> int:
        return self.hidden_bit if self.subnormals else 0

    @cached_property
    def one(self) -> int:
        return self.bias << self.fraction_bits

    @cached_property
    def max_finite(self) -> int:
        reserved = {"ieee": self.hidden_bit, "fn": 1, "fnuz": 0, "none": 0}[self.specials]
        return self.sign_bit - 1 - reserved

    @cached_property
    def infinity(self) -> int | None:
        return self.max_finite + 1 if self.specials == "ieee" else None

    @cached_property
    def quiet_bit(self) -> int:
        return self.hidden_bit >> 1 if self.specials == "ieee" else 0

    def is_nan(self, code: int) -> bool:
        if self.specials == "fnuz":
            return code == self.sign_bit
        return code & ~self.sign_bit > (self.infinity or self.max_finite)


@dataclass(frozen=True)
class IntFormat(_Bits):
    width: int
    signed: bool

    @cached_property
    def bits(self) -> int:
        return self.width

    @cached_property
    def sign_bit(self) -> int:
        return 1 << (self.bits - 1)

    @cached_property
    def lowest(self) -> int:
        return -self.sign_bit if self.signed else 0

    @cached_property
    def highest(self) -> int:
        return self.lowest + self.mask

    def value(self, code: int) -> int:
        return code - (1 << self.bits) if code > self.highest else code


Format = FloatFormat | IntFormat

F64 = FloatFormat("f64", 11, 52, 1023)
F32 = FloatFormat("f32", 8, 23, 127)
F16 = FloatFormat("f16", 5, 10, 15)
BF16 = FloatFormat("bf16", 8, 7, 127)
NARROW = (
    F16,
    BF16,
    FloatFormat("e5m2", 5, 2, 15),
    FloatFormat("e4m3fn", 4, 3, 7, "fn"),
    FloatFormat("e5m2fnuz", 5, 2, 16, "fnuz"),
    FloatFormat("e4m3fnuz", 4, 3, 8, "fnuz"),
    FloatFormat("e3m2", 3, 2, 3, "none"),
    FloatFormat("e2m3", 2, 3, 1, "none"),
    FloatFormat("e2m1", 2, 1, 1, "none"),
)
# The scales of block formats. They are converted, and have no other operations.
SCALES = (
    FloatFormat("e8m0", 8, 0, 127, "fn", signed=False, subnormals=False),
    FloatFormat("ue4m3", 4, 3, 7, "fn", signed=False),
)
INTEGERS = tuple(
    IntFormat(f"{letter}{width}", width, letter == "i")
    for letter in "iu"
    for width in (8, 16, 32, 64)
)
BOOL = IntFormat("bool", 1, False)
_ALL: list[Format] = [F64, F32, *NARROW, *SCALES, *INTEGERS, BOOL]
FORMATS = {fmt.name: fmt for fmt in _ALL}


def is_narrow(fmt: Format) -> bool:
    """Whether C has no portable type for the format, so that it travels as raw bits."""
    return isinstance(fmt, FloatFormat) and fmt.bits <= 16


def has_arithmetic(fmt: Format) -> bool:
    return is_narrow(fmt) and fmt not in SCALES
