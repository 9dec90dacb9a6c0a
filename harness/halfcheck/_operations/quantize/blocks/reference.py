"""Quantizing one element of a block, exactly."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from halfcheck._core.encoding import IEEE, Encoding, Overflow, Rounding
from halfcheck._core.formats import F32, FloatFormat, IntFormat
from halfcheck._core.numbers import Answer, Number, decode, encode, with_sign
from halfcheck._core.ops import Op
from halfcheck._operations.quantize.blocks.rules import BlockRules, ScaleRule
from halfcheck._operations.quantize.formats import (
    FORM_SHIFT,
    INT8_FRACTION_BITS,
    BlockFormat,
    block_of,
    format_in,
)
from halfcheck._operations.quantize.reference import (
    SLACK,
    is_code_of,
    is_power_of_two,
    quotients,
    tensor_scale,
)

_NAN = Number(False, 0, kind="quiet")
_BEYOND_FLOAT32 = 2 << F32.max_exponent


class Scales(NamedTuple):
    allowed: list[int]  # These are the scale's bytes, with the expected one first.
    may_vanish: bool  # The block is so small that it may decode to zeros, under any scale.


@lru_cache(256)  # The elements of a block come one after another, so a small cache is enough.
def scales_of(block: BlockFormat, rules: BlockRules, amax: Fraction) -> Scales:
    if not amax:
        return Scales([0, *range(1, _smallest_normal(block) + 1)], True)
    if block.is_mx:
        byte = _exponent_of_scale(block, rules.scale_rule, amax) + block.scale.bias
        if byte < rules.flush_inputs:
            return Scales([0, _smallest_normal(block)], True)
        return Scales([min(byte, block.scale.max_finite)], False)
    ratio = amax / block.largest / tensor_scale(rules)
    rounding = Rounding.NEAREST_EVEN if rules.scale_rule == ScaleRule.EVEN else Rounding.UP
    encoding = Encoding(rounding, Overflow.SATURATE)
    found = [encode(block.scale, Number.of(each), encoding).bits for each in _ratios(rules, ratio)]
    if ratio < decode(block.scale, block.scale.min_normal).magnitude:
        # Libraries keep a subnormal scale, or raise it to 2^-9 or to the smallest normal.
        found += range(min(found), _smallest_normal(block) + 1)
    return Scales(found, ratio <= decode(block.scale, 1).magnitude / 2 * (1 + SLACK))


def _smallest_normal(block: BlockFormat) -> int:
    """Return the byte of the smallest normal scale. For MX, that means normal in float32."""
    return 1 if block.is_mx else block.scale.min_normal


def _ratios(rules: BlockRules, ratio: Fraction) -> list[Fraction]:
    """Return NVFP4's exact scale before it is rounded, and the ends of its slack."""
    low, high = ratio * (1 - SLACK), ratio * (1 + SLACK)
    if is_power_of_two(tensor_scale(rules)):
        # Every way of dividing by 6 alone is exact at a step, so none takes the quotient past one.
        unit = Fraction(2) ** (math.frexp(ratio)[1] - 5)
        step = round(ratio / unit) * unit
        low = max(low, step) if step <= ratio else low
        high = min(high, step) if step >= ratio else high
    return [ratio, low, high]


def _exponent_of_scale(block: BlockFormat, rule: ScaleRule, amax: Fraction) -> int:
    exponent = amax.numerator.bit_length() - amax.denominator.bit_length()
    exponent -= amax < Fraction(2) ** exponent
    significand = amax / Fraction(2) ** exponent
    steps = {
        ScaleRule.FLOOR: False,
        ScaleRule.CEIL: significand > 1,
        ScaleRule.RCEIL: significand * (1 << block.max_exponent) > block.largest,
        ScaleRule.EVEN: significand >= 2 - Fraction(1, 2 << block.fraction_bits),
    }
    return exponent - block.max_exponent + steps[rule]


