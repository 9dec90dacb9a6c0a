import torch
from torchao.prototype.mx_formats.mx_tensor import ScaleCalculationMode, to_mx

for mode, amax in (("floor", 2.0**-120), ("rceil", 2.0**-120), ("rceil", 7168.0005)):
    scale, codes = to_mx(
        torch.full((1, 32), amax), torch.float8_e4m3fn, 32, ScaleCalculationMode(mode)
    )
    exponent = scale.view(torch.uint8).item() - 127
    got, expected = codes[0, 0].item(), amax / 2.0**exponent
    print(f"{mode}: {amax:.8g} -> {got:g} * 2^{exponent}, for {expected:.8g}")
