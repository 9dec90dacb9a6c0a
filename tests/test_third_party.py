"""Real headers give their known figures. Each test skips where its header is not there."""

from pathlib import Path

import pytest
from helpers import TRUTH, causes, finding, result

import halfcheck

TENSORRT = {"bind": {"f32_to_f16": "fp16::__float2half", "f16_to_f32": "fp16::__half2float"}}
ORIGINALS = {
    "fastdeploy": ("fastdeploy_float16.h", {"type": "fastdeploy::float16"}),
    "cutlass-2017": ("cutlass_half.h", {"type": "cutlass::half_t"}),
    "tensorrt-sample": ("tensorrt_fp16.h", TENSORRT),
}
LIBRARIES = {
    "fp16.h": (
        {
            "bind": {
                "f32_to_f16": "fp16_ieee_from_fp32_value",
                "f16_to_f32": "fp16_ieee_to_fp32_value",
            }
        },
        16_744_448,
        0,
    ),
    "Imath/half.h": ({"type": "half", "cflags": "-lImath"}, 8_388_606, 1022),
    "eigen3/Eigen/Core": ({"type": "Eigen::half"}, 16_744_448, 1022),
}


def installed(name):
    path = Path("/usr/include", name)
    return path if path.exists() else pytest.skip(f"{name} is not installed")


@pytest.mark.parametrize("toolkit", [True, False])
@pytest.mark.parametrize("name", ORIGINALS)
def test_an_original_header_is_its_bundled_model_bit_for_bit(shared, monkeypatch, name, toolkit):
    if not toolkit:
        monkeypatch.setenv("CUDA_HOME", str(shared))
    file, options = ORIGINALS[name]
    ops = list(TRUTH["backends"][name])
    report = halfcheck.audit(
        shared / "upstream" / file, **options, op=ops, against=name, depth="quick"
    )
    assert [found.wrong for found in report.results if found.status != "skipped"] == [0] * len(ops)


@pytest.mark.slow
@pytest.mark.parametrize("name", ORIGINALS)
def test_an_original_header_gives_its_counts_on_every_input(shared, name):
    (file, options), truth = ORIGINALS[name], TRUTH["backends"][name]
    report = halfcheck.audit(shared / "upstream" / file, **options, op=list(truth), depth="full")
    for op, facts in truth.items():
        found = result(report, op).model_dump()
        assert found["exhaustive"] and "unexplained" not in causes(result(report, op))
        assert all(found[key] == value for key, value in facts.items() if key != "sha256")


def test_all_of_fastdeploys_faults_with_no_further_option(shared):
    header = shared / "upstream" / "fastdeploy_float16.h"
    report = halfcheck.audit(header, type="fastdeploy::float16", depth="quick")
    assert causes(result(report, "f64_to_f16")) == {
        "rounds-toward-zero",
        "early-overflow",
        "double-rounding",
    }
    constants = {each.detail for each in result(report, "f16_limits").violations}
    assert constants == {"epsilon", "signaling_NaN", "is_bounded", "round_style"}
    assert not any("unexplained" in causes(found) for found in report.results)


def test_flashinfers_divider_and_its_undefined_behaviour(shared, tmp_path):
    (tmp_path / "halfcheck.toml").write_text(
        f'[[implementation]]\nname = "f"\ntarget = "{shared}/upstream/flashinfer_fastdiv.cuh"\n'
        'divider = "flashinfer::uint_fastdiv"\nbuild = [{ name = "ubsan", sanitize = true }]\n'
    )
    report = halfcheck.audit(tmp_path, op="u32_div", depth="quick")
    assert causes(result(report, "u32_div", "f")) == {"sum-overflows", "shift-too-wide"}
    found = [f for f in result(report, "u32_div", "f@ubsan").findings if f.witness.location]
    assert sorted(f.witness.location for f in found) == [
        f"flashinfer_fastdiv.cuh:{n}" for n in (94, 97)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("header", LIBRARIES)
def test_todays_libraries_differ_only_in_nans(header):
    options, *nans = LIBRARIES[header]
    report = halfcheck.assert_conforms(
        installed(header), **options, op=["f32_to_f16", "f16_to_f32"]
    )
    assert [(found.exhaustive, found.nan_differences) for found in report.results] == [
        (True, n) for n in nans
    ]


@pytest.mark.parametrize("word", ["uint32_t", "int32_t", "uint64_t", "int64_t"])
def test_libdivide_passes(word):
    report = halfcheck.assert_conforms(
        installed("libdivide.h"), divider=f"libdivide::divider<{word}>", depth="quick"
    )
    assert report.results[0].op == f"{word[0]}{word[-4:-2]}_div"


def test_the_branch_free_refusal_of_one_is_reported_and_the_rest_checked():
    divider = "libdivide::branchfree_divider<uint32_t>"
    found = halfcheck.audit(installed("libdivide.h"), divider=divider, depth="quick").results[0]
    assert finding(found, "crash").witness.inputs[1] == "0x00000001"
    assert (found.wrong_divisors, found.complete) == (1, True)
    assert "--d-range 2:" in found.passes_with
