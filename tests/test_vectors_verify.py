"""What `vectors verify` makes of the files that come back."""

import json
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT, causes, finding, halfcheck

from halfcheck._commands import Options
from halfcheck._core.claims import Claim
from halfcheck._errors import HalfcheckError
from halfcheck._vectors.header import TESTFLOAT_ROUNDINGS
from halfcheck._vectors.judging import sample, spool
from halfcheck._vectors.judging.verify import verify
from halfcheck._vectors.reading import lines
from halfcheck._vectors.writing.generate import Order, generate

VECTORS = ROOT / "vectors"
OP = "e5m2_to_f16"
# The third is wrong: it should give 4000.
ROWS = [("3c", "3c00"), ("0a", "0a00"), ("40", "4001"), ("fb", "fb00")]
PLAIN = "".join(f"{x} {y}\n" for x, y in ROWS)
HEADER = f"# format: halfcheck-vectors\n# version: 1\n# op: {OP}\n# count: 4\n"


@pytest.fixture
def check(tmp_path, monkeypatch):
    """The result for a file, named f, with this content."""
    monkeypatch.chdir(tmp_path)

    def run(content, op=OP, flags=False, columns=(), **claim):
        (tmp_path / "f").write_bytes(content.encode() if isinstance(content, str) else content)
        report = verify(["f"], Options((op,) * bool(op), Claim(**claim)), flags, columns)
        assert report.exit_code == bool(report.results[0].wrong)
        return report.results[0]

    return run


def each(template):
    return "".join(template.format(x=x, y=y) for x, y in ROWS)


SAVED = {
    "plain": (PLAIN, 3),
    "crlf": (each("{x} {y}\r\n"), 3),
    "cr": (each("{x} {y}\r"), 3),
    "bom": ("\ufeff" + HEADER + PLAIN, 7),
    "upper case": ((HEADER + each("0x{x} 0x{y}\n")).upper(), 7),
    "tabs": (each("  {x}\t\t{y} \n"), 3),
    "commas": ("x,result,\n" + each("{x}, {y},\n") + ",,\n", 4),
    "a spreadsheet": (HEADER.replace("\n", ";;\n") + each('"{x}";"{y}";\n'), 7),
    "comments": ("// a\n\n" + each("{x} {y} # b\n\n#c\n"), 9),
    "a title": ("Output of run 12\n=========\ninput output\n" + PLAIN, 6),
    "a title like names": ("Output data\n" + PLAIN, 4),
    "a title like a value": ("f16 test results\n" + PLAIN, 4),
    "other order": ("index,got,expected,x\n" + each("99999,{y},0000,{x}\n"), 4),
    "no last newline": (PLAIN[:-1], 3),
    "no padding": (PLAIN.replace("0a 0a", "a a"), 3),
    "flags and words": (each("{x} {y} 00 exact tie\n"), 3),
    "latin-1 comment": (b"# caf\xe9\n" + PLAIN.encode(), 4),
}


@pytest.mark.parametrize("chunk", [1 << 19, 3])
@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(check, monkeypatch, name, chunk):
    monkeypatch.setattr(lines, "_CHUNK", chunk)
    content, line = SAVED[name]
    result = check(content)
    witness = result.violations[0].witness
    assert (result.checked, result.wrong, witness.inputs) == (4, 1, ["0x40"])
    assert witness.location == f"f:{line}"


def test_headings_are_reported(check):
    assert check("my run\n" + PLAIN).notes == [
        "Line 1 was read as a heading, not as a case: my run"
    ]


def test_columns_by_option(check):
    assert check(each("t=5 {y} {x}\n"), columns=["-", "result", "x"]).wrong == 1


