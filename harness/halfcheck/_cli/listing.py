"""`halfcheck list`."""

from itertools import groupby

from halfcheck._backends.prepare import Request
from halfcheck._backends.sources import bundled_backends
from halfcheck._core.catalog import catalog
from halfcheck._core.formats import is_narrow
from halfcheck._core.ops import Op
from halfcheck._diagnosis.causes import causes
from halfcheck._engine.context import available_cores
from halfcheck._report import terminal
from halfcheck._report.outline import Table


def _backends() -> Table:
    rows = []
    for backend in bundled_backends([], Request(), available_cores()):
        problem = backend.skipped or next(iter(backend.errors.values()), "")
        state = f"no: {problem}" if problem else "yes"
        rows.append([backend.name, backend.stands_for, state])
    return Table("Backends", ["name", "stands for", "can run here"], rows)


def _heading(op: Op) -> str:
    narrow = [fmt.name for fmt in (op.source, op.result) if is_narrow(fmt)]
    return max(narrow, key=lambda name: name != "f16", default=op.topic)


def _operations() -> Table:
    groups = groupby(catalog().values(), _heading)
    rows = [[heading, " ".join(op.name for op in ops)] for heading, ops in groups]
    return Table("Operations", ["of", "names"], rows)


def _causes() -> Table:
    rows = [[name, cause.severity, cause.advice] for name, cause in causes().items()]
    return Table("Causes", ["name", "severity", "why it matters"], rows)


def show_lists(only: str | None) -> None:
    for name, table in {
        "backends": _backends,
        "operations": _operations,
        "causes": _causes,
    }.items():
        if only in (None, name):
            terminal.show_table(terminal.console(), table())
