"""Code that takes rows, vectors and packed words."""

import os
import re
import shlex
import shutil

import pytest
from freezing import assert_frozen
from helpers import DATA, causes, compile_c, finding, result
from helpers import halfcheck as command

import halfcheck

pytestmark = pytest.mark.long

HEADER, OP = DATA / "arrays.h", "f32_to_bf16"
RIGHT = {
    "row": {},
    "results_first": {},
    "count_first": {},
    "four": {},
    "eight": {"lanes": 8},
    "four_in_words": {"lane-bits": 32},
    "needs_alignment": {"align": 16},
    "counts_bytes(x, y, 4 * count)": {"array": True},
}
FAULTY = {
    "tail_truncates": ("position-dependent", "toward zero in the last count % 8 elements; the"),
    "head_truncates": ("position-dependent", "toward zero"),
    "last_lane_truncates": ("position-dependent", "toward zero in lane 3"),
    "four_repeats_two": ("lanes-mixed", "the element 2 before"),
    "nan_spreads": ("lanes-mixed", "depend on the neighbours"),
    "skips_zero_vectors": ("lanes-mixed", "on the neighbours at some places"),
    "index_wraps": ("lanes-mixed", "from index 65,536 on"),
    "threads_leave_a_rest": ("result-not-written", "count % 8 elements of long arrays"),
    "skips_tail": ("result-not-written", "the last count % 4 elements"),
    "counts_in_16_bits": ("result-not-written", "unwritten"),
    "rounds_count_up": ("writes-out-of-bounds", "past the end"),
    "writes_before": ("writes-out-of-bounds", "2 bytes before the start"),
    "needs_one": ("crash", ""),
    "needs_alignment": ("crash", "--align"),
    "all_truncate": ("rounds-toward-zero", ""),
    "dithers": ("not-deterministic", "from call to call"),
}


def toml_of(rows, target=HEADER):
    blocks = ["version = 1"]
    for name, (code, keys) in rows.items():
        blocks += ["[[implementation]]", f"name = {name!r}", f"target = {str(target)!r}"]
        blocks += [f"bind.{OP} = {code!r}", *(f"{k} = {v}".lower() for k, v in keys.items())]
    return "\n".join(blocks)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("arrays")


@pytest.fixture(scope="module")
def report(folder):
    rows = {f"right {i}": row for i, row in enumerate(RIGHT.items())}
    path = folder / "halfcheck.toml"
    path.write_text(toml_of(rows | {name: (name, {}) for name in FAULTY}))
    return halfcheck.audit(path, depth="quick", jobs=1)


def audit(code, op=OP, target=HEADER, **options):
    return result(halfcheck.audit(target, bind={op: code}, depth="quick", jobs=1, **options), op)


def paste(reproducer, **options):
    return command(*shlex.split(reproducer)[1:], **options)


def test_the_report_is_as_frozen(report, folder):
    # The counts of code that dithers depend on how often it has been called.
    steady = [each for each in report.results if each.backend != "dithers"]
    assert_frozen("arrays", report.model_copy(update={"results": steady}), folder)


@pytest.mark.parametrize("index", range(len(RIGHT)), ids=list(RIGHT))
def test_right_code_gets_no_finding(report, index):
    found = result(report, OP, f"right {index}")
    assert (found.status, found.violations) == ("pass", [])
    assert "among unlike neighbours" in " ".join(found.notes)


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_named_and_placed(report, name):
    (cause, words), found = FAULTY[name], result(report, OP, name)
    assert causes(found) == {cause, *(["reads-out-of-bounds"] if name == "rounds_count_up" else [])}
    assert words in f"{found.summary} {finding(found, cause).detail}"


def test_changing_results_are_not_described_as_a_rounding_mode(report):
    assert "nearest" not in result(report, OP, "dithers").summary


def test_a_fault_of_the_body_alone_is_said_to_be_and_no_claim_is_offered():
    found = audit("only_the_tail_rounds")
    assert (causes(found), found.passes_with) == ({"rounds-toward-zero"}, None)
    assert "come out right in the last count % 8 elements" in found.notes[0]


