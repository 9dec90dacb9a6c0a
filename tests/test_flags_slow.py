"""Exception flags on every input."""

import pytest
from helpers import has_x86_feature

import halfcheck

pytestmark = pytest.mark.slow


@pytest.mark.skipif(not has_x86_feature("f16c"), reason="this processor has no F16C")
def test_f16c_raises_the_right_flags():
    bind = {"f32_to_f16": "_cvtss_sh(x, 0)"}
    (found,) = halfcheck.audit("<immintrin.h>", bind=bind, cflags="-mf16c", flags=True).results
    assert (found.status, found.exhaustive) == ("pass", True)
    assert found.summary.endswith("Its flags are right.")
