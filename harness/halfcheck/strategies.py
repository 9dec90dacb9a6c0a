"""Hypothesis strategies that favour the inputs on which conversions and dividers go wrong.

All values are bit patterns, since a Python float would lose NaN payloads.
"""

from hypothesis import strategies as st

from halfcheck._core.ops import Op
from halfcheck._operations.catalog import find
from halfcheck._operations.floats.cases import special_values
from halfcheck._operations.integer_division.divisors import family_members
from halfcheck._operations.integer_division.oracle import critical_cases
from halfcheck._oracle.rulebook import rulebook

__all__ = ["divisor_pairs", "hard_floats", "hard_halves"]


def _conversion(name: str) -> Op:
    if (op := find(name)).arity > 1 or op.takes_rows:
        raise ValueError(f"{name} is no conversion of single values")
    return op


def hard_halves(format: str = "f16") -> st.SearchStrategy[int]:
    """Codes of a narrow format: zeros, subnormals, the ends of each range, NaNs, and any other."""
    fmt = _conversion(f"{format}_to_f32").source
    return st.sampled_from(special_values(fmt).tolist()) | st.integers(0, fmt.mask)


def hard_floats(format: str = "f16") -> st.SearchStrategy[int]:
    """float32 patterns on and beside the rounding boundaries of a narrow format."""
    op = _conversion(f"f32_to_{format}")
    edge_cases = rulebook(op).listed(0).cases[0]
    chosen = st.integers(0, len(edge_cases) - 1).map(lambda index: int(edge_cases[index]))
    return st.sampled_from(special_values(op.source).tolist()) | chosen


def divisor_pairs(format: str = "u32") -> st.SearchStrategy[tuple[int, int]]:
    """(n, d) that have a quotient: edge-family and random divisors at their critical numerators."""
    import numpy as np

    op = find(f"{format}_div")
    fmt, job = op.source, rulebook(op).first_job()
    if not op.held:
        raise ValueError(f"{format} is not an integer format")

    def with_numerator(d: int) -> st.SearchStrategy[tuple[int, int]]:
        numerators = critical_cases(job, np.array([d], np.uint64))[1].tolist()
        return st.sampled_from(numerators).map(lambda n: (n, d))

    families = sorted(family_members(fmt, [(1, fmt.mask)]))  # type: ignore[arg-type]
    return (st.sampled_from(families) | st.integers(1, fmt.mask)).flatmap(with_numerator)
