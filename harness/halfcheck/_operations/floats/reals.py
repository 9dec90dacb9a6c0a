"""Between arrays of bit patterns and their values in float64."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Mask, Results, bits_type, float32_values
from halfcheck._core.claim_values import RealRanges
from halfcheck._core.formats import FloatFormat, Format, IntFormat, is_narrow

Reals = NDArray[np.float64]


@cache
def _table(fmt: FloatFormat) -> Reals:
    with np.errstate(invalid="ignore"):
        return float32_values(fmt).astype(np.float64)


@np.errstate(invalid="ignore")
def values_of(fmt: Format, codes: Results) -> Reals:
    if isinstance(fmt, FloatFormat) and is_narrow(fmt):
        return _table(fmt).take(codes.astype(np.intp))
    kind = "i" if isinstance(fmt, IntFormat) else "f"
    return codes.astype(bits_type(fmt)).view(f"{kind}{fmt.size}").astype(np.float64)


@cache
def largest(fmt: Format) -> float:
    code = fmt.highest if isinstance(fmt, IntFormat) else fmt.max_finite
    return float(values_of(fmt, np.array([code]))[0])


def unit(fmt: FloatFormat, values: Any, xp: Any = np) -> Any:
    """Give the distance from each finite value to the next one of the format."""
    smallest_normal = 2.0**fmt.min_exponent
    exponent_field = xp.maximum(abs(values), smallest_normal).view(np.int64) & 0x7FF << 52
    return exponent_field.view(np.float64) * 2.0**-fmt.fraction_bits


@np.errstate(invalid="ignore")
def codes_of(fmt: Format, values: Reals, saturates: bool = True) -> Results:
    """Round to nearest. Infinities and NaNs stay what they are, if the format has them."""
    if isinstance(fmt, IntFormat):
        whole = np.rint(np.clip(values, fmt.lowest, fmt.highest)).astype(np.int64)
        return whole.astype(bits_type(fmt))
    limit = largest(fmt) if saturates or not fmt.infinity else 2.0 ** (fmt.max_exponent + 1)
    magnitudes = np.fmin(abs(values), limit)
    units = unit(fmt, magnitudes)
    binades = (units.view(np.int64) >> 52) - 1023 + fmt.fraction_bits - fmt.min_exponent
    codes = (binades << fmt.fraction_bits) + np.rint(magnitudes / units).astype(np.int64)
    if fmt.infinity:
        codes[np.isinf(values)] = fmt.infinity
        codes[np.isnan(values)] = fmt.infinity | fmt.quiet_bit
    codes += ((values < 0) & (codes > 0)) * fmt.sign_bit
    return np.asarray(codes.astype(bits_type(fmt)))


@np.errstate(all="ignore")
def rounded_to(fmt: FloatFormat, values: Reals) -> Reals:
    """Round to the nearest value of a format that has infinities."""
    units = unit(fmt, np.fmin(abs(values), largest(fmt)))
    found = np.rint(values / units) * units
    return np.asarray(np.where(abs(found) > largest(fmt), found * np.inf, found))


def is_within(ranges: RealRanges, values: Reals) -> Mask:
    return np.asarray(np.any([(low <= values) & (values <= high) for low, high in ranges], axis=0))
