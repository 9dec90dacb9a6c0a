"""The process that code under test runs in. It runs the tasks that the pool sends."""

import os
import socket
import sys

from halfcheck._core.function import CrashError, FatalError
from halfcheck._errors import HalfcheckError
from halfcheck._runner.channel import receive, send


def serve(channel: socket.socket) -> None:
    """Return when the pool closes the channel, or when the process is of no further use."""
    folder, environment, sys.path[:] = receive(channel)
    os.chdir(folder)
    os.environ.update(environment)
    while True:
        try:
            function, arguments = receive(channel)
        except EOFError:
            return
        try:
            send(channel, function(*arguments))
        except (HalfcheckError, CrashError) as error:
            send(channel, error)
            if isinstance(error, FatalError):
                return
        except Exception as error:
            send(channel, HalfcheckError(f"{type(error).__name__}: {error}"))
