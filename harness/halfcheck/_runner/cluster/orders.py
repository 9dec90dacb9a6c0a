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
    used: str  # a digest of the files that it uses as it runs; empty for a bundled one


@dataclass(frozen=True)
class Order:
    """All of a sweep but the piece."""

    run: str
    builds: tuple[Build, ...]  # one for each recipe,
    bindings: tuple[int, ...]  # and the recipe's place in `bindings_of`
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
    asker: str  # it changes when the worker starts again, or forgets


class Unfit(NamedTuple):
    reason: str


class Failed(NamedTuple):
    """As the same piece would have on the client."""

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
