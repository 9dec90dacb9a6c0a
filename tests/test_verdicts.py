"""What was asked for and did not run is no pass, and right code is never accused."""

import os
import subprocess
import sys

import pytest
from helpers import (
    DATA,
    RefusedError,
    causes,
    finding,
    needs_any_bytes_in_names,
    report_of,
    result,
    run_here,
)
from helpers import halfcheck as command

import halfcheck

FAULTS = DATA / "faults.h"
NEGATES = {"f16_neg": "x ^ 0x8000"}
RIGHT = f'[[implementation]]\ntarget = "{FAULTS}"\nbind.f16_neg = "x ^ 0x8000"\n'
AUDIT = [sys.executable, "-m", "halfcheck", "audit", str(FAULTS), "--bind"]


def beside_a_right_one(tmp_path, keys, **options):
    (tmp_path / "halfcheck.toml").write_text(f'{RIGHT}{RIGHT}name = "second"\n{keys}\n')
    try:
        return halfcheck.audit(tmp_path, **options)
    except halfcheck.HalfcheckError as error:
        return halfcheck.Report(verdict=str(error))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('cxx = "clang+++"', "clang+++"),
        ('runner = "qemu-misspelt"', "qemu-misspelt"),
        ('build = [{ name = "other", cxx = "no-such-compiler" }]', "no-such-compiler"),
        ('ops = "f16_add"', "leaves out every operation"),
        ('ops = ["f16_neg", "f16_add"]', "f16_add can't run"),
        ('requires-cpu = "avx3000"', "no processor has 'avx3000'"),
        ('runner = "env"\nstate = "up"', "`state`"),
        ('runner = "env"\nsanitize = true', "`sanitize`"),
    ],
)
def test_an_implementation_that_cannot_run_is_no_pass(tmp_path, keys, words):
    report = beside_a_right_one(tmp_path, keys)
    assert report.exit_code == 2 and words in report.verdict


@pytest.mark.parametrize(
    ("keys", "notice"),
    [
        ('cxx = "clang+++"\noptional = true', "Not run: second: skipped: compiler"),
        ('package = "not-installed"', "Not run: second: skipped: the package"),
        ('requires-cpu = "Altivec"', "Not run: second: skipped: this processor has no ALTIVEC"),
        (
            'bind.f16_abs = "x"\nops = "f16_neg"',
            "Warning: second: --op or `ops` leaves out f16_abs",
        ),
        ('format = "bf16"', "Warning: second: Ignored, as nothing here uses it: `format`"),
    ],
)
def test_what_was_skipped_or_ignored_stands_beside_the_pass(tmp_path, keys, notice):
    report = beside_a_right_one(tmp_path, keys)
    assert report.passed and report.verdict.endswith(("Skipped: 1 backend.", " 1 warning."))
    assert any(line.startswith(notice) for line in report.notices), report.notices


def test_a_named_compiler_is_never_replaced(monkeypatch):
    assert halfcheck.audit(FAULTS, bind=NEGATES, matrix=True, cxx="nope").exit_code == 2
    monkeypatch.setenv("CXX", "nope")
    assert halfcheck.audit(FAULTS, bind=NEGATES).exit_code == 2


def test_a_glob_that_nothing_answers_is_no_pass():
    assert halfcheck.audit(FAULTS, bind=NEGATES, op=["f16_neg", "bf16_*"]).exit_code == 2


def test_a_report_is_true_only_for_a_pass():
    assert halfcheck.audit(FAULTS, bind=NEGATES)
    assert not halfcheck.audit(FAULTS, bind={"f16_neg": "x"})


def test_ranges_are_joined():
    words = "u32_div=d == 1 ? 0 : n / d", "--depth=quick", "--d-range=1:1", "--d-range=5:100"
    done = command(*AUDIT[3:], *words)
    assert done.returncode == 1 and "Claim: --d-range 1:1 --d-range 5:100." in done.stdout

    bind = {"u8_div": "n / d + (n == 50 || d == 50)", "u32_div": "n / d + (n == 50 || d == 50)"}
    ranges = [(0, 9), (5, 19), (100, 109)]
    report = halfcheck.assert_conforms(FAULTS, bind=bind, n_range=ranges, d_range=ranges)
    assert (report.results[0].checked, report.results[0].exhaustive) == (30 * 29, True)
    assert report.results[1].divisors_checked == 29


def test_divisors_of_added_cases_count_once():
    bind = {"u64_div": "n / d + (n == 1ull << 32 || (d == 7 && n == 7))"}
    found = halfcheck.audit(FAULTS, bind=bind, d_range=(1, 5000)).results[0]
    assert (found.divisors_checked, found.wrong_divisors) == (5000, found.wrong - 1)


def test_the_reference_runs_every_input_of_a_small_operation():
    report = report_of("run", "reference", "--op=f16_to_f32", "--op=f32_to_f16")
    assert [found.exhaustive for found in report.results] == [False, True]


