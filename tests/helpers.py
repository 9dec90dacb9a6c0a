"""Helpers that use only the public surface. The others are in internals.py."""

import io
import json
import os
import platform
import runpy
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from unittest import mock

import pytest

from halfcheck import read_report

ROOT = Path(__file__).parent.parent
DATA = Path(__file__).parent / "data"
TRUTH = json.loads((DATA / "truth.json").read_text())
IS_ARM = platform.machine() in ("aarch64", "arm64")
# Each narrow float, and the name of its type in NumPy or ml_dtypes.
NARROW_TYPES = {
    "f16": "float16",
    "bf16": "bfloat16",
    "e5m2": "float8_e5m2",
    "e4m3fn": "float8_e4m3fn",
    "e5m2fnuz": "float8_e5m2fnuz",
    "e4m3fnuz": "float8_e4m3fnuz",
    "e3m2": "float6_e3m2fn",
    "e2m3": "float6_e2m3fn",
    "e2m1": "float4_e2m1fn",
}

needs_any_bytes_in_names = pytest.mark.skipif(
    sys.platform == "darwin", reason="macOS refuses a file name that is not UTF-8"
)


def halfcheck(*arguments, **options):
    command = [sys.executable, "-m", "halfcheck", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=550, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


class RefusedError(Exception):
    """A command ended with status 2 and this message, and made nothing."""


def run_here(*arguments):
    """Run `python -m halfcheck` in this process, which saves the second that Python takes to start.

    It raises RefusedError if the command prints an error in place of its output.
    """
    out, err = io.StringIO(), io.StringIO()
    on_termination = signal.getsignal(signal.SIGTERM)
    with (
        mock.patch.object(sys, "argv", ["halfcheck", *map(str, arguments)]),
        mock.patch.dict(os.environ),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as stop,
    ):
        runpy.run_module("halfcheck", run_name="__main__")
    signal.signal(signal.SIGTERM, on_termination)
    done = subprocess.CompletedProcess(arguments, stop.value.code, out.getvalue(), err.getvalue())
    assert "Traceback" not in done.stderr, done.stderr
    if done.returncode == 2 and not done.stdout:
        raise RefusedError(done.stderr.removeprefix("halfcheck: "))
    return done


def report_of(*arguments):
    """Run a command that judges, and return the report that it writes."""
    with tempfile.TemporaryDirectory() as out:
        done = run_here(*arguments, "--out", out)
        report = read_report(out)
    assert report.exit_code == done.returncode
    return report


def as_options(**values):
    """Spell keywords as options, as in --scale-rule=floor. The empty ones are left out."""
    given = {f"--{key.replace('_', '-')}": value for key, value in values.items() if value}
    return [key if value is True else f"{key}={value}" for key, value in given.items()]


def compile_c(*arguments):
    """Run the C compiler, and return what it prints."""
    command = [*shlex.split(os.environ.get("CC") or "cc"), *map(str, arguments)]
    done = subprocess.run(command, input="", capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout


@cache
def has_x86_feature(name):
    """The compiler defines a macro, such as __F16C__, for each feature of this processor."""
    if platform.machine() != "x86_64":
        return False
    return f"#define __{name.upper()}__ " in compile_c("-march=native", "-dM", "-E", "-xc", "-")


def result(report, op, backend=None):
    (found,) = (r for r in report.results if r.op == op and backend in (None, r.backend))
    return found


def causes(found):
    return {finding.cause for finding in found.violations}


def finding(found, cause):
    (only,) = (each for each in found.findings if each.cause == cause)
    return only


def disagreement(report, op, *backends):
    (only,) = (d for d in report.disagreements if (d.op, set(d.backends)) == (op, set(backends)))
    return only


def rules_of(op):
    """Only test_builds.py takes this from here. The late import keeps this module public."""
    import internals

    return internals.rules_of(op)
