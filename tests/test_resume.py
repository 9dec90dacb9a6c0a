"""A long run that is killed, and goes on."""

import shutil
import signal

import pytest
from long_runs import (
    FUSED,
    OTHER_KINDS,
    TRIPLES,
    build_core,
    finished,
    report_in,
    running,
    saved_pages,
    scattered_project,
    wait_for,
    with_environment,
)

from halfcheck._errors import HalfcheckError
from halfcheck._runner.long_runs import journal

pytestmark = pytest.mark.long
# It counts its calls in a file, to show that saved work is not done again.
COUNTING = """
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include "fused.h"
static uint16_t counted(uint16_t a, uint16_t b, uint16_t c) {
    static unsigned calls, flip;
    if (calls++ % (1 << 24) == 0) {
        FILE *log = fopen(getenv("CALLS"), "a");
        fputc('.', log), fclose(log), flip = !!getenv("FLIP");
        if (getenv("SLOW")) usleep(200000);
    }
    return twice(a, b, c) ^ (flip && a == 0x4600 && b == 0x4600 && c == 0x4600);
}
"""


def audit(folder, *more):
    words = ["audit", folder / "code.h", "--bind", "bf16_mulAdd=counted", *TRIPLES, "--jobs", 2]
    return [*words, "--out", folder / "out", *more]


def environment(folder, **more):
    return with_environment(CALLS=folder / "calls", **more)


def stopped(folder, how, *more):
    def state():
        return [page.read_bytes() for page in saved_pages(folder / "out")]

    before = state()
    with running(*audit(folder, *more), env=environment(folder, SLOW=1)) as process:
        wait_for(lambda: state() != before)
        process.send_signal(how)
        return process.communicate(timeout=60)[1]


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("killed")
    shutil.copy(FUSED, folder)
    (folder / "code.h").write_text(COUNTING)
    stopped(folder, signal.SIGKILL)
    return folder


@pytest.fixture
def folder(killed, tmp_path):
    return shutil.copytree(killed, tmp_path / "moved")


def test_it_goes_on_to_the_report_of_a_plain_run(folder):
    assert "To go on, add --resume" in stopped(folder, signal.SIGINT, "--resume")
    assert report_in(folder / "out")["partial"]
    reports, calls = [], []
    for more in (["--resume", "--jobs", 3], []):
        (folder / "calls").unlink()
        assert finished(*audit(folder, *more), env=environment(folder)).returncode == 1
        reports.append(report_in(folder / "out"))
        calls.append((folder / "calls").stat().st_size)
    assert reports[0] == reports[1] and reports[0]["results"][0]["exhaustive"]
    assert calls[0] < calls[1] - 10
    assert not saved_pages(folder / "out")


@pytest.mark.parametrize(
    ("more", "words"),
    [
        (["--nan", "quiet"], "its claims"),
        (["--seed", 1], "--seed"),
        (["-DOTHER"], "the code of code.h"),
        (["--depth", "full"], "--depth"),
        (["--bind", "bf16_neg=x ^ 0x8000"], "its operations"),
    ],
)
def test_it_refuses_other_options(folder, more, words):
    before = saved_pages(folder / "out")[0].read_bytes()
    done = finished(*audit(folder, "--resume", *more), env=environment(folder))
    assert done.returncode == 2 and f"differs from the saved one in {words}" in done.stderr
    assert saved_pages(folder / "out")[0].read_bytes() == before


def test_it_refuses_an_edited_header(folder):
    header = folder / "fused.h"
    header.write_text(header.read_text().replace("x != x ? 0x7fff", "x != x ? 0x7fc0"))
    done = finished(*audit(folder, "--resume"), env=environment(folder))
    assert done.returncode == 2 and "in the code of code.h" in done.stderr


def test_it_refuses_code_that_now_gives_other_results(folder):
    done = finished(*audit(folder, "--resume"), env=environment(folder, FLIP=1))
    assert done.returncode == 2 and "gives other results" in done.stdout + done.stderr
    assert saved_pages(folder / "out")


