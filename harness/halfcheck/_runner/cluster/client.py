"""Giving the pieces of sweeps to Dask, and giving them again if a worker is lost or frozen.

Every call to Dask is a coroutine on its client's loop. Our threads only poll for the answers, so
that a frozen worker or scheduler can never hold one of them.
"""

import asyncio
import pickle
import secrets
import time
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import CancelledError as FutureCancelledError
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from halfcheck._core.common_causes import TIMEOUT
from halfcheck._core.inputs import InputSet
from halfcheck._errors import HalfcheckError
from halfcheck._runner.cluster import orders, worker
from halfcheck._runner.cluster.connection import connect
from halfcheck._runner.cluster.orders import Build, Done, Failed, NeedsKit, Order, Reply
from halfcheck._runner.cluster.roster import Roster
from halfcheck._runner.long_runs.identity import own_code
from halfcheck._runner.long_runs.used import used_here
from halfcheck._runner.pool import CancelledError
from halfcheck._runner.remaining import Piece
from halfcheck._runner.settings import Settings
from halfcheck._runner.sweep import Found, Sweep
from halfcheck._targets.backend import Backend, Binding
from halfcheck._targets.travel.kit import Kit

T = TypeVar("T")
_Answer = tuple[str, Reply]  # The string is the worker's address.
_TASK_SECONDS = 4.0
_POLL_SECONDS, _RELEASE_SECONDS = 0.25, 1
_WAIT_FOR_ANY_SECONDS, _WAIT_FOR_ANOTHER_SECONDS = 120, 10
_MOST_LOSSES = 5  # One piece may be lost this often, each time after Dask's own retries.


class _Sent(NamedTuple):
    piece: Piece
    allowed: set[str] | None  # Only these workers may run it. None allows all.
    losses: int
    silences: int  # This is the roster's count of silences when the piece was sent.


