"""Recognising code for one format that was bound to an operation of another."""

import re

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Results, is_nan
from halfcheck._core.batch import Sample
from halfcheck._core.claims import Claim
from halfcheck._core.formats import FORMATS, FloatFormat, is_narrow
from halfcheck._core.ops import Op
from halfcheck._core.spec import Spec, Subject
from halfcheck._oracle.arrays import compute
from halfcheck._oracle.rulebook import rulebook

_SAMPLE = 4096


def _other_operations(op: Op, subject: Subject) -> list[tuple[Op, str]]:
    """List the operations that have another format of the same size, each with advice.

    Formats that differ only in their bias are left out, since a wrong bias is a common real bug.
    """
    found = []
    for own in dict.fromkeys(operand.format for operand in (*op.inputs, *op.outputs)):
        for other in (each for each in FORMATS.values() if each.bits == own.bits):
            name = re.sub(rf"(?<![a-z\d]){own.name}(?![a-z\d])", other.name, op.name)
            if name == op.name or not isinstance(own, FloatFormat):
                continue
            if not (other_op := subject.operation(name)):
                continue
            if isinstance(other, FloatFormat) and other.exponent_bits != own.exponent_bits:
                advice = f"Bind it to that operation, or with --type give --format {other.name}"
            elif own == op.source and not is_narrow(own) and not other.signed:
                advice = "It takes the operand's bits for a number, so pass it x and not x_bits"
            else:
                continue
            found.append((other_op, advice))
    return found


def _is_near(op: Op, claim: Claim, cases: Cases, got: Results) -> Mask:
    """Mark the results within a unit of what is expected, whatever their rounding."""
    expected, is_specified = compute(op, rulebook(op, claim).behaviours()[0], cases)
    is_close = np.abs(expected.astype(np.int64) - got.astype(np.int64)) <= 1
    both_nan = is_nan(op.result, expected) & is_nan(op.result, got)
    return np.asarray(is_close | both_nan | ~is_specified)


def other_format(spec: Spec, sample: Sample, subject: Subject) -> str:
    """Give advice if many results are far off, and nearly all are right in another format."""
    op, claim, some = spec.op, spec.claim, sample[:: len(sample) // _SAMPLE | 1]
    cases, got = np.ascontiguousarray(some.inputs.words), some.got
    is_far = ~_is_near(op, claim, cases, got)
    if not len(got) or is_far.mean() < 0.25:
        return ""
    shares = {
        f"its results are those of {other.name}. {advice}": _is_near(
            other, claim, cases, got
        ).mean()
        for other, advice in _other_operations(op, subject)
    }
    if not shares or max(shares.values()) < max(0.9, 1 - is_far.mean() / 4):
        return ""
    return max(shares, key=shares.__getitem__)
