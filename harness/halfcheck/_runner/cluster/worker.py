"""The part that runs in a Dask worker. Code under test still runs in our child processes."""

import pickle
import secrets
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from threading import Lock, Timer
from typing import Any, TypeVar

from halfcheck._build.cache import cache_root
from halfcheck._core.function import CrashError
from halfcheck._core.inputs import InputSet
from halfcheck._errors import HalfcheckError
from halfcheck._runner.cluster import orders
from halfcheck._runner.cluster.orders import Build, Done, Failed, NeedsKit, Order, Reply, Unfit
from halfcheck._runner.guard import Guard
from halfcheck._runner.long_runs.identity import own_code
from halfcheck._runner.long_runs.used import used_by
from halfcheck._runner.pool import CancelledError, HangError, Home, Pool
from halfcheck._runner.sweep import Sweep
from halfcheck._runner.tasks import Code
from halfcheck._targets.backend import Backend
from halfcheck._targets.travel import kit as kits

T = TypeVar("T")
_BUILD_SECONDS = 3600.0
_IDLE_SECONDS = 300.0  # A client that was killed never says that it is done.

_lock = Lock()
_stations: dict[str, "_Station"] = {}


class _UnfitError(Exception):
    pass


class _Station:
    """What this worker holds for one run."""

    def __init__(self, threads: int) -> None:
        self.name, self.users = secrets.token_hex(8), 0
        self.kits: dict[str, kits.Kit] = {}
        self.expiry: Timer | None = None
        self._threads, self._lock, self._held = threads, Lock(), ExitStack()
        # These builds use different files here. That is reported only if their results agree.
        self._other_files: set[str] = set()
        self._made: dict[object, Any] = {}
        self._seconds_per_case: dict[object, float] = {}

    def close(self) -> None:
        self._held.close()

    def _once(self, key: object, make: Callable[[], T]) -> T:
        if key not in self._made:
            try:
                self._made[key] = make()
            except (HalfcheckError, CrashError, HangError, OSError, _UnfitError) as error:
                self._made[key] = _UnfitError(str(error) or "it hung")
        if isinstance(made := self._made[key], _UnfitError):
            raise _UnfitError(str(made))
        return made  # type: ignore[no-any-return]

    def _new_root(self) -> Path:
        cache_root().mkdir(parents=True, exist_ok=True)
        folder = tempfile.TemporaryDirectory(prefix="sent-", dir=cache_root())
        return Path(self._held.enter_context(folder))

    def _home(self, name: str) -> Home:
        kit, root = self.kits[name], self._once("root", self._new_root)
        paths = (
            tuple(str(kits.under(root, p)) for p in each)
            for each in (kit.search_path, kit.library_path)
        )
        return Home(kits.under(root, kit.folder), *paths)

    def _pool(self, name: str, on_gpu: bool) -> Pool:
        home, size = self._home(name), 1 if on_gpu else self._threads
        return self._once(
            (home, on_gpu), lambda: self._held.enter_context(closing(Pool(size, home)))
        )

    def _build(self, build: Build) -> Backend:
        kit, root = self.kits[build.name], self._once("root", self._new_root)
        kit.unpack(root)
        with self._pool(build.name, False).worker() as worker:
            backend = worker.call(_BUILD_SECONDS, kits.build, kit.origin, root)
        tools = [each.replace(str(root), "") for each in (*backend.tools(), backend.stands_for)]
        if not backend.bindings:
            reason = backend.skipped or next(iter(backend.errors.values()), "nothing was built")
            raise _UnfitError(f"it can't build {build.name}: {reason.replace(str(root), '')}")
        if tools != build.tools:
            own, wanted = (
                " ".join(set(a) - set(b)) for a, b in ((tools, build.tools), (build.tools, tools))
            )
            raise _UnfitError(f'it has "{own}" in place of "{wanted}"')
        if backend.code_id != build.code_id:
            raise _UnfitError(
                f"its {build.name} is other code, as its headers, macros or libraries differ"
            )
        if (
            build.used
            and used_by(backend, Pool(1, self._home(build.name)), root).digest() != build.used
        ):
            self._other_files.add(build.name)
        return backend

    def _checked(self, order: Order) -> tuple[Pool, Code]:
        backends = [self._once(each.name, partial(self._build, each)) for each in order.builds]
        try:
            bindings = [
                orders.bindings_of(b)[i] for b, i in zip(backends, order.bindings, strict=True)
            ]
        except IndexError:
            raise _UnfitError("it can't build every operation") from None
        pool = self._pool(order.builds[0].name, any(backend.on_gpu for backend in backends))
        code = Code(order.spec.op, tuple(bindings))
        behaviour, failure = orders.behaviour(pool, code, order.spec, order.timeout)
        if behaviour != order.behaviour:
            why = f" ({failure})" if failure else ""
            raise _UnfitError(f"its build gives other results for {order.spec.op.name}{why}")
        if self._other_files & {build.name for build in order.builds}:
            raise _UnfitError(
                "the code uses other files there, or other releases of Python packages"
            )
        return pool, code

    def run(self, order: Order, piece: InputSet) -> Reply:
        if missing := [build.name for build in order.builds if build.name not in self.kits]:
            return NeedsKit(missing[0], self.name)
        key = tuple(build.name for build in order.builds), order.bindings, order.behaviour
        try:
            with self._lock:
                pool, code = self._once(key, lambda: self._checked(order))
        except _UnfitError as error:
            return Unfit(str(error))
        guard = Guard(pool, code, order.spec, order.timeout)
        guard.seconds_per_case = self._seconds_per_case.get(key, order.seconds_per_case)
        sweep = Sweep("", guard, order.checker, (piece,), order.on_device, order.nanoseconds)
        try:
            sweep.prepare()
            start = time.monotonic()
            found = sweep.run(piece)
        except (HalfcheckError, CrashError, HangError) as error:
            return Failed(str(error) or "it hung (see --timeout)")
        self._seconds_per_case[key] = guard.seconds_per_case
        found.failures = list(guard.failures)
        return Done(found, time.monotonic() - start)


def run(release: str, pickled: bytes, piece: bytes) -> tuple[str, Reply]:
    """Run a piece, and return this worker's address and its reply.

    Nothing from another release is unpickled.
    """
    from distributed import get_worker

    dask_worker = get_worker()
    if release != own_code():
        return dask_worker.address, Unfit("it has another release of halfcheck")
    order: Order = pickle.loads(pickled)
    with _lock:
        if not (station := _stations.get(order.run)):
            station = _stations[order.run] = _Station(dask_worker.state.nthreads)
        station.users += 1
    try:
        return dask_worker.address, station.run(order, pickle.loads(piece))
    except CancelledError:
        return dask_worker.address, Failed("the run was ended")
    finally:
        with _lock:
            station.users -= 1
            if station.expiry:
                station.expiry.cancel()
            station.expiry = Timer(_IDLE_SECONDS, release_run, (order.run, True))
            station.expiry.daemon = True
            station.expiry.start()


def equip(run: str, name: str, kit: bytes) -> None:
    with _lock:
        if station := _stations.get(run):
            station.kits[name] = pickle.loads(kit)


def release_run(run: str, if_idle: bool = False) -> None:
    with _lock:
        station = _stations.get(run)
        if not station or (if_idle and station.users):
            return
        del _stations[run]
    station.close()
