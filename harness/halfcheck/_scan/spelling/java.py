"""Spelling a call in Java."""

import re
from collections.abc import Iterator, Sequence

from halfcheck._scan.spelling.speller import Kind, Order, Speller
from halfcheck._source.functions import Parameter


class JavaSpeller(Speller):
    def callee(self) -> str:
        own, holder = self.function, ".".join(self.function.scopes)
        return f"new {holder}().{own.name}" if own.role == "method" else f"{holder}.{own.name}"

    def value_of(self, arguments: Sequence[str]) -> str:
        return self.call(arguments)

    def cast(self, value: str, parameter: Parameter) -> str:
        return f"({parameter.type}) ({value})"

    def two_bytes(self) -> list[str]:
        return ["x_bits >> 8", "x_bits & 255"]

    def wide_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        if kind in ("f32", "f64"):
            yield "x"
        elif kind == "32 bits":
            yield "Float.floatToRawIntBits(x)"
        elif kind.endswith("bits"):
            yield "Double.doubleToRawLongBits(x)"

    def narrow_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        if kind == "bytes":
            for order in (1, -1):
                values = ", ".join(f"(byte) ({each})" for each in self.two_bytes()[::order])
                yield f"new byte[] {{{values}}}"
        elif kind.endswith("bits"):
            if re.search(rf"\bchar {re.escape(parameter.name)}\b", self.function.text):
                yield "(char) x"
            yield "x" if parameter.type in ("short", "byte") else f"({parameter.type}) x_bits"

    def _short(self, statements: str, order: Order, start: str) -> str:
        layout = f"java.nio.ByteOrder.{order.upper()}_ENDIAN"
        value = f"java.nio.ByteBuffer.wrap(b).order({layout}).getShort({start})"
        block = f"() -> {{ {statements}; return {value}; }}"
        return f"((java.util.function.IntSupplier) {block}).getAsInt()"

    def returned_bytes(self, arguments: Sequence[str]) -> Iterator[str]:
        for order in ("big", "little"):
            yield self._short(f"byte[] b = {self.call(arguments)}", order, "b.length - 2")

    def written_bytes(
        self, arguments: Sequence[str], place: Parameter, order: Order, start: int
    ) -> str:
        return self._short(
            f"byte[] b = new byte[8]; {self.call(arguments, 'b')}", order, str(start)
        )
