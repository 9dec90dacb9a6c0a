"""Where code's exception flags come from."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from halfcheck._core.formats import FORMATS
from halfcheck._core.function import Function
from halfcheck._core.ops import Op, result
from halfcheck._errors import HalfcheckError
from halfcheck._operations.catalog import select
from halfcheck._targets.backend import Backend, Binding

FLAGS_SUFFIX = ".flags"  # of a key of `bind`
ENTRY_END = "_flags"  # after a unit's number, or an operation's name
# From the thread or an expression after the call; from an expression that runs the case itself;
# from a program, under the operation's name and ENTRY_END; from a port; or not at all.
Way = Literal["thread", "expression", "program", "port", "none"]


def flags_name(op: Op) -> str:
    return op.name + ENTRY_END


def flags_op(op: Op) -> Op:
    """It takes the same operands, and gives the flags as a byte."""
    return replace(op, name=flags_name(op), outputs=result(FORMATS["u8"]))


@dataclass(frozen=True)
class OfFlags:
    inner: Binding
    convention: None = None

    def open(self, op: Op) -> Function:
        return self.inner.open(flags_op(op))


def expressions(
    bind: Mapping[str, object], known: Mapping[str, Op], offered: Collection[str]
) -> dict[str, str]:
    """By operation, of those that the code has."""
    found: dict[str, str] = {}
    for key, text in ((key, text) for key, text in bind.items() if key.endswith(FLAGS_SUFFIX)):
        names = [
            op.name for op in select([key.removesuffix(FLAGS_SUFFIX)], known) if op.name in offered
        ]
        if not (names and isinstance(text, str)):
            raise HalfcheckError(f"{key} must be an expression, for an operation that is bound")
        found |= dict.fromkeys(names, text)
    return found


def wanted(
    backend: Backend, bound: Mapping[str, str], way: Way, is_optional: bool
) -> dict[str, tuple[Op, str]]:
    """Notes which operations' flags are judged. Returns those that are to be bound apart."""
    asked = [op for op in backend.ops if backend.claims[op.name].flags and not op.legs]
    apart: dict[str, tuple[Op, str]] = {}
    unjudged = [op.name for op in asked if op.inputs and not op.spec_class.raises_flags]
    for op in (op for op in asked if op.spec_class.raises_flags):
        text = bound.get(op.name, "")
        if not (problem := _problem(op, text, way)):
            backend.flags[op.name] = text
            apart |= (
                {flags_name(op): (flags_op(op), text)} if way in ("expression", "program") else {}
            )
        elif is_optional:
            unjudged.append(op.name)
        else:
            raise HalfcheckError(problem)
    if unjudged:
        more = ", ..." if len(unjudged) > 3 else ""
        backend.warnings.append(f"Flags are not judged for {', '.join(unjudged[:3])}{more}.")
    if bound and (others := [name for name, text in backend.flags.items() if not text]):
        backend.warnings.append(f"No flags are bound for {others[0]}, so the thread's were read.")
    speaks_of_flags = any(c.tininess or c.integer_inexact for c in backend.claims.values())
    if (bound or speaks_of_flags) and not asked:
        backend.warnings.append("Flags were not checked; add --flags.")
    return apart


def _problem(op: Op, text: str, way: Way) -> str:
    if way == "none":
        return "a GPU has no exception flags"
    if way == "port" and text:
        return "a module's flags are a port; connect it in the instance, as in .status(flags)"
    names = rf"\b({'|'.join(op.operand_names)})(_bits)?\b|^lambda\b"
    if way == "expression" and not re.search(names, text):
        return (
            f"--flags needs --bind '{op.name}{FLAGS_SUFFIX}=EXPR', where EXPR uses "
            f"{', '.join(op.operand_names)}: it must run that case, and give its flags"
        )
    return ""


def gather(backend: Backend, apart: Iterable[str]) -> None:
    """Hand what was bound apart to the operations that it belongs to."""
    for own in apart:
        name = own.removesuffix(ENTRY_END)
        backend.alternatives.pop(own, None)
        if problem := backend.errors.pop(own, "") or backend.missing.pop(own, ""):
            backend.errors.setdefault(name, problem)
        elif name in backend.bindings:
            backend.flag_bindings[backend.bindings[name]] = OfFlags(backend.bindings.pop(own))
