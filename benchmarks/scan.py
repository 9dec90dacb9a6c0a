"""Searching a large tree, and scanning a small one."""

import tempfile
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from commands import watched
from common import Row, command_seconds, show_chosen

ROOT = Path(__file__).parents[1]
_SUFFIXES = ".py", ".c", ".h", ".cuh", ".rs", ".go", ".java", ".mjs"


def _searched(lines: int) -> tuple[float, float]:
    """Return seconds and MB. The tree is copies of our own code, most of which must be parsed."""
    folders = (ROOT / name for name in ("harness", "tests", "examples"))
    sources = [x for folder in folders for x in sorted(folder.rglob("*")) if x.suffix in _SUFFIXES]
    with tempfile.TemporaryDirectory() as tree:
        for number, source in enumerate(cycle(sources)):
            text, copy = (
                source.read_bytes(),
                Path(tree, str(number // 50), f"{number}{source.name}"),
            )
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(text)
            if (lines := lines - text.count(b"\n")) <= 0:
                break
        start = time.perf_counter()
        megabytes = watched("scan", "--list", tree)[1]
        return time.perf_counter() - start, megabytes


def scans() -> Iterator[Row]:
    seconds, megabytes = _searched(1_000_000)
    yield "`scan --list` of a million lines, s", seconds, "< 15"
    yield "`scan --list` of a million lines, MB", megabytes, "< 500"
    yield "two million lines over one", _searched(2_000_000)[0] / seconds, "<= 2.2"
    with tempfile.TemporaryDirectory() as cache:
        seconds = command_seconds("scan", ROOT / "examples" / "project", cache=cache)
    yield "`scan` of `examples/project`, empty cache, s", seconds, "< 10"


if __name__ == "__main__":
    show_chosen((scans,))
