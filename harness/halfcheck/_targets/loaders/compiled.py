"""Building what was bound in C or C++: first the questions about signatures, then the code."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from halfcheck._core.units import Unit
from halfcheck._targets import bindings, counts, signatures
from halfcheck._targets.arrays import UnclearError
from halfcheck._targets.backend import AlternativeBinding, Backend
from halfcheck._targets.cuda.binding import CudaBinding
from halfcheck._targets.executable import ExecutableBinding
from halfcheck._targets.host import Built
from halfcheck._targets.native import NativeBinding
from halfcheck._targets.prototypes import parameter_types
from halfcheck._targets.rows import named_sizes
from halfcheck._targets.rows.single_results import unused_names, with_constant_length
from halfcheck._targets.signatures import Signature
from halfcheck._targets.target import Target, record_failures
from halfcheck._targets.units import Choices, numbered

# Given the units for a preprocessed target that is C, or for None where it is C++.
Builder = Callable[[Callable[[str | None], Choices]], Built]


class Named(NamedTuple):
    """A function that was only named."""

    text: str
    c_types: Callable[[str], tuple[str, ...]]  # its parameters, from the preprocessed C

    def types_in(self, c_source: str | None) -> tuple[str, ...] | None:
        return None if c_source is None else self.c_types(c_source)


def ask(target: Target, named: Mapping[str, Named], builder: Builder) -> dict[str, Signature]:
    """The signatures that can be found, by operation."""

    def questions(c_source: str | None) -> Choices:
        return {
            name: units
            for name, each in named.items()
            if (units := bindings.question(target.op(name), each.text, each.types_in(c_source)))
        }

    if not named:
        return {}
    built = builder(questions)
    products = (path.read_bytes() for path in (built.product, *built.other_products))
    return signatures.read(b"".join(products), built.compiled.numbers)


def build(
    target: Target, backend: Backend, named: Mapping[str, Named], builder: Builder
) -> tuple[Built, list[Unit]]:
    """Also returns every unit, by its number. What is bound and not `named` is an expression."""
    called = {
        name: Named(function, partial(parameter_types, name=function))
        for name, (op, text) in target.bound.items()
        if (target.impl.array or op.takes_rows) and (function := counts.callee_of(str(text)))
    }
    impl, known = target.impl, ask(target, {**called, **named}, builder)
    choices: Choices = {}
    unclear: dict[str, str] = {}

    def choose(c_source: str | None) -> Choices:
        choices.clear()
        choices.update(
            {name: units for name, units in target.found.items() if name not in target.bound}
        )
        for name, (op, text) in target.bound.items():
            try:
                if each := named.get(name):
                    function = (
                        each.text,
                        impl,
                        target.format,
                        each.types_in(c_source),
                        known.get(name),
                    )
                    choices[name] = bindings.of_function(op, *function)
                else:
                    unit = bindings.of_expression(op, str(text), impl, target.format)
                    choices[name] = [unit, *with_constant_length(unit)]
                choices[name] = [_within_its_types(x, known.get(name)) for x in choices[name]]
            except UnclearError as error:
                unclear[name] = f"can't tell how to call `{text}`: {error}"
        for name in backend.flags.keys() & choices.keys():
            choices[name] = [replace(unit, flags=backend.flags[name]) for unit in choices[name]]
        return choices

    built = builder(choose)
    record_failures(target, backend, built.compiled)
    (backend.missing if impl.optional else backend.errors).update(unclear)
    for unit in (own[0] for own in choices.values() if own and own[0].op.reduces):
        backend.unused[unit.op.name] = unused_names(unit)
    for unit in (own[0] for own in choices.values() if own and own[0].op.sizes):
        backend.unused[unit.op.name] = named_sizes.unused_names(unit)
    return built, numbered(choices)


def _within_its_types(unit: Unit, signature: Signature | None) -> Unit:
    if not unit.convention or unit.convention.lanes:
        return unit
    most = counts.most_of("length" if unit.convention.by_row else "count", unit.text, signature)
    return replace(unit, convention=replace(unit.convention, most=most))


def other_lanes(
    unit: Unit, binding: NativeBinding | ExecutableBinding | CudaBinding
) -> list[AlternativeBinding]:
    """The same signature is used for lanes that lie close, and for lanes of the widest format."""
    if unit.form != "packed" or unit.lane_bits:
        return []
    formats = [operand.format for operand in (*unit.op.inputs, *unit.op.outputs)]
    widths = [4] if any(fmt.bits == 4 for fmt in formats) else []
    widths += [bits for bits in (16, 32, 64) if bits > 8 * min(fmt.size for fmt in formats)]
    return [
        AlternativeBinding(
            f"its values lie in lanes of {bits} bits, so add --lane-bits {bits}",
            replace(binding, lane_bits=bits),
        )
        for bits in widths
    ]
