"""One case as a report shows it, with the command that runs it again."""

import shlex
from dataclasses import asdict

import numpy as np

from halfcheck._core.claims import claim_options
from halfcheck._core.ops import Op
from halfcheck._core.tally import Observed
from halfcheck._core.words import plural
from halfcheck._diagnosis.evidence import Counterexample, Evidence
from halfcheck._errors import HalfcheckError
from halfcheck._report import values
from halfcheck._report.model import ArrayCall, Witness
from halfcheck._runner.arrays.spelling import spelled_call

_LONGEST_WORD = 100_000  # Linux refuses an argument above 128 KiB


def case_of(op: Op, seen: Observed) -> tuple[int, ...]:
    """Its operands, in sort order."""
    return (seen.first, *(divmod(seen.rest, 1 << 32) if op.arity == 3 else [seen.rest]))[: op.arity]


def case_in(op: Op, witness: Witness) -> tuple[int, ...]:
    has_case = witness.inputs and op.inputs and not op.is_reduction
    return op.in_sort_order([int(text, 16) for text in witness.inputs]) if has_case else ()


def of_tallied(evidence: Evidence, seen: Observed, is_specified: bool = True) -> Witness:
    op, case = evidence.op, case_of(evidence.op, seen)
    is_ours = is_specified and not evidence.against
    if is_ours and seen.expected != _reference(evidence, case, seen.got):
        # Two separate implementations must agree before anyone is accused.
        raise HalfcheckError(f"halfcheck's oracle and reference differ on {op.name} {case}: a bug")
    return _witness(evidence, case, seen.got, seen.expected if is_specified else None)


def of_counterexample(evidence: Evidence, seen: Counterexample) -> Witness:
    witness = Witness(inputs=[], got=None, expected=None, text="")
    if seen.case:
        witness = _witness(evidence, seen.case, seen.got, _reference(evidence, seen.case, seen.got))
    if array := seen.array:
        witness.array = ArrayCall(**asdict(array))
        place = f"an array of {array.length:,}"
        if any(array.offsets):
            place += ", not aligned"
        if wide := evidence.op.wide:
            place = plural(array.length // wide.lanes, wide.noun)
        if array.index is not None:
            witness.text = f"element {array.index:,} of {place}: {witness.text}"
        witness.text = witness.text or f"on {place}"
    return witness


def of_frequency(evidence: Evidence, seen: Counterexample) -> Witness:
    """A result that is allowed, and comes too often."""
    witness = _witness(evidence, seen.case, seen.got, None)
    x, result = values.shown(evidence.op.source, seen.case[0]), witness.text.rpartition(" -> ")[2]
    witness.text = f"{x} -> {result} too often"
    return witness


def reproducer(evidence: Evidence, witness: Witness) -> str | None:
    words = [
        "halfcheck explain",
        evidence.op.name,
        shlex.join(witness.array.operands if witness.array else witness.inputs),
    ]
    if len(words[-1]) > _LONGEST_WORD:
        return None
    if witness.array and any(witness.array.offsets):
        words.append("--offsets {},{}".format(*witness.array.offsets))
    claim = claim_options((evidence.held_to or evidence.claim).stated())
    return " ".join(filter(None, [*words, evidence.reproducer, claim]))


def _reference(evidence: Evidence, case: tuple[int, ...], got: int | None) -> int | None:
    assert evidence.model
    op, rules = evidence.op, evidence.model.job.chain[0]
    if got is None:
        answer = op.family.reference(op, op.in_call_order(case), rules)
    else:
        answer = op.family.answer_to(op, op.in_call_order(case), rules, got)
    return answer.bits if answer.specified else None


def _witness(
    evidence: Evidence, case: tuple[int, ...], got: int | None, expected: int | None
) -> Witness:
    op, operands = evidence.op, evidence.op.in_call_order(case)
    got_bits = expected_bits = None
    text = f"{values.call(op, operands)} -> "
    if got is None:
        text += "no result"
    else:
        got_bits, words = values.result(op, got, evidence.claim)
        text += words
    if expected is not None:
        expected_bits, words = values.result(op, expected, evidence.claim)
        text += f", expected {words}"
    witness = Witness(
        inputs=[port.format.hex(code) for port, code in zip(op.inputs, operands, strict=True)],
        got=got_bits,
        expected=expected_bits,
        text=text,
    )
    if op.wide:
        inputs, (index,) = op.family.layout(op).rows(np.array(case, np.uint64)[:, None])
        witness.array = ArrayCall(**asdict(spelled_call(op, inputs, int(index))))
    return witness
