"""No freedom that a claim leaves is so wide that wrong code fits through it."""

import pytest
from helpers import DATA, causes

import halfcheck

pytestmark = pytest.mark.long


def audit(op, expression, **options):
    target, bind = DATA / "loopholes.py", {op: expression}
    report = halfcheck.audit(target, bind=bind, depth="quick", **options)
    assert report.exit_code != 2, report.verdict
    return report.results[0]


@pytest.mark.parametrize("decoded", [False, True])
@pytest.mark.parametrize(
    ("scale", "status"),
    [
        ("r", "pass"),
        ("np.maximum(r, 2.0**-9)", "pass"),
        ("np.maximum(r, 2.0**-6)", "pass"),
        ("np.where(r <= 2.0**-10, 0.125, r)", "pass"),
        ("np.where(r < 2.0**-6, 0, r)", "fail"),
        ("np.where(r < 2.0**-9, 0, r)", "fail"),
        ("np.where(r < 2.0**-6, 1, r)", "fail"),
        ("np.where(r < 2.0**-6, 2.0**-9, r)", "fail"),
    ],
)
def test_small_nvfp4_blocks_keep_their_values(scale, status, decoded):
    assert audit("f32_to_nvfp4", f"nvfp4(x, lambda r: {scale}, {decoded})").status == status


@pytest.mark.parametrize(
    ("scale", "status"),
    [
        ("r * 6 * np.float32(1 / 6)", "pass"),
        ("rounded_up(r, False)", "pass"),
        ("rounded_up(r, True)", "fail"),
        ("np.nextafter(r, np.float32(9999))", "fail"),
        ("np.nextafter(r, np.float32(0))", "fail"),
    ],
)
def test_an_nvfp4_scale_that_is_exact_or_a_tie_has_no_slack(scale, status):
    assert audit("f32_to_nvfp4", f"nvfp4(x, lambda r: {scale})").status == status


@pytest.mark.parametrize(
    ("maximum", "claim", "found"),
    [
        ("fmax", "propagate", set()),
        ("fmax", "scale", {"nan-becomes-number"}),
        ("maximum", "scale", set()),
    ],
)
def test_a_claim_can_demand_the_nan_scale(maximum, claim, found):
    assert causes(audit("f32_to_mxfp8e4m3", f"mxfp8(x, np.{maximum})", block_nan=claim)) == found


@pytest.mark.parametrize(
    ("beyond", "status"), [("np.inf", "pass"), (65504, "pass"), (0, "fail"), ("-np.inf", "fail")]
)
def test_a_decoded_value_beyond_the_format_saturates_or_is_infinite(beyond, status):
    assert audit("mxfp4_to_f16", f"decoded_to_half(scales, codes, {beyond})").status == status


@pytest.mark.parametrize(
    ("low", "status"),
    [
        ("0", "pass"),
        ("x > 2.0**-127", "pass"),
        ("x >= 1.5 * 2.0**-127", "pass"),
        ("np.where(x < 2.0**-127, 255, 0)", "fail"),
        ("np.where(x > 2.0**-127, 254, 0)", "fail"),
    ],
)
def test_a_tiny_value_becomes_one_of_the_two_smallest_scales(low, status):
    assert audit("f32_to_e8m0", f"e8m0(x, lambda x: {low})").status == status


@pytest.mark.parametrize(
    ("dense", "accumulator", "claim", "status"),
    [
        ("s", "np.float32", None, "pass"),
        ("s", "ml_dtypes.bfloat16", None, "fail"),
        ("s", "ml_dtypes.bfloat16", "bf16", "pass"),
        ("s / 2", "ml_dtypes.bfloat16", "bf16", "fail"),
    ],
)
def test_a_long_dot_product_is_held_to_exact_sums(dense, accumulator, claim, status):
    expression = f"dot(a, b, c, lambda s: {dense}, {accumulator})"
    found = audit("bf16_dot_bf16", expression, length=96, accumulator=claim)
    assert found.status == status
    if claim and status == "pass":
        assert found.checked < 1 << 20  # Its dense random cases would allow any result.


def test_a_binding_that_leaves_out_the_tensor_scale_gets_no_verdict():
    bind = {"f32_to_nvfp4": "nvfp4(x, lambda r: r)"}
    report = halfcheck.audit(DATA / "loopholes.py", bind=bind, depth="quick", tensor_scale=0.003)
    assert report.exit_code == 2 and "tensor scale of 1" in report.verdict
