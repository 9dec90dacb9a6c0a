"""Sweeps on the CPU beside bare loops over the same code. `python cpu.py NAME...` runs a part."""

import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from common import Row, audited, bundled, checked, cpu_seconds, show_chosen, warm_context

from halfcheck._build.compilers import find_compiler
from halfcheck._build.processor import has_feature
from halfcheck._core.formats import FORMATS
from halfcheck._core.inputs import Depth
from halfcheck._core.random import Strata
from halfcheck._oracle.cases.parts import Part, Scatter
from halfcheck._targets import sources
from halfcheck._targets.backend import Backend
from halfcheck._targets.host import user_flags
from halfcheck._targets.sources import BUNDLED

HERE = Path(__file__).parent
EXAMPLES = HERE.parent / "examples"


@contextmanager
def on_one_core() -> Iterator[None]:
    """Two jobs that share a core in slices meet the same noise, so their ratio is steady."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def sweep_beside(
    backend: Backend,
    op: str,
    rival: list[str],
    at_least: int = 2**32,
    depth: Depth = "full",
    shard: tuple[int, int] = (1, 1),
    parts: Sequence[Part] = (),
) -> tuple[float, float]:
    """CPU time of the edge cases, the diagnosis and the sweep; and of the rival program.

    Without a rival, the second is that of the programs that the sweep itself ran.
    """
    with on_one_core(), warm_context(backend, op, depth, shard=shard) as context:
        before, children = cpu_seconds(context, backend), sum(os.times()[2:4])
        with subprocess.Popen(rival or ["true"], stdout=subprocess.DEVNULL) as process:
            assert checked(context, backend, op, parts).evidence.checked >= at_least
        assert not process.returncode
        after = cpu_seconds(context, backend)
        other = sum(os.times()[2:4]) - children if rival else after[1] - before[1]
        return after[0] - before[0], other


def _beside_bare(backend: Backend, op: str, flags: list[str], **share: Any) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        bare = f"{folder}/bare"
        built = find_compiler("c++").run(["-O2", *flags, str(HERE / "bare.cpp"), "-o", bare])
        assert not built.returncode, built.stderr
        return sweep_beside(backend, op, [bare], **share)


def _over_bare(backend: Backend, op: str, target: Path, expression: str, *flags: str) -> float:
    defines = [f'-DTARGET="{target}"', f"-DEXPRESSION={expression}", *flags]
    sweep, loop = _beside_bare(backend, op, defines)
    return sweep / loop


def _bundled_over_bare(
    op: str, expression: str, limits: dict[str, float], *flags: str
) -> Iterator[Row]:
    for name, limit in limits.items():
        backend, spec = bundled(name, op), sources.bundled()[name].impl
        if not backend.skipped:
            ratio = _over_bare(
                backend, op, BUNDLED / spec.target, expression, *user_flags(spec), *flags
            )
            yield f"`{name}` {op}: CPU time over a bare loop's", ratio, f"<= {limit}"


def conversions() -> Iterator[Row]:
    limits = dict.fromkeys(["fastdeploy", "cutlass-2017", "fastdeploy-f16c"], 1.1)
    yield from _bundled_over_bare("f32_to_f16", "narrow(x)", limits)
    if not (backend := bundled("fastdeploy-f16c", "f32_to_f16")).skipped:
        rival = [sys.executable, str(HERE / "array_function.py"), "cast-and-compare"]
        sweep, sixteenth = sweep_beside(backend, "f32_to_f16", rival)
        what = "`fastdeploy-f16c` f32_to_f16: speed over NumPy's cast and compare"
        yield what, 16 * (sixteenth - _python_start_seconds()) / sweep, ">= 80"


def _python_start_seconds() -> float:
    before = sum(os.times()[2:4])
    with on_one_core():
        subprocess.run([sys.executable, str(HERE / "array_function.py"), "nothing"], check=True)
    return sum(os.times()[2:4]) - before


def formats() -> Iterator[Row]:
    for fmt in map(FORMATS.get, ("f16", "bf16", "e4m3fn", "e2m1")):
        op, header = f"f32_to_{fmt.name}", HERE / "formats.h"
        shape = fmt.exponent_bits, fmt.fraction_bits, fmt.bias, fmt.specials.upper()
        expression = f"narrow_to(x, {', '.join(map(str, shape))})"
        ratio = _over_bare(audited(str(header), op, bind={op: expression}), op, header, expression)
        yield f"audited header, {op}: CPU time over a bare loop's", ratio, "<= 1.1"


def pairs() -> Iterator[Row]:
    op, add, right = "f16_add", "narrow(widen(a) + widen(b))", BUNDLED / "tensorrt_sample.c"
    yield from _bundled_over_bare(
        op, add, dict.fromkeys(["fastdeploy", "fastdeploy-f16c"], 1.3), "-DPAIRS"
    )
    ratio = _over_bare(audited(str(right), op, bind={op: add}), op, right, add, "-DPAIRS")
    yield "right software f16_add: CPU time over a bare loop's", ratio, "<= 1.3"


def arrays() -> Iterator[Row]:
    op, header, flags = "f32_to_f16", EXAMPLES / "c" / "rows.h", ["-mavx2", "-mf16c"]
    if platform.machine() == "x86_64":
        backend = audited(str(header), op, bind={op: "floats_to_halves"}, cflags=flags)
        ratio = _over_bare(backend, op, header, "floats_to_halves(x, y, count)", "-DROWS", *flags)
        yield f"AVX2 row function, {op}: CPU time over a bare loop's", ratio, "<= 1.5"


def adapters() -> Iterator[Row]:
    op, module = "f32_to_bf16", str(HERE / "array_function.py")
    backend = audited(module, op, bind={op: "to_bfloat16"})
    sweep, own = sweep_beside(backend, op, [sys.executable, module, "own"])
    yield (
        "Python array function: CPU time over its own",
        sweep / (own - _python_start_seconds()),
        "<= 1.5",
    )
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/filter"
        find_compiler("c").run(["-O2", f"-I{BUNDLED}", str(HERE / "filter.c"), "-o", program])
        sweep, own = sweep_beside(audited(program, "f32_to_f16", exec=True), "f32_to_f16", [])
    yield "executable: CPU time over its own", sweep / own, "<= 1.5"


def triples() -> Iterator[Row]:
    """Every b and c for one a."""
    op, a, flags = "f16_mulAdd", 0x3D55, ["-mf16c", "-mfma"]
    text = "_cvtss_sh(__builtin_fmaf(_cvtsh_ss(a), _cvtsh_ss(b), _cvtsh_ss(c)), 0)"
    if has_feature("f16c") and has_feature("fma"):
        backend = audited("<immintrin.h>", op, bind={op: text}, cflags=flags)
        share = {"depth": "exhaustive", "shard": (a + 1, 1 << 16)}
        bare = ["-DTARGET=<immintrin.h>", f"-DEXPRESSION={text}", f"-DTRIPLES={a}", *flags]
        sweep, loop = _beside_bare(backend, op, bare, **share)
        yield f"`fmaf` and F16C, {op}: CPU time over a bare loop's", sweep / loop, ""
        yield f"`fmaf` and F16C, {op}: ns for each triple", sweep * 1e9 / 2**32, ""


def divisors() -> Iterator[Row]:
    """2^20 divisors in each 2^26."""
    parts = [Scatter(Strata((k << 26) + (1 << 25), 1 << 20), 16) for k in range(64)]
    op, share = "u32_div", {"parts": parts, "at_least": 8 << 26}
    codes = {
        "flashinfer-legacy": (BUNDLED / "flashinfer_legacy.c", "find_magic(d)", "divide(n, p)")
    }
    if Path("/usr/include/libdivide.h").exists():
        codes["libdivide"] = "/usr/include/libdivide.h", "libdivide::divider<uint32_t>(d)", "n / p"
    for name, (path, setup, text) in codes.items():
        backend = audited(str(path), op, bind={op: text}, setup=setup)
        bare = [f'-DTARGET="{path}"', f"-DEXPRESSION={text}", f"-DSETUP={setup}"]
        sweep, loop = _beside_bare(backend, op, bare, **share)
        yield f"`{name}`, every divisor: CPU time over a bare loop's", sweep / loop, "<= 1.5"
        yield f"`{name}`, every divisor: minutes of CPU time, scaled up", sweep * 64 / 60, ""


PARTS = (conversions, formats, pairs, triples, divisors, arrays, adapters)


if __name__ == "__main__":
    show_chosen(PARTS)
