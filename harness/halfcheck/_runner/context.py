"""What all the checks of one run share."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from halfcheck._cases.parts import Part
from halfcheck._cases.plan import Depth
from halfcheck._runner.long_runs.journal import Journal
from halfcheck._runner.pool import Pool
from halfcheck._targets.backend import Backend

if TYPE_CHECKING:
    from halfcheck._runner.cluster.client import Cluster

Log = Callable[[str], None]  # is given what the user should know while it runs
# Given a label and a total, yields a function that is told of each amount done.
Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]


@contextmanager
def silent(label: str, total: int) -> Iterator[Callable[[int], None]]:
    yield lambda done: None


def no_log(words: str) -> None:
    pass


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    depth: Depth | None = None  # None: standard, and on a GPU full
    seed: int = 0
    jobs: int = field(default_factory=available_cores)
    shard: tuple[int, int] = (1, 1)
    timeout: float = 5.0
    cluster: str | None = None
    resume: bool = False

    def depth_for(self, backend: Backend) -> Depth:
        if backend.sanitized or backend.case_limit:
            return "quick"
        return self.depth or ("full" if backend.on_gpu else "standard")

    def share_of(self, part: Part) -> Part:
        return part.piece(self.shard[0] - 1, self.shard[1])


class Context:
    def __init__(self, settings: Settings, progress: Progress = silent, log: Log = no_log) -> None:
        self.settings, self.progress, self.log = settings, progress, log
        self.journal = Journal(log)
        self.cluster: Cluster | None = None
        if settings.cluster:
            from halfcheck._runner.cluster import client

            self.cluster = client.Cluster(settings, log)
        self.threads = ThreadPoolExecutor(settings.jobs)  # each waits on one worker
        self._cpu, self._gpu = Pool(settings.jobs), Pool(1)
        self._cpu.start(1 if settings.depth == "quick" else min(settings.jobs, 2))

    def pool(self, *backends: Backend) -> Pool:
        return self._gpu if any(backend.on_gpu for backend in backends) else self._cpu

    def close(self) -> None:
        if self.cluster:
            self.cluster.stop()
        self._cpu.close()
        self._gpu.close()
        self.threads.shutdown()
