"""Nothing that the code under test does may take the run down, or fake a pass or a fault."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import DATA, causes, finding, result
from helpers import halfcheck as command

import halfcheck

pytestmark = pytest.mark.long

RIGHT = {"f16_to_f32": "to_float(x, RIGHT)"}


def audit(tmp_path, body, **options):
    header = tmp_path / "code.h"
    includes = "".join(f"#include <{name}.h>\n" for name in ("fenv", "stdio", "stdlib", "unistd"))
    header.write_text(
        f'{includes}#include "{DATA}/faults.h"\n'
        f"static uint16_t narrow(float x) {{ {body}; return to_half(x, RIGHT); }}\n"
    )
    return halfcheck.audit(
        header, bind={"f32_to_f16": "narrow", **RIGHT}, **{"depth": "quick", **options}
    )


@pytest.mark.parametrize(
    ("action", "cause", "words"),
    [
        ("*(volatile int *)8 = 1", "crash", "SIGSEGV"),
        ('fputs("no twos\\n", stderr), abort()', "crash", "no twos"),
        ("exit(0)", "crash", "status 0"),
        ("for (volatile int spin = 1; spin;) {}", "timeout", "no answer"),
    ],
)
def test_a_death_is_narrowed_to_one_input(tmp_path, action, cause, words):
    report = audit(tmp_path, f"if (x == 2.0f) {action}", timeout=1, op=["f32_to_f16", "f16_to_f32"])
    found = finding(result(report, "f32_to_f16"), cause)
    assert (found.count, found.witness.inputs, report.exit_code) == (1, ["0x40000000"], 1)
    assert words in found.detail
    assert result(report, "f16_to_f32").status == "pass"


def test_a_crash_that_only_the_sweep_reaches(tmp_path):
    header = tmp_path / "code.c"
    header.write_text(
        "unsigned cut(unsigned x) { if (x == 0x12345679) __builtin_trap();"
        " return (x | ((x << 1) > 0xff000000) << 22) >> 16; }"
    )
    found = halfcheck.audit(header, bind={"f32_to_bf16": "cut"}, rounding="toward-zero").results[0]
    assert (found.wrong, found.checked) == (1, 2**32)
    assert finding(found, "crash").witness.inputs == ["0x12345679"]


def test_a_set_up_that_never_ends():
    bind = {"u32_div": "divide(n, d, LOOPS_FOREVER)"}
    found = halfcheck.audit(DATA / "faults.h", bind=bind, depth="quick", timeout=1).results[0]
    assert finding(found, "timeout").witness.inputs[1] == "0x80000001"
    assert not found.complete
    assert found.clean_ranges[0].d == (1, 2**31)


def test_a_crash_on_an_unspecified_input_is_shown_and_not_failed():
    found = halfcheck.audit(
        DATA / "faults.h", bind={"i8_div": "n == -128 && d == -1 ? (__builtin_trap(), 0) : n / d"}
    ).results[0]
    assert (found.status, found.checked, found.exhaustive) == ("pass", 256 * 255 - 1, True)
    assert finding(found, "crash").severity == "unspecified"


@pytest.mark.parametrize(
    "body",
    [
        'if (bits_of(x) % 64 == 0) puts("noise"), fputs("noise", stderr)',
        "if (x == 1.0f) getchar()",
        "static volatile float shared; shared = x; x = shared",
    ],
    ids=["prints", "reads stdin", "is not thread-safe"],
)
def test_bad_manners_are_no_finding(tmp_path, body):
    assert audit(tmp_path, body, jobs=4).passed


def test_a_changed_rounding_mode_is_a_finding_and_disturbs_no_other(tmp_path):
    report = audit(tmp_path, "fesetround(FE_UPWARD)", jobs=4)
    assert causes(report.results[0]) == {"changes-fp-state"}


def test_a_library_that_sets_flush_to_zero_disturbs_only_itself():
    bind = {
        "f32_to_f16": "to_half_by_scaling",
        "f32_to_bf16": "to_narrow(x, 8, 7, 127, IEEE, RIGHT)",
    }
    assert halfcheck.audit(DATA / "faults.h", bind=bind, depth="quick").passed
    flushing = str(DATA / "flush_on_load.c")
    report = halfcheck.audit(DATA / "faults.h", bind=bind, depth="quick", cflags=[flushing])
    assert causes(result(report, "f32_to_f16")) == {"flushes-subnormal-results"}
    assert result(report, "f32_to_bf16").status == "pass"


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("head -c 1", "answered 1 bytes"),
        ("cat", "more than"),
        ("yes", "more than"),
        ("true", "answered 0 bytes"),
        ("sleep 100", "no answer"),
        ("echo usage >&2; exit 3", "usage"),
    ],
)
def test_an_executable_that_answers_wrongly_is_an_error(tmp_path, script, words):
    program = tmp_path / "a program"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    report = halfcheck.audit(program, exec=True, op="f32_to_f16", depth="quick", timeout=1)
    assert (report.exit_code, report.results[0].status) == (2, "error")
    assert words in report.results[0].reason


def test_a_build_error_is_the_compilers_first_in_the_users_file(tmp_path):
    (tmp_path / "broken.h").write_text("int fine;\nint broken = nonsense;\n")
    done = command("audit", "broken.h", "--bind", "f32_to_f16=x", cwd=tmp_path)
    assert done.returncode == 2
    assert (
        "broken.h:2" in done.stderr and "nonsense" in done.stderr and "hc" + "_" not in done.stderr
    )


def test_one_bad_binding_leaves_the_others_and_no_verdict():
    report = halfcheck.audit(
        DATA / "faults.h", bind={"f32_to_f16": "to_hlaf", "f16_neg": "-to_float(x, 0)", **RIGHT}
    )
    assert "to_hlaf" in result(report, "f32_to_f16").reason
    assert "is a float" in result(report, "f16_neg").reason
    assert (result(report, "f16_to_f32").status, report.exit_code) == ("pass", 2)


def test_editing_an_included_file_rebuilds(tmp_path):
    (tmp_path / "outer.h").write_text('#include "inner.h"\n')
    for mask, passes in (("0x8000", True), ("0x4000", False)):
        (tmp_path / "inner.h").write_text(f"#define MASK {mask}\n")
        os.utime(tmp_path / "inner.h", (0, 0))
        assert halfcheck.audit(tmp_path / "outer.h", bind={"f16_neg": "x ^ MASK"}).passed == passes


def test_concurrent_runs_share_one_build(tmp_path):
    (tmp_path / "code.h").write_text(f"/* {tmp_path} */ enum {{ MASK = 0x8000 }};\n")
    words = [sys.executable, "-m", "halfcheck", "audit", "code.h", "--bind", "f16_neg=x ^ MASK"]
    runs = [subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]


def _is_running(pid):
    if sys.platform != "linux":
        state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True).stdout
        return state.strip()[:1] not in (b"", b"Z")
    stat = Path(f"/proc/{pid}/stat")
    try:
        return " Z " not in stat.read_text()
    except OSError:
        return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupt_leaves_no_worker_and_a_partial_report(tmp_path, number):
    (tmp_path / "stuck.c").write_text(
        "#include <stdio.h>\n#include <unistd.h>\n"
        'int stuck(unsigned x) { FILE *f = fopen("pid.tmp", "w");'
        ' fprintf(f, "%d", getpid()); fclose(f);'
        ' rename("pid.tmp", "pid"); for (;;) pause(); }\n'
    )
    words = ["audit", "stuck.c", "--bind", "f16_neg=stuck", "--timeout", "500", "--out", "out"]
    words += ["--baseline", "baseline.json", "--update-baseline"]
    run = subprocess.Popen(
        [sys.executable, "-m", "halfcheck", *words],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (tmp_path / "pid").exists():
        assert run.poll() is None
        time.sleep(0.05)
    run.send_signal(number)
    run.wait(60)
    worker = (tmp_path / "pid").read_text()
    for _ in range(600):
        time.sleep(0.05 * _is_running(worker))
    assert not _is_running(worker)
    if number == signal.SIGINT:
        report = json.loads((tmp_path / "out" / "report.json").read_text())
        assert (run.returncode, report["partial"], report["results"][0]["status"]) == (
            2,
            True,
            "skipped",
        )
        assert not (tmp_path / "baseline.json").exists()


def test_a_fault_that_the_sweep_does_not_repeat_is_no_pass(tmp_path):
    (tmp_path / "once.c").write_text(
        "static int calls;\n"
        "unsigned cut(unsigned x) { return (x | (x << 1 > 0xff000000) << 22) >> 16\n"
        "    ^ (x == 0x3f800000 && !calls++); }\n"
    )
    bind = {"f32_to_bf16": "cut"}
    report = halfcheck.audit(tmp_path / "once.c", bind=bind, rounding="toward-zero", jobs=1)
    assert causes(report.results[0]) == {"depends-on-history"}
