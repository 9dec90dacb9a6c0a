"""From what the user bound to a unit of C or C++ that reduces rows a and b, starting from c."""

import re
from dataclasses import replace

from halfcheck._core.ops import Op
from halfcheck._targets.arrays.bindings import UnclearError
from halfcheck._targets.arrays.calls import Convention
from halfcheck._targets.arrays.signatures import Kind, Signature, Type
from halfcheck._targets.config import Implementation
from halfcheck._targets.glue import Unit


def _words(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w.])(?<!->)(?<!::)\w+", text))


def unused_names(unit: Unit) -> set[str]:
    words = _words(unit.text)
    has_c = unit.parameters or words & {"c", "c_bits"}
    return {"c", "length"} - words - ({"c"} if has_c else set())


def of_expression(unit: Unit, impl: Implementation) -> Unit:
    """It gives one row's result, unless it speaks of the results' array."""
    op, is_whole = unit.op, impl.array or unit.launches_kernel or _words(unit.text) & {"y", "count"}
    arrays = (*((port, (port.name,)) for port in op.inputs), (op.outputs[0], ("y",)))
    return replace(
        unit, form="wide", shape=Convention(writes=True), arrays=arrays, per_row=not is_whole
    )


def of_function(
    unit: Unit, signature: Signature | None, types: tuple[str, ...], impl: Implementation
) -> Unit:
    """Two pointers, and perhaps a length and c, in any order."""
    op = unit.op
    if not signature or impl.array:
        why = "it takes whole arrays" if impl.array else "its signature can't be found"
        raise UnclearError(f"{why}. {usage(op)}")
    roles = [_role(op, each) for each in signature.parameters]
    is_clear = roles.count("row") == 2 and max(map(roles.count, ("c", "length"))) < 2
    if not (is_clear and all(roles) and signature.result.kind != Kind.VOID):
        raise UnclearError(
            f"a name must take two pointers to {op.source.name} and perhaps c and a length, and "
            f"return the sum. {usage(op)}"
        )
    rows, typed = iter("ab"), list(zip(roles, types, strict=True))
    others = {"c": "hc_copy_c", "length": "length"}
    arguments = [others.get(role) or f"({each}){next(rows)}" for role, each in typed]
    call = replace(unit, text=f"{unit.text}({', '.join(arguments)})")
    of_c = tuple(each for role, each in typed if role == "c")
    return replace(of_expression(call, impl), parameters=of_c, per_row=True)


def _role(op: Op, parameter: Type) -> str:
    if parameter.kind == Kind.POINTER:
        is_row = parameter.element_size == op.source.size or parameter.element == Kind.VOID
        return "row" if is_row else ""
    if parameter.kind == Kind.INTEGER and parameter.size >= 4:
        return "length"
    is_wider = parameter.kind == Kind.REAL and op.result.size == 4
    return "c" if parameter.size == op.result.size or is_wider else ""


def usage(op: Op) -> str:
    return (
        f"Bind an expression such as `f(a, b, c, length)`, where a and b point to the raw bits of "
        f"{op.source.name}, or with --type T to T; or one that fills y for `count` cases"
    )
