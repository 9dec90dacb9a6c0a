"""From what the user bound to units of C or C++.

An operand never reaches a named function by a conversion that the compiler picks: a float would
become an integer, and raw bits a number.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase

from halfcheck._core.formats import Format, IntFormat, is_narrow
from halfcheck._core.ops import Op
from halfcheck._core.spec import spec_of
from halfcheck._core.units import Unit
from halfcheck._errors import HalfcheckError
from halfcheck._operations.catalog import select_to_bind
from halfcheck._targets import arrays
from halfcheck._targets.config import Implementation
from halfcheck._targets.flags import FLAGS_SUFFIX
from halfcheck._targets.glue import c_type
from halfcheck._targets.rows import named_sizes, single_results, whole_arrays
from halfcheck._targets.signatures import Signature

_PART = r"[A-Za-z_]\w*(?:\s*<.*>)?"
_NAME = re.compile(rf"&?((?:::)?{_PART}(?:(?:::|\.){_PART})*)")


def function_name(op: Op, text: str) -> str | None:
    """The function that the text names, unless it is an expression."""
    match = _NAME.fullmatch(text.strip())
    operands = [name + suffix for name in op.operand_names for suffix in ("", "_bits")]
    if op.is_member or not match or re.split(r"\W", match[1])[0] in [*operands, "p"]:
        return None
    return match[1]


def question(op: Op, function: str, c_types: tuple[str, ...] | None) -> list[Unit]:
    """The unit that asks for a signature. In C, `c_types` are the prototype's parameters."""
    if c_types is not None and not 0 < len(c_types) <= 7:
        return []
    return [Unit(op, function, "signature", c_types or (), optional=True)]


def of_expression(op: Op, text: str, impl: Implementation, fmt: Format) -> Unit:
    _check_brackets(op, text)
    unit = _plain(op, text, impl, fmt)
    if op.sizes:
        return named_sizes.of_expression(unit)
    if op.reduces:
        return single_results.of_expression(unit, impl)
    if op.takes_rows:
        return whole_arrays.of_expression(unit)
    return arrays.of_expression(unit, impl) if _takes_several(op, impl) else unit


def of_function(
    op: Op,
    name: str,
    impl: Implementation,
    fmt: Format,
    c_types: tuple[str, ...] | None,
    signature: Signature | None,
) -> list[Unit]:
    """The ways to call a function that was only named."""
    unit = _plain(op, name, impl, fmt)
    listed = f"decltype(hc::parameters({name}))"
    count = len(signature.parameters) if signature else 0
    types = c_types or tuple(f"hc::Parameter<{i}, {listed}>::type" for i in range(count))
    if op.sizes:
        raise arrays.UnclearError(
            f"a name leaves the order of its arguments open. {usage_of_rows(op)}"
        )
    if op.reduces:
        return [single_results.of_function(unit, signature, types, impl)]
    if op.takes_rows:
        return [whole_arrays.of_function(unit)]
    operands = ["p" if operand.held and unit.setup else operand.name for operand in op.inputs]
    call = f"{name}({', '.join(operands)})"
    if signature and not unit.setup and (units := arrays.of_function(unit, signature, types, impl)):
        return units
    if impl.array:
        spelled = f"`{name}({', '.join(operands)}, y, count)`"
        raise arrays.UnclearError(f"its signature can't be found, so bind such as {spelled}")
    if _takes_several(op, impl) or isinstance(op.source, IntFormat):
        return [of_expression(op, call, impl, fmt)]
    units = list(_in_cpp(unit) if c_types is None else _in_c(unit, c_types))
    return [units[0], replace(unit, text=call)] if op.source == unit.typed else units


def _takes_several(op: Op, impl: Implementation) -> bool:
    return (impl.array or (impl.lanes or 1) > 1) and not op.is_member


def _plain(op: Op, text: str, impl: Implementation, fmt: Format) -> Unit:
    setup = (impl.setup or (impl.divider and f"{impl.divider}(d)")) if op.held else None
    return Unit(op, text, setup=setup, type=impl.type, typed=fmt if impl.type else None)


