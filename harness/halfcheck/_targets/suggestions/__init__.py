"""Suggestions for a target with nothing bound: its contents and a command. Nothing is run."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path

from halfcheck._build.platforms import exported_functions, own_linker
from halfcheck._core.words import first_few
from halfcheck._errors import HalfcheckError
from halfcheck._targets.config import Implementation
from halfcheck._targets.languages import LANGUAGES, language, node
from halfcheck._targets.suggestions import declared
from halfcheck._targets.suggestions.names import conversion_in

# Given keys of an implementation, this returns the operations that then compile.
Builds = Callable[[dict[str, object]], set[str]]
_SHOWN = 20
_TYPES_TRIED = 4


def suggestion(impl: Implementation, shown: str, kind: str, builds: Builds) -> str:
    """Suggest a command. `impl` has its paths located, and `shown` is the target as given."""
    path, lines = Path(impl.target), [f"nothing in {shown} is bound to an operation."]
    types, functions, bind = list[str](), list[str](), dict[str, str]()
    try:
        if kind == "source":
            types, functions, bind = declared.contents(impl)
        else:
            functions = [name for file in _files(path, kind) for name in _functions(file, kind)]
            for name in sorted(functions, key=len):  # A longer name likely does something else.
                bind.setdefault(conversion_in(name, path.stem) or "", name)
            bind.pop("", None)
    except HalfcheckError as error:
        return f"{lines[0]} Nor can it be read: {error}"
    for title, names in (
        ("Types", types),
        ("Modules" if kind == "Verilog" else "Functions", functions),
    ):
        if names := list(dict.fromkeys(names)):
            lines.append(f"{title}: {first_few(names, _SHOWN)}")
    words = _for_a_type(types, builds)
    if not words and types:
        unlinked = {"cflags": [*impl.cflags, *own_linker().lenient]}
        if words := _for_a_type(types, lambda keys: builds(keys | unlinked)):
            lines.append("Its library must be linked too, so add --cflags=-lNAME to this command.")
    words = words or _for_functions(bind, builds)
    start = f"halfcheck audit {shlex.quote(shown)}"
    if not words:
        return "\n".join([*lines, f"Name what it computes, as in: {start} --bind OP=FUNCTION"])
    given = [*(f"-I{each}" for each in impl.include), *(f"-D{each}" for each in impl.define)]
    if impl.cflags:
        given.append(f"--cflags={shlex.join(impl.cflags)}")
    return "\n".join([*lines, f"Try: {start} {shlex.join(words + given)}"])


def _files(path: Path, kind: str) -> list[Path]:
    if not (path.is_dir() and kind in LANGUAGES):
        return [path] if path.is_file() else []
    if kind == "JavaScript":  # Only what its entry point exports can be bound.
        return [node.entry_point([language.tool("node", "nodejs")], path)]
    files = sorted([*path.glob("*"), *path.glob("src/*")])
    sources = (each for each in files if each.suffix in LANGUAGES[kind].suffixes)
    return [each for each in sources if each.is_file() and not each.stem.endswith("_test")]


def _functions(path: Path, kind: str) -> list[str]:
    if kind == "library":
        return exported_functions(path)
    text = path.read_text("utf-8-sig", errors="replace")
    if kind in LANGUAGES:
        return LANGUAGES[kind].functions(text)
    return re.findall(r"(?m)^def ([a-zA-Z]\w*)", text)


def _for_a_type(types: list[str], builds: Builds) -> list[str]:
    trials = [keys for name in dict.fromkeys(types) for keys in declared.likely_types(name)]
    for keys in trials[:_TYPES_TRIED]:
        fmt = keys.get("format", "f16")
        wanted = {"u32_div"} if "divider" in keys else {f"f32_to_{fmt}", f"{fmt}_to_f32"}
        if builds({**keys, "ops": sorted(wanted)}) >= wanted:
            return [word for key, value in keys.items() for word in (f"--{key}", value)]
    return []


def _for_functions(bind: dict[str, str], builds: Builds) -> list[str]:
    built = builds({"bind": bind}) if bind else set()
    return [word for op, name in bind.items() if op in built for word in ("--bind", f"{op}={name}")]
