"""Setting up the fast check of 16-bit arithmetic (`screen.h`) for one claim and model."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfcheck._core.arrays import Words
from halfcheck._core.encoding import Flush, Nan, Overflow, Rounding
from halfcheck._core.formats import BF16, F16, F32, F64, FloatFormat, Format
from halfcheck._core.ops import Op
from halfcheck._operations.arithmetic.rules import RoundingRules as Rules
from halfcheck._operations.arithmetic.rules import conversion
from halfcheck._operations.floats.patch import END_KEY, INFINITY_KEY
from halfcheck._operations.floats.rules import Carry, NanBecomes, NanCarry, Reading, ZeroSign
from halfcheck._oracle.arrays import compute
from halfcheck._oracle.job import oracle_of

_F32_INFINITY = F32.max_finite + 1
_VIA_FLOAT32 = (24, -126)
# Below this, a product that was rounded to odd may give another float32 sum than the exact one.
_TINY_SUM = 4 * F32.min_normal
_HARDWARE = {F16: 1, BF16: 2}  # These numbers must match setup.h.


def screen_fields(op: Op, chain: Sequence[Rules], canonical: tuple[int, int]) -> dict[str, Any]:
    """Return the C Setup's fields, or none if the fast check can't replace the full model.

    `canonical` holds the NaNs that the code may give in place of any other, or zeros.
    """
    fmt, claim, model = op.source, chain[0], chain[-1]
    if not (isinstance(fmt, FloatFormat) and op.arity > 1 and fmt.bits == 16):
        return {}
    if fmt.infinity is None or fmt.fraction_bits > 10 or not -126 <= fmt.min_exponent < 0:
        return {}
    if fmt.max_exponent > F32.max_exponent:
        return {}
    nan_is_read_right = model.nan_becomes == NanBecomes.NAN and not model.top_is_finite
    patched_below, patched_from = _patched_ends(op, model)
    nan_is_read_right &= model.nan_carry == NanCarry.NONE
    nan_is_read_right &= all(patch.high <= INFINITY_KEY + 1 for patch in model.patches)

    outcome = _misrounding_step(chain, op.arity == 3)
    via_float32_at_most = (model.via_bits, model.via_min_exponent) in ((0, 0), _VIA_FLOAT32)
    rounds_plainly = not (model.kept_bits or model.guard_bits) and model.carry == Carry.RIGHT
    if outcome is None or not (rounds_plainly and via_float32_at_most):
        return {}
    min_normal, largest = _convert(
        op, fmt, F32, np.array([fmt.min_normal, fmt.max_finite]), Rounding.UP
    )
    limits = np.array([model.zero_below, model.infinite_from, model.nan_from], np.uint64)
    zero_below, *too_large = _convert(op, F64, F32, limits, Rounding.TOWARD_ZERO).tolist()
    huge = _huge_results(op, claim)
    huge_is_plain = (
        model.overflow in (Overflow.BY_ROUNDING, Overflow.SATURATE, Overflow.INFINITE)
        and not model.nan_from
        and (not model.infinite_from or too_large[0] <= largest + 1)
        and patched_from > _F32_INFINITY
        and patched_below < largest
        and huge == _huge_results(op, model)
    )
    huge_from = (fmt.max_exponent + 1 + F32.bias) << F32.fraction_bits
    tiny_is_plain = all(_treats_tiny_results_plainly(rules) for rules in chain)
    plain_from = (
        max(F32.min_normal if tiny_is_plain else int(min_normal), zero_below + 1, patched_below) + 1
    )
    if op.arity == 3 and model.via_bits:
        plain_from = max(plain_from, _TINY_SUM + 1)
    # float32's own subnormals are close enough for rounding to nearest, but for nothing else.
    if tiny_is_plain and len(chain) == 1 and claim.rounding == Rounding.NEAREST_EVEN:
        plain_from *= fmt.fraction_bits > 7 and fmt.min_exponent < -100
    return {
        "enabled": 1,
        "hardware": _HARDWARE.get(fmt, 0) * _is_ieee(chain),
        "dropped_bits": F32.fraction_bits - fmt.fraction_bits,
        "min_exponent": fmt.min_exponent + F32.bias,
        "infinity": fmt.infinity,
        "plain_from": plain_from,
        "plain_to": min([int(largest), patched_from, *(limit for limit in too_large if limit)]),
        "huge_from": huge_from if huge_is_plain else _F32_INFINITY + 1,
        "claim_above": _rounding_limits(op, claim),
        "model_above": _rounding_limits(op, model),
        "huge": huge,
        "model_is_exact": not model.via_bits,
        "nan_is_plain": nan_is_read_right and claim.nan != Nan.ARM,
        "nan_kept": fmt.mask * (claim.nan == Nan.X86),
        "nan_set": fmt.sign_bit - 1 if claim.nan == Nan.CUDA else fmt.infinity | fmt.quiet_bit,
        "canonical_nan": [code or 1 << 16 for code in canonical],
        "slot": outcome,
    }


def _patched_ends(op: Op, model: Rules) -> tuple[int, int]:
    """Return, as float32 patterns, the bounds of the band around 1 that no patch touches."""
    below = max((p.high for p in model.patches if p.low <= F64.one), default=0)
    start = min((p.low for p in model.patches if p.low > F64.one), default=END_KEY)
    ends = np.minimum(np.array([below, start], np.uint64), INFINITY_KEY)
    low, high = _convert(op, F64, F32, ends, Rounding.TOWARD_ZERO).tolist()
    return min(low + 1, _F32_INFINITY), high + (start > INFINITY_KEY)


def _is_ieee(chain: Sequence[Rules]) -> bool:
    """Return whether the claim is IEEE 754's default, and the model adds at most a float32 step."""
    claim, model = chain[0], chain[-1]
    twice = claim.changed(via_bits=_VIA_FLOAT32[0], via_min_exponent=_VIA_FLOAT32[1])
    return claim.departures() <= {"nan"} and (len(chain), model) in ((1, claim), (2, twice))


