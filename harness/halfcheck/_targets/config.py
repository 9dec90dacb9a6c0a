"""halfcheck.toml, and the same description of an implementation from options or from Python."""

import re
import shlex
import tomllib
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from halfcheck._core.claims import OPTIONS, Claim
from halfcheck._core.convention import MAX_LANES
from halfcheck._core.formats import FORMATS, SCALES, FloatFormat, Specials
from halfcheck._core.inputs import Depth
from halfcheck._errors import HalfcheckError

VERSION = 1
SIZE_LIMIT = 1 << 20
RUN_KEYS = {"depth", "cluster", "resume", "verbose"}  # an option of the same name comes first
# tomllib takes time and memory by the square of a dotted key's parts.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+){32}""")

Device = Literal["cpu", "cuda"]
State = Literal["default", "up", "down", "toward-zero", "flush-to-zero", "denormals-are-zero"]
Model = TypeVar("Model", bound=BaseModel)


def _words(value: object) -> object:
    return shlex.split(value) if isinstance(value, str) else value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _definitions(value: object) -> object:
    """NAME=EXPR, several of those, or a table of them."""
    if isinstance(value, Mapping):
        return [f"{name}={formula}" for name, formula in value.items()]
    return _listed(value)


def _claim(value: object) -> object:
    if not isinstance(value, dict):
        return value
    fields = {name.replace("-", "_"): item for name, item in value.items()}
    for name, option in OPTIONS.items():
        if option.read and fields.get(name) is not None:
            is_listed = option.is_list and isinstance(fields[name], list | tuple | set)
            text = "+".join(map(str, fields[name])) if is_listed else _as_text(fields[name])
            fields[name] = option.read(text)
    return fields


def _as_text(value: object) -> str:
    """From "LO:HI", from [LO, HI], or from a list of either; or from a table of parameters."""
    if isinstance(value, Mapping):
        return ",".join(f"{name}={item}" for name, item in value.items())
    if not isinstance(value, list | tuple):
        return str(value)
    texts = list(map(_as_text, value))
    return ("+" if any(":" in text for text in texts) else ":").join(texts)


def _flat(value: object) -> object:
    """In TOML, the key f16_limits.epsilon makes a table."""
    if not isinstance(value, dict):
        return value
    tables = {key: item if isinstance(item, dict) else {"": item} for key, item in value.items()}
    return {f"{k}.{m}".rstrip("."): v for k, table in tables.items() for m, v in table.items()}


ShellWords = Annotated[list[str], BeforeValidator(_words)]
Names = Annotated[list[str], BeforeValidator(_listed)]
Definitions = Annotated[list[str], BeforeValidator(_definitions)]
StatedClaim = Annotated[Claim, BeforeValidator(_claim)]


class _Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        populate_by_name=True,
        alias_generator=lambda name: name.replace("_", "-"),
        defer_build=True,
    )


class Build(_Strict):
    """One way to compile and run an implementation. Its lists add to the implementation's."""

    name: str = ""
    cxx: str | None = None
    cflags: ShellWords = []
    define: Names = []
    include: Names = []
    runner: ShellWords = []
    state: State = "default"
    sanitize: bool = False
    requires_cpu: Names = []
    slow: bool = False
    optional: bool = False  # what does not compile is skipped


class Implementation(Build):
    target: str
    stands_for: str = ""
    package: str | None = None
    bind: Annotated[dict[str, str | Callable[..., Any]], BeforeValidator(_flat)] = {}
    function: Definitions = []
    kernel: Definitions = []
    factory: str | None = None
    ops: Names = []
    type: str | None = None
    format: str | None = None
    divider: str | None = None
    setup: str | None = None
    shim: str | None = None
    lift: bool = False
    assume: Names = []
    exec: bool = False
    scalar: bool = False
    array: bool = False
    lanes: int | None = Field(default=None, ge=1, le=MAX_LANES)
    lane_bits: Literal[4, 8, 16, 32, 64] | None = None
    align: Literal[1, 2, 4, 8, 16, 32, 64, 128, 256] | None = None
    tensors: Literal["torch", "jax", "cupy", "numpy"] | None = None
    python: str | None = None
    latency: int | None = Field(default=None, ge=0, le=1024)
    interval: int | None = Field(default=None, ge=1, le=1025)
    compile_commands: str | None = None
    device: Annotated[list[Device], BeforeValidator(_listed), Field(min_length=1)] = ["cpu"]
    claim: StatedClaim = Claim()
    op_claims: dict[str, StatedClaim] = {}
    build: list[Build] = []

    @model_validator(mode="after")
    def _cupy_runs_on_a_gpu(self) -> Self:
        if self.tensors == "cupy" and "device" not in self.model_fields_set:
            self.device = ["cuda"]
        return self

    def built_as(self, build: Build) -> Self:
        added = {key: getattr(self, key) + getattr(build, key) for key in _ADDING}
        replaced = {key: getattr(build, key) for key in build.model_fields_set - {"name"}}
        name = f"{self.name}@{build.name}"
        return self.model_copy(update={**replaced, **added, "name": name, "build": []})