def _in_cpp(unit: Unit) -> Iterator[Unit]:
    op, listed = unit.op, f"decltype(hc::parameters({unit.text}))"
    declared = tuple(f"hc::Parameter<{i}, {listed}>::type" for i in range(op.arity))
    yield replace(unit, form="declared", parameters=declared)
    reals = [] if is_narrow(op.source) else dict.fromkeys([c_type(op.source), "double"])
    arguments = [f"hc::Only<{real}>{{@}}" for real in reals] + [
        "hc::AsBits<decltype(@_bits)>{@_bits}"
    ]
    for argument in arguments:
        passed = tuple(argument.replace("@", name) for name in op.operand_names)
        yield replace(unit, form="overloaded", parameters=passed)
    yield replace(unit, form="integers", parameters=tuple(f"{n}_bits" for n in op.operand_names))


def _in_c(unit: Unit, declared: tuple[str, ...]) -> Iterator[Unit]:
    """C can't name a parameter's type, but it can say whether a guess at it is right."""
    op = unit.op
    integers = [f"{u}int{bits}_t" for bits in (8 * op.source.size, 32) for u in ("u", "")]
    usual = [c_type(op.source), *integers, "_Float16" if is_narrow(op.source) else "double"]
    guesses = [declared, *((each,) * op.arity for each in usual)]
    for guess in dict.fromkeys(guess for guess in guesses if len(guess) == op.arity):
        yield replace(unit, form="declared", parameters=guess)


def usage_of_rows(op: Op) -> str:
    if op.sizes:
        return named_sizes.usage(op)
    return single_results.usage(op) if op.reduces else whole_arrays.usage(op)


def why_not(op: Op, text: str, message: str) -> str:
    """The compiler's message; for a name that could not be called, with the way to spell it."""
    name = function_name(op, text)
    if op.takes_rows:
        return f"{message}. {usage_of_rows(op)}"
    if not name and re.search(
        r"\b(y|count)\b.* (undeclared|not declared|undefined)|undeclared identifier '(y|count)'",
        message,
    ):
        return f"{message}. For an expression of arrays, add --array"
    if name and op.held and re.search("argument|convert|matching|incompatible", message):
        return (
            f"{message}. If it takes what is computed from the divisor, give that as in: "
            f"--setup 'MAGIC(d)' --bind '{op.name}={name}(n, p)'"
        )
    if not name or isinstance(op.source, IntFormat) or message.startswith("the result"):
        return message
    if "parameters" in message:
        message = "its signature can't be found"
    values, bits = (", ".join(x + end for x in op.operand_names) for end in ("", "_bits"))
    if is_narrow(op.source):
        ways = f"`{name}({values})`, which passes raw bits, or with --type T a T"
    else:
        ways = f"`{name}({values})` for the value, or `{name}({bits})` for its bits"
    return f"{message}. To say what it takes, bind {ways}"


def _check_brackets(op: Op, text: str) -> None:
    """An open bracket would bring down the other operations with it."""
    code = re.sub(r"""'(\\.|[^'])*'|"(\\.|[^"])*\"""", "", text)
    if not code.strip() or any(code.count(a) != code.count(b) for a, b in ("()", "[]", "{}")):
        raise HalfcheckError(f"{op.name}={text}: the expression is empty, or a bracket is open")


def bindings(patterns: Mapping[str, object], known: Mapping[str, Op]) -> Iterator[tuple[Op, str]]:
    """Each operation or table member that a key of `bind` matches, and that key."""
    for key in (key for key in patterns if not key.endswith(FLAGS_SUFFIX)):
        name, _, member_name = key.partition(".")
        for op in select_to_bind([name], known):
            if op.inputs and not member_name:
                yield op, key
            elif member_name and (found := _members_like(op, member_name)):
                yield from ((member, key) for member in found)
            elif name == op.name:
                raise HalfcheckError(f"can't bind {key}: bind a table by member, as f16_limits.max")


def _members_like(table: Op, pattern: str) -> list[Op]:
    return [
        op for op in spec_of(table).members() if fnmatchcase(op.name.partition(".")[2], pattern)
    ]
