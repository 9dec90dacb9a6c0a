"""The code generated around a bound expression, and the headers that it includes."""

import marshal
import re
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from halfcheck._build.cache import digest_of
from halfcheck._build.remembered import remembered
from halfcheck._core.formats import BOOL, Format, IntFormat, is_narrow
from halfcheck._oracle.declarations import SOURCES
from halfcheck._targets.flags import ENTRY_END
from halfcheck._targets.signatures import Kind

if TYPE_CHECKING:
    from jinja2 import Environment

FOLDER = Path(__file__).parent


DROPPED = "_dropped"  # after a unit's number: the entry that tells whether its result was cut


def c_type(fmt: Format) -> str:
    if fmt == BOOL:
        return "HC_BOOL"
    if isinstance(fmt, IntFormat) and fmt.signed:
        return f"int{8 * fmt.size}_t"
    return {"f32": "float", "f64": "double"}.get(fmt.name, _bits_type(fmt))


def _bits_type(fmt: Format) -> str:
    return f"uint{8 * fmt.size}_t"


@cache
def _templates() -> "Environment":
    import jinja2
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    class Remembering(Environment):
        def compile(self, source: Any, name: Any = None, filename: Any = None, *_: Any) -> Any:
            """Compiling a template takes far longer than filling it in."""
            make = partial(super().compile, source, name, filename)
            key = "template", source, name, filename, jinja2.__version__
            return marshal.loads(remembered(key, lambda: marshal.dumps(make())))

    templates = Remembering(
        loader=FileSystemLoader(FOLDER),
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    templates.filters.update(
        bits_type=_bits_type,
        c_type=c_type,
        c_text=lambda name: name.partition(".")[0],
        is_integer=lambda fmt: isinstance(fmt, IntFormat),
        is_real=lambda fmt: not (isinstance(fmt, IntFormat) or is_narrow(fmt)),
    )
    templates.tests["search"] = lambda text, pattern: bool(re.search(pattern, text))
    kinds = ", ".join(f"HC_KIND_{kind.name} = {kind.value}" for kind in Kind)
    templates.globals.update(
        DROPPED=DROPPED, FLAGS=ENTRY_END, FOLDER=FOLDER, KINDS=f"enum {{ {kinds} }};"
    )
    return templates


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


@cache
def own_sources() -> list[bytes]:
    """Our part of every build, for its fingerprint."""
    paths = [*sorted(FOLDER.rglob("*")), SOURCES / "state.h"]
    return [path.read_bytes() for path in paths if path.suffix in (".h", ".cuh", ".inc", ".j2")]


@cache
def own_digest() -> str:
    return digest_of(own_sources())


def clashing_macros(flags: list[str], more: Iterable[bytes] = ()) -> list[str]:
    """Those of the user's -D macros that are also names in our headers, which must not see them."""
    defined = re.findall(r"(?:^|\n)(?:-D|--define-macro=?)\n?([A-Za-z]\w*)", "\n".join(flags))
    if not defined:
        return []
    text = b" ".join([*own_sources(), *more]).decode()
    return sorted({name for name in defined if name in text and re.search(rf"\b{name}\b", text)})
