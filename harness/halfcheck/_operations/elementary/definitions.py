"""Each function on balls, and its special values.

A ball is Arb's interval that is sure to hold a number. Special values are IEEE 754's and C's.
"""

from collections.abc import Callable
from functools import cache
from math import inf, nan
from operator import methodcaller
from typing import Any, NamedTuple

Ball = Any
_KEPT = 0.0, -0.0


class Function(NamedTuple):
    of: Callable[[Ball], Ball]
    at_infinities: tuple[float, float] | None  # These are the values at -inf and at +inf.
    # These are the values at +0 and at -0, if the function is 0 or infinite there.
    at_zeros: tuple[float, float] | None = None
    # The value is NaN below this, and -inf at it unless `at_zeros` says otherwise.
    above: float = -inf
    # Far from 0, the value may come closer to a limit than any precision can resolve. Given x, this
    # returns that limit and a number on the side from which it is approached.
    approaches: Callable[[float], tuple[float, float]] | None = None
    is_activation: bool = False  # No standard gives the sign of an activation's zeros.


def _sigmoid(x: Ball) -> Ball:
    return 1 / (1 + (-x).exp())


def _softplus(x: Ball) -> Ball:
    return x + (-x).exp().log1p() if x > 0 else x.exp().log1p()


def _gelu(x: Ball) -> Ball:
    if x < -(2**16):  # Arb's erfc loses the sign here, so Mills' ratio bounds the value.
        return -(-x * x / 2).exp() / (2 * balls().pi()).sqrt() * balls()(1, 2.0**-31)
    return x * (-x / balls()(2).sqrt()).erfc() / 2


def _gelu_tanh(x: Ball) -> Ball:
    inner = (2 / balls().pi()).sqrt() * (x + x**3 * 44715 / 1_000_000)
    return x * _sigmoid(2 * inner)  # The sigmoid equals (1 + tanh(inner)) / 2.


def _one(x: float) -> tuple[float, float]:
    return (1 if x > 0 else -1), 0


def _itself(x: float) -> tuple[float, float]:
    return x, 0


def _logarithm(of: Callable[[Ball], Ball]) -> Function:
    return Function(of, (nan, inf), (-inf, -inf), above=0)


def _activation(
    of: Callable[[Ball], Ball],
    limits: tuple[float, float],
    at_zeros: tuple[float, float] | None,
    approaches: Callable[[float], tuple[float, float]],
) -> Function:
    return Function(of, limits, at_zeros, approaches=approaches, is_activation=True)


_method = methodcaller
FUNCTIONS = {
    "exp": Function(_method("exp"), (0, inf)),
    "exp2": Function(lambda x: 2**x, (0, inf)),
    "exp10": Function(lambda x: 10**x, (0, inf)),
    "expm1": Function(_method("expm1"), (-1, inf), _KEPT, approaches=lambda x: (-1, 0)),
    "log": _logarithm(_method("log")),
    "log2": _logarithm(_method("log_base", 2)),
    "log10": _logarithm(_method("log_base", 10)),
    "log1p": Function(_method("log1p"), (nan, inf), _KEPT, above=-1),
    "sin": Function(_method("sin"), (nan, nan), _KEPT),
    "cos": Function(_method("cos"), (nan, nan)),
    "tan": Function(_method("tan"), (nan, nan), _KEPT),
    "tanh": Function(_method("tanh"), (-1, 1), _KEPT, approaches=_one),
    "erf": Function(_method("erf"), (-1, 1), _KEPT, approaches=_one),
    "rcp": Function(lambda x: 1 / x, (-0.0, 0), (inf, -inf)),
    "rsqrt": Function(_method("rsqrt"), (nan, 0), (inf, -inf), above=0),
    "sigmoid": _activation(_sigmoid, (0, 1), None, lambda x: (1, 0)),
    "silu": _activation(lambda x: x * _sigmoid(x), (-0.0, inf), _KEPT, _itself),
    "softplus": _activation(_softplus, (0, inf), None, lambda x: (x, inf)),
    "gelu": _activation(_gelu, (-0.0, inf), _KEPT, _itself),
    "gelu_tanh": _activation(_gelu_tanh, (-0.0, inf), _KEPT, _itself),
}
# A formula may call these too.
HELPERS = {
    "sqrt": Function(_method("sqrt"), (nan, inf), _KEPT, above=0),
    "abs": Function(abs, (inf, inf)),
    "erfc": Function(_method("erfc"), (2, 0)),
    "sinh": Function(_method("sinh"), (-inf, inf)),
    "cosh": Function(_method("cosh"), (inf, inf)),
    "asinh": Function(_method("asinh"), (-inf, inf)),
    "atan": Function(_method("atan"), None),
}


class NoValueError(Exception):
    """A formula met 0/0, infinity - infinity or the like, so it defines no result."""


def applied(function: Function, x: Ball | float) -> Ball | float:
    """Apply a function to a ball. Only infinities and NaN are floats, and zero has no sign."""
    if isinstance(x, float):
        if not function.at_infinities:
            raise NoValueError
        return x if x != x else as_value(function.at_infinities[x > 0])
    if function.at_zeros and x.is_zero():
        if function.at_zeros[0] != function.at_zeros[1]:
            raise NoValueError
        return as_value(function.at_zeros[0])
    if function.above > -inf and x <= function.above:
        return nan if x < function.above else -inf if x == function.above else balls().nan()
    return function.of(x)


@cache
def balls() -> Any:
    """Return Arb's class. It is slow to import, and not needed once a table is cached."""
    from flint import arb

    return arb


def as_value(number: float) -> Ball | float:
    return balls()(number) if -inf < number < inf else number