def test_a_narrow_range_of_inputs():
    assert causes(audit("tail_truncates", x_range=(1, 1.01))) == {"position-dependent"}


def test_every_array_is_short_enough_to_paste(report):
    arrays = [f.witness.array for each in report.results for f in each.violations]
    assert max(len(array.operands[0]) for array in arrays if array) < 2000


def test_the_empty_array_is_tried(report):
    assert finding(result(report, OP, "needs_one"), "crash").witness.array.length == 0


@pytest.mark.long
@pytest.mark.parametrize("name", [name for name in FAULTY if name != "all_truncate"])
def test_the_reproducer_fails_when_pasted_and_passes_when_fixed(name):
    done = command("audit", HEADER, "--bind", f"{OP}={name}", "--depth", "quick")
    lines = done.stdout.replace("\\\n", "").splitlines()  # as a shell joins them
    line = next(line for line in lines if "$ halfcheck explain" in line)
    reproducer = line.strip().removeprefix("$ ")
    assert (done.returncode, paste(reproducer).returncode) == (1, 1)
    fixed = "four" if name in ("four_repeats_two", "last_lane_truncates") else "row"
    assert paste(reproducer.replace(f"={name}", f"={fixed}")).returncode == 0


@pytest.mark.long
def test_a_row_is_swept_whole():
    report = halfcheck.audit(HEADER, bind={OP: "all_truncate"}, depth="standard")
    scalar = halfcheck.audit(HEADER, bind={OP: "cut"}, depth="standard")
    assert result(report, OP).checked == 2**32
    assert result(report, OP).wrong == result(scalar, OP).wrong > 0


def test_packed_words():
    assert audit("negate_two", "bf16_neg", lanes=2).status == "pass"
    assert causes(audit("negate_two_by_adding", "bf16_neg", lanes=2)) == {"lanes-mixed"}


def test_operands_keep_their_order():
    assert audit("subtract", "bf16_sub").status == "pass"


@pytest.mark.parametrize(
    ("code", "op", "words"),
    [
        ("subtract_no_const", "bf16_sub", "any of its pointers could be the results"),
        ("eight", OP, "--lanes"),
        ("counts_bytes", OP, "--array"),
        ("four_in_words", OP, "--lane-bits 32"),
        ("row", "f64_to_bf16", "not to single values"),
    ],
)
def test_an_unclear_binding_gets_no_verdict_and_a_way_to_spell_it(code, op, words):
    found = audit(code, op)
    assert found.status == "error"
    assert words in found.reason


def test_signatures_are_found_in_c_and_beside_headers_named_like_ours(tmp_path):
    for name in ("lanes.h", "drivers.h", "signature.h"):
        (tmp_path / name).write_text("#error not halfcheck's\n")
    source = shutil.copy(HEADER, tmp_path / "arrays.c")
    found = audit("tail_truncates", target=source, include=[str(tmp_path)])
    assert causes(found) == {"position-dependent"}


def test_under_a_runner():
    assert causes(audit("skips_tail", runner="env")) == {"result-not-written"}


@pytest.mark.long
def test_neon_under_emulation(tmp_path):
    if not (shutil.which("aarch64-linux-gnu-g++") and shutil.which("qemu-aarch64")):
        pytest.skip("no aarch64 compiler and emulator")
    header = tmp_path / "neon.h"
    header.write_text(
        "#include <arm_neon.h>\n"
        "inline float16x4_t right(float32x4_t x) { return vcvt_f16_f32(x); }\n"
        "inline float16x4_t swaps(float32x4_t x) { return vcvt_f16_f32(vrev64q_f32(x)); }\n"
    )
    how = {"cxx": "aarch64-linux-gnu-g++", "runner": "qemu-aarch64"}
    assert audit("right", "f32_to_f16", header, **how).status == "pass"
    assert causes(audit("swaps", "f32_to_f16", header, **how)) == {"lanes-mixed"}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    (folder / "all.c").write_text(
        f'#include "{HEADER}"\n'
        "void good(const float *x, uint16_t *y, size_t n) { row(x, y, n); }\n"
        "void bad(uint16_t *y, const float *x, int n) { tail_truncates(x, y, n); }\n"
        "_Float16 to_half(float x) { return x; }\n"
    )
    path = folder / "librows.so"
    compile_c("-O2", "-shared", "-fPIC", folder / "all.c", "-o", path)
    return path


