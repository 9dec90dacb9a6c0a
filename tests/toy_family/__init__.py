"""A family from outside the package: shifts, with operands of two formats."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from halfcheck._cases.parts import Scatter
from halfcheck._cases.plan import EdgeCases, Plan
from halfcheck._cases.random import spread
from halfcheck._core.arrays import unpack
from halfcheck._core.causes import Stage, cause
from halfcheck._core.family import Family
from halfcheck._core.formats import FORMATS
from halfcheck._core.numbers import Answer
from halfcheck._core.ops import Op, Operand, result
from halfcheck._core.rules import Rules
from halfcheck._oracle import Oracle


class Kind(StrEnum):
    RIGHT = "right"


@dataclass(frozen=True)
class ShiftRules(Rules):
    wraps: bool = False


@cause("count-wraps", "Test the count before you shift.")
def count_wraps(op, claim):
    yield count_wraps.step("takes the count modulo the width", Stage.READ, wraps=True)


class Shifts(Family):
    name = "shifts"
    rules = ShiftRules
    oracle = Oracle(Kind, ShiftRules, [Path(__file__).parent])
    causes = (count_wraps,)

    def ops(self, fmt):
        if fmt.name == "u32":
            ports = Operand("x", fmt), Operand("count", FORMATS["u8"])
            yield Op("u32_shift", self, Kind.RIGHT, ports, result(fmt), "shifts", " >> ")

    def behaviours(self, op, claim):
        return [ShiftRules()]

    def reference(self, op, operands, rules):
        return Answer(operands[0] >> operands[1])

    def edge_cases(self, op, claim, seed):
        return EdgeCases.of(unpack(op, spread(0, 2**40 - 1, 4096).values(seed)))

    def plan(self, op, claim, depth, slow):
        return Plan((Scatter(spread(0, 2**40 - 1, 1 << 18)),), "a sample: random cases")
