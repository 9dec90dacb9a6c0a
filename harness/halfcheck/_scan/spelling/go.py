"""Spelling a call in Go."""

from collections.abc import Iterator, Sequence

from halfcheck._scan.spelling.speller import Kind, Order, Speller, kind_of
from halfcheck._source.functions import Parameter


class GoSpeller(Speller):
    def callee(self) -> str:
        own = self.function
        return f"new({own.scopes[0]}).{own.name}" if own.role == "method" else own.name

    def _first_result(self, call: str) -> str:
        """A second result says whether it worked."""
        first, *others = self.function.result.split(", ")
        if others not in (["error"], ["bool"]):
            return call
        failed = "ok != nil" if others == ["error"] else "!ok"
        return f"func() {first} {{ r, ok := {call}; if {failed} {{ panic(ok) }}; return r }}()"

    def value_of(self, arguments: Sequence[str]) -> str:
        own = self.function
        is_plain = len(arguments) == 1 and kind_of(own.parameters[0].type) not in ("bytes", "f64")
        if is_plain and own.role == "free" and "," not in own.result:
            return own.name
        return self._first_result(self.call(arguments))

    def cast(self, value: str, parameter: Parameter) -> str:
        return f"{parameter.type}({value})"

    def wide_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        if kind in ("f32", "f64", "32 bits", "64 bits"):
            yield self.cast("x_bits" if kind.endswith("bits") else "x", parameter)

    def narrow_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        if kind == "bytes":
            for values in ("byte(x >> 8), byte(x)", "byte(x), byte(x >> 8)"):
                yield f"{parameter.type}{{{values}}}"
        elif kind == "other" or kind.endswith("bits"):
            yield self.cast("x", parameter)

    def returned_bytes(self, arguments: Sequence[str]) -> Iterator[str]:
        call = self._first_result(self.call(arguments))
        for order in ("big", "little"):
            value = self.joined("b", order, each="uint16({})")
            yield f"func() uint16 {{ r := {call}; b := r[len(r)-2:]; return {value} }}()"

    def written_bytes(
        self, arguments: Sequence[str], place: Parameter, order: Order, start: int
    ) -> str:
        value, call = self.joined("b", order, start, "uint16({})"), self.call(arguments, "b")
        if kind_of(self.function.result) == "bytes":  # It appends to the slice.
            return f"func() uint16 {{ var b []byte; b = {call}; return {value} }}()"
        return f"func() uint16 {{ b := make([]byte, 8); {call}; return {value} }}()"

    def on_own_bits(self) -> Iterator[str]:
        own = self.function
        holder = f"(*{own.scopes[0]})(hcUnsafe.Pointer(&x))"
        yield self._first_result(f"{own.scopes[0]}(x).{own.name}()")
        yield self._first_result(f"{holder}.{own.name}()")