def test_a_symbol_is_given_a_signature(library):
    assert audit("_Float16 to_half(float)", "f32_to_f16", library).status == "pass"
    bad = audit("void bad(uint16_t *, const float *, int)", target=library)
    assert causes(bad) == {"position-dependent"}
    assert audit("good(x, y, count)", target=library, array=True).status == "pass"
    assert causes(audit("bad(y, x, count)", target=library, array=True)) == {"position-dependent"}


def test_each_kind_of_array_that_crashes_the_code_is_counted():
    def crashes(function):
        report = halfcheck.audit(HEADER, bind={OP: function}, depth="quick")
        return finding(report.results[0], "crash").count

    assert crashes("crashes_in_two_ways") == crashes("needs_one") + crashes("needs_alignment")


def test_a_symbol_that_crashes_on_every_call_gets_no_verdict(library):
    done = command("audit", library, "--bind", f"{OP}=bad", "--depth", "quick")
    assert done.returncode == 2
    assert "FAIL" not in done.stdout


def test_an_executable_is_tried_at_many_lengths(tmp_path):
    (tmp_path / "filter.c").write_text(
        f'#include <stdio.h>\n#include "{HEADER}"\n'
        "float x[4096]; uint16_t y[4096];\n"
        "int main(void) { size_t n;\n"
        "  while ((n = fread(x, 4, 4096, stdin))) tail_truncates(x, y, n), fwrite(y, 2, "
        "n, stdout);\n"
        "}\n"
    )
    program = tmp_path / "filter"
    compile_c("-O2", tmp_path / "filter.c", "-o", program)
    found = result(halfcheck.audit(program, exec=True, op=OP, depth="quick", jobs=1), OP)
    assert causes(found) == {"position-dependent"}


@pytest.mark.parametrize(
    "options", [["--lanes", "0"], ["--lanes", "99999"], ["--align", "3"], ["--lane-bits", "7"]]
)
def test_a_senseless_shape_is_refused(options):
    done = command("audit", HEADER, "--bind", f"{OP}=row", *options)
    assert done.returncode == 2
    assert options[0].split("-")[2] in done.stderr


@pytest.mark.parametrize("word", ["1,2*x", "1*9999999,", "1,,2"])
def test_a_misspelled_array_is_refused(word):
    assert command("explain", OP, word, "--target", HEADER, "--bind", f"{OP}=row").returncode == 2


SHARED_ROWS = [
    ("lanes.h --bind f32_to_f16=eight_right", ""),
    ("lanes.h --bind f32_to_f16=eight_repeats_four", "lanes-mixed"),
    ("lanes.h --bind f16_to_e5m2=two_leak_carry --lanes 2", "lanes-mixed"),
    ("lanes.h --bind f32_to_f16=row_tail_truncates", "position-dependent"),
    ("arrays.py --bind f32_to_f16=tail_loses_a_bit", "position-dependent"),
    ("faults.h --bind f16_add=f16_add_array_skips_tail", "result-not-written"),
    ("faults.h --bind f32_to_f16=f16_pair_stores_four --lanes 2", "writes-out-of-bounds"),
    ("arrays.py --bind f32_to_bf16=stochastic_bf16", "not-deterministic"),
]


@pytest.mark.long
@pytest.mark.parametrize(("line", "cause"), SHARED_ROWS)
def test_the_known_array_cases(shared, line, cause):
    if os.uname().machine != "x86_64" and "lanes.h" in line:
        pytest.skip("it is AVX2")
    flags = ["--cflags", "-mavx2 -mf16c"] * ("lanes.h" in line)
    done = command("audit", *line.split(), *flags, "--depth", "quick", cwd=shared / "cases")
    assert done.returncode == bool(cause)
    bugs = re.findall(r"^\d+\. (\S+) \(", done.stdout, re.MULTILINE)
    assert cause in bugs if cause else not bugs
