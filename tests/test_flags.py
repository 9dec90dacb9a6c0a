"""Exception flags, and rounding modes that change."""

import json
import shlex
import shutil
import sys

import pytest
from helpers import DATA, IS_ARM, causes, finding, has_x86_feature
from helpers import halfcheck as command

import halfcheck

pytestmark = pytest.mark.long

HEADER, OP = DATA / "flags.h", "f32_to_bf16"
ARM = {"cxx": "aarch64-linux-gnu-g++", "runner": "qemu-aarch64"}
F16C = {"cflags": "-mf16c -include immintrin.h"}
VECTOR = "_mm_storeu_si128((__m128i *)y, _mm256_cvtps_ph(_mm256_loadu_ps(x), 0))"
needs_f16c = pytest.mark.skipif(not has_x86_feature("f16c"), reason="this processor has no F16C")


def audit(bind, target=HEADER, **options):
    options = {"depth": "quick", "jobs": 1, "flags": True, **options}
    return halfcheck.audit(target, bind=bind, **options).results[0]


def planted(fault, flags="raised", **options):
    return audit({OP: f"convert(x_bits, {fault})", f"{OP}.flags": flags}, **options)


@pytest.mark.parametrize("flags", ["raised", "take()", "(take(), convert(x_bits, NONE), take())"])
def test_right_flags_pass_however_they_are_read(flags):
    found = planted("NONE", flags)
    assert found.status == "pass" and found.summary.endswith("Its flags are right.")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("BEFORE", "other-tininess"),
        ("BY_RESULT", "underflow-by-result"),
        ("WHEN_EXACT", "underflow-when-exact"),
        ("LONE_OVERFLOW", "inexact-missed"),
        ("NO_STICKY", "inexact-missed"),
        ("QUIET", "flag-never-raised"),
        ("SIGNALS", "spurious-flag"),
        ("SWAPPED", "flags-out-of-order"),
        ("NO_UNDERFLOW", "flag-never-raised"),
        ("AT_PI", "wrong-flags"),
    ],
)
def test_a_planted_wrong_flag_is_named(fault, cause):
    assert causes(planted(fault)) == {cause}


def test_a_reproducer_shows_the_flags():
    (fault,) = planted("AT_PI").violations
    assert (fault.count, fault.witness.inputs) == (1, ["0x40490000"])
    shown = " ".join(command(*shlex.split(fault.reproducer)[1:]).stdout.split())
    assert "WRONG: flags 01 (inexact), expected 00 (none)" in shown


def test_either_tininess_passes_where_it_is_claimed_but_no_mix():
    assert planted("BEFORE").passes_with == "--flags --tininess before"
    assert planted("BEFORE", tininess="any").status == "pass"
    assert causes(planted("NONE", tininess="before")) == {"other-tininess"}
    assert planted("x < 0 ? BEFORE : NONE", tininess="any").status == "fail"


def test_the_threads_flags_and_code_that_raises_none():
    assert audit({OP: "through_fenv(x_bits)"}).status == "pass"
    fault = finding(audit({OP: "convert(x_bits, NONE)"}), "flag-never-raised")
    assert fault.detail == "never raises any flag" and "OP.flags" in fault.advice


def test_flags_that_are_never_cleared_give_no_verdict():
    assert "never go back to 0" in planted("NONE", "raised + 0").reason


def test_a_wrong_value_is_not_wrong_twice():
    found = audit({OP: "convert(x_bits, AT_PI) + (x_bits == 0x40490000)", f"{OP}.flags": "raised"})
    assert (causes(found), found.wrong) == ({"unexplained"}, 1)


def test_a_sweep_counts_each_case_once_also_in_shards(tmp_path):
    words = "audit", HEADER, f"--bind={OP}=convert(x_bits, BEFORE)", f"--bind={OP}.flags=raised"
    for shard in "12":
        more = "--flags", "--x-range=0:2e-38", "--shard", f"{shard}/2", "--out", tmp_path / shard
        command(*words, *more)
    command("merge", tmp_path / "1", tmp_path / "2", "--out", tmp_path / "all")
    (found,) = halfcheck.read_report(tmp_path / "all").results
    assert (found.wrong, found.exhaustive) == (0x800000 - 0x7FC000, True)


@needs_f16c
@pytest.mark.parametrize(
    ("bind", "options", "expected"),
    [
        ({"f32_to_f16": "_cvtss_sh(x, 0)"}, {}, set()),
        ({"f32_to_f16": "_cvtss_sh(x, 4)"}, {"rounding": "dynamic"}, set()),
        ({"f32_to_f16": VECTOR}, {"lanes": 8, "array": True}, set()),
        ({"f16_to_f32": "_cvtsh_ss(x)"}, {}, set()),
        ({"f16_div": "_cvtss_sh(_cvtsh_ss(a) / _cvtsh_ss(b), 0)"}, {}, set()),
        ({"f16_to_i32": "(int)_cvtsh_ss(x)"}, {}, {"other-integer-inexact"}),
        ({"f16_to_i32": "(int)_cvtsh_ss(x)"}, {"integer_inexact": "yes"}, set()),
        ({"f16_lt": "__builtin_isless(_cvtsh_ss(a), _cvtsh_ss(b))"}, {}, {"invalid-missed"}),
        ({"bf16_lt": "widen(a) < widen(b)"}, {}, set()),
    ],
)
def test_x86(bind, options, expected):
    found = audit(bind, **F16C, **options)
    assert found.status != "error" and causes(found) == expected, found.reason


