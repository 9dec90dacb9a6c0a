"""Other languages beside their bare loops, and the speed of checking flags."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from common import Row, audited, show_chosen
from cpu import on_one_core, sweep_beside

from halfcheck import _commands
from halfcheck._build.processor import has_feature
from halfcheck._core.claims import Claim
from halfcheck._runner.settings import Settings
from halfcheck._targets import loading

LOOPS, OP = Path(__file__).with_name("bare_loops"), "f32_to_f16"
MODULE = Path(__file__).parents[1] / "examples" / "verilog" / "f32_to_f16.v"
VERILATOR = "verilator --cc --exe --build -O3 -Wno-fatal -MAKEFLAGS OPT_FAST=-O2 -o bare -Mdir ."
# The target, its name, the ratio to meet, and how its bare loop is built and run.
LANGUAGES = {
    "Rust": (LOOPS / "half.rs", "to_half", 1.25, "rustc -Copt-level=3 -o bare", "{}/bare"),
    "Go": (LOOPS / "half.go", "to_half", 1.5, "go build -o bare", "{}/bare"),
    "Java": (LOOPS / "Half.java", "to_half", 1.5, "javac -d .", "java -cp {} Half"),
    "JavaScript": (LOOPS / "half.mjs", "to_half", 1.5, "cp -t .", "node {}/half.mjs bare"),
    "Verilator": (MODULE, "f32_to_f16", 1.5, VERILATOR, "{}/bare"),
}


def sweeps() -> Iterator[Row]:
    for name, (target, function, limit, build, run) in LANGUAGES.items():
        if not all(shutil.which(words.split()[0]) for words in (build, run) if words[0] != "{"):
            continue
        with tempfile.TemporaryDirectory() as folder:
            sources = [target, *[LOOPS / "module.cpp"] * (target == MODULE)]
            subprocess.run([*build.split(), *sources], cwd=folder, check=True, capture_output=True)
            backend = audited(str(target), OP, bind={OP: function})
            sweep, bare = sweep_beside(backend, OP, run.format(folder).split())
        yield f"{name}: CPU time of a bare loop, s", bare, ""
        yield f"{name}: CPU time over a bare loop's", sweep / bare, f"<= {limit}"


def flags() -> Iterator[Row]:
    """The whole audit on one core, values too, of the sixteenth of the inputs below 2."""
    binds = {OP: "_cvtss_sh(x, 0)", "f16_mul": "_cvtss_sh(_cvtsh_ss(a) * _cvtsh_ss(b), 0)"}
    for op, text in binds.items() if has_feature("f16c") else ():
        start = time.perf_counter()
        with on_one_core():
            target = loading.load_target("<immintrin.h>", {"bind": {op: text}, "cflags": "-mf16c"})
            settings = Settings("full", jobs=1, shard=(4, 16))
            report = _commands.audit(target, _commands.Options((), Claim(flags=True), settings))
        assert report.passed
        speed = report.results[0].checked / (time.perf_counter() - start) / 1e6
        yield f"F16C {op} with --flags: million cases a second", speed, ">= 60" * (op == OP)


PARTS = (sweeps, flags)


if __name__ == "__main__":
    show_chosen(PARTS)
