"""Building C and C++ for the host, or for a runner."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from halfcheck._build.cache import cached, digest_of, fingerprint
from halfcheck._build.compilers import Compiler, find_compiler, is_named
from halfcheck._build.linked import linked_files, search_flags, users_own
from halfcheck._build.platforms import Linker, in_gnu_words, linker_for
from halfcheck._build.remembered import remembered
from halfcheck._core.units import Unit
from halfcheck._errors import HalfcheckError, UnavailableError
from halfcheck._targets import glue
from halfcheck._targets.config import Implementation
from halfcheck._targets.toolkit import cuda_headers
from halfcheck._targets.units import Choices, Compiled, compile_units, first_error

_STANDINS = glue.FOLDER / "cuda_standins"
_FORGOTTEN = f'"{glue.FOLDER}/forgotten.h"'
_COMPILER_VARIABLES = "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "SDKROOT"
_CUDA_WORDS = re.compile(rb"__(host|device|forceinline)__")


@dataclass(frozen=True)
class Built:
    compiled: Compiled
    product: Path
    notes: list[str]
    source_id: str
    stand_ins: tuple[str, ...] = ()  # the missing CUDA headers that ours replaced
    files: tuple[Path, ...] = ()  # the user's
    other_products: tuple[Path, ...] = ()  # The units are dealt out among all, by their numbers.

    def product_of(self, unit: Unit) -> Path:
        products = self.product, *self.other_products
        return products[unit.number % len(products)]


class _Preprocessed(NamedTuple):
    """What is known of a target before it is compiled."""

    c_text: str | None  # It is None for C++.
    digest: str  # It changes whenever anything that is included or linked does.
    link_flags: list[str]
    search_flags: list[str]
    source_id: str
    stand_ins: tuple[str, ...]
    files: tuple[Path, ...]


class _TargetError(Exception):
    """The target itself does not compile. Raised through the cache, which so never keeps it."""


@dataclass(frozen=True)
class _Dialect:
    language: str
    prelude: tuple[str, ...] = ()
    note: str = ""
    standard: str = "gnu++17"


def build(
    impl: Implementation,
    include: str | None,
    choose: Callable[[str | None], Choices],
    is_bundled: bool = False,
) -> Built:
    """Build in the first dialect that the target compiles in.

    `include` is the target as #include spells it, or None for the glue to a shared library.
    `choose` gives the units, from the preprocessed target where that is C.
    """
    failures, languages = list[Compiled](), []
    for dialect in _dialects(impl, include, failures):
        try:
            built = _HostBuild(impl, include, dialect, is_bundled).run(choose)
        except UnavailableError:
            needs_cpp = impl.type or impl.divider or impl.shim
            if is_named(dialect.language, impl.cxx) or needs_cpp or dialect.language == "c":
                raise
            continue  # a C compiler may be enough
        if not built.compiled.failure:
            return built
        failures.append(built.compiled)
        languages.append(dialect.language)
    if not failures:
        find_compiler("c++")
    # A later try in the other language fails for that reason, and so says nothing.
    own = [
        each for each, language in zip(failures, languages, strict=True) if language == languages[0]
    ]
    raise HalfcheckError(f"build error: {min(own, key=lambda f: f.error_count).failure}")


def preprocessed(impl: Implementation, include: str) -> str:
    texts = (_HostBuild(impl, include, each).expanded() for each in _dialects(impl, include, []))
    if done := next((each for each in texts if not each.returncode), None):
        return done.stdout
    build(impl, include, lambda _: {})  # to raise its error
    return ""


def _dialects(
    impl: Implementation, include: str | None, failures: list[Compiled]
) -> Iterator[_Dialect]:
    """`failures` grows as they are tried."""
    path = Path((include or "").strip('"<>'))
    needs_cpp = bool((impl.type and not impl.bind) or impl.divider or impl.shim)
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
        yield _Dialect("c++", (_FORGOTTEN,), note)
        cuda = (*runtime, "<cuda_fp16.h>", "<hc_intrinsics.h>")
        if for_cuda or any(re.search("'(__|half)", each.failure) for each in failures):
            yield _Dialect("c++", (_FORGOTTEN, *cuda), note)
        is_chosen = any(flag.startswith("-std=") for flag in impl.cflags)
        for standard in () if is_chosen else ("gnu++20", "gnu++2b"):
            yield _Dialect("c++", (), f"It needs a newer standard: -std={standard}.", standard)
    if path.suffix in (".h", ".inc", ".inl") and not needs_cpp:
        yield _Dialect("c")


def user_flags(impl: Implementation) -> list[str]:
    folders = [f"-I{folder}" for folder in impl.include]
    return [*folders, *(f"-D{macro}" for macro in impl.define), *impl.cflags]


def _users_headers(expanded: str) -> list[str]:
    """From the preprocessor's line markers, on which a 3 marks the system's."""
    marked = dict.fromkeys(re.findall(r'(?m)^# 1 "([^<].*)"(?: 1)?$', expanded))
    return [
        path
        for path in marked
        if Path(path).is_file() and not Path(path).is_relative_to(glue.FOLDER)
    ]


class _HostBuild:
    def __init__(
        self, impl: Implementation, include: str | None, dialect: _Dialect, is_bundled: bool = False
    ) -> None:
        self._is_bundled = is_bundled
        self._impl, self._include, self._dialect = impl, include, dialect
        self._compiler: Compiler = find_compiler(dialect.language, impl.cxx)

    def expanded(self) -> subprocess.CompletedProcess[str]:
        """With its macros, the preprocessed text changes whenever anything included does."""
        return self._compiler.run(self._arguments("-E", "-dD"), self._source([]))

    def _preprocessed(self) -> _Preprocessed:
        expanded = self.expanded()
        if expanded.returncode:
            log = self._compiler.complaints(self._arguments("-E"), self._source([]))
            failure = first_error(log or expanded.stderr) or "the compiler did not finish"
            raise _TargetError(Compiled(failure=failure, error_count=sys.maxsize))
        text, linker = expanded.stdout, linker_for(expanded.stdout)
        link = [*self._link_flags(linker), *user_flags(self._impl), "-lm"]
        linked = linked_files(self._compiler, linker, self._dialect.language, link)
        code, headers = re.sub(r"(?m)^# \d.*\n|^\s+", "", text), _users_headers(text)
        for path in headers:  # Otherwise __FILE__ would make it other code in another folder.
            code = code.replace(f'"{path}"', f'"{Path(path).name}"')
        libraries = users_own(linked)
        stand_ins = re.findall(rf'"{re.escape(str(_STANDINS))}/(\w+\.h)"', text)
        return _Preprocessed(
            text if self._dialect.language == "c" else None,
            fingerprint(digest_of([text.encode()]), linked),
            [*self._link_flags(linker), *linker.strict],
            search_flags(linked),
            fingerprint(code, list(libraries.values())),
            tuple(sorted(set(stand_ins))),
            (*map(Path, headers), *libraries),
        )

    def run(self, choose: Callable[[str | None], Choices]) -> Built:
        try:
            return self._built(choose)
        except _TargetError as error:
            return Built(error.args[0], Path(), [], "")

    def _built(self, choose: Callable[[str | None], Choices]) -> Built:
        if self._is_bundled:  # It includes only our files and the compiler's.
            variables = [os.environ.get(name) for name in _COMPILER_VARIABLES]
            settings = self._compiler, self._arguments(), self._include, self._dialect, variables
            source = remembered(("preprocessed", *settings), self._preprocessed)
        else:  # Only the preprocessor knows which files a user's target includes today.
            source = self._preprocessed()
        choices = choose(source.c_text)
        arguments = [*self._arguments(*source.link_flags), *source.search_flags]
        key = fingerprint(self._compiler, arguments, source.digest, choices, glue.own_digest())

        def fill(folder: Path) -> None:
            command = [*arguments, "-o", str(folder / "target")]
            compiled = compile_units(
                choices,
                lambda units: in_gnu_words(self._compiler.complaints(command, self._source(units))),
            )
            if compiled.failure:
                raise _TargetError(compiled)
            (folder / "units.json").write_text(json.dumps(asdict(compiled)))

        folder = cached(key, fill)
        compiled = Compiled(**json.loads((folder / "units.json").read_text()))
        described = self._notes(), source.source_id, source.stand_ins, source.files
        return Built(compiled, folder / "target", *described)

    def _notes(self) -> list[str]:
        flags = " ".join(
            ["-O2", *(f"-D{macro}" for macro in self._impl.define), *self._impl.cflags]
        )
        if self._impl.sanitize:
            flags += " -fsanitize=undefined"
        notes = [f"Built as {self._dialect.language.upper()} by {self._compiler.version}: {flags}."]
        if self._dialect.note:
            notes.append(self._dialect.note)
        return notes

    def _source(self, units: list[Unit]) -> str:
        return glue.render(
            "host.c.j2",
            target=self._include,
            prelude=self._dialect.prelude,
            units=units,
            hidden=glue.clashing_macros(user_flags(self._impl)),
            discovers=any(unit.own for unit in units),
            sanitize=self._impl.sanitize,
            serve=bool(self._impl.runner),
        )

    def _arguments(self, *stage: str) -> list[str]:
        """Ours first, so that the user's flags have the last word."""
        language, clang = self._dialect.language, self._compiler.is_clang
        flags = ["-O2", "-w", "-fPIC", "-fvisibility=hidden", "-ffunction-sections", *stage]
        flags += ["-ferror-limit=0"] if clang else ["-ftrack-macro-expansion=0"]
        flags += [f"-std={self._dialect.standard}"] if language == "c++" else []
        if self._impl.sanitize:
            skipped = "vptr,returns-nonnull-attribute"
            if clang:
                skipped += ",function"
            flags += ["-fsanitize=undefined,float-cast-overflow", f"-fno-sanitize={skipped}"]
            if clang:
                flags.append("-fno-sanitize-link-runtime")
        for folder in (*cuda_headers(), _STANDINS):
            flags += ["-idirafter", str(folder)]
        return [*flags, "-x", language, "-", "-x", "none", *user_flags(self._impl), "-lm"]

    def _link_flags(self, linker: Linker) -> list[str]:
        if not self._impl.runner:
            return ["-shared"]
        # A static program needs no libraries where it runs.
        return [] if any(flag.startswith("-l") for flag in self._impl.cflags) else [*linker.static]
