"""Errors that reach the user as a message and exit code 2, never as a traceback."""

import os
import sys
import time

# The package imports this file first, so no other was read before this time.
IMPORTED_NS = time.time_ns()


class HalfcheckError(Exception):
    """No verdict is possible: bad usage, an unreadable file, a build that failed."""


class UnavailableError(HalfcheckError):
    """This machine lacks something that the backend needs."""


def check_system() -> None:
    if os.name != "posix" or sys.platform in ("win32", "emscripten", "wasi"):
        raise HalfcheckError(f"{sys.platform} is not supported: use Linux (on Windows, under WSL)")
    if sys.byteorder != "little":
        raise HalfcheckError("big-endian machines are not supported")


def printable(text: str) -> str:
    """Users' text, with no control characters to act on a terminal or to break XML."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
