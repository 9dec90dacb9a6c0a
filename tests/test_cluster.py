"""Sweeps on Dask workers that share no folder and no cache with the client."""

import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from distributed import Client
from helpers import ROOT
from long_runs import (
    FUSED,
    OTHER_KINDS,
    TRIPLES,
    finished,
    report_in,
    running,
    saved_pages,
    scattered_project,
    wait_for,
    with_environment,
)

import halfcheck
from halfcheck._runner.pool import Home, Pool
from halfcheck._targets import loading, sources
from halfcheck._targets.request import Request
from halfcheck._targets.travel import kit
from halfcheck._targets.travel.files import files_of

pytestmark = pytest.mark.long
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
SMALL = ["--depth", "exhaustive", "--x-range", "1:4"]


class Dask:
    def __init__(self, folder, held):
        self._folder, self._held = folder, held
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        self.client = held.enter_context(Client(scheduler_file=file, set_as_default=False))
        self.address = self.client.scheduler.address

    def _start(self, *words, **options):
        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        command = [sys.executable, "-m", "dask", *words, *local]
        process = self._held.enter_context(subprocess.Popen(command, **QUIET, **options))
        self._held.callback(process.kill)
        return process

    def worker(self, name, is_cold=False, **environment):
        """The others share one cache, though never the client's, to save building the oracles."""
        (home := self._folder / name).mkdir()
        cache = home / "cache" if is_cold else self._folder.parent / "workers-cache"
        before = set(self.client.nthreads())
        environment = with_environment(HALFCHECK_CACHE=cache, **environment)
        words = "worker", self.address, "--nthreads", "1", "--no-nanny"
        process = self._start(*words, cwd=home, env=environment)
        (process.address,) = wait_for(lambda: self.client.nthreads().keys() - before)
        return process

    def tasks_done(self):
        return self.client.run(lambda dask_worker: dask_worker.state.executed_count)


@pytest.fixture
def dask(tmp_path_factory):
    with ExitStack() as held:
        yield Dask(tmp_path_factory.mktemp("cluster"), held)


@contextmanager
def frozen(process):
    """With all the processes below it."""
    top = psutil.Process(process.pid)
    top.suspend()
    family = [*top.children(recursive=True), top]
    try:
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.suspend()
        yield
    finally:
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.resume()


def plain(tmp_path, *words):
    finished(*words, "--out", tmp_path / "plain")
    return report_in(tmp_path / "plain")


def test_two_workers_of_which_one_is_killed_give_the_report_of_a_plain_run(dask, tmp_path):
    code = shutil.copy(FUSED, tmp_path)
    words = "audit", code, "--bind", "bf16_mulAdd=twice", *TRIPLES
    expected = plain(tmp_path, *words)
    doomed, _ = dask.worker("doomed", is_cold=True), dask.worker("spared", is_cold=True)
    with running(*words, "--cluster", dask.address, "--out", tmp_path / "out") as process:
        wait_for(
            lambda: (
                dask.tasks_done()[doomed.address]
                and len(list(dask._folder.glob("*/cache/sent-*"))) == 2
            )
        )
        begun = dask.tasks_done()[doomed.address]
        wait_for(
            lambda: (
                dask.tasks_done()[doomed.address] > begun
                and dask.client.processing()[doomed.address]
            )
        )
        doomed.kill()
        assert process.poll() is None
        errors = process.communicate(timeout=200)[1]
    assert process.returncode == 1, errors
    assert report_in(tmp_path / "out") == expected
    assert expected["results"][0]["exhaustive"]
    assert [bug["cause"] for bug in expected["bugs"]] == ["double-rounding"]
    assert not list(dask._folder.glob("spared/cache/sent-*"))


