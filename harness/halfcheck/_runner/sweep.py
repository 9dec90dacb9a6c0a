"""One pass over the parts of a plan: what is to be done, and what it finds."""

from collections.abc import Callable
from dataclasses import dataclass, field

from halfcheck._build.cache import fingerprint
from halfcheck._cases.parts import Part
from halfcheck._core.flags import Raised, joined
from halfcheck._core.tally import Counts
from halfcheck._diagnosis.evidence import Incident
from halfcheck._oracle import Job
from halfcheck._runner.guard import Guard

_TASK_SECONDS = 0.25
_LEAST, _LEAST_ON_DEVICE, _MOST_ON_DEVICE = 1 << 16, 1 << 32, 1 << 39


@dataclass
class Found:
    tally: Counts = field(default_factory=Counts)
    raised: list[Raised] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)


# Runs a piece in calls of about so many cases. It is sent to a cluster, so it must pickle.
Task = Callable[[Guard, Job, Part, int], Found]


def judge_results(guard: Guard, job: Job, piece: Part, size: int) -> Found:
    return Found(guard.sweep_in_calls(job, piece, size))


@dataclass(frozen=True)
class Sweep:
    title: str  # no other sweep of the run has it
    guard: Guard
    job: Job
    parts: tuple[Part, ...]
    on_device: bool
    task: Task = judge_results
    edge_digest: str = ""  # of the results on the edge cases
    found: Found = field(default_factory=Found)  # it grows, so an interrupted sweep keeps it
    warnings: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    @property
    def identity(self) -> str:
        """Equal only for sweeps whose pieces add up."""
        job, parts = self.job, [part.identity for part in self.parts]
        return fingerprint(job.chain, job.allowed_nan, job.canonical_nan, parts, self.edge_digest)

    def call_size(self, part: Part) -> int:
        """Calls are short, so that progress, Ctrl-C and time-outs work."""
        in_time = 1 << int(_TASK_SECONDS / max(self.guard.seconds_per_case, 1e-15)).bit_length()
        if not self.on_device:
            return min(max(in_time, _LEAST), part.per_task)
        return min(
            max(in_time, _LEAST_ON_DEVICE),
            _LEAST_ON_DEVICE if self.job.op.wide else _MOST_ON_DEVICE,
        )

    def run(self, piece: Part) -> Found:
        return self.task(self.guard, self.job, piece, self.call_size(piece))

    def add(self, more: Found) -> None:
        self.found.tally.add(more.tally)
        self.found.raised = joined(self.found.raised, more.raised)
        self.guard.failures.add(more.incidents)
