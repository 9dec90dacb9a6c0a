"""The reference for blocks against gfloat and torchao, and the C oracle against the reference."""

import json
import os
import subprocess

import gfloat
import numpy as np
import pytest
from gfloat import formats
from internals import edge_cases, rules_of

import halfcheck
from halfcheck._core.claims import Claim
from halfcheck._core.formats import F32, FloatFormat
from halfcheck._core.random import random_words
from halfcheck._core.spec import spec_of
from halfcheck._operations.arithmetic.cases import nearest, reals
from halfcheck._operations.catalog import catalog, find
from halfcheck._operations.quantize.formats import BLOCKS, FORM_SHIFT, SOURCES, block_of
from halfcheck._oracle.arrays import compute, matches
from halfcheck._oracle.rulebook import rulebook

RULES = ["floor", "ceil", "rceil", "even"]
GFLOAT = {
    "mxfp8e4m3": formats.format_info_mxfp8_e4m3,
    "mxfp8e5m2": formats.format_info_mxfp8_e5m2,
    "mxfp6e3m2": formats.format_info_mxfp6_e3m2,
    "mxfp6e2m3": formats.format_info_mxfp6_e2m3,
    "mxfp4": formats.format_info_mxfp4_e2m1,
    "mxint8": formats.format_info_mxint8,
}


