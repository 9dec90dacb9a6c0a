"""The edge cases of a quantizer, and its sweeps at each depth."""

from functools import cache

import numpy as np

from halfcheck._core.arrays import Cases, Words, is_within, pack, unpack
from halfcheck._core.claim_values import spelled
from halfcheck._core.claims import Claim
from halfcheck._core.formats import F32, FloatFormat
from halfcheck._core.inputs import Depth
from halfcheck._core.ops import Op
from halfcheck._core.random import Strata, distinct, random_at, random_words, spread
from halfcheck._errors import HalfcheckError
from halfcheck._operations.arithmetic.cases import Reals, boundaries, nearest, reals
from halfcheck._operations.floats.cases import beside
from halfcheck._operations.floats.within import Codes, claimed_codes
from halfcheck._operations.quantize.blocks.sweeps import Maxima, Pairs, probes, signed_maxima
from halfcheck._operations.quantize.formats import BlockFormat, block_of
from halfcheck._operations.quantize.scaling import tensor_scale_bits
from halfcheck._oracle.cases.parts import Part, Scatter
from halfcheck._oracle.cases.sweeps import Coverage

_NEAR_A_STEP = np.array([0, 1, 2, 4, 8, 16, 64, 1 << 10, 1 << 16], np.uint64)
_NEAR_A_TIE = np.array([0, 1, 2, 12, 1 << 8, 1 << 14], np.uint64)
WINDOW = 512  # The default depth sweeps this many maxima on each side of a step.
_HARD = "every step of every rule, rounding boundaries, special values"


def source_of(op: Op) -> FloatFormat:
    assert isinstance(op.source, FloatFormat)
    return op.source


def claimed_maxima(op: Op, claim: Claim) -> Codes | None:
    """Return the block maxima that --x-range claims. It bounds the largest magnitude."""
    if not (codes := claimed_codes(op, claim)):
        return None
    if not (maxima := [each for each in codes if each[0] < op.source.sign_bit]):
        assert claim.x_range
        raise HalfcheckError(
            f"for {op.name}, --x-range bounds each block's largest magnitude, and "
            f"{spelled(claim.x_range)} holds none"
        )
    return maxima


def tensor_scale(op: Op, claim: Claim) -> float:
    bits = F32.one if block_of(op).is_mx else tensor_scale_bits(claim)
    return float(np.uint32(bits).view(np.float32))


@cache
def element_boundaries(block: BlockFormat) -> Reals:
    """Return every magnitude of an element and every midpoint."""
    fmt = block.element
    return boundaries(fmt) if isinstance(fmt, FloatFormat) else np.arange(257) / 128


def _finite(op: Op, values: Reals) -> Words:
    codes = distinct(nearest(op.source, np.ascontiguousarray(values).ravel()))
    return codes[codes <= source_of(op).max_finite]


def steps(op: Op, tensor: float) -> Words:
    """Return the maxima at which the scale of any rule changes."""
    block = block_of(op)
    if not block.is_mx:
        return _finite(op, boundaries(block.scale) * float(block.largest) * tensor)
    thresholds = (
        1,
        float(block.largest) / 2**block.max_exponent,
        2 - 0.5 ** (block.fraction_bits + 1),
    )
    return _finite(op, np.outer(np.ldexp(1.0, np.arange(-149, 128)), thresholds))


def unusual_maxima(op: Op, tensor: float) -> dict[str, int]:
    """Return the maxima whose blocks a report shows, whether or not they are right."""
    block, source = block_of(op), source_of(op)
    tiny = 2.0 ** (block.max_exponent - 128) if block.is_mx else tensor / 256
    infinity = source.max_finite + 1
    return {
        "NaN": infinity | source.quiet_bit,
        "infinite": infinity,
        "all zero": 0,
        "tiny": int(np.clip(nearest(source, np.array([tiny]))[0], 1, source.max_finite)),
        "huge": source.max_finite,
    }


def edge_cases(op: Op, tensor: float, seed: int, claimed: Codes | None = None) -> Cases:
    source = source_of(op)
    unusual = np.array(list(unusual_maxima(op, tensor).values()), np.uint64)
    if source.bits == 16:
        maxima: Words = np.arange(source.max_finite + 1, dtype=np.uint64)
    else:
        at, powers = steps(op, tensor), _finite(op, np.ldexp(1.0, np.arange(-149, 128)))
        between = _finite(op, np.outer([0.25, 1, 2, 64], 1 + np.arange(64) / 64) * tensor)
        around = at + _NEAR_A_STEP[:, None], at - _NEAR_A_STEP[:, None]
        maxima = distinct(*around, powers, between, unusual, unusual[-1:] - _NEAR_A_STEP)
        maxima = maxima[maxima <= source.max_finite]
    built: list[list[Words]] = [[maxima, maxima], [maxima, probes(op, maxima)]]
    built += [list(drawn(op, seed, spread(1, source.max_finite, 256).values(seed)))]
    built += _at_boundaries(op, tensor, seed, claimed or [])
    in_each_lane = unusual[0] + np.arange(1, block_of(op).size + 1, dtype=np.uint64)
    built.append([in_each_lane, signed_maxima(op, in_each_lane)])
    specials = np.array([*unusual[:2], source.max_finite + 2, source.sign_bit - 1], np.uint64)
    for amax in (*specials, *unusual[2:]):
        others = [0, source.one, amax]
        if amax in specials[2:]:
            others.append(unusual[1])
        x = np.array(others, np.uint64)
        built.append([np.array([amax]), np.concatenate([x, x | source.sign_bit])])
    cases = unpack(op, distinct(*(pack(op, operands) for operands in built)))
    return cases[:, cases[1] % source.sign_bit <= cases[0]]


