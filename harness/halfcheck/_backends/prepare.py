"""From the description of an implementation to a backend that is ready to run."""

import importlib.metadata
import os
import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from halfcheck._backends import host
from halfcheck._backends.backend import Backend, Recipe, RoundTrip
from halfcheck._backends.config import Implementation
from halfcheck._backends.cuda import compiler as cuda_compiler
from halfcheck._backends.cuda.device import first_gpu
from halfcheck._backends.cuda.runtime import CudaRecipe
from halfcheck._backends.executable import ExecutableRecipe
from halfcheck._backends.glue import Unit, c_type
from halfcheck._backends.native import NativeRecipe
from halfcheck._backends.python import PythonRecipe
from halfcheck._backends.suggestions import suggestion
from halfcheck._backends.units import Choices, Compiled, bindings, bound, discovered, own_format
from halfcheck._build.cache import fingerprint
from halfcheck._claims import Claim
from halfcheck._errors import HalfcheckError, UnavailableError
from halfcheck._formats import BOOL
from halfcheck._ops import Op, catalog, select

_SOURCES = {".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".cu", ".cuh", ".inl", ".inc"}


@dataclass(frozen=True)
class Request:
    """What the run wants of every backend."""

    known: Mapping[str, Op] = field(default_factory=catalog)
    ops: tuple[str, ...] = ()  # globs; none for all
    claim: Claim = field(default_factory=Claim)

    def selected(self) -> list[Op]:
        return select(self.ops or ["*"], self.known)


@dataclass(frozen=True)
class Source:
    """An implementation on one device, and where its paths start from."""

    spec: Implementation
    folder: Path = Path()
    family: str = ""
    command: str = ""
    bundled: bool = False


def prepare(source: Source, request: Request) -> Backend:
    """Whatever goes wrong with one backend is recorded in it. Bad usage is raised."""
    spec = source.spec
    backend = Backend(
        spec.name,
        re.sub(r" ?\{version\}", "", spec.stands_for),  # until the package is found
        family=source.family,
        command=source.command,
        on_gpu=spec.device == ["cuda"],
        slow=(spec.slow or spec.scalar) and spec.device != ["cuda"],
        may_be_unfit=bool(spec.runner) or kind_of_target(source) in ("python", "executable"),
        sanitized=spec.sanitize,
        thread_rounding=spec.state if spec.state in ("up", "down", "toward-zero") else None,
    )
    preparation = _Preparation(source, request, backend)
    backend.ops = preparation.reported_ops()
    backend.claims = {op.name: preparation.claim_for(op) for op in backend.ops}
    try:
        if backend.ops:
            preparation.fill()
    except HalfcheckError as error:
        if isinstance(error, UnavailableError) or spec.optional:
            backend.skipped = str(error)
        else:
            backend.errors = dict.fromkeys(backend.claims, str(error))
    return backend


def kind_of_target(source: Source) -> str:
    spec, path = source.spec, source.folder / source.spec.target
    if spec.exec:
        return "executable"
    if spec.bind and all(map(callable, spec.bind.values())):
        return "python"
    if path.suffix in _SOURCES or spec.target.startswith("<"):
        return "source"
    if {".so", ".dylib"} & set(path.suffixes):
        return "library"
    if path.suffix == ".py" or (re.fullmatch(r"[\w.]+", spec.target) and not path.is_file()):
        return "python"
    if not path.is_file():
        raise HalfcheckError(f"{spec.target}: no such file")
    if os.access(path, os.X_OK):
        raise HalfcheckError(f"{spec.target} is a program: add --exec and --op")
    return "source"


def table_of(name: str) -> str:
    return name.partition(".")[0]


class _Preparation:
    def __init__(self, source: Source, request: Request, backend: Backend) -> None:
        self._source, self._request, self._backend = source, request, backend
        self._spec = spec = source.spec
        self._known = known = request.known
        self._kind = kind_of_target(source)
        self._format = own_format(spec, known, request.selected() if request.ops else [])
        self._found = discovered(spec, self._format, known) if self._kind == "source" else {}
        self._bound = {op.name: (op, spec.bind[key]) for op, key in bindings(spec.bind, known)}
        listed = spec.ops or (request.ops if spec.exec else ())
        if spec.exec or spec.factory:
            ops = [op for op in select(listed, known) if not op.is_table]
            ops = [op for op in ops if spec.exec or not op.name.endswith("_roundtrip")]
            self._bound = {op.name: (op, spec.factory or "") for op in ops} | self._bound
        self._check_usage()
        select(spec.op_claims, known)  # a misspelt claim must not go unnoticed

    def _check_usage(self) -> None:
        spec, path = self._spec, self._source.folder / self._spec.target
        is_file = path.suffix in (*_SOURCES, ".py", ".so") and self._kind != "executable"
        if is_file and not spec.package and not spec.target.startswith("<") and not path.is_file():
            raise HalfcheckError(f"{spec.target}: no such file")
        only_for = {
            "source": ("type", "divider", "setup", "shim", "runner", "sanitize"),
            "python": ("scalar", "factory"),
        }
        for kind, options in only_for.items():
            for option in options:
                if getattr(spec, option) and self._kind != kind:
                    language = "C or C++" if kind == "source" else "Python"
                    raise HalfcheckError(f"--{option} is for a {language} target")
        if self._backend.on_gpu and (self._kind in ("library", "executable") or spec.scalar):
            raise HalfcheckError("--device cuda is for source files and Python array functions")
        if spec.exec and (spec.bind or not self._bound):
            raise HalfcheckError("--exec takes its operations from --op, such as --op f32_to_f16")
        if not (self._bound or self._found):
            raise HalfcheckError(
                suggestion(spec.target, path if path.is_file() else None, self._kind)
            )

    def _round_trips(self) -> dict[str, list[Op]]:
        offered, trips = {*self._found, *self._bound}, {}
        for name, op in self._known.items():
            legs = [f"{op.source.name}_to_f32", f"f32_to_{op.source.name}"]
            derived = name not in offered and offered.issuperset(legs) and not self._spec.exec
            if name.endswith("_roundtrip") and derived:
                trips[name] = [self._known[leg] for leg in legs]
        return trips

    def reported_ops(self) -> list[Op]:
        offered = {*map(table_of, [*self._found, *self._bound]), *self._round_trips()}
        own = {op.name for op in select(self._spec.ops or ["*"], self._known)}
        return [op for op in self._request.selected() if op.name in offered & own]

    def claim_for(self, op: Op) -> Claim:
        claim = self._spec.claim.overridden_by(self._request.claim)
        if op.to_integer and op.name in self._found:
            claim = replace(claim, rounding=None)  # a cast truncates, by the language's rule
        if op.is_minmax and op.name in self._found and self._spec.shim:
            claim = replace(claim, minmax=claim.minmax or "std")
        for pattern, special in self._spec.op_claims.items():
            if fnmatchcase(op.name, pattern):
                claim = claim.overridden_by(special)
        return claim

    def _needed(self) -> set[str]:
        """The reported operations, and those that they are built from or compared with."""
        names = {op.name for op in self._backend.ops}
        names.update(f"f32_to_{op.source.name}" for op in self._backend.ops if op.is_table)
        trips = self._round_trips()
        return names | {leg.name for name in names & trips.keys() for leg in trips[name]}

    def fill(self) -> None:
        backend, needed = self._backend, self._needed()
        trips = self._round_trips()
        self._locate_package()
        self._bound = {k: v for k, v in self._bound.items() if table_of(k) in needed}
        self._found = {k: v for k, v in self._found.items() if table_of(k) in needed}
        getattr(self, f"_fill_{self._kind}")()
        for name in needed & trips.keys():
            legs = trips[name]
            if all(leg.name in backend.recipes for leg in legs):
                backend.recipes[name] = RoundTrip(tuple((o, backend.recipes[o.name]) for o in legs))
            else:
                backend.missing[name] = "it needs both conversions"
        if self._found and not backend.recipes and not backend.errors:
            subject = self._spec.type or self._spec.divider or self._spec.shim
            raise HalfcheckError(
                f"no operation of {subject} compiles: {next(iter(backend.missing.values()))}"
            )

    def _locate_package(self) -> None:
        """Fill in {package} and {version}, and make every path absolute."""
        spec, values = self._spec, {}
        if spec.package:
            try:
                installed = importlib.metadata.distribution(spec.package)
            except importlib.metadata.PackageNotFoundError:
                raise UnavailableError(f"the package {spec.package} is not installed") from None
            values = {"{package}": str(installed.locate_file("")), "{version}": installed.version}

        def filled(text: str) -> str:
            return re.sub(r"\{\w+\}", lambda match: values.get(match[0], match[0]), text)

        def located(text: str) -> str:
            return str((self._source.folder / filled(text)).absolute())

        def if_file(word: str) -> str:
            if word[:2] in ("-I", "-L") and word[2:]:
                return word[:2] + located(word[2:])
            return located(word) if Path(located(word)).exists() else word

        self._backend.stands_for = filled(spec.stands_for)
        self._path = Path(located(spec.target))
        self._words = [if_file(word) for word in shlex.split(spec.target)] if spec.exec else []
        paths = {
            "include": list(map(located, spec.include)),
            "cflags": list(map(if_file, spec.cflags)),
        }
        self._spec = spec.model_copy(update=paths)
        if self._path.is_file() and self._kind != "source":
            self._backend.source_id = fingerprint(self._path.read_bytes())

    def _fill_executable(self) -> None:
        command = [str(self._path)] if self._path.is_file() else self._words
        if not command or not shutil.which(command[0]):
            raise HalfcheckError(f"{self._spec.target}: no such program, or it is not executable")
        self._backend.recipes = {name: ExecutableRecipe((*command, name)) for name in self._bound}

    def _fill_python(self) -> None:
        import cloudpickle

        spec = self._spec
        target = str(self._path) if self._path.suffix == ".py" else spec.target
        recipes = {}
        for name, (_, function) in self._bound.items():
            sent = function if isinstance(function, str) else cloudpickle.dumps(function)
            plain = PythonRecipe(target, sent, function == spec.factory, spec.scalar, spec.state)
            recipes[name] = plain
        self._backend.recipes.update(recipes)
        if self._backend.on_gpu:
            ops = {name: op for name, (op, _) in self._bound.items()}
            built = cuda_compiler.build_judges(spec, ops, self._gpu_architecture())
            for name, number in built.compiled.numbers.items():
                self._backend.recipes[name] = CudaRecipe(str(built.product), number, recipes[name])
            self._record_failures(built.compiled)

    def _gpu_architecture(self) -> str:
        gpu = first_gpu()
        self._backend.environment = cuda_compiler.versions(gpu)
        return gpu.architecture

    def _fill_library(self) -> None:
        choices = {}
        for name, (op, symbol) in self._bound.items():
            if not re.fullmatch(r"[A-Za-z_]\w*", str(symbol)):
                raise HalfcheckError(
                    f"{name}={symbol}: a shared library is bound by a symbol's name"
                )
            result = "uint8_t" if op.result == BOOL else c_type(op.result)
            signature = f"{result} (*)({', '.join([c_type(op.source)] * op.arity)})"
            self._backend.notes.append(f"Called as {signature.replace('(*)', str(symbol))}.")
            choices[name] = [Unit(op, f"(({signature})hc_symbol)({', '.join(op.operand_names)})")]
        built = host.build(self._spec, None, lambda _: choices)
        for name, number in built.compiled.numbers.items():
            symbol = str(self._bound[name][1])
            recipe = NativeRecipe(
                str(built.product), number, self._spec.state, str(self._path), symbol
            )
            self._backend.recipes[name] = recipe

    def _choices(self, c_source: str | None) -> Choices:
        return self._found | {
            name: bound(op, str(text), self._spec, self._format, c_source)
            for name, (op, text) in self._bound.items()
        }

    def _fill_source(self) -> None:
        spec, backend = self._spec, self._backend
        include = spec.target if spec.target.startswith("<") else f'"{self._path}"'
        if spec.runner and not shutil.which(spec.runner[0]):
            raise UnavailableError(f"the runner {spec.runner[0]} is not installed")
        if backend.on_gpu:
            architecture, bundled = self._gpu_architecture(), self._source.bundled
            built = cuda_compiler.build(spec, include, self._choices(None), architecture, bundled)
        else:
            built = host.build(spec, include, self._choices)
        backend.recipes = {n: self._recipe(built, k) for n, k in built.compiled.numbers.items()}
        backend.source_id = built.source_id
        backend.notes += built.notes
        self._record_failures(built.compiled)

    def _recipe(self, built: host.Built, number: int) -> Recipe:
        runner, product = self._spec.runner, str(built.product)
        if self._backend.on_gpu:
            return CudaRecipe(product, number)
        if not runner:
            return NativeRecipe(product, number, self._spec.state)
        words = runner if any("{}" in word for word in runner) else [*runner, "{}"]
        return ExecutableRecipe((*(word.replace("{}", product) for word in words), str(number)))

    def _record_failures(self, compiled: Compiled) -> None:
        self._backend.missing = dict(compiled.missing)
        if self._spec.optional:
            self._backend.missing |= compiled.errors
            return
        for name, message in compiled.errors.items():
            self._backend.missing.pop(name, None)
            text = f" in `{self._bound[name][1]}`" if name in self._bound else ""
            self._backend.errors[name] = f"build error{text}: {message}"
