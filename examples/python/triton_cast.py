"""A Triton kernel, and the function that launches it. It needs torch, Triton and a GPU."""

import torch
import triton
import triton.language as tl


@triton.jit
def _cast(source, result, count, block: tl.constexpr):
    at = tl.program_id(0) * block + tl.arange(0, block)
    values = tl.load(source + at, mask=at < count)
    tl.store(result + at, values.to(tl.float8e4nv), mask=at < count)


def to_fp8(tensor):
    tensor = tensor.contiguous()
    result = torch.empty_like(tensor, dtype=torch.float8_e4m3fn)
    _cast[(triton.cdiv(tensor.numel(), 1024),)](tensor, result, tensor.numel(), block=1024)
    return result
