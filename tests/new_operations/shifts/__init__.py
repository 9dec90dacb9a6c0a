"""An operation with an oracle of its own: shifts, with operands of two formats."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from halfcheck._core.arrays import unpack
from halfcheck._core.causes import Stage, cause
from halfcheck._core.formats import FORMATS
from halfcheck._core.numbers import Answer
from halfcheck._core.ops import Op, Operand, result
from halfcheck._core.random import spread
from halfcheck._core.rules import Rules
from halfcheck._oracle.cases.parts import Scatter
from halfcheck._oracle.cases.sweeps import Coverage, Listing
from halfcheck._oracle.library import Oracle
from halfcheck._oracle.spec import OracleSpec


class Kind(StrEnum):
    RIGHT = "right"


@dataclass(frozen=True)
class ShiftRules(Rules):
    wraps: bool = False


@cause("count-wraps", "Test the count before you shift.")
def count_wraps(op, claim):
    yield count_wraps.step("takes the count modulo the width", Stage.READ, wraps=True)


class Shifts(OracleSpec):
    oracle = Oracle(Kind, ShiftRules, [Path(__file__).parent])
    causes = (count_wraps,)

    @classmethod
    def operations(cls, fmt):
        if fmt.name == "u32":
            inputs = Operand("x", fmt), Operand("count", FORMATS["u8"])
            yield Op("u32_shift", cls, Kind.RIGHT, inputs, result(fmt), "shifts", " >> ")

    def behaviours(self):
        return [ShiftRules()]

    def answer(self, operands, rules, got=None):
        return Answer(operands[0] >> operands[1])

    def listing(self, seed):
        return Listing.of(unpack(self.op, spread(0, 2**40 - 1, 4096).values(seed)))

    def coverage(self, depth, slow):
        return Coverage((Scatter(spread(0, 2**40 - 1, 1 << 18)),), "a sample: random cases")


SPECS = [Shifts]
