"""No change, and no run that was killed, leaves a cached answer that is no longer true."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT
from helpers import halfcheck as command

import halfcheck

pytestmark = pytest.mark.long

BIND = {"f16_neg": "negate"}
CODE = "unsigned short negate(unsigned short x) { return x ^ MASK; }\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def edit(path, old, new):
    """Neither the file's size nor its date gives the change away."""
    path = Path(path)
    before, text = path.stat(), path.read_text()
    assert old in text and len(old) == len(new)
    path.write_text(text.replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def script(path, text):
    Path(path).write_text(f"#!/bin/sh\n{text}\n")
    Path(path).chmod(0o755)
    return str(Path(path).absolute())


def status(**options):
    return halfcheck.audit("code.c", bind=BIND, **options).exit_code


@pytest.mark.parametrize("changed", ["code.c", "mask.h"])
def test_a_change_to_the_target_or_to_its_header(changed):
    Path("mask.h").write_text("#define BIT 0x8000\n")
    Path("code.c").write_text(f'#include "mask.h"\n#define MASK (BIT & 0x8000)\n{CODE}')
    assert status() == 0
    edit(changed, "0x8000", "0x4000")
    assert status() == 1
    edit(changed, "0x4000", "0x8000")
    assert status() == 0


def test_a_new_header_that_hides_the_old_one():
    Path("first").mkdir()
    Path("second").mkdir()
    Path("second/mask.h").write_text("#define MASK 0x8000\n")
    Path("code.c").write_text(f"#include <mask.h>\n{CODE}")
    assert status(include=["first", "second"]) == 0
    Path("first/mask.h").write_text("#define MASK 0x4000\n")
    assert status(include=["first", "second"]) == 1


# On x86-64, -fshort-enums changes no macro, so the preprocessed text stays the same.
BY_ENUM = f"enum small {{ ONE }};\n#define MASK (sizeof(enum small) << 13)\n{CODE}"


def test_a_change_to_a_flag():
    Path("code.c").write_text(BY_ENUM)
    assert [status(), status(cflags="-fshort-enums"), status()] == [0, 1, 0]


def test_a_change_to_the_compiler_that_keeps_its_version():
    Path("code.c").write_text(BY_ENUM)
    compiler = script("compiler", 'exec cc -fsigned-char "$@"')
    assert status(cxx=compiler) == 0
    edit(compiler, "-fsigned-char", "-fshort-enums")
    assert status(cxx=compiler) == 1


def test_a_change_to_halfcheck_itself(tmp_path):
    package = shutil.copytree(ROOT / "harness/halfcheck", tmp_path / "copy/halfcheck")
    shutil.rmtree(package / "_operations/compare/__pycache__", ignore_errors=True)
    own = {"PYTHONPATH": "copy", "HALFCHECK_CACHE": "cache", "PYTHONDONTWRITEBYTECODE": "1"}

    def run():
        options = "--op=f16_isnan", "--op=f16_abs", "--nan=any", "--out=out"
        return command("run", "reference", "fastdeploy", *options, env=os.environ | own)

    def failing():
        run()
        return [each.backend for each in halfcheck.read_report("out").results if each.wrong]

    assert failing() == []
    assert list(Path("cache/remembered").glob("*/*/value"))
    edit(package / "_operations/compare/reference.py", "ISNAN: x.is_nan,", "ISNAN: False   ,")
    assert "reference" in run().stderr  # The oracle no longer agrees with it.
    edit(package / "_operations/compare/reference.py", "ISNAN: False   ,", "ISNAN: x.is_nan,")
    edit(package / "_targets/bundled/common.h", "return bits;", "return 0x00;")
    assert failing() == ["fastdeploy"]
    edit(package / "_targets/bundled/common.h", "return 0x00;", "return bits;")
    assert run().returncode == 0
    edit(package / "_operations/compare/oracle.h", "(x) && passes_nan", "(x) || passes_nan")
    assert run().returncode != 0


def test_a_run_that_was_killed_while_it_wrote(tmp_path):
    Path("code.c").write_text(f"#define MASK 0x8000\n{CODE}")
    # It leaves half of the first library that it builds, and kills halfcheck.
    compiler = script(
        "compiler",
        'cc "$@" || exit; for word; do case $word in */target) if rm armed; then\n'
        'truncate -s 4000 "$word"; kill -KILL $PPID; fi;; esac; done',
    )
    arguments = ["audit", "code.c", "--bind=f16_neg=negate(x)", f"--cxx={compiler}"]
    environment = os.environ | {"HALFCHECK_CACHE": str(tmp_path / "cache")}
    Path("armed").touch()
    killed = subprocess.run([sys.executable, "-m", "halfcheck", *arguments], env=environment)
    assert killed.returncode == -signal.SIGKILL
    first = command(*arguments, env=environment)
    assert first.returncode == 0

    # After a power cut, even a file that was finished may be short.
    files = [path for path in Path("cache").rglob("*") if path.is_file() and path.name != "sealed"]
    assert {"value", "target", "library.so", "declarations.py"} <= {path.name for path in files}
    for path in files:
        os.truncate(path, path.stat().st_size // 2)
    again = command(*arguments, env=environment)
    assert (again.returncode, again.stdout) == (0, first.stdout)
