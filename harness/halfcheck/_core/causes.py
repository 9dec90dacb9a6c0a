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
    """Where in a computation a fault lies, in the order that a value passes through.

    The order decides which step is blamed where two give the same bits.
    """

    READ = 0
    FIRST_ROUNDING = 1
    ROUNDING = 2
    RANGE = 3
    WRITE = 4
    PATCH = 5  # A rule for one region of the inputs overrides all the earlier stages there.


@dataclass(frozen=True)
class Step:
    """One way in which code can have a cause."""

    cause: str
    phrase: str  # It completes the sentence "This code ...".
    stage: Stage
    # These are fields of the rules, and their new values. A patch appends to a field's tuple.
    changes: tuple[tuple[str, str | int | bool | tuple[Any, ...]], ...]
    support: int  # The step is believed only if it explains at least this many wrong results.
    refines: bool

    def apply(self, rules: R) -> R:
        changes = dict(self.changes)
        if self.stage == Stage.PATCH:
            changes |= {k: getattr(rules, k) + v for k, v in self.changes if isinstance(v, tuple)}
        return rules.changed(**changes)


# These steps are tried together, because one may hide another.
Hypothesis = tuple[Step, ...]
Variants = Iterable[Step | Hypothesis]
# It takes the operation and the claimed rules, and lists the ways to have a cause.
Modelling = Callable[[Op, Any], Variants]


@dataclass(frozen=True)
class Cause:
    name: str
    advice: str  # It says why the fault matters, and how it is usually fixed.
    severity: Severity = "violation"  # This holds under the default claim.
    variants: Modelling | None = None
    # A refinement may explain no wrong result itself, and only keep another cause from
    # predicting one.
    refines: bool = False
    to_nans: str = ""  # It says what such code does with NaNs, if that is the fault.
    or_claim: str = ""  # This option would admit the behaviour. Its value may be left out.

    def advice_under(self, stated: Mapping[str, str], is_local: bool = False) -> str:
        """Return the advice, and the claim that would admit the fault if there is one.

        It never proposes a claim that is in force, or a whole behaviour for a local fault.
        """
        option, _, value = self.or_claim.removeprefix("--").partition(" ")
        if not option:
            return self.advice
        if not value:
            which = "a narrower" if option in stated else "a fitting"
            return f"{self.advice} Or claim {which} {self.or_claim}."
        if is_local or value in stated.get(option, "").split("+"):
            return self.advice
        return f"{self.advice} Or claim {self.or_claim}."

    def step(self, phrase: str, stage: Stage, support: int = 4, **changes: Any) -> Step:
        return Step(self.name, phrase, stage, tuple(changes.items()), support, self.refines)

    def hypotheses(self, op: Op, claim: Rules) -> list[Hypothesis]:
        found = self.variants(op, claim) if self.variants else ()
        return [each if isinstance(each, tuple) else (each,) for each in found]


def cause(name: str, advice: str, **more: Any) -> Callable[[Modelling], Cause]:
    """Turns a function that yields the variants of a fault into its cause."""
    return lambda variants: Cause(name, advice, "violation", variants, **more)
