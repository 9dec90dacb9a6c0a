"""The whole report of right and wrong code, for every kind of operation."""

import pytest
from freezing import FOLDER, assert_frozen
from helpers import halfcheck as command

import halfcheck

pytestmark = pytest.mark.long


@pytest.mark.parametrize("name", [path.stem for path in sorted(FOLDER.glob("*.toml"))])
def test_an_audit_is_as_frozen(name):
    assert_frozen(name, halfcheck.audit(FOLDER / f"{name}.toml"))


def test_the_bundled_models_are_as_frozen(tmp_path):
    names = "fastdeploy", "cutlass-2017", "tensorrt-sample", "flashinfer-legacy", "xqa"
    command("run", *names, "--depth=quick", "--out", tmp_path)
    assert_frozen("bundled", halfcheck.read_report(tmp_path))
