"""From what the user bound to units of C or C++, and compiling those that can be compiled."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from halfcheck._backends.config import Implementation
from halfcheck._backends.glue import Unit, c_type
from halfcheck._backends.prototypes import parameter_types
from halfcheck._backends.tables import cpp_data, members
from halfcheck._errors import HalfcheckError
from halfcheck._formats import F32, F64, FloatFormat, Format, IntFormat, is_narrow
from halfcheck._ops import SHIM_TABLES, Op, select

_BARE_NAME = re.compile(r"(::)?[A-Za-z_]\w*(::[A-Za-z_]\w*)*")
_UNIT = re.compile(r"hc[-_](?:unit|list|row)[-_](\d+)")
_ERROR = re.compile(r"\berror\b[ #\d-]*:|undefined reference|ld: cannot find|\bfatal\b *:")

Choices = dict[str, list[Unit]]  # for each operation, its units in order of preference


def discovered(spec: Implementation, fmt: Format, known: Mapping[str, Op]) -> Choices:
    """What --type, --divider and --shim try."""
    choices: Choices = {}

    def offer(op: Op, texts: list[str], subject: str, base: Unit) -> None:
        spelled = [text.replace("$T", subject).replace("$R", c_type(op.result)) for text in texts]
        choices[op.name] = [replace(base, op=op, text=text, optional=True) for text in spelled]

    for op in known.values():
        if spec.type and not spec.bind and (key := _type_key(op, fmt)):
            base = Unit(op, "", type=spec.type, typed=fmt, own=True)
            if op.is_table:
                for member in members(op):
                    offer(
                        member.op, [member.expression], "hc::Plain<" + spec.type + ">::type", base
                    )
            else:
                offer(op, cpp_data()["type"][key], "hc::Plain<" + spec.type + ">::type", base)
        if spec.divider and op.is_division and op.source == fmt:
            base = Unit(op, "", setup=f"hc::Plain<{spec.divider}>::type(d)", own=True)
            base = replace(base, guessed_width=not spec.format)
            offer(op, cpp_data()["divider"][op.kind], "", base)
        if spec.shim and op.is_minmax and op.source == F32:
            offer(op, cpp_data()["shim"][op.kind], spec.shim, Unit(op, ""))
        if spec.shim and op.name in SHIM_TABLES:
            for member in members(op):
                offer(member.op, [member.expression], spec.shim, Unit(op, ""))
    return choices


def _type_key(op: Op, fmt: Format) -> str | None:
    if op.kind != "convert":
        suffix = op.name.removeprefix(f"{fmt.name}_")
        return None if op.source != fmt else "nonzero" if op.kind == "nonzero" else suffix
    if is_narrow(op.source) and is_narrow(op.result):
        return None
    if (op.source, op.result) == (F64, fmt):
        return "from_double"
    return "to_type" if op.result == fmt else "from_type" if op.source == fmt else None


def bound(op: Op, text: str, spec: Implementation, fmt: Format, c_source: str | None) -> list[Unit]:
    """The ways to read one --bind. `c_source` is the preprocessed target, if it is built as C."""
    _check_brackets(op, text)
    setup = spec.setup or (spec.divider and f"{spec.divider}(d)")
    unit = Unit(op, text, setup=setup, type=spec.type, typed=fmt if spec.type else None)
    name, operands = text.strip(), list(op.operand_names)
    if op.kind == "constant" or not _BARE_NAME.fullmatch(name) or name in [*operands, "p"]:
        return [unit]
    if op.is_division and setup:
        operands = ["n", "p"]
    call = replace(unit, text=f"{name}({', '.join(operands)})")
    if isinstance(op.source, IntFormat):
        return [call]
    if c_source is not None:
        types = parameter_types(c_source, name)
        declared = replace(unit, text=name, form="declared", parameters=types)
        return [declared if len(types) == op.arity else call]
    deduced = tuple(
        f"hc::Parameter<{i}, decltype(hc::parameters(&{name}))>::type" for i in range(op.arity)
    )
    # A plain call would turn raw bits into a __half by their number.
    by_size = is_narrow(op.source) and op.source != unit.typed
    last = replace(unit, text=name, form="overloaded") if by_size else call
    return [replace(unit, text=name, form="declared", parameters=deduced), last]


def _check_brackets(op: Op, text: str) -> None:
    """An open bracket would bring down the other operations with it."""
    code = re.sub(r"""'(\\.|[^'])*'|"(\\.|[^"])*\"""", "", text)
    if not code.strip() or any(code.count(a) != code.count(b) for a, b in ("()", "[]", "{}")):
        raise HalfcheckError(f"{op.name}={text}: the expression is empty, or a bracket is open")


