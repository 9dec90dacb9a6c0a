"""The models of accumulators, their bound, and the search for them."""

import json
import random

import drawn_accumulators
import numpy as np
import pytest
from helpers import DATA

import halfcheck
from halfcheck._core.claim_values import parse_parameters
from halfcheck._core.claims import Claim
from halfcheck._operations.catalog import as_claimed, find
from halfcheck._operations.dot import native
from halfcheck._operations.dot.bound import Promise, allowed
from halfcheck._operations.dot.cases import Cases
from halfcheck._operations.dot.fit import Fit
from halfcheck._operations.dot.model import ROUNDINGS, Model, model_of
from halfcheck._operations.dot.native import ByBound, Machine, beyond, differ
from halfcheck._operations.dot.reference import result_of, value_of
from halfcheck._operations.dot.shape import Shape

pytestmark = pytest.mark.long

KINDS = [drawn_accumulators.tensor_core, drawn_accumulators.processor]
MEASURED = np.load(DATA / "h100-dot-products.npz")
HARDWARE = json.loads(MEASURED["about"].item())["results"]


def shape_of(op, length=64):
    return Shape.of(as_claimed(find(op), Claim(length=length)))


def fitted(cases, run, count):
    """As an audit does it: fit to the first rows, and again to those of the rest that it misses."""
    rows = cases.rows(0, count)
    got, first = run(rows), slice(cases.plain + cases.at_once)
    fit = Fit(cases, run, rows[first], got[first])
    for _ in range(4):
        if not (model := fit.model()):
            break
        missed = differ(cases.shape, got, Machine(model, cases.shape).results(rows), not model.nan)
        if not missed.any():
            return fit.parameters(model)
        fit.add(rows[missed][:64], got[missed][:64])
    return None


@pytest.mark.parametrize("kind", KINDS)
def test_drawn_accumulators_are_recovered(kind):
    """Two spellings can add alike, so the test is on the bits of cases with another seed."""
    recovered = 0
    for seed in range(20):
        shape, model = kind(random.Random(seed))
        run = Machine(model, shape).results
        if parameters := fitted(Cases(shape, Claim(), 0), run, 1 << 15):
            rows = Cases(shape, Claim(), 1).rows(0, 1 << 12)
            again = Machine(model_of(parameters, shape), shape).results(rows)
            recovered += not differ(shape, run(rows), again, True).any()
    assert recovered == 20


@pytest.mark.parametrize("seed", range(8))
def test_a_tensor_cores_parameters_are_recovered_by_name(seed):
    draw, shape = random.Random(seed), shape_of("f16_dot_f32")
    aligned = draw.randint(12, 28)
    drawn = {
        "block": str(draw.choice([4, 8, 16, 32])),
        "aligned-bits": str(aligned),
        "sum-bits": str(min(aligned + 1, 24)),
        "rounding": draw.choice(["toward-zero", "nearest-even"]),
        "c": draw.choice(["first", "last"]),
    }
    run = Machine(model_of(drawn, shape), shape).results
    assert drawn.items() <= fitted(Cases(shape, Claim(), 0), run, 1 << 15).items()


@pytest.mark.parametrize("kind", KINDS)
def test_c_and_python_simulate_alike_and_parameters_say_it_all(kind):
    for seed in range(40):
        shape, model = kind(random.Random(seed))
        rows = Cases(shape, Claim(), seed).rows(500, 40)
        got, spelled = Machine(model, shape).results(rows), model_of(model.parameters(shape), shape)
        expected = np.array([result_of(spelled, shape, row) for row in rows.tolist()], np.uint32)
        assert not differ(shape, got, expected, True).any(), seed


@pytest.mark.parametrize("accumulator", ["f32", "f16", "bf16", "f64"])
def test_no_order_and_no_rounding_is_accused(accumulator):
    for seed in range(24):
        draw = random.Random(seed)
        shape, drawn = drawn_accumulators.processor(draw)
        rounding, flushes = ROUNDINGS[seed % len(ROUNDINGS)], drawn.flushes
        rounding = ROUNDINGS[0] if accumulator == "f64" else rounding
        products = draw.choice(["exact", "rounded"])
        model = Model(
            drawn.order, products, accumulator=accumulator, rounding=rounding, flushes=flushes
        )
        claim = Claim(accumulator=accumulator, subnormals="flush" if flushes else None)
        rows = Cases(shape, claim, seed).rows(0, 1 << 13)
        got = Machine(model, shape).results(rows)
        assert not beyond(shape, Promise.of(claim), rows, got).any(), seed


