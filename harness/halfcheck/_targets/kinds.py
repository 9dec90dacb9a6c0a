"""Which kind of target an implementation is."""

import os
import re

from halfcheck._errors import HalfcheckError
from halfcheck._targets.languages import language_of, npm_package
from halfcheck._targets.request import Source

SOURCES = {".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".cu", ".cuh", ".inl", ".inc"}
IN_PROCESS = "source", "library", "python", "Rust"
_OTHER_LANGUAGES = {
    **{".cs": "C#", ".fs": "F#", ".zig": "Zig", ".swift": "Swift", ".d": "D", ".nim": "Nim"},
    **{".kt": "Kotlin", ".scala": "Scala", ".dart": "Dart", ".jl": "Julia", ".mojo": "Mojo"},
    **{".rb": "Ruby", ".php": "PHP", ".lua": "Lua", ".pl": "Perl", ".r": "R", ".pyx": "Cython"},
    **{".hs": "Haskell", ".ml": "OCaml", ".erl": "Erlang", ".ex": "Elixir", ".pas": "Pascal"},
    **{".f": "Fortran", ".f90": "Fortran", ".adb": "Ada", ".vhd": "VHDL", ".vhdl": "VHDL"},
    **{".glsl": "GLSL", ".hlsl": "HLSL", ".wgsl": "WGSL", ".metal": "Metal", ".odin": "Odin"},
    **{".wasm": "WebAssembly", ".wat": "WebAssembly", ".jsx": "JSX", ".tsx": "TSX"},
}


def kind_of_target(source: Source) -> str:
    impl, path = source.impl, source.folder / source.impl.target
    if impl.exec:
        return "executable"
    if impl.bind and all(map(callable, impl.bind.values())):
        return "python"
    if npm_package(impl, source.folder):
        return "JavaScript"
    # A folder with the name of a module is that, if it holds Python.
    is_module = impl.target.isidentifier() and any(path.glob("*.py"))
    if not is_module and (language := language_of(path)):
        return language.name
    if path.suffix in SOURCES or impl.target.startswith("<"):
        return "source"
    if {".so", ".dylib"} & set(path.suffixes):
        return "library"
    if path.suffix == ".py" or (re.fullmatch(r"[\w.]+", impl.target) and not path.is_file()):
        return "python"
    if not path.is_file():
        raise HalfcheckError(f"{impl.target}: no such file")
    if other := _OTHER_LANGUAGES.get(path.suffix.lower()):
        raise HalfcheckError(
            f"{impl.target} is {other}, which halfcheck can't build. Make a program of it that "
            "reads operands and writes results, and audit that with --exec and --op"
        )
    if os.access(path, os.X_OK):
        raise HalfcheckError(f"{impl.target} is a program: add --exec and --op")
    return "source"
