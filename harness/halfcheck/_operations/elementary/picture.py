"""A function's error over its inputs."""

import numpy as np

from halfcheck._core.ops import Op
from halfcheck._core.report import Result
from halfcheck._core.spec import Picture
from halfcheck._operations.arithmetic.cases import reals
from halfcheck._plots import svg

_CAPTION = (
    "The largest error of a finite result in each band of inputs; the bands hold equally many. "
    "Dashed: the error that is allowed."
)
_FLOOR = 1 / 16


def draw(op: Op, result: Result) -> Picture | None:
    if len(result.curve) < 2:
        return None
    codes, errors, allowed = zip(*result.curve, strict=True)
    inputs = reals(op.source, np.array([int(code, 16) for code in codes], np.uint64))
    height, limit = (np.log2(np.maximum(row, _FLOOR)) for row in (errors, allowed))
    low, high = np.log2(_FLOOR), max(height.max(), limit.min(), 0) + 1
    ax = svg.axes(174, left=52, right=30, top=24, bottom=34)
    ax.set(xlim=(0, len(codes)), ylim=(low, high))
    is_wrong = np.greater(errors, allowed)
    for colour, some in ((svg.GOOD, ~is_wrong), (svg.BAD, is_wrong)):
        svg.boxes(
            ax, ((i, i + 1, low, height[i]) for i in np.flatnonzero(some).tolist()), fc=colour
        )
    ax.plot(np.arange(len(codes)) + 0.5, np.minimum(limit, high), c=svg.INK, ls=(0, (2, 1.5)))
    marked = np.unique(np.linspace(0, len(codes) - 1, 6).round().astype(int)).tolist()
    svg.x_axis(ax, [(i + 0.5, f"{inputs[i]:.2g}") for i in marked], "x")
    step = int((high - low) // 6) + 1
    powers = [power for power in range(-3, int(high) + 1) if power % step == 0]
    labels = [(p, f"{2.0**p:g}" if p <= 12 else svg.power(p)) for p in powers]
    svg.y_axis(ax, labels, "units in the last place")
    return svg.picture(ax, result, "The error over the inputs", _CAPTION)
