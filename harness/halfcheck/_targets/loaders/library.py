"""A shared library, which carries no types."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from halfcheck._build.cache import file_digest
from halfcheck._core.formats import BOOL
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._targets import host
from halfcheck._targets.backend import AlternativeBinding, Backend
from halfcheck._targets.config import Implementation
from halfcheck._targets.flags import ENTRY_END, OfFlags
from halfcheck._targets.glue import c_type
from halfcheck._targets.loaders import compiled
from halfcheck._targets.native import NativeBinding
from halfcheck._targets.prototypes import Declaration, prototype
from halfcheck._targets.rows import whole_arrays
from halfcheck._targets.target import Target

# What our glue needs to pass a type, as the library's own build did.
_FOR_VECTORS = {
    r"\b__m512": ["-mavx512f"],
    r"\b__m256": ["-mavx"],
    r"\b__m(128|256|512|mask)": ["-include", "immintrin.h"],
    r"\dx\d+_t\b": ["-include", "arm_neon.h"],
    r"\bbool\b": ["-include", "stdbool.h"],
}


def fill(target: Target, backend: Backend) -> object:
    impl = target.impl
    if not Path(impl.target).is_file():
        raise HalfcheckError(f"{impl.target}: no such file")
    declared = {
        name: _declaration(op, str(text), impl) for name, (op, text) in target.bound.items()
    }
    named = {name: _through_pointer(each) for name, each in declared.items()}
    types = " ".join(each.text for each in named.values())
    flags = [flag for needs, own in _FOR_VECTORS.items() if re.search(needs, types) for flag in own]
    glue = impl.model_copy(update={"cflags": flags + impl.cflags})
    built, units = compiled.build(target, backend, named, partial(host.build, glue, None))
    for name, (number, *_) in built.compiled.numbers.items():
        unit, each = units[number], declared[name]
        binding = NativeBinding(
            str(built.product),
            str(number),
            impl.state,
            impl.target,
            each.name,
            unit.convention,
            unit.lane_bits,
        )
        backend.bindings[name], backend.alternatives[name] = (
            binding,
            compiled.other_lanes(unit, binding),
        )
        if unit.flags is not None:
            of_flags = replace(binding, entry=binding.entry + ENTRY_END, convention=None)
            backend.flag_bindings[binding] = OfFlags(of_flags)
        called = f"{each.result} {each.name}({', '.join(each.parameters)})"
        backend.notes.append(f"Called as {called}.")
        if not prototype(str(target.bound[name][1])):
            example = f"--bind '{name}=RESULT {each.name}(PARAMETERS)'"
            words = (
                f"it gets easy cases wrong when called as {called}; give its signature, as in "
                f"{example}"
            )
            if not impl.array:
                words += ", or add --array if it takes arrays"
            backend.alternatives[name].append(AlternativeBinding(words))
    return file_digest(Path(impl.target))


def _declaration(op: Op, text: str, impl: Implementation) -> Declaration:
    """As the user gave it, or else as the operation suggests."""
    if op.sizes:
        raise HalfcheckError(
            f"{op.name}: a shared library carries no types, so audit a header that declares the "
            "kernel, and link the library with --cflags"
        )
    if op.reduces:
        if given := prototype(text):
            return given
        raise HalfcheckError(
            f"{op.name}={text}: a shared library carries no types, so bind the signature, such as "
            "'float dot(const uint16_t *, const uint16_t *, int)'"
        )
    if op.takes_rows and not text.isidentifier():
        raise HalfcheckError(
            f"{op.name}={text}: a shared library is bound by a symbol's name, which is called as "
            "f(x, scales, y, count). For any other call, audit a header and link the library "
            "with --cflags"
        )
    if op.takes_rows:
        return Declaration(
            text, "void", ("void *",) * len(whole_arrays.arrays(op, op.outputs)) + ("size_t",)
        )
    if given := prototype(text):
        return given
    call = re.fullmatch(r"([A-Za-z_]\w*)\s*(?:\((.*)\))?", text.strip())
    usual = [*op.operand_names, "y", "count"]
    order = [word.strip() for word in call[2].split(",")] if call and call[2] else usual
    is_plain_call = sorted(order) == sorted(usual) and usual[:-2] == [
        word for word in order if word in op.operand_names
    ]
    if not call or not (is_plain_call if impl.array else call[2] is None and not impl.lanes):
        raise HalfcheckError(
            f"{op.name}={text}: a shared library is bound by a symbol's name, and under --lanes or "
            "with other types by its signature, such as 'void convert(const float *, "
            "uint16_t *, int)'"
        )
    result = "uint8_t" if op.result == BOOL else c_type(op.result)
    operands = [c_type(operand.format) for operand in op.inputs]
    if not impl.array:
        return Declaration(call[1], result, tuple(operands))
    types = [*(f"const {each} *" for each in operands), f"{result} *", "size_t"]
    return Declaration(call[1], "void", tuple(types[usual.index(word)] for word in order))


def _through_pointer(declared: Declaration) -> compiled.Named:
    text = f"(({declared.result} (*)({', '.join(declared.parameters)}))hc_symbol)"
    return compiled.Named(text, lambda _: declared.parameters)
