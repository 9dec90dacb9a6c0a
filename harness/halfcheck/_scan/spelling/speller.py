"""What a language must be able to spell, and how JavaScript does."""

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
        """Strip a type of its qualifiers, pointers and namespaces."""
        return re.sub(r"\b(const|struct|mut)\b|[*& ]|\w+::", "", type_name)

    def callee(self) -> str:
        """Spell what stands before the arguments."""
        own = self.function
        return ".".join([*own.scopes, *(["prototype"] if own.role == "method" else []), own.name])

    def call(self, arguments: Sequence[str], out: str = "") -> str:
        return f"{self.callee()}({', '.join(each.replace('@', out) for each in arguments)})"

    def value_of(self, arguments: Sequence[str]) -> str:
        """A plain name is the easiest to read, where that says the same."""
        if arguments == ["x"] and not self.function.scopes:
            return self.callee()
        return self.call(arguments)

    def parts_of_result(self, arguments: Sequence[str], bits: int) -> Iterator[str]:
        """Spell the ways to take the bits from a result that may be larger than they are."""
        return iter(())

    def cast(self, value: str, parameter: Parameter) -> str:
        return value

    def two_bytes(self) -> list[str]:
        """The high byte comes first."""
        return ["x >> 8", "x & 255"]

    def wide_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        """Spell the ways to pass a float or a double x."""
        if kind == "any":
            yield from ("x", "x_bits")

    def narrow_arguments(self, parameter: Parameter, kind: Kind) -> Iterator[str]:
        """Spell the ways to pass x, which holds the bits of a narrow float."""
        if kind == "any" or len(self.function.parameters) == 1:
            yield "x"
        is_indexed = re.search(rf"\b{re.escape(parameter.name)}(\[|\.get)", self.function.text)
        if kind == "bytes" or is_indexed:
            yield from (self.buffer(self.two_bytes()[::order], parameter) for order in (1, -1))

    def buffer(self, values: Sequence[str], parameter: Parameter) -> str:
        """Wrap bytes in the kind of object whose methods the function calls."""
        array, text = f"Uint8Array.of({', '.join(values)})", self.function.text
        has_accessors = re.search(r"\.(get|set)(Uint|Int|Float)", text)
        if has_accessors and re.search(rf"\b{re.escape(parameter.name)}\.(get|set)", text):
            return f"new DataView({array}.buffer)"
        return f"Buffer.from({array})" if re.search(r"\.(read|write)UInt", text) else array

    @staticmethod
    def joined(name: str, order: Order, start: int = 0, each: str = "{}") -> str:
        """Spell the 16 bits that two bytes of an array hold."""
        high, low = (start, start + 1) if order == "big" else (start + 1, start)
        return f"{each.format(f'{name}[{high}]')} << 8 | {each.format(f'{name}[{low}]')}"

    def returned_bytes(self, arguments: Sequence[str]) -> Iterator[str]:
        """Spell the ways to read the result from the last two bytes that the call returns."""
        if re.search(r"Uint8Array|Buffer|return \[", self.function.text):
            for order in ("big", "little"):
                yield f"(b => {self.joined('b', order)})(({self.call(arguments)}).slice(-2))"

    def written_bytes(
        self, arguments: Sequence[str], place: Parameter, order: Order, start: int
    ) -> str:
        """Spell a call that writes its result into a buffer, which it gets as `place`."""
        is_view = re.search(rf"\b{re.escape(place.name)}\.set[UIF]", self.function.text)
        call = self.call(arguments, "new DataView(b.buffer, b.byteOffset)" if is_view else "b")
        return f"(b => ({call}, {self.joined('b', order, start)}))(Buffer.alloc(8))"

    def written_value(self, arguments: Sequence[str], place: Parameter) -> str:
        """Spell a call that stores its result through `place`, if the language can."""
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
