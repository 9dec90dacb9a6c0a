"""Progress on stderr: bars with the time left on a terminal, plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from halfcheck._errors import printable
from halfcheck._report import terminal
from halfcheck._runner.context import Progress
from halfcheck._runner.estimate import duration

_LOG_SECONDS, _MOST_LOG_SECONDS = 10, 300


def log(words: str) -> None:
    sys.stderr.write(f"{printable(words)}\n")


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
    done, pause = 0, float(_LOG_SECONDS)
    first: tuple[float, int] | None = None

    def advance(amount: int) -> None:
        nonlocal done, first, last, pause
        done += amount
        if (now := time.monotonic()) - last >= pause and 0 < done < total:
            words = f"{title}: {done / total:.0%} after {now - start:.0f} s"
            # The first stretch may hold work that was saved earlier, and so tells no speed.
            if first and done > first[1]:
                left = (now - first[0]) * (total - done) / (done - first[1])
                words += f", about {duration(left)} left"
            log(words)
            first, last = first or (now, done), now
            pause = min(max((now - start) / 20, _LOG_SECONDS), _MOST_LOG_SECONDS)

    yield advance
    if (seconds := time.monotonic() - start) >= _LOG_SECONDS:
        log(f"{title}: done in {seconds:.1f} s")
