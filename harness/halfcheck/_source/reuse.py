"""Reusing what was read for as long as one scan lasts. A later one must see any change."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
_scopes: list[dict[Any, Any]] = []


@contextmanager
def reusing() -> Iterator[None]:
    _scopes.append({})
    try:
        yield
    finally:
        _scopes.pop()


def reused(function: Callable[P, T]) -> Callable[P, T]:
    @wraps(function)
    def wrapper(*arguments: P.args, **keywords: P.kwargs) -> T:
        kept, key = _scopes[-1] if _scopes else {}, (function, arguments, *keywords.items())
        if key not in kept:
            kept[key] = function(*arguments, **keywords)
        result: T = kept[key]
        return result

    return wrapper
