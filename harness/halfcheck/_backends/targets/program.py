"""A program that speaks the executable protocol."""

import shlex
import shutil
from pathlib import Path

from halfcheck._backends.arrays.calls import Shape
from halfcheck._backends.backend import Backend
from halfcheck._backends.executable import ExecutableRecipe
from halfcheck._backends.targets.target import Target
from halfcheck._build.cache import file_digest
from halfcheck._errors import HalfcheckError


def fill(target: Target, backend: Backend) -> object:
    command = shlex.split(target.spec.target)
    if not command or not (program := shutil.which(command[0])):
        raise HalfcheckError(f"{target.spec.target}: no such program, or it is not executable")
    backend.recipes = {
        name: ExecutableRecipe((*command, name), Shape(effort="process")) for name in target.bound
    }
    words = map(Path, [program, *command[1:]])
    return [file_digest(word) if word.is_file() else word.name for word in words]
