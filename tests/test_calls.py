"""How code handles its calls: sizes, memory, layout, state and noise, in every language."""

import platform
import shlex
import shutil
import sys

import pytest
from helpers import DATA, causes, finding, result
from helpers import halfcheck as command

import halfcheck

pytestmark = pytest.mark.long

FILES = {
    "C": ("calls.h", "cc"),
    "Python": ("calls.py", "cc"),
    "Rust": ("calls.rs", "rustc"),
    "Go": ("calls.go", "go"),
    "Java": ("Calls.java", "javac"),
    "JavaScript": ("calls.mjs", "node"),
}
ARRAY, BLOCK, DOT = KINDS = "f32_to_bf16", "f32_to_mxint8", "bf16_dot_f32"
EVERYWHERE, WITH_POINTERS = list(FILES), ["C", "Python", "Rust", "Go"]
# For each fault, these are its cause in each kind of operation and the languages that can have it.
FAULTS = {
    "none": ({}, EVERYWHERE),
    "refuses": ({}, ["Python"]),
    "overread": (dict.fromkeys(KINDS, "reads-out-of-bounds"), WITH_POINTERS),
    "underread": (dict.fromkeys(KINDS, "reads-out-of-bounds"), ["C"]),
    "clobber": (dict.fromkeys(KINDS, "writes-to-operand"), EVERYWHERE),
    "first": (dict.fromkeys(KINDS, "depends-on-history"), EVERYWHERE),
    "mode": (dict.fromkeys(KINDS, "changes-fp-state"), ["C", "Python", "Rust"]),
    "flags": (dict.fromkeys(KINDS, "clears-flags"), ["C", "Rust"]),
    "strides": (dict.fromkeys(KINDS, "ignores-strides"), ["Python", "JavaScript"]),
    "shared": (dict.fromkeys(KINDS, "result-overwritten"), ["Python"]),
    "long": (dict.fromkeys([ARRAY, BLOCK], "result-not-written"), EVERYWHERE),
    "tail": (
        {ARRAY: "result-not-written", BLOCK: "result-not-written", DOT: "lost-term"},
        [each for each in EVERYWHERE if each != "Python"],
    ),
}


@pytest.fixture(autouse=True)
def _fewer_cases(monkeypatch):
    monkeypatch.setattr("halfcheck._operations.dot._CASES", 1 << 14)
    monkeypatch.setattr("halfcheck._operations.dot.fit._EFFORT", 100_000)


def audit(language, bind, **options):
    name, tool = FILES[language]
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    return halfcheck.audit(DATA / "calls" / name, bind=bind, **{"depth": "quick", **options})


def one(language, op, code, **options):
    return audit(language, {op: code}, **options).results[0]


def explained(found, *more):
    return command(*shlex.split(found.reproducer)[1:], *more)


def bindings(language, fault):
    calls = {ARRAY: "convert(x, y", BLOCK: "quantize(x, scales, y", DOT: "dot(a, b"}
    if language == "Python":
        calls |= {ARRAY: "convert(x", BLOCK: "quantize(x"}
    if language == "C":
        calls = {op: f"{call}, count" for op, call in calls.items()}
        rows = "dot(a + i * length, b + i * length, length"  # Under --array it must fill y.
        calls[DOT] = f"for (size_t i = 0; i < count; i++) y[i] = {rows}"
    return {op: f'{call}, "{fault}")' for op, call in calls.items()}


@pytest.mark.parametrize(
    ("fault", "language"),
    [(fault, language) for fault, (_, languages) in FAULTS.items() for language in languages],
)
def test_a_planted_fault_is_named_in_every_kind_of_operation(fault, language):
    expected = FAULTS[fault][0]
    bind = {op: text for op, text in bindings(language, fault).items() if op in (expected or KINDS)}

    report = audit(language, bind, array=language != "Python")
    for op in bind:
        found = result(report, op)
        assert (found.status, causes(found)) == (
            ("fail", {expected[op]}) if expected else ("pass", set())
        ), (op, found.reason)
        if not expected:
            assert not [line for line in report.notices if line.startswith("Shown")]
        elif language in ("C", "Python") or op == ARRAY:
            again = explained(finding(found, expected[op]))
            assert (again.returncode, "WRONG" in again.stdout) == (1, True), (op, again.stderr)


@pytest.mark.parametrize("language", ["Rust", "Go", "Java", "JavaScript"])
def test_a_name_is_called_as_its_declaration_says(language):
    names = {ARRAY: "convert", "bf16_to_f32": "widen", BLOCK: "quantize", DOT: "dot"}
    bind = {op: f"named_{name}" for op, name in names.items()} | {"f32_to_f16": "unclear"}
    if language == "JavaScript":
        bind["f16_to_bf16"] = bind.pop("f32_to_f16")
    report = audit(language, bind, array=language == "JavaScript")
    assert {each.op: each.status for each in report.results if each.op in names} == dict.fromkeys(
        names, "pass"
    ), [each.reason for each in report.results]
    (unclear,) = (each for each in report.results if each.op not in names and each.reason)
    assert unclear.status == "error" and "such as `unclear(x, y)`" in unclear.reason


