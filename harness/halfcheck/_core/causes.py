"""A cause: its name, its advice, and the changes to the rules that give its bits."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal, TypeVar

from halfcheck._core.ops import Op
from halfcheck._core.rules import Rules

R = TypeVar("R", bound=Rules)
Severity = Literal["violation", "permitted", "unspecified"]


class Stage(IntEnum):
    """As a value meets them. That decides who is blamed where two steps give the same bits."""

    READ = 0
    FIRST_ROUNDING = 1
    ROUNDING = 2
    RANGE = 3
    WRITE = 4


@dataclass(frozen=True)
class Step:
    """One way in which code can have a cause."""

    cause: str
    phrase: str  # completes "This code ..."
    stage: Stage
    changes: tuple[tuple[str, str | int | bool], ...]
    support: int  # the fewest wrong results that can show it
    refines: bool

    def apply(self, rules: R) -> R:
        return rules.changed(**dict(self.changes))


Suspect = tuple[Step, ...]  # steps that are tried together, as one may hide the other
Variants = Iterable[Step | Suspect]
Modelling = Callable[[Op, Any], Variants]  # given the operation and the claimed rules


@dataclass(frozen=True)
class Cause:
    name: str
    advice: str  # why it matters, and how it is usually mended
    severity: Severity = "violation"  # under the default claim
    variants: Modelling | None = None
    refines: bool = (
        False  # it may explain no wrong result, and only keep another from predicting one
    )
    to_nans: str = ""  # what such code does with NaNs, if that is the fault

    def step(self, phrase: str, stage: Stage, support: int = 4, **changes: str | int) -> Step:
        return Step(self.name, phrase, stage, tuple(changes.items()), support, self.refines)

    def suspects(self, op: Op, claim: Rules) -> list[Suspect]:
        found = self.variants(op, claim) if self.variants else ()
        return [each if isinstance(each, tuple) else (each,) for each in found]


def cause(
    name: str, advice: str, refines: bool = False, to_nans: str = ""
) -> Callable[[Modelling], Cause]:
    """Turns a function that yields the variants of a fault into its cause."""
    return lambda variants: Cause(name, advice, "violation", variants, refines, to_nans)