BAD = [
    ("", "f:1: the file is empty"),
    (HEADER, "f:4: it ends before its first case"),
    (HEADER + PLAIN[:-8], "f:7: the file is cut short: it has 3 cases, and its header says 4"),
    (HEADER + PLAIN + PLAIN, "f:9: more cases than the header's count"),
    (PLAIN[:-2], "f:4: the file is cut short in the middle"),
    (PLAIN[:-6], "f:4: 1 field where line 1 has 2; is it cut short"),
    (PLAIN + "01 0100 00\n", "f:5: 3 fields where line 1 has 2"),
    (PLAIN + "100 0000\n", "f:5: x 100 is too wide: e5m2 has 8 bits"),
    (PLAIN + "01 1" + "0" * 16 + "\n", "f:5: result 10+ is too wide"),
    (PLAIN + "01 xxxx\n", r"f:5: result xxxx has unknown \(x\)"),
    ("xx zzzz\n" + PLAIN, r"f:1: x xx has unknown \(x\)"),
    ("3c error\n" + PLAIN, "f:1: result 'error' is not a bit pattern"),
    (PLAIN + "1.5 1.5\n", "f:5: x '1.5' is not a bit pattern"),
    (PLAIN + "01 0x\n", "f:5: result '0x' is not a bit pattern"),
    (PLAIN + "test done\n", "f:5: x 'test' is not a bit pattern"),
    ("3c,,00\n", "f:1: field 2 is empty"),
    ("3c\n", "f:1: 1 field, but e5m2_to_f16 needs 2"),
    (each("{x} {y} {y}\n"), "f:1: flags 3c00 is too wide.*--columns"),
    (each("{x} {y} 00 exact tie {y}\n"), "f: column 6 is not judged.*--columns"),
    ("x result got\n" + each("{x} {y} {y}\n"), "f:2: two columns could be the result"),
    ("result,flags\n3c,00\n", "f:2: the columns are result flags"),
    ("x,result,flags\n,3c,00\n", "f:2: 2 fields under 3 columns"),
    ("words only\n" * 30, "f:1: 'words' is not a bit pattern"),
    (HEADER.replace(": 1", ": 2") + "new layout\n", "f:2: format version 2"),
    (HEADER.replace(OP, "f16_nop") + PLAIN, "f:3: no operation is named"),
    (HEADER + "# claim: rounding=sideways\n" + PLAIN, "f:5: rounding=sideways is not a claim"),
    (HEADER.replace("4", "many") + PLAIN, "f:4: count 'many' is not a whole number"),
    (PLAIN + "#" * 4097 + "\n", "f:5: the line is longer than the limit of 4,096"),
    (PLAIN.encode("utf-16"), "f:1: not UTF-8 text"),
    ('{"format": "halfcheck-vectors",\n "ver', "f:2: not valid JSON"),
    ('{"format": "halfcheck-vectors", "version": 2}', "f: format version 2"),
    ('{"format": "other"}', "f: not a file of vectors"),
    (b"PK\3\4 and no more", "f: not a whole npz file"),
]


@pytest.mark.parametrize(("content", "message"), BAD, ids=[message for _, message in BAD])
def test_bad_files_name_the_line_and_the_cause(check, content, message):
    with pytest.raises(HalfcheckError, match=f"^{message}"):
        check(content)


def test_bad_json_cases(check):
    def cases(*rows):
        return json.dumps({"format": "halfcheck-vectors", "version": 1, "op": OP, "cases": rows})

    good = {"x": "0x3c", "result": "3C00"}
    assert finding(check(cases(good, good | {"result": "0"})), "unexplained").witness.location == (
        "f: case 2"
    )
    for bad in ({"x": "3c"}, good | {"x": 60}, good | {"x": "100"}, None):
        with pytest.raises(HalfcheckError, match=r"^f: case 2: "):
            check(cases(good, bad))
    with pytest.raises(HalfcheckError, match="no case"):
        check(cases())


def test_npz_from_numpy(check, tmp_path):
    def arrays(**named):
        np.savez_compressed(tmp_path / "a.npz", **named)
        return (tmp_path / "a.npz").read_bytes()

    x = np.arange(256, dtype=np.uint8)
    result = (x.astype(np.uint16) << 8).view(np.float16)
    assert check(arrays(x=x, result=result.astype(">f2"))).exhaustive
    for bad in (result.astype(np.float64), result[1:], result[None], result.astype(object)):
        with pytest.raises(HalfcheckError, match=r"^f: "):
            check(arrays(x=x, result=bad))


def test_an_endless_line_is_refused_while_the_pipe_is_open():
    command = [sys.executable, "-m", "halfcheck", "vectors", "verify", "-", "--op", OP]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdin.write(PLAIN.encode() + b"0" * 5000)
        child.stdin.flush()
        assert child.wait(120) == 2
        assert b"<stdin>:5: the line is longer" in child.stderr.read()


def test_a_bare_file_needs_its_operation(check):
    with pytest.raises(HalfcheckError, match="--op"):
        check(PLAIN, op=None)


def test_the_file_s_claim_holds_unless_options_override_it(check, tmp_path):
    ((path, _),) = generate(tmp_path, Order(("f16_to_e5m2",), Claim("up"), count=300))
    assert check(path.read_text(), None).wrong == 0
    assert causes(check(path.read_text(), None, rounding="nearest-even")) == {"rounds-up"}


def test_repeats_do_not_make_a_file_exhaustive(check):
    rows = [f"{x:02x} {x:02x}00\n" for x in range(256)]
    assert check("".join(rows + rows[:9])).exhaustive
    result = check("".join(2 * rows[1:]))
    assert not result.exhaustive
    assert "255 of the 256 edge cases, 99.6%" in result.coverage


def test_flags_are_checked_on_request(check):
    text = "3c 3c00 00\n7d 7f00 00\n40 4001 1f\n"
    assert causes(check(text)) == {"unexplained"}
    result = check(text, flags=True)
    witness = finding(result, "wrong-flags").witness
    assert (result.wrong, witness.location) == (2, "f:2")
    assert witness.text.endswith("with flags 00 (none), expected 10 (invalid)")
    with pytest.raises(HalfcheckError, match="no column of flags"):
        check(PLAIN, flags=True)


