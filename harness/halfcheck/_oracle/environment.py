"""Keeping the floating-point state of code under test apart from the oracle's."""

from collections.abc import Callable
from functools import cache
from typing import Any

from halfcheck._build.libraries import declared, including, load
from halfcheck._core.fp_state import MODES, Start, StateChange
from halfcheck._errors import UnavailableError
from halfcheck._oracle.declarations import SOURCES


@cache
def library() -> tuple[Any, Any]:
    header, source = SOURCES / "environment.h", SOURCES / "environment.c"
    ffi = declared(header.read_text())
    return ffi, load(ffi, including(source), ["-O1"], [header, source, SOURCES / "state.h"])


class Environment:
    """A separate floating-point state. Changes made inside `with` stay in it."""

    def __init__(self, like: "Environment | None" = None) -> None:
        ffi, self._library = library()
        self._first: Environment | None = None
        self._saved: Any = ffi.new("Environment *")
        self._swap = self._library.swap_environment
        if like:
            self._saved[0] = like._saved[0]
        else:
            self._library.default_environment(self._saved)

    def __enter__(self) -> None:
        self._swap(self._saved)

    def __exit__(self, *exception: object) -> None:
        self._swap(self._saved)

    def in_state(self, state: str) -> "Environment":
        """Return a copy with a rounding mode or a flushing mode set."""
        copy, name = Environment(self), f"STATE_{state.replace('-', '_').upper()}"
        with copy:
            entered = self._library.enter_state(getattr(self._library, name))
        if not entered:
            raise UnavailableError(f"this processor has no {state} mode")
        copy._first = Environment(copy)
        return copy

    def _state(self) -> int:
        with self:
            return int(self._library.read_state())

    def watch(self, action: Callable[[], object], start: Start) -> StateChange:
        """This is the `StateWatch` of code that runs in an environment from `in_state`."""
        assert self._first
        if start == "current":
            action()
            return StateChange(self._first._state() & MODES, self._state() & MODES)
        kept = Environment(self)
        try:
            self._saved[0] = self._first._saved[0]
            if start == "unusual":
                with self:
                    self._library.enter_unusual_state()
            before = self._state()
            action()
            return StateChange(before, self._state())
        finally:
            self._saved[0] = kept._saved[0]
