"""What a client and the workers of a cluster say to each other."""

from dataclasses import dataclass
from typing import NamedTuple

from halfcheck._build.cache import fingerprint
from halfcheck._core.checker import Checker
from halfcheck._core.inputs import Effort
from halfcheck._core.spec import Spec
from halfcheck._runner.attempt import digest_of
from halfcheck._runner.guard import Guard
from halfcheck._runner.pool import Pool
from halfcheck._runner.sweep import Found
from halfcheck._runner.tasks import Code
from halfcheck._targets.backend import Backend, Binding


class Build(NamedTuple):
    """A backend as the client built it."""

    name: str
    code_id: str
    tools: list[str]
    used: str  # This digests the files that it uses as it runs. It is empty for a bundled backend.


@dataclass(frozen=True)
class Order:
    """Everything that a worker needs for a sweep, except the piece to run."""

    run: str
    builds: tuple[Build, ...]  # There is one build for each binding.
    bindings: tuple[int, ...]  # These are the bindings' indices in `bindings_of`.
    spec: Spec
    checker: Checker
    nanoseconds: int
    on_device: bool
    timeout: float
    seconds_per_case: float
    behaviour: str


class Done(NamedTuple):
    found: Found
    seconds: float


class NeedsKit(NamedTuple):
    name: str
    asker: str  # This ID changes when the worker restarts or forgets the run.


class Unfit(NamedTuple):
    reason: str


class Failed(NamedTuple):
    """A failure that the same piece would also have had on the client."""

    message: str


Reply = Done | NeedsKit | Unfit | Failed


def bindings_of(backend: Backend) -> list[Binding]:
    spelled = (binding for each in backend.spellings.values() for binding in each.values())
    return [*backend.bindings.values(), *spelled, *backend.flag_bindings.values()]


def behaviour(pool: Pool, code: Code, spec: Spec, timeout: float) -> tuple[str, str]:
    """Hash what each binding gives on the edge cases, and say how it failed, if it did."""
    if spec.is_random:
        return "", ""
    inputs = spec.edge_cases(Effort()).inputs
    inputs, digests, failures = inputs[spec.is_specified(inputs)], [], []
    for binding in code.bindings:
        guard = Guard(pool, Code(code.op, (binding,)), spec, timeout)
        attempt = guard.evaluate(inputs)
        failures += [each.detail for each in guard.failures]
        digests += [digest_of(spec, attempt.sample), attempt.ran.tobytes()]
    return fingerprint(digests), next(iter(failures), "")
