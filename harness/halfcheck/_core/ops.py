"""An operation: its name, its signature, and the family that knows what it computes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, TypeVar

from halfcheck._core.family import Family
from halfcheck._core.formats import BOOL, FloatFormat, Format, IntFormat
from halfcheck._core.stored import FamilyByName

T = TypeVar("T")


@dataclass(frozen=True)
class Operand:
    """One operand or result."""

    name: str
    format: Format
    held: bool = False  # code may prepare for this operand once, and keep it while the others vary
    leads: bool = False  # cases sort by it, as they do by a held one
    lanes: int = 1  # of a wide operation: the values in one row


@dataclass(frozen=True)
class Wide:
    """The arrays of code that takes whole rows, such as blocks, each of which holds many cases."""

    inputs: tuple[Operand, ...]
    forms: tuple[tuple[Operand, ...], ...]  # the outputs; code gives any one of these
    noun: str  # for a row
    reduces: bool = False  # a row is one case, and gives one value

    @property
    def outputs(self) -> tuple[Operand, ...]:
        return self.forms[0]

    @property
    def lanes(self) -> int:
        return self.inputs[-1].lanes


@dataclass(frozen=True)
class Op:
    name: str
    family: Annotated[Family[Any], FamilyByName()]
    kind: str  # one of the family's own words; nothing else looks at it
    inputs: tuple[Operand, ...]  # in call order
    outputs: tuple[Operand, ...]
    topic: str = ""  # the heading that reports gather it under
    separator: str = ", "  # between its operands, in a report
    legs: tuple[str, ...] = ()  # operations that, one after the other, stand in for it
    since: int = 1  # the edition that added it
    wide: Wide | None = None  # then `inputs` and `outputs` are only those of one case
    formula: str = ""  # NAME=EXPR, if the user defined it

    @cached_property
    def arity(self) -> int:
        return len(self.inputs)

    @cached_property
    def source(self) -> Format:
        """The format of the first operand; of a table, the format that it is about."""
        return (self.inputs or self.outputs)[0].format

    @cached_property
    def result(self) -> Format:
        return self.outputs[0].format

    @cached_property
    def input_bits(self) -> int:
        return sum(port.format.bits for port in self.inputs)

    @property
    def has_rows(self) -> bool:
        """Whether there are fast ways through consecutive values of its last operand."""
        if self.held:
            return self.source.bits in (16, 32)
        return self.input_bits == (48 if self.arity == 3 else 32)

    @cached_property
    def operand_names(self) -> list[str]:
        return [port.name for port in self.inputs]

    @cached_property
    def held(self) -> Operand | None:
        return next((port for port in self.inputs if port.held), None)

    @cached_property
    def sorted_inputs(self) -> tuple[Operand, ...]:
        """In sort order, the order of a case's operands inside halfcheck."""
        return tuple(sorted(self.inputs, key=lambda port: not (port.held or port.leads)))

    @property
    def to_integer(self) -> bool:
        from_float = isinstance(self.source, FloatFormat)
        return from_float and isinstance(self.result, IntFormat) and self.result != BOOL

    @property
    def is_member(self) -> bool:
        """An operation without inputs is a table, whose members are bound as TABLE.MEMBER."""
        return "." in self.name

    @property
    def is_reduction(self) -> bool:
        """Then a case holds every lane of every operand, in call order."""
        return bool(self.wide and self.wide.reduces)

    def in_sort_order(self, operands: Sequence[T]) -> tuple[T, ...]:
        return tuple(operands[self.operand_names.index(p.name)] for p in self.sorted_inputs)

    def in_call_order(self, case: Sequence[T]) -> tuple[T, ...]:
        return tuple(case if self.is_reduction else [case[row] for row in self._rows])

    @cached_property
    def _rows(self) -> list[int]:
        return [self.sorted_inputs.index(port) for port in self.inputs]


def operands(fmt: Format, count: int) -> tuple[Operand, ...]:
    """Of one format, under the usual names."""
    return tuple(Operand(name, fmt) for name in ("x" if count == 1 else "abc"[:count]))


def result(fmt: Format) -> tuple[Operand, ...]:
    return (Operand("result", fmt),)
