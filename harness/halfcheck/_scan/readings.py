"""The ways in which a function might be called. Running it then shows which of them is meant."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from halfcheck._scan.spelling import speller_for
from halfcheck._scan.spelling.speller import Kind, Order, Speller, kind_of
from halfcheck._source.functions import Function, Parameter
from halfcheck._targets.suggestions.names import conversion_in, words_of

# A format stands for all that have its size.
Family = Literal["f16", "e4m3fn", "division"]
_SIZES = re.compile(r"(?i).*(size|len|length|cap)$|n|nbytes")
_OFFSETS = re.compile(r"(?i).*(offset|pos|position|index|idx)$|i|p|at|off|start")
_BUFFERS = re.compile(r"(?i).*(buf|buffer|bytes|data|view|arr|array|8a|dst|out|src)$|dv")
_WHOLE: tuple[Kind, ...] = ("8 bits", "16 bits", "32 bits", "64 bits")
_MOST_READINGS = 10


class Reading(NamedTuple):
    op: str  # It stands for all operations whose operands and result have the same sizes.
    expression: str
    setup: str | None = None
    is_scalar: bool = False  # Python gets one value at a time.


def readings_of(
    grammar: str,
    function: Function,
    others: Sequence[Function],
    family: Family,
) -> Iterator[Reading]:
    """`others` are all the functions of its file."""
    head = function.text.partition("(")[0]
    if function.role == "free" and re.search(rf"\w::{re.escape(function.name)}\s*$", head):
        # Outside its class, a method of C++ looks like a static function.
        plain = replace(function, text=function.text.replace("::", " ", head.count("::")))
        for role in ("free", "method"):
            yield from readings_of(grammar, replace(plain, role=role), others, family)
        return
    speller = speller_for(grammar, function, others)
    if family == "division":
        yield from list(dict.fromkeys(_of_divider(speller, others)))[:_MOST_READINGS]
        return
    ways = [_narrowing(speller, family), _widening(speller, family)]
    spelled = conversion_in(function.name) or ""
    reads = re.search(r"(^|_)(decode|read|parse|unpack|get|load)", words_of(function.name))
    if reads or spelled.endswith(("f32", "f64")):
        ways.reverse()
    for op, expression in list(dict.fromkeys(x for way in ways for x in way))[: 2 * _MOST_READINGS]:
        yield Reading(op, expression, is_scalar=grammar == "python")
        if grammar == "python" and re.search(r"\b(np|numpy)\.", function.text):
            yield Reading(op, expression)


def _kind(parameter: Parameter) -> Kind:
    if parameter.type:
        return kind_of(parameter.type)
    return "bytes" if _BUFFERS.fullmatch(parameter.name) else "any"


def _filled(parameters: Sequence[Parameter], given: dict[int, str]) -> list[str] | None:
    """Complete a call's arguments. Only a buffer's size and an offset into it can be guessed."""
    has_buffer, arguments = any(_kind(each) == "bytes" for each in parameters), []
    for index, each in enumerate(parameters):
        is_count = has_buffer and _kind(each) in (*_WHOLE, "any")
        if index in given:
            arguments.append(given[index])
        elif is_count and _OFFSETS.fullmatch(each.name):
            arguments.append("0")
        elif is_count and _SIZES.fullmatch(each.name):
            arguments.append("8")
        else:
            return None
    return arguments


def _narrowing(speller: Speller, narrow: str) -> Iterator[tuple[str, str]]:
    function = speller.function
    parameters, result = function.parameters, kind_of(function.result)
    small: tuple[Kind, ...] = ("8 bits",) if narrow != "f16" else ()
    for index, parameter in enumerate(parameters):
        kind = _kind(parameter)
        is_double = kind in ("f64", "64 bits") and speller.is_for_doubles
        if not (is_double or kind in ("f32", "f64", "32 bits", "other", "any", "pointer")):
            continue
        op = f"{'f64' if is_double else 'f32'}_to_{narrow}"
        for argument in speller.wide_arguments(parameter, kind):
            if arguments := _filled(parameters, {index: argument}):
                if result in (*small, *_WHOLE[1:], "other", "any"):
                    yield op, speller.value_of(arguments)
                if result == "other":
                    yield from (
                        (op, x) for x in speller.parts_of_result(arguments, 8 if small else 16)
                    )
                if result in ("bytes", "any") and narrow == "f16":
                    yield from ((op, x) for x in speller.returned_bytes(arguments))
            for out, place in enumerate(parameters):
                if out == index or not (
                    arguments := _filled(parameters, {index: argument, out: "@"})
                ):
                    continue
                if _kind(place) == "bytes" and narrow == "f16":
                    # A format such as CBOR puts one byte before the value.
                    layouts: list[tuple[Order, int]] = [("big", 0), ("little", 0), ("big", 1)]
                    spelled = (speller.written_bytes(arguments, place, *x) for x in layouts)
                    yield from ((op, each) for each in spelled if each)
                elif written := speller.written_value(arguments, place):
                    yield op, written


def _widening(speller: Speller, narrow: str) -> Iterator[tuple[str, str]]:
    function = speller.function
    parameters, result = function.parameters, kind_of(function.result)
    is_double = result == "f64" or (result == "64 bits" and speller.is_for_doubles)
    op = f"{narrow}_to_{'f64' if is_double else 'f32'}"
    is_wide = is_double or result in ("f32", "32 bits", "other", "any")
    is_wide = is_wide and function.role != "constructor"
    if is_wide and function.role == "method" and not parameters:
        yield from ((op, each) for each in speller.on_own_bits())
    may_be_bytes = all(_kind(each) in (*_WHOLE[:3], "any") for each in parameters)
    if is_wide and narrow == "f16" and len(parameters) == 2 and may_be_bytes:
        for order in (1, -1):
            halves = zip(parameters, speller.two_bytes()[::order], strict=True)
            yield op, speller.value_of([speller.cast(text, each) for each, text in halves])
    for index, parameter in enumerate(parameters):
        kind = _kind(parameter)
        if kind in ("f32", "f64") or (kind == "8 bits" and narrow == "f16"):
            continue
        for argument in speller.narrow_arguments(parameter, kind):
            if is_wide and (arguments := _filled(parameters, {index: argument})):
                yield op, speller.value_of(arguments)
            for out, place in enumerate(parameters):
                arguments = (
                    _filled(parameters, {index: argument, out: "@"}) if out != index else None
                )
                if arguments and (written := speller.written_value(arguments, place)):
                    yield f"{narrow}_to_{'f64' if 'double' in place.type else 'f32'}", written


def _division(parameter: Parameter, function: Function) -> str | None:
    """Name the operation on numerators of this type."""
    bits = {"16 bits": 16, "32 bits": 32, "64 bits": 64}.get(kind_of(parameter.type))
    is_unsigned = re.search(r"(?i)unsigned|(^|[^a-z])u(int|\d|long|size)|size_t", parameter.type)
    name = words_of(function.name)
    is_remainder = "%" in function.name or ("div" not in name and re.search(r"rem|mod", name))
    if not bits:
        return None
    return f"{'u' if is_unsigned else 'i'}{bits}_{'rem' if is_remainder else 'div'}"


def _of_divider(speller: Speller, others: Sequence[Function]) -> Iterator[Reading]:
    """It takes the numerator, and something that another function has made of the divisor."""
    function = speller.function
    if not function.parameters or not (op := _division(function.parameters[0], function)):
        return
    rest, is_own = function.parameters[1:], function.role == "method"
    if not (is_own or rest) or len(rest) > 2:
        return
    wanted = function.scopes[-1] if is_own else speller.bare(rest[0].type)
    for maker in (each for each in others if len(each.parameters) == 1 and each.role != "method"):
        made = maker.scopes[-1] if maker.result == "Self" else speller.bare(maker.result)
        fits = made == wanted and _division(maker.parameters[0], function) == op
        if fits and (call := speller.division(rest, maker.result)):
            yield Reading(op, *speller.with_setup(call, speller.about(maker).call(["d"])))
