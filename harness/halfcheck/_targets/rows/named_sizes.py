"""Binding a kernel: an expression of whole arrays, and of the sizes that the operation names."""

import re
from dataclasses import replace

from halfcheck._core import layouts
from halfcheck._core.convention import Convention
from halfcheck._core.ops import Op
from halfcheck._core.units import Unit


def of_expression(unit: Unit) -> Unit:
    op = unit.op
    convention = Convention(1, writes=True, layouts=layouts.of_pointers(op, op.outputs[0]))
    arrays = tuple((operand, (operand.name,)) for operand in (*op.inputs, *op.outputs))
    return replace(unit, form="rows", convention=convention, arrays=arrays)


def unused_names(unit: Unit) -> set[str]:
    words = re.findall(r"(?<![\w.])(?<!->)(?<!::)\w+", unit.text)
    return {*unit.op.operand_names, *unit.op.sizes} - set(words)


def usage(op: Op) -> str:
    arrays = ", ".join(f"{x.name}[{','.join(x.axes)}]" for x in (*op.inputs, *op.outputs))
    return (
        f"Bind an expression such as `f({', '.join([*op.operand_names, 'y', *op.sizes])})`, "
        f"where {arrays} are row-major pointers, and the results go to y"
    )
