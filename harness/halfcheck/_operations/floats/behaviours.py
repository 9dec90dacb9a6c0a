"""From a claim to the ways of reading and writing numbers that satisfy it."""

from dataclasses import replace
from itertools import product
from typing import TypeVar

from halfcheck._core.claims import Claim, OverflowClaim
from halfcheck._core.encoding import Flush, Infinity, Nan, Overflow, Rounding
from halfcheck._core.formats import is_narrow
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._operations.floats.rules import FloatRules

R = TypeVar("R", bound=FloatRules)


def behaviours(op: Op, claim: Claim, variants: list[R], nans: list[Nan], rounds: bool) -> list[R]:
    """Combine each of the operation's own `variants` with each behaviour that the claim allows.

    `rounds` says that the result is rounded, and so can overflow.
    """
    if claim.rounding == "stochastic":
        if rounds or op.to_integer:
            raise HalfcheckError(
                "--rounding stochastic is for `audit` and `explain` of conversions from a float "
                f"to a narrow float; so leave out {op.name} with --op"
            )
        claim = replace(claim, rounding=None)
    if claim.rounding == "dynamic":  # Each mode is checked under a claim of its own.
        claim = replace(claim, rounding="nearest-even")
    if claim.overflow == "any":
        choices: tuple[OverflowClaim, ...] = ("default", "saturate")
        claims = (replace(claim, overflow=choice) for choice in choices)
        return [rules for each in claims for rules in behaviours(op, each, variants, nans, rounds)]
    usual = Rounding.TOWARD_ZERO if op.to_integer else Rounding.NEAREST_EVEN
    overflow, infinities = Overflow.BY_ROUNDING, [Infinity.KEEP]
    if rounds and claim.overflow == "saturate":
        overflow, infinities = Overflow.SATURATE, [Infinity.SATURATE, Infinity.KEEP]
    elif rounds and claim.overflow == "infinity":
        overflow = Overflow.INFINITE
    elif claim.overflow == "saturate" and is_narrow(op.result):
        # neg, abs, min and max may go through a saturating conversion.
        infinities.append(Infinity.SATURATE)
    if rounds and claim.infinity and claim.infinity != "any":
        infinities = [Infinity(claim.infinity)]
    flushes = [(False, Flush.NEVER)]
    if claim.subnormals == "flush":
        results = [Flush.ROUNDED, Flush.EXACT, Flush.UNBOUNDED] if rounds else [Flush.NEVER]
        flushes = list(product([True, False], results))
    return [
        rules.changed(
            rounding=Rounding(claim.rounding or usual),
            overflow=overflow,
            infinity=infinity,
            flush_inputs=flush[0],
            flush_results=flush[1],
            nan=nan,
            clamps_integers=op.to_integer and claim.integer_overflow == "saturate",
        )
        for nan, infinity, flush, rules in product(nans, infinities, flushes, variants)
    ]


def nan_rules(op: Op, claim: Claim) -> list[Nan]:
    """Return the NaN rules that the claim allows, with the hardware's own rule first."""
    if claim.nan not in ("arm", "cuda", "canonical"):
        return [Nan.X86]
    if claim.nan == "canonical" and op.result.name == "e5m2":
        return [Nan.CUDA, Nan.CANONICAL]  # RISC-V's NaN is 0x7f, and Arm's is 0x7e.
    return [Nan(claim.nan)]
