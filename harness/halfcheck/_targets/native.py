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
from halfcheck._core.arrays import Cases, Results, Words, bits_type
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._oracle.environment import Environment
from halfcheck._targets.arrays.calls import Convention, Numbers
from halfcheck._targets.backend import Evaluator

_DECLARATIONS = """
void hc_list_{0}(uint64_t count, const void *cases, void *results);
void hc_row_{0}(uint32_t major, uint32_t first, uint32_t count, void *results);
void hc_calls_{0}(char *buffer, const int64_t *table, uint64_t count, int lane_bits);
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
    shape: Convention | None = None
    lane_bits: int = 0

    def open(self, op: Op) -> Evaluator:
        return _Native(op, self)


class _Native(Evaluator):
    def __init__(self, op: Op, recipe: NativeBinding) -> None:
        super().__init__(op, recipe.shape)
        self.block *= 2 if recipe.shape else 1  # it is so fast that our cost for each call shows
        _loaded(recipe.path)
        self._environment = _loaded(recipe.library or recipe.path)[1].in_state(recipe.state)
        self._ffi: Any = FFI()
        self._ffi.cdef(_DECLARATIONS.format(recipe.entry))
        self._glue: Any = self._ffi.dlopen(recipe.path)
        self._recipe = recipe
        self._symbol = recipe.library and self._find(recipe.library, str(recipe.symbol))

    @cached_property
    def _list(self) -> Any:
        return getattr(self._glue, f"hc_list_{self._recipe.entry}")

    def _find(self, library: str, symbol: str) -> Any:
        self._ffi.cdef(f"void {symbol}(void);")
        try:
            return self._ffi.cast("void *", getattr(self._ffi.dlopen(library), symbol))
        except AttributeError:
            name = Path(library).name
            raise HalfcheckError(f'{name} exports no {symbol} (C++ needs extern "C")') from None

    def evaluate(self, cases: NDArray[Any]) -> Results:
        results = np.empty(cases.shape[1], bits_type(self.op.result))
        operands = self._ffi.from_buffer(np.ascontiguousarray(cases, np.uint64))
        if self._symbol:
            self._glue.hc_symbol = self._symbol
        with self._environment:
            self._list(len(results), operands, self._ffi.from_buffer(results))
        return results

    def evaluate_rows(self, majors: Words | None, first: int, count: int) -> Results:
        rows = [0] if majors is None else majors.tolist()
        results = np.empty(len(rows) * count, bits_type(self.op.result))
        memory, row = (
            self._ffi.from_buffer(results),
            getattr(self._glue, f"hc_row_{self._recipe.entry}"),
        )
        if self._symbol:
            self._glue.hc_symbol = self._symbol
        with self._environment:
            for i, major in enumerate(rows):
                row(major, first, count, memory + i * count * results.itemsize)
        return results

    def run_in(self, buffer: NDArray[Any], table: Numbers) -> None:
        if not self.shape:
            return super().run_in(buffer, table)
        run = getattr(self._glue, f"hc_calls_{self._recipe.entry}")
        memory, rows = self._ffi.from_buffer(buffer), self._ffi.from_buffer("int64_t[]", table)
        if self._symbol:
            self._glue.hc_symbol = self._symbol
        with self._environment:
            run(memory, rows, len(table), self._recipe.lane_bits)

    def undefined(self, cases: Cases) -> list[tuple[str, NDArray[np.bool_]]]:
        reached = np.zeros(cases.shape[1], np.uint64)
        operands = np.ascontiguousarray(cases.T)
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
