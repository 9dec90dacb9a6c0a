"""Finding the operations that fail only because they go through a faulty conversion.

Most narrow types widen their operands to float32, work there, and narrow the result. Some wrong
cases are worked out that way, with the code's own conversions and with right ones.
"""

from dataclasses import replace

import numpy as np

from halfcheck._core.arrays import Cases, Mask, Words, is_nan, some_of
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.counts import VIOLATIONS
from halfcheck._core.formats import F32, is_narrow
from halfcheck._core.ops import Op, Operands
from halfcheck._core.spec import Subject, Trace
from halfcheck._oracle.arrays import compute
from halfcheck._oracle.checker import OracleChecker
from halfcheck._oracle.model import MIN_SHARE
from halfcheck._oracle.rulebook import rulebook

_TRIED = 48  # This many wrong cases of each outcome are worked out.


def traces(checker: OracleChecker, sample: Sample, subject: Subject) -> list[Trace]:
    op = checker.spec.op
    if F32 in (op.source, op.result):
        return []
    widen = _Conversion(subject, f"{op.source.name}_to_f32")
    narrow = _Conversion(subject, f"f32_to_{op.result.name}")
    if (is_narrow(op.source) and not widen.sibling) or (
        is_narrow(op.result) and not narrow.sibling
    ):
        return []
    outcomes, found = checker.outcomes_of(sample), []
    for outcome in VIOLATIONS:
        if len(some := sample[some_of(outcomes == outcome, _TRIED)]):
            blamed = _blamed(checker, widen, narrow, some.inputs.words, some.got.astype(np.uint64))
            if len(blamed) >= MIN_SHARE * len(some):
                found += [Trace(int(outcome), name, (x,), got) for name, x, got in blamed]
    return found


class _Conversion:
    """One of the code's conversions. If the code does not have it, values pass through."""

    def __init__(self, subject: Subject, name: str) -> None:
        self.name, self.sibling = name, subject.sibling(name)

    def own(self, values: Words) -> Words:
        """Convert with the code. A value on which it fails becomes 0."""
        if not self.sibling:
            return values
        spec, subject = self.sibling
        inputs = Batch.of_words(spec.op.inputs, values.reshape(1, -1), np.arange(values.size))
        sample, results = subject.run(inputs), np.zeros(values.size, np.uint64)
        results[sample.ids] = sample.got
        return results.reshape(values.shape)

    def right(self, values: Words) -> Words:
        if not self.sibling:
            return values
        spec = self.sibling[0]
        rules = rulebook(spec.op, spec.claim).behaviours()[0]
        return compute(spec.op, rules, values.reshape(1, -1))[0].reshape(values.shape)


def _in_float32(checker: OracleChecker, cases: Cases) -> Words:
    def widened(operands: Operands) -> Operands:
        return tuple(replace(x, format=F32) if is_narrow(x.format) else x for x in operands)

    op = checker.spec.op
    spec = rulebook(replace(op, inputs=widened(op.inputs), outputs=widened(op.outputs)))
    return np.array([spec.answer(case, checker.rules).bits for case in cases.T.tolist()], np.uint64)


def _alike(op: Op, first: Words, second: Words) -> Mask:
    return np.asarray((first == second) | is_nan(op.result, first) & is_nan(op.result, second))


def _blamed(
    checker: OracleChecker, widen: _Conversion, narrow: _Conversion, cases: Cases, got: Words
) -> list[tuple[str, int, int]]:
    """For each case that the conversions explain, name the faulty one, its input and its result."""
    op, read, meant = checker.spec.op, widen.own(cases), widen.right(cases)
    wide, expected = _in_float32(checker, read), _in_float32(checker, meant)
    written = narrow.own(wide)
    explained = _alike(op, written, got) & ~_alike(op, narrow.right(expected), got)
    by_narrowing = ~_alike(op, written, narrow.right(wide)) & (wide == expected)
    by_narrowing |= (read == meant).all(axis=0)
    found = []
    for i in np.flatnonzero(explained):
        if by_narrowing[i] and narrow.sibling:
            found.append((narrow.name, int(wide[i]), int(written[i])))
        elif widen.sibling:
            row = np.argmax(read[:, i] != meant[:, i])
            found.append((widen.name, int(cases[row, i]), int(read[row, i])))
    return found
