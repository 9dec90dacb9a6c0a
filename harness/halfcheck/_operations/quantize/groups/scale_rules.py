"""How a quantizer chooses its scale, and inferring that from its results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from halfcheck._core.arrays import Mask
from halfcheck._core.claim_values import parse_parameters
from halfcheck._core.formats import BF16, F16, F32, FORMATS, FloatFormat
from halfcheck._errors import HalfcheckError
from halfcheck._operations.floats.reals import Reals, rounded_to, unit
from halfcheck._operations.quantize.groups.results import Ends, Groups

HARMED_FROM = 2.0**-8  # Below this maximum, a group may have any scale that is a number.
MAXIMUM, SIGNED, POWER, SEARCH = "maximum", "signed-maximum", "power-of-two", "search"
RANGE, RANGE_WITH_ZERO = "range", "range-with-zero"
_KINDS = MAXIMUM, SIGNED, RANGE, RANGE_WITH_ZERO, POWER, SEARCH
_TOLERANCE = 2.0**-6  # It allows for a small eps that is added to the maximum.
_FEWEST_GROUPS = 8


@dataclass(frozen=True)
class ScaleRule:
    kind: str = SEARCH
    divisor: float = 0.0
    format: str = "f32"  # This is the narrowest that holds all the scales.

    @classmethod
    def stated(cls, parameters: str | None) -> "ScaleRule":
        given = parse_parameters(parameters) if parameters else {}
        kind, fmt = given.get("scale-rule", SEARCH), given.get("scale-format", "f32")
        divisor = given.get("divisor", "0")
        is_number = divisor.replace(".", "", 1).isdecimal() and (float(divisor) or kind == SEARCH)
        unknown = given.keys() - {"scale-rule", "divisor", "scale-format", "ties"}
        if unknown or kind not in _KINDS or fmt not in ("f32", "f16", "bf16") or not is_number:
            raise HalfcheckError(
                "a quantizer's --parameters are such as scale-rule=maximum,divisor=127,"
                f"scale-format=f16. The rules are {', '.join(_KINDS)}"
            )
        return cls(kind, float(divisor), fmt)

    @property
    def parameters(self) -> dict[str, str]:
        divisor = {} if self.kind == SEARCH else {"divisor": f"{self.divisor:g}"}
        return {"scale-rule": self.kind, **divisor, "scale-format": self.format}

    @property
    def spelled(self) -> str:
        return ",".join(f"{name}={value}" for name, value in sorted(self.parameters.items()))

    @property
    def phrase(self) -> str:
        if self.kind in (SEARCH, POWER):
            return "searches for its scale" if self.kind == SEARCH else "scales by a power of two"
        return f"takes the {self.kind.replace('-', ' ')} / {self.divisor:g} for its scale"

    @property
    def is_of_range(self) -> bool:
        return self.kind in (RANGE, RANGE_WITH_ZERO)

    def exact(self, ends: Ends) -> Reals:
        """Give the magnitude of each scale, before it is rounded."""
        size = ends.span(self.kind == RANGE_WITH_ZERO) if self.is_of_range else ends.amax
        return size / self.divisor

    def unit(self, scales: Reals) -> Reals:
        fmt = FORMATS[self.format]
        assert isinstance(fmt, FloatFormat)
        return np.asarray(unit(fmt, scales))

    def limits(self, ends: Ends) -> tuple[Reals, Reals]:
        """Give the least and the greatest scale that still follow the rule."""
        least = greatest = self.exact(ends)
        if self.is_of_range:
            least, greatest = (ends.span(each) / self.divisor for each in (False, True))
        elif self.kind == POWER:
            least, greatest = least / 2, greatest * 4
        least, greatest = least * (1 - _TOLERANCE), greatest * (1 + _TOLERANCE)
        return least - 2 * self.unit(least), greatest + 2 * self.unit(greatest)

    def fits(self, groups: Groups) -> Mask:
        least, greatest = self.limits(groups.ends)
        return (least <= abs(groups.scales)) & (abs(groups.scales) <= greatest)


def _format_of(scales: Reals) -> str:
    scales = scales[np.isfinite(scales)]
    holding = (fmt for fmt in (BF16, F16) if (rounded_to(fmt, scales) == scales).all())
    return next(holding, F32).name


def _divisor(ratios: Reals, usual: list[float]) -> float:
    """Choose a usual divisor that many groups are near, or else the median."""
    shares = [float(np.mean(abs(ratios / each - 1) < _TOLERANCE)) for each in usual]
    if max(shares) < 0.2:
        return float(f"{np.median(ratios):.4g}")
    near = ratios[abs(ratios / usual[int(np.argmax(shares))] - 1) < _TOLERANCE]
    return min(usual, key=lambda each: abs(each - float(np.median(near))))


def _candidates(groups: Groups, fmt: str) -> Iterator[ScaleRule]:
    book, ends, scales = groups.book, groups.ends, abs(groups.scales)
    if (np.frexp(scales)[0] == 0.5).all():
        yield ScaleRule(POWER, book.divisors[0], "f32")
    kind = SIGNED if (groups.scales < 0).mean() > 0.25 else MAXIMUM
    yield ScaleRule(kind, _divisor(ends.amax / scales, book.divisors), fmt)
    whole = book.highest - book.lowest
    usual = [whole, whole - 1, whole + 1] if book.is_integer else [whole]
    yield ScaleRule(RANGE_WITH_ZERO, _divisor(ends.span(True) / scales, usual), fmt)


def misses_elements(groups: Groups) -> bool:
    """Whether groups get very unlike scales, though they hold the same magnitudes."""
    ends = groups.ends
    magnitudes = (groups.bits & (groups.source.sign_bit - 1)).astype(np.uint64)
    keys = np.stack([magnitudes.sum(axis=1), (magnitudes**2).sum(axis=1)])
    has_outlier = (ends.amax >= HARMED_FROM) & (
        (abs(groups.x) > ends.amax[:, None] / 8).sum(1) == 1
    )
    _, family = np.unique(keys[:, has_outlier], axis=1, return_inverse=True)
    scales = groups.scales[has_outlier]
    least, greatest = np.full((2, len(scales)), [[np.inf], [0]])
    np.fmin.at(least, family.ravel(), abs(scales))
    np.fmax.at(greatest, family.ravel(), abs(scales))
    return bool((greatest > 4 * least).any())


@np.errstate(all="ignore")
def inferred(groups: Groups, misses: bool) -> ScaleRule | None:
    """Learn from groups of both signs and of a middling size. None means that too few are."""
    ends = groups.ends
    is_usable = np.isfinite(groups.scales) & (groups.scales != 0) & (ends.amax >= HARMED_FROM)
    is_mixed = (ends.low < 0) & (ends.high > 0)
    for chosen in (is_usable & (ends.amax >= 4) & (ends.amax <= 4096), is_usable):
        if (chosen & is_mixed).sum() >= _FEWEST_GROUPS:
            break
    else:
        return None
    mixed, of_one_sign = groups[chosen & is_mixed], groups[chosen & ~is_mixed]
    fmt = _format_of(groups.scales)
    rule = max(_candidates(mixed, fmt), key=lambda each: each.fits(mixed).mean())
    if rule.fits(mixed).mean() < (0.2 if misses else 0.98):
        return ScaleRule(SEARCH, 0, fmt)
    if rule.is_of_range and len(of_one_sign):
        is_smaller = abs(of_one_sign.scales) < 0.9 * rule.exact(of_one_sign.ends)
        return replace(rule, kind=RANGE) if is_smaller.mean() > 0.25 else rule
    return rule


def floor_of(groups: Groups, rule: ScaleRule) -> float:
    """Find the scale that the smallest groups get, if it is far above the rule's."""
    if rule.kind == SEARCH:
        return 0.0
    scales, exact = abs(groups.scales), rule.exact(groups.ends)
    floors = scales[(exact > 0) & (scales > 64 * exact) & np.isfinite(scales)]
    return float(np.median(floors)) if len(floors) else 0.0
