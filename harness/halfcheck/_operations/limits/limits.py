"""The members of std::numeric_limits that a format determines."""

from halfcheck._core.encoding import IEEE
from halfcheck._core.formats import FloatFormat
from halfcheck._core.numbers import Number, decode, encode


def limit_values(fmt: FloatFormat) -> dict[str, int]:
    """Return the members that are values of the format, as bit patterns."""
    epsilon = encode(fmt, Number(False, 1, fmt.min_normal), IEEE).bits
    values = {
        "min": fmt.min_normal,
        "max": fmt.max_finite,
        "lowest": fmt.sign_bit | fmt.max_finite,
        "epsilon": epsilon,
        "denorm_min": 1,
    }
    if fmt.specials != "none":
        values["quiet_NaN"] = encode(fmt, Number(False, 0, kind="quiet"), IEEE).bits
    if fmt.infinity is not None:
        values["infinity"] = fmt.infinity
        if fmt.quiet_bit > 1:
            values["signaling_NaN"] = fmt.infinity | fmt.quiet_bit >> 1
    return values


def limit_numbers(fmt: FloatFormat) -> dict[str, int]:
    """Return the integer and boolean members, and the size and alignment of the type."""
    digits = fmt.fraction_bits + 1
    largest, smallest = decode(fmt, fmt.max_finite), decode(fmt, fmt.min_normal)
    return {
        "is_specialized": 1,
        "is_signed": 1,
        "is_integer": 0,
        "is_exact": 0,
        "is_bounded": 1,
        "is_modulo": 0,
        "has_infinity": int(fmt.infinity is not None),
        "has_quiet_NaN": int(fmt.specials != "none"),
        "has_signaling_NaN": int(fmt.quiet_bit > 1),
        "has_denorm": 1,
        "radix": 2,
        "digits": digits,
        "digits10": _floor_log10(2 ** (digits - 1)),
        "max_digits10": _floor_log10(2**digits) + 2,
        "min_exponent": fmt.min_exponent + 1,
        "max_exponent": fmt.max_exponent + 1,
        "min_exponent10": -_floor_log10(smallest.bottom // smallest.top),
        "max_exponent10": _floor_log10(largest.top // largest.bottom),
        "sizeof": fmt.size,
        "alignof": fmt.size,
    }


def _floor_log10(whole: int) -> int:
    return len(str(whole)) - 1