@pytest.mark.parametrize(
    ("op", "bits"), [("f16_dot_f32", 22), ("bf16_dot_f32", 22), ("f16_dot_f16", 9)]
)
def test_a_sum_that_is_two_bits_short_is_accused_by_both_bounds(op, bits):
    shape = shape_of(op)
    promise, rows = Promise.of(Claim()), Cases(shape, Claim(), 0).rows(0, 1500)
    model = model_of({"sum-bits": str(bits), "rounding": "toward-zero"}, shape)
    got = Machine(model, shape).results(rows)
    outcomes = native.judge(shape, promise, rows, got)["outcome"]
    bounds = [allowed(shape, promise, row) for row in rows.tolist()]
    results = (value_of(shape.result, code) for code in got.tolist())
    wrong = [bool(b) and not b.holds(x) for b, x in zip(bounds, results, strict=True)]
    assert wrong == (outcomes > ByBound.FREE).tolist() and any(wrong)


def measured(name):
    about = HARDWARE[name]
    shape, places = shape_of(about["op"], about["length"]), MEASURED[f"{name}.cases"]
    cases = Cases(shape, Claim(), 0)
    return cases, np.vstack([cases.rows(int(i), 1) for i in places]), MEASURED[name]


@pytest.mark.parametrize("name", HARDWARE)
def test_the_models_give_an_h100s_bits(name):
    (cases, rows, got), about = measured(name), HARDWARE[name]
    machine = Machine(model_of(about["parameters"], cases.shape), cases.shape)
    assert machine.results(rows).tolist() == got.tolist()
    for row, code in zip(rows[-30:].tolist(), got[-30:].tolist(), strict=True):
        a, b, c = row[: about["length"]], row[about["length"] : -1], row[-1]
        assert halfcheck.expected(about["op"], a, b, c, parameters=about["parameters"]) == code


@pytest.mark.parametrize(
    ("name", "known", "passes"),
    [
        ("mma-f16_dot_f32", ["16", "25", "24"], True),
        ("mma-bf16_dot_f32", ["16", "25", "24"], True),
        ("mm-f16_dot_f32", ["16", "25", "24"], True),
        ("scaled-mm-32", ["32", "13", "14"], False),
        ("scaled-mm-128", ["32", "13", "14"], False),
    ],
)
def test_an_h100s_results_alone_tell_its_parameters(name, known, passes):
    cases, rows, got = measured(name)
    fit = Fit(cases, lambda rows: np.zeros(len(rows), np.uint32), rows, got)
    found = fit.parameters(fit.model())
    assert [found[key] for key in ("block", "aligned-bits", "sum-bits")] == known
    assert found["rounding"] == "toward-zero"
    assert beyond(cases.shape, Promise.of(Claim()), rows, got).any() != passes


@pytest.mark.parametrize(
    "text",
    [
        "block=16,aligned-bits=25,order=((c+0..1)+2)",
        " block = 16, aligned_bits=25, order=((c+0..1)+2),",
        "dot.h f16_dot_f32: Inferred: block 16, aligned-bits\n  25, order ((c+0..\n  1)+2).",
        '{"block": 16, "aligned-bits": "25", "order": "((c+0..1)+2)"}',
    ],
)
def test_parameters_are_read_as_people_paste_them(text):
    assert parse_parameters(text) == {"block": "16", "aligned-bits": "25", "order": "((c+0..1)+2)"}


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ("", "not NAME=VALUE"),
        ("block", "not NAME=VALUE"),
        ("{block: 3}", "Expecting property name"),
        ("block=0", "from 1 to 4096"),
        ("block=2,block=3", "twice"),
        ("lanes=2,chunk=2", "can't go together"),
        ("order=((0+1)+1)", "each of 0 to 1 and c once"),
        ("order=((0+1)+c", "each of 0 to 1 and c once"),
        ("nan=0x1", "no NaN"),
    ],
)
def test_bad_parameters_are_refused(parameters, words):
    with pytest.raises(halfcheck.HalfcheckError, match=words):
        halfcheck.expected("f16_dot_f32", [0, 0], [0, 0], 0, parameters=parameters)


def test_expected_is_the_exact_sum_rounded_once():
    big, one = 0x6C00, 0x3C00  # 4096 and 1
    operands = [big, one, one], [big, one, one], 0
    assert halfcheck.expected("f16_dot_f32", *operands) == 0x4B800001
    assert halfcheck.expected("f16_dot_f32", *operands, parameters="block=1") == 0x4B800000
    assert halfcheck.expected("f16_dot_f32", [big], [big], 0x3F800000, rounding="up") == 0x4B800001
    with pytest.raises(halfcheck.HalfcheckError, match="as bit patterns"):
        halfcheck.expected("f16_dot_f32", [one], [one, one], 0)
