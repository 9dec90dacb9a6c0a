"""Whole commands, by the clock. `python commands.py NAME...` runs a part."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import html_report
from common import Row, bundled, checked, command_seconds, show_chosen, warm_context, warm_seconds

import halfcheck
from halfcheck._targets.sources import BUNDLED


def _tree_kilobytes(pid: int) -> int:
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        files = Path(f"/proc/{pid}/task").glob("*/children")
        children = [child for file in files for child in file.read_text().split()]
    except OSError:
        return 0
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return own + sum(_tree_kilobytes(int(child)) for child in children)


def watched(*arguments: str) -> tuple[float, float]:
    """Return its estimate over the time taken, and the peak memory of all its processes in MB."""
    command, start, peak = [sys.executable, "-m", "halfcheck", *arguments], time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while process.poll() is None:
            peak = max(peak, _tree_kilobytes(process.pid))
            time.sleep(0.1)
        said = re.search(rb"take about ([\d.]+) (\w+)", process.stderr.read())
    assert process.returncode < 2
    estimate = float(said[1]) * {b"seconds": 1, b"minutes": 60}[said[2]] if said else 0
    return estimate / (time.perf_counter() - start), peak / 1000


def _estimate_row(what: str, ratio: float) -> Row:
    return f"{what}: how far the estimate is off, %", 100 * abs(ratio - 1), "<= 33"


def runs() -> Iterator[Row]:
    pairs = "run", "fastdeploy", "--op=f16_add", "--op=f16_sub", "--op=f16_mul"
    pairs += "--op=f16_div", "--depth=full", "--jobs=1"
    yield _estimate_row("four sweeps of pairs on one core", watched(*pairs)[0])
    warm_seconds("run", "--depth", "quick")
    with tempfile.TemporaryDirectory() as folder:
        ratio, megabytes = watched("run", "--jobs", "2", "--out", folder)
        yield _estimate_row("default `run`", ratio)
        yield "default `run`, peak memory of all its processes, MB", megabytes, "< 300"
        yield from html_report.measure(halfcheck.read_report(folder))


def audits() -> Iterator[Row]:
    audit = ["audit", BUNDLED / "fastdeploy.c", "--depth", "quick"]
    audit += ["--bind", "f32_to_f16=narrow", "--bind", "f16_to_f32=widen"]
    with tempfile.TemporaryDirectory() as cache:
        command_seconds(*audit, cache=cache)
        edited = command_seconds(*audit, "-DEDITED", cache=cache)
        yield "quick audit of two conversions after an edit, s", edited, "<= 3"
        yield "its quick `--matrix`, s", command_seconds(*audit, "--matrix", cache=cache), "<= 60"


def scaling() -> Iterator[Row]:
    backend, seconds = bundled("cutlass-2017", "f32_to_f16"), []
    for jobs in (1, 2):
        with warm_context(backend, "f32_to_f16", "standard", jobs) as context:
            start = time.perf_counter()
            checked(context, backend, "f32_to_f16")
            seconds.append(time.perf_counter() - start)
    yield "two cores over one", seconds[0] / seconds[1], ">= 1.8"


PARTS = (runs, audits, scaling)

if __name__ == "__main__":
    show_chosen(PARTS)