def codes_of(block: BlockFormat, rules: BlockRules, byte: int, x: Number) -> list[int]:
    """Return the element codes that are allowed under this scale, the expected one first."""
    divisor, fmt = decode(block.scale, byte).magnitude * tensor_scale(rules), block.element
    found = quotients(x, divisor) if divisor else [x._replace(top=0)]
    if isinstance(fmt, FloatFormat):
        codes = [encode(fmt, q, rules).bits for q in found]
        nearer_zero = -1
    else:
        codes = [
            encode(fmt, q._replace(top=q.top << INT8_FRACTION_BITS), rules).bits for q in found
        ]
        codes = [code + (rules.symmetric and code == fmt.sign_bit) for code in codes]
        nearer_zero = 1 if x.negative else -1
    # A code that would decode beyond float32 may be replaced by the next one toward zero.
    beyond = (code for code in codes if block.value(code).magnitude * divisor >= _BEYOND_FLOAT32)
    return codes + [code + nearer_zero for code in beyond]


def decoded(block: BlockFormat, rules: BlockRules, byte: int, code: int) -> Number:
    if byte > block.scale.max_finite or code > block.element.mask:
        return _NAN
    x, scale = block.value(code), decode(block.scale, byte).magnitude * tensor_scale(rules)
    if x.kind != "finite":
        return _NAN if x.is_nan else x
    return Number.of(x.magnitude * scale, x.negative)


def value_in(block: BlockFormat, rules: BlockRules, word: int) -> Number:
    if fmt := format_in(word):
        return decode(fmt, word & fmt.mask)
    return decoded(block, rules, word >> 8, word & 255)


def answer_to(op: Op, operands: Sequence[int], rules: BlockRules, got: int | None) -> Answer:
    block = block_of(op)
    amax, x = (decode(op.source, code, rules.flush_inputs) for code in operands)

    def in_form(byte: int, code: int) -> int:
        if got is None or not (fmt := format_in(got)):
            return byte << 8 | code
        value = encode(fmt, decoded(block, rules, byte, code), IEEE).bits
        return got >> FORM_SHIFT << FORM_SHIFT | value

    if amax.kind != "finite":
        expected = in_form(block.scale.max_finite + 1, 0)
        if rules.has_nan_scale and amax.is_nan:
            return Answer(
                got if got is not None and _has_nan_scale(block, rules, got) else expected
            )
        if not rules.propagates or x.kind == "finite":
            return Answer(expected, specified=False)
        return Answer(
            got if got is not None and _is_kept(x, value_in(block, rules, got)) else expected
        )
    scales = scales_of(block, rules, amax.magnitude)
    if got is not None and _follows(block, rules, scales, x, got):
        return Answer(got)
    return Answer(in_form(scales.allowed[0], codes_of(block, rules, scales.allowed[0], x)[0]))


def _has_nan_scale(block: BlockFormat, rules: BlockRules, got: int) -> bool:
    if format_in(got):
        return value_in(block, rules, got).is_nan
    nan_byte = block.scale.max_finite + 1
    return got >> 8 & nan_byte == nan_byte


def _is_kept(x: Number, value: Number) -> bool:
    """Return whether a NaN stays NaN, or an infinity is NaN or still beyond float32."""
    is_beyond = value.kind == "infinite" or value.magnitude >= _BEYOND_FLOAT32
    return value.is_nan or (not x.is_nan and is_beyond and value.negative == x.negative)


def _follows(block: BlockFormat, rules: BlockRules, scales: Scales, x: Number, got: int) -> bool:
    if scales.may_vanish and value_in(block, rules, got).is_zero:
        return True
    if not (fmt := format_in(got)):
        byte = got >> 8
        is_allowed = byte <= block.scale.max_finite if scales.may_vanish else byte in scales.allowed
        return is_allowed and got & 255 in codes_of(block, rules, byte, x)
    return any(
        _is_value_of(block, rules, decoded(block, rules, byte, code), fmt, got & fmt.mask)
        for byte in scales.allowed
        for code in codes_of(block, rules, byte, x)
    )


def _is_value_of(
    block: BlockFormat, rules: BlockRules, value: Number, fmt: FloatFormat, bits: int
) -> bool:
    if is_code_of(fmt, IEEE, value, not is_power_of_two(tensor_scale(rules)), bits):
        return True
    if not bits % fmt.sign_bit:
        is_flushed = (
            rules.flush_inputs and 0 < value.magnitude < decode(fmt, fmt.min_normal).magnitude
        )
        return is_flushed or (value.is_zero and isinstance(block.element, IntFormat))
    is_beyond = value.magnitude > decode(fmt, fmt.max_finite).magnitude
    return is_beyond and bits == with_sign(fmt, value.negative, fmt.max_finite)
