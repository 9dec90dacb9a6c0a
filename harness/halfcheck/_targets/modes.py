"""--rounding dynamic: the same code under each rounding mode, as if each were a spelling."""

from dataclasses import replace

from halfcheck._core.claims import FixedRounding
from halfcheck._core.formats import BOOL
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._targets.backend import Backend, Binding, Mode
from halfcheck._targets.executable import ExecutableBinding
from halfcheck._targets.flags import OfFlags
from halfcheck._targets.languages.verilog import Simulation
from halfcheck._targets.native import NativeBinding
from halfcheck._targets.python.function import PythonBinding

_MODES: tuple[FixedRounding, ...] = "nearest-even", "up", "down", "toward-zero"  # as in serve.h


def _in_mode(recipe: Binding, mode: FixedRounding, is_our_glue: bool) -> Binding:
    if isinstance(recipe, OfFlags):
        return OfFlags(_in_mode(recipe.inner, mode, is_our_glue))
    is_here = not getattr(recipe, "python", None)
    if isinstance(recipe, NativeBinding | PythonBinding | Simulation) and is_here:
        return recipe if mode == _MODES[0] else replace(recipe, state=mode)
    if isinstance(recipe, ExecutableBinding) and is_our_glue:
        *words, entry = recipe.command
        return replace(recipe, command=(*words, f"{entry}@{_MODES.index(mode)}"))
    raise HalfcheckError(
        "--rounding dynamic needs a mode that can be set: it is for single values or arrays in C, "
        "C++, Rust or Python on the CPU, and for Verilog"
    )


def try_each(backend: Backend, op: Op, is_our_glue: bool) -> None:
    if op.legs or op.result == BOOL or not op.family.has_rounding_modes:
        return
    spellings = backend.spellings.get(op.name) or {"": backend.recipes[op.name]}
    backend.spellings[op.name] = {}
    for spelling, recipe in spellings.items():
        for mode in _MODES:
            name = ", ".join(filter(None, [spelling, f"rounding {mode}"]))
            own = backend.spellings[op.name][name] = _in_mode(recipe, mode, is_our_glue)
            backend.modes[name] = Mode(spelling, mode)
            if flags := backend.flag_recipes.get(recipe):
                backend.flag_recipes[own] = _in_mode(flags, mode, is_our_glue)
