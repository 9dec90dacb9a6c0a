"""The parts of the number line that code tends to treat apart, and regions in words."""

import struct
from functools import cache

from halfcheck._core.formats import FloatFormat, is_narrow
from halfcheck._core.numbers import decode
from halfcheck._core.ops import Op
from halfcheck._operations.floats.patch import (
    BOTH_SIGNS,
    END_KEY,
    INFINITY_KEY,
    NEGATIVE,
    Patch,
)

_BINADE = 1 << 52
_QUIET_KEY = INFINITY_KEY | _BINADE >> 1


def magnitude_key(fmt: FloatFormat, code: int) -> int:
    value = decode(fmt, code)
    return int.from_bytes(struct.pack("<d", value.top / value.bottom), "little")


def spell(key: int) -> str:
    return f"{struct.unpack('<d', key.to_bytes(8, 'little'))[0]:.9g}"


def _formats(op: Op) -> list[FloatFormat]:
    return [
        fmt for fmt in (op.source, op.result) if isinstance(fmt, FloatFormat) and is_narrow(fmt)
    ]


@cache
def zone_starts(op: Op) -> list[int]:
    """Return the first key of each zone.

    The zones are zero, too small for the format, subnormal, normal, too large, infinity, signalling
    NaNs and quiet NaNs.
    """
    starts = {0, 1, INFINITY_KEY, INFINITY_KEY + 1, _QUIET_KEY}
    for fmt in _formats(op):
        starts |= {magnitude_key(fmt, code) for code in (1, fmt.min_normal)}
        starts.add(magnitude_key(fmt, fmt.max_finite) + 1)
    return sorted(starts)


@cache
def landmarks(op: Op) -> list[int]:
    """Return the keys at which a region is likely to begin or end."""
    marks = {*zone_starts(op), END_KEY}
    for fmt in _formats(op):
        half, largest = magnitude_key(fmt, 1) - _BINADE, magnitude_key(fmt, fmt.max_finite)
        top = largest & -_BINADE
        marks |= {half, half + 1, top, top + 1, largest, top + _BINADE}
    return sorted(marks)


def in_words(op: Op, patch: Patch, last: int) -> str:
    """Describe a patch's region, such as "for NaNs". `last` is the highest key that is wrong."""
    low, high = int(patch.low), int(patch.high)
    sign = (
        "" if patch.signs == BOTH_SIGNS else "negative " if patch.signs == NEGATIVE else "positive "
    )
    if (low, high) == (0, END_KEY):
        return f"for every {sign}{'input' if op.arity == 1 else 'result'}"
    if last <= INFINITY_KEY:  # The law may hold beyond this, but does no harm there.
        high = min(high, INFINITY_KEY + (last == INFINITY_KEY))
    specials = getattr(op.source, "specials", "") if op.arity == 1 else "ieee"
    parts = [f"{sign}zero"] if low == 0 and high == 1 else []
    if high > 1 and low < INFINITY_KEY:
        noun = (
            f"{sign}values of magnitude"
            if sign.startswith("n")
            else f"{sign}values"
            if sign
            else "magnitudes"
        )
        parts.append(_magnitudes(low, high, noun if op.arity == 1 else f"exact {noun}"))
    parts += [f"{sign}infinity"] * (low <= INFINITY_KEY < high and specials == "ieee")
    if high > INFINITY_KEY + 1:
        first = max(low, INFINITY_KEY + 1)
        kinds = {(INFINITY_KEY + 1, END_KEY): "", (INFINITY_KEY + 1, _QUIET_KEY): "signalling "}
        kinds[_QUIET_KEY, END_KEY] = "quiet "
        kind = kinds.get((first, high), "some ") if specials == "ieee" else ""
        parts.append(f"{kind}{sign}NaNs")
    *first_parts, final = parts
    joined = f"{', '.join(first_parts)} and {final}" if first_parts else final
    if patch.low_word_zero:
        return f"for {joined}, if the low 32 bits are zero"
    return f"for {joined}"


def _magnitudes(low: int, high: int, noun: str) -> str:
    """Describe a range of keys. An odd key is described as just past the round one before it."""
    start = f"above {spell(low - 1)}" if low & 1 else f"from {spell(low)}"
    end = f"up to {spell(high - 1)}" if high & 1 else f"below {spell(high)}"
    if (low, high) == (0, INFINITY_KEY):
        return f"finite {noun}"
    if high >= INFINITY_KEY:
        return f"{noun} {start}{'' if low & 1 else ' up'}"
    if high == low + 1:
        return f"{noun} equal to {spell(low)}"
    return f"{noun} {start} and {end}" if low else f"{noun} {end}"