_ADDING = ("cflags", "define", "include")


class OwnFormat(_Strict):
    name: str = Field(pattern=r"^[a-z][a-z0-9]*$")
    exponent_bits: int = Field(ge=2, le=8)
    fraction_bits: int = Field(ge=1, le=13)
    bias: int | None = None
    specials: Specials = "ieee"

    @model_validator(mode="after")
    def _fits(self) -> Self:
        fmt = self.as_format()
        if self.name in FORMATS.keys() - {fmt.name for fmt in SCALES} or self.name == "shim":
            raise ValueError(f"{self.name} is already the name of a format")
        if fmt.bits > 16:
            raise ValueError(f"{self.name} has {fmt.bits} bits; the limit is 16")
        if not -126 <= fmt.min_exponent <= 0 <= fmt.max_exponent <= 127:
            raise ValueError(
                f"the normal range of {self.name} must hold 1 and lie within float32's"
            )
        return self

    def as_format(self) -> FloatFormat:
        bias = 2 ** (self.exponent_bits - 1) - 1 if self.bias is None else self.bias
        return FloatFormat(self.name, self.exponent_bits, self.fraction_bits, bias, self.specials)


class Config(_Strict):
    version: int = VERSION
    implementation: list[Implementation] = []
    format: list[OwnFormat] = []
    baseline: str | None = Field(None, min_length=1)
    depth: Depth | None = None
    cluster: str | None = Field(None, min_length=1)
    resume: bool | None = None
    verbose: bool | None = None

    @property
    def formats(self) -> tuple[FloatFormat, ...]:
        return tuple(own.as_format() for own in self.format)

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, data: Any) -> Any:
        """`like` starts an implementation from the keys of an earlier one."""
        listed = data.get("implementation") if isinstance(data, dict) else None
        for i, each in enumerate(listed if isinstance(listed, list) else []):
            if isinstance(each, dict) and "like" in each:
                name = each.pop("like")
                earlier = [e for e in listed[:i] if isinstance(e, dict) and e.get("name") == name]  # type: ignore[index]
                if not earlier:
                    raise ValueError(f"like = {name!r} names no earlier implementation")
                each.update({**earlier[0], **each})
        return data

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [own.name for own in self.format]
        for each in self.implementation:
            each.name = each.name or Path(each.target).name
            names += [each.name, *(f"{each.name}@{build.name}" for build in each.build)]
            if not all(build.name for build in each.build):
                raise ValueError(f"every build of {each.name} needs a name")
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"the name {twice[0]!r} is used twice; give each a name of its own")
        return self


def validated(model: type[Model], data: object, where: str) -> Model:
    """Validate, and say in one line what is wrong and where."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(p + 1) if isinstance(p, int) else p for p in first["loc"])
        unknown = first["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        message = "unknown key" if unknown else first["msg"].removeprefix("Value error, ")
        raise HalfcheckError(": ".join(filter(None, [where, place, message]))) from None


def read_text(path: Path, limit: int) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
        if len(raw) > limit:
            raise HalfcheckError(f"{path}: larger than the limit of {limit >> 20} MiB")
        return raw.decode("utf-8-sig")
    except OSError as error:
        raise HalfcheckError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise HalfcheckError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def check_version(data: object, newest: int, where: object) -> None:
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and not 1 <= version <= newest:
        raise HalfcheckError(
            f"{where}: format version {version}; this halfcheck reads 1 to {newest}, so upgrade it"
        )


def read_config(path: Path) -> Config:
    text = read_text(path, SIZE_LIMIT)
    if _DEEP_KEY.search(text):
        raise HalfcheckError(f"{path}: it is nested too deeply: a key may have 32 parts")
    try:
        data = tomllib.loads(text)
    except ValueError as error:
        raise HalfcheckError(f"{path}: not valid TOML: {error}") from None
    except RecursionError:
        raise HalfcheckError(f"{path}: it is nested too deeply") from None
    check_version(data, VERSION, path)
    return validated(Config, data, str(path))
