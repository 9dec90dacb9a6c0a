"""The divisors at which fast division goes wrong, in named families."""

from itertools import combinations
from math import prod

from halfcheck._cases.random import Strata, spread
from halfcheck._claims import pattern_ranges
from halfcheck._formats import IntFormat

# The prime factors of 2^w - 1 and of 2^w + 1.
_FACTORS = {
    8: ([3, 5, 17], [257]),
    16: ([3, 5, 17, 257], [65537]),
    32: ([3, 5, 17, 257, 65537], [641, 6700417]),
    64: ([3, 5, 17, 257, 641, 65537, 6700417], [274177, 67280421310721]),
}


def families(fmt: IntFormat) -> dict[str, list[int]]:
    """Magnitudes, some of them perhaps beyond the format."""
    powers = [1 << k for k in range(fmt.bits + 1)]
    return {
        "small": list(range(4097)),
        "powers of two and their neighbours": [p + step for p in powers for step in range(-4, 5)],
        "powers of ten": [10**k for k in range(20)],
        f"factors of 2^{fmt.bits} - 1 and 2^{fmt.bits} + 1": [
            prod(chosen)
            for primes in _FACTORS[fmt.bits]
            for count in range(1, len(primes) + 1)
            for chosen in combinations(primes, count)
        ],
        "top of the range": [fmt.highest + 1 - below for below in range(1025)],
    }


def family_members(fmt: IntFormat, claimed: list[tuple[int, int]]) -> list[int]:
    """The families in both signs and the ends of the claim, as bit patterns within the claim."""
    values = {sign * d for family in families(fmt).values() for d in family for sign in (1, -1)}
    codes = {value & fmt.mask for value in values if fmt.lowest <= value <= fmt.highest}
    codes.update(code for low, high in claimed for i in range(64) for code in (low + i, high - i))
    return [code for code in codes if any(low <= code <= high for low, high in claimed)]


def sample(fmt: IntFormat, claimed: list[tuple[int, int]], dense: int, count: int) -> list[Strata]:
    """Every |d| up to 2^dense, and at least `count` more, shared among the octaves above."""

    def within(low: int, high: int) -> list[tuple[int, int]]:
        return [
            (max(first, start), min(last, stop))
            for first, last in pattern_ranges(fmt, max(low, fmt.lowest), min(high, fmt.highest))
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
