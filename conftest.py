"""What tests/ and conformance/ have in common."""

import compileall
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# No deadlines: an example may be the one that has to wait for a compiler.
settings.register_profile("local", deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("ci", settings.get_profile("local"), derandomize=True, database=None)
settings.load_profile("ci" if os.environ.get("CI") else "local")

# Where bytecode is not written, each of the hundreds of workers would compile the package anew.
compileall.compile_dir(Path(__file__).parent / "harness", quiet=1)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        from halfcheck._errors import UnavailableError
        from halfcheck._targets.cuda.device import first_gpu

        try:
            first_gpu()
        except UnavailableError as reason:
            pytest.skip(str(reason))


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of other people's headers and vectors, which are no part of this project."""
    folder = os.environ.get("HALFCHECK_SHARED")
    if not folder:
        pytest.skip("HALFCHECK_SHARED does not name a folder of third-party headers and vectors")
    if not Path(folder).is_dir():
        pytest.fail(f"HALFCHECK_SHARED is {folder}, which is not a folder")
    return Path(folder).resolve()
