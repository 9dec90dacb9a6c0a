"""The formula of a kernel. It is parsed as Python's are, and never run as Python."""

import ast
import keyword
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import zip_longest

from halfcheck._errors import HalfcheckError
from halfcheck._operations.kernels.intervals import FUNCTIONS
from halfcheck._operations.kernels.rewriting import replaced, tree_of

Axes = tuple[str, ...]  # Each is the name of a size, or ONE.
ONE = "1"
REDUCTIONS = ("sum", "max", "@")
SOFTMAX = "exp(A - max(A)) / sum(exp(A - max(A)))"
_MAX_LENGTH, _MOST_OPERANDS, _MOST_SIZES, _MOST_AXES = 400, 8, 6, 4
_MOST_EXPANDED = 20_000

# These are written out, so that their bounds allow for the steps that code takes to compute them.
_WRITTEN_OUT = {
    "softmax": SOFTMAX,
    "mean": "sum(A) / size(A)",
    "gelu": "A * (1 + erf(A * 0.7071067811865476)) / 2",
    "gelu_tanh": "A * (1 + tanh(0.7978845608028654 * (A + 0.044715 * A**3))) / 2",
    "silu": "A * sigmoid(A)",
    "softplus": "max(A, 0) + log1p(exp(-abs(A)))",
    "tan": "sin(A) / cos(A)",
}
_CONSTANTS = {"pi": math.pi, "e": math.e}
_CALLABLE = (*FUNCTIONS, *_WRITTEN_OUT, "abs", "rcp", "sum", "causal")
_TAKEN = {*_CALLABLE, "min", "max", "pow", "size", "eps", "y"}


@dataclass(frozen=True, eq=False)
class Step:
    """One step of a formula. Equal steps of one formula are the same object."""

    kind: str
    axes: Axes = ()
    arguments: tuple["Step", ...] = ()
    name: str = ""  # This is the operand or the size that it reads.
    number: float = 0.0

    def walk(self) -> Iterator["Step"]:
        """Yield each step once, after those that it needs."""
        yield from self._needed
        yield self

    @cached_property
    def _needed(self) -> list["Step"]:
        return list(dict.fromkeys(step for each in self.arguments for step in each.walk()))

    @cached_property
    def operands(self) -> set[str]:
        return {step.name for step in self.walk() if step.kind == "operand"}

    @cached_property
    def reductions(self) -> list["Step"]:
        return [step for step in self.walk() if step.kind in REDUCTIONS]

    @property
    def reduced_axis(self) -> str:
        return self.arguments[0].axes[-1]


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    operands: Mapping[str, Axes]
    formula: str

    @cached_property
    def sizes(self) -> list[str]:
        names = (name for axes in self.operands.values() for name in axes if name != ONE)
        return list(dict.fromkeys(names))

    @cached_property
    def root(self) -> Step:
        return steps_of(self, self.formula)

    @property
    def definition(self) -> str:
        operands = (f"{name}[{','.join(axes)}]" for name, axes in self.operands.items())
        return f"{self.name}({', '.join(operands)})={self.formula}"

    @property
    def result_axes(self) -> Axes:
        return tuple(name for name in self.root.axes if name != ONE) or (ONE,)

    @cached_property
    def contracted(self) -> list[str]:
        """List the axis over which each matrix product adds."""
        return [step.reduced_axis for step in self.root.reductions if step.kind == "@"]

    def values(self, sizes: Mapping[str, int]) -> int:
        """Count the values in the largest array that the formula has."""
        return max(math.prod(sizes.get(x, 1) for x in step.axes) for step in self.root.walk())

    def has(self, kind: str) -> bool:
        return any(step.kind == kind for step in self.root.walk())


@cache
def signature_of(definition: str) -> tuple[str, list[tuple[str, Axes]]]:
    """Return the kernel's name, and each operand's name and axes. No name means a mistake."""
    head, word = "".join(definition.partition("=")[0].split()), "[a-z][a-z0-9_]*"
    operand = rf"({word})\[((?:{word}|1)(?:,(?:{word}|1))*)\]"
    found = re.fullmatch(rf"({word})\({operand}(,{operand})*\)", head)
    declared = [(name, tuple(axes.split(","))) for name, axes in re.findall(operand, head)]
    return found[1] if found else "", declared


