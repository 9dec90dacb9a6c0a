"""The C and C++ expressions that may compute an operation, before any is compiled."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from halfcheck._core.convention import MAX_LANES, Convention
from halfcheck._core.formats import BOOL, Format
from halfcheck._core.ops import Op, Operand


@dataclass(frozen=True)
class Unit:
    """One way to compute one operation."""

    op: Op
    text: str
    # An expression; or a function's name, called with the `parameters` that it declares, with
    # `parameters` that convert to one type alone, or with bits if it takes no float.
    # Or an expression of arrays; one of packed values of the types in `parameters`; or no
    # computation, but the question of a function's signature. Or an expression of an
    # operation's rows.
    form: Literal[
        "expression",
        "declared",
        "overloaded",
        "integers",
        "pointers",
        "packed",
        "signature",
        "rows",
    ] = "expression"
    parameters: tuple[str, ...] = ()
    setup: str | None = None
    type: str | None = None
    typed: Format | None = None  # the format whose operands arrive as `type`
    own: bool = False  # only the type's own operators count
    optional: bool = False  # it was not asked for, so it may be missing
    guessed_width: bool = False  # so the result's type must bear the guess out
    spelling: str = ""  # as a user would write it
    instead: bool = False  # a spelling that is judged only where the type has no other
    convention: Convention | None = None  # It has one if it takes several cases at once.
    lane_bits: int = 0
    arrays: tuple[tuple[Operand, tuple[str, ...]], ...] = ()  # Those of rows, with their names.
    flags: str | None = None  # if its flags are wanted: an expression, or "" for the thread's
    per_row: bool = False  # Its expression gives the one result of one row.
    number: int = 0

    @property
    def is_scalar(self) -> bool:
        return not self.convention and self.form != "signature"

    @property
    def launches_kernel(self) -> bool:
        return "<<<" in self.text

    @property
    def chunk(self) -> int:
        """The cases that a sweep on the host hands to array code at a time."""
        assert self.convention
        width, keeps_alignment = (
            self.convention.width(self.op),
            self.convention.align == 1 or not self.convention.lanes,
        )
        most = min(self.convention.most or MAX_LANES, MAX_LANES)
        return max(most // width, 1) * width if keeps_alignment else width

    @property
    def may_drop_bits(self) -> bool:
        """Whether the result may be an integer wider than its format."""
        return self.is_scalar and not (self.optional or self.op.is_member or self.op.result == BOOL)


class Search(NamedTuple):
    """The C++ names whose operations are looked for."""

    format: Format
    type: str | None = None
    divider: str | None = None
    shim: str | None = None
    lanes: int = 1
    is_format_stated: bool = False
