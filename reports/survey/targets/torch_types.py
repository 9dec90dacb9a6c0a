"""Casts and elementwise functions of PyTorch's narrow floats, on the CPU."""

import torch

torch.set_num_threads(1)

TYPES = {
    "f64": torch.float64,
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "e5m2": torch.float8_e5m2,
    "e4m3fn": torch.float8_e4m3fn,
    "e5m2fnuz": torch.float8_e5m2fnuz,
    "e4m3fnuz": torch.float8_e4m3fnuz,
}
BITS = {1: torch.uint8, 2: torch.uint16, 4: torch.uint32}


def implement(operation):
    source, *_, last = operation.split("_")

    def compute(*operands):
        tensors = [torch.from_numpy(x).view(TYPES[source]) for x in operands]
        result = tensors[0].to(TYPES[last]) if last in TYPES else getattr(torch, last)(*tensors)
        return result.view(BITS[result.itemsize]).numpy()

    return compute
