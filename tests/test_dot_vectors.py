"""Vector files of dot products, and `explain`."""

import json
import subprocess

import numpy as np
import pytest
from helpers import causes, finding
from helpers import halfcheck as command

import halfcheck

pytestmark = pytest.mark.long

H100 = "block=16,aligned-bits=25,rounding=toward-zero,zero=positive,nan=0x7fffffff"


def generate(folder, *words):
    done = command("vectors", "generate", folder, "--op", "f16_dot_f32", *words)
    assert done.returncode == 0, done.stderr
    return folder / done.stdout.split()[0]


def verify(path, *words):
    done = command("vectors", "verify", path, "--out", path.parent / "out", *words)
    return (
        done.stderr
        if done.returncode == 2
        else halfcheck.read_report(path.parent / "out").results[0]
    )


@pytest.mark.parametrize("layout", ["text", "json", "npz"])
@pytest.mark.parametrize("claim", [["--parameters", H100], ["--length", "1"]])
def test_our_own_files_pass(tmp_path, layout, claim):
    found = verify(generate(tmp_path, "--as", layout, "--count", 400, *claim))
    assert found.status == "pass" and found.checked > 390


def test_a_file_has_the_models_bits(tmp_path):
    words = "--parameters", "order=((c+0..1)+2),aligned-bits=13", "--length", 3, "--count", 300
    data = json.loads(generate(tmp_path, "--as", "json", *words).read_text())
    for case in (case for case in data["cases"] if case["match"] == "exact"):
        a, b = ([int(text, 16) for text in case[name]] for name in "ab")
        expected = halfcheck.expected("f16_dot_f32", a, b, int(case["c"], 16), parameters=words[1])
        assert expected == int(case["result"], 16)
    assert verify(generate(tmp_path, *words)).status == "pass"
    subprocess.run(["cc", "-fsyntax-only", generate(tmp_path, "--as", "c", *words)], check=True)


def test_one_changed_bit_is_found_at_its_line(tmp_path):
    path = generate(tmp_path, "--parameters", H100, "--count", 50)
    lines = path.read_text().splitlines()
    *operands, result, match, tag = lines[20].split()
    lines[20] = " ".join([*operands, f"{int(result, 16) ^ 1:08x}", match, tag])
    path.write_text("\n".join(lines) + "\n")
    fault = finding(verify(path), "differs-from-model")
    assert (fault.count, fault.witness.location) == (1, f"{path}:21")


def test_results_without_a_header_are_judged_by_the_bound(tmp_path):
    arrays = dict(np.load(generate(tmp_path, "--as", "npz", "--length", 8)))
    a, b, c = arrays["a"].view("f2"), arrays["b"].view("f2"), arrays["c"].view("f4")
    path, words = tmp_path / "mine.npz", ("--op", "f16_dot_f32", "--length", 8)
    with np.errstate(all="ignore"):
        for used, expected in ((8, set()), (7, {"lost-term"})):
            np.savez(path, a=a, b=b, c=c, result=(a.astype("f4") * b)[:, :used].sum(1) + c)
            assert causes(verify(path, *words)) == expected
    assert "shape (2048, 64)" in verify(path, *words[:2])


def test_what_does_not_fit_is_refused(tmp_path):
    assert "leave out --length" in verify(generate(tmp_path, "--count", 5), "--length", 3)
    done = command("vectors", "generate", tmp_path, "--op", "f16_dot_f32", "--length", 500)
    assert done.returncode == 2 and "--as npz" in done.stderr


def test_explain_shows_the_bound_or_the_models_bits():
    words = "explain", "f16_dot_f32", "4096,1*3", "4096,1*3", "0", "--backend", "reference"
    assert {"16777219", "16777220", "allowed"} <= set(command(*words).stdout.split())
    assert "16777218" in command(*words, "--parameters", H100).stdout.split()
    assert "add --length 4" in command(*words, "--length", 2).stderr
    assert "takes a, b, c" in command(*words[:4]).stderr
