"""A Python file, module or function."""

import shutil
from dataclasses import replace

from halfcheck._backends.arrays.calls import Shape
from halfcheck._backends.backend import AlternativeBinding, Backend, Recipe
from halfcheck._backends.config import Implementation
from halfcheck._backends.cuda import compiler as cuda_compiler
from halfcheck._backends.cuda.arrays import CudaRecipe
from halfcheck._backends.python.calling import is_expression
from halfcheck._backends.python.function import PythonRecipe
from halfcheck._backends.python.modules import own_modules
from halfcheck._backends.targets.target import Target, gpu_architecture, record_failures
from halfcheck._build.cache import file_digest
from halfcheck._core.formats import is_narrow
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError, UnavailableError


def fill(target: Target, backend: Backend) -> object:
    import cloudpickle

    spec, recipes = target.spec, {}
    if spec.python and not shutil.which(spec.python):
        raise UnavailableError(f"--python {spec.python}: no such program")
    shape = (
        None
        if spec.scalar
        else Shape(spec.lanes, spec.array, True, spec.align or 1, effort="python")
    )
    for name, (_, function) in target.bound.items():
        if spec.python and not isinstance(function, str):
            raise HalfcheckError("`python` needs a file or a module, since a function can't travel")
        sent = function if isinstance(function, str) else cloudpickle.dumps(function)
        is_factory = function == spec.factory
        recipes[name] = PythonRecipe(
            spec.target, sent, is_factory, spec.state, spec.tensors, spec.python, shape
        )

    numbers, product = {}, ""
    if backend.on_gpu:
        ops = {name: op for name, (op, _) in target.bound.items()}
        built = cuda_compiler.build_judges(spec, ops, gpu_architecture(backend))
        numbers, product = built.compiled.numbers, str(built.product)
        record_failures(target, backend, built.compiled)

    def placed(name: str, recipe: PythonRecipe) -> Recipe:
        if name in numbers:
            return CudaRecipe(product, str(numbers[name][0]), shape, function=recipe)
        return recipe

    for name, recipe in recipes.items():
        backend.recipes[name], op = placed(name, recipe), target.bound[name][0]
        if isinstance(text := recipe.function, str) and is_expression(text, op.operand_names):
            backend.unused[name] = {x for x in op.operand_names if not is_expression(text, [x])}
        if is_narrow(op.source) and not (spec.tensors or spec.array or target.bundled):
            on_values = placed(name, replace(recipe, as_values=True))
            backend.alternatives[name] = [AlternativeBinding(_took_bits(op, spec), on_values)]
    return sorted(map(file_digest, own_modules(spec.target)))


def _took_bits(op: Op, spec: Implementation) -> str:
    how = "decode them first" if spec.scalar else "add --tensors torch, jax, cupy or numpy"
    return (
        "the function takes its operands for numbers, but they are the raw bits of "
        f"{op.source.name}; {how}"
    )
