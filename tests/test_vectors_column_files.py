"""Cases that have a file for each column, as $readmemh and $readmemb need."""

from pathlib import Path

import pytest
from helpers import ROOT, RefusedError, as_options, halfcheck, report_of

# Of f16_sub, whose operands can't be swapped.
A, B = "4200\n3c00\n7bff\n0002\n", "3c00\n4000\nfbff\n0001\n"
RIGHT, FLAGS = "4000\nbc00\n7c00\n0001\n", "00\n00\n05\n00\n"
WRONG = RIGHT.replace("7c00", "7bff")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def report(files, op="f16_sub", **options):
        for name, text in files.items():
            Path(name).write_text(text)
        return report_of("vectors", "verify", *files, *as_options(op=op, **options))

    return report


def places(report):
    return [finding.witness.location for each in report.results for finding in each.violations]


@pytest.mark.parametrize(
    "names",
    [
        "a.mem b.mem diff.mem",
        "a.mem b.mem y.mem",
        "a.hex b.hex c.hex",
        "x.txt y.txt z.txt",
        "f16_sub_opA.mem f16_sub_opB.mem f16_sub_res.mem",
        "in1.mem in2.mem out.mem",
        "ina.dat inb.dat expected.dat",
    ],
)
def test_names_say_which_is_which_in_any_order(run, names):
    a, b, result = names.split()
    report = run({result: RIGHT, b: B, a: A})
    assert (report.exit_code, [each.checked for each in report.results]) == (0, [4])
    assert places(run({b: B, result: WRONG, a: A})) == [f"{result}:3"]


def test_an_order_in_doubt_accuses_nothing(run):
    assert run({"p": A, "s": B, "t": RIGHT}).exit_code == 0
    swapped = {"s": B, "p": A, "t": RIGHT}
    with pytest.raises(RefusedError, match=r"don't say which is which.*--columns=a,b,result"):
        run(swapped)
    assert run(swapped, columns="b a result").exit_code == 0
    assert places(run(swapped | {"t": WRONG}, columns="b a result")) == ["t:3"]


def test_all_that_readmemh_allows(run):
    a = "// operands\n@0 42_00 3c00 /* two\nmore */ 7bff\n\n@10\n0002 // tiny\n"
    b = "@10 1\n@0\n3C00 4000 FBFF"
    result = "/* dump */\n@2\n7c00\n@0\n4000\nbc00\n@1_0 0001\n"
    assert run({"a": a, "b": b, "out": result}).exit_code == 0
    assert places(run({"a": a, "b": b, "out": result.replace("bc00", "3c00")})) == ["out:6"]


def test_binary_files_and_headings(run):
    def binary(text):
        return "".join(f"{int(word, 16):019_b}\n" for word in text.split())

    files = {"a": "a\n" + binary(A), "b": "b\n" + binary(B), "c": "c\n" + binary(WRONG)}
    assert places(run(files)) == ["c:4"]


def test_a_file_of_flags(run):
    files = {"a": A, "b": B, "flags": FLAGS, "out": RIGHT}
    assert run(files, flags=True).exit_code == 0
    files["flags"] = FLAGS.replace("05", "01")
    assert places(run(files, flags=True)) == ["out:3"]
    assert run(files).results[0].warnings == ["Not checked without --flags: flags."]
    with pytest.raises(RefusedError, match="no column of flags"):
        run({"a": A, "b": B, "out": RIGHT}, flags=True)


def test_the_results_are_judged_and_not_the_expected_ones(run):
    report = run({"a": A, "b": B, "expected_out": RIGHT, "dut_out": WRONG})
    assert places(report) == ["dut_out:3"]
    with pytest.raises(RefusedError, match="--columns"):
        run({"a": A, "b": B, "out": RIGHT, "rtl": WRONG})


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (RIGHT[:-5], "a has 4, b has 4, out has 3"),
        (RIGHT + "0000\n", "out has 5"),
        (RIGHT[:-2], "out:4: the file is cut short"),
        ("@1\n" + RIGHT, "out:2: case 1 is at address @1, but in a at @0"),
        (RIGHT + "@2 7c00\n", "out:5: address @2 already has a value, from line 3"),
        ("@zz\n" + RIGHT, "out:1: '@zz' is not an address"),
        (RIGHT.replace("7c00", "xxxx"), "out:3: result xxxx has unknown"),
        (RIGHT + "/* the end\n", "out:5: this /. comment is never closed"),
        ("// nothing\n", "out: it holds no value"),
    ],
)
def test_damaged_files(run, result, message):
    with pytest.raises(RefusedError, match=message):
        run({"a": A, "b": B, "out": result})


@pytest.mark.parametrize("separator", [" ", "_"])
def test_whole_files_stay_apart(run, separator):
    def whole(results):
        rows = zip(A.split(), B.split(), results.split(), strict=True)
        return "".join(separator.join(row) + "\n" for row in rows)

    report = run({"a": whole(RIGHT), "b": whole(WRONG), "c": whole(RIGHT)})
    assert [each.status for each in report.results] == ["pass", "fail", "pass"]
    with pytest.raises(RefusedError, match="b holds one column, but a does not"):
        run({"a": whole(RIGHT), "b": B})


def test_several_words_on_a_line_are_not_accused_as_whole_cases(run):
    files = {"a": "4200 3c00 7bff\n", "b": "3c00 4000 fbff\n", "diff": "4000 bc00 7c00\n"}
    assert run(files).exit_code == 0
    files["diff"] = "4000 bc00 7bff\n"
    with pytest.raises(RefusedError, match="a column each"):
        run(files)
    assert places(run(files, columns="a b result")) == ["diff:1"]


def test_lines_that_are_too_long_for_a_case_are_columns(run):
    files = {name: text.replace("\n", " ") for name, text in {"p": A, "s": B, "t": WRONG}.items()}
    assert places(run(files, columns="a b result")) == ["t:1"]


def test_a_sum_may_be_an_operand(run):
    assert run({"sum": "4400\n", "y": "4000\n"}, "f16_sqrt").exit_code == 0


def test_underscores_between_digits_are_not_joined_fields(run):
    files = {"in": "3f80_0000\n4000_0000\n", "out": "3c00\n4001\n"}
    assert places(run(files, "f32_to_f16")) == ["out:2"]


def test_blocks(run):
    lines = (ROOT / "vectors/f32_to_mxfp4.scale-rule-floor.txt").read_text().splitlines()
    rows = [line.split() for line in lines if " exact " in line][:20]

    def files():
        spans = {"x": slice(32), "scales": slice(32, 33), "codes": slice(33, 65)}
        return {k: "".join(" ".join(row[s]) + "\n" for row in rows) for k, s in spans.items()}

    assert run(files(), "f32_to_mxfp4", scale_rule="floor").exit_code == 0
    rows[7][40] = f"{int(rows[7][40], 16) ^ 4:x}"
    assert places(run(files(), "f32_to_mxfp4", scale_rule="floor")) == ["codes:8"]


def test_a_folder_and_a_pipe(tmp_path):
    for name, text in {"a.mem": A, "b.mem": B, "diff.mem": RIGHT}.items():
        (tmp_path / name).write_text(text)
    words = "vectors", "verify", "--op", "f16_sub"
    assert halfcheck(*words, tmp_path).returncode == 0
    done = halfcheck(*words, "a.mem", "b.mem", "-", cwd=tmp_path, input=WRONG)
    assert (done.returncode, "<stdin>:3" in done.stdout) == (1, True)
