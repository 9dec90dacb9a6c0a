"""What is to be prepared: an implementation, and what the run wants of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from halfcheck._core.claims import Claim
from halfcheck._core.ops import Op
from halfcheck._operations.catalog import catalog, select
from halfcheck._targets.config import Implementation


@dataclass(frozen=True)
class Source:
    """An implementation on one device, and where its paths start from."""

    impl: Implementation
    folder: Path = Path()
    build_of: str = ""
    command: str = ""
    bundled: bool = False


@dataclass(frozen=True)
class Request:
    """What the run wants of every backend."""

    known: Mapping[str, Op] = field(default_factory=catalog)
    ops: tuple[str, ...] = ()  # globs; none for all
    claim: Claim = field(default_factory=Claim)
    is_one_case: bool = False  # then it goes without saying that other operations are left out

    def selected(self) -> list[Op]:
        return select(self.ops or ["*"], self.known)
