"""Auditing quantizers that compute their own scale, and scaled casts to integers."""

import shlex

import pytest
from helpers import DATA, ROOT
from helpers import halfcheck as command

import halfcheck

long = pytest.mark.long
BY_MAXIMUM = "scale-rule=maximum,divisor="


def report_of(op, code, **options):
    options = {"depth": "quick", "jobs": 1, "tensors": "numpy", **options}
    return halfcheck.audit(DATA / "quantizers.py", bind={op: code}, **options)


def audit(op, code, **options):
    return report_of(op, code, **options).results[0]


def causes(result):
    return [each.cause for each in result.violations]


RIGHT = [
    ("f16_quantize_i8", "symmetric", "scale-rule=maximum divisor=127 ties=even"),
    ("f32_quantize_i8", "symmetric(x, 127.5)", "divisor=127.5"),
    ("bf16_quantize_i8", "symmetric(x, 128, whole=away)", "divisor=128 ties=away"),
    ("f32_quantize_i8", "symmetric(x, floor=1e-5, divide=lambda v, s: v * (1 / s))", "divisor=127"),
    ("f16_quantize_i8", "symmetric(x, amax=lambda v: largest(v) + F(1e-5))", "divisor=127"),
    ("f32_quantize_i8", "with_narrow_scale", "divisor=127 scale-format=bf16"),
    ("bf16_quantize_i8", "symmetric(x, amax=lambda v: power_of_two(v))", "scale-rule=power-of-two"),
    ("f16_quantize_i4", "symmetric(x, 7, 7)", "divisor=7 ties=even"),
    ("f32_quantize_u4", "signed_maximum", "scale-rule=signed-maximum divisor=8"),
    ("f16_quantize_u8", "affine", "scale-rule=range-with-zero ties=even-after-zero-point"),
    ("bf16_quantize_u4", "affine(x, 15, False, lambda z: z)", "scale-rule=range divisor=15"),
    ("bf16_quantize_e4m3fn", "fp8", "divisor=448 ties=even"),
    ("f32_quantize_e4m3fn", "fp8(x, 1 / (448 * 512))", "divisor=448"),
    ("f16_quantize_nf4", "nf4", "scale-rule=maximum divisor=1"),
    ("f16_quantize_i4", "searching", "scale-rule=search"),
]
FAULTY = [
    ("rounds-toward-zero", "f16_quantize_i8", "symmetric(x, whole=np.trunc)"),
    ("rounds-toward-zero", "f32_quantize_i8", "symmetric(x, whole=lambda q: np.trunc(q + 0.5))"),
    ("rounds-down", "f32_quantize_i4", "symmetric(x, 7, 7, whole=np.floor)"),
    ("overflow-wraps", "bf16_quantize_i8", "symmetric(x, 128, top=None)"),
    ("scale-rounded-after-use", "f32_quantize_i8", "symmetric(x, kept=BF16)"),
    (
        "double-rounding",
        "f32_quantize_i8",
        "symmetric(x, divide=lambda v, s: (v / s).astype(BF16))",
    ),
    ("zero-block-is-nan", "f16_quantize_e4m3fn", "fp8(x, 0)"),
    ("zero-scale", "bf16_quantize_e4m3fn", "fp8(x, TINY * (largest(x) == 0) * 2**110, np.float16)"),
    ("scale-overflows", "f16_quantize_e4m3fn", "fp8(x, 2**-24, np.float16)"),
    ("does-not-saturate", "f16_quantize_e4m3fn", "fp8(x, 2**-24, np.float16, 1e9)"),
    ("scale-floor", "bf16_quantize_i8", "symmetric(x, floor=2**-7)"),
    ("scale-floor", "f16_quantize_e4m3fn", "fp8(x, 1e-3)"),
    ("scale-too-small", "f16_quantize_i8", "symmetric(x, 255)"),
    (
        "maximum-misses-element",
        "f16_quantize_i8",
        "symmetric(x, amax=lambda v: largest(v[:, :-1]))",
    ),
    (
        "maximum-misses-element",
        "f32_quantize_i8",
        "symmetric(x, amax=lambda v: largest(v[:, :64]))",
    ),
    (
        "maximum-misses-element",
        "f16_quantize_i8",
        "symmetric(x, amax=lambda v: largest(v.clip(0)))",
    ),
    ("zero-point-before-rounding", "f16_quantize_u8", "affine(x, used=lambda z: z)"),
    (
        "zero-point-out-of-range",
        "f16_quantize_u8",
        "affine(x, with_zero=False, zero=lambda z: np.rint(z).clip(0, 255))",
    ),
    (
        "lanes-mixed",
        "f16_quantize_i8",
        "symmetric(x, amax=lambda v: largest(v) * 0 + abs(v).max())",
    ),
    ("rounds-toward-zero", "f32_to_i8_scaled", "cast(x, s, whole=np.trunc)"),
    ("rounds-ties-away", "bf16_to_i8_scaled", "cast(x, s, whole=away)"),
    ("overflow-wraps", "f16_to_i8_scaled", "cast(x, s, low=-2.0**31, high=2.0**31)"),
]


