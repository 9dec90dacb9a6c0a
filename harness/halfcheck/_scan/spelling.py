"""Spelling a call in each language, as an expression that `--bind` takes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from halfcheck._source.functions import Function, Parameter

Kind = Literal[
    "f32", "f64", "8 bits", "16 bits", "32 bits", "64 bits", "bytes", "pointer", "void", "bool",
    "other", "any",
]  # fmt: skip
Order = Literal["big", "little"]
_BYTE = r"((un)?signed )?char|[uU]?int8(_t)?|[ui]8|(std::)?[bB]yte|void"
_KINDS: dict[Kind, str] = {
    "any": r"",
    "void": r"void|\(\)",
    "bool": r"_?[bB]ool(ean)?|error",
    "bytes": rf"({_BYTE}) ?(\*|\[\])|\[2?\]({_BYTE})|(&(mut )?)?(\[u8(; ?2)?\]|Vec<u8>)",
    "pointer": r".*[*\[].*",
    "f32": r"[fF]loat(32(_t)?)?|f32",
    "f64": r"[dD]ouble|[fF]loat64(_t)?|f64",
    "8 bits": _BYTE,
    "16 bits": r"(unsigned |u)?short( int)?|[uU]?[iI]nt16(_t)?|[ui]16|Short",
    "32 bits": r"unsigned|(unsigned |u)?int|[uU]?[iI]nt32(_t)?|[ui]32|uint_fast16_t|Integer",
    "64 bits": r"(unsigned |u)?long( long)?( int)?|[uU]?[iI]nt64(_t)?|[ui]64|u?size(_t)?",
}


def kind_of(type_name: str) -> Kind:
    """Of several results the first counts, and of an Option or a Result what it holds."""
    plain = re.sub(r"^(?:\w+::)*(?:Option|Result)<([^,]*).*>$|^([^,<]*),.*", r"\1\2", type_name)
    plain = re.sub(r"\b(const|std::) ?|(?<=\w) &$", "", plain).strip()
    return next((kind for kind, words in _KINDS.items() if re.fullmatch(words, plain)), "other")


@dataclass(frozen=True)
class Speller:
    """This spells JavaScript. In a list of arguments, @ stands for where the result goes."""

    function: Function
    others: Sequence[Function]

    def about(self, function: Function) -> Self:
        return replace(self, function=function)

    @property
    def is_overloaded(self) -> bool:
        own = self.function
        alike = (each for each in self.others if (each.name, each.scopes) == (own.name, own.scopes))
        return own.role == "constructor" or any(x.parameters != own.parameters for x in alike)

    @property
    def is_for_doubles(self) -> bool:
        """Many functions take a double only because floats come to them so."""
        own = self.function
        has_sibling = self.is_overloaded and bool(own.scopes)
        return has_sibling or bool(own.trait or re.search(r"(?i)double|64", own.name))

    @staticmethod
    def bare(type_name: str) -> str:
        return re.sub(r"\b(const|struct|mut)\b|[*& ]|\w+::", "", type_name)

    def callee(self) -> str:
        own = self.function
        return ".".join([*own.scopes, *(["prototype"] if own.role == "method" else []), own.name])

    def call(self, arguments: Sequence[str], out: str = "") -> str:
        return f"{self.callee()}({', '.join(each.replace('@', out) for each in arguments)})"

    def value_of(self, arguments: Sequence[str]) -> str:
        """A plain name is the easiest to read, where that says the same."""
        return (
            self.callee()
            if arguments == ["x"] and not self.function.scopes
            else self.call(arguments)
        )

    def parts_of_result(self, arguments: Sequence[str], bits: int) -> Iterator[str]:
        """Spell the ways to take the bits from a result that may be larger than they are."""
        return iter(())

    def cast(self, value: str, parameter: Parameter) -> str:
        return value

    def two_bytes(self) -> list[str]:
        """The high byte comes first."""
        return ["x >> 8", "x & 255"]

    def wide_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        if kind == "any":
            yield from ("x", "x_bits")

    def narrow_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        if kind == "any" or len(self.function.parameters) == 1:
            yield "x"
        if kind == "bytes" or re.search(
            rf"\b{re.escape(parameter.name)}(\[|\.get)", self.function.text
        ):
            yield from (self.buffer(self.two_bytes()[::order], parameter) for order in (1, -1))

    def buffer(self, values: Sequence[str], parameter: Parameter) -> str:
        array = f"Uint8Array.of({', '.join(values)})"
        if re.search(r"\.(get|set)(Uint|Int|Float)", self.function.text) and re.search(
            rf"\b{re.escape(parameter.name)}\.(get|set)", self.function.text
        ):
            return f"new DataView({array}.buffer)"
        return (
            f"Buffer.from({array})"
            if re.search(r"\.(read|write)UInt", self.function.text)
            else array
        )

    @staticmethod
    def joined(name: str, order: Order, start: int = 0, each: str = "{}") -> str:
        high, low = (start, start + 1) if order == "big" else (start + 1, start)
        return f"{each.format(f'{name}[{high}]')} << 8 | {each.format(f'{name}[{low}]')}"

    def returned_bytes(self, arguments: Sequence[str]) -> Iterator[str]:
        if re.search(r"Uint8Array|Buffer|return \[", self.function.text):
            for order in ("big", "little"):
                yield f"(b => {self.joined('b', order)})(({self.call(arguments)}).slice(-2))"

    def written_bytes(
        self, arguments: Sequence[str], place: Parameter, order: Order, start: int
    ) -> str:
        is_view = re.search(rf"\b{re.escape(place.name)}\.set[UIF]", self.function.text)
        call = self.call(arguments, "new DataView(b.buffer, b.byteOffset)" if is_view else "b")
        return f"(b => ({call}, {self.joined('b', order, start)}))(Buffer.alloc(8))"

    def written_value(self, arguments: Sequence[str], place: Parameter) -> str:
        return ""

    def on_own_bits(self) -> Iterator[str]:
        """Spell the call of a method on an object that holds only the operand's bits."""
        return iter(())

    def division(self, rest: Sequence[Parameter], made: str) -> str | None:
        """`rest` follow the numerator, and p is what was made of the divisor."""
        if self.function.role == "method":
            return None if rest else f"p.{self.function.name}(n)"
        is_lent = rest[0].type.startswith(("&", "*")) or rest[0].type.endswith("*")
        return self.call(["n", "&p" if is_lent and "*" not in made else "p", "d"][: len(rest) + 1])

    def with_setup(self, call: str, setup: str) -> tuple[str, str | None]:
        """Only C has --setup. Elsewhere the divisor is prepared anew for each case."""
        return re.sub(r"\bp\b", setup, call), None


