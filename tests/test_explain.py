"""The exit status of `explain`, and --against, for every kind of operation."""

import shlex

import pytest
from helpers import halfcheck

HEADER = r"""
#include <fenv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
static uint32_t bits(float x) { uint32_t b; memcpy(&b, &x, 4); return b; }
static float widen(uint32_t h) { float x; h <<= 16; memcpy(&x, &h, 4); return x; }
static uint16_t cut(float x) { return bits(x) >> 16; }
static float traps(uint16_t h) { if (h == 0x4000) abort(); return widen(h); }
static float hangs(uint16_t h) { for (volatile int go = h == 0x4000; go;) {} return widen(h); }
static float raises(uint16_t h) { feraiseexcept(FE_INEXACT); return widen(h); }
static float dot(const uint16_t *a, const uint16_t *b, float c, int n) {
    for (int i = 0; i < n; i++) c += widen(a[i]) * widen(b[i]);
    return c;
}
"""
MODULE = """
import numpy as np

def wide(x):
    return np.where(x == 2, np.float32(2.001), x)

def broken(x):
    raise TypeError("wrong arguments")

def ones(scales, codes):
    return np.ones(codes.shape, np.float32)
"""


@pytest.fixture
def explain(tmp_path):
    (tmp_path / "own.h").write_text(HEADER)
    (tmp_path / "own.py").write_text(MODULE)

    def run(words):
        done = halfcheck("explain", *shlex.split(words), cwd=tmp_path)
        return done.returncode, " ".join((done.stdout + done.stderr).split())

    return run


def in_c(op, inputs, code, more=""):
    return f"{op} {inputs} --target own.h --bind '{op}={code}' {more}"


def in_python(op, inputs, code, more=""):
    return f"{op} {inputs} --target own.py --bind '{op}={code}' {more}"


