"""The count of disagreements at the default depth, where most of it is derived from tallies.

Both implementations err: alike in some regions of the inputs, and differently or alone in others.
Where they err alike, two wrong results make no disagreement.
"""

import pytest
from helpers import DATA, disagreement, result

import halfcheck
from halfcheck._build.platforms import native_flag

BINADE = 1 << 23  # float32 inputs of one sign and exponent


def audit(folder, op, implementations, cflags, **claim):
    config = "version = 1\n"
    for name, code in implementations.items():
        config += f"[[implementation]]\nname = '{name}'\nbind.{op} = '{code}'\n"
        config += f"target = '{DATA / 'causes' / 'regions.h'}'\ncflags = '{cflags}'\n"
    (folder / "halfcheck.toml").write_text(config)
    return halfcheck.audit(folder / "halfcheck.toml", jobs=2, **claim)


@pytest.mark.long
def test_two_faulty_converters(tmp_path):
    op = "f32_to_bf16"
    code = {"first": "first_bf16(x_bits)", "second": "second_bf16(x_bits)"}
    report = audit(tmp_path, op, code, f"-O3 {native_flag()}", rounding="toward-zero")

    by_binade = {
        100: 0,  # both flip the last bit
        110: BINADE,  # only the first flips it
        120: BINADE // 2,  # only the second sets it
        130: BINADE // 2,  # the first flips it and the second sets it
        140: BINADE,  # each flips another bit, so only the digests tell them apart
    }
    # Both mishandle signalling NaNs alike, but only the first loses the sign of quiet ones.
    nans = BINADE // 2

    found = disagreement(report, op, "first", "second")
    assert (found.checked, found.exhaustive) == (2**32, True)
    assert (found.count, found.nan_only) == (sum(by_binade.values()) + nans, nans)


@pytest.mark.long
def test_in_a_crowd_unlike_converters_are_compared_on_a_sample(tmp_path, monkeypatch):
    monkeypatch.setattr("halfcheck._oracle.comparison._CROWD", 2)
    op, exact = "f32_to_bf16", "x_bits >> 16 | (x != x) << 6"
    code = {"right": exact, "odd": f"({exact}) | 1", "even": f"({exact}) & ~1"}
    report = audit(tmp_path, op, code, f"-O3 {native_flag()}", rounding="toward-zero")
    derived, sampled = (disagreement(report, op, name, "even") for name in ("right", "odd"))
    assert (derived.count, derived.exhaustive) == (2**31, True)
    assert not sampled.exhaustive and sampled.count == sampled.checked < 2**21


def test_two_faulty_comparisons(tmp_path):
    # Pairs are sampled, so there is no formula. But code that is wrong just where the two differ
    # meets the same cases, and its wrong results are counted without any comparison.
    op = "f16_lt"
    code = {
        "first": "less(a, b) != first_errs(a, b)",
        "second": "less(a, b) != second_errs(a, b)",
        "apart": "less(a, b) != (first_errs(a, b) != second_errs(a, b))",
    }
    report = audit(tmp_path, op, code, "-O1")
    first, second, apart = (result(report, op, name) for name in code)
    assert 0 < apart.wrong < first.wrong + second.wrong, "they must differ, and share errors"

    found = disagreement(report, op, "first", "second")
    assert found.checked == apart.checked >= 1024 * 2**16
    assert (found.count, found.nan_only) == (apart.wrong, 0)
