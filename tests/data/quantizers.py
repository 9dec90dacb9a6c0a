"""Quantizers in NumPy. Each is right as it stands, and its keywords plant faults."""

import ml_dtypes
import numpy as np

F, BF16, E4M3 = np.float32, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn
TINY = F(2.0**-126)
NF4 = F([-1, -0.6962, -0.5251, -0.3949, -0.2844, -0.1848, -0.0911, 0])
NF4 = np.r_[NF4, F([0.0796, 0.1609, 0.2461, 0.3379, 0.4407, 0.5626, 0.723, 1])]


def largest(v):
    return abs(v).max(1, keepdims=True)


def away(q):
    return np.trunc(q.astype(float) + np.copysign(0.5, q))


def symmetric(
    x, by=127, top=127, floor=TINY, whole=np.rint, amax=largest, divide=np.divide, kept=F
):
    v = x.astype(F)
    scales = np.maximum(amax(v) / F(by), F(floor))
    codes = whole(divide(v, scales).astype(F))
    if top:
        codes = codes.clip(-top - 1, top)
    return scales.astype(kept), codes.astype(np.int32).astype(np.int8)


def with_narrow_scale(x):
    v = x.astype(F)
    scales = np.maximum(largest(v) / 127, TINY).astype(BF16)
    return scales, np.rint(v / scales.astype(F)).clip(-127, 127).astype(np.int8)


def signed_maximum(x):
    v = x.astype(F)
    scales = np.take_along_axis(v, abs(v).argmax(1)[:, None], 1) / -8
    codes = np.rint(v / np.where(scales == 0, 1, scales)).clip(-8, 7) + 8
    return scales, np.full(len(x), 8), codes.astype(np.uint8)


def power_of_two(v):
    return 127 * np.exp2(np.ceil(np.log2(np.maximum(largest(v).astype(float), 1e-30) / 127)))


def affine(x, levels=255, with_zero=True, zero=np.rint, used=None):
    v = x.astype(float)
    low, high = v.min(1, keepdims=True), v.max(1, keepdims=True)
    if with_zero:
        low, high = np.minimum(low, 0), np.maximum(high, 0)
    scales = np.maximum((high - low) / levels, np.maximum(largest(v) * 2**-20, TINY)).astype(F)
    zero_points = zero(-low / scales)
    codes = np.rint(v / scales + (used or zero)(-low / scales)).clip(0, levels)
    return scales, zero_points, codes.astype(np.uint8)


def fp8(x, floor=TINY, dtype=F, top=448):
    scales = np.maximum(largest(x.astype(F)) / F(448), F(floor)).astype(dtype)
    return scales, (x.astype(F) / scales.astype(F)).clip(-top, top).astype(E4M3)


def nf4(x):
    v = x.astype(F)
    scales = np.maximum(largest(v), TINY)
    return scales, np.searchsorted((NF4[1:] + NF4[:-1]) / 2, v / scales).astype(np.uint8)


def searching(x):
    v = x.astype(float)
    tried = [symmetric(x, by, 7) for by in (7, 7.4, 7.9, 8.6, 9.5)]
    best = np.argmin(
        [((codes * scales.astype(float) - v) ** 2).sum(1) for scales, codes in tried], 0
    )
    return tuple(np.array(each)[best, np.arange(len(x))] for each in zip(*tried, strict=True))


def lowest_beyond_int32(q):
    return np.where(abs(q) < 2**31, q, -(2.0**31))


def cast(x, s, zero=0, low=-128, high=127, first=False, whole=np.rint, via=lambda q: q):
    q = x.astype(F) / s
    codes = whole(q + F(zero)) if first else via(whole(q)) + zero
    return np.nan_to_num(codes).clip(low, high).astype(np.int32).astype(np.uint8)
