"""Each kind of target gives a backend its recipes, and says what code that is."""

from collections.abc import Callable
from functools import partial

from halfcheck._targets import languages
from halfcheck._targets.backend import Backend
from halfcheck._targets.loaders import library, program, python, source
from halfcheck._targets.target import Target

KINDS: dict[str, Callable[[Target, Backend], object]] = {
    "executable": program.fill,
    "python": python.fill,
    "library": library.fill,
    "source": source.fill,
    **{name: partial(languages.fill, each) for name, each in languages.LANGUAGES.items()},
}
