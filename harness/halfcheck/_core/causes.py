"""A cause: its name, its advice, and the changes to the rules that give its bits."""

from collections.abc import Callable, Iterable, Mapping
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
    PATCH = 5  # a law that holds in one region, whatever the others would give there


@dataclass(frozen=True)
class Step:
    """One way in which code can have a cause."""

    cause: str
    phrase: str  # completes "This code ..."
    stage: Stage
    changes: tuple[
        tuple[str, str | int | bool | tuple[Any, ...]], ...
    ]  # a tuple is added to the field's
    support: int  # the fewest wrong results that can show it
    refines: bool

    def apply(self, rules: R) -> R:
        changes = dict(self.changes)
        if self.stage == Stage.PATCH:
            changes |= {k: getattr(rules, k) + v for k, v in self.changes if isinstance(v, tuple)}
        return rules.changed(**changes)


Hypothesis = tuple[Step, ...]  # steps that are tried together, as one may hide the other
Variants = Iterable[Step | Hypothesis]
Modelling = Callable[[Op, Any], Variants]  # given the operation and the claimed rules


@dataclass(frozen=True)
class Cause:
    name: str
    advice: str  # why it matters, and how it is usually fixed
    severity: Severity = "violation"  # under the default claim
    variants: Modelling | None = None
    refines: bool = (
        False  # it may explain no wrong result, and only keep another from predicting one
    )
    to_nans: str = ""  # what such code does with NaNs, if that is the fault
    or_claim: str = ""  # an option that would admit it, with or without its value
    formerly: str = ""  # the cause that the first release counted some of its cases under

    def advice_under(self, stated: Mapping[str, str], is_local: bool = False) -> str:
        """It never proposes a claim that is in force, or a whole behaviour for a local fault."""
        option, _, value = self.or_claim.removeprefix("--").partition(" ")
        if not option or (value and (is_local or stated.get(option) == value)):
            return self.advice
        which = "" if value else "a narrower " if option in stated else "a fitting "
        return f"{self.advice} Or claim {which}{self.or_claim}."

    def step(self, phrase: str, stage: Stage, support: int = 4, **changes: Any) -> Step:
        return Step(self.name, phrase, stage, tuple(changes.items()), support, self.refines)

    def hypotheses(self, op: Op, claim: Rules) -> list[Hypothesis]:
        found = self.variants(op, claim) if self.variants else ()
        return [each if isinstance(each, tuple) else (each,) for each in found]


def cause(name: str, advice: str, **more: Any) -> Callable[[Modelling], Cause]:
    """Turns a function that yields the variants of a fault into its cause."""
    return lambda variants: Cause(name, advice, "violation", variants, **more)
