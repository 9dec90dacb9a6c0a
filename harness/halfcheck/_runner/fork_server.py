"""The process that workers are forked from, so that starting one takes milliseconds.

It has imported halfcheck, and never runs or loads code under test. When the process that started
it ends, however that happens, it kills the workers that are left.
"""

import gc
import os
import resource
import signal
import socket
import subprocess
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from threading import Lock
from typing import NoReturn

from halfcheck._build.platforms import LIBRARY_PATH, keep_freed_memory
from halfcheck._errors import HalfcheckError
from halfcheck._operations.catalog import catalog
from halfcheck._runner import worker
from halfcheck._runner.channel import pair

_START = 0  # Any other request is the ID of a worker to end.
_SIZE = 8  # A request or a reply is one number of so many bytes.
_PROGRAM = f"import sys; sys.path.append(sys.argv[1]); import {__name__} as own; own.main()"
_PRELOADED = "_runner.tasks", "_targets.native", "_targets.python.function"
# pytest sets this anew for each test, and no library reads it as it is loaded.
_CHANGES_OFTEN = "PYTEST_CURRENT_TEST"


def environment_for(libraries: Sequence[str] = ()) -> dict[str, str]:
    """Return a worker's environment. It looks in the folders of `libraries` first."""
    environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ}
    if libraries:
        folders = filter(None, [*libraries, os.environ.get(LIBRARY_PATH)])
        environment[LIBRARY_PATH] = os.pathsep.join(folders)
    return environment


class ForkServer:
    """Our end of the connection to a server. Any thread may use it."""

    def __init__(self, environment: dict[str, str], from_this_process: bool = False) -> None:
        """Forking this process saves the imports, but is safe only while it has one thread."""
        self._environment, self._owner, self._lock = environment, os.getpid(), Lock()
        self._control, theirs = pair()
        self._process: subprocess.Popen[bytes] | None = None
        with theirs:
            if not from_this_process:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _PROGRAM, str(Path(__file__).parents[2])],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    start_new_session=True,
                    env=environment,
                )
                return
            _preload()
            self._pid = os.fork()
            if not self._pid:
                os.setsid()  # A session of its own keeps Ctrl-C from it.
                os.dup2(theirs.fileno(), 0)
                self._control.close()
                theirs.close()
                main()

    def suits(self, environment: dict[str, str]) -> bool:
        """Many variables are read only as a process starts, so a change needs a new server."""
        changed = {name for name, _ in environment.items() ^ self._environment.items()}
        is_open = self._control.fileno() >= 0 and self._owner == os.getpid()
        return is_open and changed <= {_CHANGES_OFTEN}

    def start_worker(self, channel: socket.socket, stderr: int) -> int:
        """Return the ID of the new worker, which is also that of its process group."""
        return self._ask(_START, [channel.fileno(), stderr])

    def end_worker(self, pid: int) -> int:
        """Kill a worker and its children, and return its exit code. It may have ended already."""
        try:
            return self._ask(pid)
        except HalfcheckError:
            kill_group(pid)
            return -signal.SIGKILL

    def _ask(self, request: int, descriptors: Sequence[int] = ()) -> int:
        with self._lock:
            reply = b""
            try:
                with suppress(OSError):
                    socket.send_fds(self._control, [request.to_bytes(_SIZE)], descriptors)
                    reply = self._control.recv(_SIZE, socket.MSG_WAITALL)
            finally:
                if not reply:  # After Ctrl-C, too, the next reply would be this one's.
                    self._control.close()
            if not reply:
                raise HalfcheckError("the process that starts workers has ended")
            return int.from_bytes(reply, signed=True)

    def close(self) -> None:
        """Wait for it to end, so that the workers' CPU time counts in that of the run."""
        self._control.close()
        if self._process:
            self._process.wait()
        else:
            os.waitpid(self._pid, 0)


_shared: list[ForkServer] = []  # The last is the one in use.
_sharing = Lock()


def shared(from_this_process: bool = False) -> ForkServer:
    """Return the server of this process, which lasts from one audit to the next."""
    with _sharing:
        if not (_shared and _shared[-1].suits(environment_for())):
            # An earlier one ends with the last pool that holds it, as its connection then closes.
            _shared[:] = [ForkServer(environment_for(), from_this_process)]
        return _shared[-1]


def close_shared() -> None:
    while _shared:
        _shared.pop().close()


def kill_group(pid: int) -> None:
    # macOS denies permission where all of the group have ended and await their parent.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


# The rest runs in the server.


def _preload() -> None:
    for name in _PRELOADED:
        import_module(f"halfcheck.{name}")
    catalog()
    gc.freeze()  # Otherwise a worker's first collection would copy every page.


def main() -> NoReturn:
    """Serve the requests that come on standard input."""
    workers: set[int] = set()
    try:
        control = socket.socket(fileno=os.dup(0))
        control.settimeout(None)
        for stream in (0, 1):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If it is ignored, exit codes are lost.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _preload()
        gc.enable()
        keep_freed_memory()
        with suppress(ConnectionError):
            _serve(control, workers)
    except Exception:
        traceback.print_exc()
    finally:
        for pid in workers:
            kill_group(pid)
        os._exit(0)


def _serve(control: socket.socket, workers: set[int]) -> None:
    while (message := socket.recv_fds(control, _SIZE, 2))[0]:
        request, descriptors = int.from_bytes(message[0]), message[1]
        if request != _START:
            kill_group(request)
            reply = os.waitstatus_to_exitcode(os.waitpid(request, 0)[1])
            workers.remove(request)
        elif reply := os.fork():
            with suppress(OSError):  # Whichever of the two runs first makes the group.
                os.setpgid(reply, reply)
            workers.add(reply)
        else:
            control.close()
            _become_worker(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        control.sendall(reply.to_bytes(_SIZE, signed=True))


def _become_worker(channel_descriptor: int, stderr: int) -> NoReturn:
    exit_code = 1
    try:
        os.setpgid(0, 0)
        os.dup2(stderr, 2)
        os.close(stderr)
        channel = socket.socket(fileno=channel_descriptor)
        channel.set_inheritable(False)
        worker.serve(channel)
        exit_code = 0
    except SystemExit as stop:
        exit_code = stop.code if isinstance(stop.code, int) else 1
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(exit_code)
