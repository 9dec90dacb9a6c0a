"""Whether a run can start at all, asked before anything of an earlier run is dropped."""

from collections.abc import Sequence

from halfcheck._core.function import CrashError
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._runner import tasks
from halfcheck._runner.context import Context
from halfcheck._runner.pool import HangError
from halfcheck._targets.backend import Backend

_LOAD_SECONDS = 120.0


def can_start(context: Context, backends: Sequence[Backend]) -> bool:
    """Whether some operation was built and loads. Python's errors show only as it is loaded."""
    return any(_loads(context, backend, op) for backend in backends for op in backend.ops)


def _loads(context: Context, backend: Backend, op: Op) -> bool:
    if backend.skipped or op.name in backend.errors or op.name in backend.missing:
        return False
    code = tasks.Code(op, (backend.bindings[op.name],))
    try:
        with context.pool(backend).worker() as worker:
            worker.call(_LOAD_SECONDS, tasks.load, code)
    except (HalfcheckError, CrashError):
        return False
    except HangError:
        return True  # It may only be slow, which the check will find out.
    return True
