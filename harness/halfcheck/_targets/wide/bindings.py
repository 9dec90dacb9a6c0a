"""From what the user bound to a unit of C or C++ that takes whole rows."""

import re
from dataclasses import replace

from halfcheck._core.ops import Op, Operand
from halfcheck._targets.arrays.calls import Convention
from halfcheck._targets.glue import Unit


def arrays(op: Op, form: int) -> list[tuple[Operand, tuple[str, ...]]]:
    """The inputs and the outputs, with their names in C. The last of each is also x, and y."""
    assert op.wide

    def named(ports: tuple[Operand, ...], last: str) -> list[tuple[Operand, tuple[str, ...]]]:
        found: list[tuple[Operand, tuple[str, ...]]] = [(port, (port.name,)) for port in ports[:-1]]
        return [*found, (ports[-1], tuple(dict.fromkeys([last, ports[-1].name])))]

    return named(op.wide.inputs, "x") + named(op.wide.forms[form], "y")


def form_of(op: Op, text: str) -> int:
    """The first form that has no array which the expression leaves out. A bare name has all."""
    assert op.wide
    words = set(re.findall(r"(?<![\w.])(?<!->)\w+", text))
    forms = (i for i, ports in enumerate(op.wide.forms) if {p.name for p in ports[:-1]} <= words)
    return next(forms, 0) if "count" in words or "y" in words else 0


def of_expression(unit: Unit) -> Unit:
    named = tuple(arrays(unit.op, form_of(unit.op, unit.text)))
    return replace(unit, form="wide", shape=Convention(writes=True), arrays=named)


def of_function(unit: Unit) -> Unit:
    return of_expression(replace(unit, text=f"{unit.text}({_usual_arguments(unit.op)})"))


def _usual_arguments(op: Op) -> str:
    names = sorted((names[0] for _, names in arrays(op, 0)), key=lambda name: name != "x")
    return ", ".join([*names, "count"])


def usage(op: Op) -> str:
    assert op.wide
    sizes = ", ".join(
        f"{names[0]} has {port.lanes} of {port.format.name}"
        + (" with a byte each" if port.format.bits < 7 else "")
        for port, names in arrays(op, 0)
    )
    return (
        f"Bind an expression such as `f({_usual_arguments(op)})`. `count` is of {op.wide.noun}s, "
        f"and for each, {sizes}"
    )
