"""Claims of several behaviours. Each rounding mode, or each length, is judged as a spelling."""

from dataclasses import replace

from halfcheck._core.claims import Claim, FixedRounding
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


def _in_mode(binding: Binding, mode: FixedRounding) -> Binding:
    if isinstance(binding, OfFlags):
        return OfFlags(_in_mode(binding.inner, mode))
    is_here = not getattr(binding, "python", None)
    if isinstance(binding, NativeBinding | PythonBinding | Simulation) and is_here:
        return binding if mode == _MODES[0] else replace(binding, state=mode)
    if isinstance(binding, ExecutableBinding) and binding.is_our_glue:
        *words, entry = binding.command
        return replace(binding, command=(*words, f"{entry}@{_MODES.index(mode)}"))
    raise HalfcheckError(
        "--rounding dynamic needs a mode that can be set: it is for single values or arrays in C, "
        "C++, Rust or Python on the CPU, and for Verilog"
    )


def try_each_rounding(backend: Backend, op: Op) -> None:
    if op.legs or op.result == BOOL or not op.spec_class.has_rounding_modes:
        return
    spellings = backend.spellings.get(op.name) or {"": backend.bindings[op.name]}
    backend.spellings[op.name] = {}
    for spelling, binding in spellings.items():
        for mode in _MODES:
            name = ", ".join(filter(None, [spelling, f"rounding {mode}"]))
            own = backend.spellings[op.name][name] = _in_mode(binding, mode)
            backend.modes[name] = Mode(spelling, Claim(rounding=mode))
            if flags := backend.flag_bindings.get(binding):
                backend.flag_bindings[own] = _in_mode(flags, mode)


def try_each_length(backend: Backend, op: Op, lengths: tuple[int, ...]) -> None:
    binding = backend.bindings[op.name]
    if not (binding.convention and binding.convention.any_length):
        backend.errors[op.name] = "it takes no length at run time, so give just one --length"
        return
    backend.spellings[op.name] = {f"length {length}": binding for length in lengths}
    backend.modes |= {f"length {length}": Mode("", Claim(length=length)) for length in lengths}
