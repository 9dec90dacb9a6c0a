"""How elements become codes under a scale, rightly or with faults."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from halfcheck._core.arrays import Mask
from halfcheck._core.encoding import Rounding
from halfcheck._core.formats import BF16, F16, FORMATS, FloatFormat
from halfcheck._operations.arithmetic.causes.limits import does_not_saturate, overflow_wraps
from halfcheck._operations.arithmetic.causes.modes import MODES, double_rounding
from halfcheck._operations.floats.reals import Reals, rounded_to
from halfcheck._operations.quantize import reference
from halfcheck._operations.quantize.blocks.causes import not_applied
from halfcheck._operations.quantize.groups import causes
from halfcheck._operations.quantize.groups.results import Groups
from halfcheck._operations.quantize.groups.scale_rules import POWER, RANGE, SEARCH, ScaleRule
from halfcheck._operations.quantize.scaled.causes import zero_point_before_rounding

ANY_TIES = "nearest"
_SLACK = float(reference.SLACK)
SMALLEST_SCALE = 2.0**-126  # The reciprocal of a smaller one may overflow, so its codes are free.


@dataclass(frozen=True)
class Model:
    rounding: str = ANY_TIES
    flushes: bool = False
    adds_zero_first: bool = False
    # These are faults.
    uses_exact_scale: bool = False
    uses_exact_zero: bool = False
    quotient: str = ""  # The quotient is rounded to this format.
    reciprocal: str = ""  # It multiplies by the scale's reciprocal, rounded to this format.
    clamps: bool = True


@dataclass(frozen=True)
class Suspect:
    """A model with one fault more than the one before it."""

    cause: str
    phrase: str
    model: Model


def _narrowed(name: str, values: Reals) -> Reals:
    fmt = FORMATS.get(name)
    return rounded_to(fmt, values) if isinstance(fmt, FloatFormat) else values


@np.errstate(all="ignore")
def levels_under(model: Model, rule: ScaleRule, groups: Groups) -> list[Reals]:
    """Give the level of each element, at both ends of what the ways of dividing allow."""
    book, scales, zero_points = groups.book, groups.scales, groups.zero_points
    if model.uses_exact_scale:
        exact = np.copysign(rule.exact(groups.ends), scales)
        is_floor = (abs(exact - scales) > rule.unit(scales)) & (rule.format != "f32")
        scales = np.where(is_floor, scales, exact)
    if model.uses_exact_zero:
        low = groups.ends.low if rule.kind == RANGE else np.minimum(groups.ends.low, 0)
        zero_points = book.lowest - low / scales
    scales, zero_points = scales[:, None], zero_points[:, None]
    quotients = groups.x * _narrowed(model.reciprocal, 1 / scales)
    is_whole = (zero_points == np.rint(zero_points)) & book.is_integer
    slack = _SLACK * (abs(quotients) + abs(zero_points)) + book.slack
    if model.rounding != ANY_TIES and not book.slack:
        # Dividing by a power of two is exact, so it shows the ties.
        is_exact = (abs(np.frexp(scales)[0]) == 0.5) & (is_whole | (zero_points == 0))
        slack = np.where(is_exact, 0, slack)
    after = np.where(is_whole & (not model.adds_zero_first), zero_points, 0)
    found = []
    for side, ties in ((-1, "nearest-down"), (1, "nearest-up")):
        moved = _narrowed(model.quotient, quotients + side * slack) + (zero_points - after)
        if model.quotient and zero_points.any():
            moved = _narrowed(model.quotient, moved)
        levels = book.rounded(moved, ties if model.rounding == ANY_TIES else model.rounding) + after
        if model.clamps:
            levels = np.clip(levels, book.lowest, book.highest)
        elif book.is_integer:
            levels = (levels - book.lowest) % len(book.levels) + book.lowest
        else:
            levels = np.where(abs(moved) >= book.highest + book.widest_gap / 2, np.nan, levels)
        found.append(levels)
    return found


@np.errstate(all="ignore")
def gives(model: Model, rule: ScaleRule, groups: Groups) -> Mask:
    """Mark the elements whose codes the model gives."""
    book, got, (low, high) = groups.book, groups.levels, levels_under(model, rule, groups)
    found = (got == low) | (got == high) | (model.clamps & (low <= got) & (got <= high))
    found |= ~np.isfinite(got) & (np.isnan(low) | np.isnan(high))
    if book.is_integer and book.lowest < 0:  # Symmetric code leaves out the lowest level.
        found |= (got == book.lowest + 1) & (low == book.lowest)
    is_free = ~(abs(groups.scales) >= SMALLEST_SCALE) | np.isinf(groups.scales)
    found |= (is_free | ~np.isfinite(groups.zero_points))[:, None]
    if model.flushes:
        found |= (abs(groups.x) < 2.0**groups.source.min_exponent) & np.isfinite(got)
    return np.asarray(found)


def _changes(model: Model, rule: ScaleRule, groups: Groups) -> Iterator[Suspect]:
    def suspect(cause: str, phrase: str, **changes: Any) -> Suspect:
        return Suspect(cause, phrase, replace(model, **changes))

    for mode in MODES.values():
        if mode.rounding not in (Rounding.ODD, model.rounding):
            yield suspect(mode.name, mode.phrase, rounding=str(mode.rounding))
    if groups.book.is_integer:
        phrase = "adds a half and then truncates, which is wrong for negative values"
        yield suspect(MODES[Rounding.TOWARD_ZERO].name, phrase, rounding="half, then toward-zero")
        yield suspect(overflow_wraps.name, "lets a code beyond its range wrap around", clamps=False)
    else:
        yield suspect(does_not_saturate.name, "does not clamp its quotients", clamps=False)
    if groups.zero_points.any():
        phrase = "adds its zero point before it rounds"
        yield suspect(zero_point_before_rounding.name, phrase, adds_zero_first=True)
    if rule.is_of_range:
        phrase = "adds its zero point before it rounds that to the one that it returns"
        yield suspect(zero_point_before_rounding.name, phrase, uses_exact_zero=True)
    if rule.kind not in (SEARCH, POWER):
        cause, phrase = (
            causes.SCALE_ROUNDED_LATE,
            f"rounds its scale to {rule.format} after using it",
        )
        if rule.format == "f32":
            cause, phrase = not_applied, "returns another scale than the one that it divides by"
        yield suspect(cause.name, phrase, uses_exact_scale=True)
        if rule.is_of_range:
            yield suspect(cause.name, phrase, uses_exact_scale=True, uses_exact_zero=True)
    # A narrow quotient often lands on a tie, so these models must say which way that goes.
    ties = ("nearest-even", "nearest-away") if model.rounding == ANY_TIES else (model.rounding,)
    for name, way in product((BF16.name, F16.name), ties):
        narrow = partial(suspect, double_rounding.name, rounding=way)
        inverse = f"rounds the scale's reciprocal to {name}"
        yield narrow(f"rounds its quotients to {name}", quotient=name)
        yield narrow(inverse, reciprocal=name)
        yield narrow(f"{inverse}, and the products", quotient=name, reciprocal=name)


def suspects(claimed: Model, rule: ScaleRule, groups: Groups) -> list[Suspect]:
    """Add one fault after another, for as long as each explains a good share of what is left."""

    def misfits(model: Model) -> int:
        return int(np.count_nonzero(~gives(model, rule, groups)))

    found, model, left = list[Suspect](), claimed, misfits(claimed)
    while left and len(found) < 3:
        count, _, best = min(
            (misfits(each.model), i, each) for i, each in enumerate(_changes(model, rule, groups))
        )
        if count > 0.75 * left:
            break
        found, model, left = [*found, best], best.model, count
    return found


def ties_seen(rule: ScaleRule, groups: Groups) -> str:
    """Say which way ties go, if the groups whose scales are powers of two show one way."""
    exact = groups[abs(np.frexp(groups.scales)[0]) == 0.5]
    exact = exact[np.flatnonzero(gives(Model(), rule, exact).all(axis=1))]
    ways = {way: Model(f"nearest-{way}") for way in ("even", "away", "up", "down", "toward-zero")}
    fitting = [way for way, model in ways.items() if gives(model, rule, exact).all()]
    for way, model in ways.items() if not fitting else ():
        if gives(replace(model, adds_zero_first=True), rule, exact).all():
            return f"{way}-after-zero-point"
    return fitting[0] if len(fitting) == 1 else ""
