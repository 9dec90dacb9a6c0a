"""One case as a report shows it, with the command that runs it again."""

import shlex
from dataclasses import asdict

from halfcheck._core.claims import claim_options
from halfcheck._core.ops import Op
from halfcheck._core.tally import Observed
from halfcheck._diagnosis.evidence import Evidence, Sighting
from halfcheck._errors import HalfcheckError
from halfcheck._report import values
from halfcheck._report.model import ArrayCall, Witness

_LONGEST_WORD = 100_000  # Linux refuses an argument above 128 KiB


def case_of(op: Op, seen: Observed) -> tuple[int, ...]:
    """Its operands, in sort order."""
    return (seen.first, *(divmod(seen.rest, 1 << 32) if op.arity == 3 else [seen.rest]))[: op.arity]


def case_in(op: Op, witness: Witness) -> tuple[int, ...]:
    has_case = witness.inputs and op.inputs
    return op.in_sort_order([int(text, 16) for text in witness.inputs]) if has_case else ()


def of_tallied(evidence: Evidence, seen: Observed, is_specified: bool = True) -> Witness:
    op, case = evidence.op, case_of(evidence.op, seen)
    if is_specified and not evidence.against and seen.expected != _reference(evidence, case):
        # Two separate implementations must agree before anyone is accused.
        raise HalfcheckError(f"halfcheck's oracle and reference differ on {op.name} {case}: a bug")
    return _witness(op, case, seen.got, seen.expected if is_specified else None)


def of_sighting(evidence: Evidence, seen: Sighting) -> Witness:
    witness = Witness(inputs=[], got=None, expected=None, text="")
    if seen.case:
        witness = _witness(evidence.op, seen.case, seen.got, _reference(evidence, seen.case))
    if array := seen.array:
        witness.array = ArrayCall(**asdict(array))
        place = f"an array of {array.length:,}" + ", not aligned" * any(array.offsets)
        if array.index is not None:
            witness.text = f"element {array.index:,} of {place}: {witness.text}"
        witness.text = witness.text or f"on {place}"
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
    return " ".join(
        filter(None, [*words, evidence.reproducer, claim_options(evidence.claim.stated())])
    )


def _reference(evidence: Evidence, case: tuple[int, ...]) -> int | None:
    assert evidence.model
    op = evidence.op
    answer = op.family.reference(op, op.in_call_order(case), evidence.model.job.chain[0])
    return answer.bits if answer.specified else None


def _witness(op: Op, case: tuple[int, ...], got: int | None, expected: int | None) -> Witness:
    operands = op.in_call_order(case)
    text = f"{values.call(op, operands)} -> "
    text += "no result" if got is None else values.shown(op.result, got)
    if expected is not None:
        text += f", expected {values.shown(op.result, expected)}"
    return Witness(
        inputs=[port.format.hex(code) for port, code in zip(op.inputs, operands, strict=True)],
        got=None if got is None else op.result.hex(got),
        expected=None if expected is None else op.result.hex(expected),
        text=text,
    )
