"""The `vectors` commands follow every option that they accept, and lose nothing of the user's."""

import pytest
from helpers import ROOT, RefusedError, report_of, run_here

BOTH = "--op=e2m1_abs", "--op=e2m1_neg"


def generate(folder, *options):
    """Return the lines that the command prints, one for each file of cases."""
    return run_here("vectors", "generate", folder, *options).stdout.splitlines()


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    "option",
    [
        *("--depth=full", "--jobs=2", "--timeout=1", "--shard=1/1", "--function=half=x/2"),
        *("--tininess=before", "--scale-rule=even", "--length=4", "--ulp=2", "--n-range=0:1"),
    ],
)
def test_verify_refuses_what_would_change_nothing(option):
    with pytest.raises(RefusedError, match=option.partition("=")[0]):
        run_here("vectors", "verify", ROOT / "vectors/e2m1_to_f32.txt", option)


@pytest.mark.parametrize(
    "words",
    [
        "--op=f32_to_e2m1 --as=ranges --seed=1",
        "--op=f32_to_e2m1 --as=ranges --depth=full",
        "--op=f32_to_e2m1 --as=ranges --tininess=before",
        "--op=e2m1_neg --as=testfloat --op=f32_to_mxfp4",
        "--op=e2m1_neg --function=half=x/2",
        "--op=e2m1_neg --minmax=fmin",
        "--op=e2m1_neg --random-bits=8",
        "--op=u8_div --rounding=up",
    ],
)
def test_generate_refuses_what_would_change_nothing(tmp_path, words):
    with pytest.raises(RefusedError, match=words.split()[-1].partition("=")[0]):
        generate(tmp_path / "new", *words.split())
    assert contents(tmp_path) == {}


def test_an_option_may_apply_to_only_some_operations(tmp_path):
    claim = "--minmax=fmin", "--n-range=0:9"
    assert len(generate(tmp_path, "--op=e2m1_min", "--op=u8_div", "--count=9", *claim)) == 2
    assert report_of("vectors", "verify", tmp_path, *claim).passed


def test_a_seed_overrides_the_header_s():
    words = "vectors", "verify", ROOT / "vectors/i32_div.txt"
    own, other = report_of(*words).results[0], report_of(*words, "--seed=1").results[0]
    assert own.coverage != other.coverage


def test_our_own_files_are_replaced(tmp_path):
    generate(tmp_path, *BOTH)
    assert len(generate(tmp_path, "--op=e2m1_neg", "--count=3")) == 1
    assert "# count: 3\n" in (tmp_path / "e2m1_neg.txt").read_text()


@pytest.mark.parametrize("was_ours", [False, True])
@pytest.mark.parametrize("name", ["e2m1_neg.txt", "manifest.json"])
def test_the_user_s_files_stay(tmp_path, name, was_ours):
    if was_ours:
        generate(tmp_path, *BOTH, "--count=3")
    (tmp_path / name).write_text('{"my": "results"}\n')
    before = contents(tmp_path)
    with pytest.raises(RefusedError, match=name):
        generate(tmp_path, *BOTH)
    assert contents(tmp_path) == before


def test_a_link_stays(tmp_path):
    (tmp_path / "e2m1_neg.txt").symlink_to("elsewhere")
    with pytest.raises(RefusedError, match="in the way"):
        generate(tmp_path, *BOTH)
    assert (tmp_path / "e2m1_neg.txt").is_symlink()


def test_a_run_that_fails_at_a_later_file_changes_nothing(tmp_path):
    options = "--op=f16_neg", "--op=f16_dot_f32", "--length=500", "--count=3"
    with pytest.raises(RefusedError, match="--as npz"):
        generate(tmp_path / "new" / "folder", *options)
    assert contents(tmp_path) == {}
