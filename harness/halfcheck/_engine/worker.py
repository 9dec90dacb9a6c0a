"""The process that code under test runs in. It does as the pool says until its stdin closes."""

import os
import resource
import signal
import sys
from multiprocessing.connection import Connection
from threading import Thread

from halfcheck._backends.backend import CrashError
from halfcheck._errors import HalfcheckError


def _die_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    channel = Connection(int(sys.argv[1]))
    os.set_inheritable(channel.fileno(), False)
    Thread(target=_die_with_parent, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.path[:] = channel.recv()
    while True:
        try:
            function, arguments = channel.recv()
        except EOFError:
            return
        try:
            channel.send(function(*arguments))
        except (HalfcheckError, CrashError) as error:
            channel.send(error)
        except Exception as error:
            channel.send(HalfcheckError(f"{type(error).__name__}: {error}"))


if __name__ == "__main__":
    main()