def _within(op: Op, tensor: float, claimed: Codes) -> list[tuple[float, float]]:
    """Return the top and the middle of each claimed range, each with its likely scales."""
    block, found = block_of(op), []
    ends = [(low, min(high, source_of(op).max_finite)) for low, high in claimed]
    codes = [code for low, high in ends for code in (high, (low + high) // 2) if 0 < code >= low]
    for amax in reals(op.source, np.array(codes, np.uint64)).tolist():
        if block.is_mx:
            found.append((amax, 2.0 ** max(np.frexp(amax)[1] - 1 - block.max_exponent, -127)))
            continue
        scales = boundaries(block.scale)[2:-1:2] * tensor
        at = int(np.searchsorted(scales, amax / 6))
        found += [(amax, scale) for scale in scales[max(at - 1, 0) : at + 1].tolist()]
    return found


def _at_boundaries(op: Op, tensor: float, seed: int, claimed: Codes) -> list[list[Words]]:
    """Make elements on and beside each boundary, under each scale that a maximum may get."""
    block, source, built = block_of(op), source_of(op), []
    edges = element_boundaries(block)
    if block.is_mx:
        top = block.max_exponent
        exponents = [top, 0, -3, 9, *range(top - 129, top - 124), -126, 126, 127]
        exponents += [source.min_exponent, source.min_exponent - 3, source.max_exponent]
        rich = [
            (np.ldexp(m, e), 2.0 ** max(e - top, -127)) for e in exponents for m in (1.25, 1.99)
        ]
        rich += [(np.ldexp(2 - 2.0**-source.fraction_bits, top), 1.0)]
        edges = np.unique(np.concatenate([edges, 2 * edges]))
    else:
        scales = reals(block.scale, np.arange(1, block.scale.max_finite + 1, dtype=np.uint64))
        rich = [(6 * s * tensor, s * tensor) for s in scales.tolist()]
        rich += [(m * tensor, tensor) for m in (5.9, 6.3)] + [(6e3 * tensor, 448 * tensor)]
    for i, (amax, scale) in enumerate(rich + _within(op, tensor, claimed)):
        x = nearest(source, np.concatenate([edges * scale, amax * 2.0 ** -np.arange(0, 280, 9)]))
        is_close = block.is_mx or source.bits == 16
        offsets = _NEAR_A_TIE[: 2 if is_close else None, None]
        chance = random_words(seed, 3 + i, 4 * len(x))
        strays = np.tile(x, 4) ^ np.uint64(1) << chance % source.fraction_bits
        arrays = [x + offsets, x - offsets]
        if not 4 <= i < len(rich):
            arrays.append(strays)
        near: Words = distinct(*arrays) & source.sign_bit - 1
        for each in _finite(op, np.array([amax]))[:, None]:
            near = distinct(near, beside(source, each))
            built.append([each, np.concatenate([near, near | source.sign_bit])])
    return built


def drawn(op: Op, seed: int, maxima: Words) -> Cases:
    """Draw a block of random elements for each maximum, from all binades that matter in it."""
    block, source = block_of(op), source_of(op)
    maxima = maxima.repeat(block.size - 1)
    chance = random_at(
        seed, maxima << 5 | np.arange(len(maxima), dtype=np.uint64) % (block.size - 1)
    )
    reach = (block.max_exponent - block.unit_exponent + 3) << source.fraction_bits
    x = maxima - (chance >> 1) % np.minimum(maxima + 1, np.uint64(reach))
    return np.stack([maxima, x | (chance & 1) * np.uint64(source.sign_bit)])


def coverage(op: Op, claim: Claim, depth: Depth, slow: bool) -> Coverage:
    source, claimed = source_of(op), claimed_maxima(op, claim)
    if depth == "quick":
        return Coverage((), f"a sample: {_HARD} and random blocks")
    ranges = claimed or [(0, source.sign_bit - 1)]
    finite = [
        (low, min(high, source.max_finite)) for low, high in ranges if low <= source.max_finite
    ]
    if source.bits == 16 and depth == "full":
        rows = [Strata(low, high - low + 1) for low, high in finite]
        count = sum((high + 1) * (high + 2) - low * (low + 1) for low, high in finite)
        words = (
            f"all {count:,} pairs of a {'claimed' if claimed else 'finite'} maximum and an element"
        )
        return Coverage(tuple(map(Pairs.of, rows)), f"{words}; of whole blocks, a sample")
    if source.bits == 16:
        rows = [spread(low, high, (32 if slow else 256) // len(finite)) for low, high in finite]
        words = f"every element under {sum(each.count for each in rows):,} of them"
        return Coverage(tuple(map(Pairs.of, rows)), f"a sample: every maximum, and {words}")
    count, each = 1 << 16, block_of(op).size - 1
    parts: list[Part] = [Scatter(spread(*ends, count // len(finite)), each) for ends in finite]
    if depth == "full":
        swept = Maxima(None, tuple((low, high - low + 1) for low, high in ranges))
        values = "claimed values" if claimed else "values"
        words = f"all {swept.row_length:,} {values} of the maximum"
        words += ", its position and sign taking turns; of the other elements, a sample"
        return Coverage((swept, *parts), words)
    at = steps(op, tensor_scale(op, claim)).astype(np.int64)
    near = distinct(at[:, None] + np.arange(-WINDOW, WINDOW))
    near = near[near >= 0].astype(np.uint64)
    near = near[is_within(near, ranges)]
    runs = np.split(near, np.flatnonzero(np.diff(near) > 1) + 1)
    parts += [Maxima(None, tuple((int(run[0]), len(run)) for run in runs))] if len(near) else []
    words = f"{WINDOW} maxima on each side of {_HARD} and random blocks"
    return Coverage(tuple(parts), f"a sample: {words}")
