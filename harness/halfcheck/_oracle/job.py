"""All that a sweep needs to generate and to judge cases."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated

from halfcheck._core.claims import Claim
from halfcheck._core.ops import Op
from halfcheck._core.rules import Rules
from halfcheck._core.stored import RulesByClass


class AllowedNan(StrEnum):
    ANY = "any"
    QUIET = "quiet"
    EXACT = "exact"


@dataclass(frozen=True)
class Job:
    op: Op
    chain: tuple[Annotated[Rules, RulesByClass()], ...]  # the claim, then one fault more each
    allowed_nan: AllowedNan = AllowedNan.ANY
    canonical_nan: tuple[int, int] = (0, 0)  # the NaNs that stand for all others, if any do
    seed: int = 0
    domain: Claim = field(default_factory=Claim)


def first_job(op: Op, claim: Claim, seed: int) -> Job:
    """The job that generates cases, before anything is known of the code."""
    loose = {None: AllowedNan.ANY, "any": AllowedNan.ANY, "quiet": AllowedNan.QUIET}
    chain, allowed = (op.family.behaviours(op, claim)[0],), loose.get(claim.nan, AllowedNan.EXACT)
    return Job(op, chain, allowed, seed=seed, domain=op.family.domain(op, claim))
