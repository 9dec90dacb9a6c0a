"""From bit patterns to exact numbers, and back with one rounding."""

from enum import IntEnum
from fractions import Fraction
from typing import Literal, NamedTuple

from halfcheck._core.encoding import (
    Encoding,
    Flush,
    Infinity,
    LowestBinade,
    Nan,
    Overflow,
    Rounding,
)
from halfcheck._core.formats import F32, FloatFormat, Format, IntFormat


class Flag(IntEnum):
    """IEEE 754 exceptions, numbered as in Berkeley TestFloat."""

    INEXACT = 1
    UNDERFLOW = 2
    OVERFLOW = 4
    DIVIDE_BY_ZERO = 8
    INVALID = 16


class Answer(NamedTuple):
    """The bit pattern of a result, and the exception flags that computing it raises."""

    bits: int
    flags: int = 0
    specified: bool = True  # It is False where no standard says what the result is.


# This answers a value of a kind that the format lacks, such as a NaN in e2m1.
_NO_CODE = Answer(0, Flag.INVALID, specified=False)


class Number(NamedTuple):
    """An exact value, whose magnitude is top / bottom.

    For a NaN, top / bottom is its fraction field, as a number in [0, 1).
    """

    negative: bool
    top: int
    bottom: int = 1
    kind: Literal["finite", "infinite", "quiet", "signalling"] = "finite"

    @property
    def is_nan(self) -> bool:
        return self.kind in ("quiet", "signalling")

    @property
    def is_zero(self) -> bool:
        return self.kind == "finite" and self.top == 0

    @classmethod
    def of(cls, magnitude: Fraction, negative: bool = False) -> "Number":
        return cls(negative, magnitude.numerator, magnitude.denominator)

    @property
    def magnitude(self) -> Fraction:
        return Fraction(self.top, self.bottom)

    @property
    def signed_top(self) -> int:
        return -self.top if self.negative else self.top


def _scaled(top: int, bottom: int, exponent: int) -> tuple[int, int]:
    """Multiply the fraction top / bottom by 2**exponent."""
    return (top << exponent, bottom) if exponent >= 0 else (top, bottom << -exponent)


def decode(fmt: Format, code: int, flush: bool = False) -> Number:
    """Return the exact value of a bit pattern. With `flush`, a subnormal is read as zero."""
    if isinstance(fmt, IntFormat):
        return Number(fmt.value(code) < 0, abs(fmt.value(code)))
    negative = code >= fmt.sign_bit
    magnitude = code % fmt.sign_bit
    exponent, fraction = divmod(magnitude, fmt.hidden_bit)
    if fmt.is_nan(code):
        if fmt.specials != "ieee":
            return Number(negative and fmt.specials == "fn", 0, kind="quiet")
        quiet = fraction & fmt.quiet_bit
        return Number(negative, fraction, fmt.hidden_bit, "quiet" if quiet else "signalling")
    if magnitude == fmt.infinity:
        return Number(negative, 1, kind="infinite")
    if magnitude >= fmt.min_normal:
        significand = fraction + fmt.hidden_bit
    else:
        significand = 0 if flush else fraction
    scale = max(exponent - fmt.bias, fmt.min_exponent) - fmt.fraction_bits
    return Number(negative, *_scaled(significand, 1, scale))


def passed_nan(xs: list[Number], rules: Encoding) -> int:
    """Return the index of the operand whose NaN becomes the result.

    x86 takes the first NaN. Arm takes the first signalling one, if there is one.
    """
    nans = [i for i, x in enumerate(xs) if x.is_nan]
    if rules.nan == Nan.ARM:
        return next((i for i in nans if xs[i].kind == "signalling"), nans[0])
    return nans[0]


def round_to_units(
    x: Number, unit_exponent: int, rounding: Rounding, base: int = 0
) -> tuple[int, bool]:
    """Round the magnitude to whole units of 2**unit_exponent, and say whether that is inexact.

    Rounding to even or to odd looks at the parity of `base` plus the number of units.
    """
    top, bottom = _scaled(x.top, x.bottom, -unit_exponent)
    whole, rest = divmod(top, bottom)
    if rest == 0:
        return whole, False
    is_odd = (base + whole) % 2 == 1
    rounds_away = {
        Rounding.NEAREST_EVEN: 2 * rest > bottom or (2 * rest == bottom and is_odd),
        Rounding.NEAREST_AWAY: 2 * rest >= bottom,
        Rounding.TOWARD_ZERO: False,
        Rounding.UP: not x.negative,
        Rounding.DOWN: x.negative,
        Rounding.ODD: not is_odd,
    }[rounding]
    return (whole + 1 if rounds_away else whole), True


def encode(fmt: Format, x: Number, rules: Encoding) -> Answer:
    """Round an exact value once, to a bit pattern of the format."""
    if isinstance(fmt, IntFormat):
        return _encode_integer(fmt, x, rules)
    if x.negative and not fmt.signed:
        return _NO_CODE
    if x.is_nan:
        return _encode_nan(fmt, x, rules)
    if x.kind == "infinite":
        return _beyond_range(fmt, x.negative, rules, saturate=rules.infinity == Infinity.SATURATE)
    if x.top == 0:
        return Answer(with_sign(fmt, x.negative, 0)) if fmt.subnormals else _NO_CODE
    return _encode_finite(fmt, x, rules)


