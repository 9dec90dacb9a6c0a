"""`run`, `explain`, `list` and `merge`; baselines; and bad usage."""

import json
import os
from contextlib import contextmanager
from itertools import chain

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import DATA, ROOT, causes, disagreement, finding, result
from helpers import halfcheck as command
from internals import bundled, edge_cases

import halfcheck
from halfcheck import _commands
from halfcheck._cli import cli
from halfcheck._core.claims import Claim
from halfcheck._core.inputs import EDGE_CASES, Effort
from halfcheck._core.random import random_at
from halfcheck._core.spec import spec_of
from halfcheck._operations.catalog import find
from halfcheck._operations.integer_division import divisors
from halfcheck._runner.settings import Settings


def run(names, *ops, out=None, **settings):
    return _commands.run(names, _commands.Options(ops, settings=Settings(**settings), out=out))


@pytest.mark.long
def test_the_main_job_finds_the_known_figures():
    report = run(["fastdeploy", "tensorrt-sample", "flashinfer-legacy"], "f32_to_f16", "u32_div")
    assert report.exit_code == 0 and not report.baseline.notes
    found = result(report, "f32_to_f16", "fastdeploy")
    assert (found.wrong, found.nan_differences, found.checked) == (352_289_790, 8_388_606, 2**32)
    overflow = finding(found, "early-overflow")
    assert (overflow.count, overflow.witness.inputs) == (8190, ["0x477fe001"])
    # All that are wrong, and all NaNs but the 8,192 that fastdeploy too turns into 0x7fff.
    apart = disagreement(report, "f32_to_f16", "fastdeploy", "tensorrt-sample")
    assert (apart.count, apart.nan_only) == (352_289_790 + 2**24 - 2 - 8192, 2**24 - 2 - 8192)

    divider = result(report, "u32_div")
    witness = finding(divider, "sum-overflows").witness
    assert (witness.inputs, witness.got) == (["0xe0000000", "0x00000007"], "0x00000000")
    assert divider.first_failing_divisor.wrong == 536_870_912
    assert divider.divisors_checked >= 2**20 + 2**22 and not divider.exhaustive
    assert divider.clean_ranges[-1].model_dump() == {"n": (0, 2**31), "d": (1, 2**31)}


@pytest.mark.long
def test_the_disagreement_from_counts_is_that_of_a_plain_count():
    names, op = ["fastdeploy", "cutlass-2017"], find("f16_mul")
    spec, effort = spec_of(op), Effort("standard")
    (swept,), edges = spec.plan(effort).sets, spec.edge_cases(effort)
    functions = [bundled(name, op.name).bindings[op.name].open(op) for name in names]
    batches = (swept.piece(i, 64).batch() for i in range(64))
    count = 0
    for inputs in chain([edges.inputs[edges.sets[EDGE_CASES]]], batches):
        first, second = (each.evaluate(inputs).arrays[0] for each in functions)
        count += np.count_nonzero(
            (first != second) & (np.minimum(first & 0x7FFF, second & 0x7FFF) <= 0x7C00)
        )
    assert disagreement(run(names, op.name), op.name, *names).count == count


def test_xqa_is_run_in_both_of_its_builds():
    assert disagreement(run(["xqa"], "f32_min", depth="quick"), "f32_min", "xqa", "xqa@cubin").count


@pytest.mark.long
def test_a_claim_sets_the_bundled_baseline_aside():
    words = ["run", "flashinfer-legacy", "--depth", "quick", "--op", "u32_div"]
    assert command(*words, "--seed", "5").returncode == 0
    assert command(*words, "--n-range", "0:2147483648").returncode == 1
    assert command(*words, "--n-range", "0:0x80000000", "--d-range", "1:0x80000000").returncode == 0


@pytest.mark.parametrize(
    ("names", "ops", "depth"),
    [
        (
            ["fastdeploy", "cutlass-2017"],
            ["f16_add", "f16_limits", "f16_to_*32", "f32_to_f16"],
            "quick",
        ),
        (["fastdeploy", "cutlass-2017"], ["f16_mul", "i32_to_f16"], "standard"),
        (["flashinfer-legacy", "numpy"], ["u32_rem"], "quick"),
    ],
)
@pytest.mark.long
def test_merged_shards_equal_the_unsplit_run(tmp_path, monkeypatch, names, ops, depth):
    monkeypatch.setattr(
        "halfcheck._report.output.write",
        lambda report, folder: (folder / "report.json").write_text(report.model_dump_json()),
    )
    folders = [tmp_path / str(k) for k in (1, 2, 3)]
    for k, folder in enumerate(folders, 1):
        shard = run(names, *ops, depth=depth, shard=(k, 3), out=folder)
        assert shard.exit_code == 0 and not any(found.exhaustive for found in shard.results)
    assert _commands.merge(folders[::-1], _commands.Options()) == run(
        names, *ops, depth=depth, jobs=1
    )

    run(names, *ops, depth="quick", seed=1, shard=(3, 3), out=tmp_path / "other")
    for paths, words in (
        (folders[:2], "shard 3/3 is missing"),
        ([*folders, folders[0]], "both shard 1"),
        ([*folders[:2], tmp_path / "other"], "not from the same run"),
    ):
        with pytest.raises(halfcheck.HalfcheckError, match=words):
            _commands.merge(paths, _commands.Options())


