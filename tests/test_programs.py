"""What can't be run never hides a program on the PATH."""

import pytest

import halfcheck

# For these operands the absolute value is the operand, so a program that copies is right.
COPIES = {"exec": True, "op": "f16_abs", "x_range": (1, 2), "depth": "quick"}


@pytest.fixture(params=["folder", "file", "project"])
def hide(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def put(*names):
        for path in (tmp_path / name for name in names):
            if request.param == "file":
                path.write_text("notes")
            else:
                path.mkdir()
            if request.param == "project":
                (path / "halfcheck.toml").write_text("")

    return put


@pytest.fixture
def copier(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("bin")
    (folder / "copier").write_text("#!/bin/sh\nexec cat\n")
    (folder / "copier").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")


@pytest.mark.parametrize("command", ["copier", "copier -u", "env copier", "copier own.toml"])
@pytest.mark.long
def test_a_target(hide, copier, command):
    hide("copier", "env", "copier -u")
    report = halfcheck.audit(command, **COPIES)
    assert report.passed, report.verdict


@pytest.mark.long
def test_a_compiler_and_a_runner(hide, tmp_path):
    hide("env", "cc")
    (tmp_path / "own.c").write_text("")
    report = halfcheck.audit("own.c", bind={"f16_neg": "x ^ 0x8000"}, cxx="cc", runner="env")
    assert report.passed, report.verdict


def test_an_executable_file_in_the_folder_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "false").write_text("#!/bin/sh\nexec cat\n")
    (tmp_path / "false").chmod(0o755)
    assert halfcheck.audit("false", **COPIES).passed


def test_a_command_with_an_open_quote():
    assert "No closing quotation" in halfcheck.audit("cat 'x", **COPIES).verdict
