"""How an accumulator adds, and the parameters that say so."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from enum import IntEnum, StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from halfcheck._core.claim_values import parse_parameters
from halfcheck._core.claims import Claim
from halfcheck._core.encoding import Rounding
from halfcheck._core.formats import BF16, F16, F32, F64, FloatFormat
from halfcheck._errors import HalfcheckError
from halfcheck._operations.dot.orders import JOINS, Node, Order
from halfcheck._operations.dot.shape import Shape

ACCUMULATORS = {fmt.name: fmt for fmt in (F32, F16, BF16, F64)}
ROUNDINGS = tuple(Rounding)[:6]
SUM_BITS = (*range(2, 52), 53)  # the simulation needs two bits to spare in a double, or none
ALIGNED_BITS = range(2, 49)
FLUSHED = ("operands", "c", "sums", "joins", "result")


class Overflow(StrEnum):
    BY_ROUNDING = "by-rounding"
    INFINITY = "infinity"
    SATURATE = "saturate"


class Exponents(StrEnum):
    """By which exponent a product is aligned."""

    OPERANDS = "operands"  # the sum of theirs, where a subnormal has the smallest normal's
    NORMALIZED_OPERANDS = "normalized-operands"
    PRODUCT = "product"


class Zero(StrEnum):
    IEEE = "ieee"
    STARTS_POSITIVE = "starts-positive"  # a chain that does not start with c starts with +0
    POSITIVE = "positive"


class Adder(NamedTuple):
    """As in `c/dot.h`."""

    bits: int
    min_exponent: int
    max_exponent: int
    rounding: Rounding = Rounding.NEAREST_EVEN
    aligned_rounding: Rounding = Rounding.TOWARD_ZERO
    overflow: Overflow = Overflow.BY_ROUNDING
    aligned_bits: int = 0
    flushes: bool = False
    via_float: bool = False
    aligned_floor: int = 0

    @classmethod
    def of(cls, fmt: FloatFormat) -> "Adder":
        return cls(fmt.fraction_bits + 1, fmt.min_exponent, fmt.max_exponent)

    def holds(self, other: "Adder") -> bool:
        """Whether it is at least as wide."""
        kept = min(self.bits, self.aligned_bits + 1) if self.aligned_bits else self.bits
        return kept >= other.bits and self.min_exponent <= other.min_exponent


class Role(IntEnum):
    """Which adder a node uses."""

    CHAIN = 0  # it has a product among its terms
    JOIN = 1
    BEFORE_C = 2
    ADD_C = 3  # where c comes last
    RESULT = 4


Program = tuple[tuple[Role, Node], ...]


@dataclass(frozen=True)
class Model:
    """The parameters are these fields and those of the order. An empty format is the usual one."""

    order: Order = field(default_factory=Order)
    products: str = "exact"  # or "rounded" as a sum is, or a format
    aligned_bits: int = 0
    aligned_rounding: Rounding = Rounding.TOWARD_ZERO
    aligned_floor: int = 0  # terms are aligned by no lower exponent than this
    exponents: Exponents = Exponents.OPERANDS
    accumulator: str = "f32"  # its range, and its bits unless the next says otherwise
    sum_bits: int = 0
    rounding: Rounding = Rounding.NEAREST_EVEN
    sum_via: str = ""  # "f32" if each sum is first rounded to that, as where floats emulate halves
    join_format: str = ""
    before_c: str = ""
    c_format: str = ""
    result_rounding: Rounding = Rounding.NEAREST_EVEN
    overflow: Overflow = Overflow.BY_ROUNDING
    flushes: frozenset[str] = frozenset()
    zero: Zero = Zero.IEEE
    nan: int = 0  # the one NaN that it gives, if it has one

    @property
    def bits(self) -> int:
        return self.sum_bits or ACCUMULATORS[self.accumulator].fraction_bits + 1

    def with_sum(self, bits: int) -> "Model":
        """With float32's range, or where that is too few bits, float64's."""
        name = "bf16" if bits == 8 else "f32" if bits <= 24 else "f64"
        return replace(self, accumulator=name, sum_bits=0 if bits in (8, 24, 53) else bits)

    def _plain(self, fmt: FloatFormat, flushed: str) -> Adder:
        return Adder.of(fmt)._replace(overflow=self.overflow, flushes=flushed in self.flushes)

    def adders(self, shape: Shape) -> tuple[Adder, ...]:
        """By role."""
        last = self._plain(shape.result, "result")._replace(rounding=self.result_rounding)
        if self.order.order == "exact":
            return (last,) * len(Role)
        chain = self._plain(ACCUMULATORS[self.accumulator], "sums")
        chain = chain._replace(
            bits=self.bits,
            rounding=self.rounding,
            aligned_bits=self.aligned_bits,
            aligned_rounding=self.aligned_rounding,
            aligned_floor=self.aligned_floor,
            via_float=bool(self.sum_via),
        )

        def named(name: str, usual: Adder) -> Adder:
            return self._plain(ACCUMULATORS[name], "joins") if name else usual

        join = named(self.join_format, chain._replace(flushes="joins" in self.flushes))
        return chain, join, named(self.before_c, join), named(self.c_format, join), last

    def product_adder(self, shape: Shape) -> Adder | None:
        if self.products == "rounded":
            return self.adders(shape)[Role.CHAIN]._replace(aligned_bits=0)
        return (
            None if self.products == "exact" else self._plain(ACCUMULATORS[self.products], "sums")
        )

    def program(self, shape: Shape) -> Program:
        return program(self.order, shape.length, bool(self.before_c))

    def parameters(self, shape: Shape) -> dict[str, str]:
        """Every one that bears on its results."""
        order, adders = self.order, self.adders(shape)
        is_named, is_exact = order.order in ("", "pairwise"), order.order == "exact"
        is_joined = bool(order.lanes or order.chunk)
        is_implied = self.sum_bits and self.accumulator == self.with_sum(self.bits).accumulator
        found = {
            "block": 0 if is_exact else order.block,
            "aligned-bits": self.aligned_bits,
            "sum-bits": 0 if is_exact else adders[Role.CHAIN].bits,
            "rounding": "" if is_exact else self.rounding,
            "accumulator": "" if is_implied or is_exact else self.accumulator,
            "sum-via": self.sum_via,
            "products": self.products,
            "order": order.order
            or ("lanes" if order.lanes else "chunks" if is_joined else "chain"),
            "lanes": order.lanes,
            "chunk": order.chunk,
            "join": order.join if is_joined else "",
            "join-format": self.join_format,
            "c": order.c if is_named else "",
            "before-c": self.before_c,
            "c-format": self.c_format,
            "aligned-rounding": self.aligned_rounding * bool(self.aligned_bits),
            "aligned-floor": self.aligned_floor * bool(self.aligned_bits),
            "exponents": self.exponents * bool(self.aligned_bits),
            "result-rounding": self.result_rounding,
            "subnormals": _subnormals(self.flushes),
            "overflow": self.overflow,
            "zero": self.zero,
            "nan": shape.result.hex(self.nan) if self.nan else "varies",
        }
        return {name: str(value) for name, value in found.items() if value}


@lru_cache(512)
def program(order: Order, length: int, rounds_before_c: bool) -> Program:
    """The tree's nodes with their adders, and then the conversion to the result's format."""
    tree = order.tree(length)
    nodes = [(Role.CHAIN if tree.products(node) else Role.JOIN, node) for node in tree.nodes]
    if nodes[-1][1][0] == length and len(nodes[-1][1]) == 2:
        nodes[-1] = Role.ADD_C, nodes[-1][1]
        if rounds_before_c:
            products = nodes.pop()[1][1:]
            nodes += [(Role.BEFORE_C, products), (Role.ADD_C, (length, length + len(nodes) + 1))]
    return (*nodes, (Role.RESULT, (length + len(nodes),)))


def _subnormals(flushes: frozenset[str]) -> str:
    if len(flushes) in (0, len(FLUSHED)):
        return "flush" if flushes else "keep"
    return "-".join(["flush", *(what for what in FLUSHED if what in flushes)])


def _flushes(text: str) -> frozenset[str]:
    first, *rest = text.split("-")
    if text != "keep" and not (first == "flush" and set(rest) <= set(FLUSHED)):
        raise ValueError(f"it must be keep, flush, or flush- and some of {'-'.join(FLUSHED)}")
    return frozenset(() if text == "keep" else rest or FLUSHED)


def _one_of(*words: Any) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        if text not in (known := {str(word): word for word in words}):
            is_number = isinstance(words[0], int)
            expected = (
                f"from {words[0]} to {words[-1]}" if is_number else f"one of {', '.join(known)}"
            )
            raise ValueError(f"it must be {expected}")
        return known[text]

    return read


def _tree_or(*words: str) -> Callable[[str], str]:
    return lambda text: text if text.startswith("(") else _one_of(*words)(text)


_SIZE = _one_of(*range(1, 4097))
_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("block", "lanes", "chunk"), _SIZE),
    **dict.fromkeys(("rounding", "aligned-rounding", "result-rounding"), _one_of(*ROUNDINGS)),
    **dict.fromkeys(("accumulator", "join-format", "before-c", "c-format"), _one_of(*ACCUMULATORS)),
    "aligned-bits": _one_of(*ALIGNED_BITS),
    "aligned-floor": _one_of(*range(-300, 0)),
    "sum-bits": _one_of(*SUM_BITS),
    "sum-via": _one_of("f32"),
    "products": _one_of("exact", "rounded", *ACCUMULATORS),
    "order": _tree_or("chain", "lanes", "chunks", "pairwise", "exact"),
    "join": _tree_or(*JOINS),
    "c": _one_of("first", "in-join", "last"),
    "exponents": _one_of(*Exponents),
    "subnormals": _flushes,
    "overflow": _one_of(*Overflow),
    "zero": _one_of(*Zero),
    "nan": lambda text: 0 if text == "varies" else int(text, 16),
}


@lru_cache(64)
def claimed_model(shape: Shape, claim: Claim) -> Model:
    """Unless the claim has parameters, it is the exact sum, rounded once."""
    if claim.parameters:
        return model_of(parse_parameters(claim.parameters), shape)
    rounding = next((each for each in ROUNDINGS if each == claim.rounding), Rounding.NEAREST_EVEN)
    return Model(Order(order="exact"), result_rounding=rounding)


def model_of(parameters: Mapping[str, str], shape: Shape) -> Model:
    """The reverse of `Model.parameters`."""
    given = {}
    for name, text in parameters.items():
        if name not in _READERS:
            close = get_close_matches(name, _READERS, 1) or list(_READERS)
            raise HalfcheckError(f"no parameter is named {name}. Did you mean {', '.join(close)}?")
        try:
            given[name.replace("-", "_")] = _READERS[name](text)
        except ValueError as error:
            raise HalfcheckError(f"the parameter {name}={text[:40]}: {error}") from None
    try:
        model = _assembled(given, shape)
        model.program(shape)
    except ValueError as error:
        raise HalfcheckError(f"the parameters do not fit: {error}") from None
    return model


def _assembled(given: dict[str, Any], shape: Shape) -> Model:
    order = Order(**{f.name: given.pop(f.name) for f in fields(Order) if f.name in given})
    implied = "lanes" if order.lanes else "chunks" if order.chunk else "chain"
    if order.lanes and order.chunk:
        raise ValueError("lanes and chunk can't go together")
    if order.order not in ("", implied) and (
        implied != "chain" or order.order in ("lanes", "chunks")
    ):
        raise ValueError("order=lanes goes with lanes=N, and order=chunks with chunk=N")
    if order.order == implied:
        order = replace(order, order="")
    bits, flushes = given.pop("sum_bits", 0), given.pop("subnormals", frozenset())
    model = Model(order, flushes=flushes, accumulator=shape.result.name)
    model = replace(model.with_sum(bits) if bits else model, **given)
    model = replace(
        model, sum_bits=bits * (bits != ACCUMULATORS[model.accumulator].fraction_bits + 1)
    )
    chain = model.adders(shape)[Role.CHAIN]
    if chain.via_float and chain.bits >= 24:
        raise ValueError("sum-via is for a sum of fewer bits than f32 has")
    if chain.bits == 53 and (chain.rounding, model.accumulator) != (Rounding.NEAREST_EVEN, "f64"):
        raise ValueError("a sum of 53 bits is f64, rounded to nearest-even")
    if model.nan and not (0 < model.nan <= shape.result.mask and shape.result.is_nan(model.nan)):
        raise ValueError(f"nan={model.nan:#x} is no NaN of {shape.result.name}")
    return model
