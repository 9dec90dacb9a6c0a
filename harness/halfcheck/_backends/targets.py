"""Each kind of target gives a backend its recipes, and says what code that is."""

import importlib.metadata
import re
import shlex
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

from halfcheck._backends import bindings, host
from halfcheck._backends.backend import Backend, Recipe
from halfcheck._backends.config import Implementation
from halfcheck._backends.cuda import compiler as cuda_compiler
from halfcheck._backends.cuda.device import first_gpu
from halfcheck._backends.cuda.runtime import CudaRecipe
from halfcheck._backends.executable import ExecutableRecipe
from halfcheck._backends.glue import DROPPED, Unit, c_type
from halfcheck._backends.native import NativeRecipe
from halfcheck._backends.python import PythonRecipe
from halfcheck._backends.units import Choices, Compiled, numbered
from halfcheck._build.cache import file_digest
from halfcheck._core.formats import BOOL, Format
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError, UnavailableError


@dataclass(frozen=True)
class Target:
    spec: Implementation  # with its paths located
    bound: dict[str, tuple[Op, str | Callable[..., Any]]]
    found: Choices
    format: Format
    bundled: bool


def locate(spec: Implementation, folder: Path) -> Implementation:
    """Fill in {package} and {version}, and make every path absolute."""
    values = {}
    if spec.package:
        installed = importlib.metadata.distribution(spec.package)
        values = {"{package}": str(installed.locate_file("")), "{version}": installed.version}

    def filled(text: str) -> str:
        return re.sub(r"\{\w+\}", lambda match: values.get(match[0], match[0]), text)

    def located(text: str) -> str:
        return str((folder / filled(text)).absolute())

    def if_file(word: str) -> str:
        if word[:2] in ("-I", "-L") and word[2:]:
            return word[:2] + located(word[2:])
        return located(word) if Path(located(word)).exists() else word

    target = located(spec.target)
    if spec.exec:
        words = [target] if Path(target).is_file() else map(if_file, shlex.split(spec.target))
        target = shlex.join(words)
    elif not (Path(target).is_file() or "/" in spec.target.partition("<")[0]):
        target = spec.target  # a module, or a header on the include path
    paths = {"include": list(map(located, spec.include)), "cflags": list(map(if_file, spec.cflags))}
    return spec.model_copy(
        update={"target": target, "stands_for": filled(spec.stands_for), **paths}
    )


def wiring(spec: Implementation) -> object:
    """How the code is built and called, apart from where it lies on this machine."""
    described = spec.model_dump(exclude={"target", "include", "cflags", "bind", "build"})
    flags = [flag for flag in spec.cflags if "/" not in flag]
    return described, flags, sorted((op, str(text)) for op, text in spec.bind.items())


def _executable(target: Target, backend: Backend) -> object:
    command = shlex.split(target.spec.target)
    if not command or not (program := shutil.which(command[0])):
        raise HalfcheckError(f"{target.spec.target}: no such program, or it is not executable")
    backend.recipes = {name: ExecutableRecipe((*command, name)) for name in target.bound}
    words = map(Path, [program, *command[1:]])
    return [file_digest(word) if word.is_file() else word.name for word in words]


def _python(target: Target, backend: Backend) -> object:
    import cloudpickle

    spec, recipes = target.spec, {}
    for name, (_, function) in target.bound.items():
        sent = function if isinstance(function, str) else cloudpickle.dumps(function)
        recipes[name] = PythonRecipe(
            spec.target, sent, function == spec.factory, spec.scalar, spec.state
        )
    backend.recipes.update(recipes)
    if backend.on_gpu:
        ops = {name: op for name, (op, _) in target.bound.items()}
        built = cuda_compiler.build_judges(spec, ops, _gpu_architecture(backend))
        for name, (number,) in built.compiled.numbers.items():
            backend.recipes[name] = CudaRecipe(str(built.product), str(number), recipes[name])
        _record_failures(target, backend, built.compiled)
    return _own_modules(spec.target)


def _own_modules(target: str) -> list[str]:
    """Digests of the target and of what it imports from its own folder."""
    is_file = target.endswith(".py")
    finder = ModuleFinder([str(Path(target).parent) if is_file else "."])
    with suppress(Exception):  # the import itself will say what is wrong
        if is_file:
            finder.run_script(target)
        else:
            finder.import_hook(target)
    files = (getattr(module, "__file__", None) for module in finder.modules.values())
    return sorted(file_digest(Path(file)) for file in files if file)


