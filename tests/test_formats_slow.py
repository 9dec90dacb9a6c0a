"""The reference against ml_dtypes on all 2^32 float32 inputs."""

import ml_dtypes
import numpy as np
import pytest

from halfcheck._core.encoding import Encoding
from halfcheck._operations.arithmetic.ranges import ranges
from halfcheck._operations.catalog import find

DTYPES = {
    "bf16": ml_dtypes.bfloat16,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fn": ml_dtypes.float8_e4m3fn,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
}
BLOCK = 1 << 17  # stays in the cache


@pytest.mark.slow
@pytest.mark.parametrize("name", DTYPES)
@np.errstate(all="ignore")
def test_every_float32_converts_as_in_ml_dtypes(name: str) -> None:
    op = find(f"f32_to_{name}")
    fmt, counting = op.result, np.arange(BLOCK, dtype=np.uint32)
    inputs, results = np.empty(BLOCK, np.uint32), np.empty(BLOCK, DTYPES[name])
    compared = 0
    for first, last, bits, specified in ranges(op, Encoding()):
        for start in range(first, last + 1, BLOCK) if specified else ():
            count = min(BLOCK, last + 1 - start)
            np.add(counting[:count], np.uint32(start), out=inputs[:count])
            np.copyto(results[:count], inputs[:count].view(np.float32), casting="unsafe")
            codes = results[:count].view(f"u{fmt.size}")
            if not (codes == bits).all():
                # Only the payload of a NaN may differ, not its sign.
                assert fmt.is_nan(bits), f"{count} inputs from {start:#x} should give {bits:#x}"
                for code in np.unique(codes).tolist():
                    assert fmt.is_nan(code) and code ^ bits < fmt.sign_bit, hex(start)
            compared += count
    float32_nans = 2 * (2**23 - 1)
    assert compared == 2**32 - float32_nans * (fmt.specials == "none")