def test_crashes_and_every_kind_of_operation_are_as_in_a_plain_run(dask, tmp_path):
    worker = dask.worker("only")
    rare = "a == 0x3fa7 && b == 0x3fc5 && c == 0x4013"
    crashing = (
        "audit",
        FUSED,
        "--bind",
        f"bf16_mulAdd={rare} ? *(volatile uint16_t *)0 : once(a, b, c)",
    )
    for words, cause in [
        ((*crashing, *SMALL), "crash"),
        (("audit", FUSED, "--bind", "bf16_mulAdd=once", "--flags", *SMALL), "flag"),
        (("run", "fastdeploy", "cutlass-2017", "--op", "f16_mul"), "rounds"),
        (OTHER_KINDS["dot"], "term"),
        (OTHER_KINDS["stochastic"], "bias"),
    ]:
        before = dask.tasks_done()[worker.address]
        finished(*words, "--cluster", dask.address, "--out", tmp_path / "out")
        report = report_in(tmp_path / "out")
        assert report == plain(tmp_path, *words)
        assert any(cause in f["cause"] for each in report["results"] for f in each["findings"])
        assert worker.poll() is None and dask.tasks_done()[worker.address] > before


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        ({"ODD_ONE": 1}, "gives other results"),
        ({"CPATH": "."}, "is other code"),
        ({"CXX": "/no/compiler", "CC": "/no/compiler"}, "can't build"),
    ],
)
def test_a_worker_whose_build_differs_is_left_out(dask, tmp_path, environment, words):
    code = tmp_path / "code.h"
    code.write_text(
        f'#include <stdlib.h>\n#include "{shutil.copy(FUSED, tmp_path).rpartition("/")[2]}"\n'
        "#if __has_include(<stray.h>)\n#include <stray.h>\n#else\n#define STRAY 0\n#endif\n"
        'static const int is_odd = !!getenv("ODD_ONE");\n'
    )
    audit = "audit", code, "--bind", "bf16_mulAdd=once(a, b, c) ^ is_odd ^ STRAY", *SMALL
    if "CPATH" in environment:
        (elsewhere := tmp_path / "elsewhere").mkdir()
        (elsewhere / "stray.h").write_text("#define STRAY (a == 0x3fa7 && c == 0x4013 && b == c)")
        environment = {"CPATH": elsewhere}
    odd = dask.worker("odd", **environment)
    done = finished(*audit, "--cluster", dask.address)
    assert done.returncode == 2 and words in " ".join(done.stdout.split())
    if "ODD_ONE" in environment:
        dask.worker("good")
        done = finished(*audit, "--cluster", dask.address, "--out", tmp_path / "out")
        (found,) = report_in(tmp_path / "out")["results"]
        assert (done.returncode, found["checked"], found["wrong"]) == (0, 257**3, 0)
        assert f"{odd.address} is left out" in done.stderr


def test_a_lost_scheduler_is_no_verdict_and_the_run_can_go_on(dask, tmp_path):
    worker = dask.worker("only")
    words = "audit", FUSED, "--bind", "bf16_mulAdd=twice", *TRIPLES, "--out", tmp_path
    with running(*words, "--cluster", dask.address) as process:
        wait_for(lambda: list(tmp_path.glob("halfcheck-progress/sweep-*")))
        dask.scheduler.kill()
        worker.kill()
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 2 and "Traceback" not in errors and "--resume" in errors, errors
    assert finished(*words, "--resume").returncode == 1
    assert report_in(tmp_path)["results"][0]["exhaustive"]


@pytest.mark.parametrize("state", ["all is well", "frozen worker", "frozen scheduler"])
def test_ctrl_c_ends_the_client_and_spares_the_workers(dask, tmp_path, state):
    worker = dask.worker("only")
    words = "audit", FUSED, "--bind", "bf16_mulAdd=twice", "--depth", "exhaustive"
    with (
        running(*words, "--out", tmp_path, "--cluster", dask.address) as process,
        ExitStack() as held,
    ):
        wait_for(lambda: saved_pages(tmp_path), seconds=200)
        if state != "all is well":
            held.enter_context(frozen(worker if state == "frozen worker" else dask.scheduler))
            time.sleep(1)  # for the client to ask something of it
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=20)[1]
    assert process.returncode == 2 and "Traceback" not in errors and "--resume" in errors, errors
    assert report_in(tmp_path)["partial"] and worker.poll() is None


def held_up_audit(folder):
    """Where $GATE is set, one case that only the sweep has waits until that file is there."""
    shutil.copy(FUSED, folder)
    (folder / "code.h").write_text("""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include "fused.h"
static uint16_t held_up(uint16_t a, uint16_t b, uint16_t c) {
    if (a == 0x3fa7 && b == 0x3fc5 && c == 0x4013 && getenv("GATE")) {
        char waiting[4096];
        snprintf(waiting, sizeof waiting, "%s.waiting", getenv("GATE"));
        fclose(fopen(waiting, "w"));
        while (access(getenv("GATE"), F_OK)) usleep(10000);
    }
    return twice(a, b, c);
}
""")
    return "audit", folder / "code.h", "--bind", "bf16_mulAdd=held_up", *SMALL


