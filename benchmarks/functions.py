"""Functions: making a table, auditing all of one format, and their share of a default run."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from common import Row, show_chosen, warm_seconds

from halfcheck._core.formats import BF16, F16
from halfcheck._operations.catalog import catalog
from halfcheck._operations.elementary.definitions import FUNCTIONS
from halfcheck._operations.elementary.table import make
from halfcheck._targets.request import Request
from halfcheck._targets.sources import bundled_backends

EXAMPLE = Path(__file__).parents[1] / "examples" / "c" / "functions.h"


def tables() -> Iterator[Row]:
    make(F16, "exp")  # loads the libraries
    times = []
    for fmt in (F16, BF16):
        for name in (*FUNCTIONS, "mish=x*tanh(log1p(exp(x)))"):
            start = time.perf_counter()
            make(fmt, name)
            times.append(time.perf_counter() - start)
    yield "a function's table, the slowest of 42, s", max(times), "< 3"
    yield "a function's table, the median, s", statistics.median(times), ""


def audit() -> Iterator[Row]:
    """The whole command, and so the target's own time too."""
    binds = [f"--bind=f16_{name}=narrow(my_{name}(widen(x)))" for name in FUNCTIONS]
    yield "audit of all 20 functions of f16, s", warm_seconds("audit", EXAMPLE, *binds), "< 5"


def default_run() -> Iterator[Row]:
    """With the functions and exact operations of the bundled backends here, and without."""
    backends = [each for each in bundled_backends([], Request(), 2) if not each.skipped]
    names = {op.name for each in backends for op in each.ops}
    new = [name for name in names if catalog()[name].topic in ("functions", "exact")]
    own = [each.name for each in backends if {op.name for op in each.ops} & set(new)]
    base = warm_seconds("run", *own, "--op=f16_to_f32")
    more = warm_seconds("run", *own, "--op=f16_to_f32", *(f"--op={name}" for name in new))
    yield f"what functions add to `run`, with {' and '.join(own)}, s", more - base, "< 5"


PARTS = (tables, audit, default_run)


if __name__ == "__main__":
    show_chosen(PARTS)