class _Python(Speller):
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


class _C(Speller):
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
            values, call = (
                re.findall(r"hc_bytes\{(.*?)\}", call)[0],
                re.sub(r"hc_bytes\{.*?\}", "b", call),
            )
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
        if (
            place.type.startswith("const")
            or place.type[-1:] not in "*&"
            or "hc_bytes" in "".join(arguments)
        ):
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


class _Rust(Speller):
    def callee(self) -> str:
        own = self.function
        holder = f"<{'::'.join(own.scopes)} as {own.trait}>" if own.trait else "::".join(own.scopes)
        return "::".join(filter(None, [holder, own.name]))

    def call(self, arguments: Sequence[str], out: str = "") -> str:
        may_fail = re.match(r"(\w+::)*(Option|Result)<", self.function.result)
        return super().call(arguments, out) + (
            ".ok().unwrap()"
            if may_fail and "Result" in may_fail[0]
            else ".unwrap()"
            if may_fail
            else ""
        )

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


class _Go(Speller):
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


class _Java(Speller):
    def callee(self) -> str:
        own, holder = self.function, ".".join(self.function.scopes)
        return f"new {holder}().{own.name}" if own.role == "method" else f"{holder}.{own.name}"

    def call(self, arguments: Sequence[str], out: str = "") -> str:
        # The word `new` would bring the constructors along, which the object does without.
        return super().call(arguments, out).replace("new ", "new  ", self.function.role == "method")

    def value_of(self, arguments: Sequence[str]) -> str:
        return self.call(arguments)

    def cast(self, value: str, parameter: Parameter) -> str:
        return f"({parameter.type}) ({value})"

    def two_bytes(self) -> list[str]:
        return ["x_bits >> 8", "x_bits & 255"]

    def wide_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        if kind in ("f32", "f64"):
            yield "x"
        elif kind.endswith("bits"):
            yield (
                "Float.floatToRawIntBits(x)"
                if kind == "32 bits"
                else "Double.doubleToRawLongBits(x)"
            )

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


_SPELLERS = {"c": _C, "cpp": _C, "rust": _Rust, "go": _Go, "java": _Java, "python": _Python}


def speller_for(grammar: str, function: Function, others: Sequence[Function]) -> Speller:
    if grammar == "java":  # There, a char has 16 bits.
        own = [x._replace(type="short") if x.type == "char" else x for x in function.parameters]
        result = function.result.replace("char", "short")
        function = replace(function, parameters=tuple(own), result=result)
    return _SPELLERS.get(grammar, Speller)(function, others)
