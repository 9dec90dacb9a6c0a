"""What makes two runs the same run."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from halfcheck._build.cache import file_digest, fingerprint
from halfcheck._build.inputs import content_digest
from halfcheck._runner.long_runs.used import used_here
from halfcheck._runner.settings import Settings
from halfcheck._targets.backend import Backend
from halfcheck._targets.travel.files import files_of


@cache
def own_code() -> str:
    """Return a digest of halfcheck's files, since a version can't tell two checkouts apart."""
    home = Path(__file__).parents[2]
    paths = (path for path in home.rglob("*") if "__pycache__" not in path.parts)
    return fingerprint([file_digest(path) for path in sorted(paths) if path.is_file()])


def of_run(
    settings: Settings, backends: Sequence[Backend], against: Backend | None
) -> dict[str, str]:
    ran = [backend for backend in backends if not backend.skipped]
    identity: dict[str, object] = {
        "the release of halfcheck": own_code(),
        "--depth": settings.depth,
        "--seed": settings.seed,
        "--shard": settings.shard,
        "--against": against and against.name,
        "its backends": [backend.name for backend in ran],
        "its operations": [[op.name for op in backend.ops] for backend in ran],
        "its claims": [backend.claims for backend in ran],
    }
    described = {what: fingerprint(value) for what, value in identity.items()}
    return described | of_builds([*ran, *filter(None, [against])], settings.jobs)


def of_builds(backends: Sequence[Backend], jobs: int) -> dict[str, str]:
    """Digest all that went into each backend. Saved progress and shards must agree on it."""
    with ThreadPoolExecutor(jobs) as threads:  # Each thread starts a process of its own.
        uses = list(threads.map(used_here, backends))
    identity: dict[str, object] = {}
    for backend, used in zip(backends, uses, strict=True):
        name, files = backend.name, sorted(map(content_digest, files_of(backend)))
        identity[f"the code of {name}, or how it is built or bound"] = backend.source_id, files
        identity[f"the tools or the device of {name}"] = backend.tools()
        identity[f"the files or packages that {name} uses"] = backend.stands_for, used.digest()
    return {what: fingerprint(value) for what, value in identity.items()}
