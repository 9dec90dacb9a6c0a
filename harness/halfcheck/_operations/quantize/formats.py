"""The block formats, and how one element's result is held in a word."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from halfcheck._core.formats import BF16, F16, F32, FORMATS, SCALES, FloatFormat, Format
from halfcheck._core.numbers import Number, decode
from halfcheck._core.ops import Op

E8M0, UE4M3 = SCALES
SOURCES = (F32, BF16, F16)
INT8_FRACTION_BITS = 6  # MXINT8's elements are multiples of 1/64.

# A result is either a scale's byte above a code's byte, or a decoded value. For a decoded value,
# the bits from this one up hold 1 plus its format's index in SOURCES.
FORM_SHIFT = 32


@dataclass(frozen=True)
class BlockFormat:
    name: str
    element: Format
    scale: FloatFormat = E8M0
    size: int = 32

    @cached_property
    def is_mx(self) -> bool:
        return self.scale == E8M0

    @cached_property
    def fraction_bits(self) -> int:
        fmt = self.element
        return fmt.fraction_bits if isinstance(fmt, FloatFormat) else INT8_FRACTION_BITS

    @cached_property
    def max_exponent(self) -> int:
        return self.element.max_exponent if isinstance(self.element, FloatFormat) else 0

    @cached_property
    def unit_exponent(self) -> int:
        """Return the exponent of the smallest element above zero."""
        lowest = self.element.min_exponent if isinstance(self.element, FloatFormat) else 0
        return lowest - self.fraction_bits

    @cached_property
    def largest_code(self) -> int:
        fmt = self.element
        return fmt.max_finite if isinstance(fmt, FloatFormat) else fmt.highest

    @cached_property
    def largest(self) -> Fraction:
        return self.value(self.largest_code).magnitude

    def value(self, code: int, flush: bool = False) -> Number:
        x = decode(self.element, code, flush)
        is_float = isinstance(self.element, FloatFormat)
        return x if is_float else x._replace(bottom=1 << INT8_FRACTION_BITS)


BLOCKS = (
    BlockFormat("mxfp8e4m3", FORMATS["e4m3fn"]),
    BlockFormat("mxfp8e5m2", FORMATS["e5m2"]),
    BlockFormat("mxfp6e3m2", FORMATS["e3m2"]),
    BlockFormat("mxfp6e2m3", FORMATS["e2m3"]),
    BlockFormat("mxfp4", FORMATS["e2m1"]),
    BlockFormat("mxint8", FORMATS["i8"]),
    BlockFormat("nvfp4", FORMATS["e2m1"], UE4M3, 16),
)
_BY_NAME = {block.name: block for block in BLOCKS}


def block_of(op: Op) -> BlockFormat:
    """Return the block format of a quantizer or a decoder."""
    source, _, result = op.name.partition("_to_")
    return _BY_NAME.get(source) or _BY_NAME[result]


def format_in(word: int) -> FloatFormat | None:
    """Return the format of a decoded value, or None if the word is a scale and a code."""
    form = word >> FORM_SHIFT
    return SOURCES[form - 1] if form else None
