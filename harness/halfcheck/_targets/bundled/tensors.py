"""PyTorch's conversions and functions, on the CPU."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

torch.set_num_threads(1)

_NAMES = {"f64": "float64", "f32": "float32", "f16": "float16", "bf16": "bfloat16"}
_BITS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
_FUNCTIONS = {
    "rcp": torch.reciprocal,
    "gelu_tanh": partial(torch.nn.functional.gelu, approximate="tanh"),
    **{name: getattr(torch.nn.functional, name) for name in ("silu", "softplus", "gelu")},
}


def _dtype(name: str) -> Any:
    return getattr(torch, _NAMES.get(name, f"float8_{name}"))


def implement(operation: str) -> Callable[..., Any]:
    name, _, kind = operation.partition("_")
    source = result = _dtype(name)
    if kind.startswith("to_"):
        result = _dtype(kind.removeprefix("to_"))
        function = partial(torch.Tensor.to, dtype=result)
    else:
        function = _FUNCTIONS.get(kind) or getattr(torch, kind)
    return lambda x: function(torch.from_numpy(x).view(source)).view(_BITS[result.itemsize]).numpy()
