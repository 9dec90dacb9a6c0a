"""What every family's fast oracle is built on: the C in `c/`, and the Python that calls it."""

from halfcheck._oracle.arrays import compute, matches, specified, violations, weigh
from halfcheck._oracle.job import Job, first_job
from halfcheck._oracle.judge import Judge
from halfcheck._oracle.library import Oracle

__all__ = [
    "Job",
    "Judge",
    "Oracle",
    "compute",
    "first_job",
    "matches",
    "specified",
    "violations",
    "weigh",
]
