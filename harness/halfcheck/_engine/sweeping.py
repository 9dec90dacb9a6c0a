"""Spreading the parts of a plan over the workers."""

from collections.abc import Callable, Iterable
from concurrent.futures import wait
from threading import Lock

from halfcheck._cases.parts import Block, Part, Scatter, cut
from halfcheck._core.tally import Tally
from halfcheck._engine.context import Context
from halfcheck._engine.guard import Guard
from halfcheck._oracle import Job

_TASK_SECONDS = 0.5


def _task_size(part: Part, seconds_per_case: float) -> int:
    most = 1 << (22 if isinstance(part, Scatter) else 26)
    in_time = int(_TASK_SECONDS / max(seconds_per_case, 1e-12))
    return min(max(1 << in_time.bit_length(), 1 << 16), most)


def sweep(
    context: Context,
    guard: Guard,
    job: Job,
    parts: Iterable[Part],
    into: Tally,
    title: str,
    on_device: bool,
    done: Callable[[Part], None],
) -> None:
    """`into` grows as pieces finish, so an interrupted sweep keeps what it has done."""
    parts, lock = [part for part in parts if part.size], Lock()
    if not parts:
        return
    with context.progress(title, sum(part.size for part in parts)) as advance:

        def run(piece: Part) -> None:
            tally, _ = guard.sweep(job, piece)
            with lock:
                into.add(tally)
            advance(piece.size)
            done(piece)

        if on_device:  # one worker holds the GPU, and takes a part whole
            for part in parts:
                run(part)
            return
        if any(isinstance(part, Block) and part.rows for part in parts):
            _ = job.op.family.oracle.rows  # built here, where no clock is running
        pieces = [p for part in parts for p in cut(part, _task_size(part, guard.seconds_per_case))]
        futures = [context.threads.submit(run, piece) for piece in pieces]
        try:
            for future in futures:
                future.result()
        finally:
            wait([future for future in futures if not future.cancel()])
