"""Saying in a sentence what the code does, and under which options it would pass."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from halfcheck._core.claims import Claim, claim_options
from halfcheck._core.common_causes import (
    CRASH,
    NAN_CAUSES,
    NAN_NAMES,
    NOT_DETERMINISTIC,
    OF_ARRAYS,
    TIMEOUT,
    UNEXPLAINED,
    WITHOUT_MODEL,
)
from halfcheck._core.counts import MISSES, Counts
from halfcheck._core.words import plural
from halfcheck._oracle.flags import faults
from halfcheck._oracle.model import Model

if TYPE_CHECKING:
    from halfcheck._core.report import Result

_NO_PATTERN = (UNEXPLAINED.name, CRASH.name, TIMEOUT.name)
_ENOUGH_TO_DESCRIBE = 64
_DEFAULTS = {"overflow": "default", "subnormals": "keep"}


def summary(
    result: Result, as_claimed: list[str], model: Model, counts: Counts, has_flags: bool
) -> str:
    cases = plural(result.checked, "case")
    scope = f"On all {cases}" if result.exhaustive else f"On the {cases} checked"
    if against := result.claim.get("against"):
        verdict = f"differs on {result.wrong:,} from" if result.wrong else "is bit for bit"
        return f"{scope}, this {verdict} {against}."
    of_arrays = [f for f in result.violations if f.witness.array and f.cause in OF_ARRAYS]
    if any(finding.cause == NOT_DETERMINISTIC.name for finding in of_arrays):
        return f"{scope}, this gives results that change from call to call."
    if not result.complete and result.checked < _ENOUGH_TO_DESCRIBE:
        return "It stopped too early to say what it does."
    if 2 * _count(result, _NO_PATTERN) > result.checked:
        return f"{scope}, this follows no known model. Are the binding and --format right?"

    steps, to_nans = model.evident_steps(counts), {c.name: c.to_nans for c in NAN_CAUSES.values()}
    phrases = [*as_claimed, *(step.phrase for step in steps)] or ["is exact"]
    phrases += dict.fromkeys(to_nans[f.cause] for f in result.findings if f.cause in to_nans)
    if of_arrays:
        scope += ", each taken by itself"
    text = f"{scope}, this {'; '.join(phrases)}"
    if others := _count(result, WITHOUT_MODEL) - sum(finding.count for finding in of_arrays):
        text += f", apart from {plural(others, 'case')} below"
    if misses := counts.count(*(MISSES[model.steps.index(step)] for step in steps)):
        text += f"; on {plural(misses, 'case')} it does not err as that would"
    text += "." + "".join(f" But it {finding.detail}." for finding in of_arrays)
    if wrong_flags := _count(result, faults.NAMES):
        return f"{text} Its flags are wrong on {plural(wrong_flags, 'case')}."
    return f"{text} Its flags are right." if has_flags else text


def _count(result: Result, causes: Collection[str]) -> int:
    return sum(finding.count for finding in result.violations if finding.cause in causes)


def passing_options(
    result: Result, nearest: Claim | None, of_flags: dict[str, str], has_flags: bool
) -> str | None:
    """Spell the options under which the results would pass, if there are any.

    `nearest` is a claim that admits the values, and `of_flags` the changes that admit the flags.
    """
    if not result.wrong or _count(result, WITHOUT_MODEL) or "against" in result.claim:
        return None
    claimed = passing = result.claim
    if result.wrong > _count(result, faults.NAMES):
        # Other values have other flags, and the other rounding modes have results of their own.
        if not nearest or has_flags or claimed.get("rounding") == "dynamic":
            return None
        passing = nearest.stated()
    passing = passing | of_flags
    dropped = {name: _DEFAULTS.get(name, "any") for name in sorted(claimed.keys() - passing.keys())}
    if not _count(result, NAN_NAMES):
        dropped.pop("nan", None)
    if not dropped and passing == claimed:
        return None
    return claim_options(passing | dropped) or None
