"""After the single results: run chosen inputs many times, and judge how often each rounds away."""

from typing import TYPE_CHECKING

import numpy as np

from halfcheck._core.arrays import Cases, Results
from halfcheck._core.ops import Op
from halfcheck._diagnosis.evidence import Evidence, Incident
from halfcheck._operations.arithmetic.cases import reals
from halfcheck._operations.floats.read_off import where
from halfcheck._operations.stochastic import distribution
from halfcheck._operations.stochastic.cases import one_in_each_binade, probes
from halfcheck._operations.stochastic.causes import BIASED, NOT_A_NEIGHBOUR, NOT_RANDOM
from halfcheck._operations.stochastic.distribution import Count
from halfcheck._operations.stochastic.rules import StochasticRules
from halfcheck._oracle import matches
from halfcheck._runner.guard import STOPPED

if TYPE_CHECKING:
    from halfcheck._runner.check import Check

_CALLS = {"quick": 1 << 22, "standard": 1 << 24, "full": 1 << 26, "exhaustive": 1 << 26}
_FEWEST_INPUTS, _MOST_INPUTS = 48, 1024
_AT_ONCE = 1 << 20


def judge(check: "Check") -> None:
    op, evidence, rules = check.op, check.evidence, check.job.chain[-1]
    assert isinstance(rules, StochasticRules)
    if op.family.is_random(op):  # Then no input was tried in every way.
        evidence.coverage += ", with the code's own random draws"
        evidence.exhaustive = False
    if check.settings.shard[0] != 1 or check.guard.stopped or evidence.against:
        return
    counts = _counts(check, rules)
    if not counts:
        evidence.warnings.append(
            "How often it rounds each way was not tested: no input had a choice."
        )
        return
    evidence.biases = {op.source.hex(each.input): round(each.bias, 7) for each in counts}
    evidence.bias_noise = 0.0 if counts[0].is_exact else distribution.NOISE
    biased = [each for each in counts if distribution.is_biased(each, rules)]
    evidence.as_claimed = [] if biased else ["rounds stochastically"]
    if biased:
        evidence.incidents.append(_incident(op, counts, biased))
        evidence.as_claimed = [] if check.job.chain[1:] else ["gives a neighbour"]
        evidence.passes_with = None
    _state_the_test(evidence, rules, counts, not biased)


def _counts(check: "Check", rules: StochasticRules) -> list[Count]:
    op, seed, draws = check.op, check.settings.seed, distribution.draws_of(rules)
    most = _CALLS[check.settings.depth_for(check.backend)] // (8 if check.is_slow else 1) // draws
    most = min(max(most, _FEWEST_INPUTS), _MOST_INPUTS)
    binades = one_in_each_binade(op)
    binades = binades[:: len(binades) * draws // _CALLS["full"] + 1]
    chosen = probes(op, rules.random_bits, seed, most)
    codes, most = (
        np.concatenate([binades, chosen, check.edge_cases.cases[0, ::61]]),
        most + len(binades),
    )
    if (claimed := op.family.is_claimed(op, check.claim, codes[None])) is not None:
        codes = codes[claimed]
    inputs = []
    for code in dict.fromkeys(codes.tolist()):
        if distribution.has_a_choice(op, code, rules):
            inputs.append(code)
        if len(inputs) == most:
            break
    guard = check.guard_for(check.recipe)
    strays: list[tuple[int, tuple[int, ...], int]] = []  # a count, a case and its result

    def run(cases: Cases) -> Results:
        outputs = guard.evaluate(cases)
        odd = np.flatnonzero(outputs.ran & ~matches(op, check.job.chain[-1], cases, outputs.got))
        strays.extend((len(odd), tuple(cases[:, i].tolist()), int(outputs.got[i])) for i in odd[:1])
        return np.where(outputs.ran, outputs.got, op.result.mask)

    step = max(_AT_ONCE // draws, 1)
    batches = (inputs[i : i + step] for i in range(0, len(inputs), step))
    counts = [each for some in batches for each in distribution.count(op, rules, some, run, seed)]
    check.evidence.incidents += guard.incidents.values()
    if guard.stopped:
        check.cut_short = STOPPED
    if strays:  # for draws so rare that the single results missed them
        detail, total = "gives neither neighbour for a few draws", sum(each[0] for each in strays)
        found = Incident(NOT_A_NEIGHBOUR.name, strays[0][1], detail, total, strays[0][2])
        check.evidence.incidents.append(found)
    return counts


def frequency(seen: Count) -> str:
    tried = f"all {seen.tried:,} values of r" if seen.is_exact else f"{seen.tried:,} draws"
    return (
        f"away from zero on {seen.away:,} of {tried}, where "
        f"{float(seen.share * seen.tried):,.10g} are due"
    )


def _incident(op: Op, counts: list[Count], biased: list[Count]) -> Incident:
    worst = max(biased, key=lambda each: abs(each.bias))
    x = reals(op.source, np.array([worst.input], np.uint64))[0]
    detail = f"rounds {x:.9g} {frequency(worst)}"
    is_fixed = all(each.away in (0, each.tried) for each in counts)
    if not is_fixed and len(biased) > 1:
        inputs = np.array([each.input for each in biased], np.uint64)
        detail += f"; {len(biased)} of {len(counts)} inputs are biased: {where(op, inputs)}"
    case = (worst.input, 0)[: op.arity]
    cause, got = NOT_RANDOM if is_fixed else BIASED, worst.outer if worst.bias > 0 else worst.inner
    return Incident(cause.name, case, detail, len(biased), got, is_of_many=True)


def _state_the_test(
    evidence: Evidence, rules: StochasticRules, counts: list[Count], is_fair: bool
) -> None:
    bits, inputs = rules.random_bits, f"{len(counts)} inputs"
    if counts[0].is_exact:
        largest = max(abs(each.bias) for each in counts)
        evidence.notes.append(
            f"For {inputs}, every r was tried, so any bias would show. With {bits} random bits, "
            f"one below 2^-{bits} units is allowed; the largest was {largest:.3g}."
        )
        evidence.parameters = {"largest-bias": f"{largest:.3g}"}
        if is_fair and (cut := distribution.cut_seen(counts)):
            evidence.parameters["dropped-bits"] = cut
        return
    visible = f"{distribution.visible_bias(rules) + 5e-4:.3f}"
    evidence.parameters = {"visible-bias": visible}
    evidence.notes.append(
        f"For {inputs}, {distribution.DRAWS:,} draws each were counted. That would show a bias of "
        f"{visible} units, and fails a right rounder less than once in 10^9 runs. The bias of "
        f"{bits or distribution.HIDDEN_BITS} random bits is allowed."
    )
