"""What the commands plot, surface and report share."""

import importlib.util
import re
import sys
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import numpy as np

from nbsim.library import BadInput, Error, NoResources
from nbsim.results import Series, Snapshot

Item = TypeVar("Item")


def require(purpose: str, *packages: str) -> None:
    """The purpose completes a sentence, as in "a report needs ..."."""
    if missing := [name for name in packages if not importlib.util.find_spec(name)]:
        raise NoResources(
            f"{purpose} needs {' and '.join(missing)}; install with: "
            f"{sys.executable} -m pip install {' '.join(missing)}"
        )


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Gives a name to write under, so that the file appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.absolute().with_suffix(f".partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def has_mark(path: Path, mark: str) -> bool:
    """Each command puts its name near the start of its files, so that it can tell them from a user's."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return mark.encode() in file.read(512)


def check_replaceable(path: Path, mark: str, overwrite: bool) -> None:
    if path.exists() and not path.is_file():
        raise BadInput(f"'{path}' is not a plain file; give another --output")
    if path.exists() and path.stat().st_size and not overwrite and not has_mark(path, mark):
        raise BadInput(f"'{path}' exists, and {mark} did not write it; give another --output, or --overwrite")


def remove_earlier(folder: Path, pattern: str, mark: str, kept: Collection[Path]) -> None:
    """What is left of a longer series would pass for a part of the new one."""
    for path in folder.glob("*"):
        if re.fullmatch(pattern, path.name) and path not in kept and has_mark(path, mark):
            path.unlink()


def snapshot_at(series: Series, time: float) -> Snapshot:
    times = series.times
    margin = np.diff(times).max(initial=0) / 2
    if np.isfinite(time) and not times[0] - margin <= time <= times[-1] + margin:
        warnings.warn(
            f"--time is {time:g}, but the run is from {times[0]:g} to {times[-1]:g}; the nearest is used",
            stacklevel=2,
        )
    return series.at(time)


@contextmanager
def plain_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"nbsim: warning: {message}", file=sys.stderr)
        yield


def with_progress(items: Collection[Item], label: str) -> Iterable[Item]:
    """Quick work shows none, and a log file gets it seldom."""
    from tqdm import tqdm

    on_terminal = sys.stderr.isatty()
    interval = 0.2 if on_terminal else 10
    return tqdm(items, label, delay=max(interval, 1), mininterval=interval, leave=not on_terminal, unit="")


def exit_code(write: Callable[[], Path]) -> int:
    """Runs a command, and says what it wrote or why it could not."""
    try:
        with plain_warnings():
            print(f"written to {write()}", file=sys.stderr)
    except (Error, OSError) as error:
        print(f"nbsim: error: {error}", file=sys.stderr)
        return 2 if isinstance(error, BadInput) else 3 if isinstance(error, NoResources) else 4
    except KeyboardInterrupt:
        return 130
    return 0
