"""Listed cases, and what came of running them."""

from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np

from halfcheck._core.arrays import Indices, Mask
from halfcheck._core.batch import Batch, Sample
from halfcheck._core.checker import Checker
from halfcheck._core.counts import Counts
from halfcheck._core.ops import Op
from halfcheck._core.spec import Spec


@dataclass(frozen=True)
class Attempt:
    inputs: Batch
    outputs: Batch  # It holds only the outputs of the cases that ran.
    ran: Mask
    failed: Mask  # A case that was never reached is neither.

    @classmethod
    def of(cls, sample: Sample) -> "Attempt":
        count = len(sample)
        return cls(
            sample.inputs, sample.outputs, np.ones(count, np.bool_), np.zeros(count, np.bool_)
        )

    @classmethod
    def assembled(
        cls, op: Op, inputs: Batch, parts: list[tuple[Indices, Batch]], failed: Mask
    ) -> "Attempt":
        """Each part holds the indices of some cases, and their outputs."""
        ran, parts = np.zeros(len(inputs), np.bool_), [part for part in parts if len(part[0])]
        if not parts:
            return cls(inputs, Batch.zeros(op.outputs, 0), ran, failed)
        indices, outputs = (
            np.concatenate([p[0] for p in parts]),
            Batch.joined([p[1] for p in parts]),
        )
        ran[indices] = True
        if len(parts) > 1:
            outputs = outputs[np.argsort(indices, kind="stable")]
        return cls(inputs, outputs, ran, failed)

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.inputs[self.ran], self.outputs)

    def only(self, chosen: Mask) -> "Attempt":
        if chosen.all():
            return self
        outputs = self.outputs[chosen[self.ran]]
        return Attempt(self.inputs[chosen], outputs, self.ran[chosen], self.failed[chosen])

    def without_results(self, dropped: Mask) -> "Attempt":
        """Count some cases of `sample` as failed, since a counterexample reports them."""
        moved = np.zeros_like(self.ran)
        moved[self.ran] = dropped
        return Attempt(self.inputs, self.outputs[~dropped], self.ran & ~moved, self.failed | moved)

    def beside(self, other: "Attempt") -> Sample:
        """Return the cases that both ran, with the outputs of the other as `others`."""
        both = self.ran & other.ran
        return replace(self.only(both).sample, others=other.only(both).outputs)

    def count(self, checker: Checker, other: "Attempt | None" = None) -> Counts:
        """Failed cases count as checked. Their findings come from counterexamples."""
        sample = self.beside(other) if other else self.sample
        counts = checker.count(sample) if len(sample) else Counts()
        counts.checked += int(np.count_nonzero(self.failed))
        if self.failed.any() and any(operand.held for operand in self.inputs.operands):
            held = np.unique(self.inputs.words[0, self.failed])
            counted = checker.count(sample[np.isin(sample.inputs.words[0], held)])
            counts.groups += len(held) - counted.groups
            counts.wrong_groups += len(held) - counted.wrong_groups
        return counts


def digest_of(spec: Spec, sample: Sample) -> str:
    """Hash the specified results, to tell whether two builds behave alike."""
    outputs = sample.outputs[spec.is_specified(sample.inputs)]
    return sha256(b"".join(array.tobytes() for array in outputs.arrays)).hexdigest()
