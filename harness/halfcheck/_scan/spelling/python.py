"""Spelling a call in Python."""

import re
from collections.abc import Iterator, Sequence

from halfcheck._scan.spelling.speller import Kind, Order, Speller
from halfcheck._source.functions import Parameter


class PythonSpeller(Speller):
    def callee(self) -> str:
        own, holder = self.function, ".".join(self.function.scopes)
        holder = f"object.__new__({holder})" if own.role == "method" else holder
        return ".".join(filter(None, [holder, own.name]))

    def wide_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        yield from ("x", "int(np.float32(x).view(np.uint32))")

    def narrow_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        yield "x"
        if kind == "bytes" or re.search(r"unpack|from_bytes|\w\[[01]\]", self.function.text):
            yield from ("x.to_bytes(2, 'big')", "x.to_bytes(2, 'little')")

    def returned_bytes(self, arguments: Sequence[str]) -> Iterator[str]:
        if re.search(r"return.*(pack|bytes)", self.function.text):
            yield from (
                f"int.from_bytes({self.call(arguments)}[-2:], '{x}')" for x in ("big", "little")
            )

    def written_bytes(
        self, arguments: Sequence[str], place: Parameter, order: Order, start: int
    ) -> str:
        value = self.joined("b", order, start)
        return f"(lambda b: ({self.call(arguments, 'b')}, {value})[1])(bytearray(8))"
