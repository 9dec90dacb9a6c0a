"""Finding the operations that fail only because they go through a faulty conversion.

Most narrow types widen their operands to float32, work there, and narrow the result. Some wrong
cases are worked out that way, with the code's own conversions and with right ones.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Words, is_nan
from halfcheck._core.formats import F32, is_narrow
from halfcheck._core.ops import Op, Operand
from halfcheck._core.tally import VIOLATIONS
from halfcheck._diagnosis.evidence import Counterexample, Trace
from halfcheck._oracle import compute, first_job, weigh

if TYPE_CHECKING:
    from halfcheck._runner.check import Check

_TRIED = 48  # wrong cases of each slot
_MIN_SHARE = 0.95


def trace(check: "Check") -> None:
    op, tally = check.op, check.edge_tally
    if not tally.count(*VIOLATIONS) or F32 in (op.source, op.result):
        return
    widen = _Conversion(check, f"{op.source.name}_to_f32")
    narrow = _Conversion(check, f"f32_to_{op.result.name}")
    if (is_narrow(op.source) and not widen.op) or (is_narrow(op.result) and not narrow.op):
        return
    ran = check.outputs.only(check.outputs.ran)
    slots = weigh(check.job, ran.cases, ran.got)[0]
    for slot in (slot for slot in VIOLATIONS if tally.count(slot)):
        own = np.flatnonzero(slots == slot)
        some = own[np.linspace(0, len(own) - 1, min(_TRIED, len(own))).astype(np.intp)]
        found = _blamed(check, widen, narrow, ran.cases[:, some], ran.got[some].astype(np.uint64))
        if len(found) >= _MIN_SHARE * len(some):
            check.evidence.traces += [Trace(slot, *each) for each in found]


class _Conversion:
    """If the backend has no such operation, values pass through."""

    def __init__(self, check: "Check", name: str) -> None:
        self._check, backend = check, check.backend
        ops = (op for op in backend.ops if op.name == name and name in backend.recipes)
        self.op = next(ops, None)

    def own(self, values: Words) -> Words:
        if not self.op:
            return values
        got = self._check.results_of(self.op, values.reshape(1, -1)).got
        return got.astype(np.uint64).reshape(values.shape)

    def right(self, values: Words) -> Words:
        if not self.op:
            return values
        claim = first_job(self.op, self._check.backend.claims[self.op.name], 0).chain[0]
        return compute(self.op, claim, values.reshape(1, -1))[0].reshape(values.shape)


def _in_float32(check: "Check", operands: Cases) -> Words:
    def widened(ports: tuple[Operand, ...]) -> tuple[Operand, ...]:
        return tuple(replace(p, format=F32) if is_narrow(p.format) else p for p in ports)

    op = replace(check.op, inputs=widened(check.op.inputs), outputs=widened(check.op.outputs))
    answers = (op.family.reference(op, case, check.job.chain[0]) for case in operands.T.tolist())
    return np.array([answer.bits for answer in answers], np.uint64)


def _alike(op: Op, first: Words, second: Words) -> Mask:
    return np.asarray((first == second) | is_nan(op.result, first) & is_nan(op.result, second))


def _blamed(
    check: "Check", widen: _Conversion, narrow: _Conversion, cases: Cases, got: Words
) -> list[tuple[str, Counterexample]]:
    """For each case that the conversions account for, the one at fault and its wrong result."""
    op, read, meant = check.op, widen.own(cases), widen.right(cases)
    wide, expected = _in_float32(check, read), _in_float32(check, meant)
    written = narrow.own(wide)
    explained = _alike(op, written, got) & ~_alike(op, narrow.right(expected), got)
    by_narrowing = ~_alike(op, written, narrow.right(wide)) & (wide == expected)
    by_narrowing |= (read == meant).all(axis=0)
    found = []
    for i in np.flatnonzero(explained):
        if by_narrowing[i] and narrow.op:
            found.append((narrow.op.name, Counterexample((int(wide[i]),), int(written[i]))))
        elif widen.op:
            row = np.argmax(read[:, i] != meant[:, i])
            found.append((widen.op.name, Counterexample((int(cases[row, i]),), int(read[row, i]))))
    return found
