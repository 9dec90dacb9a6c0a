"""Binding code that reduces rows to one value, such as rows a and b and a start c."""

import re
from dataclasses import replace

from halfcheck._core import layouts
from halfcheck._core.convention import Convention
from halfcheck._core.ops import Op
from halfcheck._core.units import Unit
from halfcheck._targets.arrays import UnclearError
from halfcheck._targets.config import Implementation
from halfcheck._targets.signatures import Kind, Signature, Type


def _words(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w.])(?<!->)(?<!::)\w+", text))


def unused_names(unit: Unit) -> set[str]:
    words = _words(unit.text)
    has_c = unit.parameters or words & {"c", "c_bits"}
    return {"c", "length"} - words - ({"c"} if has_c else set())


def of_expression(unit: Unit, impl: Implementation) -> Unit:
    """It gives one row's result, unless it speaks of the results' array."""
    op, is_whole = unit.op, impl.array or unit.launches_kernel or _words(unit.text) & {"y", "count"}
    arrays = (*((operand, (operand.name,)) for operand in op.inputs), (op.outputs[0], ("y",)))
    convention = Convention(
        writes=True,
        layouts=layouts.AT_PAGES,
        by_row=not is_whole and impl.device != ["cuda"],  # A GPU's threads may work together.
        any_length="length" in _words(unit.text),
    )
    return replace(unit, form="rows", convention=convention, arrays=arrays, per_row=not is_whole)


def with_constant_length(unit: Unit) -> list[Unit]:
    """Give the unit to try if this one does not compile, as where a template takes the length."""
    if not (unit.convention and unit.convention.any_length):
        return []
    return [replace(unit, convention=replace(unit.convention, any_length=False))]


def of_function(
    unit: Unit, signature: Signature | None, types: tuple[str, ...], impl: Implementation
) -> Unit:
    """It takes a pointer for each row, and perhaps a length and c, in any order."""
    op = unit.op
    if not signature or impl.array:
        why = "it takes whole arrays" if impl.array else "its signature can't be found"
        raise UnclearError(f"{why}. {usage(op)}")
    roles = [_role(op, each) for each in signature.parameters]
    is_clear = roles.count("row") == len(_rows(op)) and max(map(roles.count, ("c", "length"))) < 2
    if not (is_clear and all(roles) and signature.result.kind != Kind.VOID):
        raise UnclearError(
            f"a name must take a pointer to {op.source.name} for {' and '.join(_rows(op))}, "
            f"perhaps {'c and ' if 'c' in op.operand_names else ''}a length, and "
            f"return the result. {usage(op)}"
        )
    rows, typed = iter(_rows(op)), list(zip(roles, types, strict=True))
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
    fits = parameter.size == op.result.size or is_wider
    return "c" if fits and "c" in op.operand_names else ""


def _rows(op: Op) -> list[str]:
    return [operand.name for operand in op.inputs if operand.shape]


def usage(op: Op) -> str:
    rows = _rows(op)
    return (
        f"Bind an expression such as `f({', '.join(op.operand_names)}, length)`, where "
        f"{' and '.join(rows)} {'point' if rows[1:] else 'points'} to the raw bits of "
        f"{op.source.name}, or with --type T to T; or one that fills y for `count` cases"
    )