def test_a_baseline_breaks_on_any_change(tmp_path):
    def audit(code, **options):
        return halfcheck.audit(
            DATA / "faults.h", bind={"f16_neg": code}, baseline=tmp_path / "known.json", **options
        )

    def changes(code):
        report = audit(code)
        assert report.exit_code == bool(report.baseline.changes)
        return [change.change for change in report.baseline.changes]

    assert audit("x ^ 0x8000 ^ (x == 5)", update_baseline=True).passed
    assert changes("x ^ 0x8000 ^ (x == 5)") == []
    assert changes("x ^ 0x8000 ^ (x == 6)") == changes("x ^ 0x8000 ^ 2 * (x == 5)") == ["changed"]
    assert changes("x ^ 0x8000") == ["fixed"]
    assert changes("x ? x ^ 0x8000 ^ (x == 5) : 0") == ["new"]


@pytest.mark.parametrize("name", ["baseline.json", "report.json", "halfcheck.toml"])
def test_files_of_format_version_1_still_open(name):
    folder = DATA / "version-1"
    if name == "report.json":
        stored = json.loads((folder / name).read_text())
        assert (
            halfcheck.read_report(folder / name).model_dump(mode="json", exclude_unset=True)
            == stored
        )
    else:
        baseline = {"baseline": folder / name} if name == "baseline.json" else {}
        report = halfcheck.audit(folder / "halfcheck.toml", **baseline)
        assert causes(report.results[0]) == {"flushes-subnormal-inputs"}
        assert report.passed == bool(baseline)


def test_vector_files_of_format_version_1_still_open():
    assert "Pass: no violation in 4 results" in invoke(
        "vectors", "verify", *map(str, (DATA / "version-1").glob("*e2m1*"))
    )


def test_a_pinned_operation_that_goes_missing_breaks_the_run(tmp_path):
    options = {
        "type": "T",
        "op": "f16_[el][qt]",
        "depth": "quick",
        "baseline": tmp_path / "known.json",
    }
    wrong = "bool operator<(T) const { return true; }"
    for members, updates, code in ((wrong, True, 0), ("", False, 1), ("", True, 0)):
        (tmp_path / "t.h").write_text(
            f"struct T {{ short x; bool operator==(T o) const {{ return x == o.x; }} {members} }};"
        )
        assert (
            halfcheck.audit(tmp_path / "t.h", **options, update_baseline=updates).exit_code == code
        )


