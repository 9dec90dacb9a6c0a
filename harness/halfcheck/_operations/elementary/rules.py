"""The rules of a function: how it is rounded, and how far a result may be from the exact one."""

from dataclasses import dataclass
from enum import StrEnum

from halfcheck._operations.floats.rules import FloatRules


class Kind(StrEnum):
    TABLE = "table"


@dataclass(frozen=True)
class FunctionRules(FloatRules):
    ulp: float = 1.0
    abs_error: float = 0.0
    # The rest are faults. Each allows one kind of wrong result, and no result is of two kinds.
    loses_zero_sign: bool = False
    misses_specials: bool = False
    gives_nan: bool = False
    gives_infinity: bool = False
    flips_sign: bool = False
    is_inaccurate: bool = False

    @property
    def leaves_a_choice(self) -> bool:
        return True
