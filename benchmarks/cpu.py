"""Sweeps on the CPU beside bare loops over the same code. `python cpu.py NAME...` runs a part."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from array_function import to_bfloat16
from common import Row, audited, bundled, checked, cpu_seconds, show, warm_context

from halfcheck._backends.backend import Backend
from halfcheck._backends.sources import BUNDLED
from halfcheck._build.compilers import find_compiler
from halfcheck._formats import NARROW

HERE = Path(__file__).parent
F16C = ["-mf16c", "-DWITH_F16C"]


def _bare_seconds(target: Path, expression: str, flags: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        defines = [f'-DTARGET="{target}"', f"-DEXPRESSION={expression}", *flags]
        built = find_compiler("c++").run(
            ["-O2", *defines, str(HERE / "bare.cpp"), "-o", f"{folder}/bare"]
        )
        assert not built.returncode, built.stderr
        before = sum(os.times()[2:4])
        subprocess.run([f"{folder}/bare"], check=True, capture_output=True)
        return sum(os.times()[2:4]) - before


def _sweep_seconds(backend: Backend, op: str) -> tuple[float, float]:
    """CPU time of the probe, the diagnosis and all 2^32 cases; and the part of it in programs."""
    with warm_context(backend, op, "full") as context:
        before, in_programs = cpu_seconds(context, backend)
        assert checked(context, backend, op).evidence.tally.checked == 2**32
        after = cpu_seconds(context, backend)
        return after[0] - before, after[1] - in_programs


def _against_bare(name: str, op: str, file: str, expression: str, flags: list[str], limit: float):
    backend = bundled(name, op)
    if backend.skipped:
        return None
    seconds, _ = _sweep_seconds(backend, op)
    yield (
        f"`{name}` {op}: CPU time over a bare loop's",
        seconds / _bare_seconds(BUNDLED / file, expression, flags),
        f"<= {limit}",
    )
    return seconds


def _numpy_seconds() -> float:
    """A cast and a comparison in chunks, timed on one chunk in 16 across the whole range."""
    start = time.process_time()
    with np.errstate(all="ignore"):
        for first in range(0, 2**32, 2**24):
            x = np.arange(first, first + 2**20, dtype=np.uint32).view(np.float32)
            got = x.astype(np.float16).view(np.uint16)
            np.count_nonzero(got != got[::-1])
    return 16 * (time.process_time() - start)


def conversions() -> Iterator[Row]:
    for name, file in (("fastdeploy", "fastdeploy.c"), ("cutlass-2017", "cutlass_2017.c")):
        yield from _against_bare(name, "f32_to_f16", file, "narrow(x)", [], 1.25)
    seconds = yield from _against_bare(
        "fastdeploy-f16c", "f32_to_f16", "fastdeploy.c", "narrow(x)", F16C, 1.25
    )
    if seconds:
        yield (
            "`fastdeploy-f16c` f32_to_f16: speed over NumPy's cast and compare",
            _numpy_seconds() / seconds,
            ">= 80",
        )


def formats() -> Iterator[Row]:
    for fmt in NARROW:
        op, header = f"f32_to_{fmt.name}", HERE / "formats.h"
        shape = fmt.exponent_bits, fmt.fraction_bits, fmt.bias, fmt.specials.upper()
        expression = f"narrow_to(x, {', '.join(map(str, shape))})"
        seconds, _ = _sweep_seconds(audited(str(header), op, bind={op: expression}), op)
        yield (
            f"audited header, {op}: CPU time over a bare loop's",
            seconds / _bare_seconds(header, expression, []),
            "<= 1.25",
        )


def pairs() -> Iterator[Row]:
    add = "narrow(widen(a) + widen(b))"
    yield from _against_bare("fastdeploy", "f16_add", "fastdeploy.c", add, [], 2)
    yield from _against_bare("fastdeploy-f16c", "f16_add", "fastdeploy.c", add, F16C, 1.5)
    right = BUNDLED / "tensorrt_sample.c"
    seconds, _ = _sweep_seconds(audited(str(right), "f16_add", bind={"f16_add": add}), "f16_add")
    yield (
        "right software f16_add: CPU time over a bare loop's",
        seconds / _bare_seconds(right, add, []),
        "<= 1.5",
    )


def adapters() -> Iterator[Row]:
    op = "f32_to_bf16"
    seconds, _ = _sweep_seconds(
        audited(str(HERE / "array_function.py"), op, bind={op: "to_bfloat16"}), op
    )
    own = 0.0
    for first in range(0, 2**32, 2**19):  # one block in eight
        x = np.arange(first, first + 2**16, dtype=np.uint32).view(np.float32)
        start = time.process_time()
        to_bfloat16(x)
        own += 8 * (time.process_time() - start)
    yield "Python array function: CPU time over its own", seconds / own, "<= 1.5"
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/filter"
        find_compiler("c").run(["-O2", f"-I{BUNDLED}", str(HERE / "filter.c"), "-o", program])
        seconds, own = _sweep_seconds(audited(program, "f32_to_f16", exec=True), "f32_to_f16")
    yield "executable: CPU time over its own", seconds / own, "<= 1.5"


def _wall_seconds(*arguments: str, cache: str | None = None) -> float:
    environment = os.environ | ({"HALFCHECK_CACHE": cache} if cache else {})
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "halfcheck", *arguments], capture_output=True, env=environment
    )
    assert done.returncode < 2, done.stderr
    return time.perf_counter() - start


def scaling() -> Iterator[Row]:
    backend, seconds = bundled("cutlass-2017", "f32_to_f16"), []
    for jobs in (1, 2):
        with warm_context(backend, "f32_to_f16", "standard", jobs) as context:
            start = time.perf_counter()
            checked(context, backend, "f32_to_f16")
            seconds.append(time.perf_counter() - start)
    yield "two cores over one", seconds[0] / seconds[1], ">= 1.8"


def _peak_megabytes(*arguments: str) -> tuple[float, float]:
    """Seconds, and the peak of the proportional set size summed over all the processes."""
    command, start, peak = [sys.executable, "-m", "halfcheck", *arguments], time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, _tree_kilobytes(process.pid))
            time.sleep(0.1)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1000


def _tree_kilobytes(pid: int) -> int:
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        children = [
            c for f in Path(f"/proc/{pid}/task").glob("*/children") for c in f.read_text().split()
        ]
    except OSError:
        return 0
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return own + sum(_tree_kilobytes(int(child)) for child in children)


def commands() -> Iterator[Row]:
    _wall_seconds("run", "--depth", "quick")
    yield "`run --depth quick`, once built, s", _wall_seconds("run", "--depth", "quick"), "a few"
    seconds, megabytes = _peak_megabytes("run", "--jobs", "2")
    yield "default `run`, s", seconds, "<= 60"
    yield "default `run`, peak memory of all its processes, MB", megabytes, "< 300"
    audit = ["audit", str(BUNDLED / "fastdeploy.c"), "--depth", "quick"]
    audit += ["--bind", "f32_to_f16=narrow", "--bind", "f16_to_f32=widen"]
    with tempfile.TemporaryDirectory() as cache:
        yield (
            "quick audit of two conversions, empty cache, s",
            _wall_seconds(*audit, cache=cache),
            "about 3",
        )
        yield "the same after an edit, s", _wall_seconds(*audit, "-DEDITED", cache=cache), "<= 3"
        yield "its quick `--matrix`, s", _wall_seconds(*audit, "--matrix", cache=cache), "<= 60"


PARTS = (conversions, formats, pairs, adapters, scaling, commands)


def measure() -> Iterator[Row]:
    for part in PARTS:
        yield from part()


if __name__ == "__main__":
    show(
        row
        for part in PARTS
        if part.__name__ in (sys.argv[1:] or [part.__name__])
        for row in part()
    )
