"""The formulas of --function. They are parsed as Python's are, and never run as Python."""

import ast
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache, reduce
from math import isnan, nan
from typing import Any

import numpy as np

from halfcheck._errors import HalfcheckError
from halfcheck._operations.elementary.definitions import (
    FUNCTIONS,
    HELPERS,
    Ball,
    NoValueError,
    applied,
    as_value,
    balls,
)

MAX_LENGTH = 400
Term = Callable[[Ball | float], Ball | float]

_CALLABLE = FUNCTIONS | HELPERS
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
# Each comparison is paired with its opposite.
_TESTS: dict[type, tuple[Callable[[Any, Any], Any], ...]] = {
    ast.Lt: (operator.lt, operator.ge),
    ast.LtE: (operator.le, operator.gt),
    ast.Gt: (operator.gt, operator.le),
    ast.GtE: (operator.ge, operator.lt),
}


@cache
def parse(definition: str) -> tuple[str, str, Term]:
    """Parse NAME=EXPR into the name, the definition on one line, and the function."""
    name, equals, text = (" ".join(part.split()) for part in definition.partition("="))
    if len(definition) > MAX_LENGTH:
        raise HalfcheckError(f"--function: a formula may have {MAX_LENGTH} characters")
    if not (equals and text and re.fullmatch("[a-z][a-z0-9_]*", name)):
        raise HalfcheckError(
            f"--function {definition!r} is not NAME=EXPR with a NAME in lower case, such as "
            "'mish=x*tanh(log1p(exp(x)))'"
        )
    try:
        if odd := re.search(r"[^\w\s.,()+*/<>=-]|_\d|//", text, re.ASCII):
            hint = "; write a power as x**2" if odd[0] == "^" else ""
            raise ValueError(f"{odd[0]!r} has no meaning in a formula{hint}")
        term = _term(ast.parse(text, mode="eval").body, text)
    except SyntaxError as error:
        raise HalfcheckError(f"--function {name}: {text!r} is no formula: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise HalfcheckError(f"--function {name}: {error}") from None
    return name, f"{name}={text}", term


def _term(node: ast.expr, text: str) -> Term:
    def terms(*nodes: ast.expr) -> list[Term]:
        return [_term(each, text) for each in nodes]

    spelled = ast.get_source_segment(text, node) or ""
    match node:
        case ast.Name(id="x"):
            return lambda x: x
        case ast.Name(id="pi"):
            return lambda x: balls().pi()
        case ast.Name(id="e"):
            return lambda x: applied(FUNCTIONS["exp"], as_value(1))
        case ast.Constant() if re.fullmatch(r"[\d.]+([eE][-+]?\d{1,2})?", spelled):
            top, bottom = Decimal(spelled).as_integer_ratio()  # A float would round the number.
            return lambda x: as_value(1) * top / bottom
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            (inner,) = terms(node.operand)
            return inner if isinstance(node.op, ast.UAdd) else lambda x: -inner(x)
        case ast.BinOp() if type(node.op) in _ARITHMETIC:
            return _binary(_ARITHMETIC[type(node.op)], *terms(node.left, node.right))
        case ast.Call(func=ast.Name(id="pow"), args=[base, power], keywords=[]):
            return _binary(operator.pow, *terms(base, power))
        case ast.Call(func=ast.Name(id="min" | "max" as name), args=[_, _, *_], keywords=[]):
            several = terms(*node.args)
            return lambda x: reduce(lambda a, b: _extreme(name, a, b), (t(x) for t in several))
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _CALLABLE:
            (inner,) = terms(argument)
            return lambda x: applied(_CALLABLE[name], inner(x))
        case ast.IfExp(test=ast.Compare(left=left, ops=[test], comparators=[right])) if (
            type(test) in _TESTS
        ):
            return _choice(_TESTS[type(test)], *terms(left, right, node.body, node.orelse))
    raise ValueError(
        f"can't read {spelled!r}. A formula has x, decimal numbers, pi, e, + - * / **, "
        f"`A if x > 0 else B` with one comparison, min, max and pow; "
        f"and of one argument: {', '.join(_CALLABLE)}"
    )


def _binary(operation: Callable[[Any, Any], Any], left: Term, right: Term) -> Term:
    def term(x: Ball | float) -> Ball | float:
        a, b = left(x), right(x)
        if isinstance(a, float) or isinstance(b, float):
            return _beside_infinity(operation, a, b)
        if operation is operator.truediv and b.is_zero():
            raise NoValueError
        if operation is operator.pow and a.is_zero() and not b > 0:
            raise NoValueError
        if operation is operator.pow and a < 0 and not b.contains_integer():
            return nan
        return operation(a, b)

    return term


@np.errstate(all="ignore")
def _beside_infinity(operation: Callable[[Any, Any], Any], *both: Ball | float) -> Ball | float:
    if any(isinstance(each, float) and isnan(each) for each in both):
        return nan
    a, b = (np.float64(float(each)) for each in both)
    found = float(operation(a, b))
    is_sum = operation in (operator.add, operator.sub)
    is_signed = all(isinstance(each, float) or each > 0 or each < 0 for each in both)
    if isnan(found) or found == 1 or not (is_sum or is_signed or found == 0):
        raise NoValueError
    return as_value(found)


def _extreme(name: str, a: Ball | float, b: Ball | float) -> Ball | float:
    if not (isinstance(a, float) or isinstance(b, float)):
        return getattr(a, name)(b)
    if any(isinstance(each, float) and isnan(each) for each in (a, b)):
        return nan
    return a if (a < b) == (name == "min") else b


def _choice(tests: tuple[Callable[[Any, Any], Any], ...], *terms: Term) -> Term:
    left, right, chosen, otherwise = terms

    def term(x: Ball | float) -> Ball | float:
        a, b = left(x), right(x)
        if any(isinstance(each, float) and isnan(each) for each in (a, b)):
            return nan
        if tests[0](a, b):
            return chosen(x)
        # A NaN ball means that this precision can't decide the test.
        return otherwise(x) if tests[1](a, b) else balls().nan()

    return term
