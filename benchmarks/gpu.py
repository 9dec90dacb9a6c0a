"""Sweeps on the GPU, warm, from the call to the counts, beside bare kernels."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from common import Row, audited, bundled, checked, show_chosen, sweep, warm_context

from halfcheck._core.random import Strata
from halfcheck._oracle.cases.parts import Block, Part
from halfcheck._targets import sources
from halfcheck._targets.backend import Backend
from halfcheck._targets.cuda import compiler
from halfcheck._targets.cuda.device import first_gpu

HERE = Path(__file__).parent


def _median_ms(action: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def _sweep_ms(
    backend: Backend, op: str, parts: list[Part] | None = None, repeats: int = 5
) -> float:
    with warm_context(backend, op, "full") as context:
        audit = checked(context, backend, op)
        return _median_ms(lambda: sweep(audit, parts), repeats)


@cache
def _bare_kernels() -> Any:
    import cupy

    folders = [sources.BUNDLED, *compiler.include_folders()]
    flags = [f"-arch={first_gpu().architecture}", "-default-device", *(f"-I{f}" for f in folders)]
    cubin, log = compiler.compile_source((HERE / "bare.cu").read_text(), flags)
    assert cubin, log
    total, module = cupy.zeros(1, "uint64"), cupy.cuda.Module()
    module.load(cubin)
    return module, total


def _bare_ms(
    name: str, firsts: Sequence[int] = (0,), threads: int = 1 << 20, repeats: int = 5
) -> float:
    module, total = _bare_kernels()

    def run() -> None:
        for first in firsts:
            module.get_function(name)((threads // 256,), (256,), (total, np.uint32(first)))
        total.get()

    return _median_ms(run, repeats)


def _beside_bare(what: str, sweep: float, bare: float, limit: str) -> Iterator[Row]:
    yield f"{what}, ms", sweep, ""
    yield f"{what}, over a bare kernel", sweep / bare, limit


def conversions() -> Iterator[Row]:
    yield "a bare kernel of conversions, ms", _bare_ms("conversions"), ""
    for fmt in ("f16", "bf16", "e5m2", "e4m3fn", "e3m2", "e2m3", "e2m1"):
        op = f"f32_to_{fmt}"
        yield f"`cuda` {op}, ms", _sweep_ms(bundled("cuda", op), op), "<= 10"
    for fmt, bits in (("e5m2fnuz", "5, 2, 16"), ("e4m3fnuz", "4, 3, 8")):
        op = f"f32_to_{fmt}"
        bind = {op: f"narrow_to(x, {bits}, FNUZ)"}
        backend = audited(str(HERE / "formats.h"), op, bind=bind, device="cuda")
        yield f"software {op}, ms", _sweep_ms(backend, op), "<= 10"
    bind = {"f32_to_f16": "__float2half_rz(x)"}
    truncating = audited("<cuda_fp16.h>", "f32_to_f16", bind=bind, device="cuda")
    yield "truncating f32_to_f16, ms", _sweep_ms(truncating, "f32_to_f16"), "<= 20"
    if find_spec("torch"):
        op, how = "f32_to_bf16", {"tensors": "torch", "device": "cuda"}
        cast = audited("torch", op, bind={op: "lambda t: t.to(torch.bfloat16)"}, **how)
        yield f"torch's {op}, ms", _sweep_ms(cast, op), "< 1,000"


def pairs() -> Iterator[Row]:
    for op in ("f16_add", "f16_mul", "f16_div", "f16_lt", "bf16_add", "bf16_mul"):
        times = _sweep_ms(bundled("cuda", op), op), _bare_ms(op if "div" in op else "f16_add")
        yield from _beside_bare(f"`cuda` {op}, 2^32 pairs", *times, "<= 1.5")


def divisors() -> Iterator[Row]:
    times = _sweep_ms(bundled("flashinfer-legacy@cuda", "u32_div"), "u32_div"), _bare_ms("divisors")
    yield from _beside_bare("`flashinfer-legacy@cuda`, every divisor", *times, "<= 1.3")


def triples() -> Iterator[Row]:
    """32 values of a in each 1,024, which gives every exponent of half its share."""
    rows, firsts = 32 << 16, [1024 * k + 96 * (k % 8) + 128 << 16 for k in range(64)]
    parts: list[Part] = [Block(Strata(first, rows), ((0, 1 << 16),)) for first in firsts]
    for op in ("f16_mulAdd", "bf16_mulAdd"):
        times = _sweep_ms(bundled("cuda", op), op, parts, 1), _bare_ms(op, firsts, rows, 1)
        yield from _beside_bare(f"`cuda` {op}, 2^43 triples", *times, "<= 3")


PARTS = (conversions, pairs, divisors, triples)


if __name__ == "__main__":
    show_chosen(PARTS)
