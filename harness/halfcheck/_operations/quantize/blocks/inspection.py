"""What no single case shows of a quantizer: how it is bound, and how it finds the maximum."""

from dataclasses import replace

import numpy as np

from halfcheck._core.arrays import Cases, Words
from halfcheck._diagnosis.causes import MAXIMUM_MISSES_ELEMENT
from halfcheck._errors import HalfcheckError
from halfcheck._operations.arithmetic.cases import nearest
from halfcheck._operations.quantize.blocks.cases import element_boundaries, source_of, tensor_scale
from halfcheck._operations.quantize.blocks.formats import block_of
from halfcheck._runner.check import Check
from halfcheck._runner.wide.inspection import Inspection
from halfcheck._runner.wide.why import listed
from halfcheck._targets.wide.runner import WHOLE


def inspect(check: Check) -> None:
    inspection, tensor = Inspection(check), tensor_scale(check.op, check.claim)
    inspection.rule_out_alternatives(_easy_cases(check, tensor))
    if tensor != 1 and 1e-30 <= 1 / tensor <= 1e30:
        inverse = replace(check.claim, tensor_scale=1 / tensor)
        cases = _easy_cases(check, 1 / tensor)
        if inspection.share_right(cases, inverse) > max(inspection.share_right(cases), 0.99):
            raise HalfcheckError(
                "--tensor-scale is what decoded values are multiplied by, and this code has its "
                f"reciprocal; give --tensor-scale {1 / tensor:.9g}"
            )
    if tensor != 1:
        cases, unscaled = _easy_cases(check, 1), replace(check.claim, tensor_scale=None)
        if inspection.share_right(cases, unscaled) > max(inspection.share_right(cases), 0.99):
            raise HalfcheckError(
                "its results are right for a tensor scale of 1. Pass it the same constant as "
                "--tensor-scale in the binding, or leave that option out"
            )
    inspection.run(lambda: _look_for_missed_elements(check, inspection, tensor))


def _easy_cases(check: Check, tensor: float) -> Cases:
    """Elements that are exact, under a maximum on which the rules agree."""
    op, block = check.op, block_of(check.op)
    amax = 2.0**block.max_exponent if block.is_mx else float(block.largest)
    values = element_boundaries(block)[2::2]
    x = nearest(op.source, np.resize(values[values <= amax][::-1], block.size - 1) * tensor)
    return np.stack([np.full_like(x, x[0]), x])


def _look_for_missed_elements(check: Check, inspection: Inspection, tensor: float) -> bool:
    """Put one large value among small ones. It was missed if they come out as without it."""
    op, lanes, source = check.op, block_of(check.op).size, source_of(check.op)
    sizes = (2.0**-24, 2.0**15) if block_of(op).is_mx else (tensor * 6 / 16, tensor * 6 * 64)
    small, large = nearest(source, np.array(sizes)).tolist()
    blocks: Words = np.full((WHOLE, lanes), small, np.uint64)
    place = np.arange(2 * lanes)
    blocks[place, place % lanes] = np.where(place < lanes, large, large | source.sign_bit)
    blocks[2 * lanes :] = blocks[place[np.arange(WHOLE - 2 * lanes) % (2 * lanes)]]
    found, without = inspection.trials([[blocks], [np.full_like(blocks, small)]])
    wrong = found.wrong.reshape(-1, lanes)[place]
    as_without = ((found.got == without.got).reshape(-1, lanes)[place] & wrong).sum(axis=1)
    missed = as_without >= lanes // 4
    if not missed.any() or missed.all() or without.wrong.any():
        return False
    row = int(np.argmax(missed))
    alone = inspection.trial([blocks[[row]]])
    alone = alone if alone and alone.wrong[row % lanes] else found
    index = row % lanes + (alone is found) * row * lanes
    count = int(np.count_nonzero(wrong[missed]))
    inspection.report(MAXIMUM_MISSES_ELEMENT, _which(missed.reshape(2, lanes)), count, alone, index)
    return True


def _which(missed: Words) -> str:
    """From a row of lanes for each sign."""
    always = missed.all(axis=0)
    if not always.any() and missed.all(axis=1).any():
        return f"leaves {'positive' if missed[0].all() else 'negative'} elements out of the maximum"
    sometimes = "" if (always == missed.any(axis=0)).all() else ", in one sign at least"
    lanes = listed(np.flatnonzero(missed.any(axis=0)).tolist())
    return f"leaves {lanes} out of the maximum{sometimes}"
