"""What a scaled cast does beyond dividing, where its result is an integer."""

from dataclasses import dataclass

from halfcheck._operations.quantize.rules import ScalingRules


@dataclass(frozen=True)
class CastRules(ScalingRules):
    zero_point: int = 0
    is_symmetric: bool = False  # It leaves out the lowest code.
    # These are faults.
    adds_zero_first: bool = False
    via_integer_bits: int = 0  # A quotient beyond such an integer becomes its lowest, as on x86.
