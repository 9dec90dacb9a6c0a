"""Which of the user's files a Python target is made of."""

from contextlib import suppress
from modulefinder import ModuleFinder
from pathlib import Path


def own_modules(target: str) -> list[Path]:
    """The target, and what it imports from its own folder."""
    is_file = target.endswith(".py")
    finder = ModuleFinder([str(Path(target).parent) if is_file else "."])
    with suppress(Exception):  # the import itself will say what is wrong
        if is_file:
            finder.run_script(target)
        else:
            finder.import_hook(target)
    files = (getattr(module, "__file__", None) for module in finder.modules.values())
    return [Path(file) for file in files if file]
