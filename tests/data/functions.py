"""Functions and stochastic rounders with planted faults, on raw bits."""

import gfloat
import numpy as np
from gfloat.formats import format_info_bfloat16, format_info_ocp_e4m3

FORMATS = {"bf16": format_info_bfloat16, "e4m3fn": format_info_ocp_e4m3}


def wide(x):
    return x.view(np.float16).astype(np.float64)


def half(y):
    return y.astype(np.float16).view(np.uint16)


def exp(x):
    return half(np.exp(wide(x)))


def tanh_overflows(x):
    grown = np.expm1(2 * wide(x))
    return half(grown / (grown + 2))


def flushed(y):
    return np.where(y & 0x7C00, y, y & 0x8000).astype(np.uint16)


def noise(x, bits=16):
    return np.random.default_rng().integers(1 << bits, size=x.shape, dtype=np.uint32)


def add_noise(x, r):
    return np.where(np.isnan(x), 0x7FC0, (x.view(np.uint32) + r) >> 16).astype(np.uint16)


def without_carry(x, r, clamps=False):
    bits = x.view(np.uint32)
    fraction = (bits & 0x7FFFFF) + r
    fraction = np.minimum(fraction, 0x7FFFFF) if clamps else fraction & 0x7FFFFF
    return np.where(np.isnan(x), 0x7FC0, (bits & 0xFF800000 | fraction) >> 16).astype(np.uint16)


def by_gfloat(x, r, name, mode, bits):
    fmt, mode = FORMATS[name], gfloat.RoundMode[mode]
    draws = {"srbits": r.astype(np.int64), "srnumbits": bits}
    rounded = gfloat.round_ndarray(fmt, x.astype(np.float64), mode, sat=name != "bf16", **draws)
    return gfloat.encode_ndarray(fmt, rounded).astype(np.uint16 if name == "bf16" else np.uint8)
