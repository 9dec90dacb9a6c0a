"""Calling compiled glue through cffi."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from cffi import FFI
from numpy.typing import NDArray

from halfcheck._build.cache import cache_root, cannot_execute
from halfcheck._build.platforms import is_for_another_machine
from halfcheck._core.arrays import Mask, Results, Words, bits_type
from halfcheck._core.batch import Batch
from halfcheck._core.convention import Convention
from halfcheck._core.function import Function
from halfcheck._core.memory import Memory
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._oracle.environment import Environment
from halfcheck._targets.in_memory import InMemory

_DECLARATIONS = """
void hc_list_{0}(uint64_t count, const void *cases, void *results);
void hc_row_{0}(uint32_t major, uint32_t first, uint32_t count, void *results);
void hc_calls_{0}(char *buffer, const int64_t *table, uint64_t count, int size);
unsigned long long hc_take_reached(void);
const char *hc_site(int site, const char **file, unsigned *line);
extern void *hc_symbol;
"""


@cache
def _loaded(path: str) -> tuple[Any, Environment]:
    """Keeps the library loaded, with the floating-point state that loading it leaves behind."""
    environment = Environment()
    try:
        with environment:
            return FFI().dlopen(path), environment
    except OSError as error:
        reason = str(error).partition(": ")[2].partition(".  Additionally")[0]
        if is_for_another_machine(path, reason):
            reason = "it is built for another kind of machine; a cross-compiler needs --runner"
        if "failed to map segment" in reason and Path(path).is_relative_to(cache_root()):
            raise cannot_execute() from None
        raise HalfcheckError(f"can't load the library: {reason}") from None


@dataclass(frozen=True)
class NativeBinding:
    path: str
    entry: str  # a unit's number, perhaps with a suffix
    state: str = "default"
    library: str | None = None  # a shared library, and the symbol in it that the glue calls
    symbol: str | None = None
    convention: Convention | None = None
    lane_bits: int = 0
    has_only_calls: bool = False  # Its glue makes no cases itself, as that of Rust's slices.

    def open(self, op: Op) -> Function:
        function = _Native(op, self)
        if op.takes_rows or self.has_only_calls:
            assert self.convention
            return InMemory(op, self.convention, function.call_compiled, None, function.watch_state)
        return function


class _Native(Function):
    def __init__(self, op: Op, binding: NativeBinding) -> None:
        super().__init__(op, binding.convention)
        self.width = 1  # The glue pads the calls of array code itself.
        if binding.convention:
            self.batch_size *= 2  # It is so fast that our cost for each call shows.
        _loaded(binding.path)
        self._environment = _loaded(binding.library or binding.path)[1].in_state(binding.state)
        self.watch_state = self._environment.watch
        self._ffi: Any = FFI()
        self._ffi.cdef(_DECLARATIONS.format(binding.entry))
        self._glue: Any = self._ffi.dlopen(binding.path)
        self._binding = binding
        self._symbol = binding.library and self._find(binding.library, str(binding.symbol))

    @cached_property
    def _list(self) -> Any:
        return getattr(self._glue, f"hc_list_{self._binding.entry}")

    def _find(self, library: str, symbol: str) -> Any:
        self._ffi.cdef(f"void {symbol}(void);")
        try:
            return self._ffi.cast("void *", getattr(self._ffi.dlopen(library), symbol))
        except AttributeError:
            name = Path(library).name
            raise HalfcheckError(f'{name} exports no {symbol} (C++ needs extern "C")') from None

    def call(self, inputs: Batch, outputs: Batch | None = None) -> Batch:
        results = np.empty(len(inputs), bits_type(self.op.result))
        operands = self._ffi.from_buffer(np.ascontiguousarray(inputs.words))
        if self._symbol:
            self._glue.hc_symbol = self._symbol
        with self._environment:
            self._list(len(results), operands, self._ffi.from_buffer(results))
        return Batch(self.op.outputs, (results,))

    def evaluate_range(self, leading: Words | None, first: int, count: int) -> Results:
        rows = [0] if leading is None else leading.tolist()
        results = np.empty(len(rows) * count, bits_type(self.op.result))
        memory, row = (
            self._ffi.from_buffer(results),
            getattr(self._glue, f"hc_row_{self._binding.entry}"),
        )
        if self._symbol:
            self._glue.hc_symbol = self._symbol
        with self._environment:
            for i, major in enumerate(rows):
                row(major, first, count, memory + i * count * results.itemsize)
        return results

    def call_each(self, memory: Memory) -> Batch | None:
        if not self.convention:
            return super().call_each(memory)
        self.call_compiled(memory)
        return None

    def call_compiled(self, memory: Memory) -> None:
        run = getattr(self._glue, f"hc_calls_{self._binding.entry}")
        buffer, rows = (
            self._ffi.from_buffer(memory.buffer),
            self._ffi.from_buffer("int64_t[]", memory.table),
        )
        if self._symbol:
            self._glue.hc_symbol = self._symbol
        size = self.op.row_length if self.op.takes_rows else self._binding.lane_bits
        with memory.guarding(), self._environment:
            run(buffer, rows, len(memory.table), size)

    def undefined(self, inputs: Batch) -> list[tuple[str, Mask]]:
        reached = np.zeros(len(inputs), np.uint64)
        operands = np.ascontiguousarray(inputs.words.T)
        pointer = self._ffi.from_buffer("uint64_t[]", operands)
        result, take = self._ffi.new("uint64_t *"), self._glue.hc_take_reached
        take()
        with self._environment:
            for i in range(len(reached)):
                self._list(1, pointer + i * self.op.arity, result)
                reached[i] = take()
        sites: dict[str, NDArray[np.bool_]] = {}
        file, line = self._ffi.new("const char **"), self._ffi.new("unsigned *")
        for site in range(64):
            if (hit := reached >> site & 1 != 0).any():
                what = self._ffi.string(self._glue.hc_site(site, file, line)).decode()
                name = Path(self._ffi.string(file[0]).decode(errors="replace")).name
                where = "the bound expression" if name.startswith("hc-") else f"{name}:{line[0]}"
                sites[f"{where}: {what}"] = sites.get(f"{where}: {what}", False) | hit
        return list(sites.items())