@cache
def parse(definition: str) -> Kernel:
    """Parse NAME(x[m,n], w[n])=EXPR."""
    if len(definition) > _MAX_LENGTH:
        raise HalfcheckError(f"--kernel: a formula may have {_MAX_LENGTH} characters")
    formula = definition.partition("=")[2]
    name, declared = signature_of(definition)
    if not (name and formula.strip()):
        raise HalfcheckError(
            f"--kernel {definition!r} is not NAME(OPERAND[SIZES], ...)=EXPR in lower case, such as "
            "'swiglu(x[m,n], g[m,n])=silu(g)*x'"
        )
    kernel = Kernel(name, dict(declared), " ".join(formula.split()))
    try:
        _check_names(kernel, [name for name, _ in declared])
        _check_formula(kernel)
    except SyntaxError as error:
        why = f"{kernel.formula!r} is no formula: {error.msg}"
        raise HalfcheckError(f"--kernel {kernel.name}: {why}") from None
    except (ValueError, RecursionError, OverflowError) as error:
        raise HalfcheckError(f"--kernel {kernel.name}: {error}") from None
    return kernel


def _check_names(kernel: Kernel, operands: list[str]) -> None:
    names, most_axes = [*operands, *kernel.sizes], max(map(len, kernel.operands.values()))
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"{name} names two things")
        if name in _TAKEN or keyword.iskeyword(name):
            raise ValueError(f"{name} has a meaning already, so choose another name")
    if len(operands) > _MOST_OPERANDS or len(kernel.sizes) > _MOST_SIZES or most_axes > _MOST_AXES:
        raise ValueError(
            f"the limits are {_MOST_OPERANDS} operands, {_MOST_SIZES} sizes, and {_MOST_AXES} "
            "axes of one operand"
        )
    if not kernel.sizes:
        raise ValueError("it has no size; name one, as in x[n]")


def _check_formula(kernel: Kernel) -> None:
    if odd := re.search(r"[^\w\s.,()+*/<>=@-]|_\d|//", kernel.formula, re.ASCII):
        hint = "; write a power as x**2" if odd[0] == "^" else ""
        raise ValueError(f"{odd[0]!r} has no meaning in a formula{hint}")
    if unused := [name for name in kernel.operands if name not in kernel.root.operands]:
        raise ValueError(f"the formula does not use {unused[0]}")


@cache
def steps_of(kernel: Kernel, formula: str) -> Step:
    """Turn a formula in the kernel's operands into its last step."""
    for name, steps in _WRITTEN_OUT.items():
        if f"{name}(" in formula.replace(" ", ""):
            formula = _written_out(formula, name, steps)
    return _Reader(kernel).read(tree_of(formula))


def _written_out(formula: str, name: str, steps: str) -> str:
    """Each level of nesting multiplies the text, so that is looked at first."""
    if len(formula) * steps.count("A") ** _depth(tree_of(formula), name) > _MOST_EXPANDED:
        raise ValueError(f"it nests {name} too deeply")
    return replaced(formula, f"{name}(A)", steps)


def _depth(node: ast.AST, name: str) -> int:
    within = max((_depth(each, name) for each in ast.iter_child_nodes(node)), default=0)
    is_call = isinstance(node, ast.Call) and getattr(node.func, "id", "") == name
    return within + 1 if is_call else within


def _spelled(axes: Axes) -> str:
    return f"[{','.join(axes)}]"


def _broadcast(first: Axes, second: Axes) -> Axes:
    pairs = list(zip_longest(reversed(first), reversed(second), fillvalue=ONE))
    if any(a != b and ONE not in (a, b) for a, b in pairs):
        raise ValueError(
            f"the shapes {_spelled(first)} and {_spelled(second)} don't fit. As in NumPy they are "
            "aligned at the right, so declare a value for each row as s[m,1]"
        )
    return tuple(b if a == ONE else a for a, b in reversed(pairs))


def _factors(step: Step) -> list[Step]:
    return [x for each in step.arguments for x in _factors(each)] if step.kind == "*" else [step]


