"""What PyTorch makes of one float64. Called as: BACKEND OPERATION INPUT"""

import struct
import sys

import torch

_, operation, bits = sys.argv[1:]
narrow = {"f64_to_f16": torch.float16, "f64_to_bf16": torch.bfloat16}.get(operation)
if narrow is None:
    sys.exit(2)
(x,) = struct.unpack("<d", int(bits, 16).to_bytes(8, "little"))
print(hex(torch.tensor([x], dtype=torch.float64).to(narrow).view(torch.uint16).item()))
