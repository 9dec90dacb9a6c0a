"""Compiling with NVRTC itself: CuPy would add -ftz=true after the user's flags."""

import json
import pickle
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from halfcheck._build.cache import cached, digest_of, file_digest, fingerprint
from halfcheck._build.compilers import describe_exit
from halfcheck._build.libraries import including
from halfcheck._core.ops import Op
from halfcheck._core.units import Unit
from halfcheck._errors import HalfcheckError, UnavailableError
from halfcheck._oracle import declarations
from halfcheck._oracle.device import kernels_of
from halfcheck._oracle.job import oracle_of
from halfcheck._oracle.library import Oracle
from halfcheck._targets import glue
from halfcheck._targets.config import Implementation
from halfcheck._targets.cuda import nvrtc
from halfcheck._targets.cuda.device import Gpu
from halfcheck._targets.cuda.runtime import LAUNCH_STRUCT
from halfcheck._targets.host import Built, user_flags
from halfcheck._targets.toolkit import cuda_headers, wheel_headers
from halfcheck._targets.units import Choices, Compiled, compile_units, first_error

_C_HEADERS = ["assert", "float", "inttypes", "limits", "math", "stdbool", "stddef", "stdint"]
_C_HEADERS += ["stdio", "stdlib", "string"]
_FROM_LIBCUDACXX = ["array", "bit", "cmath", "cstddef", "cstdlib", "functional", "tuple"]
_CPP_HEADERS = ["algorithm", "iosfwd", "iostream", "istream", "limits", "ostream"]
_CPP_HEADERS += ["type_traits", "utility"]
_MOST_PARTS, _FEWEST_IN_A_PART = 4, 4
_HOST_ONLY = re.compile(r"(?<!__device__ )\b__host__\b(?!\s+__device__)")


@cache
def _nvrtc() -> Any:
    try:
        from cupy_backends.cuda.libs import nvrtc as library

        library.getVersion()
    except Exception as error:
        raise UnavailableError(
            f"CuPy can't load NVRTC (it comes with the extras cuda12 and cuda13): {error}"
        ) from None
    return library


def versions(gpu: Gpu) -> dict[str, str]:
    from cupy import __version__

    version = ".".join(map(str, _nvrtc().getVersion()))
    described = {"gpu": f"{gpu.name} ({gpu.architecture})", "driver": gpu.driver}
    return {**described, "nvrtc": version, "cupy": __version__}


@cache
def include_folders() -> list[str]:
    from cuda.pathfinder import find_nvidia_header_directory

    cupy = find_spec("cupy")
    assert cupy and cupy.origin
    libcudacxx = Path(cupy.origin).parent / "_core/include/cupy/_cccl/libcudacxx"
    # CuPy asks the pathfinder for NVRTC, and it too looks in the wheels first.
    found = find_nvidia_header_directory("cudart")
    toolkit = wheel_headers() or ([Path(found)] if found else cuda_headers())
    folders = [glue.FOLDER / "nvrtc", libcudacxx, *toolkit, glue.FOLDER / "cuda_standins"]
    return [str(folder) for folder in folders]


@cache
def _standard_headers() -> dict[str, str]:
    """NVRTC has no standard headers, so each name leads to one of our two stand-ins."""
    c, cpp = '#include "c_library.h"\n', '#include "cpp_library.h"\n'
    return (
        {spelled: c for name in _C_HEADERS for spelled in (f"{name}.h", f"c{name}")}
        | dict.fromkeys(_CPP_HEADERS, cpp)
        | {name: f"#include <cuda/std/{name}>\n{cpp}" for name in _FROM_LIBCUDACXX}
        | dict.fromkeys(["cuda.h", "cuda_runtime.h", "cuda_runtime_api.h"], "")
    )


def compile_source(source: str, flags: list[str]) -> tuple[bytes, str]:
    """The cubin, or else the log."""
    if _nvrtc().getVersion() >= (12, 9):
        # NVRTC's own cache can answer with a build that was made under another -ftz.
        flags = [*flags, "--no-cache"]
    done = subprocess.run(
        [sys.executable, "-P", nvrtc.__file__],
        input=pickle.dumps((sys.path, source, _standard_headers(), flags)),
        capture_output=True,
    )
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        reason = last_words or describe_exit(done.returncode)
        raise HalfcheckError(f"the compiler did not finish: {reason}")
    answer: tuple[bytes, str] = pickle.loads(done.stdout)
    return answer