def _gpu_architecture(backend: Backend) -> str:
    gpu = first_gpu()
    backend.environment = cuda_compiler.versions(gpu)
    return gpu.architecture


def _library(target: Target, backend: Backend) -> object:
    spec, choices = target.spec, {}
    if not Path(spec.target).is_file():
        raise HalfcheckError(f"{spec.target}: no such file")
    for name, (op, symbol) in target.bound.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", str(symbol)):
            raise HalfcheckError(f"{name}={symbol}: a shared library is bound by a symbol's name")
        result = "uint8_t" if op.result == BOOL else c_type(op.result)
        signature = f"{result} (*)({', '.join(c_type(port.format) for port in op.inputs)})"
        backend.notes.append(f"Called as {signature.replace('(*)', str(symbol))}.")
        choices[name] = [Unit(op, f"(({signature})hc_symbol)({', '.join(op.operand_names)})")]
    built = host.build(spec, None, lambda _: choices)
    for name, (number,) in built.compiled.numbers.items():
        symbol = str(target.bound[name][1])
        backend.recipes[name] = NativeRecipe(
            str(built.product), str(number), spec.state, spec.target, symbol
        )
    _record_failures(target, backend, built.compiled)
    return file_digest(Path(spec.target))


def _as_included(path: str) -> str:
    """#include has no escapes, only two kinds of quotes."""
    if path.startswith("<"):
        return path
    if not path.isprintable() or ('"' in path and ">" in path):
        raise HalfcheckError(f"a compiler can't include {path!a}: give it a plain UTF-8 path")
    return f"<{path}>" if '"' in path else f'"{path}"'


def _source(target: Target, backend: Backend) -> object:
    spec, include, choices = target.spec, _as_included(target.spec.target), {}

    def choose(c_source: str | None) -> Choices:
        nonlocal choices
        choices = target.found | {
            name: bindings.bound(op, str(text), spec, target.format, c_source)
            for name, (op, text) in target.bound.items()
        }
        return choices

    if spec.runner and not shutil.which(spec.runner[0]):
        raise UnavailableError(f"the runner {spec.runner[0]} is not installed")
    if backend.on_gpu:
        architecture = _gpu_architecture(backend)
        built = cuda_compiler.build(spec, include, choose(None), architecture, target.bundled)
    else:
        built = host.build(spec, include, choose)
    units = numbered(choices)
    for name, numbers in built.compiled.numbers.items():
        recipes = {units[n].spelling: _recipe(target, built, str(n)) for n in numbers}
        backend.recipes[name], unit = next(iter(recipes.values())), units[numbers[0]]
        if unit.spelling:
            backend.spellings[name] = recipes
        if unit.may_drop_bits and not target.bundled:
            backend.dropped[name] = _recipe(target, built, f"{unit.number}{DROPPED}")
        if unit.form != "expression" and ("<" in unit.text or unit.form != "declared"):
            backend.reread.add(name)
    backend.notes += built.notes
    if built.stand_ins:
        names = ", ".join(built.stand_ins)
        if re.fullmatch(r"(::)?(__half|__nv_bfloat16)", spec.type or "") and not spec.bind:
            raise UnavailableError(f"--type {spec.type} needs the headers of a CUDA toolkit")
        backend.warnings.append(f"halfcheck's stand-ins replaced missing CUDA headers: {names}.")
        backend.notes.append(backend.warnings[-1])
        backend.reread.update(choices)
    _record_failures(target, backend, built.compiled)
    return built.source_id


def _recipe(target: Target, built: host.Built, entry: str) -> Recipe:
    runner, product = target.spec.runner, str(built.product)
    if target.spec.device == ["cuda"]:
        return CudaRecipe(product, entry)
    if not runner:
        return NativeRecipe(product, entry, target.spec.state)
    words = runner if any("{}" in word for word in runner) else [*runner, "{}"]
    return ExecutableRecipe((*(word.replace("{}", product) for word in words), entry))


def _record_failures(target: Target, backend: Backend, compiled: Compiled) -> None:
    backend.missing = dict(compiled.missing)
    for name, message in compiled.errors.items():
        if name in target.bound:
            op, text = target.bound[name]
            message = f"build error in `{text}`: {bindings.why_not(op, str(text), message)}"
        else:
            message = f"build error: {message}"
        backend.missing.pop(name, None)
        if not target.spec.optional:
            backend.errors[name] = message
        elif name not in backend.recipes:
            backend.missing[name] = message


KINDS: dict[str, Callable[[Target, Backend], object]] = {
    "executable": _executable,
    "python": _python,
    "library": _library,
    "source": _source,
}
