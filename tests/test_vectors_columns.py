"""In a file of vectors, a column that could be the result is judged or named."""

import io
import json
import os

import numpy as np
import pytest
from helpers import (
    ROOT,
    RefusedError,
    as_options,
    halfcheck,
    needs_any_bytes_in_names,
    report_of,
    run_here,
)

OP = "e5m2_to_f16"
HEADER = f"# format: halfcheck-vectors\n# version: 1\n# op: {OP}\n"
GOOD = {"x": "3c", "result": "3c00"}
X, Y = np.array([0x3C, 0x40], np.uint8), np.array([0x3C00, 0x4000], np.uint16)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def report(content, op=OP, **options):
        (tmp_path / "f").write_bytes(content.encode() if isinstance(content, str) else content)
        return report_of("vectors", "verify", "f", *as_options(op=op, **options))

    return report


def as_json(*cases, **more):
    return json.dumps(
        {"format": "halfcheck-vectors", "version": 1, "op": OP, "cases": cases} | more
    )


def as_npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


@pytest.mark.parametrize(
    "value", ["dead", "xxxx", "0x1", "15360", "1.5", "ffffbc00", "16'h3c01", "y=3c01", "3c_01"]
)
def test_one_value_on_any_line_makes_a_column_a_possible_result(run, value):
    text = f"input,expected,hw\n3c,3c00,pending\n40,4000,{value}\n"
    with pytest.raises(RefusedError, match=r"column 3 \(hw\).*--columns=x,-,result"):
        run(text)
    assert "Ignored: column 3 (hw)." in run(text, columns="x result -").results[0].warnings