class _Reader:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._made: dict[tuple[object, ...], Step] = {}

    def _step(
        self,
        kind: str,
        *arguments: Step,
        axes: Axes | None = None,
        name: str = "",
        number: float = 0,
    ) -> Step:
        if axes is None:
            axes = reduce(_broadcast, [(), *(each.axes for each in arguments)])
        step = Step(kind, axes, arguments, name, number)
        return self._made.setdefault((kind, arguments, name, number), step)

    def read(self, node: ast.expr) -> Step:
        read, step = self.read, self._step
        match node:
            case ast.Name(id=name) if name in self._kernel.operands:
                return step("operand", axes=self._kernel.operands[name], name=name)
            case ast.Name(id=name) if name in self._kernel.sizes:
                return step("size", name=name)
            case ast.Name(id="eps"):
                return step("eps")
            case ast.Name(id=name) if name in _CONSTANTS:
                return step("number", number=_CONSTANTS[name])
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                return step("number", number=float(value))
            case ast.UnaryOp(op=ast.UAdd()):
                return read(node.operand)
            case ast.UnaryOp(op=ast.USub()):
                return self._negated(read(node.operand))
            case ast.BinOp(op=ast.Add()):
                return step("+", read(node.left), read(node.right))
            case ast.BinOp(op=ast.Sub()):
                return step("+", read(node.left), self._negated(read(node.right)))
            case ast.BinOp(op=ast.Mult()):
                return self._product(read(node.left), read(node.right))
            case ast.BinOp(op=ast.Div()):
                return self._product(read(node.left), step("rcp", read(node.right)))
            case ast.BinOp(op=ast.Pow()):
                return self._power(read(node.left), read(node.right))
            case ast.BinOp(op=ast.MatMult()):
                return self._matrix_product(read(node.left), read(node.right))
            case ast.Attribute(attr="T"):
                inner = self._with_axes(read(node.value), 2, ".T")
                return step("T", inner, axes=(*inner.axes[:-2], *inner.axes[:-3:-1]))
            case ast.IfExp(test=ast.Compare(left=left, ops=[test], comparators=[right])) if (
                isinstance(test, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
            ):
                sides = (left, right) if isinstance(test, ast.Lt | ast.LtE) else (right, left)
                kind = "if <" if isinstance(test, ast.Lt | ast.Gt) else "if <="
                return step(kind, *map(read, (*sides, node.body, node.orelse)))
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                if call := self._call(name, list(map(read, node.args))):
                    return call
        raise ValueError(
            f"can't read {ast.unparse(node)!r}. A formula has its operands and sizes, numbers, "
            "eps, pi, e, + - * / ** @ .T, `A if x > 0 else B` with one comparison, min, max and "
            f"pow; and of one argument: max, {', '.join(_CALLABLE)}"
        )

    def _call(self, name: str, arguments: list[Step]) -> Step | None:
        match name, arguments:
            case "sum" | "max", [inner]:
                axes = self._with_axes(inner, 1, name).axes
                return self._step(name, inner, axes=(*axes[:-1], ONE))
            case "size", [inner]:
                return self._step("size", name=self._with_axes(inner, 1, name).axes[-1])
            case "causal", [inner]:
                return self._step(name, self._with_axes(inner, 2, name))
            case "min" | "max", [_, _, *_]:
                return reduce(lambda a, b: self._step(f"{name}imum", a, b), arguments)
            case "pow", [base, exponent]:
                return self._power(base, exponent)
            case _, [inner] if name in _CALLABLE:
                return self._step(name, inner)
        return None

    def _with_axes(self, step: Step, count: int, what: str) -> Step:
        if len(step.axes) < count:
            kind = "an array" if count == 1 else "a matrix, such as w[n,1],"
            raise ValueError(f"{what} needs {kind} and gets {_spelled(step.axes)}")
        return step

    def _negated(self, step: Step) -> Step:
        if step.kind == "number":
            return self._step("number", number=-step.number)
        return self._step("neg", step)

    def _power(self, base: Step, exponent: Step) -> Step:
        if exponent.kind != "number":
            return self._step("exp", self._step("*", exponent, self._step("log", base)))
        if exponent.number < 0:
            return self._step("rcp", self._power(base, self._negated(exponent)))
        return self._step("power", base, number=exponent.number)

    def _product(self, left: Step, right: Step) -> Step:
        """A norm may round to the operands' format before it multiplies by its weight."""
        if left is right:
            return self._step("power", left, number=2)
        factors = [*_factors(left), *_factors(right)]
        normalized = {name for each in factors if each.reductions for name in each.operands}
        weights = [x for x in factors if x.operands and x.operands.isdisjoint(normalized)]
        if not (normalized and weights) or any(each.kind == "narrow" for each in factors):
            return self._step("*", left, right)

        def product(steps: list[Step]) -> Step:
            return reduce(lambda a, b: self._step("*", a, b), steps)

        norm = product([each for each in factors if each not in weights])
        return product([self._step("narrow", norm), *weights])

    def _matrix_product(self, left: Step, right: Step) -> Step:
        """Matrix units take narrow operands, so computed ones may be rounded first."""
        *batch, rows, inner = self._with_axes(left, 2, "@").axes
        *other_batch, other_inner, columns = self._with_axes(right, 2, "@").axes
        if inner != other_inner:
            raise ValueError(f"{_spelled(left.axes)} @ {_spelled(right.axes)} has no common size")
        sides = (
            each
            if {x.kind for x in each.walk()} <= {"operand", "T"}
            else self._step("narrow", each)
            for each in (left, right)
        )
        axes = (*_broadcast(tuple(batch), tuple(other_batch)), rows, columns)
        return self._step("@", *sides, axes=axes)
