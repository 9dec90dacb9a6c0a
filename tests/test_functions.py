"""Auditing functions and exact operations."""

import json
import os
import shlex
import subprocess

import pytest
from helpers import DATA, ROOT, causes, finding, result, run_here
from helpers import halfcheck as command

import halfcheck
from halfcheck import HalfcheckError

pytestmark = pytest.mark.long

PLANTED, EXAMPLE = DATA / "functions.py", ROOT / "examples" / "c" / "functions.h"
MISH = "mish=x*tanh(log1p(exp(x)))"


def audit(op, code, **options):
    return halfcheck.audit(PLANTED, bind={op: code}, jobs=1, **options).results[0]


def test_the_example_has_its_two_faults_and_no_other():
    # The functions are listed together, from exp up to the dot products.
    listed = run_here("list", "operations").stdout.split()
    ops = listed[listed.index("f16_exp") : listed.index("f16_dot_f32")]
    bind = {op: f"narrow(my_{op.removeprefix('f16_')}(widen(x)))" for op in ops}
    report = halfcheck.audit(EXAMPLE, bind=bind)
    assert {r.op: causes(r) for r in report.results if r.status != "pass"} == {
        "f16_tanh": {"spurious-nan"},
        "f16_softplus": {"spurious-infinity"},
    }
    assert all(r.exhaustive and r.checked == 65536 and r.max_ulp < 0.51 for r in report.results)


def test_one_input_three_units_off():
    code = "exp(x) + (x == 0x3c00) * np.uint16(3)"
    found = audit("f16_exp", code)
    assert (found.wrong, found.misrounded, causes(found)) == (1, 1, {"inaccurate"})
    assert (round(found.max_ulp, 2), found.max_ulp_at) == (3.24, "0x3c00")
    assert (found.oddities["monotony-breaks"], found.passes_with) == (1, "--ulp 3.24")
    for bound, status in [({"ulp": 3.24}, "pass"), ({"ulp": 3.23}, "fail")]:
        assert audit("f16_exp", code, **bound).status == status
    assert audit("f16_exp", code, abs_error=0.0064).status == "pass"
    shown = command(*shlex.split(found.violations[0].reproducer)[1:]).stdout
    assert "WRONG; off by 3.2397 units" in " ".join(shown.split())


@pytest.mark.parametrize(
    ("op", "code", "cause", "claim"),
    [
        ("f16_tanh", "tanh_overflows", "spurious-nan", None),
        ("f16_exp", "flushed(exp(x))", "flushes-subnormal-results", {"subnormals": "flush"}),
        (
            "f16_log",
            "half(np.log(wide(flushed(x))))",
            "flushes-subnormal-inputs",
            {"subnormals": "flush"},
        ),
        (
            "f16_exp",
            "half(np.minimum(np.exp(wide(x)), 65504))",
            "saturates",
            {"overflow": "saturate"},
        ),
        ("f16_sin", "half(np.sin(wide(x)) + 0.0)", "zero-sign-lost", None),
        ("f16_log", "half(np.log(np.abs(wide(x))))", "wrong-special-value", None),
        (
            "f16_tanh",
            "half(np.tanh(wide(x))) ^ (x == 0x4000) * np.uint16(0x8000)",
            "wrong-sign",
            None,
        ),
        ("f16_floor", "half(np.trunc(wide(x)))", "rounds-toward-zero", None),
        ("f16_round", "half(np.rint(wide(x)))", "rounds-to-nearest", None),
        ("f16_ceil", "half(np.ceil(wide(x)) + 0.0)", "zero-sign-lost", None),
        ("f16_fmod", "half(wide(a) % wide(b))", "other-remainder", None),
        ("f16_signbit", "wide(x) < 0", "sign-bit-unread", None),
        ("f16_isnormal", "np.isfinite(wide(x)) & (wide(x) != 0)", "misclassifies", None),
        (
            "f16_ldexp",
            "flushed(half(np.ldexp(wide(x), n)))",
            "flushes-subnormal-results",
            {"subnormals": "flush"},
        ),
    ],
)
def test_planted_faults_are_named(op, code, cause, claim):
    assert causes(audit(op, code, depth="quick")) == {cause}
    assert not claim or audit(op, code, depth="quick", **claim).status == "pass"


def test_a_step_that_ignores_the_sign():
    found = audit("f16_nextUp", "np.where(x & 0x7fff >= 0x7c00, x, x + 1)")
    assert causes(found) == {"steps-wrong-way", "stays-at-infinity"}
    assert halfcheck.expected("f16_nextUp", 0xBC00) == 0xBBFF


