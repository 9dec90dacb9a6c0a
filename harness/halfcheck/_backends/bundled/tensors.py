"""PyTorch's conversions, on the CPU."""

from collections.abc import Callable
from typing import Any

import torch

torch.set_num_threads(1)

_NAMES = {"f64": "float64", "f32": "float32", "f16": "float16", "bf16": "bfloat16"}
_BITS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def implement(operation: str) -> Callable[..., Any]:
    source, result = (getattr(torch, _NAMES.get(n, f"float8_{n}")) for n in operation.split("_to_"))
    return lambda x: (
        torch.from_numpy(x).view(source).to(result).view(_BITS[result.itemsize]).numpy()
    )
