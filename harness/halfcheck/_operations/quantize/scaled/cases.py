"""The pairs of x and s whose quotients lie at rounding boundaries."""

import numpy as np

from halfcheck._core.arrays import Words, pack
from halfcheck._core.formats import F32, FloatFormat
from halfcheck._core.ops import Op
from halfcheck._core.random import distinct, random_words
from halfcheck._operations.arithmetic.cases import boundaries, nearest, reals
from halfcheck._operations.floats.cases import beside, special_values
from halfcheck._operations.quantize.scaled.reference import SCALES

_SOLVED = 1 << 12
# These offsets lie within a quotient's slack, and just beyond it for each narrower format.
_OFFSETS = np.array([0, 1, 2, 3, 12, 100, 1000, 10_000], np.uint64)


@np.errstate(all="ignore")
def boundary_cases(op: Op, seed: int, zero_point: int) -> Words:
    """Return packed pairs whose quotients lie at or near rounding boundaries."""
    source = op.source
    assert isinstance(source, FloatFormat)
    powers = np.ldexp(1.0, np.arange(-160, 130, 3))
    if isinstance(op.result, FloatFormat):
        edges = np.concatenate([boundaries(op.result), -boundaries(op.result)])
        ties = boundaries(op.result)[1::2]
    else:
        edges = np.arange(op.result.lowest - 2, op.result.highest + 2, 0.5) - zero_point
        ties, powers = np.unique(abs(edges[1::2])), np.concatenate([powers, -powers])

    exact = np.ldexp(1.0, np.array([0, -7, 5, -126, -120, 110, 126]))
    scales = np.concatenate([exact, [3, 0.1, 1.875, 0.0123, 1 / 448, 77.7]]).astype(np.float32)
    x = nearest(source, (np.concatenate([edges, powers])[:, None] * scales).ravel())
    s = np.resize(scales.view(np.uint32), len(x)).astype(np.uint64)
    strays = x ^ np.uint64(1) << random_words(seed, 1, len(x)) % source.fraction_bits
    built = [[s, beside(source, x)], [s, strays]]
    built.append(list(np.meshgrid(s[: len(scales)], special_values(source))))

    chance = random_words(seed, 2, _SOLVED)
    sizes = np.ldexp(1 + (chance >> 41) / 2**23, (chance % 24).astype(np.int64) - 12)
    x = nearest(source, np.where(chance >> 8 & 1, -sizes, sizes))
    solved = nearest(F32, np.abs(reals(source, x)) / ties[(chance >> 9) % len(ties)])
    built += [[solved + _OFFSETS[:, None], x], [solved - _OFFSETS[:, None], x]]
    return distinct(*(pack(op, operands) for operands in built))


def sampling_cuts(op: Op) -> list[int]:
    """Cut the packed cases so that scales below, within and above 2^-16..2^16 share equally."""
    scales = SCALES[0], F32.one - (16 << 23), F32.one + (16 << 23), SCALES[1]
    return [s << op.source.bits for s in scales]
