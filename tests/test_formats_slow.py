"""The reference against ml_dtypes on all 2^32 float32 inputs."""

import ml_dtypes
import numpy as np
import pytest
from helpers import NARROW_TYPES, run_here

BLOCK = 1 << 17  # stays in the cache
WITHOUT_NAN = {"e3m2", "e2m3", "e2m1"}


def specified_ranges(op, folder):
    """Yield the first input, the last input and the result of each range that has a result."""
    run_here("vectors", "generate", folder, "--op", op, "--as=ranges")
    for line in (folder / f"{op}.ranges.txt").read_text().splitlines():
        *numbers, match = line.split()
        if not line.startswith("#") and match != "any":
            yield [int(number, 16) for number in numbers]


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in NARROW_TYPES if name != "f16"])
@np.errstate(all="ignore")
def test_every_float32_converts_as_in_ml_dtypes(tmp_path, name):
    dtype, counting = np.dtype(NARROW_TYPES[name]), np.arange(BLOCK, dtype=np.uint32)
    code_type, sign_bit = f"u{dtype.itemsize}", 1 << ml_dtypes.finfo(dtype).bits - 1
    inputs, results = np.empty(BLOCK, np.uint32), np.empty(BLOCK, dtype)

    def is_nan(code):
        return np.isnan(np.array(code, code_type).view(dtype))

    compared = 0
    for first, last, bits in specified_ranges(f"f32_to_{name}", tmp_path):
        for start in range(first, last + 1, BLOCK):
            count = min(BLOCK, last + 1 - start)
            np.add(counting[:count], np.uint32(start), out=inputs[:count])
            np.copyto(results[:count], inputs[:count].view(np.float32), casting="unsafe")
            codes = results[:count].view(code_type)
            if not (codes == bits).all():
                # Only the payload of a NaN may differ, not its sign.
                assert is_nan(bits), f"{count} inputs from {start:#x} should give {bits:#x}"
                for code in np.unique(codes).tolist():
                    assert is_nan(code) and code ^ bits < sign_bit, hex(start)
            compared += count
    float32_nans = 2 * (2**23 - 1)
    assert compared == 2**32 - float32_nans * (name in WITHOUT_NAN)