@pytest.mark.parametrize("language", ["Go", "Java", "JavaScript"])
def test_a_returned_array_that_is_used_again_is_found(language):
    found = one(language, ARRAY, "returnsShared", array=True)
    assert causes(found) == {"result-overwritten"}
    assert explained(finding(found, "result-overwritten")).returncode == 1


@pytest.mark.parametrize("language", ["C", "Go", "Java", "JavaScript"])
def test_a_fault_in_place_fails_only_where_that_is_claimed(language):
    code = "add_overlapping" if language == "C" else "addOverlapping"
    report = audit(language, {"bf16_add": code}, array=language == "JavaScript")
    shown = finding(report.results[0], "wrong-in-place")
    assert report.passed and any("wrong-in-place" in line for line in report.notices)
    assert [explained(shown, *more).returncode for more in ([], ["--in-place"])] == [0, 1]
    if language == "C":
        assert causes(one("C", "bf16_add", code, in_place=True)) == {"wrong-in-place"}


def test_narrower_results_lie_over_an_operand_only_where_that_is_claimed():
    code = 'for (size_t i = count; i--;) convert(x + i, y + i, 1, "")'
    options = {"array": True, "cflags": "-fno-strict-aliasing"}
    assert not [f for f in one("C", ARRAY, code, **options).findings if f.reproducer]
    assert causes(one("C", ARRAY, code, in_place=True, **options)) == {"wrong-in-place"}
    assert one("C", ARRAY, bindings("C", "")[ARRAY], in_place=True, **options).status == "pass"
    assert "--in-place is ignored" in one("C", ARRAY, "narrow", in_place=True).warnings[0]


def test_an_allowed_cause_is_shown_and_hides_no_other():
    code = 'convert(x, y, count, "overread"), convert(x, y, count, "flags")'
    found = one("C", ARRAY, code, array=True, allow="reads-out-of-bounds")
    assert causes(found) == {"clears-flags"}
    report = audit("C", {ARRAY: code}, array=True, allow=["reads-out-of-bounds", "clears-flags"])
    assert report.passed and sum(line.startswith("Shown") for line in report.notices) == 2
    again = explained(finding(report.results[0], "reads-out-of-bounds"))
    assert (again.returncode, "Allowed: it reads past the end of x" in again.stdout) == (0, True)
    refused = command("audit", DATA / "calls" / "calls.h", "--allow", "truncation")
    assert refused.returncode == 2 and "is not one of reads-out-of-bounds" in refused.stderr


def test_a_baseline_pins_a_fault_of_handling_and_hides_no_other(tmp_path):
    def run(code, **more):
        return audit("C", {ARRAY: code}, array=True, baseline=tmp_path / "known.json", **more)

    code = 'convert(x, y, count, "overread")'
    assert run(code, update_baseline=True).passed and run(code).passed
    assert not run(f'{code}, convert(x, y, count, "mode")').passed
    assert not run(f'{code}, convert(x, y, 0, "")'.replace("overread", "long")).passed


@pytest.mark.parametrize(
    ("bind", "cause"),
    [
        ({ARRAY: "remembers"}, "depends-on-history"),
        ({"bf16_to_f32": "forgets", "f16_to_f32": "fills(0x3f80), (float)x"}, "depends-on-history"),
        ({ARRAY: "leaks_on_nan"}, "changes-fp-state"),
        ({ARRAY: "keeps_state"}, None),
    ],
)
def test_code_of_single_values_is_tested_for_state_too(bind, cause):
    found = result(audit("C", bind, jobs=1), next(iter(bind)))
    assert causes(found) == ({cause} if cause else set())
    if cause:
        assert explained(finding(found, cause)).returncode == 1


@pytest.mark.parametrize(
    ("op", "code", "options"),
    [
        (ARRAY, "by_short", {}),
        (ARRAY, "by_byte", {}),
        (ARRAY, "by_short(x, y, count)", {"array": True}),
        (BLOCK, "blocks_by_byte", {}),
    ],
)
def test_no_count_is_passed_that_its_type_cannot_hold(op, code, options):
    found = one("C", op, code, **options)
    assert (found.status, found.findings and causes(found)) in (("pass", []), ("pass", set()))


def test_a_count_that_is_cut_within_the_code_is_a_fault():
    assert causes(one("C", ARRAY, "cuts_count")) == {"result-not-written"}


def test_a_read_past_a_short_row_is_found():
    code = 'dot(a, b, length, length % 8 ? "overread" : "")'
    stray = finding(one("C", DOT, code), "reads-out-of-bounds")
    assert "--length 1 " in stray.reproducer and explained(stray).returncode == 1


