"""Folders of real reports, for the tests of report.html."""

import subprocess
import sys

import pytest

import halfcheck

ODDITIES = """
[[format]]
name = "tiny"
exponent-bits = 3
fraction-bits = 4

[[implementation]]
name = "<img src=x onerror=alert(1)>$x^$aVeryLongNameThatHasNoPlaceWhereItCouldBeBrokenAtAll"
target = "empty.h"
bind.tiny_to_f32 = "(float)x"
bind.e3m2_add = "a | b"
bind.e5m2fnuz_neg = "x ^ 0x80"
bind.i8_div = "n >> 1"
bind.i64_div = "n >> 1"
"""


@pytest.fixture(scope="module")
def run_folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    backends = ["fastdeploy", "cutlass-2017", "tensorrt-sample", "flashinfer-legacy"]
    names = ("f32_to_f16", "f16_to_f32", "f16_add", "f16_eq", "f16_lt", "f16_limits", "u32_div")
    ops = [f"--op={op}" for op in names]
    command = [sys.executable, "-m", "halfcheck", "run", *backends, *ops, "--depth=quick"]
    done = subprocess.run([*command, "--out", out], capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return out


@pytest.fixture(scope="module")
def odd_folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("odd")
    (out / "empty.h").write_text("")
    (out / "halfcheck.toml").write_text(ODDITIES)
    halfcheck.audit(out / "halfcheck.toml", depth="quick", out=out)
    return out