REFUSED = {
    "unknown heading": ("stimulus gold rtl\n3c 3c00 0001\n", r"column 3 \(rtl\)"),
    "a dash as a name": ("x result -\n3c 3c00 0001\n", "column 3"),
    "after our columns": (
        HEADER + "# columns: x result flags match tag\n3c 3c00 00 exact plain 3c01\n",
        "column 6",
    ),
    "in place of ours": (HEADER + "# columns: x result match\n3c 3c00 3c01\n", "column 3"),
    "by position": ("3c 3c00 none\n40 4000 4001\n", "column 3"),
    "an index that fits": ("index x result\n0 3c 3c00\n", "index"),
    "a moved operand": ("dut x\n00 3c\n", "the columns are dut x"),
    "a later case": (as_json(GOOD, GOOD | {"dut": 1}), "key dut"),
    "nested": (as_json(GOOD | {"dut": {"bits": ["3c01"]}}), "key dut"),
    "beside the cases": (as_json(GOOD, dut=["3c01"]), '"dut"'),
    "a repeated key": (as_json(GOOD).replace('"x"', '"result": "0", "x"'), "twice"),
    "an array": (as_npz(x=X, result=Y, dut=Y + 1), "key dut"),
    "an array of floats": (as_npz(x=X, result=Y, dut=np.ones(2)), "key dut"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_possible_results_are_refused_by_name(run, name):
    content, message = REFUSED[name]
    with pytest.raises(RefusedError, match=message):
        run(content)


def test_columns_that_can_t_be_results_are_named(run):
    for content, label in [
        ("time x result\n0 3c 3c00\n100000 40 4000\n", "column 1 (time)"),
        ("3c 3c00 ok\n", "column 3"),
        ("x got expected\n3c 3c00 0000\n", "column 3 (expected)"),
        (as_json(GOOD | {"note": "first"}), "key note"),
        (as_npz(x=X, result=Y, seed=1), "key seed"),
    ]:
        report = run(content)
        assert (report.exit_code, report.results[0].warnings[-1]) == (0, f"Ignored: {label}.")


def test_a_heading_above_a_rule_still_names_the_columns(run):
    (result,) = run("result x\n------ -\n3c00 3c\n").results
    assert (result.status, result.warnings) == (
        "pass",
        ["Read as a heading, and not judged: lines 1, 2."],
    )


def test_a_case_that_starts_with_a_word_is_no_heading(run):
    (result,) = run("note,x,result\nfirst,40,4001\n999999,3c,3c00\n").results
    assert (result.checked, result.wrong) == (2, 1)


def test_columns_names_keys_and_arrays(run):
    for content in (as_json(GOOD | {"dut": "3c01"}), as_npz(x=X, result=Y, dut=Y + 1)):
        assert run(content, columns="x - result").exit_code == 1
        assert run(content, columns="x result -").exit_code == 0
        with pytest.raises(RefusedError, match="takes x for result"):
            run(content, columns="result x -")


def test_our_own_files_give_no_warnings():
    paths = [*(ROOT / "tests/data/version-1").glob("*e2m1*"), ROOT / "vectors/i32_div.txt"]
    report = report_of("vectors", "verify", *paths)
    assert (report.exit_code, [r.warnings for r in report.results]) == (0, [[]] * len(paths))


@pytest.mark.parametrize(
    ("op", "line"),
    [
        ("f16_lt", "3c00 4000 1 0"),
        ("f16_lt", "3c00 4000 01 00"),
        ("f16_lt", "4000 3c00 0 01"),
        ("f32_to_e2m1", "3f800000 2 3"),
        ("f32_to_e3m2", "3f800000 0c 0d"),
        ("f32_to_e5m2", "3f800000 3c 00"),
        ("f32_to_f16", "00000000 0000 0001"),
        ("u8_div", "07 02 03 00"),
        ("u32_div", "00000007 00000002 00000003 01"),
    ],
)
def test_a_second_result_is_not_taken_for_flags(run, op, line):
    with pytest.raises(RefusedError, match=r"could be the result.*--columns"):
        run(f"{line}\n" * 20, op)


def test_flags_by_position_are_named(run, tmp_path):
    run_here("vectors", "generate", tmp_path, "--op=f16_to_e5m2", "--as=testfloat", "--count=99")
    (path,) = tmp_path.glob("*.txt")
    for text, op in [
        ("3c00 4000 1 00\n7e00 0000 0 10\n", "f16_lt"),
        ("3c 3c00 1f\n", OP),
        (path.read_text(), "f16_to_e5m2"),
    ]:
        (result,) = run(text, op).results
        assert result.status == "pass"
        assert result.warnings[0].startswith("Taken for flags")


def test_fields_joined_by_underscores(run):
    report = run("// dut_out\n4000_4000_4400_00\n3C00_3C00_3C00_00\n", "f16_mul", flags=True)
    assert (report.exit_code, report.results[0].checked, report.results[0].warnings) == (0, 2, [])
    assert run("x dut_out\n3c 3c01\n").exit_code == 1
    assert run("3f80_0000 3c00\n", "f32_to_f16").exit_code == 0
    for text in ("0000_0000_00\n", "3f800000_3c00\n0000_0000\n"):
        with pytest.raises(RefusedError, match=r"\b_\b"):
            run(text, "f32_to_f16")
    assert run("3f_80_00_00 3c01\n3f800000 3c00\n", "f32_to_f16").exit_code == 1


@pytest.mark.parametrize(
    ("op", "unjudged", "judged"),
    [
        ("f32_to_e2m1", "7fc00000 0\n", "3f800000 2\n"),
        ("f32_to_e2m1", "7fc00000 7\n", "3f800000 2\n"),
        ("f16_to_i32", "7e00 80000000\n", "3c00 00000001\n"),
        ("u8_div", "01 00 ff\n", "01 01 01\n"),
    ],
)
def test_unjudged_cases_are_no_pass(run, op, unjudged, judged):
    assert run(unjudged, op).exit_code == 2
    report = run(unjudged + judged, op)
    assert report.exit_code == 0
    assert report.results[0].warnings == ["Not judged, as no result is specified: 1 case."]


def test_a_named_file_that_op_leaves_out_is_no_pass():
    paths = [str(ROOT / f"vectors/{name}_to_f32.txt") for name in ("e2m1", "e2m3")]
    report = report_of("vectors", "verify", *paths, "--op=e2m1_to_f32")
    assert (report.exit_code, "e2m3_to_f32.txt" in report.verdict) == (2, True)


def test_testfloat_s_names_for_unsigned_integers(run, tmp_path):
    def written(pattern):
        folder = tmp_path / pattern.rstrip("*")
        run_here("vectors", "generate", folder, "--op", pattern, "--count=1")
        return sorted(path.name for path in folder.glob("*.txt"))

    assert run("3c00 0000000000000001\n", "f16_to_ui64").results[0].op == "f16_to_u64"
    assert written("ui32_*") == written("u32_*") != []
    assert run(HEADER.replace(OP, "UI32_to_f16") + "1 3c00\n", "ui32_to_f16").exit_code == 0
    (path := tmp_path / "ui64_to_f16.txt").write_text("1 3c00\n")
    with pytest.raises(RefusedError, match="--op ui64_to_f16"):
        run_here("vectors", "verify", path)


@needs_any_bytes_in_names
def test_a_name_that_is_not_utf_8(tmp_path):
    (folder := tmp_path / "v").mkdir()
    for name in (b"caf\xe9.txt", b"caf\xe9.md"):
        (folder / os.fsdecode(name)).write_text(HEADER + "3c 3c01\n")
    done = halfcheck("vectors", "verify", folder, "--out", tmp_path / "out")
    assert (done.returncode, "caf\\xe9.txt" in done.stdout) == (1, True)