def _misrounding_step(chain: Sequence[Rules], is_fused: bool) -> int | None:
    """Return the index of the step that changes ordinary results, or None if several do."""
    steps = [
        step
        for step, (before, after) in enumerate(pairwise(chain))
        if before.rounding != after.rounding
        or (
            before.via_bits != after.via_bits
            and (is_fused or not after.rounding.startswith("nearest"))
        )
    ]
    return None if len(steps) > 1 else max(steps, default=0)


def _treats_tiny_results_plainly(rules: Rules) -> bool:
    return (
        rules.flush_results == Flush.NEVER
        and rules.subnormal_rounding == Rounding.SAME
        and not rules.underflow_wraps
        and rules.zero_sign in (ZeroSign.RIGHT, ZeroSign.INPUTS)
        and not (rules.subnormal_kept_bits or rules.subnormal_guard_bits)
    )


def _rounding_limits(op: Op, rules: Rules) -> list[int]:
    limit, c_rules = oracle_of(op).library.rounding_limit, oracle_of(op).c_rules(rules)
    return [limit(c_rules, sign, odd) >> 32 for sign in (0, 1) for odd in (0, 1)]


def _huge_results(op: Op, rules: Rules) -> list[int]:
    huge = np.array([[F64.max_finite, F64.sign_bit | F64.max_finite]], np.uint64)
    return list(compute(conversion(op.spec_class, F64, op.result), rules, huge)[0].tolist())


@lru_cache(maxsize=8)
def operand_values(op: Op, chain: tuple[Rules, ...]) -> NDArray[np.float32]:
    """Return every code as a float32, with NaN for those that the screen must leave alone."""
    fmt, codes = op.source, np.arange(1 << 16)
    assert isinstance(fmt, FloatFormat)
    bits = _convert(op, fmt, F32, codes).astype(np.uint32)
    if fmt in _HARDWARE and _is_ieee(chain):
        return bits.view(np.float32)
    model, magnitude = chain[-1], bits & (F32.sign_bit - 1)
    special = (magnitude < F32.min_normal) | (magnitude >= _F32_INFINITY)
    if chain[0].flush_inputs or model.flush_inputs or model.reading != Reading.RIGHT:
        special |= codes & (fmt.sign_bit - 1) < fmt.min_normal
    bits[special] = _F32_INFINITY | F32.quiet_bit
    return bits.view(np.float32)


def _convert(
    op: Op,
    source: Format,
    target: Format,
    codes: NDArray[Any],
    rounding: Rounding = Rounding.NEAREST_EVEN,
) -> Words:
    """Convert with the oracle of `op`. Importing that oracle here would be circular."""
    cases = codes.astype(np.uint64)[None]
    return compute(conversion(op.spec_class, source, target), Rules(rounding), cases)[0]
