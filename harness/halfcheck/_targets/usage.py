"""Which options go with which kind of target, and with each other."""

from collections.abc import Iterable, Sequence

from halfcheck._core.formats import Format
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._targets.backend import Backend
from halfcheck._targets.config import Implementation
from halfcheck._targets.kinds import SOURCES
from halfcheck._targets.languages import LANGUAGES, npm_package
from halfcheck._targets.request import Source

_AT_ODDS = [
    *(("scalar", other) for other in ("array", "lanes", "tensors")),
    *(("exec", other) for other in ("array", "lanes")),
    *(("lanes", other) for other in ("divider", "shim")),
    ("python", "array"),
]


def _is_given(impl: Implementation, key: str) -> bool:
    return bool(getattr(impl, key) != Implementation.model_fields[key].default)


def check(source: Source, kind: str, bound: Sequence[tuple[Op, object]]) -> None:
    impl, path = source.impl, source.folder / source.impl.target
    on_gpu = impl.device == ["cuda"]
    language = LANGUAGES.get(kind)
    suffixes = (*SOURCES, ".py", ".so", *(language.suffixes if language else ()))
    is_file = path.suffix in suffixes and kind != "executable"
    is_file &= not npm_package(impl, source.folder)
    if is_file and not impl.package and not impl.target.startswith("<") and not path.is_file():
        raise HalfcheckError(f"{impl.target}: no such file")
    only_for = {
        "source": (
            "type",
            "divider",
            "setup",
            "shim",
            "runner",
            "sanitize",
            "compile_commands",
        ),
        "python": ("scalar", "factory", "tensors", "python"),
        "Verilog": ("latency", "interval"),
    }
    for owner, options in only_for.items():
        for option in options:
            if _is_given(impl, option) and kind != owner:
                name = "C or C++" if owner == "source" else owner.capitalize()
                raise HalfcheckError(f"--{option.replace('_', '-')} is for a {name} target")
    if language and impl.array and not language.arrays:
        raise HalfcheckError(f"{language.name} is called on single values; for arrays, see --exec")
    if language and impl.lanes:
        raise HalfcheckError(f"--lanes is for C, C++ and Python, and not for {language.name}")
    if on_gpu and (kind not in ("source", "python") or impl.scalar):
        raise HalfcheckError("--device cuda is for source files and Python array functions")
    for first, second in _AT_ODDS:
        if getattr(impl, first) and getattr(impl, second):
            raise HalfcheckError(f"--{first} and --{second} can't go together")
    if on_gpu and (impl.python or (impl.setup and (impl.array or impl.lanes))):
        what = "--python" if impl.python else "--setup with arrays"
        raise HalfcheckError(f"{what} is not supported with --device cuda")
    if kind not in ("source", "python", "library"):
        for op in (op for op, _ in bound if op.sizes):
            raise HalfcheckError(f"{op.name} is a kernel, which is bound in C, C++, CUDA or Python")
    of_rows = [op for op, _ in bound if op.takes_rows]
    for option in ("scalar", "lanes", "sanitize") if of_rows else ():
        if getattr(impl, option) and not impl.optional:
            raise HalfcheckError(f"{of_rows[0].name} takes whole arrays, and no `{option}`")
    launches = any("<<<" in str(text) for op, text in bound if not op.takes_rows)
    if launches and (impl.lanes or not impl.array):
        raise HalfcheckError("a kernel's launch needs --array, and takes no --lanes")
    if impl.assume and not (impl.lift and kind == "source"):
        raise HalfcheckError("--assume needs --lift, and a target in C or C++")
    if impl.lift and (on_gpu or impl.exec or not impl.bind or not path.is_file()):
        raise HalfcheckError("--lift needs a source file and --bind, and runs on the CPU")
    if impl.array and not impl.bind and not impl.factory:
        raise HalfcheckError("--array needs --bind")
    if impl.exec and (impl.bind or not bound):
        raise HalfcheckError("--exec takes its operations from --op, such as --op f32_to_f16")


def _has_values_of(op: Op, fmt: Format) -> bool:
    return op.is_member or any(operand.format == fmt for operand in (*op.inputs, *op.outputs))


def unused_options(
    impl: Implementation, kind: str, bound: list[Op], fmt: Format, backend: Backend
) -> list[str]:
    """Asked once the backend is built, since only then is it known how its code is called."""
    is_source, on_gpu = kind == "source", impl.device == ["cuda"]
    is_compiled = is_source or kind == "library"
    # The glue to a library includes nothing of the user's, unless `cflags` tell it to.
    reads_headers = is_source or (is_compiled and impl.cflags)
    rows = {op.name for op in bound if op.takes_rows}
    bindings = [binding for name, binding in backend.bindings.items() if name not in rows]
    is_used = {
        "type": not impl.bind or any(_has_values_of(op, fmt) for op in bound),
        "format": impl.type or impl.divider,
        "setup": any(op.held for op in bound),
        "array": any(op.reduces or not (op.takes_rows or op.is_member) for op in bound)
        or not bound,
        "lanes": any(binding.convention for binding in bindings) or impl.lanes == 1,
        "lane_bits": any(getattr(binding, "lane_bits", 0) for binding in bindings),
        "align": any(binding.convention and binding.convention.addressed for binding in bindings),
        "include": reads_headers,
        "define": reads_headers,
        "cflags": is_compiled or on_gpu,
        "cxx": is_compiled and not on_gpu,
        "runner": not on_gpu,
    }
    if language := LANGUAGES.get(kind):
        is_used |= dict.fromkeys(language.options, True)
    return [
        key.replace("_", "-") for key, used in is_used.items() if getattr(impl, key) and not used
    ]


def unused_formulas(formulas: Iterable[str], ops: Iterable[Op], key: str = "function") -> list[str]:
    """Of those that define none of the operations."""

    def name_of(formula: str) -> str:
        return formula.partition("=")[0].partition("(")[0].strip()

    used = {name_of(op.formula) for op in ops}
    return [f"{key}.{name}" for name in map(name_of, formulas) if name not in used]


def ignored(options: Iterable[str]) -> list[str]:
    """The warning about options that have no effect, if there are any."""
    names = ", ".join(f"`{option}`" for option in options)
    return [f"Ignored, as nothing here uses it: {names}."] if names else []
