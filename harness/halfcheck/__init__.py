"""A conformance suite for half-precision (and smaller) floats, and for fast integer division.

The names here and `halfcheck.strategies` are the public API. All else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from halfcheck._errors import HalfcheckError
from halfcheck._errors import check_system as _check_system

if TYPE_CHECKING:
    from halfcheck._api import assert_conforms, audit, expected, read_report

__all__ = ["HalfcheckError", "Report", "assert_conforms", "audit", "expected", "read_report"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imported on first use: every worker process imports this package."""
        if name not in __all__:
            raise AttributeError(f"module 'halfcheck' has no attribute {name!r}")
        _check_system()
        return getattr(import_module("halfcheck._api"), name)
