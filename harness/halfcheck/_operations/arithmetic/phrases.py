"""Phrases for what code does as claimed, used only if a result rules out the alternatives."""

from halfcheck._core.encoding import Infinity, Overflow, Rounding
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.causes.modes import MODES
from halfcheck._operations.arithmetic.rules import RoundingRules, narrowed_format
from halfcheck._operations.floats.spec import Shows

_DIRECTED = (Rounding.TOWARD_ZERO, Rounding.AWAY)
_TIES = (Rounding.NEAREST_AWAY, Rounding.NEAREST_TOWARD_ZERO)


def rounding_seen(op: Op, claim: RoundingRules, shows: Shows) -> list[str]:
    def rules_out(modes: tuple[Rounding, ...]) -> bool:
        return all(shows(rounding=mode) for mode in modes if mode != claim.rounding)

    if not (narrowed_format(op) or op.to_integer):
        return []
    if not claim.rounding.startswith("nearest"):
        return [MODES[claim.rounding].phrase] if rules_out((Rounding.NEAREST_EVEN,)) else []
    if rules_out(_TIES) and (claim.rounding not in _TIES or rules_out((Rounding.NEAREST_EVEN,))):
        return [MODES[claim.rounding].phrase]
    return ["rounds to nearest"] if rules_out(_DIRECTED) else []


def overflow_seen(op: Op, claim: RoundingRules, shows: Shows) -> list[str]:
    if claim.overflow == Overflow.SATURATE and shows(overflow=Overflow.INFINITE):
        too = claim.infinity == Infinity.SATURATE
        tried = shows(infinity=Infinity.KEEP if too else Infinity.SATURATE)
        if not tried:
            return ["saturates"]
        return ["saturates, infinity too" if too else "saturates, infinity excepted"]
    if claim.overflow == Overflow.INFINITE and getattr(op.result, "specials", "") == "ieee":
        return ["overflows to infinity"] if shows(overflow=Overflow.SATURATE) else []
    return ["saturates"] if claim.clamps_integers and shows(clamps_integers=False) else []
