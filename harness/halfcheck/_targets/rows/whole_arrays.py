"""Binding code that fills arrays for `count` cases, such as a quantizer."""

import re
from dataclasses import replace

from halfcheck._core import layouts
from halfcheck._core.convention import Convention
from halfcheck._core.ops import Op, Operand, Operands
from halfcheck._core.units import Unit

Named = list[tuple[Operand, tuple[str, ...]]]


def arrays(op: Op, outputs: Operands) -> Named:
    """List the inputs and the outputs, with their names in C. The last of each is also x, and y."""

    def named(operands: Operands, alias: str) -> Named:
        *others, last = operands
        found: Named = [(operand, (operand.name,)) for operand in others]
        return [*found, (last, tuple(dict.fromkeys([alias, last.name])))]

    return named(op.inputs, "x") + named(outputs, "y")


def of_expression(unit: Unit) -> Unit:
    """An expression that leaves out one of the usual outputs gives the other ones."""
    op, words = unit.op, set(re.findall(r"(?<![\w.])(?<!->)\w+", unit.text))
    lacks_one = not words.issuperset(each.name for each in op.outputs[:-1])
    is_other = bool(op.other_outputs and lacks_one and words & {"count", "y"})
    own = layouts.of_pointers(op, (op.other_outputs if is_other else op.outputs)[-1])
    convention = Convention(writes=True, gives_other_outputs=is_other, layouts=own)
    return replace(
        unit, form="rows", convention=convention, arrays=tuple(arrays(op, convention.outputs(op)))
    )


def of_function(unit: Unit) -> Unit:
    return of_expression(replace(unit, text=f"{unit.text}({_usual_arguments(unit.op)})"))


def _usual_arguments(op: Op) -> str:
    names = sorted((names[0] for _, names in arrays(op, op.outputs)), key=lambda name: name != "x")
    return ", ".join([*names, "count"])


def usage(op: Op) -> str:
    sizes = ", ".join(
        f"{names[0]} has {operand.length} of {operand.format.name}"
        + (" with a byte each" if operand.format.bits < 7 else "")
        for operand, names in arrays(op, op.outputs)
    )
    return (
        f"Bind an expression such as `f({_usual_arguments(op)})`. `count` is of {op.noun}s, "
        f"and for each, {sizes}"
    )
