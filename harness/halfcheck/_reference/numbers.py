"""From bit patterns to exact numbers, and back with one rounding."""

from enum import IntEnum
from typing import Literal, NamedTuple

from halfcheck._formats import F32, FloatFormat, Format, IntFormat
from halfcheck._rules import Rules


class Flag(IntEnum):
    """IEEE 754 exceptions, numbered as in Berkeley TestFloat."""

    INEXACT = 1
    UNDERFLOW = 2
    OVERFLOW = 4
    DIVIDE_BY_ZERO = 8
    INVALID = 16


class Outcome(NamedTuple):
    bits: int
    flags: int = 0
    specified: bool = True  # False where no standard says what the result is


class Number(NamedTuple):
    """The magnitude is top / bottom. For a NaN that is its fraction field, in [0, 1)."""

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

    @property
    def signed_top(self) -> int:
        return -self.top if self.negative else self.top


def _scaled(top: int, bottom: int, exponent: int) -> tuple[int, int]:
    return (top << exponent, bottom) if exponent >= 0 else (top, bottom << -exponent)


def decode(fmt: Format, code: int, flush: bool = False) -> Number:
    if isinstance(fmt, IntFormat):
        return Number(fmt.value(code) < 0, abs(fmt.value(code)))
    negative = code >= fmt.sign_bit
    magnitude = code % fmt.sign_bit
    exponent, fraction = divmod(magnitude, fmt.min_normal)
    if fmt.is_nan(code):
        if fmt.specials != "ieee":
            return Number(negative and fmt.specials == "fn", 0, kind="quiet")
        quiet = fraction & fmt.quiet_bit
        return Number(negative, fraction, fmt.min_normal, "quiet" if quiet else "signalling")
    if magnitude == fmt.infinity:
        return Number(negative, 1, kind="infinite")
    significand = fraction + fmt.min_normal if exponent else 0 if flush else fraction
    scale = max(exponent, 1) - fmt.bias - fmt.fraction_bits
    return Number(negative, *_scaled(significand, 1, scale))


def round_to_units(x: Number, unit_exponent: int, rounding: str) -> tuple[int, bool]:
    """The magnitude as a whole number of units of 2**unit_exponent, and whether that is inexact."""
    top, bottom = _scaled(x.top, x.bottom, -unit_exponent)
    whole, rest = divmod(top, bottom)
    if rest == 0:
        return whole, False
    away = {
        "nearest-even": 2 * rest > bottom or (2 * rest == bottom and whole % 2 == 1),
        "nearest-away": 2 * rest >= bottom,
        "toward-zero": False,
        "up": not x.negative,
        "down": x.negative,
        "odd": whole % 2 == 0,
    }[rounding]
    return whole + away, True


def encode(fmt: Format, x: Number, rules: Rules) -> Outcome:
    if isinstance(fmt, IntFormat):
        return _encode_integer(fmt, x, rules)
    if x.is_nan:
        return _encode_nan(fmt, x, rules)
    if x.kind == "infinite":
        return _beyond_range(fmt, x.negative, rules, saturate=rules.infinity == "saturate")
    if x.top == 0:
        return Outcome(with_sign(fmt, x.negative, 0))

    binade = x.top.bit_length() - x.bottom.bit_length()
    top, bottom = _scaled(x.top, x.bottom, -binade)
    binade -= top < bottom
    exponent = max(binade, fmt.min_exponent)
    units, inexact = round_to_units(x, exponent - fmt.fraction_bits, rules.rounding)
    # The hidden bit in `units` carries into the exponent field, as does rounding up.
    magnitude = (exponent - fmt.min_exponent) * fmt.min_normal + units

    if magnitude > fmt.max_finite:
        inward = ("toward-zero", "odd", "up" if x.negative else "down")
        saturate = rules.overflow == "saturate" or rules.rounding in inward
        bits = _beyond_range(fmt, x.negative, rules, saturate).bits
        return Outcome(bits, Flag.OVERFLOW | Flag.INEXACT)

    unbounded, _ = round_to_units(x, binade - fmt.fraction_bits, rules.rounding)
    tiny = {
        "never": False,
        "exact": binade < fmt.min_exponent,
        "unbounded": binade + (unbounded == 2 * fmt.min_normal) < fmt.min_exponent,
        "rounded": magnitude < fmt.min_normal,
    }
    if tiny[rules.flush_results]:
        return Outcome(with_sign(fmt, x.negative, 0), Flag.UNDERFLOW | Flag.INEXACT)
    flags = inexact * (Flag.INEXACT | tiny["unbounded"] * Flag.UNDERFLOW)
    return Outcome(with_sign(fmt, x.negative, magnitude), flags)


def with_sign(fmt: FloatFormat, negative: bool, magnitude: int) -> int:
    if magnitude == 0 and fmt.specials == "fnuz":
        return 0
    return negative * fmt.sign_bit + magnitude


def _beyond_range(fmt: FloatFormat, negative: bool, rules: Rules, saturate: bool) -> Outcome:
    if saturate or fmt.specials == "none":
        return Outcome(with_sign(fmt, negative, fmt.max_finite))
    if fmt.infinity is None:
        signed = rules._replace(nan="x86") if rules.nan == "cuda-cast" else rules
        return _encode_nan(fmt, Number(negative, 0, kind="quiet"), signed)
    return Outcome(with_sign(fmt, negative, fmt.infinity))


def _encode_nan(fmt: FloatFormat, x: Number, rules: Rules) -> Outcome:
    if fmt.specials == "none":
        return Outcome(0, Flag.INVALID, specified=False)
    if fmt.specials == "fnuz":
        return Outcome(fmt.sign_bit)
    if rules.nan == "cuda":
        return Outcome(fmt.sign_bit - 1)
    if rules.nan == "cuda-cast":
        unset = max(fmt.fraction_bits - F32.fraction_bits, 0)
        return Outcome(fmt.sign_bit - 1 >> unset << unset)
    default = (fmt.max_finite + 1) | fmt.quiet_bit * (rules.nan != "shifted" or x.kind == "quiet")
    if rules.nan == "canonical":
        return Outcome(default)
    payload = x.top * fmt.min_normal // x.bottom
    return Outcome(with_sign(fmt, x.negative, default | payload))


def _encode_integer(fmt: IntFormat, x: Number, rules: Rules) -> Outcome:
    if x.kind == "finite":
        magnitude, _ = round_to_units(x, 0, rules.rounding)
        value = -magnitude if x.negative else magnitude
        if fmt.lowest <= value <= fmt.highest:
            return Outcome(value & fmt.mask)
    x86_indefinite = fmt.sign_bit if fmt.signed else fmt.mask
    return Outcome(x86_indefinite, Flag.INVALID, specified=False)
