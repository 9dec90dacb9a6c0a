"""Reaching a Dask scheduler, or starting one here."""

import logging
from contextlib import ExitStack, suppress
from typing import Any

from halfcheck._errors import HalfcheckError

_CONNECT_SECONDS, _CLOSE_SECONDS = 15, 2
_LOOPBACK = "127.0.0.1"


def connect(address: str, jobs: int, held: ExitStack) -> Any:
    """Return a Dask client, which `held` closes."""
    try:
        import distributed
    except ImportError:
        raise HalfcheckError("--cluster needs Dask: pip install 'halfcheck[cluster]'") from None
    if address == "local":
        return held.enter_context(distributed.Client(_local(jobs, held), set_as_default=False))
    # This logger would report a lost scheduler again, at length.
    log = logging.getLogger("distributed.client")
    held.callback(log.setLevel, log.level)
    log.setLevel(logging.CRITICAL)
    try:
        # A Client that fails on its address waits, and then prints a traceback as it is dropped.
        distributed.comm.get_address_host_port(address)
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise HalfcheckError(f"--cluster: no Dask scheduler answers at {address}") from None
    except (ValueError, TypeError, RuntimeError) as error:
        raise HalfcheckError(
            f"--cluster {address}: {error}. Give `local`, or an address such as tcp://HOST:8786"
        ) from None
    held.callback(_close, client)
    return client


def _close(client: Any) -> None:
    with suppress(TimeoutError):  # The scheduler may be frozen.
        client.close(timeout=_CLOSE_SECONDS)


def _local(jobs: int, held: ExitStack) -> Any:
    """Start a cluster of threads that talk through no socket. Only Dask's status pages listen."""
    from distributed import LocalCluster

    pages = f"{_LOOPBACK}:0"
    cluster = LocalCluster(
        n_workers=1,
        threads_per_worker=jobs,
        processes=False,
        protocol="inproc://",
        dashboard_address=pages,
        worker_dashboard_address=pages,
        scheduler_kwargs={"dashboard": False},
        memory_limit=None,
        silence_logs=logging.CRITICAL,
    )
    return held.enter_context(cluster)
