"""Objects of the C library, kept safe from threads, forks and copies."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from nbsim.library import BadInput, load


class Handle:
    """Owns one, which it lends to one call at a time."""

    def __init__(self, name: str, pointer: Any, destroy: Callable[[Any], object]) -> None:
        self._name, self._library, process = name, load(), os.getpid()
        # A forked child lacks the threads that this would wait for, and would unlock its parent's folder.
        self._pointer = self._library.ffi.gc(pointer, lambda it: os.getpid() == process and destroy(it))
        self._lock = threading.RLock()
        self.lent = self.closed = False

    @contextmanager
    def use(self) -> Iterator[Any]:
        self._library.claim_process()
        with self._lock:
            if self.closed:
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
                    self._library.ffi.release(self._pointer)

    def close(self) -> None:
        """Waits for another thread's call. In a signal handler, it leaves the work to the call under way."""
        self.closed = True
        if not self._library.is_forked:
            with self._lock:
                if not self.lent:
                    self._library.ffi.release(self._pointer)
