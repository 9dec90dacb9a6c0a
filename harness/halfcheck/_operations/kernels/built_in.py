"""The kernels that halfcheck knows. Each is a formula, as --kernel takes it."""

from halfcheck._core.ops import Op
from halfcheck._operations.kernels.formula import Kernel, parse

_HEADS = "q[batch,heads,m,d], k[batch,heads,n,d], v[batch,heads,n,d]"
_DEFINITIONS = (
    "sum(x[m,n])=sum(x)",
    "mean(x[m,n])=mean(x)",
    "logsumexp(x[m,n])=max(x) + log(sum(exp(x - max(x))))",
    "softmax(x[m,n])=softmax(x)",
    "log_softmax(x[m,n])=x - max(x) - log(sum(exp(x - max(x))))",
    "rms_norm(x[m,n], w[n])=x * rsqrt(mean(x**2) + eps) * w",
    "layer_norm(x[m,n], w[n], b[n])=(x - mean(x)) * rsqrt(mean((x - mean(x))**2) + eps) * w + b",
    "matmul(a[m,k], b[k,n])=a @ b",
    f"attention({_HEADS})=softmax(q @ k.T / sqrt(d)) @ v",
    f"causal_attention({_HEADS})=softmax(causal(q @ k.T / sqrt(d))) @ v",
)
BUILT_IN = {definition.partition("(")[0]: definition for definition in _DEFINITIONS}
# Every command lists the operations, and parsing all the formulas for that would slow it down.
_ROWS, _OF_HEADS = ("m", "n"), ("batch", "heads", "m", "d")
RESULT_AXES = dict.fromkeys(BUILT_IN, _ROWS) | {
    "sum": ("m",),
    "mean": ("m",),
    "logsumexp": ("m",),
    "attention": _OF_HEADS,
    "causal_attention": _OF_HEADS,
}
# A binding may leave out these operands of a norm, which then have these values.
NEUTRAL = {"rms_norm": {"w": 1.0}, "layer_norm": {"w": 1.0, "b": 0.0}}


def kernel_of(op: Op) -> Kernel:
    return parse(op.formula or BUILT_IN[op.kind])
