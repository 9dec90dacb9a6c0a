"""Tables of constants: numeric_limits of a type, and what a stand-in for std must match."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from halfcheck._core.family import Family
from halfcheck._core.formats import BOOL, Format, has_arithmetic
from halfcheck._core.formats import is_narrow as is_narrow
from halfcheck._core.ops import Op, result
from halfcheck._core.rules import Rules
from halfcheck._operations.floats.family import IEEE_754
from halfcheck._operations.limits.members import WRONG_CONSTANT, members
from halfcheck._targets.glue import Unit

if TYPE_CHECKING:
    from halfcheck._diagnosis.evidence import Evidence
    from halfcheck._runner.context import Context
    from halfcheck._targets.backend import Backend
    from halfcheck._targets.config import Implementation

_SHIM_TABLES = ("shim_integers", "shim_limits", "shim_traits", "shim_tuple")


class ConstantsFamily(Family[Rules]):
    name = "constants"
    causes = (WRONG_CONSTANT,)
    default_claim = IEEE_754

    def ops(self, fmt: Format) -> Iterator[Op]:
        names = [f"{fmt.name}_limits"] if has_arithmetic(fmt) else []
        if fmt == BOOL:
            names += _SHIM_TABLES
        return (Op(name, self, "table", (), result(fmt), "constants") for name in names)

    def members(self, table: Op) -> list[Op]:
        return [member.op for member in members(table)]

    def spellings(self, op: Op, impl: "Implementation", fmt: Format) -> Iterator[Unit]:
        if impl.type and not impl.bind and op.source == fmt and (impl.lanes or 1) == 1:
            for member in members(op):
                yield Unit(member.op, member.expression, type=impl.type, typed=fmt, own=True)
        if impl.shim and op.name in _SHIM_TABLES:
            yield from (Unit(member.op, member.expression) for member in members(op))

    def consults(self, op: Op) -> list[str]:
        return [f"f32_to_{op.source.name}"]  # for round_style

    def check_members(self, context: "Context", backend: "Backend", evidence: "Evidence") -> None:
        from halfcheck._operations.limits.check import check_table

        check_table(context, backend, evidence)


FAMILY = ConstantsFamily()
