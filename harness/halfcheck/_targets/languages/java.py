"""Java: a file is compiled with its project and the glue. A jar is put on the class path."""

import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from halfcheck._build.inputs import files_within
from halfcheck._targets.backend import Backend
from halfcheck._targets.config import Implementation
from halfcheck._targets.counts import split_at_commas
from halfcheck._targets.languages import language
from halfcheck._targets.languages.arrays import Arrays, Parameter, parameter_lists
from halfcheck._targets.languages.language import BuildError, Built, Entry, Language
from halfcheck._targets.languages.server import ServerBinding

_ERRORS = r"^.*error: .*"
_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
_GLUE = "HalfcheckGlue"
_DESCRIPTOR = "module-info.java"
_MOST_SOURCES = 1000  # A larger tree takes too long to compile for one audit.


class _Source:
    def __init__(self, path: Path) -> None:
        self.path, text = path, _COMMENT.sub("", language.source_text(path))
        declared = re.search(r"^\s*package\s+([\w.]+)\s*;", text, re.MULTILINE)
        self.package = declared[1] if declared else ""
        classes = re.findall(r"\b(?:class|interface|enum|record)\s+(\w+)", text)
        self.own_class = path.stem if path.stem in classes else "".join(classes[:1])
        names = tuple(self.package.split("."))
        self.is_in_tree = path.parent.parts[-len(names) :] == names
        self.root = path.parents[len(names)] if self.is_in_tree else path.parent

    def source_sets(self) -> list[list[Path]]:
        """The largest first, since a class may be loaded by its name alone."""
        sets = [list(self.path.parent.glob("*.java")), [self.path]]
        if self.is_in_tree:
            top = self.root / self.package.partition(".")[0]
            tree = list(islice(top.rglob("*.java"), _MOST_SOURCES + 1))
            if len(tree) <= _MOST_SOURCES:
                sets.insert(0, tree)
        cleaned = (tuple(sorted(p for p in each if p.name != _DESCRIPTOR)) for each in sets)
        return [list(each) for each in dict.fromkeys(cleaned)]

    def resources(self) -> dict[str, Path]:
        """By their names in a jar. They lie beside the sources, or where Maven and Gradle look."""
        beside = [path for path in self.path.parent.iterdir() if path.is_file()]
        if not self.is_in_tree:  # The folder may hold anything, so take only what is named.
            text = "".join(p.read_text(errors="replace") for p in beside if p.suffix == ".java")
            beside = [path for path in beside if f'{path.name}"' in text]
        found = {path.relative_to(self.root): path for path in beside}
        if self.root.name == "java":
            folder = self.root.with_name("resources")
            found |= {path.relative_to(folder): path for path in files_within(folder)}
        return {str(n): path for n, path in found.items() if n.suffix not in (".java", ".class")}


def _class_path_files(entries: list[str]) -> Iterator[Path]:
    """The files in its folders, its jars, and the jars that their manifests add."""
    queue, seen = list(map(Path, entries)), set()
    while queue:
        path = queue.pop().resolve()
        if path in seen:
            continue
        seen.add(path)
        if path.is_dir():
            yield from files_within(path)
        elif zipfile.is_zipfile(path):
            yield path
            manifest = zipfile.Path(path, "META-INF/MANIFEST.MF")
            text = manifest.read_text("utf-8", errors="replace") if manifest.exists() else ""
            for names in re.findall(r"(?m)^Class-Path: (.*)", text.replace("\n ", "")):
                queue += [path.parent / unquote(name) for name in names.split()]


