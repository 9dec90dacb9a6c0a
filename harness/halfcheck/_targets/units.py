"""Compiling those units of C or C++ that can be compiled."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from halfcheck._core.units import Unit
from halfcheck._errors import HalfcheckError

_UNIT = re.compile(r"hc[-_](?:unit|list|row|array|calls)[-_](\d+)")
_ERROR = re.compile(r"\berror\b[ #\d-]*:|undefined reference|ld: cannot find|\bfatal\b *:")
_OUR_ASSERTIONS = ("the result", "the parameter", "the type")

Choices = dict[str, list[Unit]]  # for each operation, its units in order of preference


@dataclass
class Compiled:
    numbers: dict[str, list[int]] = field(default_factory=dict)  # of each operation's spellings
    missing: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    failure: str = ""  # the target itself does not compile
    error_count: int = 0


def numbered(choices: Choices) -> list[Unit]:
    units = (unit for alternatives in choices.values() for unit in alternatives)
    return [replace(unit, number=number) for number, unit in enumerate(units)]


def compile_units(choices: Choices, attempt: Callable[[list[Unit]], str]) -> Compiled:
    """Drop the units that errors point at, until the rest compiles.

    `attempt` returns the compiler's messages if it fails, and nothing if it succeeds.
    """
    left: Choices = {name: [] for name in choices}
    for unit in numbered(choices):
        left[unit.op.name].append(unit)
    done, target_compiles = Compiled(), False
    broken: dict[Unit, str] = {}
    while True:
        # A search tries all its ways at once, as most of them fail anyway.
        trial = [u for units in left.values() for u in units if u.optional or u is units[0]]
        if not (log := attempt(trial)):
            break
        blamed = _blame(log, trial)
        if not target_compiles and not all(at_unit for _, at_unit in blamed.values() or [("", 0)]):
            if alone := attempt([]):
                return Compiled(failure=first_error(alone), error_count=len(_ERROR.findall(alone)))
            target_compiles = True
        for unit, (message, at_unit) in (blamed or _bisect(trial, attempt)).items():
            left[unit.op.name].remove(unit)
            if unit.optional and at_unit:
                done.missing.setdefault(unit.op.name, message)
            else:
                broken[unit] = message

    done.numbers = {name: _one_for_each_spelling(units) for name, units in left.items() if units}
    done.missing = {name: why for name, why in done.missing.items() if name not in done.numbers}
    for unit, message in sorted(broken.items(), key=lambda b: not b[1].startswith(_OUR_ASSERTIONS)):
        others = left[unit.op.name]
        if not any(unit.instead or other.spelling == unit.spelling for other in others):
            done.errors.setdefault(unit.op.name, message)
    return done


def _one_for_each_spelling(units: list[Unit]) -> list[int]:
    firsts: dict[str, int] = {}
    for unit in [unit for unit in units if not unit.instead] or units:
        firsts.setdefault(unit.spelling, unit.number)
    return list(firsts.values())


def first_error(log: str) -> str:
    lines = log.splitlines()
    return _tidy(next((line for line in lines if _ERROR.search(line)), " ".join(lines[:3])))


def _tidy(line: str) -> str:
    line = re.sub(r"^(hc-unit-\d+|hc-glue|<stdin>|\S*ld)[:(][\d:)]* *", "", line.strip())
    line = re.sub(r"^\S*\(\.text\S*\): ", "", line)
    return re.sub(r"^(fatal |catastrophic )?error: (static assertion failed:? *)?", "", line)


def _blame(log: str, trial: list[Unit]) -> dict[Unit, tuple[str, bool]]:
    """For each unit that the messages mention: its error, and whether that is on its own lines."""
    by_number = {str(unit.number): unit for unit in trial}
    lines = log.splitlines()
    errors = [i for i, line in enumerate(lines) if _ERROR.search(line)]
    blamed: dict[Unit, tuple[str, bool]] = {}
    for i in errors:
        if (at := _UNIT.match(lines[i])) and at[1] in by_number:
            blamed.setdefault(by_number[at[1]], (_tidy(lines[i]), True))
    for i, line in enumerate(lines if errors else []):
        if (mention := _UNIT.search(line)) and mention[1] in by_number:
            # gcc names the caller before the error; clang and NVRTC name it afterwards.
            follows = "note:" in line or " at line " in line
            near = [e for e in errors if (e <= i if follows else e >= i)] or errors
            message = _tidy(lines[min(near, key=lambda e: abs(e - i))])
            blamed.setdefault(by_number[mention[1]], (message, False))
    return blamed


def _bisect(
    trial: list[Unit], attempt: Callable[[list[Unit]], str]
) -> dict[Unit, tuple[str, bool]]:
    """Find one failing unit where the messages name none."""
    while len(trial) > 1:
        half = len(trial) // 2
        trial = trial[:half] if attempt(trial[:half]) else trial[half:]
    if not (log := attempt(trial)):
        raise HalfcheckError("the build failed, but not when it was tried again in parts")
    return {trial[0]: (first_error(log), False)}
