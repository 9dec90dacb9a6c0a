"""Part of a made-up project. Importing it would read a file."""

import math
import sys
from pathlib import Path


def read_half(data, offset):
    bits = data[offset] << 8 | data[offset + 1]
    exponent, fraction = bits >> 10 & 31, bits & 0x3FF
    if exponent == 31:
        size = math.nan if fraction else math.inf
    else:
        size = math.ldexp(fraction + 1024, exponent - 25) if exponent else math.ldexp(fraction, -24)
    return -size if bits & 0x8000 else size


samples = Path(sys.argv[1]).read_bytes()
print(*(read_half(samples, offset) for offset in range(0, len(samples), 2)))