def test_a_formula_is_audited_explained_and_written_as_vectors(tmp_path):
    code = "half(wide(x) * np.tanh(np.logaddexp(0, wide(x))))"
    found = audit("f16_mish", code, function=MISH, ulp=0.5)
    assert (found.status, found.misrounded) == ("pass", 0)
    assert finding(found, "no-defined-result").witness.inputs == ["0xfc00"]
    assert halfcheck.expected("f16_mish", 0x3C00, function=MISH) == 0x3AEC
    assert "0x3aec" in command("explain", "f16_mish", "1", "--function", MISH).stdout
    for layout in ("text", "json", "npz"):
        words = ["--function", "cap=min(x, 6) / 3", "--op", "e5m2_cap", "--as", layout]
        assert not command("vectors", "generate", tmp_path, *words).returncode
    assert "no violation in 3 results" in command("vectors", "verify", tmp_path).stdout
    text = tmp_path / "e5m2_cap.txt"
    text.write_text(text.read_text().replace("\n42 3c", "\n42 3f"))
    assert "inaccurate" in command("vectors", "verify", text).stdout


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("f=__import__('os').getpid()", "no meaning"),
        ("f=x.real", "can't read"),
        ("f=open(x)", "can't read"),
        ("f=x^2", r"x\*\*2"),
        ("f=2x", "no formula"),
        ("f=y", "can't read 'y'"),
        ("f=1e999999", "can't read"),
        ("x*x", "NAME=EXPR"),
        ("add=x", "taken"),
        ("f=" + "-" * 500 + "x", "400 characters"),
        (["f=x", "f=2*x"], "twice"),
    ],
)
def test_a_bad_formula_is_refused(formula, words):
    with pytest.raises(HalfcheckError, match=words):
        halfcheck.expected("f16_f", 0, function=formula)


def test_a_formula_that_no_precision_decides_gives_no_verdict():
    found = audit("e5m2_f", "x", function="f=(1 - tanh(x)) * exp(2*x)")
    assert found.status == "error"
    assert "--x-range" in found.reason
    assert audit("e5m2_f", "x", function="f=x/0").status == "error"


TYPE = """
#include "{example}"
struct H {{
    uint16_t bits;
    H() = default;
    H(float x) : bits(narrow(x)) {{}}
    operator float() const {{ return widen(bits); }}
    H tanh() const {{ return my_tanh(*this); }}
}};
inline H exp(H x) {{ return expf(x); }}
inline H hlog(H x) {{ return logf(x); }}
inline H floor(H x) {{ return floorf(x); }}
inline H ldexp(H x, int n) {{ return ldexpf(x, n); }}
"""


def test_a_type_shows_its_own_functions_and_an_old_baseline_still_holds(tmp_path):
    header, baseline = tmp_path / "h.h", tmp_path / "baseline.json"
    header.write_text(TYPE.format(example=EXAMPLE))
    report = halfcheck.audit(
        header, type="H", depth="quick", baseline=baseline, update_baseline=True
    )
    names = [f"f16_{name}" for name in ("exp", "log", "floor", "ldexp", "tanh", "sin", "ceil")]
    assert [result(report, name).status for name in names] == [
        *["pass"] * 4,
        "fail",
        *["skipped"] * 2,
    ]
    stored = json.loads(baseline.read_text())
    stored["entries"] = [entry for entry in stored["entries"] if entry["op"] != "f16_tanh"]
    for passes in (False, True):
        baseline.write_text(json.dumps(stored))
        assert halfcheck.audit(header, type="H", depth="quick", baseline=baseline).passed == passes
        stored["topics"] = [topic for topic in stored["topics"] if topic != "functions"]


def test_the_page_plots_the_error(tmp_path):
    audit("f16_exp", "exp(x) & 0xfffc", out=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "The error over the inputs" in page
    assert "Errors, in units in the last place" in page


LIBRARIES = """
import halfcheck
for target, op, code in [
    ("torch", "f16_exp", "exp"), ("torch", "bf16_gelu", "nn.functional.gelu(x)"),
    ("jax", "f16_silu", "nn.silu(x)"),
]:
    (r,) = halfcheck.audit(target, bind={op: code}, tensors=target).results
    print(f"{r.max_ulp:.2f}", r.max_ulp_at)
"""


def test_torch_and_jax_have_their_known_errors():
    python = os.environ.get("HALFCHECK_TENSORS") or pytest.skip("HALFCHECK_TENSORS is not set")
    done = subprocess.run([python, "-c", LIBRARIES], capture_output=True, text=True, check=True)
    assert done.stdout.split("\n")[:3] == ["0.50 0x25cf", "254.93 0xc10a", "2039.91 0xc9ba"]
