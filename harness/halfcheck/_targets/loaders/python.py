"""A Python file, module or function."""

import shutil
from dataclasses import replace

from halfcheck._build.cache import file_digest
from halfcheck._core import layouts
from halfcheck._core.convention import Convention
from halfcheck._core.formats import is_narrow
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError, UnavailableError
from halfcheck._targets.backend import AlternativeBinding, Backend, Binding
from halfcheck._targets.config import Implementation
from halfcheck._targets.cuda import compiler as cuda_compiler
from halfcheck._targets.cuda.binding import CudaBinding
from halfcheck._targets.python.calling import is_expression
from halfcheck._targets.python.function import PythonBinding
from halfcheck._targets.python.modules import own_modules
from halfcheck._targets.target import Target, gpu_architecture, portable, record_failures


def fill(target: Target, backend: Backend) -> object:
    impl, bindings = target.impl, {}
    if impl.python and not shutil.which(impl.python):
        raise UnavailableError(f"--python {impl.python}: no such program")
    for name, (op, function) in target.bound.items():
        if impl.python and not isinstance(function, str):
            raise HalfcheckError("`python` needs a file or a module, since a function can't travel")
        sent = portable(function)
        is_factory = function == impl.factory
        bindings[name] = PythonBinding(
            impl.target,
            sent,
            is_factory,
            impl.state,
            impl.tensors,
            impl.python,
            _convention(op, impl),
        )

    numbers, product = {}, ""
    if backend.on_gpu:
        ops = {name: op for name, (op, _) in target.bound.items()}
        built = cuda_compiler.build_judges(impl, ops, gpu_architecture(backend))
        numbers, product = built.compiled.numbers, str(built.product)
        record_failures(target, backend, built.compiled)

    def placed(name: str, binding: PythonBinding) -> Binding:
        if name in numbers:
            return CudaBinding(product, str(numbers[name][0]), binding.convention, function=binding)
        return binding

    for name, binding in bindings.items():
        backend.bindings[name], op = placed(name, binding), target.bound[name][0]
        if isinstance(text := binding.function, str) and is_expression(text, op.operand_names):
            backend.unused[name] = {x for x in op.operand_names if not is_expression(text, [x])}
        if is_narrow(op.source) and not (
            impl.tensors or (impl.array and not op.takes_rows) or target.bundled
        ):
            on_values = placed(name, replace(binding, as_values=True))
            backend.alternatives[name] = [AlternativeBinding(_took_bits(op, impl), on_values)]
            if op.sizes and not backend.on_gpu:  # A kernel often rounds to its operand's type.
                typed = replace(binding, tensors="numpy")
                backend.alternatives[name].append(AlternativeBinding(_took_bits(op, impl), typed))
    return sorted(map(file_digest, own_modules(impl.target)))


def _took_bits(op: Op, impl: Implementation) -> str:
    how = "decode them first" if impl.scalar else "add --tensors torch, jax, cupy or numpy"
    return (
        "the function takes its operands for numbers, but they are the raw bits of "
        f"{op.source.name}; {how}"
    )


def _convention(op: Op, impl: Implementation) -> Convention | None:
    if impl.scalar and not op.takes_rows:
        return None
    own: tuple[str, ...] = () if impl.python else layouts.AT_PAGES
    if impl.array and not op.takes_rows:  # It is launched on pointers, as a kernel is.
        own += layouts.in_place(op, op.outputs[0])
    else:
        own += (
            (layouts.TWO_CALLS,) if impl.tensors == "jax" else (layouts.TWO_CALLS, *layouts.STRIDED)
        )
    if op.takes_rows:
        return Convention(
            1 if op.sizes else None, effort="python", layouts=own, any_length=op.reduces
        )
    return Convention(impl.lanes, impl.array, True, impl.align or 1, effort="python", layouts=own)
