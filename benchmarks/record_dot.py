"""Record a GPU's dot products for the tests: `python benchmarks/record_dot.py FILE.npz`."""

import json
import sys
from pathlib import Path

import numpy as np

import halfcheck
from halfcheck import _commands
from halfcheck._core.claims import Claim
from halfcheck._operations.dot.cases import Cases
from halfcheck._operations.dot.model import model_of
from halfcheck._operations.dot.native import Machine
from halfcheck._operations.dot.shape import Shape
from halfcheck._runner.calls.caller import Caller
from halfcheck._runner.context import Context
from halfcheck._runner.settings import Settings
from halfcheck._targets import loading, sources
from halfcheck._targets.cuda.device import first_gpu
from halfcheck._targets.request import Request

TORCH = str(Path(__file__).parents[1] / "examples" / "python" / "dot.py")
FIRST, SEARCHED = 3000, 1 << 20
OF_MMA = "f16_dot_f32", "bf16_dot_f32", "f16_dot_f16", "e4m3fn_dot_f32", "e5m2_dot_f32"
SUBJECTS = {
    **{f"mma-{op}": (op, 64, "") for op in OF_MMA},
    "mm-f16_dot_f32": ("f16_dot_f32", 64, "matrix_product"),
    **{f"scaled-mm-{k}": ("e4m3fn_dot_f32", k, "fp8_product") for k in (32, 128, 256)},
}


def _telling_cases(cases: Cases, parameters: dict[str, str]) -> list[int]:
    """The first ones, after the rare ones that show the floor of the alignment."""
    if "aligned-floor" not in parameters:
        return list(range(FIRST))
    rows, lower = cases.rows(0, SEARCHED), str(int(parameters["aligned-floor"]) - 1)
    own, other = (
        Machine(model_of(each, cases.shape), cases.shape).results(rows)
        for each in (parameters, parameters | {"aligned-floor": lower})
    )
    return [*np.flatnonzero(own != other)[:8].tolist(), *range(FIRST)]


def record(path: str) -> None:
    arrays, about, context = {}, {}, Context(Settings())
    for name, (op, length, function) in SUBJECTS.items():
        claim = Claim(length=length)
        request, options = Request(ops=(op,), claim=claim), _commands.Options((op,), claim)
        given = {"bind": {op: function}, "tensors": "torch", "device": "cuda"}
        if function:
            (result,) = halfcheck.audit(TORCH, length=length, **given).results
            (source,) = loading.load_target(TORCH, given).sources
        else:
            (result,), source = _commands.run(["cuda"], options).results, sources.bundled()["cuda"]
        print(name, result.status, result.summary, result.parameters)
        (backend,) = sources.prepare_all([source], request, 1)
        cases = Cases(Shape.of(backend.ops[0]), claim, 0)
        places = _telling_cases(cases, result.parameters)
        run = Caller(context, backend, backend.ops[0], backend.bindings[op])
        arrays[name] = run(np.vstack([cases.rows(i, 1) for i in places]))
        arrays[f"{name}.cases"] = np.array(places, np.uint32)
        about[name] = {"op": op, "length": length, "parameters": result.parameters}
    context.close()
    np.savez_compressed(
        path, about=json.dumps({"gpu": first_gpu().name, "results": about}), **arrays
    )


if __name__ == "__main__":
    record(sys.argv[1])
