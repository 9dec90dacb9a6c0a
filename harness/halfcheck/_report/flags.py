"""From the flags that code raised to findings."""

from collections.abc import Iterator
from hashlib import sha256

from halfcheck._core.claims import Claim
from halfcheck._core.flags import ALL, Raised, choices, spelled
from halfcheck._diagnosis.evidence import Counterexample, Evidence
from halfcheck._diagnosis.flags import WRONG_FLAGS, best_choice, blamed, wrong_under
from halfcheck._errors import HalfcheckError
from halfcheck._report import witnesses
from halfcheck._report.model import Finding


def findings(evidence: Evidence) -> Iterator[Finding]:
    choice = best_choice(evidence.claim, evidence.raised)
    groups = blamed(choice, evidence.raised)
    if groups and not evidence.names_flag_faults:
        groups = {None: wrong_under(choice, evidence.raised)}
    for fault, own in groups.items():
        first = min(own, key=lambda each: each.lowest)
        _check_with_reference(evidence, first)
        witness = witnesses.of_counterexample(evidence, Counterexample(first.lowest, first.got))
        seen = f"flags {spelled(first.flags)}, expected {spelled(choice.expected(first.marks))}"
        witness.text = f"{witness.text.rpartition(', expected')[0] or witness.text} with {seen}"
        yield Finding(
            cause=(fault.cause if fault else WRONG_FLAGS).name,
            severity="violation",
            count=sum(each.cases for each in own),
            witness=witness,
            worst=witness,
            harm="slight",
            detail=fault.phrase if fault else seen,
            digest=_digest(own) if evidence.names_flag_faults else ",".join(witness.inputs),
        )


def _check_with_reference(evidence: Evidence, seen: Raised) -> None:
    """Two separate implementations must agree before anyone is accused."""
    assert evidence.model
    op, rules = evidence.op, evidence.model.job.chain[0]
    if op.family.reference(op, op.in_call_order(seen.lowest), rules).flags != seen.marks & ALL:
        raise HalfcheckError(f"halfcheck's flags differ on {op.name} {seen.lowest}: a bug")


def _digest(raised: list[Raised]) -> str:
    """It adds up, as a tally's does."""
    words = (sha256(repr(each[1:4]).encode()).digest()[:8] for each in raised)
    return f"{sum(map(int.from_bytes, words)) % 2**64:016x}"


def passing_choices(evidence: Evidence) -> dict[str, str] | None:
    """The options about flags under which all of them are right, if there are any."""
    stated = evidence.claim.stated()
    options = {
        key: stated[key] for key in ("flags", "tininess", "integer-inexact") if key in stated
    }
    own = best_choice(evidence.claim, evidence.raised)
    others = choices(Claim(tininess="any", integer_inexact="any"))
    for choice in sorted(others, key=lambda other: -len(set(other) & set(own))):
        if not wrong_under(choice, evidence.raised):
            changes = zip(("tininess", "integer-inexact"), choice, own, strict=True)
            return options | {name: new for name, new, old in changes if new != old}
    return None
