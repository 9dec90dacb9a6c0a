"""The code generated around a bound expression, and the headers that it includes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from halfcheck._core.formats import BOOL, Format, IntFormat, is_narrow
from halfcheck._core.ops import Op, Operand
from halfcheck._targets.arrays.calls import MAX_LANES, Convention
from halfcheck._targets.arrays.signatures import Kind
from halfcheck._targets.flags import ENTRY_END

if TYPE_CHECKING:
    from jinja2 import Environment

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Unit:
    """One way to compute one operation."""

    op: Op
    text: str
    # An expression; or a function's name, called with the `parameters` that it declares, with
    # `parameters` that convert to one type alone, or with bits if it takes no float.
    # Or an expression of arrays; one of packed values of the types in `parameters`; or no
    # computation, but the question of a function's signature. Or an expression of a wide
    # operation's arrays.
    form: Literal[
        "expression",
        "declared",
        "overloaded",
        "integers",
        "pointers",
        "packed",
        "signature",
        "wide",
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
    shape: Convention | None = None  # if it takes several cases at once
    lane_bits: int = 0
    arrays: tuple[tuple[Operand, tuple[str, ...]], ...] = ()  # of a wide one, each with its names
    flags: str | None = None  # if its flags are wanted: an expression, or "" for the thread's
    per_row: bool = False  # a wide one whose expression gives the one result of one row
    number: int = 0

    @property
    def is_scalar(self) -> bool:
        return not self.shape and self.form != "signature"

    @property
    def launches_kernel(self) -> bool:
        return "<<<" in self.text

    @property
    def chunk(self) -> int:
        """The cases that a sweep on the host hands to array code at a time."""
        assert self.shape
        width, keeps_alignment = self.shape.width, self.shape.align == 1 or not self.shape.lanes
        return MAX_LANES // width * width if keeps_alignment else width

    @property
    def may_drop_bits(self) -> bool:
        """Whether the result may be an integer wider than its format."""
        return self.is_scalar and not (self.optional or self.op.is_member or self.op.result == BOOL)


DROPPED = "_dropped"  # after a unit's number: the entry that tells whether its result was cut


def c_type(fmt: Format) -> str:
    if fmt == BOOL:
        return "HC_BOOL"
    if isinstance(fmt, IntFormat) and fmt.signed:
        return f"int{fmt.bits}_t"
    return {"f32": "float", "f64": "double"}.get(fmt.name, _bits_type(fmt))


def _bits_type(fmt: Format) -> str:
    return f"uint{8 * fmt.size}_t"


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    templates = Environment(
        loader=FileSystemLoader(FOLDER),
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    templates.filters.update(
        bits_type=_bits_type,
        c_type=c_type,
        c_text=lambda name: name.partition(".")[0],
        is_integer=lambda fmt: isinstance(fmt, IntFormat),
        is_real=lambda fmt: not (isinstance(fmt, IntFormat) or is_narrow(fmt)),
    )
    templates.tests["search"] = lambda text, pattern: bool(re.search(pattern, text))
    kinds = ", ".join(f"HC_KIND_{kind.name} = {kind.value}" for kind in Kind)
    templates.globals.update(
        DROPPED=DROPPED, FLAGS=ENTRY_END, FOLDER=FOLDER, KINDS=f"enum {{ {kinds} }};"
    )
    return templates


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


@cache
def own_sources() -> list[bytes]:
    """Our part of every build, for its fingerprint."""
    paths = sorted(FOLDER.rglob("*"))
    return [path.read_bytes() for path in paths if path.suffix in (".h", ".cuh", ".inc", ".j2")]


def clashing_macros(flags: list[str], more: Iterable[bytes] = ()) -> list[str]:
    """Those of the user's -D macros that are also names in our headers, which must not see them."""
    defined = re.findall(r"(?:^|\n)(?:-D|--define-macro=?)\n?([A-Za-z]\w*)", "\n".join(flags))
    if not defined:
        return []
    texts = [*own_sources(), *more]
    return sorted(set(defined) & set(re.findall(r"\w+", b" ".join(texts).decode())))
