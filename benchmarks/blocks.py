"""Quantizers of blocks and of groups: quick audits, and full sweeps beside bare loops."""

import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from common import Row, audited, checked, show_chosen, warm_context, warm_seconds
from cpu import EXAMPLES, sweep_beside

from halfcheck._build.compilers import find_compiler

HERE = Path(__file__).parent
HEADER = HERE / "quantizers.h"
SWEEPS = {"f32_to_mxfp4": "quantize_unpacked", "bf16_to_mxfp4": "quantize_bf16"}
QUANTIZERS = HERE.with_name("tests") / "data" / "quantizers.py"
IN_C = "quantize(x, scales, y, count, length, FLT_MIN)"


def quick() -> Iterator[Row]:
    """The whole command, and so the target's own time too."""
    for target, function in (("c/mxfp4.h", "quantize_unpacked"), ("python/mxfp4.py", "quantize")):
        words = ["audit", EXAMPLES / target, "--bind", f"f32_to_mxfp4={function}", "--depth=quick"]
        yield f"quick audit of `examples/{target}`, s", warm_seconds(*words), "< 5"


def full() -> Iterator[Row]:
    """Of float32, the sixteenth of the maxima that lies below 2."""
    for op, function in SWEEPS.items():
        with tempfile.TemporaryDirectory() as folder:
            flags = ["-O2", "-fno-strict-aliasing", *["-DPAIRS"] * op.startswith("bf16")]
            source, bare = str(HERE / "bare_blocks.cpp"), f"{folder}/bare"
            built = find_compiler("c++").run([*flags, source, "-o", bare])
            assert not built.returncode, built.stderr
            backend = audited(str(HEADER), op, bind={op: function})
            shard = (8, 16) if op.startswith("f32") else (1, 1)
            sweep, loop = sweep_beside(backend, op, [bare], 10**9 // shard[1], shard=shard)
        yield f"{op} at `full`: CPU time of the whole, s", sweep * shard[1], ""
        yield f"{op} at `full`: CPU time over a bare loop's", sweep / loop, "<= 1.5"


def quick_groups() -> Iterator[Row]:
    c = EXAMPLES / "c" / "int8.h", f"--bind=f32_quantize_i8={IN_C}"
    python = QUANTIZERS, "--tensors=numpy"
    for what, words in (
        ("f32_quantize_i8 in C", c),
        ("bf16_quantize_e4m3fn in NumPy", (*python, "--bind=bf16_quantize_e4m3fn=fp8")),
        ("a truncating one", (*python, "--bind=f16_quantize_i8=symmetric(x, whole=np.trunc)")),
    ):
        yield f"quick audit of {what}, s", warm_seconds("audit", *words, "--depth=quick"), "< 5"


def full_groups() -> Iterator[Row]:
    op = "f32_quantize_i8"
    with tempfile.TemporaryDirectory() as folder:
        bare = f"{folder}/bare"
        built = find_compiler("c").run(["-O2", str(HERE / "bare_groups.c"), "-o", bare, "-lm"])
        assert not built.returncode, built.stderr
        backend = audited(str(EXAMPLES / "c" / "int8.h"), op, bind={op: IN_C})
        sweep, loop = sweep_beside(backend, op, [bare], 2**25)
    yield f"{op} at `full`: CPU time of the whole, s", sweep, ""
    yield f"{op} at `full`: CPU time over a bare loop's", sweep / loop, "<= 1.5"


def on_gpu() -> Iterator[Row]:
    """The edge cases, the diagnosis and the sweep, with the code compiled and loaded."""
    targets = [("CUDA", HEADER, op, function, {}) for op, function in SWEEPS.items()]
    triton = EXAMPLES / "python" / "triton_mxfp8.py"
    for op in ("f32_to_mxfp8e4m3", "bf16_to_mxfp8e4m3") if find_spec("triton") else ():
        targets.append(("Triton", triton, op, "quantize", {"tensors": "torch"}))
    for name, path, op, function, how in targets:
        backend = audited(str(path), op, bind={op: function}, device="cuda", **how)
        with warm_context(backend, op, "full") as context:
            start = time.perf_counter()
            assert checked(context, backend, op).evidence.checked > 10**9
            yield f"{name} {op} at `full`, s", time.perf_counter() - start, "< 5"


if __name__ == "__main__":
    show_chosen([quick, full, quick_groups, full_groups, on_gpu])
