"""What the tests of --resume and --cluster share."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from helpers import DATA

FUSED = DATA / "fused.h"
# Some thousand values of each operand, among them products on a tie and far smaller addends.
TRIPLES = ["--depth", "exhaustive", "--x-range", "0.5:1", "--x-range", "16:8192"]
# Audits of operations whose cases are not the rows of a sweep.
_SLOW = ["audit", DATA / "slow.py", "--bind"]
OTHER_KINDS = {
    "dot": [*_SLOW, "f16_dot_f32=dot_without_last_term", "--length=8", "--tensors=numpy"],
    "stochastic": [
        *_SLOW,
        "f32_to_bf16=round_with_half_the_noise",
        *("--rounding=stochastic", "--random-bits=10", "--depth=quick"),
    ],
}


def _heed_ctrl_c():
    """A job that is started with `&` ignores SIGINT, and its children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def running(*arguments, **options):
    """halfcheck as a process, which is ended whatever becomes of the test."""
    command = [sys.executable, "-m", "halfcheck", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, preexec_fn=_heed_ctrl_c, **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def finished(*arguments, **options):
    with running(*arguments, **options) as process:
        out, err = process.communicate(timeout=100)
    assert "Traceback" not in err, err
    return subprocess.CompletedProcess(arguments, process.returncode, out, err)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def report_in(folder):
    return json.loads((folder / "report.json").read_text())


def saved_pages(folder):
    return sorted(folder.glob("halfcheck-progress/sweep-*.json"))


def with_environment(**more):
    return os.environ | {name: str(value) for name, value in more.items()}


def build_core(folder, wrong):
    source = f"int core(unsigned x) {{ return x == {wrong}; }}"
    command = "cc -shared -fPIC -Wl,-soname,libcore.so.1 -o libcore.so.1.0 -x c -"
    subprocess.run(command.split(), input=source, text=True, cwd=folder, check=True)


def scattered_project(folder):
    """Python that depends on a module elsewhere, a table, and a library that needs another."""
    if sys.platform != "linux":
        pytest.skip("it links with -soname and $ORIGIN")
    (folder / "elsewhere").mkdir(parents=True)
    (folder / "elsewhere" / "far.py").write_text("WRONG = 1")
    (folder / "table.txt").write_text("1")
    build_core(folder, 1)
    (folder / "libcore.so.1").symlink_to("libcore.so.1.0")
    source = "int core(unsigned); int wrap(unsigned x) { return core(x); }"
    command = "cc -shared -fPIC -o libwrap.so -x c - -x none libcore.so.1 -Wl,-rpath,$ORIGIN"
    subprocess.run(command.split(), input=source, text=True, cwd=folder, check=True)
    (folder / "code.py").write_text("""
import importlib, os, pathlib, time, cffi
HERE = pathlib.Path(__file__).parent
LIBRARY, LISTED = cffi.FFI().dlopen(str(HERE / "libwrap.so")), int((HERE / "table.txt").read_text())
def convert(x):
    time.sleep(0.05 * ("SLOW" in os.environ) * (len(x) == 1 << 17))
    bits, wrong = x.view("u4"), importlib.import_module("far").WRONG
    right = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return (right ^ (bits == wrong) ^ (bits == LISTED)).astype("u2")
""")
    return folder