def hard_blocks(op, count):
    """Finite ones: the fullest, and some of all."""
    (blocks,) = spec_of(op).layout.place(edge_cases(op.element))[0].arrays
    blocks = blocks[(blocks % F32.sign_bit <= F32.max_finite).all(axis=1)]
    full = blocks[(blocks != 0).sum(axis=1) > 8]
    return np.vstack([each[:: len(each) // count | 1] for each in (full, blocks)])


def block(*values, size=32):
    return np.array([*values, *[0] * (size - len(values))], np.float32).view(np.uint32).tolist()


@pytest.mark.parametrize("name", GFLOAT)
def test_the_floor_rule_and_decoding_are_gfloats(name):
    for x in hard_blocks(find(f"f32_to_{name}"), 24):
        scale, codes = halfcheck.expected(f"f32_to_{name}", x, scale_rule="floor")
        theirs = gfloat.quantize_block(GFLOAT[name], reals(F32, x), gfloat.compute_scale_amax)
        assert list(gfloat.decode_block(GFLOAT[name], [scale, *codes])) == theirs.tolist()
        if decoded := halfcheck.expected(f"{name}_to_f32", scale, codes):
            assert reals(F32, np.array(decoded)).tolist() == theirs.tolist()


TORCHAO = """
import json, sys, torch
from torchao.prototype.mx_formats.mx_tensor import ScaleCalculationMode, to_mx
from torchao.prototype.mx_formats.nvfp4_tensor import nvfp4_quantize
types = {"mxfp8e4m3": torch.float8_e4m3fn, "mxfp8e5m2": torch.float8_e5m2, "mxfp6e3m2": "fp6_e3m2",
         "mxfp6e2m3": "fp6_e2m3", "mxfp4": torch.float4_e2m1fn_x2}
found = []
for name, rule, blocks in json.load(sys.stdin):
    x = torch.tensor(blocks).to(torch.int32).view(torch.float32)
    both = to_mx(x, types[name], 32, ScaleCalculationMode(rule)) if rule else nvfp4_quantize(x)
    scales, codes = (each.view(torch.uint8) for each in both)
    if "fp4" in name:
        codes = torch.stack([codes & 15, codes >> 4], -1).flatten(1)
    found.append(list(zip(scales.flatten().tolist(), codes.tolist())))
print(json.dumps(found))
"""


@pytest.mark.long
def test_every_rule_is_torchaos_where_that_is_sound():
    python = os.environ.get("HALFCHECK_TENSORS")
    if not python or subprocess.run([python, "-c", "import torchao"]).returncode:
        pytest.skip("HALFCHECK_TENSORS names no Python with torchao")
    asked = [(name, rule) for name in list(GFLOAT)[:5] for rule in RULES] + [("nvfp4", "")]
    asked = [
        (name, rule, hard_blocks(find(f"f32_to_{name}"), 150).tolist()) for name, rule in asked
    ]
    done = subprocess.run(
        [python, "-c", TORCHAO], input=json.dumps(asked), capture_output=True, text=True, check=True
    )
    for (name, rule, blocks), answers in zip(asked, json.loads(done.stdout), strict=True):
        compared = 0
        for x, (scale, codes) in zip(blocks, answers, strict=True):
            ours = halfcheck.expected(f"f32_to_{name}", x, scale_rule=rule or "even")
            amax = max(code % F32.sign_bit for code in x)
            # It misapplies the least scale, takes a rounded log2, and multiplies by a reciprocal.
            is_unsound = ours[0] <= (0 if rule else 8) or (
                rule == "rceil" and 0 < amax % 2**20 < 64
            )
            if not (is_unsound or (not rule and ours[0] % 8)):
                assert ours == (scale, codes), (name, rule, x)
                compared += 1
        assert compared > 10


@pytest.mark.parametrize(
    ("name", "amax", "scales"),
    [
        ("mxfp4", 4, [127, 127, 127, 127]),
        ("mxfp4", 6, [127, 128, 127, 127]),
        ("mxfp4", 6.0000005, [127, 128, 128, 127]),
        ("mxfp4", 7, [127, 128, 128, 128]),
        ("mxfp4", 7.9999995, [127, 128, 128, 128]),
        ("mxfp8e4m3", 448, [127, 128, 127, 127]),
        ("mxfp8e4m3", 495.99997, [127, 128, 128, 127]),
        ("mxfp8e4m3", 496, [127, 128, 128, 128]),
        ("mxfp8e4m3", 2**-120, [0, 0, 0, 0]),
        ("mxint8", 3.4e38, [254, 254, 254, 254]),
    ],
)
def test_where_each_rule_steps(name, amax, scales):
    found = [halfcheck.expected(f"f32_to_{name}", block(-amax), scale_rule=r)[0] for r in RULES]
    assert found == scales


def test_known_blocks():
    assert halfcheck.expected("f32_to_mxfp4", block(6, 0.75, -1.75, 3.5))[1][:4] == [7, 2, 12, 6]
    scale, codes = halfcheck.expected("f32_to_nvfp4", block(11.25, 2.34375, size=16))
    assert (scale, codes[:2]) == (0x3F, [7, 2])
    assert halfcheck.expected("f32_to_nvfp4", block(3, size=16), tensor_scale=0.5)[0] == 0x38
    assert halfcheck.expected("f32_to_mxfp4", block(np.nan, 1)) is None
    assert halfcheck.expected("mxint8_to_bf16", 128, [0x80, *[0] * 31])[0] == 0xC080
    assert halfcheck.expected("bf16_to_e4m3fn_scaled", 0x4040, 0x40000000) == 0x3C


@pytest.mark.parametrize("operands", [[[0] * 31], [0] * 32, [[2**32] * 32], [[0.5] * 32], []])
def test_expected_refuses_what_is_no_block(operands):
    with pytest.raises(halfcheck.HalfcheckError, match="32 of f32"):
        halfcheck.expected("f32_to_mxfp4", *operands)


def rivals(op, rules, cases, results):
    """The right results and some near them; for a quantizer, as decoded values too."""
    chance = random_words(3, 0, len(results))
    mask = rulebook(op).narrowed_format().mask
    near = results - (results & mask) + ((results + chance % 3 - 1) & mask)
    if op.result.bits < 64:
        return [results, near]
    moved = np.clip(near.view(np.int64) + 256 * ((chance >> 8) % 3 - 1).view(np.int64), 0, 0xFFFF)
    found, block_format = [results, near, moved.astype(np.uint64)], block_of(op)
    decoder = find(f"{block_format.name}_to_f32").element
    plain = rules_of(decoder)(tensor_scale=rules.tensor_scale)
    for form, (fmt, words) in enumerate(zip(SOURCES, found[::-1], strict=True), 1):
        pairs = np.stack([(words >> 8) & block_format.scale.mask, words & mask])
        values = nearest(fmt, reals(F32, compute(decoder, plain, pairs)[0]))
        found.append(values | form << FORM_SHIFT)
    return found


CLAIMS = [
    Claim(),
    Claim("up", "saturate", scale_rule="rceil", block_nan="propagate", tensor_scale=0.0123),
    Claim(subnormals="flush", scale_rule="even", tensor_scale=4),
]
OPS = [f"{SOURCES[i % 3].name}_to_{each.name}" for i, each in enumerate(BLOCKS)]
OPS += ["f32_to_mxint8", "bf16_to_nvfp4", "mxfp8e5m2_to_bf16", "nvfp4_to_f32", "mxint8_to_f16"]
OPS += ["bf16_to_e4m3fn_scaled", "f32_to_e5m2_scaled", "f16_to_e4m3fnuz_scaled"]


@pytest.mark.long
@pytest.mark.parametrize("name", OPS)
def test_the_oracle_allows_just_what_the_reference_does(name):
    op, allowed = find(name).element or find(name), []
    for claim in CLAIMS:
        rules, cases = rulebook(op, claim).behaviours()[-1], edge_cases(op, claim)
        cases = np.hstack([cases[:, :: cases.shape[1] // 500 | 1], cases[:, :40], cases[:, -90:]])
        results, defined = compute(op, rules, cases)
        calls = [op.in_call_order(case) for case in cases.T.tolist()]
        answers = [rulebook(op).answer(call, rules) for call in calls]
        assert [each.specified for each in answers] == defined.tolist()
        assert [each.bits for each in answers if each.specified] == results[defined].tolist()
        for got in rivals(op, rules, cases, results):
            allowed.append(matches(op, rules, cases, got))
            for call, word, fits in zip(calls, got.tolist(), allowed[-1].tolist(), strict=True):
                expected, fmt = rulebook(op).answer(call, rules, word), op.result
                are_nan = (
                    isinstance(fmt, FloatFormat) and fmt.is_nan(word) and fmt.is_nan(expected.bits)
                )
                assert fits == (not expected.specified or expected.bits == word or are_nan), (
                    call,
                    word,
                )
    assert 0.2 < np.mean(np.hstack(allowed)) < 0.95


def test_a_users_format_keeps_a_name_that_a_block_format_has_now():
    own = FloatFormat("mxfp4", 2, 1, 1, "none")
    assert catalog((own,))["f32_to_mxfp4"].result == own
