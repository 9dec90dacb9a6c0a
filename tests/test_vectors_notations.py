"""Vector files in binary digits or with values, and files whose last field may be empty."""

import numpy as np
import pytest
from helpers import ROOT, RefusedError, as_options, halfcheck, report_of

# The third is 1.5 + 2^-24, and tests plant a wrong result there.
SUMS = [
    (0x3C00, 0x3C00, 0x4000),
    (0x0001, 0x0001, 0x0002),
    (0x3E00, 0x0001, 0x3E00),
    (0x7BFF, 0x7BFF, 0x7C00),
    (0x8000, 0x8000, 0x8000),
    (0x7C00, 0xFC00, 0x7E00),
]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def result(text, op="f16_add", notation="", **options):
        (tmp_path / "f").write_text(text)
        words = as_options(op=op, notation=notation, **options)
        return report_of("vectors", "verify", "f", *words).results[0]

    return result


def value(code):
    return float(np.uint16(code).view(np.float16))


def places(result):
    return [finding.witness.location for finding in result.violations]


SPELLINGS = {
    "binary": (" ", lambda code: f"{code:016b}"),
    "0b": (",", lambda code: f"0b{code:016b}"),
    "0b without zeros": (" ", bin),
    "binary without zeros": (" ", lambda code: f"{code:b}"),
    "binary in groups": (" ", lambda code: f"{code:019_b}"),
    "joined binary": ("_", lambda code: f"{code:016b}"),
    "hex in a wide register": (" ", lambda code: f"{code:016x}"),
    "hex floats": (",", lambda code: value(code).hex()),
    "upper case": (",", lambda code: value(code).hex().upper()),
    "shortest decimals": (",", lambda code: repr(value(code))),
    "17 digits": ("\t", lambda code: f"{value(code):.17g}"),
    "savetxt": (" ", lambda code: f"{value(code):.18e}"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_right_results_pass_and_a_wrong_one_is_found(run, name):
    separator, spell = SPELLINGS[name]

    def text(rows):
        return "".join(separator.join(map(spell, row)) + "\n" for row in rows)

    right = run(text(SUMS))
    assert (right.status, right.checked) == ("pass", len(SUMS))
    assert places(run(text([*SUMS[:2], (0x3E00, 0x0001, 0x3E01), *SUMS[3:]]))) == ["f:3"]


def test_a_long_binary_file_with_flags(run):
    lines = (ROOT / "vectors/f32_to_f16.txt").read_text().splitlines()
    rows = [[int(word, 16) for word in line.split()[:3]] for line in lines if line[0] != "#"]
    rows[7000][2] ^= 8
    text = "".join(f"{x:032b} {result:016b} {flags:05b}\n" for x, result, flags in rows)
    assert run(text, "f32_to_f16").status == "pass"
    assert places(run(text, "f32_to_f16", flags=True)) == ["f:7001"]


def test_each_column_has_its_own_notation(run):
    assert run("3f800001 0011110000000000 00001\n", "f32_to_f16", flags=True).status == "pass"
    assert run("0x3c 1.0\n0x01 0x1p-16\n", "e5m2_to_f32").status == "pass"
    assert run("1.5 2.5 true\n-1.0 -2.0 false\n", "f16_lt").status == "pass"
    assert places(run("-7 2 -3\n9 -2 -5\n", "i32_div")) == ["f:2"]


def test_digits_that_are_binary_or_hex_get_no_verdict(run):
    text = "00000001 00000001 00000010\n00000010 00000001 00000011\n"
    with pytest.raises(RefusedError, match="--notation a=hex or --notation a=binary"):
        run(text, "e4m3fn_mul")
    assert run(text, "e4m3fn_add", "binary").status == "pass"
    assert run(text, "e4m3fn_add", "hex").status == "fail"


@pytest.mark.parametrize(
    ("op", "text", "notation"),
    [
        ("u32_div", "100 7 14\n50 5 10\n", "value"),
        ("u32_div", "1001 11 11\n", "binary"),
        ("f16_to_i32", "0x4900 10\n0x3c00 1\n", "result=value"),
        ("f16_add", "1 2.5 3.5\n", "value"),
        ("f16_add", "7 5 12\n", "value"),
        ("e5m2_to_f32", "60,1.0\n64,2.0\n", "x=decimal"),
    ],
)
def test_plain_digits_in_another_notation_are_not_accused(run, op, text, notation):
    with pytest.raises(RefusedError, match=f"--notation .*={notation.rpartition('=')[2]}"):
        run(text, op)
    assert run(text, op, notation).status == "pass"


def test_a_pass_on_digits_in_doubt_says_how_they_were_read(run):
    assert "a as hex" in run("3 12 15\n").warnings[0]


def test_bits_that_are_converted_as_an_integer_do_not_pass_as_values(run):
    with pytest.raises(RefusedError, match="--notation"):
        run("1024 1024.0\n2 2.0\n", "f16_to_f32")


def test_hex_without_zeros_is_known_by_a_letter_on_any_line(run):
    assert places(run("0 0\n" * 5000 + "3c 3c01\n", "e5m2_to_f16")) == ["f:5001"]


@pytest.mark.parametrize(
    ("op", "text"),
    [
        ("f32_to_f16", "0x1.001p+0 0x1.001p+0"),  # the code forgot to round
        ("f32_to_f16", "1.0 0x1.00000000000000001p+0"),
        ("f32_to_f16", "1.0 1.00000000000000000001"),
        ("f32_to_f16", "0x1p-24 5.96e-08"),
        ("f32_to_f16", "0x1p+20 1048576.0"),
        ("f32_to_f16", "0.0 1e-9999"),
        ("f32_to_f16", "0.1 0x2e66"),
        ("f32_to_e4m3fn", "inf inf"),
        ("f32_to_e4m3fnuz", "-0.0 -0.0"),
        ("f32_to_e2m1", "nan nan"),
        ("f16_to_i8", "1.5 1.5"),
        ("f16_to_u8", "-1.0 -1"),
    ],
)
def test_a_value_is_never_rounded(run, op, text):
    with pytest.raises(RefusedError, match=r"^f:1: .* is not exactly a value of"):
        run(text + "\n", op)


@pytest.mark.parametrize(
    ("op", "text", "options"),
    [
        ("f16_copysign", "1.0 nan -1.0\n", {}),
        ("f32_to_f16", "nan 0x7e00 10\n", {"flags": True}),
        ("f32_to_f16", "0x7f800001 nan\n", {"nan": "quiet"}),
    ],
)
def test_no_verdict_depends_on_the_bits_of_nan(run, op, text, options):
    with pytest.raises(RefusedError, match="f:1: nan doesn't say which NaN"):
        run(text, op, **options)


def test_a_number_where_nan_is_due_fails(run):
    assert places(run("nan 1.0 1.0\n1.0 1.0 2.0\n")) == ["f:1"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0011110000000000 001111000000000x\n", "f:3: result .* unknown"),
        ("0011110000000000 0011110000000002\n", "f:3: result .* not a bit pattern in binary"),
        ("0011110000000000 10011110000000000\n", "f:3: result .* too wide"),
        ("0011110000000000 00111100", "f:3: the file is cut short"),
    ],
)
def test_damaged_binary(run, line, message):
    with pytest.raises(RefusedError, match=message):
        run("0011110000000000 0011110000000000\n" * 2 + line, "f16_abs")


TABLE = [("0x00", "0x0p+0", ""), ("0x01", "0x0.4p-8", "*"), ("0x40", "0x1p+0", "")]


@pytest.mark.parametrize("heading", ["", "code,value,subnormal\n", "x,result,note\n", "x,result\n"])
@pytest.mark.parametrize("separator", [",", ", ", "\t"])
@pytest.mark.parametrize("remark", ["*", "the smallest one"])
def test_a_last_field_that_may_be_empty(run, heading, separator, remark):
    text = heading + "".join(separator.join(row) + "\n" for row in TABLE).replace("*", remark)
    right = run(text, "e4m3fnuz_to_f32")
    assert (right.status, right.checked) == ("pass", 3)
    wrong = run(text.replace("0x0.4p-8", "0x0.4p-7"), "e4m3fnuz_to_f32")
    assert places(wrong) == [f"f:{2 + bool(heading)}"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,result,note\n3c,3c00,\n40,4000,4001\n", "could be the result"),
        ("x,result,expected\n3c,3c00,\n40,,4000\n", "f:3: field 2 is empty"),
        ("x result expected\n3c 3c00 3c00\n40 4000\n", "f:3: 2 fields"),
        ("dut,x\n00,3c,\n00,40,*\n", "the columns are dut x"),
    ],
)
def test_an_empty_field_hides_no_result(run, text, message):
    with pytest.raises(RefusedError, match=message):
        run(text, "e5m2_to_f16")