@pytest.mark.parametrize("thaws", [False, True])
def test_a_frozen_workers_pieces_are_run_again_and_count_once(dask, tmp_path, thaws):
    words = held_up_audit(tmp_path)
    expected = plain(tmp_path, *words)
    first = dask.worker("first", GATE=tmp_path / "gate")
    with running(*words, "--cluster", dask.address, "--out", tmp_path / "out") as process:
        wait_for((tmp_path / "gate.waiting").exists, seconds=200)
        with frozen(first):
            (tmp_path / "gate").touch()
            if thaws:
                wait_for(lambda: "has stopped answering" in process.stderr.readline())
            else:
                dask.worker("second")
                process.wait(150)  # Dask itself would notice after 300 s
        errors = process.communicate(timeout=100)[1]
    assert "Traceback" not in errors and report_in(tmp_path / "out") == expected


def test_a_slow_worker_keeps_its_pieces(dask, tmp_path):
    words = *held_up_audit(tmp_path), "--timeout", 100
    dask.worker("slow", GATE=tmp_path / "gate")
    with running(*words, "--cluster", dask.address, "--out", tmp_path / "out") as process:
        wait_for((tmp_path / "gate.waiting").exists, seconds=200)
        time.sleep(30)  # longer than a frozen one is given
        (tmp_path / "gate").touch()
        errors = process.communicate(timeout=100)[1]
    assert "stopped answering" not in errors
    assert report_in(tmp_path / "out") == plain(tmp_path, *words)


@pytest.mark.parametrize("hangs_on_the_client", [False, True])
def test_a_hang_counts_only_if_the_client_sees_it_too(dask, tmp_path, hangs_on_the_client):
    never = tmp_path / "never"
    dask.worker("stalled", GATE=never)
    words = *held_up_audit(tmp_path), "--timeout", 1, "--cluster", dask.address, "--out", "out"
    environment = with_environment(GATE=never) if hangs_on_the_client else None
    finished(*words, env=environment, cwd=tmp_path)
    (found,) = report_in(tmp_path / "out")["results"]
    assert ("timeout" in {each["cause"] for each in found["findings"]}) == hangs_on_the_client
    assert (tmp_path / "never.waiting").exists()
    assert found["exhaustive"] != hangs_on_the_client


def test_a_frozen_scheduler_is_no_verdict(dask, tmp_path):
    dask.worker("only")
    words = "audit", FUSED, "--bind", "bf16_mulAdd=twice", "--depth", "exhaustive"
    with running(*words, "--out", tmp_path, "--cluster", dask.address) as process:
        wait_for(lambda: saved_pages(tmp_path), seconds=200)
        with frozen(dask.scheduler):
            errors = process.communicate(timeout=90)[1]
    assert process.returncode == 2 and "Traceback" not in errors, errors
    assert "has stopped answering" in errors and "--resume" in errors


def listening(pid):
    links = (str(fd.readlink()) for fd in Path(f"/proc/{pid}/fd").iterdir() if fd.is_symlink())
    own = {link[8:-1] for link in links if link.startswith("socket:")}
    tables = (path for path in map(Path, ["/proc/net/tcp", "/proc/net/tcp6"]) if path.exists())
    rows = (line.split() for path in tables for line in path.read_text().splitlines()[1:])
    return {row[1].partition(":")[0] for row in rows if row[3] == "0A" and row[9] in own}


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_local_listens_on_loopback_only(tmp_path):
    words = "audit", FUSED, "--bind", "bf16_mulAdd=twice", *TRIPLES, "--out", tmp_path
    with running(*words, "--cluster", "local") as process:
        wait_for(lambda: list(tmp_path.glob("halfcheck-progress/sweep-*")))
        assert listening(process.pid) == {"0100007F"}
        process.terminate()
        errors = process.communicate(timeout=30)[1]
    assert process.returncode == 2 and "Traceback" not in errors, errors


