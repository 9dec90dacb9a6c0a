"""What the languages share."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from halfcheck._build.cache import cached, file_digest, fingerprint
from halfcheck._build.compilers import describe_exit
from halfcheck._core.convention import Convention
from halfcheck._core.ops import Op
from halfcheck._core.pages import PAGE
from halfcheck._errors import HalfcheckError, UnavailableError
from halfcheck._targets import glue
from halfcheck._targets.backend import Backend
from halfcheck._targets.config import Implementation
from halfcheck._targets.languages.arrays import ArrayCall, Arrays
from halfcheck._targets.languages.server import BLOCK, Reply, Request


class BuildError(HalfcheckError):
    pass


class TimingError(BuildError):
    """A module builds, but does not answer when it is said to."""


@dataclass(frozen=True)
class Entry:
    number: int
    op: Op
    text: str
    is_name: bool  # Otherwise it is an expression of the operands.
    call: ArrayCall | None = None  # It has one if it takes arrays.

    @property
    def convention(self) -> Convention | None:
        return self.call.convention if self.call else None


@dataclass(frozen=True)
class Built:
    """A build. Its identity is the content of its files, and its choices."""

    product: Path
    files: set[Path]  # All of the user's that went into it.
    choices: object = None  # Whatever else decided it, such as the versions of fetched packages.


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: tuple[str, ...]
    manifest: str  # a glob that makes a folder a target, if one can be
    functions: Callable[[str], list[str]]  # It finds the names in a source that can be bound.
    build: Callable[[Implementation, list[Entry], Backend], Built]  # It adds each entry's binding.
    options: tuple[str, ...] = ("cxx", "cflags")  # those that it uses
    arrays: Arrays | None = None
    is_hardware: bool = False  # each module is built alone, and has its flags on a port


def names_matching(pattern: str) -> Callable[[str], list[str]]:
    return re.compile(pattern).findall


def tool(name: str, package: str, instead: str | None = None) -> str:
    if not (path := shutil.which(instead or name)):
        raise UnavailableError(f"{instead or name} is not installed (apt install {package})")
    return path


def render(template: str, entries: list[Entry], **values: object) -> str:
    names = {"entries": entries, "BLOCK": BLOCK, "Reply": Reply, "Request": Request, "PAGE": PAGE}
    return glue.render(f"languages/{template}", **names, **values)


def run(
    command: Sequence[str | Path],
    errors: str,
    folder: Path | None = None,
    text: str = "",
    environment: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[str]:
    """If it fails, the first match of `errors` is told."""
    done = subprocess.run(
        command,
        input=text,
        capture_output=True,
        cwd=folder,
        env=environment,
        encoding="utf-8",
        errors="replace",
    )
    if not done.returncode:
        return done
    said = f"{done.stderr}\n{done.stdout}"
    first = re.search(errors, said, re.MULTILINE)
    message = " ".join((first[0] if first else said).split())[:600]
    raise BuildError(message or f"{Path(command[0]).name} {describe_exit(done.returncode)}")


def note_version(
    backend: Backend, verb: str, command: Sequence[str], folder: Path | None = None
) -> str:
    done = subprocess.run(
        command, capture_output=True, cwd=folder, encoding="utf-8", errors="replace"
    )
    version = (done.stdout or done.stderr).strip().partition("\n")[0]
    if done.returncode:
        raise UnavailableError(f"{Path(command[0]).name} does not work: {version}")
    backend.notes = list(dict.fromkeys([*backend.notes, f"{verb} {version}."]))
    return version


def kept(make: Callable[[Path], Path]) -> Path:
    """A copy in the cache, by its content, of the file that `make` builds in a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        product = make(Path(scratch))

        def keep(folder: Path) -> None:
            shutil.copy(product, folder)

        return cached(fingerprint(product.name, file_digest(product)), keep) / product.name


def kept_text(name: str, text: str) -> Path:
    def write(folder: Path) -> None:
        (folder / name).write_text(text, "utf-8")

    return cached(fingerprint(name, text), write) / name


def source_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise BuildError(f"{path.name} is not UTF-8 text; save it as UTF-8") from None


def prerequisites(rule: Path, folder: Path) -> list[Path]:
    """The files in a rule for make, which a compiler that ran in `folder` wrote."""
    line = rule.read_text("utf-8", errors="replace").partition("\n")[0].partition(": ")[2]
    words = (word.replace("\\ ", " ") for word in re.findall(r"(?:\\ |\S)+", line))
    return [path for word in words if (path := folder / word).is_file()]
