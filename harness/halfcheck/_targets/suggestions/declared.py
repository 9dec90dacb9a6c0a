"""What a C or C++ file declares. The compiler gives the text, and says what each function takes."""

import re
from dataclasses import replace
from pathlib import Path

from halfcheck._core.formats import FORMATS, has_arithmetic
from halfcheck._core.ops import Op, Operand
from halfcheck._core.units import Unit
from halfcheck._operations.catalog import catalog
from halfcheck._targets import bindings, host, project, signatures
from halfcheck._targets.config import Implementation
from halfcheck._targets.loaders.source import as_included
from halfcheck._targets.prototypes import declarations, parameter_types
from halfcheck._targets.signatures import Kind, Signature, Type
from halfcheck._targets.suggestions.names import conversion_in, narrow_format_in, words_of
from halfcheck._targets.units import Choices

_MOST_ASKED = 200
_ATTRIBUTE = re.compile(
    r"\[\[.*?\]\]|\b(?:__attribute__|alignas|__declspec)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
)
_CASTS = re.compile(
    r"(^|_)(to|from|cvt|conv|convert|cast|encode|decode|pack|unpack|narrow|widen)(_|$)|[a-z]2[a-z]"
)


def contents(impl: Implementation) -> tuple[list[str], list[str], dict[str, str]]:
    """Return the file's types, its functions, and the likely function for each operation."""
    include, folders = as_included(impl.target), project.implied_folders(impl)
    own = impl.model_copy(update={"include": [*impl.include, *folders]})
    found = list(declarations(_own_text(host.preprocessed(own, include), impl.target.strip("<>"))))
    functions = list(dict.fromkeys(each.name for each in found if each.result is not None))
    path, op = Path(impl.target), catalog()["f32_to_f16"]
    text = path.read_text(errors="replace") if path.is_file() else ""
    hints = narrow_format_in(path.stem), narrow_format_in(text)
    likely = {name: ops for name in functions if (ops := _likely_operations(name, *hints))}
    asked = sorted(
        likely, key=lambda name: (not conversion_in(name.rpartition("::")[2]), not _is_cast(name))
    )[:_MOST_ASKED]

    units: list[Unit] = []

    def questions(c_source: str | None) -> Choices:
        typed = (
            (name, None if c_source is None else parameter_types(c_source, name)) for name in asked
        )
        units[:] = [
            replace(unit, spelling=name)
            for name, types in typed
            for unit in bindings.question(op, name, types)
        ]
        return {op.name: units} if units else {}

    built = host.build(own, include, questions)
    numbers = built.compiled.numbers.get(op.name, [])
    answers = signatures.read(built.product.read_bytes(), {str(n): [n] for n in numbers})
    bind: dict[str, str] = {}
    for number, signature in answers.items():
        name = units[int(number)].text
        for each in likely[name]:
            if _fits(each, signature, may_be_bits=bool(conversion_in(name.rpartition("::")[2]))):
                bind.setdefault(each.name, name)
    return [each.name for each in found if each.result is None], functions, bind


def _own_text(preprocessed: str, path: str) -> str:
    pieces = re.split(r'(?m)^# \d+ "(.*)".*$', preprocessed)
    own = (
        text for file, text in zip(pieces[1::2], pieces[2::2], strict=True) if file.endswith(path)
    )
    return _ATTRIBUTE.sub(" ", "".join(own))


def likely_types(name: str) -> list[dict[str, str]]:
    """Return the options that a type's name suggests."""
    last = name.rpartition("::")[2]
    if re.search(r"div(ider|isor|mod)?(_|$)", words_of(last)):
        return [{"divider": name}, {"divider": f"{name}<uint32_t>"}]
    if not (fmt := narrow_format_in(last)):
        return []
    return (
        [{"type": name} | ({} if fmt == "f16" else {"format": fmt})]
        if has_arithmetic(FORMATS[fmt])
        else []
    )


def _division_in(name: str) -> str | None:
    words = words_of(name.rpartition("::")[2])
    if re.search(r"(^|_|fast)[us]?(rem|remainder|mod|modulo)(_|\d|$)", words):
        return "rem"
    return "div" if re.search(r"(^|_|fast)[us]?(div|divide)(_|\d|$)", words) else None


def _is_cast(name: str) -> bool:
    return bool(_CASTS.search(words_of(name.rpartition("::")[2])))


def _likely_operations(name: str, of_file: str | None, of_text: str | None) -> list[Op]:
    """Return the operations that a name suggests. The signature later chooses among them.

    `of_file` and `of_text` are the formats that the file's name and its text mention.
    """
    last, names = name.rpartition("::")[2], list[str]()
    fmt = narrow_format_in(last, name) or of_file or (of_text if _is_cast(name) else None)
    if kind := _division_in(name):
        prefix = "i" if re.search(r"(^|_)([is]\d+|s(div|rem)|signed)", words_of(last)) else "u"
        names = [f"{prefix}{bits}_{kind}" for bits in (32, 64)]
    elif spelled := conversion_in(last):
        names = [spelled, spelled.replace("f32", "f64")]
    elif fmt:
        names = [
            cast for wide in ("f32", "f64") for cast in (f"{wide}_to_{fmt}", f"{fmt}_to_{wide}")
        ]
    return [catalog()[each] for each in dict.fromkeys(names) if each in catalog()]


def _fits(op: Op, signature: Signature, may_be_bits: bool) -> bool:
    def holds(operand: Operand, kind: Kind, size: int) -> bool:
        if operand.format in (FORMATS["f32"], FORMATS["f64"]):
            return size == operand.format.size and (
                kind == Kind.REAL or (may_be_bits and kind == Kind.INTEGER)
            )
        is_wrapper = kind == Kind.OTHER and not op.held
        return size == operand.format.size and (kind == Kind.INTEGER or is_wrapper)

    def all_hold(types: list[Type], operands: tuple[Operand, ...]) -> bool:
        return len(types) == len(operands) and all(
            holds(
                operand,
                *((t.element, t.element_size) if t.kind == Kind.POINTER else (t.kind, t.size)),
            )
            for operand, t in zip(operands, types, strict=True)
        )

    parameters, operands = list(signature.parameters), (*op.inputs, *op.outputs)
    pointers = sorted(
        (t for t in parameters if t.kind == Kind.POINTER), key=lambda t: not t.is_const
    )
    if not pointers:
        return all_hold([*parameters, signature.result], operands)
    return len(parameters) == len(pointers) + 1 and all_hold(pointers, operands)
