"""What any right implementation does, asked of the backends without the oracle.

Each known violator fails on an explicit example, so no outcome depends on a random draw.
"""

import math
from collections.abc import Callable

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halfcheck._core.formats import F32, FloatFormat
from halfcheck._core.numbers import decode
from halfcheck._core.ops import Op
from halfcheck._targets.backend import Backend
from halfcheck.strategies import divisor_pairs, hard_floats, hard_halves

Call = Callable[..., int]
NARROWING = ("f32_to_*f16", "f32_to_e*")
WIDENING = ("*f16_to_f32", "e*_to_f32")


def on_the_host(*globs: str, violators: dict[str, str] | None = None) -> pytest.MarkDecorator:
    return pytest.mark.operations(*globs, violators=violators, host_only=True)


def holds(check: Callable[..., None], strategy: st.SearchStrategy, *examples: object) -> None:
    for example in examples:
        check(example)
    settings(max_examples=50)(given(strategy)(check))()


def value(fmt: FloatFormat, code: int) -> float:
    """Exact, since float64 holds every value of these formats."""
    x = decode(fmt, code)
    magnitude = math.nan if x.is_nan else math.inf if x.kind == "infinite" else x.top / x.bottom
    return -magnitude if x.negative else magnitude


def numbers(op: Op) -> st.SearchStrategy[int]:
    """Edge cases of a conversion, but for NaNs."""
    codes = hard_floats(op.result.name) if op.source == F32 else hard_halves(op.source.name)
    return codes.filter(lambda code: not op.source.is_nan(code))


@on_the_host(*NARROWING, *WIDENING)
def test_conversion_is_monotonic(backend: Backend, op: Op, call: Call) -> None:
    def converted(code: int) -> float:
        result = value(op.result, call(backend, op.name, code))
        overflowed = math.isnan(result) and op.result.infinity is None
        return math.copysign(math.inf, value(op.source, code)) if overflowed else result

    def check(pair: tuple[int, int]) -> None:
        # Neighbours too: a wrong step is rarely wider than one code.
        near = {(code + step) & op.source.mask for code in pair for step in (-1, 0, 1)}
        codes = [code for code in near if not op.source.is_nan(code)]
        results = [converted(code) for code in sorted(codes, key=lambda c: value(op.source, c))]
        assert all(map(float.__le__, results, results[1:]))

    holds(check, st.tuples(numbers(op), numbers(op)))


@on_the_host(*NARROWING, *WIDENING, violators={"cutlass-2017-f16_to_f32": "-0 becomes +0"})
def test_conversion_is_sign_symmetric(backend: Backend, op: Op, call: Call) -> None:
    def check(code: int) -> None:
        if op.source.is_nan(code ^ op.source.sign_bit):
            return  # the format has no -0
        result, mirrored = (call(backend, op.name, code ^ s) for s in (0, op.source.sign_bit))
        if op.result.is_nan(result):
            assert op.result.is_nan(mirrored)
        elif result == 0 and op.result.specials == "fnuz":
            assert mirrored == 0
        else:
            assert mirrored == result ^ op.result.sign_bit

    holds(check, numbers(op), 0)


@on_the_host(*NARROWING, violators={"fastdeploy-f32_to_f16": "it truncates"})
def test_narrowing_is_within_half_a_unit(backend: Backend, op: Op, call: Call) -> None:
    fmt = op.result

    def check(code: int) -> None:
        x = value(F32, code)
        exponent = max(math.frexp(x)[1] - 1, fmt.min_exponent) if x else fmt.min_exponent
        half_a_unit = math.ldexp(0.5, exponent - fmt.fraction_bits)
        assert abs(value(fmt, call(backend, op.name, code)) - x) <= half_a_unit

    largest, just_below_two = value(fmt, fmt.max_finite), 0x3FFFFFFF
    holds(check, numbers(op).filter(lambda c: abs(value(F32, c)) <= largest), just_below_two)


@on_the_host("*_roundtrip", violators={"cutlass-2017-f16_roundtrip": "-0 becomes +0"})
def test_the_round_trip_changes_no_number(backend: Backend, op: Op, call: Call) -> None:
    fmt = op.source

    def check(code: int) -> None:
        back = call(backend, op.name, code)
        assert fmt.is_nan(back) if fmt.is_nan(code) else back == code

    holds(check, hard_halves(fmt.name), fmt.sign_bit)


@on_the_host("u32_div", violators={"flashinfer-legacy-u32_div": "its sum overflows"})
def test_quotient_and_remainder_make_the_numerator(backend: Backend, op: Op, call: Call) -> None:
    def check(pair: tuple[int, int]) -> None:
        n, d = pair
        q, r = (call(backend, name, n, d) for name in ("u32_div", "u32_rem"))
        assert q * d + r == n
        assert r < d  # or r = n - q * d would pass with any q

    holds(check, divisor_pairs("u32"), (3_758_096_384, 7))
