"""A baseline hides no new fault: not behind a crash, and not on cases that it has no counts for."""

import json
import os
import subprocess
import sys

import pytest
from helpers import causes, finding
from helpers import halfcheck as command

import halfcheck

pytestmark = pytest.mark.long

HEADER = """
#include <stdint.h>
#ifndef LOW
#define LOW 1
#endif
#ifndef TRUNCATES
#define TRUNCATES 0
#endif
static uint32_t widen(uint16_t h) {
    if (h == 0 || (h >= LOW && h < LOW + CRASHES)) __builtin_trap();
    return WRONG && h == 0xc123 ? 0 : (uint32_t)h << 16;
}
static uint32_t divide(uint32_t n, uint32_t d) {
    if (d == 3 || (d == 7 && n == 0)) __builtin_trap();
    return n / d + (WRONG && d == 7 && n > 1000);
}
static void widen_row(const uint16_t *x, uint32_t *y, int count) {
    for (int i = 0; i < (WRONG ? count & ~3 : count); i++) {
        if (x[i] == 0x0123) __builtin_trap();
        y[i] = (uint32_t)x[i] << 16;
    }
}
/* It truncates the values from 1 up, in so many binades. */
static uint16_t narrow(uint32_t b) {
    if (b << 1 > 0xff000000) return 0x7fc0;
    return ((b >> 23) - 127 < TRUNCATES ? b : b + 0x7fff + (b >> 16 & 1)) >> 16;
}
"""


@pytest.fixture
def audit(tmp_path):
    (tmp_path / "code.h").write_text(HEADER)

    def run(op, function, depth="quick", update=False, seed=0, **macros):
        macros = {"CRASHES": 0, "WRONG": 0} | macros
        return halfcheck.audit(
            tmp_path / "code.h",
            bind={op: function},
            define=[f"{name}={value}" for name, value in macros.items()],
            depth=depth,
            seed=seed,
            baseline=tmp_path / "known.json",
            update_baseline=update,
        )

    return run


def test_a_new_fault_behind_many_crashes_is_found(audit):
    pinned = audit("bf16_to_f32", "widen", update=True, CRASHES=40)
    (found,) = pinned.results
    assert pinned.passed and (found.wrong, found.checked, found.exhaustive) == (41, 65536, True)
    assert audit("bf16_to_f32", "widen", CRASHES=40).passed
    assert audit("bf16_to_f32", "widen", CRASHES=40, WRONG=1).exit_code == 1


def test_as_many_crashes_on_other_inputs_are_a_change(audit):
    assert audit("bf16_to_f32", "widen", update=True, CRASHES=3).passed
    assert audit("bf16_to_f32", "widen", CRASHES=3, LOW=2).exit_code == 1


def test_a_division_goes_on_within_a_divisor_that_crashes_for_one_numerator(audit):
    pinned = audit("u32_div", "divide", update=True)
    assert pinned.passed and finding(pinned.results[0], "crash").count == 2
    assert audit("u32_div", "divide", WRONG=1).exit_code == 1


def test_a_crash_does_not_spare_an_array_its_other_lengths(audit):
    assert audit("bf16_to_f32", "widen_row", update=True).passed
    report = audit("bf16_to_f32", "widen_row", WRONG=1)
    assert report.exit_code == 1 and "result-not-written" in causes(report.results[0])


def test_a_run_that_cannot_go_on_writes_no_baseline_and_passes_none(audit, tmp_path):
    report = audit("bf16_to_f32", "widen", update=True, CRASHES=1000)
    assert report.exit_code == 2 and "not updated" in report.verdict
    assert not (tmp_path / "known.json").exists()

    (found,) = report.results
    pin = finding(found, "crash").model_dump(include={"cause", "count", "digest"})
    entry = {"backend": "code.h", "op": found.op, "cases_id": found.cases_id, "violations": [pin]}
    stored = {"format": "halfcheck-baseline", "version": 1, "entries": [entry]}
    (tmp_path / "known.json").write_text(json.dumps(stored))
    assert audit("bf16_to_f32", "widen", CRASHES=1000).exit_code == 2