def invoke(*words):
    done = CliRunner().invoke(cli, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return " ".join(done.output.split())


def test_explain_shows_the_neighbours_and_every_answer():
    shown = invoke("explain", "f32_to_f16", "-65504.004")
    assert "0xc77fe001 1 10001110 11111111110000000000001 exactly -65504.00390625" in shown
    assert "neighbour below -inf" in shown and "expected -65504 0xfbff" in shown
    assert "fastdeploy -inf 0xfc00 1 11111 0000000000 WRONG" in shown
    assert "flashinfer-legacy 0 0x00000000 WRONG" in invoke("explain", "u32_div", "3758096384", "7")
    assert "not run" in invoke("explain", "u32_div", "1", "0", "--backend", "flashinfer-legacy")
    assert "0x0800 0 00010 0000000000 WRONG" in invoke(
        "explain", "f16_limits", "epsilon", "--backend", "fastdeploy"
    )


def test_list_names_backends_operations_and_causes():
    shown = invoke("list", "operations") + invoke("list", "causes")
    assert all(word in shown for word in ("f32_to_e2m1", "i64_rem", "sum-overflows"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run fastdeplyo", "Did you mean fastdeploy"),
        ("run --op f32_to_f61", "Did you mean f32_to_f16"),
        ("run tensorrt-sample --op f16_add", "can't run"),
        ("run --n-range 5:1", "is empty"),
        ("run --shard 3/2", "K/N"),
        ("run --update-baseline", "needs --baseline"),
        ("run --baseline README.md", "not valid JSON"),
        ("run --out README.md/out", "can't write"),
        ("audit absent.h --bind f32_to_f16=f", "no such file"),
        ("audit examples/c/my_half.h --bind f32_to_f16=f(x", "bracket"),
        (
            "audit examples/c/my_half.h --bind f16_to_f32=half_to_float --op f16_add",
            "f16_add can't run",
        ),
        ("explain f32_to_f16 0x123456789", "wider than f32"),
        ("explain f32_to_f16 1e999999999", "at most"),
        ("merge pyproject.toml", "not valid JSON"),
    ],
)
def test_bad_usage_is_exit_2_with_the_cause(words, message):
    done = command(*words.split(), cwd=ROOT)
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"version = 2", "format version 2"),
        (b"[[implementation]]\ntarget = 'a.h'\nbnid = 1", "implementation.1.bnid: unknown key"),
        (b"[[implementation]]\ntarget = 'a.h'\nclaim.roundng = 'up'", "roundng: unknown key"),
        (b"[[implementation]\n", "line 1"),
        (b"", "no \\[\\[implementation"),
        ("version = 1".encode("utf-16"), "UTF-8"),
        (b"[[format]]\nname = 'big'\nexponent-bits = 8\nfraction-bits = 10", "the limit is 16"),
    ],
)
def test_a_bad_config_says_where_and_why(tmp_path, text, message):
    (tmp_path / "halfcheck.toml").write_bytes(text)
    with pytest.raises(halfcheck.HalfcheckError, match=message):
        halfcheck.audit(tmp_path)


def test_no_compiler_is_one_line_that_says_what_to_install(tmp_path):
    done = command("run", env={**os.environ, "PATH": str(tmp_path), "CC": "", "CXX": ""})
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1 and "install gcc" in done.stderr


def test_a_gpu_backend_asked_for_by_name_must_run():
    done = command("run", "cuda", "--op", "f16_neg", env={**os.environ, "CUDA_VISIBLE_DEVICES": ""})
    assert done.returncode == 2 and "cuda can't run" in done.stderr


def test_progress_is_counted_in_work_and_not_in_operations():
    totals, steps = [], []

    @contextmanager
    def progress(label, total):
        totals.append(total) if label == "in all" else None
        yield steps.append if label == "in all" else lambda done: None

    ops = ("f16_to_f32", "f32_to_f16")  # of 2^16 inputs, and of 2^32
    settings = Settings(jobs=1, shard=(1, 8))
    _commands.run(["fastdeploy"], _commands.Options(ops, settings=settings, progress=progress))
    assert [sum(steps)] == totals
    assert max(steps) < totals[0] / 3


def test_the_random_cases_are_splitmix64():
    # The generator's published first outputs for the state 0, which is mix(0).
    assert random_at(0, np.arange(2, dtype=np.uint64)).tolist() == [
        0xE220A8397B1DCDAF,
        0x6E789E6AA1B965F4,
    ]


def test_no_case_is_counted_twice_and_the_families_are_there():
    op = find("i32_div")
    cases = edge_cases(op)
    assert len(np.unique(cases[0] << 32 | cases[1])) == cases.shape[1]
    assert {1, 641, 6700417, 2**31, 2**32 - 1} <= set(cases[0].tolist()) and 0 not in cases[0]
    for bits, (below, above) in divisors._FACTORS.items():
        assert (np.prod(below, dtype=object), np.prod(above, dtype=object)) == (
            2**bits - 1,
            2**bits + 1,
        )


def test_the_hard_divisions():
    for bits, factorings in divisors._SIGNED_FACTORS.items():
        assert [np.prod(each, dtype=object) - 2 ** (bits - 1) for each in factorings] == [-1, 1]
    cases = edge_cases(find("i64_div")).view(np.int64)
    held = set(zip(*cases.tolist(), strict=True))
    assert len(held) == cases.shape[1]
    assert {(-77158673929, -(2**63)), (649657, 2**63 - 1), (2, 2**32 - 1), (3, -(2**31))} <= held


def test_the_edge_cases_keep_to_the_claimed_ranges_and_reach_their_ends():
    numerators = edge_cases(find("u32_div"), Claim(n_range=((0, 19), (100, 109))))[1]
    assert {0, 19, 100, 109} <= set(numerators.tolist()) <= {*range(20), *range(100, 110)}
