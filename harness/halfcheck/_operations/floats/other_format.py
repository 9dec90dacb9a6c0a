"""Recognising code for one format that was bound to an operation of another."""

import re

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Results, is_nan
from halfcheck._core.catalog import as_claimed, catalog
from halfcheck._core.claims import Claim
from halfcheck._core.formats import FORMATS, FloatFormat, is_narrow
from halfcheck._core.ops import Op
from halfcheck._oracle import compute

_SAMPLE = 4096


def _other_operations(op: Op, claim: Claim) -> list[tuple[Op, str]]:
    """With one format replaced by another of its size. A wrong bias alone is a common real bug."""
    found = []
    for own in dict.fromkeys(port.format for port in (*op.inputs, *op.outputs)):
        for other in (each for each in FORMATS.values() if each.bits == own.bits):
            name = re.sub(rf"(?<![a-z\d]){own.name}(?![a-z\d])", other.name, op.name)
            if name == op.name or name not in catalog() or not isinstance(own, FloatFormat):
                continue
            if isinstance(other, FloatFormat) and other.exponent_bits != own.exponent_bits:
                advice = f"Bind it to that operation, or with --type give --format {other.name}"
            elif own == op.source and not is_narrow(own) and not other.signed:
                advice = "It takes the operand's bits for a number, so pass it x and not x_bits"
            else:
                continue
            found.append((as_claimed(catalog()[name], claim), advice))
    return found


def _is_near(op: Op, claim: Claim, cases: Cases, got: Results) -> Mask:
    """Within a unit of what is expected, so that another rounding does not matter."""
    expected, is_specified = compute(op, op.family.behaviours(op, claim)[0], cases)
    is_close = np.abs(expected.astype(np.int64) - got.astype(np.int64)) <= 1
    both_nan = is_nan(op.result, expected) & is_nan(op.result, got)
    return np.asarray(is_close | both_nan | ~is_specified)


def other_format(op: Op, claim: Claim, cases: Cases, got: Results) -> str:
    """Advice, if many results are far off and nearly all of those are right in another format."""
    step = len(got) // _SAMPLE | 1
    cases, got = np.ascontiguousarray(cases[:, ::step]), got[::step]
    is_far = ~_is_near(op, claim, cases, got)
    if not len(got) or is_far.mean() < 0.25:
        return ""
    shares = {
        f"its results are those of {other.name}. {advice}": _is_near(
            other, claim, cases, got
        ).mean()
        for other, advice in _other_operations(op, claim)
    }
    if not shares or max(shares.values()) < max(0.9, 1 - is_far.mean() / 4):
        return ""
    return max(shares, key=shares.__getitem__)
