"""Counts and lists, as they stand in a sentence."""

from collections.abc import Sequence
from itertools import groupby


def noun_for(count: int, noun: str) -> str:
    return noun if count == 1 else f"{noun}s"


def plural(count: int, noun: str) -> str:
    """Such as "1 case" or "1,024 cases"."""
    return f"{count:,} {noun_for(count, noun)}"


def some(names: Sequence[str], most: int) -> str:
    """Such as "a, b and 3 more"."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def first_few(names: Sequence[str], most: int) -> str:
    """Such as "a, b, ...", where it does not matter how many more there are."""
    return ", ".join([*names[:most], "..."] if len(names) > most else names)


def numbers_in_runs(numbers: Sequence[int]) -> list[str]:
    """Such as ["0 to 3", "6", "7"], for ascending numbers."""
    texts: list[str] = []
    for _, group in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in group]
        texts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run)
    return texts
