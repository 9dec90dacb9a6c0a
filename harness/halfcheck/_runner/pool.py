"""Worker processes that may crash, hang or print without harm to the run."""

import contextlib
import os
import selectors
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from threading import Lock, Semaphore
from typing import Any, NamedTuple, TypeVar

from halfcheck._build.compilers import describe_exit
from halfcheck._core.batch import Batch
from halfcheck._core.function import CrashError, FatalError
from halfcheck._runner import channel, fork_server
from halfcheck._runner.fork_server import ForkServer
from halfcheck._runner.stderr import gist

T = TypeVar("T")
_STDERR_KEPT = 4000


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
    """A process that starts with nothing loaded. A fatal error or a hang ends it."""

    def __init__(self, server: ForkServer, home: Home) -> None:
        self.loaded: set[object] = set()
        self._server, self._lock = server, Lock()
        self._channel, theirs = channel.pair()
        self._stderr, their_stderr = os.pipe()
        with theirs, os.fdopen(their_stderr, "wb"):
            self._pid = server.start_worker(theirs, their_stderr)
        self.is_alive = True
        modules = [*home.modules, *map(os.path.abspath, sys.path)]
        with contextlib.suppress(OSError):  # The first call finds out if it has died.
            channel.send(self._channel, (home.folder or Path.cwd(), dict(os.environ), modules))

    def call(self, limit: float, function: Callable[..., T], *arguments: Any) -> T:
        said = bytearray()
        try:
            channel.send(self._channel, (function, arguments))
            self._wait(time.monotonic() + limit, said)
            reply: T = channel.receive(self._channel)
        except (EOFError, OSError):
            raise FatalError(_with_last_words(describe_exit(self.end()), said)) from None
        if isinstance(reply, CrashError):
            if isinstance(reply, FatalError):
                self.end()
            reply.args = (_with_last_words(str(reply), said),)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _wait(self, deadline: float, said: bytearray) -> None:
        """Wait for a reply, and keep both ends of what is written to stderr."""
        with selectors.PollSelector() as watched:
            watched.register(self._channel, selectors.EVENT_READ)
            watched.register(self._stderr, selectors.EVENT_READ)
            while True:
                seconds = min(max(deadline - time.monotonic(), 0), 3600)
                ready = [key.fileobj for key, _ in watched.select(seconds)]
                if self._stderr in ready:
                    if not (text := os.read(self._stderr, 1 << 16)):
                        watched.unregister(self._stderr)
                    said += text
                    del said[_STDERR_KEPT:-_STDERR_KEPT]
                if self._channel in ready:
                    return
                if time.monotonic() >= deadline:
                    self.end()
                    raise HangError

    def end(self) -> int:
        """Kill it, unless it has ended by itself, and return its exit code."""
        with self._lock:
            was_alive, self.is_alive = self.is_alive, False
        return self._server.end_worker(self._pid) if was_alive else 0

    def close(self) -> None:
        self.end()
        self._channel.close()
        os.close(self._stderr)


def _with_last_words(reason: str, said: bytearray) -> str:
    words = gist(said.decode(errors="replace"))
    if reason and words:
        return f"{reason}, after printing: {words}"
    return reason or words.removeprefix("error: ")


class Pool:
    def __init__(self, size: int, home: Home | None = None, is_renewed: bool = False) -> None:
        """With `is_renewed`, each worker is used once.

        A pool with a home has a fork server of its own, which is the same on every machine.
        """
        self._home, self._owns_server = home or Home(), home is not None
        self._is_renewed = is_renewed
        if home:
            self._server = ForkServer(fork_server.environment_for(home.libraries))
        else:
            self._server = fork_server.shared()
        self._room, self._lock = Semaphore(size), Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self.is_closed = False
        self.answered: dict[object, Answered] = {}  # The keys are the `Code`s that have run.

    @contextlib.contextmanager
    def worker(self, wanted: object = None) -> Iterator[Worker]:
        """Lend a worker, and if there is a choice one that has loaded what is `wanted`."""
        with self._room:
            with self._lock:
                if self.is_closed:
                    raise CancelledError
                self._idle.sort(key=lambda each: wanted in each.loaded)
                worker = self._idle.pop() if self._idle else Worker(self._server, self._home)
                self._busy.add(worker)
            try:
                yield worker
            finally:
                with self._lock:
                    self._busy.remove(worker)
                    if worker.is_alive and not self._is_renewed:
                        self._idle.append(worker)
                    else:
                        worker.close()
                if self.is_closed:
                    raise CancelledError

    def close(self) -> None:
        with self._lock:
            self.is_closed = True
            for worker in self._busy:
                worker.end()
            while self._idle:
                self._idle.pop().close()
            if self._owns_server:
                self._server.close()