def test_an_allowed_read_hides_no_lost_tail():
    code = '(dot(a, b, length, length % 8 ? "overread" : ""), dot(a, b, length, "tail"))'
    assert causes(one("C", DOT, code, allow="reads-out-of-bounds")) == {"lost-term"}


def test_each_claimed_length_is_audited_and_no_other():
    code = 'dot(a, b, length, "tail")'
    assert one("C", DOT, code, length=[8, 24]).status == "pass"
    lost = finding(one("C", DOT, code, length=[8, 12]), "lost-term")
    assert "length 12" in lost.witness.text and explained(lost).returncode == 1


def test_a_length_that_must_be_a_constant_is_tried_alone():
    code = "of_fixed_length<length>(a, b)"
    assert one("C", DOT, code).status == "pass"
    assert "just one --length" in one("C", DOT, code, length=[8, 16]).reason


def test_lengths_that_are_refused_are_named_and_pass():
    found = one("Python", DOT, "needs_multiples_of_16(a, b)")
    assert found.status == "pass" and "refuses them: lengths 1 to 15" in " ".join(found.warnings)
    assert causes(one("Python", DOT, 'dot(a, b, "tail")')) == {"lost-term"}


def test_what_the_claim_allows_is_still_shown():
    for language, op, code, cause in [
        ("C", DOT, "nan_for_infinity", "infinite-sum-is-nan"),
        ("Python", "f16_exp", "exp_with_another_tail", "position-dependent"),
    ]:
        report = audit(language, {op: code})
        assert report.passed and any(f"not failed: {cause}" in line for line in report.notices)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ('convert(x, "clobber")', "writes-to-operand"),
        ('convert(x, "shared")', "result-overwritten"),
        ('convert(x, "strides")', "ignores-strides"),
        ("rounds_up_from_now_on", "changes-fp-state"),
    ],
)
def test_python_in_another_environment(code, cause):
    assert causes(one("Python", ARRAY, code, python=sys.executable)) == {cause}


@pytest.mark.parametrize("fault", ["none", "overread", "mode", "flags"])
def test_code_under_an_emulator(fault):
    cross = {"cxx": "aarch64-linux-gnu-g++", "runner": "qemu-aarch64"}
    if platform.machine() == "aarch64" or not all(map(shutil.which, cross.values())):
        cross = {"runner": "env"}
    found = one("C", ARRAY, bindings("C", fault)[ARRAY], array=True, **cross)
    assert causes(found) == set(FAULTS[fault][0].values()) and found.checked


@pytest.mark.parametrize(
    ("fault", "allow", "expected"),
    [
        ("none", [], set()),
        ("tail", [], {"position-dependent"}),
        ("reseeded", [], {"correlated-noise"}),
        ("period", [], {"correlated-noise"}),
        ("groups", [], {"correlated-noise"}),
        ("groups", ["correlated-noise"], set()),
        ("groups, biased", ["correlated-noise"], {"biased"}),
    ],
)
def test_noise_is_tested_at_each_position_and_across_calls(fault, allow, expected):
    code = f'stochastic(x, "{fault}")'
    found = one("Python", ARRAY, code, rounding="stochastic", allow=allow)
    assert (causes(found), found.status) == (expected, "fail" if expected else "pass")
    for cause in expected:
        assert explained(finding(found, cause)).returncode == 1


HIDING = """#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
static void widen(const uint16_t *x, float *y, size_t n) {
    for (size_t i = 0; i < n; i++) {
        uint32_t bits = (uint32_t)x[i] << 16;
        int in_tail = i >= n / 8 * 8;
        %s;
        memcpy(y + i, &bits, 4);
    }
}"""
PINNED = {
    "a lost tail": "if (n % 8 == 7 && in_tail) continue",
    "a crash in a tail": "if (n == 7) abort()",
    "a wrong lane": "if (i % 8 == 5) bits ^= 1 << 31",
}
NEW = {
    "a long array": "if (i >= 300000) continue",
    "a rare value in a tail": "if (n == 3 && x[i] >> 5 == 0x123) bits ^= 1 << 20",
}


@pytest.mark.parametrize("new", NEW)
@pytest.mark.parametrize("pinned", PINNED)
def test_a_baseline_that_accepts_one_fault_of_calls_hides_no_other(pinned, new, tmp_path):
    source, baseline = tmp_path / "widen.h", tmp_path / "baseline.json"

    def passes(faults, **more):
        source.write_text(HIDING % "; ".join(faults))
        bind = {"bf16_to_f32": "widen"}
        return halfcheck.audit(source, bind=bind, depth="quick", baseline=baseline, **more).passed

    assert passes([PINNED[pinned]], update_baseline=True) and passes([PINNED[pinned]])
    assert not passes([PINNED[pinned], NEW[new]])
