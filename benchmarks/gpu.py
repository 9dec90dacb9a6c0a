"""Sweeps on the GPU, warm, from the call to the tally, beside bare kernels."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

from common import Row, audited, bundled, checked, show, warm_context

from halfcheck._backends import sources
from halfcheck._backends.backend import Backend
from halfcheck._backends.cuda import compiler
from halfcheck._backends.cuda.device import first_gpu
from halfcheck._engine import tasks
from halfcheck._engine.guard import Guard
from halfcheck._errors import UnavailableError

HERE = Path(__file__).parent


def _median_ms(action: Callable[[], object]) -> float:
    times = []
    for _ in range(6):
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def _sweep_ms(backend: Backend, op: str) -> float:
    with warm_context(backend, op, "full") as context:
        check = checked(context, backend, op)
        code = tasks.Code(check.op, (backend.recipes[op],))
        guard = Guard(context.pool(backend), code, check.job, 60)
        return _median_ms(lambda: [guard.sweep(check.job, part) for part in check.plan.parts])


def _bare_ms() -> dict[str, float]:
    import cupy

    folders = [sources.BUNDLED, *compiler.include_folders()]
    flags = [f"-arch={first_gpu().architecture}", "-default-device", *(f"-I{f}" for f in folders)]
    cubin, log = compiler.compile_source((HERE / "bare.cu").read_text(), flags)
    assert cubin, log
    total, module = cupy.zeros(1, "uint64"), cupy.cuda.Module()
    module.load(cubin)

    def timed(name: str) -> float:
        return _median_ms(
            lambda: (module.get_function(name)((4096,), (256,), (total,)), total.get())
        )

    return {name: timed(name) for name in ("conversions", "pairs", "divisors")}


def _whole_run_seconds() -> float:
    names = [name for name, source in sources.bundled().items() if source.spec.device == ["cuda"]]
    with tempfile.TemporaryDirectory() as cache:
        cold = {"HALFCHECK_CACHE": cache, "CUDA_CACHE_DISABLE": "1"}
        command = [sys.executable, "-m", "halfcheck", "run", *names, "--depth", "full"]
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | cold)
        assert done.returncode < 2, done.stderr
        return time.perf_counter() - start


def measure() -> Iterator[Row]:
    try:
        first_gpu()
    except UnavailableError as reason:
        print(f"GPU rows skipped: {reason}", file=sys.stderr)
        return
    for name, milliseconds in _bare_ms().items():
        yield f"GPU: bare kernel, {name}, ms", milliseconds, ""
    for fmt in ("f16", "bf16", "e5m2", "e4m3fn", "e3m2", "e2m3", "e2m1"):
        op = f"f32_to_{fmt}"
        yield f"GPU: `cuda` {op}, ms", _sweep_ms(bundled("cuda", op), op), "<= 10"
    for fmt, bits in (("e5m2fnuz", "5, 2, 16"), ("e4m3fnuz", "4, 3, 8")):
        op = f"f32_to_{fmt}"
        bind = {op: f"narrow_to(x, {bits}, FNUZ)"}
        backend = audited(str(HERE / "formats.h"), op, bind=bind, device="cuda")
        yield f"GPU: software {op}, ms", _sweep_ms(backend, op), "<= 10"
    bind = {"f32_to_f16": "__float2half_rz(x)"}
    truncating = audited("<cuda_fp16.h>", "f32_to_f16", bind=bind, device="cuda")
    yield "GPU: truncating f32_to_f16, ms", _sweep_ms(truncating, "f32_to_f16"), "<= 20"
    for op in ("f16_add", "f16_mul", "f16_div", "f16_lt", "bf16_add", "bf16_mul"):
        yield f"GPU: `cuda` {op}, 2^32 pairs, ms", _sweep_ms(bundled("cuda", op), op), "<= 25"
    divider = bundled("flashinfer-legacy@cuda", "u32_div")
    yield (
        "GPU: `flashinfer-legacy@cuda`, every divisor, ms",
        _sweep_ms(divider, "u32_div"),
        "<= 600",
    )
    if find_spec("torch"):
        op, how = "f32_to_bf16", {"tensors": "torch", "device": "cuda"}
        cast = audited("torch", op, bind={op: "lambda t: t.to(torch.bfloat16)"}, **how)
        yield f"GPU: torch's {op}, ms", _sweep_ms(cast, op), "< 1,000"
    yield "GPU: `run` of all device backends, compiling too, s", _whole_run_seconds(), "<= 30"


if __name__ == "__main__":
    show(measure())
