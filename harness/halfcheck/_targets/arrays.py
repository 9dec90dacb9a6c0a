"""From what the user bound to units that take several cases at once."""

import re
from dataclasses import replace

from halfcheck._core import layouts
from halfcheck._core.convention import Convention
from halfcheck._core.formats import BOOL, FloatFormat, Format, is_narrow
from halfcheck._core.ops import Op
from halfcheck._core.units import Unit
from halfcheck._targets.config import Implementation
from halfcheck._targets.glue import c_type
from halfcheck._targets.signatures import Kind, Signature, Type

THREADS = 256  # in a block, for a kernel that is only named


class UnclearError(Exception):
    """The signature can be read in several ways, or in none. The text says how to spell it."""


def of_expression(unit: Unit, impl: Implementation) -> Unit:
    """Under --array or --lanes."""
    by_pointer = impl.array or re.search(r"(?<![\w.])(?<!->)y\b", unit.text)
    if by_pointer:
        return _with_pointers(unit, impl)
    assert impl.lanes
    types = tuple(_packed_type(unit, operand.format, impl.lanes) for operand in unit.op.inputs)
    return _packed(unit, impl, impl.lanes, types)


def of_function(
    unit: Unit, signature: Signature, types: tuple[str, ...], impl: Implementation
) -> list[Unit]:
    """Nothing for a function of single values. `types` spell its parameters."""
    op, parameters = unit.op, signature.parameters
    if any(each.kind == Kind.POINTER for each in parameters):
        names = _roles(op, unit.text, parameters, impl)
        arguments = ", ".join(f"({type}){name}" for type, name in zip(types, names, strict=True))
        calls = [f"{unit.text}({arguments})"]
        if impl.device == ["cuda"] and not impl.lanes:
            # First, since NVRTC accepts a plain call of a kernel, which then does nothing.
            grid = f"(count - !!count) / {THREADS} + 1, {THREADS}"
            calls.insert(0, f"{unit.text}<<<{grid}>>>({arguments})")
        return [_with_pointers(replace(unit, text=call), impl) for call in calls]
    if impl.array:
        raise UnclearError("--array is for a function of pointers, and this takes none")
    if len(parameters) != op.arity:
        if impl.lanes:
            raise UnclearError(
                f"it takes {len(parameters)} values, so bind an expression that says "
                "which lane goes where"
            )
        return []
    if (lanes := impl.lanes or _lanes(op, signature)) == 1:
        return []
    call = replace(unit, text=f"{unit.text}({', '.join(op.operand_names)})")
    return [_packed(call, impl, lanes, types)]


def _with_pointers(unit: Unit, impl: Implementation) -> Unit:
    holds = bool(unit.op.held and unit.setup)
    own = layouts.AT_PAGES if holds else layouts.of_pointers(unit.op, unit.op.outputs[0])
    convention = Convention(impl.lanes, True, True, impl.align or 1, holds, layouts=own)
    return replace(unit, form="pointers", convention=convention)


def _packed(unit: Unit, impl: Implementation, lanes: int, types: tuple[str, ...]) -> Unit:
    convention = Convention(lanes, holds=bool(unit.op.held and unit.setup))
    return replace(
        unit, form="packed", parameters=types, convention=convention, lane_bits=impl.lane_bits or 0
    )


def capacity(fmt: Format, size: int) -> int:
    return 2 * size if fmt.bits == 4 else size // fmt.size


def _packed_type(unit: Unit, fmt: Format, lanes: int) -> str:
    if fmt == unit.typed and unit.type:
        return unit.type
    size = 1 << (-(-lanes * fmt.size // capacity(fmt, fmt.size)) - 1).bit_length()
    if isinstance(fmt, FloatFormat) and not is_narrow(fmt):
        return f"HC_REALS({c_type(fmt)}, {size // fmt.size})"
    return f"uint{8 * size}_t" if size <= 8 else f"HC_INTEGERS({c_type(fmt)}, {size})"


def _lanes(op: Op, signature: Signature) -> int:
    """As many as its vector types hold. One, if it has none: a wide integer may hold one value."""
    operands = [*zip(signature.parameters, (operand.format for operand in op.inputs), strict=True)]
    if op.result != BOOL:
        operands.append((signature.result, op.result))
    vectors = [capacity(f, t.size) for t, f in operands if t.kind == Kind.OTHER and t.size > f.size]
    words = [
        1 if t.kind == Kind.REAL else capacity(f, t.size)
        for t, f in operands
        if t.kind != Kind.OTHER
    ]
    lanes = min([*words, *(capacity(f, t.size) for t, f in operands if t.kind == Kind.OTHER)])
    if vectors and 1 < lanes < min(vectors) and lanes in words:
        raise UnclearError(
            f"its vectors hold {min(vectors)} values and its integers {lanes}, so give --lanes"
        )
    return lanes if vectors and lanes > 1 else 1


def _roles(op: Op, name: str, parameters: tuple[Type, ...], impl: Implementation) -> list[str]:
    """What each parameter is: an operand, y or count."""
    usual = f"`{name}({', '.join(op.operand_names)}, y, count)`"
    spell = f"Add --array, and bind an expression such as {usual}"
    pointers = [i for i, each in enumerate(parameters) if each.kind == Kind.POINTER]
    counts = [i for i, each in enumerate(parameters) if each.kind == Kind.INTEGER]
    if len(pointers) != op.arity + 1 or len(counts) > 1 or len(pointers + counts) < len(parameters):
        raise UnclearError(
            f"it takes more or less than the operands, the results and a count. {spell}"
        )
    if not (counts or impl.lanes):
        raise UnclearError(
            "it takes pointers and no count, so say with --lanes how many cases a call takes"
        )
    readings = []
    for y in (i for i in pointers if not parameters[i].is_const):
        roles = dict(zip([i for i in pointers if i != y], op.inputs, strict=True))
        if all(
            _points_to(parameters[i], operand.format)
            for i, operand in (roles | {y: op.outputs[0]}).items()
        ):
            names = {i: operand.name for i, operand in roles.items()} | {y: "y"}
            readings.append([names.get(i, "count") for i in range(len(parameters))])
    if len(readings) != 1:
        problem = (
            "any of its pointers could be the results"
            if readings
            else f"its pointers are not to single values of {op.name}"
        )
        raise UnclearError(f"{problem}. {spell}")
    return readings[0]


def _points_to(pointer: Type, fmt: Format) -> bool:
    is_real = isinstance(fmt, FloatFormat) and not is_narrow(fmt)
    fits = pointer.element_size == fmt.size and (is_real or pointer.element != Kind.REAL)
    return fits or pointer.element == Kind.VOID
