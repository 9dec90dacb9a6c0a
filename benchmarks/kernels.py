"""A quick audit of each built-in kernel, in NumPy."""

import time
from collections.abc import Iterator
from pathlib import Path

from commands import watched
from common import Row, show_chosen

TARGET = Path(__file__).parents[1] / "tests" / "data" / "kernels.py"
CODES = {
    "sum": "total(x.astype(F)).astype(x.dtype)",
    "mean": "x.astype(F).mean(-1).astype(x.dtype)",
    "logsumexp": "logsumexp(x).astype(x.dtype)",
    **{name: name for name in ("softmax", "log_softmax", "rms_norm", "layer_norm", "matmul")},
    "attention": "attention",
    "causal_attention": "attention(q, k, v, shift=0)",
}


def audits() -> Iterator[Row]:
    largest = 0.0
    for name, code in CODES.items():
        words = "audit", str(TARGET), f"--bind=f16_{name}={code}", "--tensors=numpy"
        start = time.perf_counter()
        largest = max(largest, watched(*words, "--depth=quick")[1])
        yield f"quick audit of f16_{name}, s", time.perf_counter() - start, "< 10"
    yield "quick audit of a kernel, the largest peak of all its processes, MB", largest, "< 1,000"


if __name__ == "__main__":
    show_chosen([audits])
