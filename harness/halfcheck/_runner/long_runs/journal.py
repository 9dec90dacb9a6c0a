"""Saving each sweep as it goes, and reading it back for --resume.

A sweep's file holds what it found together with the places that this covers, and is replaced
whole. So whenever the run is killed, no case is in the one and not in the other.
"""

import json
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

from halfcheck._build.cache import fingerprint
from halfcheck._core.writing import is_own_file, is_present, name_is_taken, write_atomically
from halfcheck._errors import HalfcheckError
from halfcheck._runner.remaining import Interval, Remaining
from halfcheck._runner.sweep import Found, Sweep

FOLDER = "halfcheck-progress"
_RUN, _LOCK = "run.json", "lock"
_RUN_OPENING = re.compile(rb'\{"digest": "[0-9a-f]{24}", "data": \{"identity": ')
_EMPTY = re.compile(rb"\Z")
_PAGE = re.compile(r"sweep-[0-9a-f]{24}\.json")
# A killed run may leave such temporary files.
_HALF_WRITTEN = re.compile(rf"\.(run\.json|{_PAGE.pattern})\.[0-9a-f]+\.tmp")
_SAVE_SECONDS = 2.0  # A sweep that takes less time than this is simply run again.
_WORTH_KEEPING_SECONDS = 60.0

# These must be the same for a run to resume. Each key completes "it differs in ...".
Identity = Mapping[str, str]


@dataclass
class _Saved:
    title: str
    identity: str
    seconds: float
    done: list[Interval]
    found: Found


@cache
def _adapter() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(_Saved)


def _write(path: Path, data: object) -> None:
    write_atomically(path, json.dumps({"digest": fingerprint(json.dumps(data)), "data": data}))


