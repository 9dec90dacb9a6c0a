"""Finding the files that an implementation names."""

import importlib.metadata
import re
import shlex
import shutil
from pathlib import Path

from halfcheck._errors import HalfcheckError
from halfcheck._targets.config import Implementation
from halfcheck._targets.languages import language_of, npm_package


def locate(impl: Implementation, folder: Path) -> Implementation:
    """Fill in {package} and {version}, and make every path absolute."""
    values = {}
    if impl.package:
        installed = importlib.metadata.distribution(impl.package)
        values = {"{package}": str(installed.locate_file("")), "{version}": installed.version}

    def filled(text: str) -> str:
        return re.sub(r"\{\w+\}", lambda match: values.get(match[0], match[0]), text)

    def located(text: str) -> str:
        return str((folder / filled(text)).absolute())

    def if_file(word: str) -> str:
        if word[:2] in ("-I", "-L") and word[2:]:
            return word[:2] + located(word[2:])
        return located(word) if Path(located(word)).exists() else word

    def is_hidden(word: str) -> bool:
        """Whether something that can't be run has the name of a program on the PATH."""
        return "/" not in word and not shutil.which(located(word)) and bool(shutil.which(word))

    def command(text: str) -> list[str]:
        path = located(text)
        is_one_word = Path(path).is_file() and ("/" in text or shutil.which(path))
        try:
            words = [text] if is_one_word else shlex.split(text)
        except ValueError as error:
            raise HalfcheckError(f"{text}: not a command: {error}") from None
        # An argument may be a program too, as in `env cat`. Left as it is, it also still names a
        # file, provided that paths start from the working directory.
        is_here = folder.resolve() == Path.cwd()
        return [
            word if (i == 0 or is_here) and is_hidden(word) else if_file(word)
            for i, word in enumerate(words)
        ]

    target = located(impl.target)
    if impl.exec:
        target = shlex.join(command(impl.target))
    elif package := npm_package(impl, folder):
        target = str(package)
    elif Path(target).is_dir() and language_of(Path(target)):
        target = str(Path(target).resolve())
    elif not (Path(target).is_file() or "/" in impl.target.partition("<")[0]):
        target = impl.target  # a module, or a header on the include path
    paths = {"include": list(map(located, impl.include)), "cflags": list(map(if_file, impl.cflags))}
    python = impl.python and (located(impl.python) if "/" in impl.python else impl.python)
    return impl.model_copy(
        update={"target": target, "python": python, "stands_for": filled(impl.stands_for), **paths}
    )
