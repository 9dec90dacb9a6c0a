"""How code that takes several cases at once is called."""

from dataclasses import dataclass
from typing import Literal

from halfcheck._core.ops import Op, Operands

MAX_LANES = 2048


@dataclass(frozen=True)
class Convention:
    lanes: int | None = None  # Each call has exactly so many cases. None allows any number.
    writes: bool = False  # The code is handed the memory for its results.
    addressed: bool = False  # It sees where its operands lie.
    align: int = 1  # Its arrays are promised to start at a multiple of so many bytes.
    holds: bool = False  # All the cases of a call share the held operand.
    effort: Literal["native", "python", "process"] = "native"  # This is what one call costs.
    gives_other_outputs: bool = False  # It writes the operation's `other_outputs`.
    layouts: tuple[str, ...] = ()  # It can be called in these, beside the plain one.
    most: int | None = None  # Its parameter for the count, or the length, holds no more than this.
    by_row: bool = False  # It is called for each row by itself, so it needs no padding.
    any_length: bool = False  # The length of its rows can change from call to call.

    def width(self, op: Op) -> int:
        """Sweeps pad each call to a multiple of this many cases, so that they judge no tail."""
        most = self.most_cases
        return self.lanes or min(op.multiple, 1 << most.bit_length() - 1 if most else op.multiple)

    @property
    def most_cases(self) -> int | None:
        return None if self.by_row else self.most

    @property
    def is_simulated(self) -> bool:
        """Whether an array is a run of clock cycles, each of which is slow."""
        return self.effort == "process" and not self.writes

    def relies_on_padding(self, op: Op) -> bool:
        return op.is_always_padded and not self.by_row

    def outputs(self, op: Op) -> Operands:
        return op.other_outputs if self.gives_other_outputs else op.outputs
