"""Spreading the parts of a plan over the workers."""

from collections.abc import Callable, Iterable
from concurrent.futures import wait
from threading import Lock

from halfcheck._cases.parts import Block, Part, cut
from halfcheck._core.tally import Tally
from halfcheck._engine.context import Context
from halfcheck._engine.guard import Guard
from halfcheck._oracle import Job

_TASK_SECONDS = 0.5
_SHARES_PER_JOB = 32
_WIDE_ON_DEVICE = 1 << 32


def _task_size(part: Part, seconds_per_case: float) -> int:
    in_time = int(_TASK_SECONDS / max(seconds_per_case, 1e-12))
    return min(max(1 << in_time.bit_length(), 1 << 16), part.per_task)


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

        def run(pieces: list[Part]) -> None:
            for piece in pieces:
                tally, _ = guard.sweep(job, piece)
                with lock:
                    into.add(tally)
                advance(piece.size)
                done(piece)

        def task_size(part: Part) -> int:
            return _task_size(part, guard.seconds_per_case)

        def run_share(share: Part) -> None:
            """Cut only now, when earlier shares have shown how fast the code is."""
            run(cut(share, task_size(share)))

        if on_device:  # one worker holds the GPU, and takes a part whole if it can
            for part in parts:
                run(cut(part, _WIDE_ON_DEVICE) if job.op.wide else [part])
            return
        if any(isinstance(part, Block) and part.rows for part in parts):
            _ = job.op.family.oracle.rows  # built here, where no clock is running
        most = _SHARES_PER_JOB * context.settings.jobs
        shares = [p for part in parts for p in cut(part, max(task_size(part), part.size // most))]
        futures = [context.threads.submit(run_share, share) for share in shares]
        try:
            for future in futures:
                future.result()
        finally:
            wait([future for future in futures if not future.cancel()])
