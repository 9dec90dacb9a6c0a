"""The notations in which a value may be written, and how each becomes a bit pattern."""

import re
from decimal import Context, Decimal
from fractions import Fraction
from typing import Literal, get_args

from halfcheck._core.encoding import IEEE
from halfcheck._core.formats import FloatFormat, Format
from halfcheck._core.numbers import Number, decode, encode
from halfcheck._core.words import plural

# The first three are the digits of a bit pattern. A `value` is the number that the bits stand for.
Notation = Literal["hex", "binary", "decimal", "value"]
NOTATIONS: tuple[Notation, ...] = get_args(Notation)

_FLAGS = re.ASCII | re.IGNORECASE
HEX = re.compile(r"(?:0x)?([0-9a-f][0-9a-f_]*)", _FLAGS)
BINARY = re.compile(r"(?:0b)?([01][01_]*)", _FLAGS)
_DIGITS = {
    "hex": (HEX, 16, "hexadecimal"),
    "binary": (BINARY, 2, "binary"),
    "decimal": (re.compile(r"([0-9]+)"), 10, "decimal"),
}
_UNKNOWN_BITS = re.compile(r"(0x)?(?!0x$)[0-9a-f_]*[xz][0-9a-fxz_]*", _FLAGS)

# Exponents have few digits, so that no word can ask for a huge power.
_DECIMAL_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,4})?", _FLAGS)
_HEX_FLOAT = re.compile(
    r"[-+]?0x(?=\.?[0-9a-f])(?=.*[.p])([0-9a-f]*)(?:\.([0-9a-f]*))?(?:p([-+]?\d{1,5}))?", _FLAGS
)
_INFINITY = re.compile(r"[-+]?inf(inity)?", _FLAGS)
_NAN = re.compile(r"[-+]?[qs]?nan(\(\w*\))?", _FLAGS)
_TRUTHS = {"false": 0, "true": 1}
_DIGITS_OF_A_DOUBLE = 17


def is_number(word: str) -> bool:
    """Return whether a word is written as a value, whatever format may hold it."""
    patterns = _DECIMAL_NUMBER, _HEX_FLOAT, _INFINITY, _NAN
    return word.lower() in _TRUTHS or any(pattern.fullmatch(word) for pattern in patterns)


def digit_count(word: str, notation: Notation) -> int:
    """Return how many digits a word has in this notation, or 0 if it is not in it."""
    match = _DIGITS[notation][0].fullmatch(word) if notation in _DIGITS else None
    return len(match[1].replace("_", "")) if match else 0


def full_width(fmt: Format, notation: Notation) -> int:
    """Return how many digits a bit pattern has with its leading zeros, in hexadecimal or binary."""
    return fmt.bits if notation == "binary" else (fmt.bits + 3) // 4


def code_of(word: str, fmt: Format, notation: Notation) -> int:
    """Return a word's bit pattern, or raise ValueError with a message that starts with it."""
    if notation == "value":
        return _code_of_value(word, fmt)
    pattern, base, name = _DIGITS[notation]
    if match := pattern.fullmatch(word):
        code = int(match[1].replace("_", ""), base)
        if code > fmt.mask:
            raise ValueError(f"{word[:70]} is too wide: {fmt.name} has {plural(fmt.bits, 'bit')}")
        return code
    if _UNKNOWN_BITS.fullmatch(word):
        raise ValueError(f"{word[:70]} has unknown (x) or undriven (z) bits from a simulator")
    raise ValueError(f"{word[:70]!r} is not a bit pattern in {name}")


def code_or_none(word: str, fmt: Format, notation: Notation) -> int | None:
    try:
        return code_of(word, fmt, notation)
    except ValueError:
        return None


def _code_of_value(word: str, fmt: Format) -> int:
    number = _number(word)
    answer = encode(fmt, number, IEEE)
    held = decode(fmt, answer.bits)
    if number.is_nan:
        is_exact = held.is_nan
    elif number.kind == "infinite":
        is_exact = held.kind == "infinite" and held.negative == number.negative
    else:
        is_same_sign = held.negative == number.negative
        is_same_size = held.magnitude == number.magnitude
        if not is_same_size and isinstance(fmt, FloatFormat):
            is_same_size = _is_printed_double(word, held.magnitude)
        is_exact = held.kind == "finite" and is_same_sign and is_same_size
    if not (answer.specified and is_exact):
        raise ValueError(
            f"{word[:70]} is not exactly a value of {fmt.name}, and halfcheck rounds nothing that "
            "it reads; print all its digits (%a or %.17g), or its bit pattern"
        )
    return answer.bits


def _number(word: str) -> Number:
    negative = word.startswith("-")
    if word.lower() in _TRUTHS:
        return Number(False, _TRUTHS[word.lower()])
    if _NAN.fullmatch(word):
        return Number(negative, 0, kind="quiet")
    if _INFINITY.fullmatch(word):
        return Number(negative, 1, kind="infinite")
    if _DECIMAL_NUMBER.fullmatch(word):
        return Number.of(abs(Fraction(Decimal(word))), negative)
    # float.fromhex would round to 53 bits.
    if match := _HEX_FLOAT.fullmatch(word):
        whole, fraction, exponent = match.groups("")
        scale = Fraction(2) ** (int(exponent or 0) - 4 * len(fraction))
        return Number.of(int(whole + fraction, 16) * scale, negative)
    raise ValueError(f"{word[:70]!r} is not a number, such as 1.5 or 0x1.8p+0")


def _is_printed_double(word: str, magnitude: Fraction) -> bool:
    """Return whether the word prints this double at its shortest, or to 17 digits or more.

    Most languages print 2^-24 as 5.960464477539063e-08, which is a digit short of exact.
    """
    if not _DECIMAL_NUMBER.fullmatch(word):
        return False
    written, double = Decimal(word).copy_abs(), float(magnitude)
    if written == Decimal(repr(double)):
        return True
    precision = max(len(written.as_tuple().digits), _DIGITS_OF_A_DOUBLE)
    return written == Context(prec=precision).create_decimal_from_float(double)
