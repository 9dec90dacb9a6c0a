"""Confirming a report's violations without halfcheck.

A small program asks the library itself for the witness's result, and `exact` says what is right.
"""

import importlib.metadata
import subprocess
import sys
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from confirm import exact

HERE = Path(__file__).parent
UNKNOWN_CASE = 2
# By the first word of the backend's name.
PROGRAMS = {
    "imath": "imath.cpp",
    "eigen": "eigen.cpp",
    "cutlass": "cutlass.cpp",
    "libdivide": "libdivide.cpp",
    "torch": "pytorch.py",
}


def _flags(program: str) -> list[str]:
    if program == "cutlass.cpp":
        site = importlib.metadata.distribution("nvidia-cutlass").locate_file("")
        cuda = "nvidia/cu13/include"
        return [f"-I{site}/{f}" for f in ("cutlass_library/source/include", cuda, f"{cuda}/cccl")]
    return ["-lImath"] if program == "imath.cpp" else []


@cache
def _command(program: str, scratch: Path) -> list[str]:
    source, built = str(HERE / program), str(scratch / Path(program).stem)
    if program.endswith(".py"):
        return [sys.executable, source]
    subprocess.run(["c++", "-std=c++17", "-w", source, "-o", built, *_flags(program)], check=True)
    return [built]


def _number(text: str | None) -> int | None:
    return None if text is None else int(text, 0)


def _objection(backend: str, operation: str, finding: dict, scratch: Path) -> str:
    """Why the finding is not confirmed, or nothing."""
    witness, program = finding["witness"], PROGRAMS.get(backend.partition("-")[0])
    if not program:
        return "no program confirms this library"
    inputs = witness["inputs"]
    command = [*_command(program, scratch), backend, operation, *inputs]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    if done.returncode == UNKNOWN_CASE:
        return f"{program} does not know this case"
    got, message = None if done.returncode else _number(done.stdout.strip()), done.stderr.strip()
    if got != _number(witness["got"]) or (got is None and message not in finding["detail"]):
        return f"{program} gives {done.stdout.strip() or message or 'nothing'}"
    try:
        right = exact.right(operation, inputs)
        fits = exact.fits(finding["cause"], operation, inputs, got)
    except LookupError as error:
        return f"exact.py can't judge this case: {error}"
    if right == got or right != _number(witness["expected"]):
        return f"the right result is {right:#x}"
    return "" if fits else "that cause does not give this result"


def check(report: dict, backends: Collection[str], scratch: Path) -> Iterator[tuple[str, str]]:
    """Each violation of these backends in report.json, and the objection to it, if any."""
    for result in report["results"]:
        backend, operation = result["backend"], result["op"]
        for finding in result["findings"]:
            if backend in backends and finding["severity"] == "violation":
                title = f"{backend} {operation} {finding['cause']}: {finding['witness']['text']}"
                yield title, _objection(backend, operation, finding, scratch)