def bindings(patterns: Mapping[str, object], known: Mapping[str, Op]) -> Iterator[tuple[Op, str]]:
    """Each operation or table member that a key of `bind` matches, and that key."""
    for key in patterns:
        name, _, member_name = key.partition(".")
        for op in select([name], known):
            if not op.is_table and not member_name:
                yield op, key
            elif member_name and op.is_table and (found := _members_like(op, member_name)):
                yield from ((member, key) for member in found)
            elif name == op.name:
                raise HalfcheckError(f"can't bind {key}: bind a table by member, as f16_limits.max")


def _members_like(table: Op, pattern: str) -> list[Op]:
    return [member.op for member in members(table) if fnmatchcase(member.name, pattern)]


def own_format(spec: Implementation, known: Mapping[str, Op], asked: list[Op]) -> Format:
    """The format of --type or of --divider."""
    formats = {op.source.name: op.source for op in known.values()}
    name = spec.format or "f16"
    if spec.divider and not spec.format:
        spelled = re.search(r"\b(u?)int(8|16|32|64)_t", spec.divider)
        widths = {op.source.name for op in asked if op.is_division}
        name = widths.pop() if len(widths) == 1 else "u32"
        name = f"{spelled[1] or 'i'}{spelled[2]}" if spelled else name
    fmt = formats.get(name)
    if spec.divider and not (isinstance(fmt, IntFormat) and fmt.bits >= 8):
        raise HalfcheckError(f"--divider needs an integer --format, such as u64, not {name!r}")
    if not spec.divider and not (isinstance(fmt, FloatFormat) and is_narrow(fmt)):
        narrow = ", ".join(name for name, each in formats.items() if is_narrow(each))
        raise HalfcheckError(f"--format {name!r} is not one of {narrow}")
    assert fmt
    return fmt


@dataclass
class Compiled:
    numbers: dict[str, int] = field(default_factory=dict)  # the unit that each operation uses
    missing: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    failure: str = ""  # the target itself does not compile
    error_count: int = 0


def compile_units(choices: Choices, attempt: Callable[[list[Unit]], str]) -> Compiled:
    """Drop the units that errors point at, until the rest compiles.

    `attempt` returns the compiler's messages if it fails, and nothing if it succeeds.
    """
    numbers = iter(range(sum(map(len, choices.values()))))
    left = {
        name: [replace(unit, number=next(numbers)) for unit in units]
        for name, units in choices.items()
    }
    done, target_compiles = Compiled(), False
    while True:
        # A search tries all its ways at once, as most of them fail anyway.
        trial = [u for units in left.values() for u in units if u.optional or u is units[0]]
        if not (log := attempt(trial)):
            done.numbers = {name: units[0].number for name, units in left.items() if units}
            for name in done.numbers:
                done.missing.pop(name, None)
                done.errors.pop(name, None)
            return done
        blamed = _blame(log, trial)
        if not target_compiles and not all(at_unit for _, at_unit in blamed.values() or [("", 0)]):
            if alone := attempt([]):
                return Compiled(failure=first_error(alone), error_count=len(_ERROR.findall(alone)))
            target_compiles = True
        for unit, (message, at_unit) in (blamed or _bisect(trial, log, attempt)).items():
            left[unit.op.name].remove(unit)
            if unit.optional and at_unit:
                done.missing[unit.op.name] = message
            else:
                done.errors[unit.op.name] = message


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
    trial: list[Unit], log: str, attempt: Callable[[list[Unit]], str]
) -> dict[Unit, tuple[str, bool]]:
    """Find one failing unit where the messages name none."""
    while len(trial) > 1:
        half = len(trial) // 2
        failed = attempt(trial[:half])
        trial, log = (trial[:half], failed) if failed else (trial[half:], log)
    return {trial[0]: (first_error(log), False)}
