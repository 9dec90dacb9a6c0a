"""What a file of vectors says about itself, whatever its layout."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any, Literal

from pydantic import BaseModel, Field

from halfcheck._core.claims import OPTIONS, Claim
from halfcheck._core.ops import Op
from halfcheck._errors import HalfcheckError
from halfcheck._operations.catalog import as_claimed, canonical, catalog, find
from halfcheck._oracle.rulebook import Rulebook, rulebook
from halfcheck._targets.config import check_version, validated

FORMAT = "halfcheck-vectors"
VERSION = 1
RANGE_COLUMNS = ("first", "last")
TESTFLOAT_ROUNDINGS = {
    "nearest-even": "near_even",
    "nearest-away": "near_maxMag",
    "toward-zero": "minMag",
    "up": "max",
    "down": "min",
    "odd": "odd",
}


class Header(BaseModel):
    format: Literal["halfcheck-vectors"] = "halfcheck-vectors"
    version: int = VERSION
    function: str | None = None  # This is the NAME=EXPR that defines the operation.
    op: str
    claim: dict[str, str] = {}
    source: str = ""
    depth: str = ""
    seed: int | None = Field(None, ge=0, lt=2**64)
    count: int | None = Field(None, ge=0)
    columns: list[str] = []

    @property
    def operation(self) -> Op:
        return at_length(operation(self.op, "", self.function), claim_of(self.claim, ""))


def read_header(data: Any, where: str) -> Header:
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise HalfcheckError(f'{where}: not a file of vectors (no "format": "{FORMAT}")')
    if "version" not in data:
        raise HalfcheckError(f"{where}: the header has no version")
    # The version is checked first, since a newer one may have other fields.
    check_version(data, VERSION, where)
    header = validated(Header, data, where)
    check_version({"version": header.version}, VERSION, where)
    header.op = operation(header.op, where, header.function).name
    claim_of(header.claim, where)
    return header


def operation(name: str, where: str, formula: str | None = None) -> Op:
    try:
        known = catalog((), (formula,)) if formula else catalog()
        spelled = {each.lower(): each for each in known}
        return with_operands(find(spelled.get(canonical(name.lower()), name), known))
    except HalfcheckError as error:
        raise HalfcheckError(f"{where}: {error}") from None


def in_brief(stated: Mapping[str, str]) -> dict[str, str]:
    """Shorten a claim for use in a name. A digest replaces the parameters, which are long."""
    return {
        name: sha256(value.encode()).hexdigest()[:8] if name == "parameters" else value
        for name, value in stated.items()
    }


def at_length(op: Op, claim: Claim) -> Op:
    return as_claimed(op, Claim(length=claim.length, group=claim.group))


def with_operands(op: Op) -> Op:
    if op.sizes:
        raise HalfcheckError(f"{op.name} is a kernel, which has no vector files; audit the code")
    if not op.inputs:
        raise HalfcheckError(f"{op.name} is a table of constants, and has no vectors")
    return op


def claim_of(stated: Mapping[str, str], where: str) -> Claim:
    """Parse a claim. This is the reverse of `Claim.stated`."""
    fields: dict[str, Any] = {}
    for name, text in stated.items():
        option = OPTIONS.get(name.replace("-", "_"))
        if option and option.read:
            try:
                fields[option.name] = option.read(text)
            except ValueError as error:
                raise HalfcheckError(f"{where}: the claim's {name}: {error}") from None
        elif option and text in option.choices:
            fields[option.name] = text
        else:
            raise HalfcheckError(f"{where}: {name}={text} is not a claim that halfcheck knows")
    return Claim(**fields).require_one_result(f"{where}: a file")


def has_ranges(op: Op) -> bool:
    """Return whether a file can hold all its results as ranges. Only an oracle judges those."""
    return issubclass(op.spec_class, Rulebook) and rulebook(op).has_ranges()