@long
@pytest.mark.parametrize(("op", "code", "parameters"), RIGHT)
def test_right_quantizers_pass_and_their_rules_are_inferred(op, code, parameters):
    result = audit(op, code)
    assert result.status == "pass", [(x.cause, x.count, x.witness.text) for x in result.findings]
    assert dict(each.split("=") for each in parameters.split()).items() <= result.parameters.items()
    assert result.checked > 30_000 and not result.exhaustive
    assert bool(result.warnings) == (code == "searching")


@long
@pytest.mark.parametrize(("cause", "op", "code"), FAULTY)
def test_a_planted_fault_is_named_and_its_command_shows_it(cause, op, code):
    result = audit(op, code)
    seen = [(x.cause, x.count, x.witness.text) for x in result.findings]
    assert cause in causes(result) and "unexplained" not in causes(result), seen
    found = next(each for each in result.findings if each.cause == cause)
    assert command(*shlex.split(found.reproducer)[1:]).returncode == 1


def test_a_right_quantizer_and_a_witness_that_can_be_read():
    result = audit("f16_quantize_i8", "symmetric", group=8)
    assert (result.status, result.parameters["divisor"]) == ("pass", "127")
    assert [each.kind for each in result.samples] == ["holds a NaN", "holds an infinity"]
    (found,) = audit("f16_quantize_i8", "symmetric(x, whole=np.trunc)", group=8).findings
    assert "expected the code" in found.witness.text


@long
@pytest.mark.parametrize(
    ("op", "code", "hint"),
    [
        ("f16_quantize_i8", "1 / (r := symmetric(x))[0], r[1]", "reciprocal of the scale"),
        ("f16_quantize_i8", "127 * (r := symmetric(x))[0], r[1]", "divide that by 127"),
        ("f16_quantize_u8", "(r := affine(x))[0], -r[1], r[2]", "return -zero_points"),
        ("f16_quantize_u8", "(r := affine(x))[0], -r[1] * r[0], r[2]", "-minimums / scales"),
        ("f16_quantize_i4", "signed_maximum(x)[::2]", "bind it as u4 with a zero point of 8"),
        ("f16_quantize_nf4", "(r := nf4(x))[0], r[1][:, ::2] << 4 | r[1][:, 1::2]", "high bits"),
        ("f16_quantize_i8", "symmetric(x)[::-1]", "Expected a tuple of scales"),
        ("f16_quantize_u8", "affine(x)[::2]", "return its zero points too"),
        ("f16_quantize_i8", "symmetric(x, 8)", "uses few of its codes"),
        ("f16_quantize_u8", "affine(x, 15)", "uses few of its codes"),
        ("f16_to_i8_scaled", "cast(x, s, -5)", "add --zero-point=-5"),
    ],
)
def test_results_that_mean_something_else_get_no_verdict(op, code, hint):
    report = report_of(op, code)
    assert (report.exit_code, report.results[0].findings) == (2, [])
    assert hint in report.results[0].reason