DOT = "dot(a, b, c, length)"
CASES = [
    (in_c("f32_to_bf16", "1", "cut"), 0, "ok"),
    (in_c("f32_to_bf16", "1.007", "cut"), 1, "WRONG"),
    (in_c("f32_to_bf16", "1.007", "cut", "--x-range 0:1"), 0, "unclaimed"),
    (in_c("f32_to_bf16", "1.007,1", "cut", "--x-range 0:1"), 0, "unclaimed"),
    (in_c("f32_to_bf16", "1.007", "cut", "--rounding stochastic"), 1, "WRONG"),
    (in_c("f32_to_bf16", "1.001,1", "cut", "--rounding dynamic"), 1, "rounding up: an array"),
    (in_c("bf16_to_f32", "2", "traps"), 1, "CRASH"),
    (in_c("bf16_to_f32", "2", "traps", "--x-range 0:1"), 0, "no result is promised"),
    (in_c("bf16_to_f32", "2,1", "traps", "--x-range 0:1"), 0, "no result is promised"),
    (in_c("bf16_to_f32", "2,9", "traps", "--x-range 0:3"), 1, "WRONG"),
    (in_c("bf16_to_f32", "2", "raises", "--flags"), 1, "WRONG: flags"),
    (in_c("bf16_to_f32", "2,1", "raises", "--flags"), 1, "gives flags"),
    (in_c("bf16_to_i32", "nan", "7"), 0, "unspecified"),
    (in_c("u32_div", "9 3", "n / d + 1"), 1, "WRONG"),
    (in_c("u32_div", "9 3", "n / d + 1", "--n-range 0:5"), 0, "unclaimed"),
    (in_c("u32_div", "9 0", "n / d"), 0, "not run"),
    (in_c("bf16_exp", "1", "x"), 1, "WRONG"),
    (in_c("f32_to_e4m3fn_scaled", "4 2", "0"), 1, "WRONG"),
    (in_c("bf16_dot_f32", "1,2 3,4 1", DOT), 0, "ok"),
    (in_c("bf16_dot_f32", "1,2 3,4 1", f"2 * {DOT}"), 1, "WRONG"),
    (in_c("bf16_dot_f32", "1,2 3,4 1", "dot(a, b, 0, length)"), 2, "takes no c"),
    ("f16_limits max --target own.h --bind f16_limits.max=1", 1, "WRONG"),
    ("f16_limits min --target own.h --bind f16_limits.max=1", 2, "it has no f16_limits.min"),
    ("f16_limits biggest", 2, "has no 'biggest'"),
    (in_c("f32_to_bf16", "1", "absent(x)"), 2, "build error"),
    (in_python("f32_to_bf16", "2", "wide"), 1, "NOT-A-VALUE"),
    (in_python("f32_to_bf16", "2", "broken"), 2, "very first call"),
    (in_python("f32_to_bf16", "2,1", "broken"), 2, "very first call"),
    (in_python("mxfp4_to_f32", "1 2", "ones"), 1, "WRONG"),
    (in_python("mxfp4_to_f32", "1 2", "broken"), 2, "very first call"),
    # The other backend's bits take the place of the claim.
    (in_c("f32_to_f16", "65519.9", "0x7c00", "--against fastdeploy"), 0, "as fastdeploy"),
    (in_c("f32_to_f16", "65519.9", "0x7bff", "--against fastdeploy"), 1, "DIFFERS"),
    (in_c("f32_to_f16", "65519.9,", "0x7c00", "--against fastdeploy"), 0, "as fastdeploy"),
    (in_c("f32_to_f16", "65519.9,", "0x7bff", "--against fastdeploy"), 1, "DIFFERS"),
    (in_c("f16_add", "0x7e01,0x7e01 0x7e02,1", "0x7e02", "--against reference"), 1, "1 of 2"),
    (in_python("mxfp4_to_f32", "1 1*32", "ones", "--against reference"), 0, "as reference"),
    (in_python("mxfp4_to_f32", "1 2*32", "ones", "--against reference"), 1, "DIFFERS"),
    (in_c("bf16_dot_f32", "4096,1*3 4096,1*3 0", DOT, "--against reference"), 1, "DIFFERS"),
    (in_c("bf16_dot_f32", "1,2 3,4 1", DOT, "--against reference"), 0, "as reference"),
    (
        "f16_limits epsilon --target own.h --bind f16_limits.epsilon=0x800 --against fastdeploy",
        0,
        "as",
    ),
    ("f32_to_f16 65519.9,1 --against nonsense", 2, "no backend is named"),
    ("f32_to_f16 1 --against ''", 2, "no backend is named"),
    ("f32_to_mxfp4 1 --against fastdeploy", 2, "--against fastdeploy can't run"),
    ("f16_limits max --against nonsense", 2, "no backend is named"),
    ("f32_to_f16 1 --rounding stochastic --against fastdeploy", 2, "random"),
    # One case on the bundled backends is only shown.
    ("f32_to_f16 65519.9 --backend fastdeploy", 0, "WRONG"),
    ("f32_to_f16 65519.9,1 --backend fastdeploy", 1, "WRONG"),
]


@pytest.mark.parametrize(("words", "status", "shown"), CASES, ids=[case[0] for case in CASES])
@pytest.mark.long
def test_the_status_is_the_verdict(explain, words, status, shown):
    found, text = explain(words)
    assert (found, shown in text) == (status, True), text


@pytest.mark.long
def test_a_hang_is_wrong(explain):
    status, text = explain(in_c("bf16_to_f32", "2", "hangs", "--timeout 0.5"))
    assert (status, "no answer in 0.5 s" in text) == (1, True)


@pytest.mark.parametrize(("keys", "status"), [("", 2), ("optional = true", 0)])
def test_an_implementation_that_is_not_built_is_told(explain, tmp_path, keys, status):
    one = '[[implementation]]\ntarget = "own.h"\nname = "{}"\nbind.f32_to_bf16 = "{}"\n'
    text = one.format("first", "cut") + one.format("second", "absent(x)") + keys
    (tmp_path / "halfcheck.toml").write_text(text)
    found, shown = explain("f32_to_bf16 1 --target halfcheck.toml")
    assert (found, "second can't run" in shown) == (status, True)
