"""JavaScript and TypeScript: Node imports a file or a package, and runs the glue around it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from halfcheck._core import layouts
from halfcheck._core.arrays import float32_values
from halfcheck._core.batch import Batch
from halfcheck._core.formats import F32, FloatFormat, is_narrow
from halfcheck._core.function import Function
from halfcheck._core.ops import Op, Operand
from halfcheck._targets.backend import AlternativeBinding, Backend
from halfcheck._targets.config import Implementation
from halfcheck._targets.counts import split_at_commas
from halfcheck._targets.languages import language, node
from halfcheck._targets.languages.arrays import Arrays, Parameter, parameter_lists
from halfcheck._targets.languages.language import Built, Entry, Language
from halfcheck._targets.languages.server import ServerBinding
from halfcheck._targets.python.results import result_bits

_DECLARATION = r"(?:function|const|let|var|class)\s+([\w$]+)"
# The glue has its loops optimized at once, so that no result depends on when a JIT gets to them.
_V8_FLAGS = "--allow-natives-syntax", "--no-lazy-feedback-allocation", "--no-concurrent-osr"
_TOOK_NUMBERS = (
    "it takes or gives numbers, but narrow floats are raw bits here; bind an expression that "
    "converts them, or the operation on f32 or f64"
)


def _bindable_names(text: str) -> list[str]:
    """What a module exports, or what a plain script declares at its top level."""
    text = re.sub(r"(?m)^\s*//.*|/\*[\s\S]*?\*/", "", text)
    if re.search(r"(?m)^\s*(?:export\b|import\b(?!\s*\())|[;}]\s*export\s*{", text):
        names = re.findall(rf"\bexport\s+{_DECLARATION}", text)
        for listed in re.findall(r"\bexport\s*{([^}]*)}", text):
            names += [item.split()[-1] for item in listed.split(",") if item.strip()]
    else:
        names = re.findall(rf"(?m)^{_DECLARATION}", text)
        names += re.findall(r"\bexports\.([\w$]+)\s*=", text)
    for name, body in re.findall(r"(?ms)^[\w ]*\bclass\s+([\w$]+)(.*?)^}", text):
        if name in names:
            names += [f"{name}.{method}" for method in re.findall(r"\bstatic (\w+)\s*\(", body)]
    return names


def _on_values(op: Op) -> Op:
    def widened(operands: tuple[Operand, ...]) -> tuple[Operand, ...]:
        return tuple(replace(p, format=F32) if is_narrow(p.format) else p for p in operands)

    return replace(op, inputs=widened(op.inputs), outputs=widened(op.outputs))


@dataclass(frozen=True)
class _OnValues:
    """Passes and takes narrow floats as numbers, to see whether the code means them so."""

    inner: ServerBinding
    convention: None = None

    def open(self, op: Op) -> Function:
        return _Widened(op, self.inner.open(_on_values(op)))


class _Widened(Function):
    def __init__(self, op: Op, inner: Function) -> None:
        super().__init__(op)
        self._inner = inner

    def call(self, inputs: Batch, outputs: Batch | None = None) -> Batch:
        arrays = list(inputs.arrays)
        for i, fmt in enumerate(operand.format for operand in self.op.inputs):
            if isinstance(fmt, FloatFormat) and is_narrow(fmt):
                arrays[i] = float32_values(fmt)[arrays[i]].view(np.uint32)
        (got,) = self._inner.call(Batch(self._inner.op.inputs, tuple(arrays))).arrays
        if is_narrow(self.op.result):
            got = result_bits(self.op, got.view(np.float32), "float32", len(got), np, True)
        return Batch(self.op.outputs, (got,))


def _build(impl: Implementation, entries: list[Entry], backend: Backend) -> Built:
    program = language.tool("node", "nodejs", impl.cxx)
    language.note_version(backend, "Run by Node", [program, "--version"])
    start = [program, *impl.cflags]
    path = node.entry_point(start, Path(impl.target))
    if path != Path(impl.target):
        backend.notes.append(f"Its entry point is {path.parent.name}/{path.name}.")
    if path.suffix.lower() in node.TYPESCRIPT:
        start += node.type_stripper(start, path)
    others = {
        each.op.name: replace(each, number=each.number + (1 << 16), op=_on_values(each.op))
        for each in entries
        if not each.call and each.op != _on_values(each.op)
    }
    url = json.dumps(path.as_uri())
    text = language.render("javascript.mjs.j2", [*entries, *others.values()], url=url)
    glue = language.kept_text("glue.mjs", text)
    command, folder = (*start, *_V8_FLAGS, str(glue)), str(path.parent)
    if Path(impl.target).is_dir():
        folder = impl.target
    for entry in entries:
        binding = ServerBinding(command, entry.number, folder, entry.convention)
        backend.bindings[entry.op.name] = binding
        if other := others.get(entry.op.name):
            on_values = _OnValues(ServerBinding(command, other.number, folder))
            backend.alternatives[entry.op.name] = [AlternativeBinding(_TOOK_NUMBERS, on_values)]
    manifest = Path(impl.target, node.MANIFEST)
    return Built(glue, node.files_of(path) | ({manifest} if manifest.is_file() else set()))


def _parameter(text: str) -> Parameter:
    """Only TypeScript says what is an array."""
    name, _, type = (each.strip() for each in text.partition(":"))
    if array := re.fullmatch(r"(\w*)Array(<.*>)?|.*\[\]", type):
        return Parameter(name, array[1] or "", True)
    return Parameter(name, type, False) if type == "number" else Parameter(name)


def _declarations(text: str, name: str) -> Iterator[list[Parameter]]:
    start = rf"(?<![\w$]){name}\s*(?:[=:]\s*(?:function\s*[\w$]*\s*)?)?\("
    for listed, rest in parameter_lists(text, start):
        if re.match(r"(:[\w\s<>\[\]]+)?\s*({|=>)", rest):  # Otherwise it is a call.
            needed = (item for item in split_at_commas(listed) if not re.search(r"=|\?:", item))
            yield list(map(_parameter, needed))


LANGUAGE = Language(
    *("JavaScript", (*node.SCRIPTS, *node.TYPESCRIPT), node.MANIFEST, _bindable_names, _build),
    arrays=Arrays(_declarations, "{value}", (layouts.OFFSET,)),
)
