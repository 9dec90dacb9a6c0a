"""Rust: a file or a crate becomes a shared library with the entry points of our C glue."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from halfcheck._core import layouts
from halfcheck._errors import HalfcheckError
from halfcheck._targets.backend import Backend
from halfcheck._targets.config import Implementation
from halfcheck._targets.counts import split_at_commas
from halfcheck._targets.languages import cargo, language
from halfcheck._targets.languages.arrays import Arrays, Parameter, parameter_lists
from halfcheck._targets.languages.cargo import MANIFEST, Package
from halfcheck._targets.languages.language import BuildError, Built, Entry, Language
from halfcheck._targets.native import NativeBinding


def _of_lone_file(impl: Implementation, entries: list[Entry]) -> Built:
    """The glue follows the file's own text, so that it sees private functions."""
    path, edition = Path(impl.target), "2021"
    flags = ["--crate-type=cdylib", "-Copt-level=3", "-Cpanic=abort", "--cap-lints=allow"]
    flags += [f"--cfg={name}" for name in impl.define]
    if not any("--edition" in flag for flag in impl.cflags):
        flags.append(f"--edition={edition}")
    elif any(flag.endswith("2024") for flag in impl.cflags):
        edition = "2024"
    glue = language.render("rust.rs.j2", entries, crate="", edition=edition)
    command = [language.tool("rustc", "rustc", impl.cxx), "-", *flags, *impl.cflags]
    with tempfile.TemporaryDirectory() as scratch:
        product, rule = Path(scratch, "target.so"), Path(scratch, "target.d")
        command.append(f"--emit=link={product},dep-info={rule}")
        try:
            language.run(
                command, cargo.ERRORS, path.parent, f"{language.source_text(path)}\n{glue}"
            )
        except BuildError as error:
            raise BuildError(str(error).replace("<anon>", path.name)) from None
        files = {path, *language.prerequisites(rule, path.parent)}
        return Built(language.kept(lambda _: product), files)


def _roots_that_may_hold(package: Package, file: Path) -> list[Path]:
    shipped = [*filter(None, [package.library]), *package.programs]
    if file in (*shipped, *package.other_roots):
        return [file]
    return [root for root in shipped if file.is_relative_to(root.parent)]


def _of_crate(
    impl: Implementation, entries: list[Entry], package: Package, roots: list[Path], file: Path
) -> Built:
    features, flags = impl.define, impl.cflags
    if Path(impl.target).suffix.lower() == ".rs":  # For a file, -D can also set a plain cfg.
        features = [name for name in impl.define if name in package.features]
        flags = [*(f"--cfg={name}" for name in impl.define if name not in features), *flags]
    glue = language.render("rust.rs.j2", entries, crate=package.crate_name, edition=package.edition)
    for root in roots:
        built = cargo.Build(impl, package, features, flags).library(root, file, glue)
        if file in built.files:
            return built
    raise BuildError(
        f"the crate {package.name} is built without {file.name}. If a feature adds it, give "
        "-D FEATURE; to audit the file by itself, copy it out of the crate"
    )


def _package_around(path: Path) -> Package | None:
    folder = next((each for each in (path, *path.parents) if (each / MANIFEST).is_file()), None)
    try:
        return cargo.package_in(folder) if folder else None
    except HalfcheckError:
        if folder and path.suffix.lower() == ".rs" and not path.is_relative_to(folder / "src"):
            return None  # A stray file does not need the crate that it happens to lie in.
        raise


def _library(impl: Implementation, entries: list[Entry], backend: Backend) -> Built:
    path = Path(impl.target).resolve()
    package = _package_around(path)
    if path.suffix.lower() == ".rs":
        if not (package and (roots := _roots_that_may_hold(package, path))):
            return _of_lone_file(impl, entries)
    elif package and (root := package.library or next(iter(package.programs), None)):
        roots, path = [root], root
    else:
        raise BuildError(f"{path.name} has no library or program; give one crate's folder")
    built = _of_crate(impl, entries, package, roots, path)
    backend.notes.append(f"Built by Cargo as part of the crate {package.name}.")
    manifests = (each for each in built.files if each.name == MANIFEST)
    backend.folders.update(manifest.parent for manifest in manifests)
    return built


def _build(impl: Implementation, entries: list[Entry], backend: Backend) -> Built:
    path, rustc = Path(impl.target), language.tool("rustc", "rustc", impl.cxx)
    folder = path if path.is_dir() else path.parent  # rustup chooses the toolchain by it.
    language.note_version(backend, "Built by", [rustc, "-V"], folder)
    built = _library(impl, entries, backend)
    for entry in entries:
        backend.bindings[entry.op.name] = NativeBinding(
            *(str(built.product), str(entry.number), impl.state),
            convention=entry.convention,
            has_only_calls=bool(entry.call),
        )
    return built


def _parameter(text: str) -> Parameter:
    name, _, type = (each.strip() for each in text.removeprefix("mut ").partition(":"))
    if not (part := re.fullmatch(r"&\s*(?:'\w+\s*)?(mut\s*)?\[([^;]+)\]", type)):
        return Parameter(name, type, False)
    return Parameter(name, part[2].strip(), True, bool(part[1]))


def _declarations(text: str, name: str) -> Iterator[list[Parameter]]:
    for listed, _ in parameter_lists(text, rf"\bfn\s+{name}\s*(?:<[^(]*>)?\s*\("):
        yield list(map(_parameter, split_at_commas(listed)))


LANGUAGE = Language(
    "Rust",
    (".rs",),
    MANIFEST,
    language.names_matching(r"\bfn (\w+)"),
    _build,
    ("cxx", "cflags", "define"),
    Arrays(_declarations, "{value} as _", layouts.AT_PAGES, can_alias=False),
)
