"""The public Hypothesis strategies give valid cases, and the ones that find faults."""

from collections.abc import Callable

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

from halfcheck import expected
from halfcheck._core.formats import F16, F32, INTEGERS, NARROW, FloatFormat, IntFormat
from halfcheck._errors import HalfcheckError
from halfcheck._magic import Magic
from halfcheck.strategies import divisor_pairs, hard_floats, hard_halves

SEEDED = settings(derandomize=True, database=None, max_examples=30)
SEARCH = settings(SEEDED, max_examples=2000, phases=[Phase.generate])


@pytest.mark.parametrize("fmt", NARROW, ids=lambda fmt: fmt.name)
def test_floats_are_plain_ints_that_fit(fmt: FloatFormat) -> None:
    @SEEDED
    @given(hard_halves(fmt.name), hard_floats(fmt.name))
    def check(narrow: int, wide: int) -> None:
        assert type(narrow) is type(wide) is int
        assert 0 <= narrow <= fmt.mask and 0 <= wide <= F32.mask

    check()


@pytest.mark.parametrize("fmt", INTEGERS, ids=lambda fmt: fmt.name)
def test_every_pair_has_a_quotient(fmt: IntFormat) -> None:
    @SEEDED
    @given(divisor_pairs(fmt.name))
    def check(pair: tuple[int, int]) -> None:
        assert expected(f"{fmt.name}_div", *pair) is not None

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


def overflows_the_sum(pair: tuple[int, int]) -> bool:
    n, d = pair
    bits = (d - 1).bit_length()
    multiplier = (2 ** (32 + bits) - 1) // d + 1 - 2**32
    return Magic(32, multiplier, bits, "plain").quotient(n) != n // d and d < 4096


@pytest.mark.parametrize(
    ("strategy", "wanted"),
    [
        pytest.param(hard_halves, lambda x: x == 0x8000, id="minus zero"),
        pytest.param(hard_halves, lambda x: x & 0x7FFF == 0x7C00, id="infinity"),
        pytest.param(hard_halves, lambda x: F16.is_nan(x) and not x & 0x200, id="signalling"),
        pytest.param(hard_floats, is_a_tie, id="tie"),
        pytest.param(hard_floats, is_subnormal_in_half, id="subnormal result"),
        pytest.param(hard_floats, lambda x: F32.is_nan(x) and not x & 0x7FE000, id="low payload"),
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