def test_shards_of_other_code_do_not_merge(tmp_path):
    def shard(index, target, code, *more):
        out = tmp_path / str(len(list(tmp_path.iterdir())))
        options = f"--bind=f16_neg={code}", "--depth=quick", f"--shard={index}/2", *more
        run_here("audit", target, *options, "--out", out)
        return out

    def refused(*folders):
        with pytest.raises(RefusedError, match="not from the same run"):
            run_here("merge", *folders)

    first = shard(1, FAULTS, "x ^ 0x8000")
    assert run_here("merge", first, shard(2, FAULTS, "x ^ 0x8000")).returncode == 0
    refused(first, shard(2, FAULTS, "0x8000 ^ x"))
    refused(first, shard(2, FAULTS, "x ^ 0x8000", "--cflags=-O1"))

    (tmp_path / "code.py").write_text("from helper import negate\n")
    folders = []
    for index, text in enumerate(["x ^ 0x8000", "x + 0x8000"], 1):
        (tmp_path / "helper.py").write_text(f"def negate(x): return {text}\n")
        folders.append(shard(index, tmp_path / "code.py", "negate"))
    refused(*folders)


def test_canonical_nans_are_those_of_the_hardware():
    e5m2 = "x != x ? {} : to_narrow(x, 5, 2, 15, IEEE, RIGHT)"
    bind = {**NEGATES, "f16_abs": "x & 0x7fff", "f32_to_e5m2": e5m2.format(0x7F)}
    assert halfcheck.audit(FAULTS, bind=bind, nan="canonical", depth="quick")
    assert halfcheck.expected("f32_to_e5m2", 0xFFC00000, nan="canonical") == 0x7F
    for code, passes in ((0x7E, True), (0x7D, False), ("0x7e + (x_bits & 1)", False)):
        bind = {"f32_to_e5m2": e5m2.format(code)}
        assert halfcheck.audit(FAULTS, bind=bind, nan="canonical", depth="quick").passed == passes


def test_cuda_nans_are_those_of_nvidias_functions():
    assert halfcheck.expected("bf16_to_f32", 0xFF81, nan="cuda") == 0xFF810000
    assert halfcheck.expected("f32_to_e4m3fn", 0xFF800000, nan="cuda") == 0xFF
    assert halfcheck.expected("f32_to_e4m3fn", 0xFFC00000, nan="cuda") == 0x7F
    keeps = halfcheck.audit(FAULTS, bind={"f16_to_f32": "to_float(x, RIGHT)"}, nan="cuda")
    assert causes(keeps.results[0])


@pytest.mark.long
def test_a_slow_first_call_gets_time_of_its_own(tmp_path):
    (tmp_path / "lazy.c").write_text(
        "#include <unistd.h>\nstatic int calls;\n"
        "short negate(short x) { if (!calls++) sleep(1);"
        " while (x == 77) pause(); return x ^ 0x8000; }"
    )
    report = halfcheck.audit(tmp_path / "lazy.c", bind={"f16_neg": "negate"}, timeout=0.3, jobs=1)
    found = finding(result(report, "f16_neg"), "timeout")
    assert found.witness.inputs == ["0x004d"] and "--timeout" in found.detail


@pytest.mark.parametrize(("code", "status"), [("x ^ 0x8000", 0), ("x", 1)])
def test_a_closed_pipe_leaves_the_status_alone(code, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*AUDIT, f"f16_neg={code}"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, b"Error" in done.stderr) == (status, False)


@pytest.mark.skipif(sys.platform != "linux", reason="it writes to /dev/full")
def test_a_full_stdout_is_one_line():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run([*AUDIT[:3], "magic", "7"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1) and b"No space" in done.stderr


@pytest.mark.parametrize("text", ["a" + ".a" * 40000 + " = 1", "a = " + "[" * 9000], ids=len)
def test_deeply_nested_toml_is_refused(tmp_path, text):
    (tmp_path / "halfcheck.toml").write_text(text)
    with pytest.raises(halfcheck.HalfcheckError, match="nested too deeply"):
        halfcheck.audit(tmp_path)


@needs_any_bytes_in_names
@pytest.mark.parametrize("name", [b"caf\xe9.h", b"caf\xe9/code.py", b"caf\xe9/halfcheck.toml"])
def test_a_latin_1_name_is_one_line(tmp_path, name):
    path = tmp_path / os.fsdecode(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(RIGHT if path.suffix == ".toml" else "")
    bind = ["--bind", "f16_neg=x"] * (path.suffix != ".toml")
    done = command("audit", path, *bind, "--out", tmp_path / "out")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "UTF-8" in done.stderr


def test_an_unsupported_system_is_one_line():
    code = "import runpy, sys, click; sys.platform = 'wasi'; runpy.run_module('halfcheck')"
    done = subprocess.run([sys.executable, "-c", code, "run"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "not supported" in done.stderr
