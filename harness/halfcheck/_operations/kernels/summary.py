"""What a kernel's result says in words, and the figures that its pictures draw."""

from dataclasses import replace

from halfcheck._core.claims import claim_options
from halfcheck._core.counts import Counts, Outcome
from halfcheck._core.report import Result
from halfcheck._core.words import plural
from halfcheck._operations.kernels.built_in import kernel_of
from halfcheck._operations.kernels.cases import kinds_of
from halfcheck._operations.kernels.checker import (
    BY_INPUT,
    BY_POSITION,
    LOOSE,
    MOST_KINDS,
    PER_BOUND,
    KernelChecker,
    claimed_model,
)
from halfcheck._operations.kernels.shapes import in_words


def describe(result: Result, checker: KernelChecker, counts: Counts) -> None:
    if loose := counts.count(LOOSE):
        note = f"{plural(loose, 'result')} are not counted, as their bounds allow anything."
        result.notes = [*result.notes, note]
    if not counts.count(BY_INPUT):
        if result.status == "pass" and counts.count(LOOSE):
            result.status, result.reason = "error", "its bound allows anything on every input"
        result.summary = "No result was checked."
        return
    result.curve = _curve(checker, counts)
    scope = f"On the {plural(result.checked, 'result')} checked, this"
    if counts.wrong:
        named = [each.detail for each in result.violations if each.detail]
        result.summary = f"{scope} {'; '.join(named) or 'is beyond its bound'}."
        result.passes_with = (
            _weaker_claim(checker, counts) if counts.wrong == result.wrong else None
        )
    elif checker.spec.op.source.name == "i8":
        result.summary = f"{scope} is exact."
    else:
        result.bound_used = counts.summary(BY_INPUT).error / PER_BOUND
        result.summary = f"{scope} uses at most {result.bound_used:.0%} of its error bound."


def _curve(checker: KernelChecker, counts: Counts) -> list[tuple[str, float, float]]:
    kernel = kernel_of(checker.spec.op)
    kinds, curve = list(kinds_of(kernel)), []
    for bucket, cell in counts.by_bucket(BY_INPUT).items() if checker.shapes else ():
        shape, kind = divmod(bucket, MOST_KINDS)
        label = f"{in_words(kernel.sizes, checker.shapes[shape])}: {kinds[kind]}"
        curve.append((label, cell.error / PER_BOUND, 1.0))
    parts = counts.by_bucket(BY_POSITION).items()
    return curve + [(f"part {part + 1}", cell.error / PER_BOUND, 1.0) for part, cell in parts]


def _weaker_claim(checker: KernelChecker, counts: Counts) -> str | None:
    """Name the options that allow every wrong result, if the faults are only of precision."""
    spec, claimed = checker.spec, claimed_model(checker.spec)
    if counts.count(Outcome.UNEXPLAINED) or claimed.accumulator == "exact":
        return None
    names = [each.cause for each in checker.suspects]
    stated: dict[str, str] = {}
    for each in (x for x in checker.suspects if counts.count(Outcome.FAULT + names.index(x.cause))):
        own = {key: getattr(each.model, key) for key in ("accumulator", "intermediate")}
        if replace(claimed, **own) != each.model:
            return None
        for key, name in own.items():
            if name != getattr(claimed, key) and stated.setdefault(key, name) != name:
                return None
    return claim_options(spec.claim.stated() | stated)
