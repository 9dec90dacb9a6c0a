"""Standard output and error that never raise, so that a failed write can't change a verdict."""

import io
import os
import sys
from typing import Any


class Outlet(io.FileIO):
    """After an error it drops what it is given."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return len(data) if self.error else super().write(data)
        except OSError as error:
            self.error = error
            return len(data)


def guard_streams() -> list[Outlet]:
    """Those of the process, unless a caller has put its own in their place."""
    # The number of a closed stream would otherwise go to the next file or socket that is opened.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    outlets = []
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) and stream is getattr(sys, f"__{name}__"):
            outlets.append(Outlet(stream.fileno(), "w", closefd=False))
            options: dict[str, Any] = {"errors": "backslashreplace", "line_buffering": True}
            buffered = io.BufferedWriter(outlets[-1])
            setattr(sys, name, io.TextIOWrapper(buffered, stream.encoding, **options))
        elif not stream:  # it is closed
            setattr(sys, name, io.StringIO())
    return outlets


def is_one_screen() -> bool:
    """Whether a reader would see twice what is written to both."""
    try:
        return sys.stdout.isatty() or os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno())
    except OSError:  # a stream that is no file
        return False


def lost_output(outlets: list[Outlet]) -> str | None:
    """Why standard output was cut short, unless its reader just had enough, as `head` does."""
    sys.stdout.flush()
    errors = (outlet.error for outlet in outlets if outlet.fileno() == 1)
    return next((e.strerror for e in errors if e and not isinstance(e, BrokenPipeError)), None)