def test_results_that_are_no_values_do_not_end_the_run(tmp_path):
    (tmp_path / "code.py").write_text(
        "import numpy as np\n"
        "def negated(x, wrong):\n"
        "    y = -x.view(np.float16).astype(np.float32)\n"
        "    y[(x >= 1) & (x <= 300)] = 1e-30\n"
        "    y[x == 0xF123] *= 1 + wrong\n"
        "    return y\n"
    )

    def audit(wrong, **options):
        bind = {"f16_neg": f"negated(x, {wrong})"}
        return halfcheck.audit(tmp_path / "code.py", bind=bind, baseline=tmp_path / "b", **options)

    assert finding(audit(0, update_baseline=True).results[0], "not-a-value").count == 300
    assert audit(1).exit_code == 1


@pytest.mark.parametrize(
    ("written", "run"),
    [({}, {"seed": 5}), ({}, {"depth": "standard"}), ({"depth": "standard", "seed": 2}, {})],
)
def test_a_grown_fault_fails_on_cases_that_the_baseline_has_no_counts_for(audit, written, run):
    assert audit("f32_to_bf16", "narrow", update=True, TRUNCATES=8, **written).passed
    assert audit("f32_to_bf16", "narrow", TRUNCATES=8, **run).passed
    assert audit("f32_to_bf16", "narrow", TRUNCATES=9, **run).exit_code == 1


def test_a_baseline_with_no_counts_that_can_be_checked_gives_no_pass(audit, tmp_path):
    audit("f32_to_bf16", "narrow", update=True, TRUNCATES=8)
    path = tmp_path / "known.json"
    stored = json.loads(path.read_text())
    stored["entries"][0]["cases_id"] = "those of another seed"
    path.write_text(json.dumps(stored))
    report = audit("f32_to_bf16", "narrow", TRUNCATES=9)
    assert report.exit_code == 2 and "--update-baseline" in report.verdict


def test_merged_shards_are_held_to_the_pinned_cases(audit, tmp_path):
    audit("f32_to_bf16", "narrow", update=True, TRUNCATES=8)
    for binades, status in ((8, 0), (9, 1)):
        words = ["audit", "code.h", "--bind=f32_to_bf16=narrow", "--depth=quick", "--seed=3"]
        words += ["-DCRASHES=0", "-DWRONG=0", f"-DTRUNCATES={binades}"]
        for index in (1, 2):
            command(*words, f"--shard={index}/2", f"--out=shard{index}", cwd=tmp_path)
        merged = command("merge", "shard1", "shard2", "--baseline=known.json", cwd=tmp_path)
        assert merged.returncode == status, merged.stdout


ROUNDER = """
import numpy as np
def rounded(x, below, loss, r=None):
    r = np.random.default_rng().integers(1 << 16, size=x.shape) if r is None else r
    r = np.where(np.abs(x) < below, r * (1 - loss), r).astype(np.uint32)
    return np.where(np.isnan(x), 0x7FC0, (x.view(np.uint32) + r) >> 16).astype(np.uint16)
"""


@pytest.mark.parametrize("random_bits", [None, 16])
def test_a_bias_that_has_spread_or_deepened_fails(tmp_path, random_bits):
    (tmp_path / "rounder.py").write_text(ROUNDER)

    def audit(below, loss, **options):
        call = f"rounded(x, {below}, {loss}, {'r' if random_bits else None})"
        options |= {"rounding": "stochastic", "random_bits": random_bits, "depth": "quick"}
        return halfcheck.audit(
            tmp_path / "rounder.py", bind={"f32_to_bf16": call}, baseline=tmp_path / "b", **options
        )

    assert audit("2.0**-126", 0.25, update_baseline=True).passed
    assert audit("2.0**-126", 0.25).passed
    assert audit("2.0**-124", 0.25).exit_code == 1
    assert audit("2.0**-126", 0.4).exit_code == 1


def test_run_shows_the_faults_of_an_installed_library_and_passes(tmp_path):
    (tmp_path / "ml_dtypes.py").write_text("import numpy\nbfloat16 = numpy.float16\n")
    words = ["run", "--op=f32_to_bf16", "--op=bf16_add", "--depth=quick", "--out=out"]
    path = os.pathsep.join([str(tmp_path), *sys.path])
    subprocess.run(
        [sys.executable, "-m", "halfcheck", *words],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
    )
    report = halfcheck.read_report(tmp_path / "out")
    theirs = [result.status for result in report.results if result.backend == "ml_dtypes"]
    assert report.passed and theirs and "pass" not in theirs
