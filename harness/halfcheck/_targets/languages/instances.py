"""From a Verilog module's ports to an instance that connects them."""

import re
from typing import NamedTuple

from halfcheck._core.ops import Op
from halfcheck._targets.languages.language import BuildError

_CLOCK = re.compile(r"(i_|io_|a|p)?(clk|clock)(_i|_in)?", re.IGNORECASE)
_RESET = re.compile(
    r"(i_|io_)?(?P<low>n_?)?[as]?(rst|reset)(?P<also>_?[nb])?(_?i|_in)?", re.IGNORECASE
)
_RESULT = re.compile(r"(o_|io_)?(result|res|out|y|z)(_o)?", re.IGNORECASE)
_FLAGS = re.compile(r"flag|exc|status", re.IGNORECASE)


class Pin(NamedTuple):
    name: str
    is_input: bool
    bits: int


def connected(module: str, pins: list[Pin], op: Op, with_flags: bool) -> str:
    """Connect operands to ports by name, or else in order. Raise if that leaves a doubt."""
    wires = {pin.name: wire for pin in pins if (wire := _control(pin))}
    inputs = [pin for pin in pins if pin.is_input and pin.name not in wires]
    by_name = {pin.name: pin for pin in inputs}
    data = [pin for pin in inputs if pin.bits in {port.format.bits for port in op.inputs}]
    if by_name.keys() >= set(op.operand_names):
        data = [by_name[name] for name in op.operand_names]
    if [pin.bits for pin in data] == [port.format.bits for port in op.inputs]:
        wires |= {pin.name: port.name for pin, port in zip(data, op.inputs, strict=True)}
    outputs = [pin for pin in pins if not pin.is_input]
    results = [pin for pin in outputs if pin.bits == op.result.bits]
    results = results[:1] if not results[1:] else [p for p in results if _RESULT.fullmatch(p.name)]
    wires |= {pin.name: "result" for pin in results if not results[1:]}
    flags = [pin for pin in outputs if pin.bits == 5 and _FLAGS.search(pin.name)]
    wires |= {pin.name: "flags" for pin in flags if with_flags and not flags[1:]}
    wanted = set(_needed_wires(op, with_flags))
    if wanted - set(wires.values()) or any(pin.name not in wires for pin in inputs):
        shown = {pin.name: "?" for pin in inputs} | wires
        sketch = ", ".join(f".{pin.name}({shown.get(pin.name, '')})" for pin in pins)
        sizes = ", ".join(
            f"{port.name}[{port.format.bits - 1}:0]" for port in (*op.inputs, *op.outputs)
        )
        if with_flags:
            sizes += ", flags[4:0]"
        raise BuildError(
            f"can't tell how to connect it. Bind '{module}({sketch})', with constants and with "
            f"{sizes}"
        )
    return f"{module}({', '.join(f'.{pin.name}({wires.get(pin.name, str())})' for pin in pins)})"


def _needed_wires(op: Op, with_flags: bool) -> list[str]:
    wires = [*op.operand_names, "result"]
    return [*wires, "flags"] if with_flags else wires


def _control(pin: Pin) -> str:
    if not (pin.is_input and pin.bits == 1):
        return ""
    if reset := _RESET.fullmatch(pin.name):
        return "!reset" if reset["low"] or reset["also"] else "reset"
    return "clk" if _CLOCK.fullmatch(pin.name) else ""


def split(text: str) -> tuple[str, str, str]:
    """Split an instance into its module, its parameters, and its connections."""
    match = re.fullmatch(
        r"([\w$]+)\s*(#\s*\(.*?\))??\s*(?:\w+\s*)?(\(\s*\.(?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))\s*;?",
        text,
        re.DOTALL,
    )
    if not match:
        raise BuildError("bind a module's name, or an instance such as name(.in(x), .out(result))")
    return match[1], match[2] or "", match[3]


def check(connections: str, pins: list[Pin], op: Op, with_flags: bool) -> None:
    """Refuse missing connections, for which a simulator would make up values."""
    filled = set(re.findall(r"\.\s*([\w$]+)\s*\(\s*[^\s)]", connections))
    if loose := [pin.name for pin in pins if pin.is_input and pin.name not in filled]:
        raise BuildError(f"its input {loose[0]} is not connected")
    for wire in _needed_wires(op, with_flags):
        if not uses(connections, wire):
            raise BuildError(f"no port is connected to `{wire}`")


def uses(connections: str, wire: str) -> bool:
    return bool(re.search(rf"(?<![.\w$']){wire}\b", connections))
