"""How a decoder reads a scale, and the faults of that."""

from dataclasses import dataclass
from enum import StrEnum

from halfcheck._core.causes import Stage, Step
from halfcheck._core.ops import Op
from halfcheck._operations.floats.causes import flushes_inputs, specials_misread
from halfcheck._operations.quantize.blocks.causes import not_applied
from halfcheck._operations.quantize.formats import block_of
from halfcheck._operations.quantize.rules import ScalingRules


class NanScale(StrEnum):
    NAN = "nan"
    INFINITY = "infinity"
    NUMBER = "a number"
    ZERO = "zero"


@dataclass(frozen=True)
class DecoderRules(ScalingRules):
    nan_scale: NanScale = NanScale.NAN
    least_scale_is_zero: bool = False
    scale_shift: int = 0
    ignores_tensor: bool = False


def faults(op: Op) -> list[Step]:
    stage = Stage.READ
    steps = [
        specials_misread.step(f"reads the NaN scale as {way}", stage, nan_scale=way)
        for way in list(NanScale)[1:]
    ]
    for shift in (1, -1, 2, -2, 6):
        phrase = f"multiplies by {2.0**shift:g} times the scale"
        steps.append(not_applied.step(phrase, stage, scale_shift=shift))
    if block_of(op).is_mx:
        phrase = "reads the scale 2^-127 as zero"
        return [*steps, flushes_inputs.step(phrase, stage, least_scale_is_zero=True)]
    return [*steps, not_applied.step("leaves out the tensor's scale", stage, ignores_tensor=True)]
