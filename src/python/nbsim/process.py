"""A driver has threads of its own. They do not survive a fork, and crash a process that ends under them.

Nothing here takes a lock, which would hang a process that is forked meanwhile.
"""

import atexit
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from nbsim.library import NoResources


class Process:
    def __init__(self) -> None:
        self._id: int | None = None  # of the process that has started a driver
        self._last_thread: int | None = None  # the one that is ending Python
        self._callers: dict[object, int] = {}
        self._owned: dict[object, Callable[[], object]] = {}

    @property
    def is_forked(self) -> bool:
        return self._id not in (None, os.getpid())

    @property
    def wants_thread_ended(self) -> bool:
        return self._last_thread not in (None, threading.get_ident())

    @contextmanager
    def _counted(self) -> Iterator[None]:
        call = object()
        try:
            self._callers[call] = threading.get_ident()
            yield
        finally:
            self._callers.pop(call, None)

    @contextmanager
    def using_device(self) -> Iterator[None]:
        """Goes round all that may touch a device."""
        if self.is_forked:
            raise NoResources(
                "this process was forked after nbsim had used a device, which OpenCL does not survive. "
                'Start it by spawn, as with multiprocessing.get_context("spawn").Pool()'
            )
        self._id = os.getpid()
        with self._counted():
            if self.wants_thread_ended:
                raise SystemExit
            yield

    def own(self, destroy: Callable[[], object]) -> object:
        token = object()
        self._owned[token] = destroy
        return token

    def owns(self, token: object) -> bool:
        return token in self._owned

    def release(self, token: object) -> None:
        """A forked child lacks the threads that this would wait for, and would unlock its parent's folder."""
        if self._owned and not self.is_forked:
            with self._counted():
                self._owned.pop(token, lambda: None)()

    def _wait_for_calls(self) -> None:
        while not self.is_forked and set(self._callers.copy().values()) - {self._last_thread}:
            time.sleep(0.005)

    def end(self) -> None:
        """Python does not wait for daemon threads, nor free what they hold."""
        self._last_thread = threading.get_ident()
        self._wait_for_calls()
        for token in self._owned.copy():
            self.release(token)
        self._wait_for_calls()


process = Process()
atexit.register(process.end)
