"""The process that code under test runs in. It does as the pool says until its stdin closes.

The process that the pool starts only imports halfcheck. It then forks a child to run the code, and
another whenever that one has died, so that going on after a crash takes milliseconds.
"""

import gc
import os
import resource
import signal
import socket
import sys
from multiprocessing.connection import Connection
from threading import Thread
from typing import NoReturn

from cffi import FFI

from halfcheck._core.function import CrashError, FatalError
from halfcheck._errors import HalfcheckError
from halfcheck._operations.catalog import spec_classes


def _die_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def _serve(channel: Connection) -> NoReturn:
    os.set_inheritable(channel.fileno(), False)
    Thread(target=_die_with_parent, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.path[:] = channel.recv()
    while True:
        try:
            function, arguments = channel.recv()
        except EOFError:
            os._exit(0)
        try:
            channel.send(function(*arguments))
        except (HalfcheckError, CrashError) as error:
            channel.send(error)
            if isinstance(error, FatalError):
                os._exit(0)
        except Exception as error:
            channel.send(HalfcheckError(f"{type(error).__name__}: {error}"))


def main() -> None:
    control = socket.socket(fileno=int(sys.argv[1]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Every child needs the operations and cffi's parser, so they are loaded once, here.
    spec_classes()
    FFI().cdef("void warm_up(void);")
    gc.freeze()  # Otherwise a child's first collection would copy every page.
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        if (child := os.fork()) == 0:
            control.close()
            _serve(Connection(descriptors[0]))
        os.close(descriptors[0])
        exit_code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        control.sendall(str(exit_code).encode())
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
