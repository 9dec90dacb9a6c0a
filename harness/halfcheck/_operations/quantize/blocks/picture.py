"""The scale's staircase against the rule's: all of it, and a few steps close up."""

import numpy as np

from halfcheck._core.ops import Op
from halfcheck._core.report import Result
from halfcheck._core.spec import Picture
from halfcheck._operations.arithmetic.cases import reals
from halfcheck._plots import svg

_CLOSE = 3  # The close-up shows this many steps on each side.
_CAPTION = "Solid: the rule's scale. Dashed: the code's. A cross marks a maximum where they differ."


def draw(op: Op, result: Result) -> list[Picture | None]:
    if len(result.curve) < 2:
        return []
    codes, used, expected = zip(*result.curve, strict=True)
    maxima = reals(op.source, np.array([int(code, 16) for code in codes], np.uint64))
    points = np.array([np.log2(maxima), used, expected])
    differing = np.flatnonzero(points[1] != points[2])
    candidates = differing if len(differing) else np.arange(len(maxima))
    centre = candidates[np.argmin(np.abs(points[0, candidates]))]
    close = points[:, np.abs(points[2] - points[2, centre]) < _CLOSE]
    return [
        _draw(result, points, "The scale of each maximum"),
        _draw(result, close, "A few steps") if close.shape[1] > 1 else None,
    ]


def _draw(result: Result, points: np.ndarray, title: str) -> Picture:
    x, used, expected = points
    low, high = min(used.min(), expected.min()), max(used.max(), expected.max())
    ax = svg.axes(174, left=48, right=24, top=24, bottom=34)
    pad_x, pad_y = 0.03 * (x[-1] - x[0]) + 1e-9, 0.08 * (high - low) + 0.2
    ax.set(xlim=(x[0] - pad_x, x[-1] + pad_x), ylim=(low - pad_y, high + pad_y))
    ax.plot(x, expected, c=svg.GOOD, lw=1.6)
    ax.plot(x, used, c=svg.BAD if (used != expected).any() else svg.INK, ls=(0, (2, 1.5)))
    wrong = np.flatnonzero(used != expected)
    wrong = wrong[:: len(wrong) // 48 + 1]
    ax.plot(x[wrong], used[wrong], c=svg.BAD, ls="", marker="x", ms=4.5, mew=1)
    powers = np.unique(np.linspace(np.ceil(x[0]), np.floor(x[-1]), 6).round().astype(int))
    ticks = [(power, svg.power(power)) for power in powers.tolist() if x[0] <= power <= x[-1]]
    svg.x_axis(ax, ticks or [(at, f"{2**at:.3g}") for at in (x[0], x[-1])], "the block's maximum")
    levels = np.unique(np.linspace(low, high, 6).round().astype(int)).tolist()
    svg.y_axis(ax, [(level, str(level)) for level in levels], "the scale's byte")
    return svg.picture(ax, result, title, _CAPTION)
