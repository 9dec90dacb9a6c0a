"""How bad each fault is, where it lies, and which findings are one bug."""

import numpy as np
import pytest
from helpers import DATA, causes, finding, result

import halfcheck

pytestmark = pytest.mark.long


def audit(function, op="f32_to_f16", **claim):
    return halfcheck.audit(function, op=op, depth="quick", jobs=1, **claim)


def half(x):
    with np.errstate(over="ignore", invalid="ignore"):
        return x.astype("f2").view("u2")


def noise(x):
    return (x.view("u4") * np.uint32(0x9E3779B1) >> 16).astype("u2")


def truncate(x):
    return half(x) - (abs(half(x).view("f2")) > abs(x))


def carry_lost_and_tiny_values_truncated(x):
    is_normal = (abs(x) >= 2.0**-14) & (abs(x) < 65504)
    return np.where(is_normal, truncate(x) & 0xFC00 | half(x) & 0x3FF, half(x)) - (
        (abs(x) < 2.0**-14) & (half(x) != truncate(x))
    )


def two_noisy_stretches(x):
    slightly = (x >= 2) & (x < 4) & (noise(x) % 3 == 0)
    grossly = (abs(x) >= 1024) & (abs(x) < 2048)
    return np.where(grossly, noise(x) & 0x3FFF, np.where(slightly, truncate(x), half(x)))


def test_the_gross_bug_leads_with_an_everyday_input():
    report = audit(carry_lost_and_tiny_values_truncated)
    assert [(bug.cause, bug.harm) for bug in report.bugs] == [
        ("carry-lost", "gross"),
        ("rounds-toward-zero", "slight"),
    ]
    lost = finding(report.results[0], "carry-lost")
    assert lost.worst.inputs[0].startswith("0x3f") and lost.witness.inputs[0].startswith("0x38")
    assert report.bugs[lost.bug].cause == "carry-lost"


@pytest.mark.parametrize(
    ("function", "harm"),
    [
        (lambda x: np.where(x == 1 + 2.0**-11, 0x3C01, half(x)), "slight"),  # the other neighbour
        (lambda x: np.where(x == 1, 0x3C01, half(x)), "gross"),  # an exact value has no other
        (lambda x: np.where(x == 65520, 0x7BFF, half(x)), "gross"),  # finite, and should not be
        (lambda x: np.where(x == 1, 0x7E00, half(x)), "gross"),
    ],
)
def test_harm(function, harm):
    report = audit(lambda x: function(x).astype("u2"))
    assert [bug.harm for bug in report.bugs] == [harm]


def test_what_has_no_name_is_split_into_regions():
    found = audit(two_noisy_stretches).results[0]
    assert causes(found) == {"unexplained"}
    unexplained = finding(found, "unexplained")
    gross, slight = unexplained.regions
    assert (gross.harm, slight.harm) == ("gross", "slight")
    assert gross.where.startswith("|x| from 1024 to 204") and slight.where.startswith("x from 2.0")
    assert gross.count + slight.count == unexplained.count
    assert unexplained.worst == gross.worst


@pytest.mark.parametrize("mask", [0xFFFF, 0x7FFF, 0x3FF, 1])
def test_noise_gets_no_name_and_no_praise(mask):
    found = audit(lambda x: half(x) ^ noise(x) & mask).results[0]
    assert causes(found) == {"unexplained"}
    assert "ties to even" not in found.summary and found.passes_with is None


def test_ties_are_spoken_of_only_where_one_was_seen():
    assert "ties to even" in audit(half).results[0].summary
    no_tie = audit(half, x_range=(1.0001, 1.0002)).results[0]
    assert no_tie.status == "pass" and "ties to even" not in no_tie.summary


def test_advice_does_not_propose_the_claim_in_force():
    def flushes_some(x):
        return np.where(abs(x) < 2.0**-12, half(x) & 0x8000, half(x))

    found = audit(flushes_some, subnormals="flush").results[0]
    assert found.violations
    assert all("--subnormals flush" not in each.advice for each in found.violations)


def test_advice_does_not_propose_a_claim_that_only_a_stretch_follows():
    def saturates_some(x):
        return np.where((abs(x) >= 2**17) & (abs(x) < 2**30), half(x) - 1, half(x))

    assert "claim" not in finding(audit(saturates_some).results[0], "saturates").advice


def test_a_widening_is_not_said_to_overflow_and_no_infinity_is_made_up():
    def top_exponent_is_nan(x):
        exponent, fraction = (x >> 3 & 15).astype(int), x & 7
        size = np.where(exponent, (8 + fraction) * 2.0 ** (exponent - 10), fraction * 2.0**-9)
        return np.where(exponent == 15, 0x7E00, half(np.where(x >> 7, -size, size)))

    (found,) = audit(top_exponent_is_nan, "e4m3fn_to_f16").results[0].violations
    assert found.cause == "finite-becomes-special"
    assert found.detail.endswith("for magnitudes from 256 up")


