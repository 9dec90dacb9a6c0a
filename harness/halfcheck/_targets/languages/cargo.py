"""Building a crate as Cargo builds it for its project, with our glue inside it.

The crate is built as the one dependency of an empty package of ours. That package takes over what
Cargo reads only from a workspace's root: the lock file, patches, replacements and the profile.
Building in the workspace itself would write a lock file there, and fetch what only tests need.
"""

import json
import os
import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from halfcheck._build.cache import cache_root, file_digest, fingerprint
from halfcheck._build.inputs import files_within
from halfcheck._targets.config import Implementation
from halfcheck._targets.languages import language
from halfcheck._targets.languages.language import BuildError, Built
from halfcheck._targets.languages.mirror import Mirror

MANIFEST = "Cargo.toml"
ERRORS = r"^error.*(\n *--> .*|\n\n?Caused by:\n.*)?"
_SETTINGS = ".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain"
_VARIABLES = re.compile(r"(CARGO_ENCODED_)?RUSTFLAGS|CARGO_(PROFILE_|BUILD_RUSTF|TARGET_.*FLAGS).*")


@dataclass(frozen=True)
class Package:
    folder: Path
    workspace: Path
    name: str
    edition: str
    features: list[str]
    library: Path | None  # This is the library's root file.
    crate_name: str
    programs: list[Path]
    # These are the roots of its examples, tests, benchmarks and build script.
    other_roots: list[Path]


def package_in(folder: Path) -> Package | None:
    """Return the package in a folder, or None if its manifest is only a workspace's."""
    command = [language.tool("cargo", "cargo"), "metadata", "--no-deps", "--format-version=1"]
    metadata = json.loads(language.run(command, ERRORS, folder).stdout)
    for package in metadata["packages"]:
        if Path(package["manifest_path"]).parent == folder:
            return _package(package, Path(metadata["workspace_root"]))
    return None


def _package(package: dict[str, Any], workspace: Path) -> Package:
    library, name, programs, others = None, package["name"], [], []
    for target in package["targets"]:
        root = Path(os.path.normpath(target["src_path"]))
        if any(kind.endswith("lib") for kind in target["kind"]):
            library, name = root, target["name"]
        elif "bin" in target["kind"]:
            programs.append(root)
        else:
            others.append(root)
    return Package(
        Path(package["manifest_path"]).parent,
        workspace,
        package["name"],
        package["edition"],
        list(package["features"]),
        library,
        name.replace("-", "_"),
        programs,
        others,
    )


def _read(manifest: Path) -> dict[str, Any]:
    return tomllib.loads(language.source_text(manifest))


