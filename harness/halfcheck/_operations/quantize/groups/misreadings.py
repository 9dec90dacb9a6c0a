"""A quantizer whose results mean something else gets no verdict, and is told how to bind it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from halfcheck._errors import HalfcheckError
from halfcheck._operations.floats.reals import Reals
from halfcheck._operations.quantize.groups.results import Groups


def _readings(groups: Groups) -> Iterator[tuple[Reals, str]]:
    book, levels = groups.book, groups.levels
    scales, zero_points = groups.scales[:, None], groups.zero_points[:, None]
    yield (
        (levels - zero_points) / scales,
        "it returns the reciprocal of the scale, which it multiplied by. Bind it so that it "
        "returns 1 / that",
    )
    meaning = "a value is (code - zero_point) * scale"
    if groups.zero_points.any():
        yield (levels + zero_points) * scales, f"{meaning}, so return -zero_points"
        yield levels * scales + zero_points, f"{meaning}, so return -minimums / scales"
        middle = len(book.levels) // 2
        yield (
            (levels - middle) * scales + zero_points,
            f"{meaning}, so return {middle} - zeros / scales",
        )
    else:
        yield (
            (levels - book.lowest) * scales + groups.ends.low[:, None],
            "its codes count from each group's minimum, so return its zero points too",
        )
    if book.is_integer:
        half = len(book.levels) // 2
        offset = (groups.codes & (2 * half - 1)).astype(np.float64) - half
        yield (
            offset * scales,
            (
                f"its codes are offset by {half}, so bind it as u{book.format.bits} with a zero "
                f"point of {half} for each group"
            ),
        )
    if book.highest > 1:
        yield (
            levels / book.divisors[0] * scales,
            f"it returns the maximum, so divide that by {book.divisors[0]:g} for the scale",
        )
    if book.format.bits == 4 and not groups.codes.shape[1] % 2:
        swapped = groups.codes.reshape(len(groups), -1, 2)[..., ::-1].reshape(groups.codes.shape)
        yield (
            replace(groups, codes=swapped).decoded,
            "it packs the first code of a byte into the high bits. Unpack them, to a byte each",
        )


@np.errstate(all="ignore")
def refuse_other_readings(easy: Groups) -> None:
    def fits(decoded: Reals) -> bool:
        return bool(np.mean(abs(decoded - easy.x) < easy.ends.amax[:, None] / 5) > 0.9)

    if len(easy) and not fits(easy.decoded):
        for decoded, message in _readings(easy):
            if fits(decoded):
                raise HalfcheckError(message)
