"""An operation: its name, its signature, and the class that knows what it computes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import prod
from typing import Annotated, Any, TypeVar

from halfcheck._core.formats import BOOL, FORMATS, FloatFormat, Format, IntFormat
from halfcheck._core.stored import ByName

T = TypeVar("T")


@dataclass(frozen=True)
class Operand:
    """One input or output of an operation."""

    name: str
    format: Format
    shape: tuple[int, ...] = ()  # This is its shape in one case, and () for a single value.
    held: bool = False  # Code may prepare for it once and keep it, as it does for a divisor.
    leads: bool = False  # Cases are sorted by it first, as they are by a held operand.
    # If its shape changes from call to call, each axis has the name of its size, or "1".
    axes: tuple[str, ...] = ()
    is_numeric: bool = False  # Python may return this output as numbers of any type.

    @property
    def length(self) -> int:
        """How many values it has in one case."""
        return prod(self.shape)


Operands = tuple[Operand, ...]


def sizes_of(operands: Operands) -> dict[str, int]:
    """Return the named sizes that these operands have."""
    pairs = (pair for each in operands for pair in zip(each.axes, each.shape, strict=False))
    return {name: size for name, size in pairs if not name.isdigit()}


def resized(operands: Operands, sizes: Mapping[str, int]) -> Operands:
    return tuple(
        replace(each, shape=tuple(sizes.get(axis, 1) for axis in each.axes)) if each.axes else each
        for each in operands
    )


@cache
def sort_order(operands: Operands) -> list[int]:
    """List the positions of the operands in the order by which cases are sorted."""
    return sorted(range(len(operands)), key=lambda i: not (operands[i].held or operands[i].leads))


@dataclass(frozen=True)
class Op:
    name: str
    spec_class: Annotated[Any, ByName()]  # This is a subclass of Spec, which `spec_of` calls.
    kind: str  # It tells apart the operations of one class. Only that class reads it.
    inputs: Operands  # They are in call order. A table of constants has none.
    outputs: Operands
    topic: str = ""  # Reports gather it under this heading.
    separator: str = ", "  # Reports put this between its operands.
    legs: tuple[str, ...] = ()  # These operations, one after the other, can stand in for it.
    formula: str = ""  # This is NAME=EXPR, if the user defined it.
    other_outputs: Operands = ()  # Code may give these in place of `outputs`.
    # If each element of a row gets its own verdict, this operation computes one element.
    element: "Op | None" = None
    noun: str = "case"
    is_apart: bool = False  # A glob binds it only if all that the glob matches are so.
    multiple: int = 64  # Sweeps pad a call of array code to a multiple of this many cases.
    is_always_padded: bool = False  # Code may rely on that padding, so it gets no other count.

    def __hash__(self) -> int:
        return hash(self.name)  # Every task looks up its operation, and all fields take too long.

    @cached_property
    def arity(self) -> int:
        return len(self.inputs)

    @cached_property
    def source(self) -> Format:
        """The format of the first operand. For a table, it is the format that it is about."""
        return (self.inputs or self.outputs)[0].format

    @cached_property
    def result(self) -> Format:
        return (self.element or self).outputs[-1].format

    @cached_property
    def input_bits(self) -> int:
        return sum(operand.format.bits * operand.length for operand in self.inputs)

    @cached_property
    def takes_rows(self) -> bool:
        """Whether a case holds a row of values, as for a block or a dot product."""
        return any(operand.shape for operand in self.inputs)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """A kernel has named sizes. Its case is one whole call, and a batch may have any shape."""
        return sizes_of(self.inputs)

    def resized(self, sizes: Mapping[str, int]) -> "Op":
        return replace(
            self, inputs=resized(self.inputs, sizes), outputs=resized(self.outputs, sizes)
        )

    def fitted(self, inputs: Operands) -> "Op":
        """Return the operation at the shape of these inputs."""
        return self.resized(sizes_of(inputs)) if self.sizes and inputs != self.inputs else self

    @cached_property
    def row_length(self) -> int:
        return max((operand.length for operand in self.inputs), default=1)

    @cached_property
    def reduces(self) -> bool:
        """Whether a case holds a row of values and gives a single one."""
        return self.takes_rows and [each.shape for each in self.outputs] == [()]

    @property
    def output_forms(self) -> list[Operands]:
        return [self.outputs, self.other_outputs] if self.other_outputs else [self.outputs]

    @property
    def has_fast_ranges(self) -> bool:
        """Whether there are fast ways through consecutive values of its last operand."""
        if self.takes_rows:
            return False
        if self.held:
            return self.source.bits in (16, 32)
        return self.input_bits == (48 if self.arity == 3 else 32)

    @cached_property
    def operand_names(self) -> list[str]:
        return [operand.name for operand in self.inputs]

    @cached_property
    def held(self) -> Operand | None:
        return next((operand for operand in self.inputs if operand.held), None)

    @cached_property
    def sorted_inputs(self) -> Operands:
        return self.in_sort_order(self.inputs)

    @property
    def to_integer(self) -> bool:
        from_float = isinstance(self.source, FloatFormat)
        return from_float and isinstance(self.result, IntFormat) and self.result != BOOL

    @property
    def is_member(self) -> bool:
        """Whether it is one member of a table of constants, which is bound as TABLE.MEMBER."""
        return "." in self.name

    def in_sort_order(self, operands: Sequence[T]) -> tuple[T, ...]:
        return tuple(operands[i] for i in sort_order(self.inputs))

    def in_call_order(self, case: Sequence[T]) -> tuple[T, ...]:
        return tuple(case[i] for i in self._sorted_positions)

    @cached_property
    def _sorted_positions(self) -> list[int]:
        return [self.sorted_inputs.index(operand) for operand in self.inputs]


def operands(fmt: Format, count: int) -> Operands:
    """Make single operands of one format, under the usual names."""
    return tuple(Operand(name, fmt) for name in ("x" if count == 1 else "abc"[:count]))


def result(fmt: Format) -> Operands:
    return (Operand("result", fmt),)


# A table of constants has no operands. To be called, it takes a member's index and gives its bits.
MEMBER_INDEX = (Operand("member", FORMATS["u16"]),)
MEMBER_VALUE = result(FORMATS["u64"])