def _encode_finite(fmt: FloatFormat, x: Number, rules: Encoding) -> Answer:
    """Round a value that is finite and not zero."""
    # The binade is the floor of log2 of the magnitude.
    binade = x.top.bit_length() - x.bottom.bit_length()
    top, bottom = _scaled(x.top, x.bottom, -binade)
    if top < bottom:
        binade -= 1
    if not fmt.subnormals and binade < fmt.min_exponent:
        return Answer(0, Flag.UNDERFLOW | Flag.INEXACT)  # The format has no zero to round to.
    is_low = not fmt.subnormals and binade == fmt.min_exponent and top != bottom
    if is_low and rules.lowest_binade != LowestBinade.ROUNDED:
        return Answer(int(rules.lowest_binade == LowestBinade.UP), Flag.INEXACT)
    exponent = max(binade, fmt.min_exponent)
    # The hidden bit in `units` carries into the exponent field, as does rounding up.
    below = (exponent + fmt.bias - 1) * fmt.hidden_bit
    units, inexact = round_to_units(x, exponent - fmt.fraction_bits, rules.rounding, below)
    magnitude = below + units

    if magnitude > fmt.max_finite:
        inward = (Rounding.TOWARD_ZERO, Rounding.ODD, Rounding.UP if x.negative else Rounding.DOWN)
        by_rounding = rules.overflow == Overflow.BY_ROUNDING and rules.rounding in inward
        saturate = by_rounding or rules.overflow == Overflow.SATURATE
        bits = _beyond_range(fmt, x.negative, rules, saturate).bits
        return Answer(bits, Flag.OVERFLOW | Flag.INEXACT)
    if binade >= fmt.min_exponent:
        return Answer(with_sign(fmt, x.negative, magnitude), Flag.INEXACT if inexact else 0)

    # The exact value is subnormal. IEEE 754 calls it tiny after rounding if it would stay below
    # the smallest normal even with an unbounded exponent.
    unbounded, _ = round_to_units(x, binade - fmt.fraction_bits, rules.rounding)
    rounded_binade = binade + 1 if unbounded == 2 * fmt.hidden_bit else binade
    is_tiny = rounded_binade < fmt.min_exponent
    is_flushed = {
        Flush.NEVER: False,
        Flush.EXACT: True,
        Flush.UNBOUNDED: is_tiny,
        Flush.ROUNDED: magnitude < fmt.min_normal,
    }[rules.flush_results]
    if is_flushed:
        return Answer(with_sign(fmt, x.negative, 0), Flag.UNDERFLOW | Flag.INEXACT)
    flags = 0
    if inexact:
        flags = Flag.INEXACT | Flag.UNDERFLOW if is_tiny else Flag.INEXACT
    return Answer(with_sign(fmt, x.negative, magnitude), flags)


def with_sign(fmt: FloatFormat, negative: bool, magnitude: int) -> int:
    if magnitude == 0 and fmt.specials == "fnuz":
        return 0  # The code of -0 is this format's NaN.
    return fmt.sign_bit + magnitude if negative and fmt.signed else magnitude


def _beyond_range(fmt: FloatFormat, negative: bool, rules: Encoding, saturate: bool) -> Answer:
    """Encode a value that is too large: as the largest number, as infinity, or else as NaN."""
    if saturate or fmt.specials == "none":
        return Answer(with_sign(fmt, negative, fmt.max_finite))
    if fmt.infinity is None:
        signed = rules.changed(nan=Nan.X86) if rules.nan == Nan.CUDA_CAST else rules
        return _encode_nan(fmt, Number(negative, 0, kind="quiet"), signed)
    return Answer(with_sign(fmt, negative, fmt.infinity))


def _encode_nan(fmt: FloatFormat, x: Number, rules: Encoding) -> Answer:
    if fmt.specials == "none":
        return _NO_CODE
    if fmt.specials == "fnuz":
        return Answer(fmt.sign_bit)
    if rules.nan == Nan.CUDA:
        return Answer(fmt.sign_bit - 1)
    if rules.nan == Nan.CUDA_CAST:
        # CUDA's NaN has all of float32's fraction bits set. A wider format pads them with zeros.
        unset = max(fmt.fraction_bits - F32.fraction_bits, 0)
        return Answer(fmt.sign_bit - 1 >> unset << unset)
    default = fmt.max_finite + 1
    if rules.nan != Nan.SHIFTED or x.kind == "quiet":
        default |= fmt.quiet_bit
    if rules.nan == Nan.CANONICAL:
        return Answer(default)
    payload = x.top * fmt.hidden_bit // x.bottom
    return Answer(with_sign(fmt, x.negative, default | payload))


def _encode_integer(fmt: IntFormat, x: Number, rules: Encoding) -> Answer:
    if x.kind == "finite":
        magnitude, _ = round_to_units(x, 0, rules.rounding)
        value = -magnitude if x.negative else magnitude
        if fmt.lowest <= value <= fmt.highest:
            return Answer(value & fmt.mask)
    if rules.clamps_integers:
        nearest = 0 if x.is_nan else fmt.lowest if x.negative else fmt.highest
        return Answer(nearest & fmt.mask, Flag.INVALID)
    x86_indefinite = fmt.sign_bit if fmt.signed else fmt.mask
    return Answer(x86_indefinite, Flag.INVALID, specified=False)