def test_divisions_in_any_order(check):
    text = "07 02 03\n09 03 03\n08 02 05\n01 00 ff\nf0 03 00\n0a 02 06\n"
    result = check(text, "u8_div", n_range=((0, 100),))
    counts = result.checked, result.wrong, result.divisors_checked, result.wrong_divisors
    assert counts == (4, 2, 2, 1)
    places = {each.cause: each.witness.location for each in result.findings}
    assert places == {"unexplained": "f:3", "no-defined-result": "f:4", "outside-claim": "f:5"}
    assert check("00 01 00\n01 01 01\n", "u8_div", n_range=((0, 1),), d_range=((1, 1),)).exhaustive


def test_a_rare_cause_outside_the_sample_is_still_named(check, monkeypatch):
    monkeypatch.setattr(sample, "_SAMPLE", 64)
    x = np.arange(0x3F000001, 0x3F800000, 2003)
    rare = np.arange(0x47623457, 0x47623457 + 60, 6)
    text = "".join(f"{v:08x} {(v >> 21) - 448:02x}\n" for v in x.tolist())
    result = check(text + "".join(f"{v:08x} 7c\n" for v in rare.tolist()), "f32_to_e5m2")
    assert causes(result) == {"rounds-toward-zero", "early-overflow"}


def test_distinct_values_are_counted_on_disk(monkeypatch):
    monkeypatch.setattr(spool, "_HELD", 100)
    arrays = (np.arange(start, start + 70, dtype=np.uint64) for start in range(0, 1000, 50))
    assert spool.count_distinct(arrays) == 1020


def test_range_files(check):
    text = (VECTORS / "f32_to_e5m2.ranges.txt").read_text()
    result = check(text, None)
    assert (result.checked, result.exhaustive, result.wrong) == (1 << 32, True, 0)

    early = text.replace("476fffff 7b", "47600000 7b").replace("47700000 ", "47600001 ")
    early = early.replace("c76fffff fb", "c7600000 fb").replace("c7700000 ", "c7600001 ")
    (found,) = check(early, None).violations
    line = next(i for i, row in enumerate(early.splitlines(), 1) if row.startswith("47600001"))
    assert (found.cause, found.count) == ("early-overflow", 2 * 0xFFFFF)
    assert found.witness.location == f"f:{line}"

    with pytest.raises(HalfcheckError, match=f"f:{line}: this range starts at 47700001"):
        check(text.replace("47700000 ", "47700001 "), None)
    uncounted = [row for row in text.splitlines(keepends=True) if "count" not in row]
    with pytest.raises(HalfcheckError, match="cut short: the ranges end at"):
        check("".join(uncounted[:-1]), None)


def test_folders_reports_and_baselines(tmp_path):
    folder, pinned = tmp_path / "v", tmp_path / "baseline.json"
    done = halfcheck("vectors", "generate", folder, "--op", "e2m1_ab?", "--op", "e2m1_neg")
    assert done.returncode == 0
    path = folder / "e2m1_neg.txt"
    path.write_text(path.read_text().replace("\n3 b", "\n3 c"))
    (folder / "firmware.h").write_text("")
    report = verify([str(folder)], Options(out=tmp_path / "out"))
    assert (report.exit_code, [r.status for r in report.results]) == (1, ["pass", "fail"])
    assert [b.name for b in report.backends if b.skipped] == [str(folder / "firmware.h")]
    assert (tmp_path / "out/report.json").is_file()
    assert verify([str(folder)], Options(("e2m1_abs",))).exit_code == 0
    assert verify([str(folder)], Options(("e2m1_add",))).exit_code == 2

    verify([str(path)], Options(baseline=pinned, update_baseline=True))
    assert verify([str(path)], Options(baseline=pinned)).exit_code == 0
    path.write_text(path.read_text().replace("\n3 c", "\n3 d"))
    assert verify([str(path)], Options(baseline=pinned)).exit_code == 1


def test_refusals(tmp_path):
    for paths, options, message in [
        ([str(tmp_path)], Options(), "holds no file"),
        ([str(tmp_path / "absent.txt")], Options(), "No such file"),
        (["a.h"], Options(), "C header"),
    ]:
        with pytest.raises(HalfcheckError, match=message):
            verify(paths, options)


def test_berkeley_testfloat_s_files(shared, check):
    roundings = {theirs: ours for ours, theirs in TESTFLOAT_ROUNDINGS.items()}
    paths = sorted((shared / "testfloat").glob("*.txt"))
    assert paths
    for path in paths:
        op, rounding, _ = path.name.split(".")
        result = check(path.read_bytes(), op, flags=True, rounding=roundings[rounding])
        assert (result.wrong, result.checked) == (0, path.read_bytes().count(b"\n")), path.name

    truncated = (shared / "testfloat/f32_to_f16.minMag.txt").read_text()
    assert causes(check(truncated, "f32_to_f16")) == {"rounds-toward-zero"}
    changed = truncated.replace("C07F3FFF C3F9", "C07F3FFF C3F8", 1)
    (found,) = check(changed, "f32_to_f16", rounding="toward-zero").violations
    assert (found.count, found.witness.location) == (1, "f:3")
