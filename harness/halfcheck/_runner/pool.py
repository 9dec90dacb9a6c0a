"""Worker processes that may crash, hang or print without harm to the run."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from multiprocessing.connection import Pipe, wait
from pathlib import Path
from threading import Lock, Semaphore
from typing import Any, NamedTuple, TypeVar

from halfcheck._build.compilers import describe_exit
from halfcheck._build.platforms import LIBRARY_PATH
from halfcheck._core.batch import Batch
from halfcheck._core.function import CrashError, FatalError
from halfcheck._runner.stderr import gist

T = TypeVar("T")
_STDERR_KEPT = 4000
_EXIT_SECONDS = 5.0
_REAPING_SECONDS = 0.2


class HangError(Exception):
    """No answer came in time."""


class CancelledError(Exception):
    """The pool was closed."""


class Answered(NamedTuple):
    """One case that some code is known to do, and how long its first call took."""

    case: Batch
    seconds: float


class Home(NamedTuple):
    """Where a worker starts, and where it looks first for the user's code."""

    folder: Path | None = None
    modules: Sequence[str] = ()
    libraries: Sequence[str] = ()


class Worker:
    def __init__(self, home: Home) -> None:
        self.loaded: set[object] = set()
        self._control, theirs = socket.socketpair()
        self._modules = home.modules
        own = str(Path(__file__).parents[2])
        inherited = os.environ.get("PYTHONPATH")
        libraries = *home.libraries, os.environ.get(LIBRARY_PATH)
        # A session of its own keeps Ctrl-C from it, and lets us end its children with it.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "halfcheck._runner.worker", str(theirs.fileno())],
            cwd=home.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
            env={
                "OPENBLAS_NUM_THREADS": "1",
                # Or glibc hands each block's arrays back, and they fault in anew for the next.
                "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
                "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
                **os.environ,
                **(
                    {LIBRARY_PATH: os.pathsep.join(filter(None, libraries))}
                    if home.libraries
                    else {}
                ),
                "PYTHONPATH": os.pathsep.join(filter(None, [inherited, own])),
            },
        )
        theirs.close()
        self.is_alive = True
        self._fork()

    def _fork(self) -> None:
        """Have a new child started, which has loaded nothing yet."""
        self.loaded.clear()
        self._channel, theirs = Pipe()
        with theirs, contextlib.suppress(OSError):  # The next call finds out if it has died.
            socket.send_fds(self._control, [b"."], [theirs.fileno()])
            self._channel.send([*self._modules, *map(os.path.abspath, sys.path)])

    def call(self, limit: float, function: Callable[..., T], *arguments: Any) -> T:
        said = bytearray()
        try:
            self._channel.send((function, arguments))
            self._wait(time.monotonic() + limit, said)
            reply: T = self._channel.recv()
        except (EOFError, OSError):
            raise FatalError(_with_last_words(describe_exit(self._restart()), said)) from None
        if isinstance(reply, CrashError):
            if isinstance(reply, FatalError):
                self._restart()
            reply.args = (_with_last_words(str(reply), said),)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def renew(self) -> None:
        self._channel.close()  # This makes the child end.
        self._restart()

    def _restart(self) -> int:
        """Replace the child, which is ending. Returns its exit code."""
        with contextlib.suppress(OSError):
            if wait([self._control], _EXIT_SECONDS) and (exit_code := self._control.recv(16)):
                self._channel.close()
                self._fork()
                return int(exit_code)
        self.kill()
        return self._process.wait()

    def _wait(self, deadline: float, said: bytearray) -> None:
        """Until there is a reply, keeping both ends of what is written to stderr."""
        assert self._process.stderr
        stderr = self._process.stderr.fileno()
        watched: list[Any] = [self._channel, stderr]
        while True:
            ready = wait(watched, min(max(deadline - time.monotonic(), 0), 3600))
            if stderr in ready:
                if not (text := os.read(stderr, 1 << 16)):
                    watched.remove(stderr)
                said += text
                del said[_STDERR_KEPT:-_STDERR_KEPT]
            if self._channel in ready:
                return
            if time.monotonic() >= deadline:
                self.kill()
                raise HangError

    def kill(self) -> None:
        if self.is_alive:
            self.is_alive = False
            # macOS denies permission where all of the group have ended and await their parent.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        if self.is_alive and self.loaded:
            # A child that ends by itself is reaped, so its CPU time counts in that of the run.
            self._channel.close()
            wait([self._control], _REAPING_SECONDS)
        self.kill()
        with self._process, self._channel, self._control:
            pass


def _with_last_words(reason: str, said: bytearray) -> str:
    words = gist(said.decode(errors="replace"))
    if reason and words:
        return f"{reason}, after printing: {words}"
    return reason or words.removeprefix("error: ")


class Pool:
    def __init__(self, size: int, home: Home | None = None, is_renewed: bool = False) -> None:
        """With `is_renewed`, a worker starts a new child after each use."""
        self._is_renewed = is_renewed
        self._new_worker = partial(Worker, home or Home())
        self._room, self._lock = Semaphore(size), Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self.is_closed = False
        self.answered: dict[object, Answered] = {}  # The keys are the `Code`s that have run.

    def start(self, count: int) -> None:
        """Start workers ahead of need, so that they import while something else goes on."""
        self._idle += [self._new_worker() for _ in range(count)]

    @contextlib.contextmanager
    def worker(self) -> Iterator[Worker]:
        with self._room:
            with self._lock:
                if self.is_closed:
                    raise CancelledError
                worker = self._idle.pop() if self._idle else self._new_worker()
                self._busy.add(worker)
            try:
                yield worker
            finally:
                if self._is_renewed and worker.is_alive:
                    worker.renew()
                with self._lock:
                    self._busy.remove(worker)
                    if worker.is_alive:
                        self._idle.append(worker)
                    else:
                        worker.close()
                if self.is_closed:
                    raise CancelledError

    def close(self) -> None:
        with self._lock:
            self.is_closed = True
            for worker in self._busy:
                worker.kill()
            while self._idle:
                self._idle.pop().close()
