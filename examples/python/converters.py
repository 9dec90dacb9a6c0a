"""float32 to bfloat16 on arrays, and half to float32 one value at a time."""

import struct

import numpy as np


def to_bfloat16(x):
    bits = x.view(np.uint32)
    rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return np.where(np.isnan(x), bits >> 16 | 0x40, rounded).astype(np.uint16)


def half_to_float(bits):
    return struct.unpack("<e", bits.to_bytes(2, "little"))[0]
