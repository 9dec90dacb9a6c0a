"""--overflow infinity and --integer-overflow."""

import numpy as np
import pytest
from helpers import causes
from helpers import halfcheck as command

import halfcheck


def truncate(x):
    nearest = x.astype("f2")
    return np.where(abs(nearest) > abs(x), np.nextafter(nearest, np.float16(0)), nearest)


def truncate_or_overflow(x):
    return np.where(abs(x) >= 65536, x.astype("f2"), truncate(x))


def clamp(x):
    return np.nan_to_num(x.view("f2").astype("f8"), nan=0).clip(-128, 127).astype("i1")


def indefinite(x):
    return np.where(abs(x.view("f2").astype("f8") + 0.5) < 128.5, clamp(x), -128).astype("i1")


def audit(function, op, **claim):
    return halfcheck.audit(function, op=op, depth="quick", jobs=1, **claim).results[0]


def test_a_truncating_converter_is_offered_the_claim_and_passes_with_it():
    found = audit(truncate_or_overflow, "f32_to_f16")
    assert found.passes_with == "--rounding toward-zero --overflow infinity"
    claim = {"rounding": "toward-zero", "overflow": "infinity"}
    assert audit(truncate_or_overflow, "f32_to_f16", **claim).status == "pass"
    assert causes(audit(truncate, "f32_to_f16", **claim)) == {"saturates"}


@pytest.mark.parametrize(
    ("op", "bits", "expected"),
    [
        ("f32_to_f16", 0x477FFFFF, 0x7BFF),
        ("f32_to_f16", 0xC7800000, 0xFC00),
        ("f32_to_e4m3fn", 0x43F00000, 0x7F),
        ("f32_to_e2m1", 0x43F00000, 0x7),
    ],
)
def test_overflow_whatever_the_rounding(op, bits, expected):
    assert halfcheck.expected(op, bits, rounding="toward-zero", overflow="infinity") == expected


@pytest.mark.parametrize(
    ("op", "bits", "expected"),
    [
        ("f16_to_i32", 0x7C00, 0x7FFFFFFF),
        ("f16_to_i64", 0xFC00, 1 << 63),
        ("f16_to_u64", 0x7C00, 2**64 - 1),
        ("f16_to_u8", 0xBC00, 0),
        ("f16_to_i8", 0xFE00, 0),
    ],
)
def test_a_saturating_cast_is_specified_everywhere(op, bits, expected):
    assert halfcheck.expected(op, bits) is None
    assert halfcheck.expected(op, bits, integer_overflow="saturate") == expected


def test_only_the_claim_holds_a_cast_to_saturation():
    assert audit(clamp, "f16_to_i8", integer_overflow="saturate").status == "pass"
    assert audit(indefinite, "f16_to_i8").status == "pass"
    found = audit(indefinite, "f16_to_i8", integer_overflow="saturate")
    assert causes(found) == {"does-not-saturate"}


@pytest.mark.long
def test_vectors_carry_the_claims(tmp_path):
    claims = ["--integer-overflow", "saturate", "--overflow", "infinity", "--rounding", "down"]
    ops = ["--op", "f16_to_i8", "--op", "f32_to_e5m2"]
    assert command("vectors", "generate", tmp_path, *ops, *claims).returncode == 0
    done = command("vectors", "verify", tmp_path)
    assert done.returncode == 0
    assert "--integer-overflow saturate" in done.stdout
    assert "unspecified" not in done.stdout
