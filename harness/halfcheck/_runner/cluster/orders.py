"""What a client and the workers of a cluster say to each other."""

from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

from halfcheck._oracle import Job, specified
from halfcheck._runner.guard import Guard
from halfcheck._runner.pool import Pool
from halfcheck._runner.sweep import Found, Task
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
    recipes: tuple[int, ...]  # and the recipe's place in `recipes_of`
    job: Job
    task: Task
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


def recipes_of(backend: Backend) -> list[Binding]:
    spelled = (recipe for each in backend.spellings.values() for recipe in each.values())
    return [*backend.recipes.values(), *spelled, *backend.flag_recipes.values()]


def behaviour(pool: Pool, code: Code, job: Job, timeout: float) -> tuple[str, str]:
    """A digest of what each recipe gives on the edge cases; and how it failed, if it did."""
    op, digest, failures = job.op, sha256(), list[str]()
    if op.family.is_random(op):
        return "", ""
    cases = op.family.edge_cases(op, job.domain, job.seed).cases
    cases = cases[:, specified(op, job.chain[0], cases)]
    for recipe in code.recipes:
        guard = Guard(pool, Code(op, (recipe,)), job, timeout)
        outputs = guard.evaluate(cases)
        failures += [each.detail for each in guard.incidents.values()]
        digest.update(outputs.got.tobytes() + outputs.ran.tobytes())
    return digest.hexdigest(), next(iter(failures), "")