def test_a_table_of_codes_is_not_accused_when_read_backwards(run):
    text = "0x3c,1.0\n0x40,2.0\n"
    with pytest.raises(RefusedError, match="--columns"):
        run(text, "f32_to_e5m2")
    assert run(text, "f32_to_e5m2", columns="result x").status == "pass"


def test_rows_of_a_dot_product_as_values_and_in_binary(run):
    assert run("1.0 2.0 3.0 4.0 0.5 11.5\n", "f16_dot_f32", length=2).status == "pass"
    assert places(run("1.0 2.0 3.0 4.0 0.5 3.5\n", "f16_dot_f32", length=2)) == ["f:1"]
    line = f"{0x3C00:016b} {0x4000:016b} {0:032b} {0x40000000:032b}\n"
    assert run(line, "f16_dot_f32", length=1).status == "pass"


def test_the_option_on_the_command_line():
    words = "vectors", "verify", "-", "--op", "u8_div", "--notation"
    assert halfcheck(*words, "value", input="200 10 20\n").returncode == 0
    assert halfcheck(*words, "value", input="200 10 21\n").returncode == 1
    for bad in ("octal", "x=hex"):
        done = halfcheck(*words, bad, input="200 10 20\n")
        assert (done.returncode, "--notation" in done.stderr) == (2, True)