def test_what_the_code_loads_as_it_runs_is_sent_too(tmp_path, monkeypatch):
    home = shutil.copytree(scattered_project(tmp_path / "made"), tmp_path / "home", symlinks=True)
    shutil.rmtree(tmp_path / "made")
    monkeypatch.syspath_prepend(home / "elsewhere")
    real, options = kit.Kit.of, {"bind": {"f32_to_bf16": "convert"}, "x_range": (1, 2)}

    def checked(*arguments):
        packed = real(*arguments)
        assert {path.name for path in packed.files} == {
            *("code.py", "far.py", "table.txt", "libwrap.so", "libcore.so.1", "libcore.so.1.0")
        }
        return packed

    monkeypatch.setattr(kit.Kit, "of", checked)
    report = halfcheck.audit(home / "code.py", cluster="local", **options)
    assert report.passed and report.results[0].exhaustive, report.results[0].summary


def test_a_function_of_the_callers_travels():
    def truncating(x):
        return (x.view("u4") >> 16).astype("u2")

    options = {"op": "f32_to_bf16", "x_range": (1, 2)}
    there = halfcheck.audit(truncating, cluster="local", **options)
    assert there == halfcheck.audit(truncating, **options) and there.results[0].wrong


@pytest.mark.parametrize("address", ["", "tcp://127.0.0.1:port", "nothing://here"])
def test_a_bad_address_is_told(address):
    done = finished("run", "numpy", "--op", "f16_neg", "--cluster", address)
    assert done.returncode == 2 and "--cluster" in done.stderr


EXAMPLES = sorted((ROOT / "examples").rglob("halfcheck.toml"))


@pytest.mark.parametrize("config", EXAMPLES, ids=lambda path: path.parent.name)
def test_a_kit_builds_where_the_files_are_not(config, tmp_path):
    home = shutil.copytree(ROOT / "examples", tmp_path / "home")
    loaded = loading.load_target(str(home / config.relative_to(ROOT / "examples")), {})
    backends = [
        b for b in sources.prepare_all(loaded.sources, Request(loaded.known), 2) if b.bindings
    ]
    kits = list(map(kit.Kit.of, backends))
    shutil.rmtree(home)
    root = tmp_path / "root"
    for backend, each in zip(backends, kits, strict=True):
        each.unpack(root)
        pool = Pool(1, Home(kit.under(root, each.folder)))
        with pool.worker() as worker:
            built = worker.call(300, kit.build, each.origin, root)
        pool.close()
        assert (built.code_id, built.bindings.keys()) == (backend.code_id, backend.bindings.keys())
        assert [re.sub(str(root), "", tool) for tool in built.tools()] == backend.tools()


@pytest.mark.parametrize(
    ("target", "name", "more"),
    [
        ("javascript/bfloat16.mjs", "toBfloat16", {}),
        ("rust/bfloat16.rs", "Bfloat16::from_f32", {}),
        ("go/bfloat16.go", "FromFloat32", {}),
        ("java/Bfloat16.java", "fromFloat", {}),
        ("verilog/f32_to_bf16.sv", "f32_to_bf16", {"latency": 2}),
    ],
)
def test_other_languages_travel(target, name, more):
    options = {"bind": {"f32_to_bf16": name}, "x_range": (1, 1.001), **more}
    report = halfcheck.audit(ROOT / "examples" / target, cluster="local", **options)
    (found,) = report.results
    if "is not installed" in found.summary:
        pytest.skip(found.summary)
    assert found.exhaustive and found.checked == 8389, found.summary


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_a_package_that_maps_its_paths_travels_whole(tmp_path):
    package = tmp_path / "node_modules" / "@some" / "halves"
    (package / "deep").mkdir(parents=True)
    (package / "package.json").write_text('{"exports": {"./neg": "./deep/neg.mjs"}}')
    (package / "deep" / "neg.mjs").write_text("export const neg = (x) => x ^ 0x8000;")
    (package / "deep" / "gone.mjs").symlink_to("nowhere")
    (tmp_path / "code.mjs").write_text(
        'export { neg } from "@some/halves/neg";\n// import "@some/halves/absent.js"'
    )
    target = loading.load_target(str(tmp_path / "code.mjs"), {"bind": {"f16_neg": "neg"}})
    (backend,) = sources.prepare_all(target.sources, Request(), 1)
    assert {path.name for path in files_of(backend)} == {"code.mjs", "package.json", "neg.mjs"}