def test_arm_detects_tininess_before_rounding():
    options = {} if IS_ARM else ARM
    if not all(map(shutil.which, options.values())):
        pytest.skip("there is no Arm compiler or emulator")
    bind = {"f32_to_f16": "by_hardware"}
    found = audit(bind, tininess="before", rounding="dynamic", **options)
    assert found.status == "pass" and found.summary.endswith("all four rounding modes, flags too.")
    assert causes(audit(bind, **options)) == {"other-tininess"}


def test_an_overflow_by_rounding_can_be_missed(tmp_path):
    path = tmp_path / "f.txt"
    command("vectors", "generate", tmp_path, "--op=f32_to_f16", "--as=testfloat", "--count=4000")
    lines = [line.split() for line in (tmp_path / "f32_to_f16.near_even.txt").open()]
    is_near = [0x477FF000 <= int(x, 16) % 2**31 < 0x47800000 for x, *_ in lines]
    rows = (
        f"{x} {y} {'01' if near else f}\n" for (x, y, f), near in zip(lines, is_near, strict=True)
    )
    path.write_text("".join(rows))
    done = command("vectors", "verify", path, "--op=f32_to_f16", "--flags")
    assert done.returncode == 1 and "overflow-missed" in done.stdout


def test_vectors_follow_the_two_choices(tmp_path):
    ops, arm = (
        ("--op=f32_to_f16", "--op=f16_to_i32"),
        ("--tininess=before", "--integer-inexact=yes"),
    )
    command(
        "vectors", "generate", tmp_path / "v", *ops, *arm, "--x-range=6e-5:1.5", "--count=70000"
    )
    assert command("vectors", "verify", tmp_path / "v", "--flags").returncode == 0
    x86 = "--flags", "--tininess=after", "--integer-inexact=no", "--out", tmp_path / "out"
    command("vectors", "verify", tmp_path / "v", *x86)
    found = [causes(each) for each in halfcheck.read_report(tmp_path / "out").results]
    assert found == [{"other-integer-inexact"}, {"other-tininess"}]


def test_an_old_baseline_of_wrong_flags_still_holds(tmp_path):
    (tmp_path / "f").write_text("7f800001 7e00 00\n7f800002 7e00 00\n3f800000 3c00 00\n")
    words = "vectors", "verify", "f", "--op=f32_to_f16", "--flags", "--baseline=b.json"
    command(*words, "--update-baseline", cwd=tmp_path)
    baseline = json.loads((tmp_path / "b.json").read_text())
    (entry,) = baseline["entries"]
    assert entry.pop("pinned")[0]["violations"][0]["cause"] != "wrong-flags"
    baseline["version"], baseline["edition"], entry["edition"] = 1, 5, 5
    entry["violations"] = [{"cause": "wrong-flags", "count": 2, "digest": "0x7f800001"}]
    (tmp_path / "b.json").write_text(json.dumps(baseline))
    assert command(*words, cwd=tmp_path).returncode == 0


def test_flags_of_python_and_of_a_program(tmp_path):
    value, flags = "x.astype('u4') << 16", "16 * ((x & 0x7fff > 0x7f80) & (x & 0x40 == 0))"
    bind = {"bf16_to_f32": value, "bf16_to_f32.flags": flags}
    assert audit(bind, "numpy").status == "pass"
    assert "bf16_to_f32.flags=EXPR" in audit({"bf16_to_f32": value}, "numpy").reason
    (tmp_path / "p.py").write_text(
        "import sys, numpy\nx = numpy.frombuffer(sys.stdin.buffer.read(), 'u2')\n"
        f"y = ({flags} & 0).astype('u1') if sys.argv[-1].endswith('_flags') else {value}\n"
        "sys.stdout.buffer.write(y.tobytes())"
    )
    found = audit(None, f"{sys.executable} {tmp_path}/p.py", exec=True, op="bf16_to_f32")
    assert causes(found) == {"flag-never-raised"}


def test_flags_that_no_standard_gives_are_not_passed_in_silence():
    report = halfcheck.audit(HEADER, bind={"u8_div": "n / d"}, flags=True)
    assert any("Flags are not judged for u8_div" in notice for notice in report.notices)


def test_code_that_ignores_the_threads_mode():
    found = audit({OP: "convert(x_bits, NONE)"}, rounding="dynamic", flags=False)
    modes = {fault.spelling for fault in found.violations}
    assert modes == {"`rounding up`", "`rounding down`", "`rounding toward-zero`"}
    assert "WRONG" in command(*shlex.split(found.violations[0].reproducer)[1:]).stdout
    with pytest.raises(halfcheck.HalfcheckError, match="needs one rounding"):
        halfcheck.expected(OP, 0, rounding="dynamic")


def test_what_is_said_of_flags_is_never_ignored_in_silence():
    found = audit({OP: "through_fenv(x_bits)", "f16_*.flags": "raised"})
    assert found.status == "error" and "an operation that is bound" in found.reason
    options = {"bind": {OP: "through_fenv(x_bits)"}, "tininess": "before", "depth": "quick"}
    assert any("add --flags" in notice for notice in halfcheck.audit(HEADER, **options).notices)