def _compile(
    command: list[str], glue: str, source: _Source | None, sources: list[Path]
) -> tuple[Path, set[Path]]:
    """A jar with the classes and the resources, and the files that it was made of."""
    with tempfile.TemporaryDirectory() as folder:
        scratch, resources = Path(folder), source.resources() if source else {}
        (scratch / f"{_GLUE}.java").write_text(glue, "utf-8")
        # With a module's descriptor on its source path, javac would refuse the glue.
        (scratch / "sources").mkdir()
        for each in source.root.iterdir() if source else ():
            if each.name != _DESCRIPTOR:
                (scratch / "sources" / each.name).symlink_to(each)
        flags = ["-d", f"{scratch}/classes", "-sourcepath", f"{scratch}/sources"]
        try:
            language.run([*command, *flags, scratch / f"{_GLUE}.java", *sources], _ERRORS)
        except BuildError as error:
            raise BuildError(re.sub(rf"^\S*{_GLUE}.java:\d+: error: ", "", str(error))) from None
        classes = {
            p.relative_to(scratch / "classes"): p for p in scratch.glob("classes/**/*.class")
        }
        members = resources | {str(name): path for name, path in classes.items()}
        with zipfile.ZipFile(scratch / "glue.jar", "w") as jar:
            for name, path in sorted(members.items()):
                jar.writestr(zipfile.ZipInfo(name), path.read_bytes())  # It holds no dates.
        files = {*sources, *resources.values()}
        if source:
            files.update(
                filter(Path.is_file, (source.root / n.with_suffix(".java") for n in classes))
            )
        return language.kept(lambda _: scratch / "glue.jar"), files


def _within(own_class: str, entry: Entry) -> Entry:
    """A method of arrays is called as an expression, in which it needs the name of its class."""
    if own_class and entry.call and re.match(r"\w+\(", entry.text):
        return replace(entry, text=f"{own_class}.{entry.text}")
    return entry


def _build(impl: Implementation, entries: list[Entry], backend: Backend) -> Built:
    path, javac = Path(impl.target), language.tool("javac", "default-jdk-headless", impl.cxx)
    java = language.tool(
        "java", "default-jdk-headless", shutil.which(Path(javac).with_name("java"))
    )
    language.note_version(backend, "Run by", [java, "-version"])
    source = None if path.suffix.lower() == ".jar" else _Source(path)
    jars = impl.include if source else [str(path), *impl.include]
    package, own = (source.package, source.own_class) if source else ("", "")
    entries = [_within(own, entry) for entry in entries]
    glue = language.render("java.java.j2", entries, package=package, own=own, glue=_GLUE)
    # Without -Xprefer, javac takes whichever of a source and a class has the later date.
    command = [javac, "-nowarn", "-proc:none", "-Xprefer:source", "-encoding", "UTF-8"]
    command += ["-cp", os.pathsep.join(jars) or str(language.kept_text("empty", "").parent)]
    command += impl.cflags

    errors = []
    for sources in source.source_sets() if source else [[]]:
        try:
            product, files = _compile(command, glue, source, sources)
            break
        except BuildError as error:
            errors.append(error)
    else:
        raise errors[-1]
    if errors and source and source.is_in_tree:
        backend.warnings.append(
            f"Some of its project does not compile, and was left out; -I adds a jar. {errors[0]}"
        )
    main = f"{package}.{_GLUE}" if package else _GLUE
    class_path = [str(product), *jars]
    run = java, "-XX:+UseSerialGC", "-cp", os.pathsep.join(class_path), main
    for entry in entries:
        backend.bindings[entry.op.name] = ServerBinding(run, entry.number, None, entry.convention)
    return Built(product, files | set(_class_path_files(jars)))


def _declarations(text: str, name: str) -> Iterator[list[Parameter]]:
    for listed, rest in parameter_lists(text, rf"[\w\]]\s+{name}\s*\("):
        if rest.startswith(("{", "throws")):  # Otherwise it is a call.
            items = [(re.findall(r"\w+", item), "[" in item) for item in split_at_commas(listed)]
            yield [Parameter(words[-1], words[-2], is_array) for words, is_array in items]


LANGUAGE = Language(
    "Java",
    (".java", ".jar"),
    "",
    language.names_matching(r"\bstatic [\w ]*?(\w+)\s*\("),
    _build,
    ("cxx", "cflags", "include"),
    Arrays(_declarations, "({type}) {value}", ()),
)
