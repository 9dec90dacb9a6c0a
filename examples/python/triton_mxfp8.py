"""A Triton kernel that quantizes to MXFP8 by the floor rule."""

import torch
import triton
import triton.language as tl


@triton.jit
def kernel(x_at, scales_at, codes_at, blocks, ROWS: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    at, inside = rows[:, None] * 32 + tl.arange(0, 32)[None, :], rows < blocks
    x = tl.load(x_at + at, mask=inside[:, None]).to(tl.float32)
    field = tl.max(x.to(tl.int32, bitcast=True) & 0x7FFFFFFF, axis=1) >> 23
    scales = tl.maximum(field - 8, 0)
    inverse = ((254 - scales) << 23).to(tl.float32, bitcast=True)
    tl.store(scales_at + rows, tl.where(field == 255, 255, scales).to(tl.uint8), mask=inside)
    tl.store(codes_at + at, (x * inverse[:, None]).to(tl.float8e4nv), mask=inside[:, None])


def quantize(x):
    x = x.contiguous()
    scales = torch.empty(len(x), dtype=torch.uint8, device=x.device)
    codes = torch.empty(x.shape, dtype=torch.float8_e4m3fn, device=x.device)
    kernel[(triton.cdiv(len(x), 64),)](x, scales, codes, len(x), ROWS=64)
    return scales, codes
