"""The rules of stochastic rounding."""

from dataclasses import dataclass
from enum import StrEnum

from halfcheck._operations.floats.rules import FloatRules


class Kind(StrEnum):
    CONVERT = "convert"


@dataclass(frozen=True)
class StochasticRules(FloatRules):
    random_bits: int = 0  # of the operand r; 0 if the code draws its own
    # Faults. Each lets one kind of wrong result through, and no result is of two kinds.
    nan_gives_infinity: bool = False
    nan_gives_number: bool = False
    gives_nan: bool = False
    loses_zero_sign: bool = False
    drops_carry: bool = False
    strays: bool = False

    @property
    def leaves_a_choice(self) -> bool:
        return True
