"""Judging the exception flags that code raises.

The cases are counted by their marks and by the flags that they got. Which of those are wrong is
decided at the end, since the code may follow any of the choices that its claim leaves open.
"""

from dataclasses import dataclass, field, replace
from hashlib import sha256

import numpy as np

from halfcheck._core.arrays import Mask, Words
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.checker import Checker, Findings, Verdicts
from halfcheck._core.claims import Claim
from halfcheck._core.counts import BUCKETS, Cell, Counts, Outcome
from halfcheck._core.examples import Example, Spelled
from halfcheck._core.function import Function
from halfcheck._core.inputs import InputSet
from halfcheck._errors import HalfcheckError
from halfcheck._oracle.arrays import specified, violations
from halfcheck._oracle.examples import case_of, example_of, expected_result, observed
from halfcheck._oracle.flags.faults import WRONG_FLAGS, best_choice, blamed, wrong_under
from halfcheck._oracle.job import Job
from halfcheck._oracle.marks import ALL, Raised, choices, spelled
from halfcheck._oracle.rulebook import Rulebook

_AT_ONCE = 1 << 16  # This many cases fit in the cache.
_OPEN_CHOICES = Claim(tininess="any", integer_inexact="any")


@dataclass(frozen=True)
class FlagChecker(Checker):
    """A checker of flags, which are a sample's outputs.

    If the sample has results in `others`, cases with a wrong result are left out.
    """

    spec: Rulebook  # type: ignore[type-arg]  # Pydantic can't store a generic alias.
    job: Job
    # If true, every result is known to be right, so a sweep need not compute them again.
    are_results_right: bool = field(default=False, compare=False)

    def _judged(self, sample: Sample) -> Mask:
        op, cases = self.job.op, sample.inputs.words
        # An invalid conversion to an integer has no defined value, but it has a defined flag.
        judged = specified(op, self.job.chain[0], cases) | op.to_integer
        if sample.others is not None:
            judged &= ~violations(self.job, cases, sample.others.arrays[0])
        return judged

    def _keys(self, sample: Sample) -> Words:
        marks = self.spec.flag_marks(self.job.chain[0], sample.inputs.words)
        return np.asarray(marks << 8 | sample.got.astype(np.uint8, copy=False))

    def count(self, sample: Sample) -> Counts:
        counts, sample = Counts(), sample[self._judged(sample)]
        if not len(sample):
            return counts
        keys, counts.checked = self._keys(sample), len(sample)
        # Equal keys come in long runs, so only the start of each run is sorted.
        starts = np.append(0, np.flatnonzero(keys[1:] != keys[:-1]) + 1)
        kinds, firsts, which = np.unique(keys[starts], return_index=True, return_inverse=True)
        totals = np.bincount(which, np.diff(starts, append=len(keys)))
        for key, total, i in zip(kinds.tolist(), totals, starts[firsts].tolist(), strict=True):
            got = 0 if sample.others is None else int(sample.others.arrays[0][i])
            cell = Cell.of(int(total), observed(sample.inputs.words[:, i].tolist(), got))
            counts.cells[Outcome.NOTED * BUCKETS + key] = cell
        return counts

    def sweep(self, piece: InputSet, function: Function, other: Function | None) -> Counts:
        assert other
        counts = self._sweep(piece, function, None if self.are_results_right else other)
        if self.are_results_right and counts.cells:
            lowest = [case_of(self.job.op, cell.lowest) for cell in counts.cells.values()]
            got = other.evaluate(Batch.of_words(self.job.op.inputs, np.array(lowest, np.uint64).T))
            pairs = zip(counts.cells.items(), got.arrays[0].tolist(), strict=True)
            counts.cells = {key: cell._replace(got=got) for (key, cell), got in pairs}
        return counts

    def _sweep(self, piece: InputSet, function: Function, other: Function | None) -> Counts:
        batches = (each.batch() for each in piece.cut(_AT_ONCE))
        return Counts.total(
            self.count(
                Sample(each, function.evaluate(each), other.evaluate(each) if other else None)
            )
            for each in batches
        )

    def raised(self, counts: Counts) -> list[Raised]:
        found = []
        for key, cell in counts.cells.items():
            marks, flags = divmod(key - Outcome.NOTED * BUCKETS, 256)
            case = case_of(self.job.op, cell.lowest)
            found.append(Raised(marks, flags, cell.cases, case, cell.got))
        return sorted(found, key=lambda each: each.lowest)

    def judge(self, sample: Sample) -> Verdicts:
        raised = self.raised(self.count(sample))
        faulty = wrong_under(best_choice(self.spec.claim, raised), raised)
        keys = [each.marks << 8 | each.flags for each in faulty]
        wrong = np.isin(self._keys(sample), keys) & self._judged(sample)
        return Verdicts(wrong, np.zeros(len(sample), np.uint64))

    def example(self, case: Batch, got: Batch | None, element: int | None = None) -> Example:
        """Show a case's flags, and those that the claim's first choice expects."""
        marks = int(self.spec.flag_marks(self.job.chain[0], case.words)[0])
        expected = choices(self.spec.claim)[0].expected(marks)
        example = example_of(self.spec, case.case(0), None, None)
        came = None if got is None else _spelled(got.case(0)[0])
        return replace(example, got=came, expected=_spelled(expected), error=0)

    def findings(self, counts: Counts) -> Findings:
        from halfcheck._core.findings import finding_of  # Workers never import pydantic.

        raised, found = self.raised(counts), Findings()
        choice = best_choice(self.spec.claim, raised)
        for i, (fault, own) in enumerate(blamed(choice, raised).items()):
            first = min(own, key=lambda each: each.lowest)
            example = self._witness(first)
            finding = finding_of(
                (fault.cause if fault else WRONG_FLAGS).name,
                sum(each.cases for each in own),
                example,
                digest=_digest(own),
            )
            seen = f"flags {spelled(first.flags)}, expected {spelled(choice.expected(first.marks))}"
            finding.witness.text = f"{replace(example, expected=None).text} with {seen}"
            finding.worst, finding.detail = finding.witness, fault.phrase if fault else seen
            found[(Outcome.NOTED + i,)] = finding
        return found

    def _witness(self, seen: Raised) -> Example:
        op, rules = self.job.op, self.job.chain[0]
        if self.spec.answer(op.in_call_order(seen.lowest), rules).flags != seen.marks & ALL:
            # Two separate implementations must agree before anyone is accused.
            raise HalfcheckError(f"halfcheck's flags differ on {op.name} {seen.lowest}: a bug")
        expected = expected_result(self.spec, rules, seen.lowest, seen.got)
        return replace(example_of(self.spec, seen.lowest, seen.got, expected), error=0)

    def passing_options(self, counts: Counts) -> dict[str, str] | None:
        """Return the options to change so that all flags are right, or None if none would do."""
        raised = self.raised(counts)
        own = best_choice(self.spec.claim, raised)
        for choice in sorted(choices(_OPEN_CHOICES), key=lambda other: -len(set(other) & set(own))):
            if not wrong_under(choice, raised):
                changes = zip(("tininess", "integer-inexact"), choice, own, strict=True)
                return {name: new for name, new, old in changes if new != old}
        return None


def _spelled(flags: int) -> Spelled:
    return Spelled(f"{flags:02x}", f"flags {spelled(flags)}")


def _digest(raised: list[Raised]) -> str:
    """Return a digest that adds up across findings, as those of cells do."""
    words = (sha256(repr(each[1:4]).encode()).digest()[:8] for each in raised)
    return f"{sum(map(int.from_bytes, words)) % 2**64:016x}"
