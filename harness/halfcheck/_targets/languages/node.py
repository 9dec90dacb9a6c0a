"""What Node would load for a target: its entry point, its files, and what strips its types."""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlparse

from halfcheck._build.inputs import files_within
from halfcheck._targets.languages import language
from halfcheck._targets.languages.language import BuildError

MANIFEST = "package.json"
SCRIPTS = ".js", ".mjs", ".cjs"
TYPESCRIPT = ".ts", ".mts", ".cts"
_LOADED = *SCRIPTS, *TYPESCRIPT, ".json", ".node", ".wasm"
_PACKAGE = re.compile(r"(?:npm:)?((?:@[\w.-]+/)?\w[\w.-]*)(/.*)?")
_IMPORT = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["'`]([^"'`\s\0]{1,200})["'`]""")
_FILE_NAME = re.compile(r"""["'`]/?([\w./-]{1,200}\.\w{1,5})["'`]""")
_RESOLVE = """
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
const name = process.argv.at(-1);
try {
    console.log(await import.meta.resolve(name));
} catch {
    console.log(pathToFileURL(createRequire(`${process.cwd()}/`).resolve(name)).href);
}
"""


def installed(name: str, start: Path) -> Path | None:
    """Find an npm package, or something in it, as Node would from `start`."""
    if not (match := _PACKAGE.fullmatch(name)):
        return None
    homes = (each / "node_modules" / match[1] for each in (start, *start.parents))
    found = next((home for home in homes if (home / MANIFEST).is_file()), None)
    return found and found / (match[2] or "").lstrip("/")


def entry_point(node: list[str], target: Path) -> Path:
    """Return the file that importing the target loads. `exports` takes priority over `main`."""
    if target.name == MANIFEST:
        target = target.parent
    home, is_installed, name = str(target).rpartition("/node_modules/")
    if target.is_file():
        return target
    if is_installed and not (target / MANIFEST).is_file():
        return _resolved(node, name, Path(home or "/"))
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "node_modules").mkdir()
        Path(scratch, "node_modules", "target").symlink_to(target)
        try:
            return _resolved(node, "target", Path(scratch))
        except BuildError as error:
            link = f"{scratch}/node_modules/target"
            raise BuildError(str(error).replace(link, str(target))) from None


def _resolved(node: list[str], name: str, folder: Path) -> Path:
    flags = ["--experimental-import-meta-resolve", "--input-type=module", "--eval", _RESOLVE]
    url = language.run([*node, *flags, name], r"^\w*Error.*", folder).stdout.strip()
    if not (path := Path(unquote(urlparse(url).path))).is_file():
        raise BuildError(f"its entry point {path} does not exist; build the package first")
    return path


def type_stripper(node: list[str], entry: Path) -> list[str]:
    """Return the flags with which Node imports TypeScript."""
    hooks = language.kept_text("hooks.mjs", language.render("typescript.mjs.j2", []))
    url, base = json.dumps(hooks.as_uri()), json.dumps(entry.as_uri())
    probe = f"(await import({url})).initialize({base})"
    language.run([*node, "--input-type=module", "--eval", probe], r"(?<=^Error: ).*")
    start = f'import {{ register }} from "node:module"; register({url}, {{ data: {base} }});'
    return ["--no-warnings", "--import", language.kept_text("register.mjs", start).as_uri()]


def files_of(entry: Path) -> set[Path]:
    """Return all that the file may load: the files that it names, and imported packages."""
    found: set[Path] = set()
    queue, packages = [entry], set[Path]()
    project = next((up for up in entry.parents if (up / "tsconfig.json").is_file()), None)
    if project and entry.suffix in TYPESCRIPT:  # Its aliases may lead to any of its sources.
        queue += [*project.glob("tsconfig*.json")]
        queue += (path for path in files_within(project) if path.suffix in TYPESCRIPT)
    while queue:
        path = queue.pop().resolve()
        if path in found or not path.is_file():
            continue
        found.add(path)
        if path.suffix not in (*SCRIPTS, *TYPESCRIPT):
            continue
        # The nearest manifest says whether the file is a module, and what #names mean.
        own = next((up for up in path.parents if (up / MANIFEST).is_file()), None)
        queue += [own / MANIFEST] if own else []
        text = path.read_text("utf-8", errors="replace")
        queue += [path.parent / name for name in set(_FILE_NAME.findall(text))]
        for name in set(_IMPORT.findall(text)):
            if name[0] in "./":
                queue += _meanings(path.parent / name)
                continue
            words = name.split("/")[: 2 if name.startswith("@") else 1]
            package = own if name.startswith("#") else installed("/".join(words), path.parent)
            if package and package not in packages:
                packages.add(package)
                queue += (p for p in files_within(package) if p.suffix in _LOADED)
    return found


def _meanings(path: Path) -> Iterator[Path]:
    yield from (path, path / MANIFEST)
    for suffix in _LOADED:
        yield from (Path(f"{path}{suffix}"), path / f"index{suffix}")
    if path.suffix in SCRIPTS:
        yield path.with_suffix(path.suffix.replace("js", "ts"))
