"""A program that speaks the executable protocol."""

import shlex
import shutil
from pathlib import Path

from halfcheck._build.cache import file_digest
from halfcheck._core.convention import Convention
from halfcheck._errors import HalfcheckError
from halfcheck._targets.backend import Backend
from halfcheck._targets.executable import ExecutableBinding
from halfcheck._targets.target import Target


def fill(target: Target, backend: Backend) -> object:
    command = shlex.split(target.impl.target)
    if not command or not (program := shutil.which(command[0])):
        raise HalfcheckError(f"{target.impl.target}: no such program, or it is not executable")
    backend.bindings = {
        name: ExecutableBinding((*command, name), Convention(effort="process"))
        for name in target.bound
    }
    words = map(Path, [program, *command[1:]])
    return [file_digest(word) if word.is_file() else word.name for word in words]
