"""Test ids for each bundled backend and operation, and the one run that judges them all."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cache

import pytest

from halfcheck import _commands
from halfcheck._core.batch import Batch
from halfcheck._core.report import Report
from halfcheck._operations.catalog import catalog
from halfcheck._runner.settings import Settings, available_cores
from halfcheck._targets.backend import Backend
from halfcheck._targets.request import Request
from halfcheck._targets.sources import bundled_backends


@cache
def _backends() -> list[Backend]:
    return bundled_backends([], Request(), available_cores())


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "operations(*globs, violators={}, host_only=False): one test for each bundled backend "
        "and matching operation; violators gives, by test id, the reason why that one must fail",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if mark := metafunc.definition.get_closest_marker("operations"):
        metafunc.parametrize(("backend", "op"), list(_pairs(*mark.args, **mark.kwargs)))


def _pairs(
    *globs: str, violators: dict[str, str] | None = None, host_only: bool = False
) -> Iterator[object]:
    unused = dict(violators or {})
    for backend in _backends():
        for op in () if host_only and backend.on_gpu else backend.ops:
            if not any(fnmatchcase(op.name, glob) for glob in globs):
                continue
            name, marks = f"{backend.name}-{op.name}", []
            if reason := backend.skipped or backend.missing.get(op.name):
                marks.append(pytest.mark.skip(reason=f"{backend.name}: {reason}"))
            if reason := unused.pop(name, None):
                marks.append(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))
            yield pytest.param(backend, op, id=name, marks=marks)
    assert not unused, f"these violators are not among the tests: {sorted(unused)}"


@pytest.fixture(scope="session")
def quick_report() -> Report:
    """Keep its users in one file: `--dist loadfile` then makes only one worker run it."""
    return _commands.run([], _commands.Options(settings=Settings(depth="quick")))


@pytest.fixture(scope="session")
def call() -> Callable[..., int]:
    """call(backend, operation's name, *operands), on bit patterns and in this process."""
    evaluators = {}

    def one_case(backend: Backend, name: str, *operands: int) -> int:
        op = catalog()[name]
        if (backend.name, name) not in evaluators:
            if name in backend.errors:
                pytest.fail(backend.errors[name])
            evaluators[backend.name, name] = backend.bindings[name].open(op)
        case = Batch.of_case(op.inputs, op.in_sort_order(operands))
        return evaluators[backend.name, name].evaluate(case).case(0)[0]

    return one_case
