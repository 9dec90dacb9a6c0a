"""Spelling a call in Rust."""

import re
from collections.abc import Iterator, Sequence

from halfcheck._scan.spelling.speller import Kind, Order, Speller
from halfcheck._source.functions import Parameter


class RustSpeller(Speller):
    def callee(self) -> str:
        own = self.function
        holder = f"<{'::'.join(own.scopes)} as {own.trait}>" if own.trait else "::".join(own.scopes)
        return "::".join(filter(None, [holder, own.name]))

    def call(self, arguments: Sequence[str], out: str = "") -> str:
        call = super().call(arguments, out)
        wrapper = re.match(r"(?:\w+::)*(Option|Result)<", self.function.result)
        if not wrapper:
            return call
        return f"{call}.unwrap()" if wrapper[1] == "Option" else f"{call}.ok().unwrap()"

    def value_of(self, arguments: Sequence[str]) -> str:
        call, own = self.call(arguments), self.function
        if own.role == "method" and own.parameters:
            return call  # It lacks its object, so it won't build.
        return self.callee() if call == f"{self.callee()}(x)" and not own.trait else call

    def cast(self, value: str, parameter: Parameter) -> str:
        return f"({value}) as {parameter.type}" if " " in value else f"{value} as {parameter.type}"

    def wide_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        if self.function.role == "method":
            return
        if kind.endswith("bits"):
            yield self.cast("x_bits", parameter)
        elif kind in ("f32", "f64"):
            yield "x as f64" if kind == "f64" and not self.is_for_doubles else "x"

    def narrow_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        lent = "&" if parameter.type.startswith("&") else ""
        if self.function.role == "method":
            return
        if kind == "bytes":
            yield from (f"{lent}x.to_{order}_bytes()" for order in ("be", "le"))
        elif kind == "other":
            yield f"{lent}std::mem::transmute(x)"
        elif kind.endswith("bits"):
            yield "x" if parameter.type in ("u16", "u8") else self.cast("x", parameter)

    def returned_bytes(self, arguments: Sequence[str]) -> Iterator[str]:
        for order in ("big", "little"):
            value = self.joined("b", order, each="({} as u16)")
            yield f"let b = {self.call(arguments)}; let b = &b[b.len() - 2..]; {value}"

    def written_bytes(
        self, arguments: Sequence[str], place: Parameter, order: Order, start: int
    ) -> str:
        if not place.type.startswith("&mut"):
            return ""
        is_vector = "Vec" in place.type
        buffer = "Vec::<u8>::new()" if is_vector else f"[0u8; {2 if ';' in place.type else 8}]"
        value = self.joined("b", order, start, "({} as u16)")
        return f"let mut b = {buffer}; {self.call(arguments, '&mut b')}; {value}"

    def on_own_bits(self) -> Iterator[str]:
        lent = "&" if self.function.receiver.startswith("&") else ""
        yield self.call([f"{lent}std::mem::transmute(x)"])
