"""A faulty dot product and faulty stochastic rounding, which log their cases and can be slowed."""

import os
import time
from pathlib import Path

import numpy as np


def _note(cases):
    if "CASES" in os.environ:
        with Path(os.getenv("CASES")).open("a") as log:
            print(cases, file=log)
    if "SLOW" in os.environ:
        time.sleep(cases * 8e-6)


def dot_without_last_term(a, b, c):
    _note(len(a))
    with np.errstate(all="ignore"):
        return (a[:, :-1].astype("f4") * b[:, :-1]).sum(1, dtype="f4") + c


def round_with_half_the_noise(x, r):
    _note(len(x))
    return np.where(np.isnan(x), 0x7FC0, (x.view("u4") + (r << 5)) >> 16).astype("u2")
