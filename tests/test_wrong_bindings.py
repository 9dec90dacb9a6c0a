"""Code that is bound to something else than it computes gets no verdict, and the right form."""

import pytest

import halfcheck

pytestmark = pytest.mark.long

HEADER = """
#include <stdint.h>
static uint64_t magic_of(uint32_t d) { return UINT64_MAX / d + 1; }
static uint32_t by_wide_magic(uint32_t n, uint64_t m) { return (__uint128_t)m * n >> 64; }
static uint32_t by_magic(uint32_t n, uint32_t m) { return (uint64_t)m * n >> 32; }
static uint32_t with_shift(uint32_t n, uint32_t m, int s) { return by_magic(n, m) >> s; }
static uint32_t divisor_first(uint32_t d, uint32_t n) { return d ? n / d : 0; }
static uint32_t one_more(uint32_t n, uint32_t d) { return n / d + 1; }
static uint16_t to_brain(uint32_t bits) { return bits >> 16; }
union Float { uint32_t bits; float value; };
static uint32_t of_value(float x) { union Float f; f.value = x; return f.bits; }
static union Float as_union(uint16_t h) { union Float f = {(uint32_t)h << 16}; return f; }
"""


@pytest.fixture
def audit(tmp_path):
    (tmp_path / "code.h").write_text(HEADER)
    return lambda op, text, **options: halfcheck.audit(
        tmp_path / "code.h", bind={op: text}, depth="quick", **options
    )


@pytest.mark.parametrize(
    ("op", "text", "advice"),
    [
        ("u32_div", "by_wide_magic", "--setup"),
        ("u32_div", "by_magic(n, d)", "--setup"),
        ("u32_div", "with_shift", "--setup"),
        ("u32_div", "divisor_first", "divisor_first(d, n)"),
        ("f32_to_f16", "to_brain", "f32_to_bf16"),
        ("f32_to_bf16", "to_brain(of_value(x_bits))", "not x_bits"),
        ("f16_to_f32", "as_union", "bf16_to_f32"),
    ],
)
def test_it_gets_no_verdict(audit, op, text, advice):
    report = audit(op, text)
    assert report.exit_code == 2 and advice in report.verdict


def test_bound_as_advised_it_passes(audit):
    assert audit("u32_div", "by_wide_magic(n, p)", setup="magic_of(d)", d_range=(2, 2**32 - 1))
    assert audit("bf16_to_f32", "as_union")


def test_code_that_is_always_wrong_still_fails(audit):
    assert audit("u32_div", "one_more").exit_code == 1
    assert audit("u32_div", "by_wide_magic(n, p)", setup="d").exit_code == 1
