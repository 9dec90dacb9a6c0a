"""Calling wide code once."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from halfcheck._core.arrays import Mask, bits_type
from halfcheck._core.ops import Op
from halfcheck._targets.cuda.runtime import Kernels
from halfcheck._targets.wide.layout import Written

WHOLE = 128  # calls are padded to a multiple of this many rows, so that they have no tail


class Runner(ABC):
    def __init__(self, op: Op, device: Kernels | None = None) -> None:
        assert op.wide
        self.op, self.wide, self.device = op, op.wide, device
        self.xp: Any = device.xp if device else np

    def operands(self, count: int) -> list[Any]:
        """Room for the inputs of so many rows. They must be filled anew for each call."""
        ports = self.wide.inputs
        return [self.xp.empty((count, port.lanes), bits_type(port.format)) for port in ports]

    @abstractmethod
    def run(self, operands: list[Any]) -> Written:
        """The outputs last until the next call."""

    def stray_writes(self, inputs: list[Any]) -> tuple[Mask, tuple[int, int]]:
        """The lanes with an output that was not written; the bytes written before, and after."""
        return np.zeros(inputs[-1].shape, np.bool_), (0, 0)

    def filled(self, inputs: list[Any], count: int) -> list[Any]:
        """Operands that hold these inputs, and then their last row again."""
        operands = self.operands(count)
        for operand, rows in zip(operands, inputs, strict=True):
            operand[: len(rows)] = self.xp.asarray(rows.astype(operand.dtype, copy=False))
            operand[len(rows) :] = operand[len(rows) - 1]
        return operands

    def on_host(self, array: Any) -> Any:
        return array.get() if self.device else array
