"""Keeping the floating-point state of code under test apart from the oracle's."""

from typing import Any

from halfcheck._errors import UnavailableError
from halfcheck._oracle.library import constant, core, ffi


class Environment:
    """A floating-point state of its own. What code in `with` does to it stays in it."""

    def __init__(self, like: "Environment | None" = None) -> None:
        self._saved: Any = ffi.new("Environment *")
        self._swap = core().swap_environment
        if like:
            self._saved[0] = like._saved[0]
        else:
            core().default_environment(self._saved)

    def __enter__(self) -> None:
        self._swap(self._saved)

    def __exit__(self, *exception: object) -> None:
        self._swap(self._saved)

    def in_state(self, state: str) -> "Environment":
        """A copy with a rounding mode or a flushing mode set."""
        copy = Environment(self)
        with copy:
            entered = core().enter_state(constant("state", state))
        if not entered:
            raise UnavailableError(f"this processor has no {state} mode")
        return copy
