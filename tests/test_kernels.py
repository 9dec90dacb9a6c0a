"""Auditing kernels."""

import shlex

import pytest
from helpers import DATA
from helpers import halfcheck as command

import halfcheck

long = pytest.mark.long


def report_of(op, code, **options):
    options = {"depth": "quick", "jobs": 1, **options}
    if op.startswith("C "):
        return halfcheck.audit(DATA / "kernels.h", bind={op[2:]: code}, cflags="-lm", **options)
    return halfcheck.audit(DATA / "kernels.py", bind={op: code}, tensors="numpy", **options)


def audit(op, code, **options):
    return report_of(op, code, **options).results[0]


def causes(result):
    return [each.cause for each in result.violations]


RIGHT = [
    ("f16_softmax", "softmax"),
    ("f32_softmax", "softmax_with_exp2"),
    ("bf16_softmax", "online_softmax"),
    ("C f32_softmax", "softmax(x, y, m, n)"),
    ("f16_log_softmax", "log_softmax"),
    ("f32_logsumexp", "logsumexp"),
    ("f16_sum", "kahan_sum"),
    ("f32_sum", "in_lanes(x, F, 1)"),
    ("f32_mean", "in_lanes(x / F(x.shape[1]), F)"),
    ("bf16_rms_norm", "rms_norm"),
    ("f16_layer_norm", "layer_norm"),
    ("f16_layer_norm", "folded_layer_norm"),
    ("C f32_layer_norm", "welford_norm(x, w, b, y, n)"),
    ("f16_matmul", "matmul(a, b, block=512)"),
    ("e4m3fn_matmul_f32", "matmul(a, b, to=F)"),
    ("C f32_matmul", "matmul(a, b, y, m, k, k, n)"),
    ("C i8_matmul_i32", "matmul_i8(a, b, y, m, k, k, n)"),
    ("f16_attention", "flash_attention"),
    ("f32_attention", "flash_attention"),
    ("bf16_causal_attention", "attention(q, k, v, shift=0)"),
]
FAULTY = {
    "maximum-not-subtracted": [
        ("f16_softmax", "softmax(x, top=lambda v: 0)"),
        ("bf16_softmax", "softmax(x, top=lambda v: np.maximum(row_max(v), 0))"),
        ("f32_logsumexp", "logsumexp(x, top=lambda v: 0)"),
        ("f16_attention", "attention(q, k, v, top=lambda s: 0)"),
    ],
    "masked-start-is-nan": [("f16_softmax", "online_softmax(x, guards=False)")],
    "narrow-accumulator": [
        ("f16_sum", "in_lanes(x, x.dtype).astype(x.dtype)"),
        ("bf16_softmax", "softmax(x, add=lambda e: in_lanes(e, x.dtype))"),
        ("bf16_matmul", "matmul(a, b, block=16, sums=a.dtype)"),
        ("C i8_matmul_i32", "matmul_i8_in_16_bits(a, b, y, m, k, k, n)"),
    ],
    "narrow-intermediate": [
        ("bf16_softmax", "softmax(x, dtype=x.dtype, add=lambda e: total(e.astype(F)))"),
        ("bf16_layer_norm", "layer_norm(x, w, b, mean_type=x.dtype)"),
        ("bf16_attention", "attention(q, k, v, scores=q.dtype)"),
    ],
    "intermediate-overflows": [
        ("f16_rms_norm", "rms_norm(x, w, squares=x.dtype)"),
        ("f16_mean", "total(x.astype(F)).astype(x.dtype) / x.dtype.type(x.shape[1])"),
    ],
    "lost-tail": [
        ("f16_sum", "total(whole(x.astype(F), 8)).astype(x.dtype)"),
        ("bf16_sum", "total(x.astype(F)[:, :65536]).astype(x.dtype)"),
        ("f16_softmax", "softmax(x, add=lambda e: total(e[:, :1024]))"),
        ("f16_matmul", "matmul(whole(a, 32), whole(b.T, 32).T)"),
        ("C f32_matmul", "matmul(a, b, y, m, k - (k > 4096), k, n)"),
    ],
    "result-not-written": [("C f32_matmul", "matmul(a, b, y, m / 4 * 4, k, k, n)")],
    "padding-counted": [
        ("f16_softmax", "softmax(x, pad=32)"),
        ("f16_rms_norm", "rms_norm(x, w, count=padded(x, 128).shape[1])"),
        (
            "f16_layer_norm",
            "layer_norm(x, w, b, lambda v, mean: total((padded(v, 16) - mean)**2) / v.shape[1])",
        ),
        ("bf16_attention", "attention(q, k, v, pad=64)"),
    ],
    "variance-cancels": [
        (op, "layer_norm(x, w, b, lambda v, mean: total(v * v) / v.shape[1] - mean * mean)")
        for op in ("f16_layer_norm", "bf16_layer_norm")
    ],
    "misplaced-eps": [
        ("f16_rms_norm", "rms_norm(x, w, lambda mean: 1 / (np.sqrt(mean) + F(1e-5)))"),
        ("f32_layer_norm", "layer_norm(x, w, b, root=np.sqrt)"),
    ],
    "wrong-mask": [
        ("f16_causal_attention", "attention(q, k, v, shift=1)"),
        ("f16_causal_attention", "attention(q, k, v, shift=-1)"),
        ("f32_causal_attention", "attention(q, k, v, shift=0, mask=-1e4)"),
    ],
    "wrong-scale": [
        ("f16_attention", "attention(q, k, v, scale=1 / q.shape[-1])"),
        ("bf16_attention", "attention(q, k, v, scale=0.125)"),
        ("f16_layer_norm", "layer_norm(x, w, b, lambda v, _: v.var(-1, ddof=1, keepdims=True))"),
        ("f16_softmax", "softmax(x, exp=np.exp2)"),
    ],
    "tf32-operands": [("f32_matmul", "matmul(a, b, prepare=tf32)")],
    "unexplained": [("f16_softmax", "online_softmax(x, rescales=False)")],
    "writes-out-of-bounds": [("C f32_softmax", "softmax_that_writes_on(x, y, m, n)")],
    "reads-out-of-bounds": [("C f32_softmax", "softmax_that_reads_on(x, y, m, n)")],
    "writes-to-operand": [("f16_softmax", "(softmax(x), x.fill(0))[0]")],
}


@long
@pytest.mark.parametrize(("op", "code"), RIGHT)
def test_right_kernels_pass(op, code):
    result = audit(op, code)
    assert (result.status, result.warnings, result.complete) == ("pass", [], True), result
    assert result.checked > 10_000
    assert op.endswith("i32") or 0 < result.bound_used <= 1


@long
@pytest.mark.parametrize(
    ("cause", "op", "code"), [(cause, *each) for cause, own in FAULTY.items() for each in own]
)
def test_a_planted_fault_is_named_and_its_command_shows_it(cause, op, code):
    result = audit(op, code)
    assert causes(result) == [cause], [(x.cause, x.detail, x.witness.text) for x in result.findings]
    assert command(*shlex.split(result.findings[0].reproducer)[1:]).returncode == 1
