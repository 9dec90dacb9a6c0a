"""What is read straight off a quantizer's results: its rule, its unusual blocks, its staircase."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from halfcheck._core.arrays import Cases, Results, Words
from halfcheck._core.claims import FixedRounding
from halfcheck._core.encoding import Flush
from halfcheck._core.numbers import decode
from halfcheck._core.ops import Op
from halfcheck._core.spec import Diagnosis, Spec
from halfcheck._operations.arithmetic.causes.modes import MODES
from halfcheck._operations.floats.spec import FloatSpec, changes_any
from halfcheck._operations.quantize.blocks.cases import source_of, tensor_scale, unusual_maxima
from halfcheck._operations.quantize.blocks.causes import NVFP4_RULES, rule_phrase, significand
from halfcheck._operations.quantize.blocks.reference import value_in
from halfcheck._operations.quantize.blocks.rules import BlockRules, ScaleRule
from halfcheck._operations.quantize.blocks.staircase import UNKNOWN, Numbers, scales_of, scales_used
from halfcheck._operations.quantize.blocks.words import brief
from halfcheck._operations.quantize.formats import block_of, format_in
from halfcheck._operations.quantize.scaling import division_seen
from halfcheck._oracle.arrays import matches
from halfcheck._oracle.model import MIN_SHARE, Model

_WIDE_WINDOW = 1 << 17  # Steps that are off by this many float32 units follow no rule.


def observe(
    spec: FloatSpec[Any], diagnosis: Diagnosis, fitted: Model, cases: Cases, got: Results
) -> None:
    op, claim, steps = spec.op, spec.claim, fitted.steps
    claimed, model = fitted.job.chain[0], fitted.job.chain[-1]
    assert isinstance(claimed, BlockRules) and isinstance(model, BlockRules)
    is_mx, (maxima, used) = block_of(op).is_mx, scales_used(op, model, cases, got)
    parameters = _rule_seen(op, model, maxima, used, cases, got)
    if not is_mx:
        parameters |= division_seen(op, model, cases, got)
    diagnosis.held_to = replace(claim, scale_rule=claimed.scale_rule.value)
    diagnosis.fields |= {
        "parameters": parameters,
        "samples": _unusual_blocks(spec, claimed, cases, got),
        "curve": [(op.source.hex(x), *scales) for x, *scales in _curve(op, claimed, maxima, used)],
    }
    if "scale-rule" in parameters and not changes_any(steps, "scale_rule"):
        diagnosis.as_claimed.append(rule_phrase(op, claimed.scale_rule))
    if not changes_any(steps, "rounding"):
        diagnosis.as_claimed.append(MODES[claimed.rounding].phrase)
    if not is_mx and claim.scale_rule in ("floor", "ceil"):
        words = f"--scale-rule {claim.scale_rule} is for MX formats, so it was held to any."
        diagnosis.warnings.append(words)
    if not is_mx and not claim.tensor_scale and matches(op, claimed, cases, got).mean() < 0.5:
        diagnosis.warnings.append("If the code has a tensor scale, give it with --tensor-scale.")
    if steps and model.rounding in get_args(FixedRounding):
        changes: dict[str, Any] = {}
        if model.scale_rule != claimed.scale_rule:
            changes["scale_rule"] = model.scale_rule.value
        if model.rounding != claimed.rounding:
            changes["rounding"] = model.rounding.value
        if model.flush_inputs or model.flush_results != Flush.NEVER:
            changes["subnormals"] = "flush"
        nearest = replace(claim, **changes)
        if spec.would_pass(nearest, cases, got):
            diagnosis.passes_with = nearest


def _rule_seen(
    op: Op, model: BlockRules, maxima: Words, used: Numbers, cases: Cases, got: Results
) -> dict[str, str]:
    def share(rules: BlockRules) -> float:
        scales = scales_of(op, rules, maxima)
        fits = (used >= scales.low) & (used <= scales.high)
        return float(fits[is_told].mean()) if is_told.any() else 0

    def support(rules: BlockRules) -> float:
        """Return the share that fits. Decoded values may fit several scales, so count cases."""
        return (
            float(matches(op, rules, cases, got).mean()) if format_in(int(got[0])) else share(rules)
        )

    is_told = ~scales_of(op, model, maxima).is_tiny
    if share(model) < MIN_SHARE or max(model.early, model.late) >= _WIDE_WINDOW:
        return {}
    if model.threshold:
        return {"scale-threshold": significand(model.threshold)}
    rules = list(ScaleRule if block_of(op).is_mx else NVFP4_RULES)
    rivals = (model.changed(scale_rule=rule) for rule in rules if rule != model.scale_rule)
    if (
        model.scale_offset
        or model.scale_rule not in rules
        or max(map(support, rivals)) >= support(model)
    ):
        return {}
    return {"scale-rule": model.scale_rule.value}


def _unusual_blocks(
    spec: Spec, rules: BlockRules, cases: Cases, got: Results
) -> list[dict[str, str]]:
    op, source, samples = spec.op, source_of(spec.op), []
    for kind, amax in unusual_maxima(op, tensor_scale(op, spec.claim)).items():
        elements = [amax, source.one] if amax > source.max_finite else [amax]
        words = [got[(cases[0] == amax) & (cases[1] == x)].tolist() for x in elements]
        if all(words):
            values = ", ".join(brief(value_in(block_of(op), rules, word[0])) for word in words)
            scale = "" if format_in(words[0][0]) else f" (scale 0x{words[0][0] >> 8:02x})"
            inputs = ", ".join(brief(decode(source, x)) for x in elements)
            samples.append({"kind": kind, "input": inputs, "got": values + scale})
    return samples


def _curve(
    op: Op, claim: BlockRules, maxima: Words, used: Numbers
) -> list[tuple[int, float, float]]:
    """Return both ends of each stretch where neither the code's scale nor the rule's changes."""
    scales = scales_of(op, claim, maxima)
    is_known = (used != UNKNOWN) & (maxima > 0)
    expected = np.where((used >= scales.low) & (used <= scales.high), used, scales.expected)
    maxima, used, expected = maxima[is_known], used[is_known], expected[is_known]
    changes = np.flatnonzero((np.diff(used) != 0) | (np.diff(expected) != 0))
    ends = np.unique(np.r_[0, changes, changes + 1, len(maxima) - 1])[: len(maxima)]
    ends = ends[:: len(ends) // 2048 + 1]
    return list(
        zip(maxima[ends].tolist(), used[ends].tolist(), expected[ends].tolist(), strict=True)
    )
