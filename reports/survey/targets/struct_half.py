"""The binary16 format of CPython's struct module."""

import struct


def pack(x):
    try:
        return int.from_bytes(struct.pack("<e", x), "little")
    except OverflowError:
        # Documented. Standing for infinity, it passes only where the rounded value overflows.
        return 0xFC00 if x < 0 else 0x7C00


def unpack(bits):
    return struct.unpack("<e", bits.to_bytes(2, "little"))[0]
