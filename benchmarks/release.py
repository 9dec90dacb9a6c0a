"""Whole commands, beside those of an earlier release. It needs the project's git history."""

import atexit
import compileall
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from common import Row, show_chosen

from halfcheck._targets import sources

ROOT = Path(__file__).parents[1]
RELEASE = "7b68504"
AUDIT = ["audit", "examples/c/my_half.h", "--bind", "f32_to_f16=float_to_half", "--depth", "quick"]


@cache
def _packages() -> list[Path]:
    """Return the folders to import from: that of the release, and today's."""
    folder = os.environ.get("HALFCHECK_RELEASE")  # This serves where there is no history.
    if not folder:
        folder = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, folder)
        archive = subprocess.check_output(["git", "archive", RELEASE, "harness"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    packages = [Path(folder, "harness").absolute(), ROOT / "harness"]
    for package in packages:
        compileall.compile_dir(package, quiet=1)
    return packages


def _times(package: Path, words: Sequence[str], cache_folder: str) -> tuple[float, float]:
    """Return the seconds by the clock, and the CPU seconds of all its processes."""
    path = os.pathsep.join(filter(None, [str(package), os.environ.get("PYTHONPATH")]))
    own = {"PYTHONPATH": path, "HALFCHECK_CACHE": cache_folder, "CUDA_CACHE_DISABLE": "1"}
    command = [sys.executable, "-m", "halfcheck", *words]
    start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, cwd=ROOT, env=os.environ | own, capture_output=True, text=True)
    assert done.returncode < 2, done.stderr
    after = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return time.perf_counter() - start, after - before


def _rows(what: str, then: float, now: float, target: float) -> Iterator[Row]:
    yield f"{what} at {RELEASE}", then, ""
    yield f"{what} now", now, ""
    yield f"{what}: times as fast", then / now, f">= {target}"


def commands() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as new:

        def both(words: Sequence[str], repeats: int = 1) -> list[tuple[float, float]]:
            """The two take turns, and each keeps its best time."""
            pairs = list(zip(_packages(), (old, new), strict=True))
            turns = [[_times(each, words, at) for each, at in pairs] for _ in range(repeats)]
            return [min(times) for times in zip(*turns, strict=True)]

        then, now = both(AUDIT)
        yield from _rows("quick audit, empty cache, CPU s", then[1], now[1], 2)
        for what, words, repeats, target in (
            ("quick audit, cached, s", AUDIT, 5, 2),
            ("`explain`, s", ["explain", "f32_to_f16", "1.5"], 5, 3),
            ("`run --depth quick`, s", ["run", "--depth", "quick"], 2, 4),
        ):
            then, now = both(words, repeats)
            yield from _rows(what, then[0], now[0], target)
        both(["run", "--shard", "1/64"])  # This builds what only sweeps need.
        then, now = both(["run"])
        yield from _rows("default `run`, s", then[0], now[0], 1.8)


def on_gpu() -> Iterator[Row]:
    names = [name for name, source in sources.bundled().items() if source.impl.device == ["cuda"]]
    seconds = []
    for package in _packages():
        with tempfile.TemporaryDirectory() as empty:
            seconds.append(_times(package, ["run", *names, "--depth", "full"], empty)[0])
    yield from _rows("`run` of all device backends, empty cache, s", *seconds, 2.5)


if __name__ == "__main__":
    show_chosen((commands, on_gpu))