def _read(path: Path, advice: str) -> Any:
    try:
        sealed = json.loads(path.read_bytes())
        if sealed["digest"] == fingerprint(json.dumps(sealed["data"])):
            return sealed["data"]
    except OSError as error:
        raise HalfcheckError(f"{path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise HalfcheckError(f"{path} is damaged; {advice}")


def check_folder(out: Path) -> None:
    """Refuse a progress folder that belongs to the user. Nothing is changed."""
    folder = out / FOLDER
    if not is_present(folder):
        return
    if folder.is_symlink() or not folder.is_dir():
        raise name_is_taken(folder)
    try:
        others = [path for path in folder.iterdir() if not _is_scratch(path)]
    except OSError as error:
        raise HalfcheckError(f"can't read {folder}: {error.strerror}") from None
    if others and not is_own_file(folder / _RUN, _RUN_OPENING):
        raise name_is_taken(folder)
    for path in others:
        if path.name == _LOCK or (_PAGE.fullmatch(path.name) and path.is_symlink()):
            raise name_is_taken(path)


def _is_scratch(path: Path) -> bool:
    """Return whether it is a lock or a half-written file, which a killed run may leave."""
    if path.name == _LOCK:
        return is_own_file(path, _EMPTY)
    return bool(_HALF_WRITTEN.fullmatch(path.name))


class Journal:
    """The saved progress of a run. Nothing is saved until it is opened."""

    def __init__(self, log: Callable[[str], None]) -> None:
        self._log, self._lock, self._held = log, Lock(), ExitStack()
        self._folder: Path | None = None
        self._identity: Callable[[], Identity] = dict
        self._is_ours = self._is_precious = self._has_failed = False

    def open(
        self, out: Path, identity: Callable[[], Identity], resumes: bool, is_precious: bool
    ) -> None:
        """Start or resume saving. Long work that `is_precious` survives a forgotten --resume."""
        self._folder, self._identity, self._is_precious = out / FOLDER, cache(identity), is_precious
        if not (self._folder / _RUN).exists():
            if resumes:
                self._log(f"{out} holds no saved progress, so this run starts from the beginning.")
            return
        self._hold()
        if resumes:
            self._refuse_another_run()
            self._is_ours = True
            self._log(f"Going on from the progress in {self._folder}.")
        else:
            self._drop_earlier_run()

    @property
    def is_open(self) -> bool:
        return bool(self._folder)

    @property
    def _run_file(self) -> Path:
        assert self._folder
        return self._folder / _RUN

    def _hold(self) -> None:
        from filelock import FileLock, Timeout

        folder = self._run_file.parent
        try:
            self._held.enter_context(FileLock(folder / _LOCK, timeout=0, thread_local=False))
        except Timeout:
            raise HalfcheckError(
                f"another run is saving to {folder}; give this one its own --out"
            ) from None
        except OSError as error:
            raise HalfcheckError(f"can't write to {folder}: {error.strerror}") from None

    def _refuse_another_run(self) -> None:
        anew = f"delete {self._folder} to start anew"
        saved = _read(self._run_file, anew)["identity"]
        for what, value in self._identity().items():
            if saved.get(what) != value:
                raise HalfcheckError(
                    f"can't resume: this run differs from the saved one in {what}. Run it as it "
                    f"was, or {anew}."
                )
        for path in self._pages():
            _read(path, "delete it, and that sweep alone starts anew")

    def _drop_earlier_run(self) -> None:
        try:
            is_precious = _read(self._run_file, "")["is_precious"]
        except HalfcheckError:
            is_precious = False
        if is_precious and self._saved_seconds() >= _WORTH_KEEPING_SECONDS:
            raise HalfcheckError(
                f"{self._folder} holds an unfinished run. Add --resume to go on with it, or "
                "delete that folder."
            )
        self._remove()

    def _pages(self) -> list[Path]:
        paths = self._run_file.parent.glob("sweep-*.json")
        return sorted(path for path in paths if _PAGE.fullmatch(path.name))

    def _saved_seconds(self) -> float:
        try:
            return float(sum(_read(path, "")["seconds"] for path in self._pages()))
        except HalfcheckError:
            return _WORTH_KEEPING_SECONDS

    def _remove(self) -> None:
        """Remove our files. If the user has put any into the folder, those and the folder stay."""
        folder = self._run_file.parent
        with suppress(OSError):
            scratch = filter(_is_scratch, folder.iterdir())
            # The run's file goes after the pages, since it is what marks them as ours.
            for path in [*self._pages(), self._run_file, *scratch]:
                path.unlink(missing_ok=True)
            folder.rmdir()
        self._held.close()
        self._is_ours = False

    def _path(self, title: str) -> Path:
        return self._run_file.with_name(f"sweep-{fingerprint(title)}.json")

    def read(self, title: str) -> _Saved | None:
        if not (self._is_ours and (path := self._path(title)).exists()):
            return None
        saved: _Saved = _adapter().validate_python(_read(path, "delete it"))
        return saved

    def share_done(self, sweep: Sweep) -> float:
        saved = self.read(sweep.title)
        return Remaining(sweep.sets, saved.done).share_done() if saved else 0

    def write(self, saved: Callable[[], _Saved]) -> None:
        """Save one sweep's page. A failure, such as a full disk, does not end the run."""
        if not self._folder:
            return
        try:
            with self._lock:
                if not self._is_ours:
                    check_folder(self._folder.parent)
                    self._hold()
                    self._write_run()
                    self._is_ours = True
            page = saved()
            _write(self._path(page.title), _adapter().dump_python(page, mode="json"))
        except (HalfcheckError, OSError) as error:
            if not self._has_failed:
                self._log(f"Progress is not being saved: {error}")
            self._has_failed = True

    def _write_run(self) -> None:
        _write(self._run_file, {"identity": self._identity(), "is_precious": self._is_precious})

    def page(self, sweep: Sweep) -> "Page":
        return Page(self, sweep)

    def finish(self) -> None:
        """Clean up after the report. A long run is kept, so that --resume can report it again."""
        if self._is_ours and self._saved_seconds() < _WORTH_KEEPING_SECONDS:
            self._remove()
        elif self._is_ours:
            self._is_ours = self._is_precious = False
            self._write_run()

    def close(self) -> None:
        with self._held:
            if self._is_ours:
                self._log(f"Progress is saved in {self._folder}. To go on, add --resume.")


class Page:
    """The file of one sweep."""

    def __init__(self, journal: Journal, sweep: Sweep) -> None:
        self._journal, self._sweep = journal, sweep
        self._start = time.monotonic()
        self._expected, self._has_file = self._start + _SAVE_SECONDS, False

    def restore(self) -> list[Interval]:
        """Add the saved findings to the sweep, and return the intervals that are done."""
        if not (saved := self._journal.read(self._sweep.title)):
            return []
        if saved.identity != self._sweep.identity:
            raise HalfcheckError(
                "can't resume: the code gives other results than when its progress was saved"
            )
        self._sweep.add(saved.found)
        self._start, self._has_file = self._start - saved.seconds, True
        return saved.done

    def save_if_due(self, done: Sequence[Interval]) -> None:
        if (start := time.monotonic()) >= self._expected:
            self._save(done)
            now = time.monotonic()
            # The first save also finds the files that the code uses, so its time is not counted.
            self._expected = now + max(_SAVE_SECONDS, 50 * (now - start) * self._has_file)
            self._has_file = True

    def close(self, done: Sequence[Interval]) -> None:
        if self._has_file:
            self._save(done)

    def _save(self, done: Sequence[Interval]) -> None:
        sweep, seconds = self._sweep, time.monotonic() - self._start
        found = replace(sweep.found, failures=list(sweep.guard.failures))
        self._journal.write(lambda: _Saved(sweep.title, sweep.identity, seconds, list(done), found))
