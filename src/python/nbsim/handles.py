"""Objects of the C library, kept safe from threads, forks, copies and Python's end."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from nbsim.library import BadInput, load
from nbsim.process import process


class Handle:
    """Owns one, which it lends to one call at a time."""

    def __init__(self, name: str, pointer: Any, destroy: Callable[[Any], object]) -> None:
        self._name, self._library = name, load()
        self._token = token = process.own(lambda: destroy(pointer))
        self._pointer = self._library.ffi.gc(pointer, lambda _: process.release(token))
        self._lock = threading.RLock()
        self.lent = self.closed = False

    @contextmanager
    def use(self) -> Iterator[Any]:
        with process.using_device(), self._lock:
            if self.closed or not process.owns(self._token):
                raise BadInput(f"the {self._name} has been closed")
            if self.lent:
                raise BadInput(
                    f"the {self._name} is in the midst of a call, so a signal handler cannot use it"
                )
            try:
                self.lent = True
                yield self._pointer
            finally:
                self.lent = False
                if self.closed:
                    process.release(self._token)

    def close(self) -> None:
        """Waits for another thread's call. In a signal handler, it leaves the work to the call under way."""
        self.closed = True
        if not process.is_forked:
            with self._lock:
                if not self.lent:
                    process.release(self._token)
