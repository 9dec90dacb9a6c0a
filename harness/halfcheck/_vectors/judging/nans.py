"""A NaN that is written as a value has lost its bits, so no verdict may depend on them."""

import numpy as np

from halfcheck._core.arrays import Cases, Mask, is_nan
from halfcheck._core.claims import Claim
from halfcheck._core.formats import FloatFormat
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._oracle.arrays import compute
from halfcheck._oracle.rulebook import Rulebook, rulebook
from halfcheck._vectors.reading.batches import Reading, Records


def check_nans(reading: Reading, claim: Claim, batch: Records, flags: bool) -> None:
    op = reading.op
    valued = reading.spelling.valued() if reading.spelling else []
    demands_bits = claim.nan not in (None, "any")
    if op.takes_rows:
        if valued and demands_bits:
            raise HalfcheckError(
                f"{reading.name}: --nan {claim.nan} needs bit patterns, not values"
            )
        return
    in_doubt = np.zeros(len(batch.got), np.bool_)
    if "result" in valued and demands_bits:
        in_doubt |= is_nan(op.result, batch.got)
    for row, operand in enumerate(op.sorted_inputs):
        if (
            operand.name not in valued
            or not (nans := is_nan(operand.format, batch.cases[row])).any()
        ):
            continue
        assert isinstance(operand.format, FloatFormat)
        if (
            demands_bits
            or not issubclass(op.spec_class, Rulebook)
            or (flags and operand.format.quiet_bit)
        ):
            in_doubt |= nans
        else:
            in_doubt[nans] |= _depends_on_nan(op, claim, batch.cases[:, nans], row, operand.format)
    for line in batch.lines[in_doubt][:1]:
        raise HalfcheckError(
            f"{reading.place(int(line))}: nan doesn't say which NaN it is, and here the verdict "
            "depends on that; write bit patterns, or leave out the cases with NaN"
        )


def _depends_on_nan(op: Op, claim: Claim, cases: Cases, row: int, fmt: FloatFormat) -> Mask:
    """Mark the cases where a NaN of the other sign, or a signalling one, changes the result."""
    candidates = fmt.max_finite + 1, fmt.max_finite + 2, fmt.sign_bit - 1
    codes = [sign | code for sign in (0, fmt.sign_bit) for code in candidates]
    depends = np.zeros(cases.shape[1], np.bool_)
    for rules in rulebook(op, claim).behaviours():
        expected = compute(op, rules, np.ascontiguousarray(cases))[0]
        for code in (code for code in codes if code <= fmt.mask and fmt.is_nan(code)):
            changed = cases.copy(order="C")
            changed[row] = code
            other = compute(op, rules, changed)[0]
            depends |= (other != expected) & ~(
                is_nan(op.result, other) & is_nan(op.result, expected)
            )
    return depends
