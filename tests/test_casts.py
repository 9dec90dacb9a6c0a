"""Casts between narrow floats, the scale formats, and --x-range."""

import math
from itertools import permutations

import ml_dtypes
import numpy as np
import pytest
from helpers import DATA, NARROW_TYPES, causes, result
from helpers import halfcheck as command

import halfcheck

pytestmark = pytest.mark.long


def dtype(name):
    return np.dtype(getattr(ml_dtypes, NARROW_TYPES[name], np.float16))


@pytest.mark.parametrize(("source", "target"), list(permutations(NARROW_TYPES, 2)))
def test_the_reference_agrees_with_ml_dtypes_by_way_of_float32(source, target):
    op, size = f"{source}_to_{target}", dtype(source).itemsize
    codes = np.arange(0, 2 ** ml_dtypes.finfo(dtype(source)).bits, 1 if size == 1 else 37)
    with np.errstate(all="ignore"):
        values = codes.astype(f"u{size}").view(dtype(source)).astype("f4")
        wanted = values.astype(dtype(target)).view(f"u{dtype(target).itemsize}")
    finite = np.isfinite(values) & np.isfinite(wanted.view(dtype(target)).astype("f4"))
    got = [halfcheck.expected(op, code) for code in codes[finite].tolist()]
    assert got == wanted[finite].tolist()


def bits(value):
    return int(np.float32(value).view("u4"))


def test_e8m0_holds_the_powers_of_two():
    for code in range(255):
        assert halfcheck.expected("e8m0_to_f32", code) == bits(math.ldexp(1, code - 127))
    assert math.isnan(np.uint32(halfcheck.expected("e8m0_to_f32", 255)).view("f4"))


@pytest.mark.parametrize(
    ("value", "rounding", "code"),
    [
        (1.49, "nearest-even", 127),
        (1.51, "nearest-even", 128),
        (1.01, "up", 128),
        (1.99, "toward-zero", 127),
    ],
)
def test_rounding_to_e8m0(value, rounding, code):
    assert halfcheck.expected("f32_to_e8m0", bits(value), rounding=rounding) == code


@pytest.mark.parametrize("op", ["f32_to_e8m0", "f32_to_ue4m3"])
def test_a_negative_scale_has_no_specified_result(op):
    for pattern in (bits(-1), bits(-0.0), 0xFFC00000):
        assert halfcheck.expected(op, pattern) is None


def test_ml_dtypes_scales_pass():
    bind = {
        "f32_to_e8m0": "x.astype(ml_dtypes.float8_e8m0fnu)",
        "e8m0_to_f32": "x.astype('f4')",
        "f32_to_ue4m3": "x.astype(ml_dtypes.float8_e4m3fn)",
    }
    halfcheck.assert_conforms("ml_dtypes", bind=bind, tensors="numpy", depth="quick", jobs=1)


def within(x_range, code="cut", op="f32_to_bf16", **options):
    report = halfcheck.audit(DATA / "arrays.h", bind={op: code}, x_range=x_range, jobs=1, **options)
    return result(report, op)


@pytest.mark.parametrize("code", ["cut", "all_truncate"])
def test_every_input_in_the_range_is_checked_and_no_other(code):
    found = within((1.001, 2), code)
    inputs = np.arange(bits(1.001), bits(2) + 1, dtype="u4")
    inputs = inputs[inputs.view("f4").astype("f8") >= 1.001]
    wrong = inputs.view("f4").astype(ml_dtypes.bfloat16).view("u2") != inputs >> 16
    assert (found.checked, found.wrong, found.exhaustive) == (len(inputs), wrong.sum(), True)


def test_a_fault_outside_the_range_is_none_and_one_at_its_end_is():
    code = "narrow(x) + (x >= 4)"
    assert within((3.5, 3.999), code).status == "pass"
    assert "outside-claim" in {each.cause for each in within((3.5, 3.999), code).findings}
    assert within((3.5, 4), code).wrong == 1


@pytest.mark.long
def test_a_range_holds_both_operands():
    code = "narrow(widen(a) + widen(b)) + (widen(a) > 2 || widen(b) < 1)"
    found = within((1, 2), code, "bf16_add", depth="full")
    assert (found.checked, causes(found)) == (129 * 129, set())


@pytest.mark.parametrize("text", ["2:1", "nan:1", "1", "1..2", "1.001:1.002"])
def test_a_range_without_a_value_is_refused(text):
    done = command("audit", DATA / "arrays.h", "--bind", "bf16_to_f32=widen", "--x-range", text)
    assert done.returncode == 2
    assert "range" in done.stdout + done.stderr


def test_a_glob_binds_all_that_it_matches():
    report = halfcheck.audit(DATA / "arrays.h", bind={"[ef]??*2_to_bf16": "x"}, depth="quick")
    assert {each.op for each in report.results} == {"e5m2_to_bf16", "e3m2_to_bf16"}
