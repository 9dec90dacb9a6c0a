"""Building C and C++ for the host, or for a runner."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from halfcheck._backends import glue
from halfcheck._backends.config import Implementation
from halfcheck._backends.glue import Unit
from halfcheck._backends.toolkit import cuda_headers
from halfcheck._backends.units import Choices, Compiled, compile_units, first_error
from halfcheck._build.cache import cached, fingerprint
from halfcheck._build.compilers import Compiler, find_compiler, host_features
from halfcheck._errors import HalfcheckError, UnavailableError

_STANDINS = glue.FOLDER / "cuda_standins"
# Mended outside the source, where no key would notice, so never cached.
_PASSING_TROUBLE = re.compile("cannot find|linker command|ld returned|compiler failed|No space")
_CUDA_WORDS = re.compile(rb"__(host|device|forceinline)__")


@dataclass(frozen=True)
class Built:
    compiled: Compiled
    product: Path
    notes: list[str]
    source_id: str


@dataclass(frozen=True)
class _Dialect:
    language: str
    prelude: tuple[str, ...] = ()
    note: str = ""


def build(
    spec: Implementation, include: str | None, choose: Callable[[str | None], Choices]
) -> Built:
    """Build in the first dialect that the target compiles in.

    `include` is the target as #include spells it, or None for the glue to a shared library.
    `choose` gives the units, from the preprocessed target where that is C.
    """
    if spec.requires_cpu and spec.requires_cpu not in host_features(find_compiler("c")):
        raise UnavailableError(f"this processor has no {spec.requires_cpu.upper()}")
    failures: list[Compiled] = []
    for dialect in _dialects(spec, include, failures):
        try:
            built = _HostBuild(spec, include, dialect).run(choose)
        except UnavailableError:
            if spec.cxx or spec.type or spec.divider or spec.shim or dialect.language == "c":
                raise
            continue  # a C compiler may be enough
        if not built.compiled.failure:
            return built
        failures.append(built.compiled)
    if not failures:
        find_compiler("c++")
    raise HalfcheckError(f"build error: {min(failures, key=lambda f: f.error_count).failure}")


def _dialects(
    spec: Implementation, include: str | None, failures: list[Compiled]
) -> Iterator[_Dialect]:
    """`failures` grows as they are tried."""
    path = Path((include or "").strip('"<>'))
    needs_cpp = bool((spec.type and not spec.bind) or spec.divider or spec.shim)
    if include is None or (path.suffix == ".c" and not needs_cpp):
        yield _Dialect("c")
    if include is None:
        return
    for_cuda = path.is_file() and _CUDA_WORDS.search(path.read_bytes())
    if path.suffix != ".c" or needs_cpp or for_cuda:
        yield _Dialect("c++")
        runtime = ("<cuda_runtime.h>",)  # as nvcc does
        if for_cuda:
            yield _Dialect("c++", runtime)
        note = "It does not compile alone, so common standard headers were included before it."
        yield _Dialect("c++", ('"forgotten.h"',), note)
        cuda = (*runtime, "<cuda_fp16.h>", "<hc_intrinsics.h>")
        if for_cuda or any(re.search("'(__|half)", each.failure) for each in failures):
            yield _Dialect("c++", ('"forgotten.h"', *cuda), note)
    if path.suffix in (".h", ".inc", ".inl") and not needs_cpp:
        yield _Dialect("c")


def user_flags(spec: Implementation) -> list[str]:
    folders = [f"-I{folder}" for folder in spec.include]
    return [*folders, *(f"-D{macro}" for macro in spec.define), *spec.cflags]


class _HostBuild:
    def __init__(self, spec: Implementation, include: str | None, dialect: _Dialect) -> None:
        self._spec, self._include, self._dialect = spec, include, dialect
        self._compiler: Compiler = find_compiler(dialect.language, spec.cxx)

    def run(self, choose: Callable[[str | None], Choices]) -> Built:
        # With its macros, the preprocessed text changes whenever anything included does.
        expanded = self._compiler.run(self._arguments("-E", "-dD"), self._source([]))
        if expanded.returncode:
            failed = Compiled(failure=first_error(expanded.stderr), error_count=sys.maxsize)
            return Built(failed, Path(), [], "")
        choices = choose(expanded.stdout if self._dialect.language == "c" else None)
        linked = [path.read_bytes() for path in self._linked_files()]
        arguments = self._arguments(*self._link_flags())
        key = fingerprint(
            self._compiler, arguments, expanded.stdout, choices, linked, glue.own_sources()
        )

        def fill(folder: Path) -> None:
            def attempt(units: list[Unit]) -> str:
                output = ["-o", str(folder / "target")]
                done = self._compiler.run([*arguments, *output], self._source(units))
                return (done.stderr or "error: the compiler failed") if done.returncode else ""

            compiled = compile_units(choices, attempt)
            if _PASSING_TROUBLE.search(compiled.failure):
                raise HalfcheckError(f"build error: {compiled.failure}")
            (folder / "units.json").write_text(json.dumps(asdict(compiled)))

        folder = cached(key, fill)
        compiled = Compiled(**json.loads((folder / "units.json").read_text()))
        code = re.sub(r"(?m)^# \d.*\n|^\s+", "", expanded.stdout)
        return Built(compiled, folder / "target", self._notes(expanded.stdout), fingerprint(code))

    def _notes(self, expanded: str) -> list[str]:
        flags = " ".join(
            ["-O2", *(f"-D{macro}" for macro in self._spec.define), *self._spec.cflags]
        )
        flags += " -fsanitize=undefined" * self._spec.sanitize
        notes = [f"Built as {self._dialect.language.upper()} by {self._compiler.version}: {flags}."]
        used = sorted(set(re.findall(rf'"{re.escape(str(_STANDINS))}/(\w+\.h)"', expanded)))
        if used:
            notes.append(f"halfcheck's stand-ins replaced missing CUDA headers: {', '.join(used)}.")
        return notes + [self._dialect.note] * bool(self._dialect.note)

    def _source(self, units: list[Unit]) -> str:
        return glue.render(
            "host.c.j2",
            target=self._include,
            prelude=self._dialect.prelude,
            units=units,
            discovers=any(unit.own for unit in units),
            sanitize=self._spec.sanitize,
            serve=bool(self._spec.runner),
        )

    def _arguments(self, *stage: str) -> list[str]:
        """Ours first, so that the user's flags have the last word."""
        language, clang = self._dialect.language, self._compiler.is_clang
        flags = ["-O2", "-w", "-fPIC", "-fvisibility=hidden", "-ffunction-sections", *stage]
        flags += ["-ferror-limit=0"] if clang else ["-ftrack-macro-expansion=0"]
        flags += ["-std=gnu++17"] if language == "c++" else []
        if self._spec.sanitize:
            skipped = "vptr,returns-nonnull-attribute" + ",function" * clang
            flags += ["-fsanitize=undefined,float-cast-overflow", f"-fno-sanitize={skipped}"]
            flags += ["-fno-sanitize-link-runtime"] * clang
        flags += ["-iquote", str(glue.FOLDER)]
        for folder in filter(None, (cuda_headers(), _STANDINS)):
            flags += ["-idirafter", str(folder)]
        return [*flags, "-x", language, "-", "-x", "none", *user_flags(self._spec), "-lm"]

    def _link_flags(self) -> list[str]:
        strict = ["-Wl,--gc-sections,--no-undefined"] * (sys.platform == "linux")
        if not self._spec.runner:
            return ["-shared", *strict]
        # A static program needs no libraries where it runs.
        return [*strict, *["-static"] * (not any(f.startswith("-l") for f in self._spec.cflags))]

    def _linked_files(self) -> list[Path]:
        flags = self._spec.cflags
        folders = [Path(flag[2:]) for flag in flags if flag.startswith("-L")]
        archives = [f / f"lib{flag[2:]}.a" for f in folders for flag in flags if flag[:2] == "-l"]
        return [path for path in [*map(Path, flags), *archives] if path.is_file()]
