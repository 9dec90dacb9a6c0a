"""The floating-point state of a thread, in the bits that `_oracle/c/state.h` gives it."""

from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

_ROUNDING = 3
_ROUNDINGS = "to nearest", "up", "down", "toward zero"
_SWITCHES = {
    4: "flush-to-zero",
    8: "denormals-are-zero",
    16: "floating-point traps",
    32: "another floating-point mode",
}
_FLAGS = {256: "inexact", 512: "underflow", 1024: "overflow", 2048: "divide", 4096: "invalid"}
MODES = 255


class StateChange(NamedTuple):
    before: int
    after: int

    def modes(self) -> list[str]:
        """Describe each mode that was not left as it was found."""
        changed = self.before ^ self.after
        found = [
            f"{name} {'on' if self.after & bit else 'off'}"
            for bit, name in _SWITCHES.items()
            if changed & bit
        ]
        if changed & _ROUNDING:
            old, new = (_ROUNDINGS[state & _ROUNDING] for state in self)
            found.append(f"the rounding mode changed from {old} to {new}")
        return found

    def cleared_flags(self) -> list[str]:
        return [name for bit, name in _FLAGS.items() if self.before & ~self.after & bit]


# Calls start from the state that loading the code left; or from one with every flag raised and with
# other modes; or from what earlier calls have left, which is then compared with the first.
Start = Literal["loaded", "unusual", "current"]
STARTS: tuple[Start, ...] = get_args(Start)
# It runs some calls, and says what became of the state. None means that it can't start so.
StateWatch = Callable[[Callable[[], object], Start], StateChange | None]
