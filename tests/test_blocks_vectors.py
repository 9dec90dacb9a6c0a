"""Vector files of blocks, and `explain` on a block."""

import json
import subprocess
import sys

import jsonschema
import numpy as np
import pytest
from helpers import DATA, ROOT, RefusedError, as_options, causes, finding, report_of, run_here
from helpers import halfcheck as command

sys.path.insert(0, str(DATA))
import blocks

pytestmark = pytest.mark.long
FLOOR = ROOT / "vectors" / "f32_to_mxfp4.scale-rule-floor.txt"


def rows_of(path):
    return [line.split() for line in path.read_text().splitlines() if line[0] != "#"]


def inputs_of(path):
    return np.array([[int(t, 16) for t in row[:32]] for row in rows_of(path)], "u4").view("f4")


def judged(path, op="f32_to_mxfp4", **options):
    return report_of("vectors", "verify", path, *as_options(op=op, **options)).results[0]


@pytest.mark.parametrize("name", list(blocks.ELEMENTS)[:6])
def test_the_published_blocks_are_those_of_a_right_quantizer(name):
    path = ROOT / "vectors" / f"f32_to_{name}.scale-rule-floor.txt"
    with np.errstate(all="ignore"):
        scales, codes = blocks.mx(inputs_of(path), name)
    rows = zip(rows_of(path), scales.tolist(), codes.tolist(), strict=True)
    kept = [(row, [scale, *own]) for row, scale, own in rows if row[-2] != "any"]
    assert all([int(text, 16) for text in row[32:65]] == got for row, got in kept)
    assert sum(row[-2] == "exact" for row, _ in kept) > 48


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("wraps", "scale-wraps"),
        ("floor 126", "scale-not-applied"),
        ("ties away", "rounds-ties-away"),
        ("plus zero", "zero-sign-lost"),
    ],
)
def test_the_published_blocks_show_a_fault_and_its_line(tmp_path, fault, cause):
    x = inputs_of(FLOOR)
    with np.errstate(all="ignore"):
        scales, codes = blocks.mx(x, "mxfp4", "floor", fault)
    np.savetxt(path := tmp_path / "got.txt", np.c_[x.view("u4"), scales, codes], "%x")
    found = judged(path, scale_rule="floor")
    assert causes(found) == {cause}
    witness = finding(found, cause).witness
    line = rows_of(path)[int(witness.location.rpartition(":")[2]) - 1]
    assert int(witness.inputs[1], 16) in [int(text, 16) for text in line[:32]]


def test_decoded_values_and_other_orders_are_read(tmp_path):
    x = inputs_of(FLOOR)
    with np.errstate(all="ignore"):
        (scales, codes), values = blocks.mx(x, "mxfp4", "even"), blocks.fake(x, "mxfp4", "ceil")
    np.savez(tmp_path / "values.npz", x=x, values=values)
    found = judged(tmp_path / "values.npz")
    assert (found.status, found.parameters) == ("pass", {"scale-rule": "ceil"})
    np.savetxt(
        path := tmp_path / "last.csv", np.c_[x.view("u4"), codes, scales], "0x%x", ",", "\r\n"
    )
    assert judged(path, columns="x,codes,scales").parameters == {"scale-rule": "even"}
    with pytest.raises(RefusedError, match=r"last.csv:\d+: codes 0x\w+ is too wide"):
        judged(path)


@pytest.mark.parametrize("layout", ["text", "json", "npz", "c"])
def test_what_is_written_is_read_back(tmp_path, layout):
    options = "--op=bf16_to_nvfp4", "--op=mxint8_to_f32", "--tensor-scale=0.3", "--count=20"
    run_here("vectors", "generate", tmp_path, *options, "--as", layout)
    paths = [path for path in tmp_path.iterdir() if path.name != "manifest.json"]
    if layout == "c":
        subprocess.run(
            ["cc", "-fsyntax-only", "-Wall", "-Werror", "-Wno-unused", *paths], check=True
        )
        return
    report = report_of("vectors", "verify", tmp_path)
    assert sorted(r.checked for r in report.results if not r.wrong) == [320, 640]
    if layout == "json":
        schema = json.loads((ROOT / "docs" / "vectors.schema.json").read_text())
        for path in paths:
            jsonschema.validate(json.loads(path.read_text()), schema)


def test_a_deeper_file_has_more_blocks(tmp_path):
    options = "--op=f16_to_nvfp4", "--depth=standard", "--count=32100"
    run_here("vectors", "generate", tmp_path, *options)
    (path,) = tmp_path.glob("*.txt")
    assert (len(rows_of(path)), judged(path, "f16_to_nvfp4").status) == (32_100, "pass")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text.rpartition("\n")[0].rpartition("\n")[0] + "\n", "cut short: it has 191"),
        (lambda text: text.replace(" exact ", " 7 exact ", 1), "66 fields, but a line has 65"),
        (lambda text: text.replace(" 00000000 ", " ", 1), "64 fields"),
        (lambda text: text.replace(" 00000000 ", " 1.5 ", 1), "not a bit pattern"),
        (lambda text: text.replace("x scales codes", "x codes"), "takes just x scales codes, or"),
        (lambda text: "input scale codes\n" + text, "this is no block"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change, words):
    (path := tmp_path / "bad.txt").write_text(change(FLOOR.read_text()))
    with pytest.raises(RefusedError, match=words):
        judged(path)


def test_explain_shows_a_block():
    done = command("explain", "f32_to_mxfp4", "6", "0.75", "-1.75", "--scale-rule", "floor")
    text = " ".join(done.stdout.split())
    assert done.returncode == 0
    assert "2 x = -1.75 (0xbfe00000) -2 = -2 (0xc) * 2^0 (0x7f) -2 =" in text
    assert "ok 3..31 x = 0" in text
    done = command("explain", "mxfp4_to_f32", "0x7f,0x80", "1,2")
    assert (done.returncode, "1 block of codes, but 2 scales" in done.stderr) == (2, True)
