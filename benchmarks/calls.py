"""What the tests of sizes, memory, layout and state add to an audit."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from commands import watched
from common import Row, audited, show_chosen, warm_seconds

from halfcheck._runner.audit import Audit
from halfcheck._runner.context import Context
from halfcheck._runner.settings import Settings
from halfcheck._runner.subject import Callee
from halfcheck._runner.work import Meter
from halfcheck._targets.backend import Backend

CODE = Path(__file__).parents[1] / "tests" / "data" / "calls"
ARRAYS = {
    "C": ("calls.h", {"bind": {"f32_to_bf16": 'convert(x, y, count, "")'}, "array": True}),
    "NumPy": ("calls.py", {"bind": {"f32_to_bf16": 'convert(x, "")'}}),
}


def _audit_seconds(backend: Backend, tests_handling: bool) -> float:
    with closing(Context(Settings(depth="quick", jobs=1))) as context:
        audit, start = Audit(Callee(context, backend, backend.ops[0]), Meter()), time.perf_counter()
        with patch("halfcheck._runner.calls.handling.applies_to", lambda _: tests_handling):
            audit.run()
        return time.perf_counter() - start


def arrays() -> Iterator[Row]:
    for language, (file, options) in ARRAYS.items():
        backend = audited(str(CODE / file), "f32_to_bf16", **options)
        _, without, with_them = (_audit_seconds(backend, each) for each in (True, False, True))
        yield (
            f"what the calling tests add to a {language} array audit, s",
            with_them - without,
            "<= 1",
        )


def dot_product() -> Iterator[Row]:
    words = "audit", str(CODE / "calls.h"), '--bind=bf16_dot_f32=dot(a, b, length, "")'
    what = "quick audit of a dot product at all its lengths"
    yield f"{what}, s", warm_seconds(*words, "--depth=quick"), "< 10"
    yield f"{what}, MB", watched(*words, "--depth=quick")[1], "< 300"


PARTS = (arrays, dot_product)

if __name__ == "__main__":
    show_chosen(PARTS)
