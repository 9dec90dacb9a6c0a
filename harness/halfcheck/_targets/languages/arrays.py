"""Binding slices and typed arrays. A name is turned into an expression by its declaration."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import NamedTuple

from halfcheck._core import layouts
from halfcheck._core.convention import Convention
from halfcheck._core.ops import Op, Operand, Operands
from halfcheck._targets.arrays import UnclearError
from halfcheck._targets.rows import whole_arrays

# These are the sizes of the number types of Rust, Go, Java and TypeScript, where a name has none.
_SIZES = {"byte": 1, "bool": 1, "short": 2, "char": 2, "float": 4, "double": 8, "long": 8}
_INTEGER = re.compile(r"[iu](size|\d+)|u?int\d*|uintptr|byte|short|char|long|number")
_COUNT_NAME = re.compile(r"(?i)[nk]|len(gth)?|count|size|dims?|num\w*|n_?[a-z]+s")
_RESULT_NAME = re.compile(r"(?i)y|q|ds?t\w*|dest\w*|\w*out\w*|res\w*|target|to|codes?|quant\w*")
_SCALE_NAME = re.compile(r"(?i)s|\w*scal\w*")


class Parameter(NamedTuple):
    name: str
    type: str = ""  # For an array it is the type of the elements. Plain JavaScript has none.
    is_array: bool | None = None  # None means that only the name can tell.
    is_written: bool | None = None


@dataclass(frozen=True)
class Arrays:
    """How a language passes arrays."""

    # It lists the parameters of each function of this name in a source.
    declarations: Callable[[str, str], Iterator[list[Parameter]]]
    cast: str  # It spells a {value} as a {type}.
    layouts: tuple[str, ...]
    can_alias: bool = True  # The results may lie over an operand.


class Variable(NamedTuple):
    """A name that the glue gives a value: an array in the memory, or one value of one row."""

    name: str
    operand: Operand
    column: int  # This column of the table says where the array starts.
    is_output: bool
    type: str = ""  # The function's own type for it, where it was named.


@dataclass(frozen=True)
class ArrayCall:
    text: str
    variables: tuple[Variable, ...]
    result: Variable | None  # The value of the expression goes here, unless it fills arrays itself.
    convention: Convention


def words_in(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w.$])(?<!::)\w+", text))


def _names(op: Op, outputs: Operands) -> whole_arrays.Named:
    if op.takes_rows and not op.reduces:
        return whole_arrays.arrays(op, outputs)
    return [*((operand, (operand.name,)) for operand in op.inputs), (outputs[0], ("y",))]


def usage(op: Op, name: str = "f") -> str:
    names = [own[0] for _, own in _names(op, op.outputs)]
    if op.reduces:
        return f"Bind an expression such as `{name}({', '.join(names[:-1])})`, which may use length"
    return f"Bind an expression such as `{name}({', '.join(names)})`, which may use count"


def of_expression(
    op: Op, text: str, arrays: Arrays, types: dict[str, str] | None = None
) -> ArrayCall:
    """It fills y if it speaks of y. Otherwise its value is the results, or that of one row."""
    words = words_in(text)
    lacks_one = not words.issuperset(each.name for each in op.outputs[:-1])
    gives_other = bool(op.other_outputs and lacks_one)
    outputs = op.other_outputs if gives_other else op.outputs
    columns = [1 + op.sorted_inputs.index(operand) for operand in op.inputs]
    columns += range(5 - len(outputs), 5)
    variables = [
        Variable(name, operand, column, index >= op.arity, (types or {}).get(name, ""))
        for index, ((operand, names), column) in enumerate(
            zip(_names(op, outputs), columns, strict=True)
        )
        for name in names
    ]
    used = tuple(each for each in variables if each.name in words)
    result = None if any(each.is_output for each in used) else variables[-1]
    own = arrays.layouts
    if not result:
        own += layouts.in_place(op, outputs[-1]) if arrays.can_alias else ()
    elif not op.reduces:
        own += (layouts.TWO_CALLS,)
    convention = Convention(
        writes=True,
        addressed=layouts.PAGE_END in own and not op.takes_rows,
        gives_other_outputs=gives_other,
        layouts=own,
        by_row=op.reduces and bool(result),
        any_length=op.reduces,
    )
    return ArrayCall(text, used, result, convention)


def _size_of(type: str) -> int | None:
    if bits := re.fullmatch(r"(?i)(?:[iuf]|(?:big)?u?int|float)(\d+)", type):
        return int(bits[1]) // 8
    return _SIZES.get(type)


def _is_array(parameter: Parameter) -> bool:
    if parameter.is_array is None:
        return not (_COUNT_NAME.fullmatch(parameter.name) or parameter.name == "c")
    return parameter.is_array


def takes_arrays(parameters: Sequence[Parameter]) -> bool:
    return any(each.is_array for each in parameters)


def _single_role(op: Op, parameter: Parameter) -> str:
    is_integer = bool(_INTEGER.fullmatch(parameter.type))
    if not op.reduces:
        return "count" if is_integer or not parameter.type else ""
    if _COUNT_NAME.fullmatch(parameter.name):
        return "length"
    is_length = is_integer and parameter.type != "number" and (_size_of(parameter.type) or 4) >= 4
    return "length" if is_length else "c"


def _readings(op: Op, parameters: list[Parameter]) -> list[list[str]]:
    """List the ways to give each array parameter the name of an operand or a result."""
    found = []
    for outputs in op.output_forms:
        named = [(x, own[0], i >= op.arity) for i, (x, own) in enumerate(_names(op, outputs))]
        if op.reduces:
            named = [each for each in named if each[0].shape]
        elif len(parameters) == op.arity and len(outputs) == 1:
            named = named[:-1]  # It returns its results.
        in_order = [name for _, name, is_output in named if not is_output and name != "scales"]
        for order in permutations(named) if len(named) == len(parameters) else ():
            fits = all(
                _size_of(each.type) in (None, x.format.size)
                and each.is_written in (None, is_output)
                for each, (x, _, is_output) in zip(parameters, order, strict=True)
            )
            names = [name for _, name, _ in order]
            if fits and [name for name in names if name in in_order] == in_order:
                found.append(names)
    for role, pattern in (("scales", _SCALE_NAME), ("y", _RESULT_NAME)):
        called_so = [i for i, each in enumerate(parameters) if pattern.fullmatch(each.name)]
        if len(found) > 1 and len(called_so) == 1:
            found = [names for names in found if names[called_so[0]] == role] or found
    return found


def of_function(op: Op, name: str, declared: list[list[Parameter]], arrays: Arrays) -> ArrayCall:
    """`declared` holds the parameters of every function that the name may mean."""
    calls = set()
    for parameters in declared:
        singles = [_single_role(op, each) for each in parameters if not _is_array(each)]
        if not all(singles) or len(set(singles)) < len(singles):
            continue
        for reading in _readings(op, list(filter(_is_array, parameters))):
            of_arrays, others = iter(reading), iter(singles)
            roles = (next(of_arrays if _is_array(each) else others) for each in parameters)
            calls.add(tuple(zip(roles, (each.type for each in parameters), strict=True)))
    if len(calls) != 1:
        why = "its parameters can be read in several ways" if calls else "its parameters don't fit"
        raise UnclearError(
            f"{why if declared else 'its declaration is not found'}. {usage(op, name)}"
        )
    (typed,), arguments, most = calls, [], None
    for role, type in typed:
        is_count = role in ("count", "length")
        arguments.append(arrays.cast.format(value=role, type=type) if is_count else role)
        if is_count and (size := _size_of(type)) and size <= 2:
            is_signed = not type.startswith(("u", "char"))
            most = (1 << 8 * size - is_signed) - 1
    call = of_expression(op, f"{name}({', '.join(arguments)})", arrays, dict(typed))
    return replace(call, convention=replace(call.convention, most=most))


def parameter_lists(text: str, start: str) -> Iterator[tuple[str, str]]:
    """For each match of `start`, yield what is in the bracket that it ends in, and what follows."""
    text = re.sub(r"//.*|/\*[\s\S]*?\*/", "", text)
    for match in re.finditer(start, text, re.MULTILINE):
        depth = 1
        for end in range(match.end(), len(text)):
            depth += (text[end] == "(") - (text[end] == ")")
            if not depth:
                yield text[match.end() : end], text[end + 1 : end + 200].lstrip()
                break
