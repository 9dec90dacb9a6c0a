"""Go: a package is built as a test program, whose only test file is the glue.

That way Go itself chooses the files, and the glue sees the package's private functions.
"""

import json
import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from halfcheck._build.inputs import included_by
from halfcheck._core import layouts
from halfcheck._targets.backend import Backend
from halfcheck._targets.config import Implementation
from halfcheck._targets.counts import split_at_commas
from halfcheck._targets.languages import language
from halfcheck._targets.languages.arrays import Arrays, Parameter, parameter_lists
from halfcheck._targets.languages.language import BuildError, Built, Entry, Language
from halfcheck._targets.languages.server import ServerBinding

_ERRORS = r"^(?!#).+"
_GLUE = "halfcheck_glue_test.go"
_SOURCES = (
    "GoFiles",
    "CgoFiles",
    "CFiles",
    "CXXFiles",
    "HFiles",
    "SFiles",
    "SysoFiles",
    "EmbedFiles",
)
_SETTINGS = "GOARCH", "GOAMD64", "GOARM64", "GOFLAGS", "GOEXPERIMENT", "CGO_ENABLED", "CGO_CFLAGS"


def _documents(text: str) -> Iterator[dict[str, Any]]:
    """`go list` prints one JSON object after another."""
    while text := text.lstrip():
        document, end = json.JSONDecoder().raw_decode(text)
        yield document
        text = text[end:]


class _Package:
    def __init__(self, impl: Implementation, path: Path) -> None:
        self._path, self._folder = path, path if path.is_dir() else path.parent
        self._go, self._flags = language.tool("go", "golang-go", impl.cxx), impl.cflags
        self._environment = os.environ | {"PWD": str(self._folder)}
        self._settings = json.loads(self._run("env", "-json"))
        self.has_module = self._settings["GOMOD"] not in ("", os.devnull)
        if not self.has_module:
            self._environment["GO111MODULE"] = "off"

    def _run(self, *words: str) -> str:
        command = [self._go, *words]
        return language.run(command, _ERRORS, self._folder, environment=self._environment).stdout

    def build(self, entries: list[Entry], hidden: list[Path]) -> Built:
        """An overlay hides files from Go and shows it the glue, so nothing is written there."""
        with tempfile.TemporaryDirectory() as scratch:
            overlay, glue, product = (Path(scratch, n) for n in ("overlay.json", _GLUE, "target"))
            shown = dict.fromkeys(map(str, [*hidden, *self._folder.glob("*_test.go")]), "")
            overlay.write_text(json.dumps({"Replace": shown}))
            flags = [f"-overlay={overlay}", "-buildvcs=false", *self._flags]
            packages = list(_documents(self._run("list", "-deps", "-json", *flags, ".")))
            files, versions = self._inputs(packages)
            if self._path.is_file() and self._path not in files:
                raise BuildError(
                    f"Go builds its package without {self._path.name} here. If a tag adds it, give "
                    "--cflags=-tags=TAG; to audit the file by itself, copy it to an empty folder"
                )
            name = packages[-1]["Name"]
            own = [replace(e, text=re.sub(rf"(?<![\w.]){name}\.", "", e.text)) for e in entries]
            glue.write_text(language.render("go.go.j2", own, package=name), "utf-8")
            overlay.write_text(
                json.dumps({"Replace": shown | {str(self._folder / _GLUE): str(glue)}})
            )
            self._compile(packages, flags, product)
            settings = [self._settings.get(each) for each in _SETTINGS]
            return Built(language.kept(lambda _: product), files, (versions, settings))

    def _compile(self, packages: list[dict[str, Any]], flags: list[str], product: Path) -> None:
        if module := packages[-1].get("Module"):
            major, minor = re.findall(r"\d+", module.get("GoVersion", "1.16"))[:2]
            if (int(major), int(minor)) < (1, 18):
                flags = ["-gcflags=-lang=go1.18", *flags]  # The glue needs generics.
        if any("CgoFiles" in each and not each.get("Standard") for each in packages):
            # Go's cache does not see a change to a header outside the package's folder.
            unique = f"-DHALFCHECK_BUILD_{secrets.token_hex(8)}"
            self._environment["CGO_CPPFLAGS"] = f"{self._settings['CGO_CPPFLAGS']} {unique}"
        try:
            self._run("test", "-c", "-vet=off", *flags, "-o", str(product), ".")
        except BuildError as error:
            raise BuildError(re.sub(rf"^\S*{_GLUE}[:\d]* ", "", str(error))) from None

    def _inputs(self, packages: list[dict[str, Any]]) -> tuple[set[Path], list[str]]:
        """The user's files, and the versions of the modules that Go fetched."""
        files, versions = set[Path](), set[str]()
        for package in (each for each in packages if not each.get("Standard")):
            folder, module = Path(package["Dir"]), package.get("Module", {})
            if folder.is_relative_to(self._settings["GOMODCACHE"] or os.devnull):
                module = module.get("Replace", module)
                versions.add(f"{module.get('Path')} {module.get('Version')}")
                continue
            files.update(folder / name for key in _SOURCES for name in package.get(key, []))
            if "CgoFiles" in package:
                includes = (flag[2:] for flag in package.get("CgoCFLAGS", []) if flag[:2] == "-I")
                files |= included_by(files, [folder / each for each in includes])
            if manifest := module.get("GoMod"):
                names = "go.mod", "go.sum", "vendor/modules.txt"
                files.update(Path(manifest).parent / name for name in names)
        files.add(Path(self._settings.get("GOWORK", "")))
        return {file for file in files if file.is_absolute() and file.is_file()}, sorted(versions)


def _build(impl: Implementation, entries: list[Entry], backend: Backend) -> Built:
    path = Path(impl.target).resolve()  # An overlay goes by real paths.
    folder, go = path if path.is_dir() else path.parent, language.tool("go", "golang-go", impl.cxx)
    language.note_version(backend, "Built by", [go, "version"], folder)
    if path.is_file():
        language.source_text(path)  # This says more than Go does about another encoding.
    package = _Package(impl, path)
    try:
        built = package.build(entries, hidden=[])
    except BuildError as error:
        others = [each for each in folder.iterdir() if each != path and each.is_file()]
        if package.has_module or path.is_dir() or not others:
            raise
        try:  # Outside a module, the files of a folder may have nothing to do with each other.
            built = package.build(entries, hidden=others)
        except BuildError:
            raise error from None
        backend.notes.append(f"It was built alone, as its folder is no Go package: {error}")
    for entry in entries:
        command = (str(built.product),)
        backend.bindings[entry.op.name] = ServerBinding(
            command, entry.number, None, entry.convention
        )
    return built


def _declarations(text: str, name: str) -> Iterator[list[Parameter]]:
    for listed, _ in parameter_lists(text, rf"^func\s+{name}\s*\("):
        found, type = list[Parameter](), ""
        for item in reversed(split_at_commas(listed)):  # In `a, b []T`, both have the last's type.
            own, *rest = item.split(None, 1)
            type = "".join(rest) or type
            found.insert(0, Parameter(own, type.removeprefix("[]"), type.startswith("[]")))
        yield found


LANGUAGE = Language(
    *("Go", (".go",), "*.go", language.names_matching(r"(?m)^func (\w+)"), _build),
    arrays=Arrays(_declarations, "{type}({value})", layouts.AT_PAGES),
)
