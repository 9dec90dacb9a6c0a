"""Code that is wrong only where a rule leaves some freedom, and code that uses it rightly."""

import ml_dtypes
import numpy as np

E4M3, E2M1 = ml_dtypes.float8_e4m3fn, ml_dtypes.float4_e2m1fn


def nvfp4(x, scale_of, decoded=False):
    """`scale_of` takes amax / 6 to the scale, before that is rounded."""
    maxima = np.abs(np.nan_to_num(x)).max(1)
    scales = np.minimum(scale_of(maxima / np.float32(6)), 448).astype(np.float32).astype(E4M3)
    divisors = scales.astype(np.float32)[:, None]
    codes = np.nan_to_num(np.where(divisors > 0, x / divisors, 0)).clip(-6, 6).astype(E2M1)
    if decoded:
        return codes.astype(np.float32) * divisors
    return scales.view(np.uint8), codes.view(np.uint8)


def rounded_up(ratio, also_if_exact):
    scales = ratio.clip(2.0**-6, 448).astype(E4M3)
    values = scales.astype(np.float32)
    is_low = (values < ratio) | (also_if_exact & (values == ratio))
    return np.minimum(scales.view(np.uint8) + is_low, 126).astype(np.uint8).view(E4M3).astype("f4")


def mxfp8(x, maximum):
    amax = maximum.reduce(np.abs(x), 1)
    exponents = np.where(amax > 0, np.frexp(amax)[1] - 9, -127).clip(-127, 127)
    codes = np.ldexp(x.astype(np.float64), -exponents[:, None]).clip(-448, 448).astype("f4")
    scales = np.where(np.isfinite(amax), exponents + 127, 255).astype(np.uint8)
    return scales, codes.astype(E4M3).view(np.uint8)


def decoded_to_half(scales, codes, beyond):
    factors = scales.view(ml_dtypes.float8_e8m0fnu).astype(np.float64)[:, None]
    values = codes.view(E2M1).astype(np.float64) * factors
    return np.where(np.abs(values) > 65504, np.sign(values) * beyond, values).astype(np.float16)


def e8m0(x, low):
    """`low` gives the codes of the values below 2^-126."""
    codes = x.astype(ml_dtypes.float8_e8m0fnu).view(np.uint8)
    return np.where((x > 0) & (x < 2.0**-126), low(x), codes).astype(np.uint8)


def dot(a, b, c, dense, accumulator=np.float32):
    """`dense` changes the sums of the rows that hold no zero."""
    a, b, total = (each.view(ml_dtypes.bfloat16).astype(np.float64) for each in (a, b, c))
    for products in (a * b).T:
        total = (total + products).astype(accumulator).astype(np.float64)
    is_dense = ((a != 0) & (b != 0)).all(axis=1) & np.isfinite(total)
    return np.where(is_dense, dense(total), total).astype(ml_dtypes.bfloat16)
