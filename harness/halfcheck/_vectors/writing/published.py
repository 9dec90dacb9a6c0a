"""The set that is written when no operation is named, and is kept in `vectors/`."""

from dataclasses import dataclass, field
from itertools import product
from typing import get_args

from halfcheck._core.claims import Claim, FixedRounding, ScaleRuleClaim
from halfcheck._core.formats import NARROW

_BLOCKS = ("mxfp8e4m3", "mxfp8e5m2", "mxfp6e3m2", "mxfp6e2m3", "mxfp4", "mxint8", "nvfp4")


@dataclass(frozen=True)
class Item:
    op: str
    count: int | None = None
    claim: Claim = field(default_factory=Claim)
    ranges: bool = False


def default_set() -> list[Item]:
    items = [Item("f32_to_f16", 8192)]
    items += [Item("f32_to_f16", 2048, Claim(rounding)) for rounding in get_args(FixedRounding)[1:]]
    items += [Item(op, 4096) for op in ("f16_to_f32", "f64_to_f16", "f32_to_bf16", "f16_mulAdd")]
    items += [Item(f"f16_{kind}", 2048) for kind in ("add", "sub", "mul", "div")]
    items += [Item(op, 1024) for op in ("f16_sqrt", "i32_to_f16", "f16_to_i32", "bf16_to_f32")]
    items += [Item(f"f16_{kind}", 512) for kind in ("eq", "ne", "lt", "le", "min", "max")]
    small = [fmt.name for fmt in NARROW if fmt.bits <= 8]
    for name in small:
        items += [Item(f"f32_to_{name}", 1024)]
        if name in ("e5m2", "e4m3fn"):
            items += [Item(f"f32_to_{name}", 1024, Claim(overflow="saturate"))]
        items += [Item(f"{name}_to_f32")]
    items += [Item(op, 2048) for op in ("u32_div", "u32_rem", "i32_div", "u64_div", "i64_div")]
    for name in _BLOCKS:
        usual = Claim(scale_rule="even" if name == "nvfp4" else "floor")
        items += [Item(f"f32_to_{name}", 64), Item(f"f32_to_{name}", 192, usual)]
        items += [Item(f"{name}_to_f32", 48)]
    for name, rule in product(("mxfp8e4m3", "mxfp4"), get_args(ScaleRuleClaim)[2:]):
        items += [Item(f"f32_to_{name}", 128, Claim(scale_rule=rule))]
    items += [
        Item("bf16_to_mxfp8e4m3", 128),
        Item("bf16_to_mxfp4", 128),
        Item("bf16_to_nvfp4", 128),
    ]
    items += [Item("bf16_to_e4m3fn_scaled", 1024, Claim(overflow="saturate"))]
    items += [Item(f"f16_{kind}", 256) for kind in ("floor", "round", "rint", "nextUp", "fmod")]
    items += [
        Item(op, 512, Claim(ulp=0.5)) for op in ("f16_exp", "f16_log", "f16_tanh", "bf16_gelu")
    ]
    return items + [Item(f"f32_to_{name}", ranges=True) for name in ("f16", *small)]
