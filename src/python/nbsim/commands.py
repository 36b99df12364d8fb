"""What the commands plot, surface and report share."""

import importlib.util
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from nbsim.library import BadInput, Error, NoResources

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


def with_progress(items: Collection[Item], label: str) -> Iterable[Item]:
    """Quick work shows none, and a log file gets it seldom."""
    from tqdm import tqdm

    on_terminal = sys.stderr.isatty()
    interval = 0.2 if on_terminal else 10
    return tqdm(items, label, delay=max(interval, 1), mininterval=interval, leave=not on_terminal, unit="")


def exit_code(write: Callable[[], Path]) -> int:
    """Runs a command, and says what it wrote or why it could not."""
    try:
        print(f"written to {write()}", file=sys.stderr)
    except (Error, OSError) as error:
        print(f"nbsim: error: {error}", file=sys.stderr)
        return 2 if isinstance(error, BadInput) else 3 if isinstance(error, NoResources) else 4
    except KeyboardInterrupt:
        return 130
    return 0
