"""The cases that --x-range leaves: those whose operands all lie in it, by value."""

import math
from bisect import bisect_left, bisect_right
from itertools import product

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Words, is_within, pack, unpack
from halfcheck._core.claim_values import spelled
from halfcheck._core.claims import Claim
from halfcheck._core.formats import FloatFormat
from halfcheck._core.inputs import EVERY_INPUT, Depth
from halfcheck._core.numbers import decode
from halfcheck._core.ops import Op
from halfcheck._core.random import distinct, random_words, spread
from halfcheck._errors import HalfcheckError
from halfcheck._oracle.cases.parts import Block, Scatter
from halfcheck._oracle.cases.rows import Spans
from halfcheck._oracle.cases.sweeps import Coverage, sample_of

Codes = list[tuple[int, int]]  # These are inclusive ranges of bit patterns, in ascending order.


def claimed_codes(op: Op, claim: Claim) -> Codes | None:
    """Return the bit patterns within --x-range, or None if the claim covers every input."""
    fmt = op.source
    if not claim.x_range or not isinstance(fmt, FloatFormat):
        return None

    def value(code: int) -> float:
        x = decode(fmt, code)
        return x.top / x.bottom if x.kind == "finite" else math.inf

    magnitudes, found = range((fmt.infinity or fmt.max_finite) + 1), []
    for low, high in claim.x_range:
        for sign, ends in ((0, (low, high)), (fmt.sign_bit, (-high, -low)))[: 1 + fmt.signed]:
            first = max(bisect_left(magnitudes, ends[0], key=value), int(fmt.is_nan(sign)))
            if first < (stop := bisect_right(magnitudes, ends[1], key=value)):
                found.append((sign + first, sign + stop - 1))
    if not found:
        raise HalfcheckError(f"--x-range {spelled(claim.x_range)} holds no value of {fmt.name}")
    return sorted(found)


def claimed_spans(op: Op, claim: Claim) -> Spans:
    codes = claimed_codes(op, claim) or [(0, op.source.mask)]
    return tuple((first, last - first + 1) for first, last in codes)


def size_of(codes: Codes) -> int:
    return sum(last - first + 1 for first, last in codes)


def holds(codes: Codes, cases: Cases) -> Mask:
    return np.asarray(np.all([is_within(row, codes) for row in cases], axis=0))


def restricted(op: Op, codes: Codes, packed: Words, seed: int, count: int) -> Words:
    """Keep the claimed cases of `packed`, and add the claim's ends and `count` random cases."""
    ends = {min(max(end + step, a), b) for a, b in codes for end in (a, b) for step in (-1, 0, 1)}
    corners = np.array(list(product(sorted(ends)[:32], repeat=op.arity)), np.uint64).T
    firsts, lasts = np.array(codes, np.uint64).T
    rows = []
    for stream in range(4, 4 + op.arity):
        chosen = random_words(seed, stream + 4, count) % len(codes)
        rows.append(
            firsts[chosen] + random_words(seed, stream, count) % (lasts - firsts + 1)[chosen]
        )
    return distinct(packed[holds(codes, unpack(op, packed))], pack(op, corners), pack(op, rows))


def coverage(op: Op, codes: Codes, depth: Depth, slow: bool) -> Coverage:
    spans = tuple((first, last - first + 1) for first, last in codes)
    sample, each = sample_of("boundaries, special values", slow), len(codes)
    if depth == "quick" or op.arity == 3 or (op.arity == 2 and op.input_bits != 32):
        return Coverage((), f"{sample}random cases")
    if op.arity == 2:
        count = 1 << 16 if depth == "full" else (32 if slow else 1024) // each
        rows = [spread(first, last, count) for first, last in codes]
        blocks, values = tuple(Block(own, spans) for own in rows), sum(own.count for own in rows)
        if values == size_of(codes):
            return Coverage(blocks, EVERY_INPUT, exhaustive=True)
        return Coverage(blocks, f"{sample}every b for {values:,} values of a")
    if op.input_bits == 32 and not slow:
        return Coverage((Block(None, spans),), EVERY_INPUT, exhaustive=True)
    count = 1 << (26 if depth == "full" else 19 if slow else 22)
    parts = tuple(Scatter(spread(first, last, count // each)) for first, last in codes)
    return Coverage(parts, f"{sample}random cases")
