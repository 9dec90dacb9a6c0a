"""The divisors at which fast division goes wrong, in named families."""

from itertools import combinations
from math import prod

import numpy as np

from halfcheck._core.arrays import Cases, Words
from halfcheck._core.claims import pattern_ranges
from halfcheck._core.formats import IntFormat
from halfcheck._core.random import Strata, spread

# These are the prime factors of 2^w - 1 and of 2^w + 1.
_FACTORS = {
    8: ([3, 5, 17], [257]),
    16: ([3, 5, 17, 257], [65537]),
    32: ([3, 5, 17, 257, 65537], [641, 6700417]),
    64: ([3, 5, 17, 257, 641, 65537, 6700417], [274177, 67280421310721]),
}
# These are the factors of 2^(w-1) - 1 and 2^(w-1) + 1, where a signed scheme's bound on n is exact.
_SIGNED_FACTORS = {
    16: ([7, 31, 151], [3, 3, 11, 331]),
    32: ([2147483647], [3, 715827883]),
    64: ([7, 7, 73, 127, 337, 92737, 649657], [3, 3, 3, 19, 43, 5419, 77158673929]),
}


def _products(factorings: tuple[list[int], ...]) -> list[int]:
    return [
        prod(chosen)
        for primes in factorings
        for count in range(1, len(primes) + 1)
        for chosen in combinations(primes, count)
    ]


def families(fmt: IntFormat) -> dict[str, list[int]]:
    """Return the magnitudes in each family of divisors. Some may lie beyond the format."""
    powers = [1 << k for k in range(fmt.bits + 1)]
    return {
        "small": list(range(4097)),
        "powers of two and their neighbours": [p + step for p in powers for step in range(-4, 5)],
        "powers of ten": [10**k for k in range(20)],
        f"factors of 2^{fmt.bits} - 1 and 2^{fmt.bits} + 1": _products(_FACTORS[fmt.bits]),
        "top of the range": [fmt.highest + 1 - below for below in range(1025)],
    }


def family_members(fmt: IntFormat, claimed: list[tuple[int, int]]) -> list[int]:
    """Return the claimed bit patterns among the families (both signs) and the claim's ends."""
    ends = {code for low, high in claimed for i in range(64) for code in (low + i, high - i)}
    magnitudes = [d for family in families(fmt).values() for d in family]
    return _claimed(_in_both_signs(fmt, magnitudes) | ends, claimed)


def signed_factors(fmt: IntFormat, claimed: list[tuple[int, int]]) -> list[int]:
    return _claimed(_in_both_signs(fmt, _products(_SIGNED_FACTORS[fmt.bits])), claimed)


def _in_both_signs(fmt: IntFormat, magnitudes: list[int]) -> set[int]:
    values = (sign * d for d in magnitudes for sign in (1, -1))
    return {value & fmt.mask for value in values if fmt.lowest <= value <= fmt.highest}


def _claimed(codes: set[int], claimed: list[tuple[int, int]]) -> list[int]:
    return [code for code in codes if any(low <= code <= high for low, high in claimed)]


def around_32_bits(fmt: IntFormat, divisors: Words) -> Cases:
    """Make cases around 2^31 and 2^32, where 64-bit code often leaves a fast path."""
    size = np.where((divisors >= fmt.sign_bit) & fmt.signed, 0 - divisors, divisors)
    rows = []
    for edge in (1 << 31, 1 << 32):
        multiple = np.maximum((edge - 1) // size * size, 1)
        rows += [multiple, multiple - 1, *(np.full_like(size, edge + i) for i in (-1, 0, 1))]
    numerators = np.concatenate(rows + [0 - row for row in rows if fmt.signed])
    return np.stack([np.resize(divisors, len(numerators)), numerators])


def sample(fmt: IntFormat, claimed: list[tuple[int, int]], dense: int, count: int) -> list[Strata]:
    """Choose every |d| up to 2^dense, and at least `count` more from the octaves above."""

    def within(low: int, high: int) -> list[tuple[int, int]]:
        return [
            (max(first, start), min(last, stop))
            for first, last in pattern_ranges(fmt, [(max(low, fmt.lowest), min(high, fmt.highest))])
            for start, stop in claimed
            if max(first, start) <= min(last, stop)
        ]

    octaves = [
        piece
        for k in range(dense, fmt.bits)
        for piece in within(2**k + 1, 2 ** (k + 1)) + within(-(2 ** (k + 1)), -(2**k) - 1)
    ]
    strata = [Strata(first, last - first + 1) for first, last in within(-(2**dense), 2**dense)]
    return strata + [spread(first, last, -(-count // len(octaves))) for first, last in octaves]
