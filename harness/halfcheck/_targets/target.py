"""What every kind of target starts from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from halfcheck._core.formats import Format
from halfcheck._core.ops import Op
from halfcheck._targets import bindings
from halfcheck._targets.backend import Backend
from halfcheck._targets.config import Implementation
from halfcheck._targets.cuda import compiler as cuda_compiler
from halfcheck._targets.cuda.device import first_gpu
from halfcheck._targets.units import Choices, Compiled


@dataclass(frozen=True)
class Target:
    impl: Implementation  # with its paths located
    bound: dict[str, tuple[Op, str | Callable[..., Any]]]
    found: Choices
    format: Format
    bundled: bool
    known: Mapping[str, Op]

    def op(self, name: str) -> Op:
        return self.bound[name][0] if name in self.bound else self.known[name]


def wiring(impl: Implementation) -> object:
    """How the code is built and called, apart from where it lies on this machine."""
    described = impl.model_dump(
        exclude={"target", "include", "cflags", "bind", "build", "python", "compile_commands"}
    )
    flags = [flag for flag in impl.cflags if "/" not in flag]
    return described, flags, sorted((op, portable(text)) for op, text in impl.bind.items())


def portable(bound: str | Callable[..., Any]) -> str | bytes:
    """Return text as it is, and a function as its pickle."""
    if isinstance(bound, str):
        return bound
    import cloudpickle

    return bytes(cloudpickle.dumps(bound))


def gpu_architecture(backend: Backend) -> str:
    gpu = first_gpu()
    backend.environment = cuda_compiler.versions(gpu)
    return gpu.architecture


def record_failures(target: Target, backend: Backend, compiled: Compiled) -> None:
    backend.missing |= compiled.missing
    for name, message in compiled.errors.items():
        if name in target.bound:
            op, text = target.bound[name]
            message = f"build error in `{text}`: {bindings.why_not(op, str(text), message)}"
            if flags := backend.flags.get(name):
                message += f". Or it is in its flags, `{flags}`: a variable, or a call with its ()"
        else:
            message = f"build error: {message}"
        backend.missing.pop(name, None)
        if not target.impl.optional:
            backend.errors[name] = message
        elif name not in backend.bindings:
            backend.missing[name] = message
            backend.unbuilt.add(name)
