"""A user's own tests: one line each, failing with the diagnosis."""

from converters import half_to_float, to_bfloat16

import halfcheck


def test_to_bfloat16():
    halfcheck.assert_conforms(to_bfloat16, op="f32_to_bf16", depth="quick")


def test_half_to_float():
    halfcheck.assert_conforms(half_to_float, op="f16_to_f32", scalar=True)
