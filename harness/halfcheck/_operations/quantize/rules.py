"""How a value is divided by a scale."""

from dataclasses import dataclass
from enum import StrEnum

from halfcheck._operations.arithmetic.rules import RoundingRules


class Division(StrEnum):
    NEAR = "near"  # as near as any of the others; only this is ever claimed
    EXACT = "exact"
    FLOAT32 = "float32"
    RECIPROCAL = "reciprocal"
    RECIPROCAL_FIRST = "reciprocal-first"  # (1 / the tensor's scale) / the block's


@dataclass(frozen=True)
class ScalingRules(RoundingRules):
    division: Division = Division.NEAR
    tensor_scale: int = 0x3F800000  # as float32 bits
    divisor_bits: int = 0  # the divisor is first rounded to this precision
    reciprocal_bits: int = 0  # or its reciprocal is

    @property
    def leaves_a_choice(self) -> bool:
        return True
