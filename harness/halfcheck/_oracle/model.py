"""A model of the code: the rules that it claims, and the faults that it has."""

from dataclasses import dataclass

from halfcheck._core.causes import Step
from halfcheck._core.counts import Counts, Outcome
from halfcheck._oracle.job import Job

# A cause is named only if the code goes wrong as it says on this share of the cases it affects.
MIN_SHARE = 0.95
Steps = tuple[Step, ...]


@dataclass(frozen=True)
class Model:
    """The claimed rules, and the faults that turn them into what the code does."""

    job: Job
    steps: Steps = ()

    def holds(self, index: int, counts: Counts) -> bool:
        """Return whether the code goes wrong nearly everywhere that this step says it will."""
        hits, misses = counts.count(Outcome.STEP + index), counts.count(Outcome.MISSED + index)
        return hits >= MIN_SHARE * (hits + misses)

    def is_supported(self, index: int, counts: Counts) -> bool:
        """Return whether the step holds, and explains too many results for that to be chance.

        A step that is blamed for no result at all is kept, because another step needs it.
        """
        hits = counts.count(Outcome.STEP + index)
        return self.holds(index, counts) and not 0 < hits < self.steps[index].support

    def evident_steps(self, counts: Counts) -> list[Step]:
        """Return the steps that describe the code."""
        return [
            step
            for i, step in enumerate(self.steps)
            if self.holds(i, counts) and (counts.count(Outcome.STEP + i) or step.refines)
        ]
