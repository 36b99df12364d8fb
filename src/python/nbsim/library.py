"""The C library, declared by its own header, and loaded only once it is needed."""

import os
import re
from importlib import resources
from pathlib import Path
from typing import Any

import cffi

HERE = Path(__file__).resolve().parent
PACKAGE = resources.files("nbsim")  # After pip install -e, its files are not all beside this one.

# In an installed package, and then in a checkout that has been built.
PLACES = [
    (Path(str(PACKAGE / "nbsim.h")), Path(str(PACKAGE / "libnbsim-core.so"))),
    (HERE.parents[1] / "api/nbsim.h", HERE.parents[2] / "build/src/libnbsim.so"),
]


class Error(Exception):
    """Its message names the cause and the fix."""


class RunFailed(Error):
    """The simulation became unstable."""


class BadInput(Error, ValueError):
    """In the scenario, a file that it names, or an argument."""


class NoResources(Error):
    """There is no usable device, or not enough memory."""


class WriteFailed(Error, OSError):
    """Output could not be written."""


def declarations(header: str) -> str:
    """Without what only a preprocessor reads; cffi takes a macro only if it is a number."""
    header = re.sub(r"#ifdef __cplusplus.*?#endif", "", header, flags=re.DOTALL)
    return re.sub(r"^#(?!define \w+ \d+$).*|NBSIM_API", "", header, flags=re.MULTILINE)


class Library:
    def __init__(self, header: Path, library: Path) -> None:
        self.ffi: Any = cffi.FFI()
        self.ffi.cdef(declarations(header.read_text()))
        self.c: Any = self.ffi.dlopen(str(library))

    def call(self, name: str, *arguments: Any) -> None:
        """Adds the error argument, and raises what that reports."""
        error, c = self.ffi.new("NbError *"), self.c
        status = getattr(c, name)(*arguments, error)
        kinds = {
            c.NB_RUN_FAILED: RunFailed,
            c.NB_BAD_INPUT: BadInput,
            c.NB_NO_RESOURCES: NoResources,
            c.NB_WRITE_FAILED: WriteFailed,
        }
        if status != c.NB_OK:
            raise kinds[status](self.text(error.message))

    def create(self, kind: str, name: str, *arguments: Any) -> Any:
        """For a function whose last result is a handle."""
        handle = self.ffi.new(f"{kind} **")
        self.call(name, *arguments, handle)
        return handle[0]

    def text(self, characters: Any) -> str:
        return os.fsdecode(self.ffi.string(characters))

    def string(self, text: str | os.PathLike[str] | None) -> Any:
        """Keep it for as long as C may read it."""
        if not isinstance(text, str | os.PathLike | None):
            raise TypeError(f"{text!r} is not text or a path")
        if text is not None and "\0" in os.fspath(text):
            raise BadInput(f"{text!r} has a zero byte")
        return self.ffi.NULL if text is None else self.ffi.new("char[]", os.fsencode(text))


loaded: list[Library] = []


def load() -> Library:
    """Threads that race all get the first. A lock would hang a process that is forked meanwhile."""
    if not loaded:
        loaded.append(find())
    return loaded[0]


def find() -> Library:
    for header, library in PLACES:
        if library.exists():
            return Library(header, library)
    raise NoResources("nbsim's library is missing; in the folder of its source, run: pip install .")
