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

    def width(self, op: Op) -> int:
        """Sweeps pad each call to a multiple of this many cases, so that they judge no tail."""
        return self.lanes or op.multiple

    def outputs(self, op: Op) -> Operands:
        return op.other_outputs if self.gives_other_outputs else op.outputs
