"""Spelling a call in C and C++."""

import re
from collections.abc import Iterator, Sequence

from halfcheck._scan.spelling.speller import Kind, Order, Speller, kind_of
from halfcheck._source.functions import Parameter


class CSpeller(Speller):
    def callee(self) -> str:
        own = self.function
        if own.role == "method":
            return f"{'::'.join(own.scopes)}().{own.name}"
        return "::".join(own.scopes if own.role == "constructor" else [*own.scopes, own.name])

    def _block(self, statements: str) -> str:
        """The types of its parameters may lie in its namespaces."""
        own = self.function
        spaces = (
            own.scopes if own.role == "free" and not self._is_static_member() else own.scopes[:-1]
        )
        using = f"using namespace {'::'.join(spaces)}; " if spaces else ""
        return f"({{ {using}{statements}; }})"

    def _is_static_member(self) -> bool:
        scopes = self.function.scopes
        return any(each.scopes == scopes and each.role != "free" for each in self.others)

    def value_of(self, arguments: Sequence[str]) -> str:
        own = self.function
        is_simple = len(arguments) == 1 and "*" not in own.parameters[0].type and own.role == "free"
        if is_simple and not self.is_overloaded and "=" not in own.text.partition("{")[0]:
            return self.callee()  # The glue then passes the operand's bits in the right type.
        call = self.call(arguments)
        if "hc_bytes" in call:
            values = re.findall(r"hc_bytes\{(.*?)\}", call)[0]
            call = re.sub(r"hc_bytes\{.*?\}", "b", call)
            return self._block(f"unsigned char b[8] = {{{values}}}; {call}")
        is_known = all(
            kind_of(re.sub(r" ?\*", "", each.type)) != "other" for each in own.parameters
        )
        return call if is_known or not own.scopes else self._block(call)

    def cast(self, value: str, parameter: Parameter) -> str:
        return f"({parameter.type.rstrip(' &')})({value})"

    def parts_of_result(self, arguments: Sequence[str], bits: int) -> Iterator[str]:
        """A union may be padded, and a struct may hold a status before the value."""
        start = f"{self.function.result} r = {self.call(arguments)}; *(uint{bits}_t *)"
        yield self._block(f"{start}&r")
        yield self._block(f"{start}((char *)&r + sizeof r / 2)")

    def _by_address(self, parameter: Parameter, kind: Kind) -> str:
        plain = parameter.type.rstrip(" &")
        return f"({plain})&x" if kind == "pointer" else f"*({plain} *)&x"

    def wide_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        if kind in ("f32", "f64"):
            yield "x"
        elif kind.endswith("bits"):
            yield self.cast("x_bits", parameter)
        elif kind == "other" or kind_of(parameter.type.rstrip(" *")) in ("f32", "32 bits", "other"):
            yield self._by_address(parameter, kind)

    def narrow_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        if kind == "bytes":
            for order in (1, -1):
                values = ", ".join(f"(unsigned char)({x})" for x in self.two_bytes()[::order])
                yield f"({parameter.type})hc_bytes{{{values}}}"
        elif kind == "other" or (
            kind == "pointer" and kind_of(parameter.type.rstrip(" *")) in ("16 bits", "other")
        ):
            yield self._by_address(parameter, kind)
        elif kind.endswith("bits"):
            yield self.cast("x", parameter)

    def returned_bytes(self, arguments: Sequence[str]) -> Iterator[str]:
        return iter(())

    def _checked(self, call: str) -> str:
        return f"if (!{call}) __builtin_trap()" if kind_of(self.function.result) == "bool" else call

    def written_bytes(
        self, arguments: Sequence[str], place: Parameter, order: Order, start: int
    ) -> str:
        call = self._checked(self.call(arguments, f"({place.type})b"))
        return self._block(f"unsigned char b[8] = {{0}}; {call}; {self.joined('b', order, start)}")

    def written_value(self, arguments: Sequence[str], place: Parameter) -> str:
        is_writable = place.type[-1:] in "*&" and not place.type.startswith("const")
        if not is_writable or "hc_bytes" in "".join(arguments):
            return ""
        call = self._checked(self.call(arguments, "&y" if place.type.endswith("*") else "y"))
        return self._block(f"{place.type[:-1]}y; __builtin_memset(&y, 0, sizeof y); {call}; y")

    def on_own_bits(self) -> Iterator[str]:
        yield f"(({'::'.join(self.function.scopes)} *)&x)->{self.function.name}()"

    def division(self, rest: Sequence[Parameter], made: str) -> str | None:
        name = self.function.name
        if name.startswith("operator"):
            return None if self.function.role == "method" else f"n {name[-1]} p"
        return super().division(rest, made)

    def with_setup(self, call: str, setup: str) -> tuple[str, str | None]:
        return call, setup
