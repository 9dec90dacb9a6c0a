"""Block quantizers: a quick audit, and full sweeps beside bare loops over the same blocks."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from common import Row, audited, checked, show, warm_context
from cpu import EXAMPLES, sweep_beside

from halfcheck._backends.cuda.device import first_gpu
from halfcheck._build.compilers import find_compiler
from halfcheck._errors import UnavailableError

HERE = Path(__file__).parent
HEADER = HERE / "quantizers.h"
SWEEPS = {"f32_to_mxfp4": "quantize_unpacked", "bf16_to_mxfp4": "quantize_bf16"}


def quick() -> Iterator[Row]:
    """The whole command, and so the target's own time too."""
    for target, function in (("c/mxfp4.h", "quantize_unpacked"), ("python/mxfp4.py", "quantize")):
        words = ["audit", EXAMPLES / target, "--bind", f"f32_to_mxfp4={function}", "--depth=quick"]
        times = []
        for _ in range(4):
            start = time.perf_counter()
            done = subprocess.run([sys.executable, "-m", "halfcheck", *words], capture_output=True)
            times.append(time.perf_counter() - start)
            assert done.returncode < 2, done.stderr
        yield f"quick audit of `examples/{target}`, s", statistics.median(times[1:]), "< 5"


def full() -> Iterator[Row]:
    for op, function in SWEEPS.items():
        with tempfile.TemporaryDirectory() as folder:
            flags = ["-O2", "-fno-strict-aliasing", *["-DPAIRS"] * op.startswith("bf16")]
            source, bare = str(HERE / "bare_blocks.cpp"), f"{folder}/bare"
            built = find_compiler("c++").run([*flags, source, "-o", bare])
            assert not built.returncode, built.stderr
            backend = audited(str(HEADER), op, bind={op: function})
            sweep, loop = sweep_beside(backend, op, [bare], at_least=10**9)
        yield f"{op} at `full`: CPU time, s", sweep, ""
        yield f"{op} at `full`: CPU time over a bare loop's", sweep / loop, "<= 1.5"


def gpu() -> Iterator[Row]:
    """The hard set, the diagnosis and the sweep, with the code compiled and loaded."""
    try:
        first_gpu()
    except UnavailableError as reason:
        print(f"GPU rows skipped: {reason}", file=sys.stderr)
        return
    targets = [("CUDA", HEADER, op, function, {}) for op, function in SWEEPS.items()]
    triton = EXAMPLES / "python" / "triton_mxfp8.py"
    for op in ("f32_to_mxfp8e4m3", "bf16_to_mxfp8e4m3") if find_spec("triton") else ():
        targets.append(("Triton", triton, op, "quantize", {"tensors": "torch"}))
    for name, path, op, function, how in targets:
        backend = audited(str(path), op, bind={op: function}, device="cuda", **how)
        with warm_context(backend, op, "full") as context:
            start = time.perf_counter()
            assert checked(context, backend, op).evidence.tally.checked > 10**9
            yield f"GPU: {name} {op} at `full`, s", time.perf_counter() - start, "< 5"


def measure() -> Iterator[Row]:
    for part in (quick, full, gpu):
        if part.__name__ in sys.argv or __name__ != "__main__" or not sys.argv[1:]:
            yield from part()


if __name__ == "__main__":
    show(measure())
