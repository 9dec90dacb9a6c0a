"""Making a failing case or call simpler, so that a person can read it."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")
_MOST_ROUNDS = 48


def shrink(
    failing: T,
    ways: Iterable[Callable[[T], Sequence[T]]],
    first_failing: Callable[[Sequence[T]], T | None],
) -> T:
    """Apply each way in turn, for as long as one of the candidates that it lists still fails.

    `first_failing` gets all of a round's candidates, so that it can run them in one call.
    """
    for simpler in ways:
        for _ in range(_MOST_ROUNDS):
            candidates = simpler(failing)
            found = first_failing(candidates) if candidates else None
            if found is None:
                break
            failing = found
    return failing