@long
@pytest.mark.parametrize(
    ("op", "code", "options", "found"),
    [
        ("f16_quantize_i8", "symmetric(x, whole=np.trunc)", {"rounding": "toward-zero"}, []),
        ("f16_quantize_i8", "symmetric", {"rounding": "nearest-even"}, []),
        ("f32_quantize_i8", "symmetric", {"rounding": "nearest-away"}, ["rounds-to-nearest"]),
        ("f16_quantize_u8", "affine", {"rounding": "nearest-even"}, ["zero-point-before-rounding"]),
        ("bf16_quantize_i8", "symmetric(x, floor=2**-7)", {"x_range": (1, 1000)}, []),
        ("f16_quantize_nf4", "(r := nf4(x))[0], r[1][:, ::2] | r[1][:, 1::2] << 4", {}, []),
        ("f16_quantize_u8", "affine", {"group": 2}, []),
        ("f16_quantize_u8", "affine(x, zero=np.trunc)", {}, ["unexplained"]),
        ("f16_quantize_i8", "symmetric(x, 8)", {"parameters": f"{BY_MAXIMUM}8"}, []),
        (
            "f16_quantize_i8",
            "symmetric(x, 8)",
            {"parameters": f"{BY_MAXIMUM}127"},
            ["other-scale-rule"],
        ),
        ("f16_quantize_i8", "symmetric", {"group": 1000}, []),
        ("f32_to_i8_scaled", "cast(x, s, 5)", {"zero_point": 5}, []),
        ("bf16_to_i8_scaled", "cast(x, s, low=-127)", {}, []),
        ("f16_to_u8_scaled", "cast(x, s, 128, 0, 255)", {"zero_point": 128}, []),
        (
            "f32_to_i8_scaled",
            "cast(x, s, 5, first=True)",
            {"zero_point": 5},
            ["zero-point-before-rounding"],
        ),
        ("f32_to_i8_scaled", "cast(x, s, via=lowest_beyond_int32)", {}, ["clamps-too-late"]),
    ],
)
def test_claims(op, code, options, found):
    result = audit(op, code, **options)
    assert causes(result) == found, [(x.cause, x.count, x.witness.text) for x in result.findings]
    assert result.checked > 1000


def test_expected_results():
    group = [0x57F0, 0x3800, 0x4100, 0xBE00]  # These are 127, 0.5, 2.5 and -1.5.
    one = 0x3F800000
    assert halfcheck.expected("f16_quantize_i8", group) == (one, 0, [127, 0, 2, 0xFE])
    assert halfcheck.expected("f16_quantize_i8", group, rounding="nearest-away")[2][1:3] == [1, 3]
    assert halfcheck.expected("f16_quantize_i8", [0x7E00, 0]) is None
    assert halfcheck.expected("f16_to_i8_scaled", 0x4100, one, zero_point=5) == 7
    assert halfcheck.expected("f16_to_u8_scaled", 0x7C00, one) == 255


@long
@pytest.mark.parametrize("to", ["i8", "u8", "i4", "u4", "nf4", "e4m3fn", "e5m2", "e4m3fnuz"])
def test_the_reference_passes_as_a_backend_and_in_a_vector_file(tmp_path, to):
    op = f"bf16_quantize_{to}"
    assert command("run", "reference", "--op", op).returncode == 0
    assert command("vectors", "generate", tmp_path, "--op", op, "--group=8").returncode == 0
    assert command("vectors", "verify", tmp_path).returncode == 0
    (path,) = tmp_path.glob("*.txt")
    lines = path.read_text().splitlines()
    at = next(i for i, line in enumerate(lines) if line.startswith(("40", "c0")))
    fields = lines[at].split()
    fields[10] = f"{int(fields[10], 16) ^ 4:0{len(fields[10])}x}"
    path.write_text("\n".join([*lines[:at], " ".join(fields), *lines[at + 1 :]]) + "\n")
    spoiled = command("vectors", "verify", tmp_path)
    assert spoiled.returncode == 1 and f"{path.name}:{at + 1}" in spoiled.stdout


@long
def test_c_and_a_baseline(tmp_path):
    words = ["audit", ROOT / "examples" / "c" / "int8.h", "--depth=quick", "--group=32"]
    right, faulty = (
        [*words, f"--bind=f32_quantize_i8=quantize(x, scales, y, count, length, {floor})"]
        for floor in ("FLT_MIN", "1e-3f")
    )
    assert command(*right).returncode == 0
    pinned = ["--baseline", tmp_path / "baseline.json"]
    assert "scale-floor" in command(*faulty, *pinned, "--update-baseline").stdout
    assert command(*faulty, *pinned).returncode == 0
    assert command(*faulty[:-1], faulty[-1].replace("1e-3", "1e-2"), *pinned).returncode == 1