def test_a_suggested_range_takes_in_negative_divisors_and_then_passes():
    bind = {"i32_div": "d == -1 ? n : n / d"}
    found = halfcheck.audit(DATA / "faults.h", bind=bind, depth="quick").results[0]
    ranges = [each.d for each in found.clean_ranges[-2:]]
    assert ranges == [(-(2**31), -2), (1, 2**31 - 1)]
    assert found.passes_with.count("--d-range") == 2
    assert halfcheck.audit(DATA / "faults.h", bind=bind, depth="quick", d_range=ranges).passed


OPS = ["f32_to_f16", "f16_to_f32", "f16_add", "f16_mul", "f16_lt", "f16_eq"]


def bugs_of(name, ops):
    report = halfcheck.audit(DATA / "layered.h", type=name, op=ops, depth="quick")
    return report, {(bug.cause, bug.origin): set(bug.ops) for bug in report.bugs}


def test_what_is_built_on_a_faulty_narrowing_belongs_to_its_bug():
    report, bugs = bugs_of("truncating", [*OPS, "f16_limits"])
    built_on = {"f32_to_f16", "f16_add", "f16_mul", "f16_limits"}
    assert bugs["rounds-toward-zero", "f32_to_f16"] == built_on
    assert bugs["compares-bits", "f16_eq"] == {"f16_eq"}
    (style,) = (f for f in result(report, "f16_limits").violations if f.detail == "round_style")
    assert report.bugs[style.bug].origin == "f32_to_f16"


def test_what_is_built_on_a_faulty_widening_belongs_to_its_bug():
    assert bugs_of("flushing", OPS)[1] == {
        ("flushes-subnormal-inputs", "f16_to_f32"): {"f16_to_f32", "f16_add", "f16_mul", "f16_lt"},
        ("compares-bits", "f16_eq"): {"f16_eq"},
    }


def test_a_fault_without_a_name_is_traced_to_its_conversion():
    def narrowed(x):
        right = f"to_half({x}, RIGHT)"
        return f"{right} ^ ({x} >= 2 && {x} < 4 ? {right} * 0x9e3779b1u >> 29 : 0)"

    bind = {"f32_to_f16": narrowed("x"), "f16_to_f32": "to_float(x, RIGHT)"}
    bind["f16_mul"] = narrowed("to_float(a, RIGHT) * to_float(b, RIGHT)")
    (bug,) = halfcheck.audit(DATA / "faults.h", bind=bind, depth="quick").bugs
    assert (bug.cause, bug.ops) == ("unexplained", ["f32_to_f16", "f16_roundtrip", "f16_mul"])


def test_a_fault_of_its_own_is_not_blamed_on_the_conversion():
    bind = {"f32_to_f16": "to_half(x, TRUNCATES)", "f16_to_f32": "to_float(x, RIGHT)"}
    bind["f16_mul"] = "to_half(to_float(a, RIGHT) * to_float(b, RIGHT), TIES_AWAY)"
    report = halfcheck.audit(DATA / "faults.h", bind=bind, depth="quick")
    assert sorted(bug.ops for bug in report.bugs) == [["f16_mul"], ["f32_to_f16"]]


SATURATE = {"overflow": "saturate"}
# A function of the third-party faults.h, its operation and claim, and all its causes.
REPORTED = [
    ("f16_tiny_shift_wraps", "f32_to_f16", {}, "shift-count-wraps sticky-bits-lost"),
    ("f16_nan_constant_typo", "f32_to_f16", {}, "nan-becomes-number"),
    ("e4m3fn_clamps_too_late", "f32_to_e4m3fn", SATURATE, "does-not-saturate"),
    (
        "e4m3fnuz_top_binade_saturates",
        "f32_to_e4m3fnuz",
        SATURATE,
        "saturates-early rounds-ties-away",
    ),
    ("bf16_flushes_low_normals", "f32_to_bf16", {}, "early-underflow"),
    (
        "f64_to_f16_three_faults",
        "f64_to_f16",
        {},
        "double-rounding sticky-bits-lost subnormal-miswritten",
    ),
    ("f16_subnormal_fraction_halved", "f16_to_f32", {}, "bits-misplaced"),
    ("f16_subnormal_sign_dropped", "f16_to_f32", {}, "wrong-sign"),
    ("bf16_isinf_true_for_nan", "bf16_isinf", {}, "misclassifies"),
    ("i16_rem_by_mask", "i16_rem", {}, "rounds-down"),
    ("i64_div_gate_one_bit_wide", "i64_div", {}, "multiplier-too-short"),
    ("u64_div_mulhi_unmasked", "u64_div", {}, "unexplained"),
    ("f16_last_bit_cleared", "f32_to_f16", {}, "bits-stuck"),
    ("bf16_zero_at_O0", "f32_to_bf16", {"cflags": "-O0"}, "constant-result"),
    (
        "bf16_add_7fff_no_nan_test",
        "f32_to_bf16",
        {},
        "rounds-ties-toward-zero nan-becomes-infinity nan-becomes-number",
    ),
    ("f16_to_i32_unsaturated", "f16_to_i32", {"integer_overflow": "saturate"}, "does-not-saturate"),
]


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "op", "claim", "expected"), REPORTED, ids=[r[0] for r in REPORTED]
)
def test_faults_from_public_reports(shared, name, op, claim, expected):
    report = halfcheck.audit(shared / "cases" / "faults.h", bind={op: name}, depth="quick", **claim)
    assert causes(report.results[0]) == set(expected.split())
