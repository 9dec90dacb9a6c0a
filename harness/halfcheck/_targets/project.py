"""What a C or C++ file needs from the project around it."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, RootModel

from halfcheck._build.compilers import find_compiler
from halfcheck._errors import HalfcheckError, UnavailableError
from halfcheck._targets.config import Implementation, read_text
from halfcheck._targets.host import user_flags

_USUAL_FOLDERS = "", "include", "src"
_SIZE_LIMIT = 1 << 28
_WITH_A_PATH = "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-I"
_WITH_A_WORD = "-D", "-U"
_LONG_OPTIONS = {
    **{"--include": "-include", "--imacros": "-imacros", "--include-directory": "-I"},
    **{"--define-macro": "-D", "--undefine-macro": "-U"},
}
_DEEPEST = 8  # of files of options that name others
# Others would choose what is built, or ask for tools that our build has no use for.
_BEARS_ON_CODE = re.compile(
    r"-(std=|m(?!llvm)|O|ansi|pthread)\S*|-f(no-)?(\S*math\S*|fp-\S+|(un)?signed-\S+|wrapv|permissive"
    r"|strict-aliasing|excess-precision=\S+|ms-extensions|exceptions|rtti|denormal\S+|signaling-nans)"
)


def implied_folders(impl: Implementation) -> list[str]:
    """Those above the file, or beside them, which hold the headers that can't be found."""
    path, found = Path(impl.target), list[str]()
    try:
        compiler = find_compiler("c++", impl.cxx)
    except UnavailableError:
        return []
    places = [above / name for above in path.parents[:-1] for name in _USUAL_FOLDERS]
    while path.is_file():
        flags = [*user_flags(impl), *(f"-I{folder}" for folder in found)]
        listed = compiler.run(["-M", "-MG", "-x", "c++", str(path), *flags]).stdout
        words = re.findall(r"(?:\\ |[^\s\\])+", listed.partition(":")[2])
        missing = [word for word in words if not Path(word).is_absolute()]
        more = (str(each) for name in missing for each in places if (each / name).is_file())
        if not (folder := next((each for each in more if each not in found), None)):
            break
        found.append(folder)
    return found


class _Command(BaseModel):
    directory: Path
    file: Path
    command: str = ""
    arguments: list[str] = []

    @property
    def source(self) -> Path:
        return (self.directory / self.file).resolve()

    def _words(self, given: list[str], depth: int = 0) -> Iterator[str]:
        """With each option in its usual spelling."""
        for word in given:
            if word.startswith("@") and depth < _DEEPEST:
                text = read_text(self.directory / word[1:], _SIZE_LIMIT)
                yield from self._words(shlex.split(text), depth + 1)
            elif word.startswith("-Wp,"):
                yield from word.split(",")[1:]
            elif (long := word.partition("="))[0] in _LONG_OPTIONS:
                yield from filter(None, [_LONG_OPTIONS[long[0]], long[2]])
            elif word not in ("-Xclang", "-Xpreprocessor"):
                yield word

    def flags(self) -> Iterator[str]:
        given = self.arguments or shlex.split(self.command)
        if not given or any(re.search(r"(^|[/\\-])cl(\.exe)?$", word) for word in given[:2]):
            raise HalfcheckError(f"{self.file.name} has no command for gcc or clang; give --cflags")
        words = self._words(given)
        for word in words:
            option = next(
                (each for each in (*_WITH_A_PATH, *_WITH_A_WORD) if word.startswith(each)), ""
            )
            if word in ("-mllvm", "-include-pch"):
                next(words, "")
            elif option:
                value = word.removeprefix(option) or next(words, "")
                is_there = option in _WITH_A_PATH and (self.directory / value).exists()
                value = str(self.directory / value) if is_there else value
                yield from [option + value] if len(option) == 2 else [option, value]
            elif _BEARS_ON_CODE.fullmatch(word):
                yield word


def _includes(source: Path, header: Path) -> bool:
    text = source.read_text(errors="replace") if source.is_file() else ""
    named = re.findall(r'^\s*#\s*include\s*[<"](?:\.\./|\./)*([^>"]+)', text, re.MULTILINE)
    return any(header.as_posix().endswith(f"/{name}") for name in named)


def recorded_flags(database: Path, target: Path) -> tuple[list[str], str]:
    """The flags of the file, or of those that include it; and a note that says whose they are."""
    database = database / "compile_commands.json" if database.is_dir() else database
    try:
        commands = (
            RootModel[list[_Command]].model_validate_json(read_text(database, _SIZE_LIMIT)).root
        )
        target = target.resolve()
        chosen = [each for each in commands if each.source == target]
        users = chosen or [each for each in commands if _includes(each.source, target)]
        users = [each for each in users if each.source.stem == target.stem] or users or commands
        ways = {tuple(each.flags()): each.source for each in reversed(users)}
    except ValueError:
        raise HalfcheckError(f"{database}: not a JSON list of compile commands") from None
    if len(ways) != 1:
        some = " and ".join(source.name for source in list(ways.values())[:2])
        problem = f"{some} are built with different flags" if ways else "it is empty"
        raise HalfcheckError(
            f"{database}: can't tell how {target.name} is built, as {problem}; audit a source "
            "file that includes it, or give --cflags"
        )
    ((flags, source),) = ways.items()
    return list(flags), f"Its flags are those of {source.name} in {database.name}."