def build(
    impl: Implementation, include: str | None, choices: Choices, architecture: str, bundled: bool
) -> Built:
    """`include` is the target as #include spells it, or None for the judges of array functions."""
    firsts = (units[0] for units in choices.values())
    swept = [
        unit.op.element or unit.op
        for unit in firsts
        if unit.form != "signature" and kernels_of(unit.op)
    ]
    oracles = {oracle_of(op).name: oracle_of(op) for op in swept}
    judges, ours = _judges(oracles), [file for each in oracles.values() for file in each.files()]
    texts = [
        judges.encode(),
        *(file.read_bytes() for file in ours or declarations.SOURCES.iterdir()),
    ]
    flags = [f"--gpu-architecture={architecture}", "-default-device", "--device-int128", "-w"]
    flags += ["-rdc=true"]  # or the oracle is compiled again for every kernel
    if not any("rregcount" in flag for flag in impl.cflags):
        flags.append("-maxrregcount=80")
    flags += [
        f"-I{glue.FOLDER}",
        *user_flags(impl),
        *(f"-I{folder}" for folder in include_folders()),
    ]
    if not any("-std=" in flag for flag in impl.cflags):
        flags.append("-std=c++17")
    # Our own backends have many kernels and no state, so they are built in parts, side by side.
    parts = min(_MOST_PARTS, -(-len(choices) // _FEWEST_IN_A_PART)) if bundled and choices else 1
    cubins: Sequence[bytes] = []

    def compile_part(units: list[Unit], prelude: tuple[str, ...]) -> tuple[bytes, str]:
        values = {"units": units, "discovers": any(unit.own for unit in units), "prelude": prelude}
        hidden = glue.clashing_macros(user_flags(impl), texts)
        source = glue.render(
            "device.cu.j2",
            target=include,
            sweeps=kernels_of,
            judges=judges,
            hidden=hidden,
            **values,
        )
        return compile_source(source, flags)

    def attempt(units: list[Unit], prelude: tuple[str, ...]) -> str:
        nonlocal cubins
        shares = [[unit for unit in units if unit.number % parts == i] for i in range(parts)]
        with ThreadPoolExecutor(parts) as threads:
            answers = threads.map(partial(compile_part, prelude=prelude), shares)
            cubins, logs = zip(*answers, strict=True)
        return "".join(logs)

    def compiled() -> Compiled:
        done = compile_units(choices, lambda units: attempt(units, ()))
        if done.failure:  # nvcc would have included these unasked
            prelude = ("<cmath>", "<limits>", "<cuda_fp16.h>")
            again = compile_units(choices, lambda units: attempt(units, prelude))
            if again.failure:
                raise HalfcheckError(f"build error (NVRTC): {first_error(done.failure)}")
            return again
        return done

    def fill(folder: Path, done: Compiled) -> None:
        (folder / "units.json").write_text(json.dumps(asdict(done)))
        for index, cubin in enumerate(cubins):
            (folder / f"{index}.cubin").write_bytes(cubin)

    path = Path((include or "").strip('"<>'))
    if bundled or not include:
        texts += [file.read_bytes() for file in _beside(path) if file.is_file()]
        sources = digest_of(texts), glue.own_digest()
        key = fingerprint(_nvrtc().getVersion(), flags, include, choices, sources, parts)
        folder = cached(key, lambda folder: fill(folder, compiled()))
    else:  # NVRTC doesn't say what a header includes, so only compiling it tells if it changed
        done = compiled()
        key = fingerprint(digest_of(cubins), done)
        folder = cached(key, lambda folder: fill(folder, done))
    own_flags = shlex.join([*(f"-D{macro}" for macro in impl.define), *impl.cflags])
    notes = [f"Built by NVRTC for {architecture}: {own_flags or 'no flags'}."]
    if path.is_file() and _HOST_ONLY.search(path.read_text(errors="replace")):
        notes.append("Its host-only functions ran on the device.")
    result = Compiled(**json.loads((folder / "units.json").read_text()))
    first, *others = (folder / f"{index}.cubin" for index in range(parts))
    source_id = "".join(map(file_digest, [first, *others]))
    return Built(result, first, notes, source_id, other_products=tuple(others))


def _judges(oracles: Mapping[str, Oracle]) -> str:
    """Our part of the device code. Each oracle has its own Rules, and so a namespace."""
    shared = declarations.common() + including(declarations.SOURCES / "counts.h") + LAUNCH_STRUCT
    shared += including(glue.FOLDER / "kernels.cuh")
    own = (f"namespace hc_{name} {{\n{each.device_source()}}}\n" for name, each in oracles.items())
    return f"namespace hc_device {{\n{shared}{''.join(own)}}}\n"


def _beside(path: Path) -> list[Path]:
    return sorted(path.parent.iterdir()) if path.is_file() else []


def build_judges(impl: Implementation, ops: Mapping[str, Op], architecture: str) -> Built:
    choices = {name: [Unit(op, "")] for name, op in ops.items()}
    return replace(build(impl, None, choices, architecture, bundled=False), notes=[])