def test_it_refuses_a_change_in_what_the_code_loads_as_it_runs(tmp_path):
    home = scattered_project(tmp_path)
    words = "audit", home / "code.py", "--bind", "f32_to_bf16=convert", "--x-range", "1:65536"
    words = *words, "--depth", "full", "--jobs", 2, "--out", home / "out", "--resume"
    with running(*words, env=with_environment(PYTHONPATH=home / "elsewhere", SLOW=1)) as process:
        wait_for(lambda: saved_pages(home / "out"))
        process.kill()
        process.communicate()
    plain = with_environment(PYTHONPATH=home / "elsewhere")
    for change in (
        lambda wrong: (home / "elsewhere" / "far.py").write_text(f"WRONG = {wrong}"),
        lambda wrong: (home / "table.txt").write_text(f"{wrong}"),
        lambda wrong: build_core(home, wrong),
    ):
        change(0x3F812345)
        done = finished(*words, env=plain)
        assert done.returncode == 2 and "the files or packages that code.py uses" in done.stderr
        change(1)
    done = finished(*words, env=plain)
    assert done.returncode == 0 and "Going on from" in done.stderr


def test_it_refuses_a_damaged_file(folder):
    (page,) = saved_pages(folder / "out")
    page.write_text(page.read_text().replace('"checked": ', '"checked": 1'))
    done = finished(*audit(folder, "--resume"), env=environment(folder))
    assert done.returncode == 2 and f"{page} is damaged" in done.stderr


def test_dropping_the_progress_spares_the_users_files_in_it(folder):
    mine = [folder / "out" / "halfcheck-progress" / name for name in ("sweep-notes.json", "todo")]
    for path in mine:
        path.write_text("mine")
    done = finished(*audit(folder, "--depth", "quick"), env=environment(folder))
    assert done.returncode == 1, done.stderr
    assert sorted(mine[0].parent.iterdir()) == mine


def test_a_build_error_keeps_the_progress(folder):
    before = saved_pages(folder / "out")
    (folder / "code.h").write_text("this is not C")
    assert finished(*audit(folder)).returncode == 2
    assert before and saved_pages(folder / "out") == before


def test_long_work_is_not_dropped_for_want_of_the_option(folder, monkeypatch):
    monkeypatch.setattr(journal, "_WORTH_KEEPING_SECONDS", 1)
    first, second = journal.Journal(print), journal.Journal(print)
    with pytest.raises(HalfcheckError, match="Add --resume"):
        first.open(folder / "out", dict, resumes=False, is_precious=False)
    with pytest.raises(HalfcheckError, match="another run is saving"):
        second.open(folder / "out", dict, resumes=True, is_precious=False)
    first.close()


def test_with_nothing_saved_it_says_so_and_starts(tmp_path):
    words = "audit", FUSED, "--bind", "bf16_mulAdd=once", "--depth", "quick", "--resume"
    assert "--resume needs --out" in finished(*words).stderr
    done = finished(*words, "--out", tmp_path)
    assert done.returncode == 0 and "starts from the beginning" in done.stderr


def test_a_long_run_says_first_how_long_it_will_take(tmp_path):
    (tmp_path / "halfcheck.toml").write_text(
        f'depth = "exhaustive"\n[[implementation]]\ntarget = "{FUSED}"\nbind.bf16_mulAdd = "once"'
    )
    with running("audit", tmp_path, "--jobs", 2) as process:
        line = process.stderr.readline()
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=20)
    assert line.startswith("This will take about") and " days." in line
    assert process.returncode == 2


def cases_run(folder, *words):
    """Run an audit of slow.py to its end, and count the cases that the code was given."""
    (log := folder / "cases").write_text("")
    done = finished(*words, env=with_environment(CASES=log))
    assert done.returncode == 1, done.stderr
    return sum(map(int, log.read_text().split()))


@pytest.mark.parametrize("kind", OTHER_KINDS)
def test_other_kinds_of_operation_go_on_and_are_split_into_shards(tmp_path, kind):
    def into(name, *more):
        return *OTHER_KINDS[kind], "--jobs", 2, "--out", tmp_path / name, *more

    whole = cases_run(tmp_path, *into("whole"))
    expected = report_in(tmp_path / "whole")

    with running(*into("resumed"), env=with_environment(SLOW=1)) as process:
        wait_for(lambda: saved_pages(tmp_path / "resumed"))
        process.kill()
        process.communicate()
    assert cases_run(tmp_path, *into("resumed", "--resume")) < whole
    assert report_in(tmp_path / "resumed") == expected

    for shard in "12":
        finished(*into(shard, "--shard", f"{shard}/2"))
        share = report_in(tmp_path / shard)["results"][0]["checked"]
        assert 0.4 < share / expected["results"][0]["checked"] < 0.6
    finished("merge", tmp_path / "1", tmp_path / "2", "--out", tmp_path / "merged")
    assert report_in(tmp_path / "merged")["results"] == expected["results"]
