"""Which claim options bear on which operations."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from halfcheck._core.claims import OPTIONS, Claim
from halfcheck._core.formats import BOOL, FloatFormat
from halfcheck._core.ops import Op

_OF_A_TABLE = "subnormals", "rounding"  # for denorm_min and round_style
_OF_A_SUM = "length", "x_range", "parameters"
_OF_A_BOUND = "accumulator", "subnormals", "overflow"  # parameters replace these


def _tells_apart(op: Op, option: str, values: tuple[Any, Any]) -> bool:
    claims = [replace(Claim(), **{option: value}) for value in values]
    first, second = ((op.family.behaviours(op, c), op.family.domain(op, c)) for c in claims)
    return first != second


def _can_overflow(op: Op) -> bool:
    return _tells_apart(op, "overflow", ("default", "infinity"))


def _uses_rounding(op: Op, claim: Claim) -> bool:
    if claim.rounding == "dynamic" and op.family.has_rounding_modes and op.result != BOOL:
        return True  # even exact code is run under each mode
    return bool(op.wide) or _can_overflow(op) or op.to_integer or op.name.endswith("_rint")


def bears_on(option: str, op: Op, claim: Claim, with_reference: bool) -> bool:
    """`with_reference`: the reference's own results are shown or compared, not only the claim."""
    if op.is_reduction:
        if option in _OF_A_SUM or claim.parameters:
            return option in _OF_A_SUM
        return option in _OF_A_BOUND or (option == "rounding" and with_reference)
    if not op.inputs:
        return option in _OF_A_TABLE
    if contrast := OPTIONS[option].contrast:
        return _tells_apart(op, option, contrast)
    match option:
        case "rounding":
            return _uses_rounding(op, claim)
        case "nan":
            return isinstance(op.result, FloatFormat) and op.result.specials != "none"
        case "flags":  # where a family has none, another warning says so
            return not op.legs
        case "tininess":
            return op.family.raises_flags and not op.legs and _can_overflow(op)
        case "integer_inexact":
            return op.family.raises_flags and op.to_integer
    return option not in (*_OF_A_SUM, *_OF_A_BOUND)


def unused_claims(
    stated: Claim, held: Iterable[tuple[Op, Claim]], with_reference: bool = False
) -> list[str]:
    """The stated options that bear on none of the operations, each with the claim it is held to.

    An option that `op-claims` overrides for an operation does not bear on it.
    """
    held, unused = list(held), []
    for name, value in stated.stated().items():
        option = name.replace("-", "_")
        if not any(
            claim.stated().get(name) == value and bears_on(option, op, claim, with_reference)
            for op, claim in held
        ):
            unused.append(name)
    return unused
