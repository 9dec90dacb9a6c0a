"""Progress on stderr: bars with the time left on a terminal, plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from halfcheck._engine.context import Progress
from halfcheck._report import terminal
from halfcheck._report.values import printable

_LOG_SECONDS = 10


@contextmanager
def progress_display() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _lines
        return
    from rich import progress as rich

    label = rich.TextColumn("{task.description}", markup=False)
    columns = label, rich.BarColumn(), rich.TaskProgressColumn(), rich.TimeRemainingColumn()
    with rich.Progress(*columns, console=terminal.console(stderr=True), transient=True) as bars:

        @contextmanager
        def bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
            task = bars.add_task(printable(title), total=total)
            try:
                yield lambda done: bars.advance(task, done)
            finally:
                bars.remove_task(task)

        yield bar


@contextmanager
def _lines(title: str, total: int) -> Iterator[Callable[[int], None]]:
    start = last = time.monotonic()
    done = 0

    def advance(amount: int) -> None:
        nonlocal done, last
        done += amount
        if (now := time.monotonic()) - last >= _LOG_SECONDS and done < total:
            last = now
            sys.stderr.write(f"{printable(title)}: {done / total:.0%} after {now - start:.0f} s\n")

    yield advance
    if (seconds := time.monotonic() - start) >= _LOG_SECONDS:
        sys.stderr.write(f"{printable(title)}: done in {seconds:.1f} s\n")
