"""NumPy's float16 and integers, and ml_dtypes' formats, which are NumPy types too."""

from collections.abc import Callable
from typing import Any

import numpy as np

_ML_DTYPES = {"bf16": "bfloat16", "e3m2": "float6_e3m2fn", "e2m3": "float6_e2m3fn"}
_ML_DTYPES["e2m1"] = "float4_e2m1fn"
_UFUNCS = {
    "sub": "subtract",
    "mul": "multiply",
    "div": "divide",
    "neg": "negative",
    "min": "minimum",
    "max": "maximum",
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "rcp": "reciprocal",
}


def _dtype(name: str) -> Any:
    if name == "bool":
        return np.bool_
    if name[0] in "fiu":
        return np.dtype(f"{name[0]}{int(name[1:]) // 8}")
    import ml_dtypes

    return getattr(ml_dtypes, _ML_DTYPES.get(name, f"float8_{name}"))


def implement(operation: str) -> Callable[..., Any]:
    name, _, kind = operation.partition("_")
    source = _dtype(name)
    if kind.startswith("to_"):
        result = _dtype(kind.removeprefix("to_"))
        return lambda x: x.view(source).astype(result)
    if name[0] == "u":
        return np.floor_divide if kind == "div" else np.remainder
    function = getattr(np, _UFUNCS.get(kind, kind))
    return lambda *operands: function(*(operand.view(source) for operand in operands))
