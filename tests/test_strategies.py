"""The public Hypothesis strategies give valid cases, and the ones that find faults."""

from collections.abc import Callable

import ml_dtypes
import numpy as np
import pytest
from helpers import NARROW_TYPES
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

from halfcheck import HalfcheckError, expected
from halfcheck.strategies import divisor_pairs, hard_floats, hard_halves

SEEDED = settings(derandomize=True, database=None, max_examples=30)
SEARCH = settings(SEEDED, max_examples=2000, phases=[Phase.generate])


@pytest.mark.parametrize("fmt", NARROW_TYPES)
def test_floats_are_plain_ints_that_fit(fmt: str) -> None:
    bits = ml_dtypes.finfo(NARROW_TYPES[fmt]).bits

    @SEEDED
    @given(hard_halves(fmt), hard_floats(fmt))
    def check(narrow: int, wide: int) -> None:
        assert type(narrow) is type(wide) is int
        assert 0 <= narrow < 2**bits and 0 <= wide < 2**32

    check()


@pytest.mark.parametrize("fmt", ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"])
def test_every_pair_has_a_quotient(fmt: str) -> None:
    @SEEDED
    @given(divisor_pairs(fmt))
    def check(pair: tuple[int, int]) -> None:
        assert expected(f"{fmt}_div", *pair) is not None

    check()


def test_the_most_negative_value_is_never_divided_by_minus_one() -> None:
    seen = set()

    @settings(SEEDED, max_examples=1500)
    @given(divisor_pairs("i8"))
    def collect(pair: tuple[int, int]) -> None:
        seen.add(pair)

    collect()
    assert any(d == 0xFF for _, d in seen) and any(n == 0x80 for n, _ in seen)
    assert (0x80, 0xFF) not in seen


def is_a_tie(code: int) -> bool:
    return expected("f32_to_f16", code) != expected("f32_to_f16", code, rounding="nearest-away")


def is_subnormal_in_half(code: int) -> bool:
    return 2**-24 < abs(np.uint32(code).view(np.float32)) < 2**-14


def is_a_nan_with_a_low_payload(code: int) -> bool:
    return code & 0x7FFFFFFF > 0x7F800000 and not code & 0x7FE000


def overflows_the_sum(pair: tuple[int, int]) -> bool:
    n, d = pair
    bits = (d - 1).bit_length()
    multiplier = (2 ** (32 + bits) - 1) // d + 1 - 2**32
    wrapped_sum = ((multiplier * n >> 32) + n) % 2**32
    return wrapped_sum >> bits != n // d and d < 4096


@pytest.mark.parametrize(
    ("strategy", "wanted"),
    [
        pytest.param(hard_halves, lambda x: x == 0x8000, id="minus zero"),
        pytest.param(hard_halves, lambda x: x & 0x7FFF == 0x7C00, id="infinity"),
        pytest.param(hard_halves, lambda x: 0x7C00 < x & 0x7FFF < 0x7E00, id="signalling"),
        pytest.param(hard_floats, is_a_tie, id="tie"),
        pytest.param(hard_floats, is_subnormal_in_half, id="subnormal result"),
        pytest.param(hard_floats, is_a_nan_with_a_low_payload, id="low payload"),
        pytest.param(divisor_pairs, overflows_the_sum, id="sum overflows"),
        pytest.param(divisor_pairs, lambda p: p[0] > p[1] > 99 and (p[0] + 1) % p[1] == 0, id="r"),
    ],
)
def test_a_short_search_finds(strategy: Callable[[], st.SearchStrategy], wanted: Callable) -> None:
    assert wanted(find(strategy(), wanted, settings=SEARCH))


@pytest.mark.parametrize("strategy", [hard_halves, hard_floats, divisor_pairs])
def test_an_unknown_format_is_refused(strategy: Callable[[str], object]) -> None:
    with pytest.raises(HalfcheckError, match="f17"):
        strategy("f17")


def test_divisors_need_an_integer_format() -> None:
    with pytest.raises(ValueError, match="not an integer format"):
        divisor_pairs("f16")
