"""The `vectors` commands follow every option that they accept, and lose nothing of the user's."""

import pytest
from helpers import ROOT, halfcheck

from halfcheck._commands import Options
from halfcheck._core.claims import Claim
from halfcheck._errors import HalfcheckError
from halfcheck._vectors.judging.verify import verify
from halfcheck._vectors.writing.generate import Order, generate

BOTH = Order(("e2m1_abs", "e2m1_neg"))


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
    done = halfcheck("vectors", "verify", ROOT / "vectors/e2m1_to_f32.txt", option)
    assert (done.returncode, option.partition("=")[0] in done.stderr) == (2, True)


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
    done = halfcheck("vectors", "generate", tmp_path / "new", *words.split())
    option = words.split()[-1].partition("=")[0]
    assert (done.returncode, option in done.stderr, contents(tmp_path)) == (2, True, {})


def test_an_option_may_apply_to_only_some_operations(tmp_path):
    claim = Claim(minmax="fmin", n_range=((0, 9),))
    assert len(generate(tmp_path, Order(("e2m1_min", "u8_div"), claim, count=9))) == 2
    assert verify([str(tmp_path)], Options(claim=claim)).passed


def test_a_seed_overrides_the_header_s():
    paths = [str(ROOT / "vectors/i32_div.txt")]
    own, other = (verify(paths, Options(), seed=seed).results[0] for seed in (None, 1))
    assert own.coverage != other.coverage


def test_our_own_files_are_replaced(tmp_path):
    generate(tmp_path, BOTH)
    ((path, _),) = generate(tmp_path, Order(("e2m1_neg",), count=3))
    assert "# count: 3\n" in path.read_text()


@pytest.mark.parametrize("was_ours", [False, True])
@pytest.mark.parametrize("name", ["e2m1_neg.txt", "manifest.json"])
def test_the_user_s_files_stay(tmp_path, name, was_ours):
    if was_ours:
        generate(tmp_path, Order(BOTH.ops, count=3))
    (tmp_path / name).write_text('{"my": "results"}\n')
    before = contents(tmp_path)
    with pytest.raises(HalfcheckError, match=name):
        generate(tmp_path, BOTH)
    assert contents(tmp_path) == before


def test_a_link_stays(tmp_path):
    (tmp_path / "e2m1_neg.txt").symlink_to("elsewhere")
    with pytest.raises(HalfcheckError, match="in the way"):
        generate(tmp_path, BOTH)
    assert (tmp_path / "e2m1_neg.txt").is_symlink()


def test_a_run_that_fails_at_a_later_file_changes_nothing(tmp_path):
    order = Order(("f16_neg", "f16_dot_f32"), Claim(length=500), count=3)
    with pytest.raises(HalfcheckError, match="--as npz"):
        generate(tmp_path / "new" / "folder", order)
    assert contents(tmp_path) == {}