class Cluster:
    def __init__(self, settings: Settings, log: Callable[[str], None]) -> None:
        assert settings.cluster
        self._settings, self._log, self._held = settings, log, ExitStack()
        try:
            self._client = connect(settings.cluster, settings.jobs, self._held)
        except BaseException:
            self._held.close()
            raise
        self._run, self._lock, self._is_closed = secrets.token_hex(8), Lock(), False
        self._places: dict[Binding, tuple[Backend, int]] = {}
        self._kits: dict[str, bytes] = {}
        self._builds: dict[str, Build] = {}
        self._equipped: set[NeedsKit] = set()
        # For each backend, this maps a worker's address to why it can't be used.
        self._unfit: dict[str, dict[str, str]] = {}
        self._given_up = ""
        self._roster = Roster(self._client, log)
        self._watching = self._start(self._roster.watch())

    def add(self, backends: Sequence[Backend]) -> None:
        for backend in (each for each in backends if each.origin):
            for index, binding in enumerate(orders.bindings_of(backend)):
                self._places.setdefault(binding, (backend, index))

    def can_run(self, sweep: Sweep) -> bool:
        return all(binding in self._places for binding in sweep.guard.code.bindings)

    def capacity(self, on_device: bool) -> int:
        threads = self._workers("")
        return len(threads) if on_device else sum(threads.values())

    def stop(self) -> None:
        """End every sweep."""
        self._is_closed = True

    def close(self) -> None:
        with self._held:
            self._watching.cancel()
            if self._client.status == "running":
                # A worker that misses this call cleans up by itself after it has been idle for a
                # while.
                released = self._start(self._call(None, worker.release_run, self._run))
                wait([released], _RELEASE_SECONDS)
                released.cancel()

    def _start(self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._client.loop.asyncio_loop)

    async def _call(
        self, addresses: list[str] | None, function: Callable[..., None], *arguments: object
    ) -> None:
        """Call a function on these workers, or on all of them if `addresses` is None."""
        await self._client.run(function, *arguments, workers=addresses)

    def _check_alive(self) -> None:
        if self._is_closed:
            raise CancelledError
        if self._client.status != "running" or self._watching.done():
            raise HalfcheckError(
                f"the scheduler at {self._settings.cluster} was lost, or has stopped answering"
            )

    def _workers(self, backend: str) -> dict[str, int]:
        """Return the thread count of each worker that can serve the backend, waiting for one."""
        start, has_told = time.monotonic(), False
        while True:
            self._check_alive()
            present, unfit = self._roster.threads, self._unfit.get(backend, {})
            if fit := {address: n for address, n in present.items() if address not in unfit}:
                return fit
            waited = time.monotonic() - start
            if present and (waited > _WAIT_FOR_ANOTHER_SECONDS or self._given_up):
                address = next(iter(present))
                self._given_up = (
                    f"no worker of the cluster can be used. {address}: {unfit[address]}"
                )
                raise HalfcheckError(self._given_up)
            if not present and (waited > _WAIT_FOR_ANY_SECONDS or self._given_up):
                self._given_up = f"the cluster has had no worker for {_WAIT_FOR_ANY_SECONDS} s"
                raise HalfcheckError(self._given_up)
            if not present and not has_told and waited > 2:
                self._log("Waiting for a worker to join the cluster.")
                has_told = True
            time.sleep(_POLL_SECONDS)

    def _order(self, sweep: Sweep) -> Order:
        guard, timeout = sweep.guard, self._settings.timeout
        backends, indices = zip(*(self._places[each] for each in guard.code.bindings), strict=True)
        with self._lock:
            for backend in (each for each in backends if each.name not in self._kits):
                used = used_here(backend)
                self._kits[backend.name] = pickle.dumps(Kit.of(backend, used.own))
                tools = [*backend.tools(), backend.stands_for]
                digest = used.digest() if any(used) else ""
                self._builds[backend.name] = Build(backend.name, backend.code_id, tools, digest)
        builds = tuple(self._builds[each.name] for each in backends)
        assert guard.spec
        behaviour = orders.behaviour(guard.pool, guard.code, guard.spec, timeout)[0]
        what = guard.spec, sweep.checker, sweep.nanoseconds
        how = sweep.on_device, timeout, guard.seconds_per_case
        return Order(self._run, builds, indices, *what, *how, behaviour)

    def run(
        self,
        sweep: Sweep,
        take: Callable[[Callable[[InputSet], int]], Piece | None],
        finish: Callable[[Piece, Found], None],
    ) -> None:
        order = self._order(sweep)
        name, pickled = order.builds[0].name, pickle.dumps(order)
        pending: dict[Future[_Answer], _Sent] = {}
        arrived: SimpleQueue[Future[_Answer]] = SimpleQueue()
        seconds_per_case = sweep.guard.seconds_per_case

        def send(piece: Piece, losses: int = 0) -> None:
            silences = self._roster.silences
            shuns_any = self._unfit.get(name) or self._roster.silent
            allowed = set(self._workers(name)) if shuns_any else None
            future = self._start(self._run_piece(pickled, pickle.dumps(piece.part), allowed))
            pending[future] = _Sent(piece, allowed, losses, silences)
            future.add_done_callback(arrived.put)

        def size_for(part: InputSet) -> int:
            in_time = int(_TASK_SECONDS / max(seconds_per_case, 1e-15))
            return max(
                min(in_time, sweep.size // (4 * room)),
                min(sweep.call_size(part), 1 << (32 if sweep.on_device else 20)),
            )

        try:
            while True:
                present = self._workers(name)
                room = 2 * sum(present.values())
                for future, sent in list(pending.items()):
                    has_no_worker = sent.allowed and not sent.allowed & present.keys()
                    # Dask moves pieces about, so any of them may be with the one that fell silent.
                    if has_no_worker or sent.silences != self._roster.silences:
                        # Its answer is never read, so a worker that thaws counts nothing twice.
                        del pending[future]
                        future.cancel()
                        send(sent.piece, sent.losses)
                while len(pending) < room and (piece := take(size_for)):
                    send(piece)
                if not pending:
                    break
                try:
                    future = arrived.get(timeout=_POLL_SECONDS)
                except Empty:
                    continue
                if future not in pending:
                    continue
                piece, _, losses, _ = pending.pop(future)
                address, reply = self._reply(future, losses)
                if isinstance(reply, Done):
                    seconds_per_case = reply.seconds / piece.part.size
                    finish(piece, _confirmed(sweep, piece, reply.found))
                else:
                    self._attend_to(name, address, reply)
                    send(piece, losses + (reply is None))
        except (OSError, FutureCancelledError, RuntimeError):
            self._check_alive()
            raise
        finally:
            for future in pending:
                future.cancel()
        for address, reason in self._unfit.get(name, {}).items():
            sweep.warnings.append(f"The worker {address} was left out: {reason}.")

    async def _run_piece(self, order: bytes, part: bytes, allowed: set[str] | None) -> _Answer:
        task = self._client.submit(worker.run, own_code(), order, part, pure=False, workers=allowed)
        try:
            if error := await task.exception():
                raise error
            # `task.result` fetches in a few shared batches, which one frozen worker can block.
            fetched = await self._client.scheduler.gather(keys=[task.key])
        finally:
            task.release()
        if fetched["status"] != "OK":
            raise ConnectionError("the worker that held the result is gone")
        answer: _Answer = fetched["data"][task.key]
        return answer

    def _reply(self, future: Future[_Answer], losses: int) -> tuple[str, Reply | None]:
        """Return the worker's address and its reply, which is None if the piece was lost."""
        from distributed import KilledWorker

        self._check_alive()
        try:
            return future.result()
        except (KilledWorker, FutureCancelledError, OSError):
            if losses < _MOST_LOSSES:
                return "", None
            raise HalfcheckError("the cluster keeps losing the workers that run this") from None
        except Exception as error:
            raise HalfcheckError(
                f"the cluster failed ({type(error).__name__}: {error}). The scheduler and every "
                "worker need this release of halfcheck"
            ) from None

    def _attend_to(self, backend: str, address: str, reply: Reply | None) -> None:
        if isinstance(reply, Failed):
            raise HalfcheckError(f"on the worker {address}: {reply.message}")
        with self._lock:
            if isinstance(reply, NeedsKit) and reply not in self._equipped:
                self._equip(address, reply)
            elif isinstance(reply, orders.Unfit) and address not in self._unfit.get(backend, ()):
                self._unfit[backend] = {**self._unfit.get(backend, {}), address: reply.reason}
                self._log(f"The worker {address} is left out: {reply.reason}.")

    def _equip(self, address: str, need: NeedsKit) -> None:
        """Send a kit to a worker. One that is out of reach for now will ask again."""
        kit = self._run, need.name, self._kits[need.name]
        sent = self._start(self._call([address], worker.equip, *kit))
        try:
            while not wait([sent], _POLL_SECONDS).done:
                self._check_alive()
                if address in self._roster.silent:
                    return
            with suppress(OSError):
                sent.result()
                self._equipped.add(need)
        finally:
            sent.cancel()


def _confirmed(sweep: Sweep, piece: Piece, found: Found) -> Found:
    """Rerun a piece here if it timed out, since a frozen worker sees false timeouts."""
    if all(failure.cause != TIMEOUT.name for failure in found.failures):
        return found
    sweep.prepare()
    return sweep.run(piece.part)
