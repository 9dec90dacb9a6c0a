"""For a target with nothing bound: what it seems to hold, and a command to copy."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

from halfcheck._backends.prototypes import Declaration, declarations

_HALF = r"(half|fp16|f16|float16|binary16|h)"
_FLOAT = r"(float32|float|fp32|f32|single|f)"
_BY_NAME = {
    "f32_to_bf16": rf"{_FLOAT}_?(to|2)_?(bf16|bfloat)",
    "bf16_to_f32": rf"(bf16|bfloat(16)?)_?(to|2)_?{_FLOAT}",
    "f32_to_f16": rf"{_FLOAT}(bits)?_?(to|2)_?{_HALF}|{_HALF}\w*from_?{_FLOAT}|to_?half",
    "f16_to_f32": rf"{_HALF}(bits)?_?(to|2)_?{_FLOAT}|{_HALF}\w*to_?{_FLOAT}|from_?half",
    "u32_rem": r"rem|mod",
    "u32_div": r"div",
}
_SHOWN = 20


def suggestion(target: str, path: Path | None, kind: str) -> str:
    found = list(dict.fromkeys(_contents(path, kind))) if path else []
    options: dict[str, str] = {}
    for each in found:
        if each.result is None and re.search("div", each.name, re.IGNORECASE):
            options.setdefault("--divider", f"--divider {shlex.quote(each.name)}")
        elif each.result is None and re.search("half|16|fp8|float8", each.name, re.IGNORECASE):
            options.setdefault("--type", f"--type {shlex.quote(each.name)}")
        elif op := _likely_operation(each):
            options.setdefault(op, f"--bind {shlex.quote(f'{op}={each.name}')}")
    chosen = [options[key] for key in ("--type", "--divider") if key in options][:1]
    words = " ".join(chosen or options.values()) or "--bind f32_to_f16=FUNCTION"
    lines = [f"nothing in {target} is bound to an operation."]
    for title, is_type in (("Types", True), ("Functions", False)):
        if names := list(dict.fromkeys(e.name for e in found if (e.result is None) == is_type)):
            lines.append(f"{title}: {', '.join(names[:_SHOWN])}{', ...' * (len(names) > _SHOWN)}")
    return "\n".join([*lines, f"Try: halfcheck audit {shlex.quote(target)} {words}"])


def _contents(path: Path, kind: str) -> list[Declaration]:
    if kind == "library":
        if not shutil.which("nm"):
            return []
        symbols = subprocess.run(["nm", "-D", path], capture_output=True, text=True).stdout
        return [Declaration(name, "") for name in re.findall(r" T (\w+)", symbols)]
    text = path.read_text("utf-8-sig", errors="replace")
    if kind == "python":
        return [Declaration(name, "") for name in re.findall(r"^def ([a-zA-Z]\w*)", text, re.M)]
    return list(declarations(text))


def _likely_operation(function: Declaration) -> str | None:
    name = function.name.rpartition("::")[2].lower()
    for op, pattern in _BY_NAME.items():
        if function.result is not None and re.search(pattern, name):
            return op
    narrow = re.compile("16|short|half")
    if function.parameters == ("float",) and narrow.search(function.result or ""):
        return "f32_to_f16"
    if function.result == "float" and narrow.search(",".join(function.parameters)):
        return "f16_to_f32"
    return None
