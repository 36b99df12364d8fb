"""Where a run's input files are now, and whether they are still as the run read them."""

import hashlib
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from nbsim.library import BadInput
from nbsim.record import CHECKPOINT, read_record

FILE_KEYS = ("file", "capacity_file", "table")


class State(Enum):
    SAME = "As the run read it"
    CHANGED = "CHANGED since the run"
    MISSING = "It is not there, or cannot be read"
    # With no checkpoint, only the file's date can tell.
    OLDER = "Last saved before the run"
    NEWER = "Saved after the run began, so it may have changed"


@dataclass(frozen=True)
class Contents:
    size: int
    crc32: int
    sha256: str


@dataclass
class InputFile:
    path: Path
    contents: Contents | None
    state: State


@lru_cache(maxsize=4096)
def checksums(path: Path, _stamp: tuple[int, ...]) -> Contents:
    """Several parts of a picture ask about the same file, which is read again only if its stamp changes."""
    size, crc32, sha256 = 0, 0, hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            size, crc32 = size + len(block), zlib.crc32(block, crc32)
            sha256.update(block)
    return Contents(size, crc32, sha256.hexdigest())


def contents_of(path: Path) -> Contents | None:
    try:
        status = path.stat()
        stamp = (status.st_ino, status.st_size, status.st_ctime_ns)
        return checksums(path, stamp) if path.is_file() else None
    except OSError:
        return None


def named_files(value: Any, key: str = "") -> Iterator[Path]:
    """In a resolved scenario. A sweep's keys are dotted paths, with lists of values."""
    if isinstance(value, str) and key.rpartition(".")[2] in FILE_KEYS:
        yield Path(value)
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from named_files(inner, name)
    elif isinstance(value, list) and key not in ("positions", "velocities"):
        for inner in value:
            yield from named_files(inner, key)


class InputFiles:
    """Of the run in a folder. A file is looked for where the run found it, and then in that folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._found: dict[Path, InputFile] = {}

    @cached_property
    def _recorded(self) -> list[tuple[int, int]] | None:
        try:
            return read_record(self.folder / CHECKPOINT).inputs
        except (OSError, KeyError):
            return None

    def _examine(self, path: Path) -> InputFile:
        if not (contents := contents_of(path)):
            state = State.MISSING
        elif self._recorded is not None:
            state = State.SAME if (contents.size, contents.crc32) in self._recorded else State.CHANGED
        else:
            began = (self.folder / "scenario.json").stat().st_mtime
            state = State.NEWER if path.stat().st_mtime > began else State.OLDER
        return InputFile(path, contents, state)

    def find(self, path: Path) -> InputFile:
        if path not in self._found:
            found = self._examine(path)
            if found.state in (State.MISSING, State.CHANGED):
                copy = self._examine(self.folder / path.name)
                is_better = copy.state is State.SAME or (copy.contents and not found.contents)
                found = copy if is_better else found
            self._found[path] = found
        return self._found[path]

    def as_read(self, keys: Any) -> Any:
        """A part of the scenario, with each file's present path. One that is lost or changed is refused."""
        if isinstance(keys, list):
            return [self.as_read(item) for item in keys]
        if not isinstance(keys, dict):
            return keys
        return {
            key: self._path(value) if key in FILE_KEYS and isinstance(value, str) else self.as_read(value)
            for key, value in keys.items()
        }

    def _path(self, named: str) -> str:
        found = self.find(Path(named))
        if found.state in (State.CHANGED, State.MISSING):
            trouble = "has changed since the run" if found.contents else "cannot be read"
            raise BadInput(f"'{named}' {trouble}; copy the file that the run used into '{self.folder}'")
        if found.state is State.NEWER:
            warnings.warn(
                f"'{found.path}' was saved after the run began, so it may not be what the run used",
                stacklevel=2,
            )
        return str(found.path)