class Build:
    def __init__(
        self, impl: Implementation, package: Package, features: list[str], flags: list[str]
    ) -> None:
        self._spec, self._package, self._features = impl, package, features
        self._flags = ["--cap-lints=allow", *flags]  # The crate may forbid our unsafe code.
        self._home = cache_root() / f"cargo-{fingerprint(package.folder, flags, impl.cxx)}"
        self._mirror, self._top = Mirror(self._home / "mirror"), self._home / "top"

    def library(self, root: Path, file: Path, glue: str) -> Built:
        """Build the crate whose root is `root`, with the glue appended to its file `file`."""
        from filelock import FileLock

        self._top.mkdir(parents=True, exist_ok=True)
        with FileLock(self._home / "lock"):
            self._lay_out(root, file, glue)
            self._drop_stale_products()
            artifacts = self._compile()
            inputs = dict(self._inputs(artifacts))
            digests = {str(path): [file_digest(path), name] for path, name in inputs.items()}
            (self._home / "inputs.json").write_text(json.dumps(digests))
            names = map(Path, artifacts[-1]["filenames"])
            if not (product := next((n for n in names if n.suffix in (".so", ".dylib")), None)):
                raise BuildError("its Cargo settings build it for another kind of machine")
            files = {Path(os.path.normpath(self._mirror.original(path))) for path in inputs}
            variables = {k: v for k, v in os.environ.items() if _VARIABLES.fullmatch(k)}
            chosen = (self._top / "Cargo.lock").read_text(), sorted(variables.items())
            return Built(language.kept(lambda _: product), files | self._settings(), chosen)

    def _lay_out(self, root: Path, file: Path, glue: str) -> None:
        import tomli_w

        package = self._package
        manifest = _read(package.folder / MANIFEST)
        table = manifest.setdefault("lib", {})
        table.pop("crate_type", None)
        table |= {"path": os.path.relpath(root, package.folder), "crate-type": ["rlib"]}
        texts = {
            package.folder / MANIFEST: tomli_w.dumps(manifest),
            file: f"{language.source_text(file)}\n{glue}",
        }
        self._mirror.lay_out({path: language.kept_text(path.name, t) for path, t in texts.items()})
        (self._top / MANIFEST).write_text(tomli_w.dumps(self._top_manifest()))
        (self._top / "lib.rs").write_text(f"extern crate {package.crate_name};\n")
        (self._top / "Cargo.lock").unlink(missing_ok=True)
        if (package.workspace / "Cargo.lock").is_file():
            shutil.copyfile(package.workspace / "Cargo.lock", self._top / "Cargo.lock")
        # RUSTFLAGS would replace the flags in the project's settings, and a wrapper adds to them.
        (self._top / "wrapper").write_text(f'#!/bin/sh\nexec "$@" {shlex.join(self._flags)}\n')
        (self._top / "wrapper").chmod(0o755)

    def _top_manifest(self) -> dict[str, Any]:
        package, theirs = self._package, _read(self._package.workspace / MANIFEST)
        replacements = [*theirs.get("patch", {}).values(), theirs.get("replace", {})]
        for source in (each for table in replacements for each in table.values()):
            if isinstance(source, dict) and "path" in source:
                path = os.path.normpath(package.workspace / source["path"])
                source["path"] = str(self._mirror.of(Path(path)))
        resolver = "1" if package.edition < "2021" or "package" not in theirs else "2"
        resolver = (theirs.get("package", {}) | theirs.get("workspace", {})).get(
            "resolver", resolver
        )
        dependency = {"path": str(self._mirror.of(package.folder)), "features": self._features}
        return {
            "package": {"name": "halfcheck-top", "version": "0.0.0"},
            "lib": {"path": "lib.rs", "crate-type": ["cdylib"]},
            "dependencies": {package.name: dependency},
            "workspace": {"resolver": resolver},
            "profile": {
                "release": theirs.get("profile", {}).get("release", {}) | {"panic": "abort"}
            },
            **{key: theirs[key] for key in ("patch", "replace") if key in theirs},
        }

    def _cargo(self, *words: str) -> str:
        environment = os.environ | {
            "CARGO_TARGET_DIR": str(self._home / "target"),
            "CARGO_BUILD_BUILD_DIR": str(self._home / "target"),
            "RUSTC_WRAPPER": str(self._top / "wrapper"),
        }
        if self._spec.cxx:
            environment["RUSTC"] = self._spec.cxx
        command = [language.tool("cargo", "cargo"), *words, "--release", "--quiet"]
        command.append(f"--manifest-path={self._top / MANIFEST}")
        folder = self._mirror.of(self._package.folder)  # Cargo reads its settings from here up.
        try:
            return language.run(command, ERRORS, folder, environment=environment).stdout
        except BuildError as error:
            raise BuildError(str(error).replace(str(self._mirror.of(Path("/"))), "")) from None

    def _drop_stale_products(self) -> None:
        """Clean packages whose sources changed. Cargo uses dates, so it misses an older file."""
        record = self._home / "inputs.json"
        try:
            stale = {
                package
                for name, (digest, package) in json.loads(record.read_text()).items()
                if not Path(name).is_file() or file_digest(Path(name)) != digest
            }
            record.unlink()  # After a build that fails or is killed, nothing is trusted.
            if stale:
                self._cargo("clean", *(f"--package={name}" for name in stale))
                self._cargo("clean", "--package=halfcheck-top")
        except (OSError, ValueError, BuildError):
            shutil.rmtree(self._home / "target", ignore_errors=True)

    def _compile(self) -> list[dict[str, Any]]:
        """Build, and return Cargo's message for each product. Ours is the last."""
        lines = self._cargo("build", "--message-format=json-render-diagnostics").splitlines()
        messages = [json.loads(line) for line in lines if line.startswith("{")]
        return [each for each in messages if each["reason"] == "compiler-artifact"]

    def _inputs(self, artifacts: list[dict[str, Any]]) -> Iterator[tuple[Path, str]]:
        """Yield each source with its package. The lock file stands for the fetched ones."""
        fetched = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        for artifact in artifacts[:-1]:
            manifest = Path(artifact["manifest_path"])
            if manifest.is_relative_to(fetched):
                continue
            paths = [manifest]
            # A build script may read any file of its package.
            if "custom-build" in artifact["target"]["kind"]:
                folder = self._mirror.original(manifest.parent)
                paths += files_within(folder)
            for product in map(Path, artifact["filenames"]):
                stem = product.stem.removeprefix("lib")
                if (rule := product.with_name(f"{stem}.d")).is_file():
                    paths += language.prerequisites(rule, self._top)
            name = _read(manifest)["package"]["name"]
            built = self._home / "target"
            yield from ((p, name) for p in paths if p.is_file() and not p.is_relative_to(built))

    def _settings(self) -> set[Path]:
        package = self._package
        folders = package.folder, *package.folder.parents
        paths = [folder / name for folder in folders if folder != Path.home() for name in _SETTINGS]
        paths += [package.workspace / MANIFEST, package.workspace / "Cargo.lock"]
        return {path for path in paths if path.is_file()}
