"""Every cause that a finding can name, with why it matters and how it is usually mended."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

Severity = Literal["violation", "permitted", "unspecified"]

# In the order of the oracle's NaN slots.
NAN_CAUSES = ("nan-canonicalized", "nan-sign-lost", "nan-payload-changed", "signaling-nan-kept")


class Cause(NamedTuple):
    severity: Severity  # under the default claim
    advice: str


@cache
def causes() -> dict[str, Cause]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    return {
        name: Cause(severity, advice)
        for severity in ("violation", "permitted", "unspecified")
        for name, advice in table[severity].items()
    }
