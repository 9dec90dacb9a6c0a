"""How a value is divided by a scale."""

from dataclasses import dataclass
from enum import StrEnum

from halfcheck._operations.arithmetic.rules import RoundingRules


class Division(StrEnum):
    NEAR = "near"  # The quotient is within the slack of any way below. Only this is ever claimed.
    EXACT = "exact"
    FLOAT32 = "float32"
    RECIPROCAL = "reciprocal"
    RECIPROCAL_FIRST = "reciprocal-first"  # It multiplies by (1 / tensor scale) / block scale.


@dataclass(frozen=True)
class ScalingRules(RoundingRules):
    division: Division = Division.NEAR
    tensor_scale: int = 0x3F800000  # This is a float32 bit pattern.
    divisor_bits: int = 0  # If set, the divisor is first rounded to this precision.
    reciprocal_bits: int = 0  # If set, the divisor's reciprocal is rounded to this precision.

    @property
    def leaves_a_choice(self) -> bool:
        return True
