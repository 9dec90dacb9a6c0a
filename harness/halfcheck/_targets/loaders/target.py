"""What every kind of target starts from."""

import importlib.metadata
import re
import shlex
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from halfcheck._core.formats import Format
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._targets import bindings
from halfcheck._targets.backend import Backend
from halfcheck._targets.config import Implementation
from halfcheck._targets.cuda import compiler as cuda_compiler
from halfcheck._targets.cuda.device import first_gpu
from halfcheck._targets.languages import language_of, npm_package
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


def locate(impl: Implementation, folder: Path) -> Implementation:
    """Fill in {package} and {version}, and make every path absolute."""
    values = {}
    if impl.package:
        installed = importlib.metadata.distribution(impl.package)
        values = {"{package}": str(installed.locate_file("")), "{version}": installed.version}

    def filled(text: str) -> str:
        return re.sub(r"\{\w+\}", lambda match: values.get(match[0], match[0]), text)

    def located(text: str) -> str:
        return str((folder / filled(text)).absolute())

    def if_file(word: str) -> str:
        if word[:2] in ("-I", "-L") and word[2:]:
            return word[:2] + located(word[2:])
        return located(word) if Path(located(word)).exists() else word

    def is_hidden(word: str) -> bool:
        """Whether something that can't be run has the name of a program on the PATH."""
        return "/" not in word and not shutil.which(located(word)) and bool(shutil.which(word))

    def command(text: str) -> list[str]:
        path = located(text)
        is_one_word = Path(path).is_file() and ("/" in text or shutil.which(path))
        try:
            words = [text] if is_one_word else shlex.split(text)
        except ValueError as error:
            raise HalfcheckError(f"{text}: not a command: {error}") from None
        # An argument may be a program too, as in `env cat`. Left as it is, it also still names a
        # file, provided that paths start from the working directory.
        is_here = folder.resolve() == Path.cwd()
        return [
            word if (i == 0 or is_here) and is_hidden(word) else if_file(word)
            for i, word in enumerate(words)
        ]

    target = located(impl.target)
    if impl.exec:
        target = shlex.join(command(impl.target))
    elif package := npm_package(impl, folder):
        target = str(package)
    elif Path(target).is_dir() and language_of(Path(target)):
        target = str(Path(target).resolve())
    elif not (Path(target).is_file() or "/" in impl.target.partition("<")[0]):
        target = impl.target  # a module, or a header on the include path
    paths = {"include": list(map(located, impl.include)), "cflags": list(map(if_file, impl.cflags))}
    python = impl.python and (located(impl.python) if "/" in impl.python else impl.python)
    return impl.model_copy(
        update={"target": target, "python": python, "stands_for": filled(impl.stands_for), **paths}
    )


def wiring(impl: Implementation) -> object:
    """How the code is built and called, apart from where it lies on this machine."""
    described = impl.model_dump(
        exclude={"target", "include", "cflags", "bind", "build", "python", "compile_commands"}
    )
    flags = [flag for flag in impl.cflags if "/" not in flag]
    return described, flags, sorted((op, _spelled(text)) for op, text in impl.bind.items())


def _spelled(bound: str | Callable[..., Any]) -> str | bytes:
    import cloudpickle

    return bound if isinstance(bound, str) else bytes(cloudpickle.dumps(bound))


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
        elif name not in backend.recipes:
            backend.missing[name] = message
            backend.unbuilt.add(name)
