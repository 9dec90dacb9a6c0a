"""Which workers of a cluster are alive, and whether its scheduler is.

A worker's heartbeat comes from its event loop, so it goes on while the worker builds or runs slow
code. Dask itself waits five minutes for one.

Silence is counted in polls and not by the clock. So no worker is blamed for the time in which the
scheduler, or this process, stood still.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

_POLL_SECONDS = 0.5
_WORKER_POLLS, _SCHEDULER_POLLS = 40, 80


class _Pulse(NamedTuple):
    last_seen: float  # This time is by the scheduler's clock.
    quiet_polls: int


class Roster:
    """The live workers. Other threads read its attributes, so each is replaced, never mutated."""

    def __init__(self, client: Any, log: Callable[[str], None]) -> None:
        self._client, self._log = client, log
        self._pulses: dict[str, _Pulse] = {}
        # This maps each live worker's address to its thread count.
        self.threads: dict[str, int] = {}
        self.silent: set[str] = set()
        self.silences = 0  # This counts how often workers have fallen silent.

    async def watch(self) -> None:
        """Poll the scheduler until it is lost."""
        while (workers := await self._ask()) is not None:
            self._update(workers)
            await asyncio.sleep(_POLL_SECONDS)

    async def _ask(self) -> dict[str, Any] | None:
        """Return what the scheduler knows of each worker, or None if it gives no answer."""
        question = asyncio.create_task(self._identity())
        try:
            for _ in range(_SCHEDULER_POLLS):
                await asyncio.wait([question], timeout=_POLL_SECONDS)
                if question.done():
                    workers: dict[str, Any] = question.result()["workers"]
                    return workers
            return None
        finally:
            question.cancel()

    async def _identity(self) -> Any:
        while True:
            with suppress(OSError):  # One broken connection does not yet mean a lost scheduler.
                return await self._client.scheduler.identity()
            await asyncio.sleep(_POLL_SECONDS)

    def _update(self, workers: dict[str, Any]) -> None:
        pulses = {}
        for address, facts in workers.items():
            before = self._pulses.get(address)
            if before and before.last_seen == facts["last_seen"]:
                pulses[address] = _Pulse(before.last_seen, before.quiet_polls + 1)
            else:
                pulses[address] = _Pulse(facts["last_seen"], 0)
        silent = {each for each, pulse in pulses.items() if pulse.quiet_polls >= _WORKER_POLLS}
        newly_silent = silent - self.silent
        self._pulses = pulses
        self.threads = {each: workers[each]["nthreads"] for each in workers if each not in silent}
        self.silent = silent
        if newly_silent:
            self.silences += 1
        for address in sorted(newly_silent):
            self._log(f"The worker {address} has stopped answering. Its pieces are run again.")
