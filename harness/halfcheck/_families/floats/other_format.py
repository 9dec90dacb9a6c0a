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
        for other in FORMATS.values():
            if not (isinstance(own, FloatFormat) and isinstance(other, FloatFormat)):
                continue
            if (
                is_narrow(own)
                and other.bits == own.bits
                and other.exponent_bits != own.exponent_bits
            ):
                name = re.sub(rf"(?<![a-z\d]){own.name}(?![a-z\d])", other.name, op.name)
                if name != op.name and name in catalog():
                    found.append((as_claimed(catalog()[name], claim), other.name))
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
        (other.name, name): float(_is_near(other, claim, cases, got).mean())
        for other, name in _other_operations(op, claim)
    }
    if not shares or max(shares.values()) < max(0.9, 1 - is_far.mean() / 4):
        return ""
    operation, name = max(shares, key=shares.__getitem__)
    return (
        f"its results are those of {operation}. Bind it to that operation, or with --type give "
        f"--format {name}"
    )
