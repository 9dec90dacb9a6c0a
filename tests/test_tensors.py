"""Python functions of arrays and tensors.

torch and JAX are tried where they are installed, or in the Python that HALFCHECK_TENSORS names.
"""

import os
import sys
from importlib.util import find_spec

import pytest
from helpers import causes, result
from helpers import halfcheck as command

import halfcheck

pytestmark = pytest.mark.long

FP8 = ["e5m2", "e4m3fn", "e5m2fnuz", "e4m3fnuz"]
SOURCE = """
import ml_dtypes
import numpy as np

def bits(x): return x.astype(ml_dtypes.bfloat16).view("u2")
def wider(x): return x.astype(ml_dtypes.bfloat16).astype("f8")
def unrounded(x): return x
def into(x, y): y[:] = bits(x)
def into_even(x, y): y[: len(x) // 2 * 2] = bits(x)[: len(x) // 2 * 2]
def needs_one(x): return bits(x + 0 * len(str(x.max())) if not len(x) else x)
def numbers(x): return x.astype("f4").astype(ml_dtypes.float8_e5m2)
def last_is_cut(x):
    y = bits(x)
    y[len(x) // 4 * 4 :] &= 0xFFFE
    return y

class Packed:
    def __init__(self, x): self._array = bits(x)
    def __dlpack__(self, **how): return self._array.__dlpack__(**how)
    def __dlpack_device__(self): return self._array.__dlpack_device__()
"""


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    path = tmp_path_factory.mktemp("tensors") / "casts.py"
    path.write_text(SOURCE)

    def run(code, op="f32_to_bf16", **options):
        return result(halfcheck.audit(path, bind={op: code}, depth="quick", jobs=1, **options), op)

    return run


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("wider", {}),
        ("Packed", {}),
        ("into", {"array": True}),
        ("lambda t: t.astype(ml_dtypes.bfloat16)", {"tensors": "numpy"}),
        ("x.astype(ml_dtypes.bfloat16)", {"python": sys.executable}),
    ],
)
def test_right_functions_pass(audit, code, options):
    assert audit(code, **options).status == "pass"


@pytest.mark.parametrize(
    ("code", "options", "cause"),
    [
        ("last_is_cut", {}, "position-dependent"),
        ("last_is_cut", {"python": sys.executable}, "position-dependent"),
        ("into_even", {"array": True}, "result-not-written"),
        ("needs_one", {}, "crash"),
        ("bits(x if x.any() else abs(x))", {}, "lanes-mixed"),
    ],
)
def test_faults_are_found(audit, code, options, cause):
    assert causes(audit(code, **options)) == {cause}


def test_a_wider_result_is_never_rounded_for_the_function(audit):
    assert "has not rounded" in audit("unrounded").reason
    assert causes(audit("np.where(abs(x) == 3, 3.0001, wider(x))")) == {"not-a-value"}


def test_a_function_that_took_bits_for_numbers_is_told_so(audit):
    found = audit("numbers", "bf16_to_e5m2")
    assert found.status == "error"
    assert "--tensors" in found.reason
    assert audit("numbers", "bf16_to_e5m2", tensors="numpy").status == "pass"


def test_a_missing_python_is_named():
    done = command("audit", "numpy", "--bind", "f32_to_f16=float16", "--python", "/no/python")
    assert done.returncode == 2
    assert "/no/python" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("library", "tensors", "cast"),
    [
        ("ml_dtypes", "numpy", "lambda t: t.astype(ml_dtypes.float8_{})"),
        ("torch", "torch", "lambda t: t.to(torch.float8_{})"),
        ("jax", "jax", "lambda t: t.astype(jnp.float8_{})"),
    ],
)
def test_a_librarys_casts_to_fp8(library, tensors, cast):
    python = None if find_spec(library) else os.environ.get("HALFCHECK_TENSORS")
    if not (python or find_spec(library)):
        pytest.skip(f"{library} is not installed, and HALFCHECK_TENSORS is not set")
    bind = {f"bf16_to_{fmt}": cast.format(fmt) for fmt in FP8}
    report = halfcheck.audit(library, bind=bind, tensors=tensors, python=python, jobs=1)
    for found in report.results:
        assert (found.checked, found.exhaustive) == (65536, True)
        # Some releases of torch saturate e4m3fn.
        assert found.status == "pass" or "saturate" in found.passes_with
    assert len(report.results) == 4
