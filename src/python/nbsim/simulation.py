"""Running a scenario, whole or a step at a time."""

import json
import os
import signal
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nbsim import results
from nbsim.clouds import Pairs, collect_pairs
from nbsim.library import BadInput, load

PathLike = str | os.PathLike[str]
Source = Mapping[str, Any] | PathLike
Settings = Mapping[str, Any] | None


class Progress(SimpleNamespace):
    """It has each member of nbsim.h's NbProgress, such as these."""

    steps: int
    time: float
    particles: int
    finished: bool


def as_json(value: Any) -> str:
    def plain(other: Any) -> Any:
        if isinstance(other, Mapping):
            return dict(other)
        return other.tolist() if isinstance(other, np.ndarray | np.generic) else os.fspath(other)

    return json.dumps(value, default=plain)


def example(name: str) -> Any:
    """A built-in scenario, as a dict."""
    library = load()
    found = library.ffi.new("NbExample *")
    library.call("nbsim_find_example", library.string(name), found)
    return json.loads(library.text(found.json))


class Scenario:
    """A checked scenario with its first particles. A dict's paths start from the current folder."""

    def __init__(self, source: Source, settings: Settings = None, device: str | None = None) -> None:
        self._library = library = load()
        words = [library.string(f"{key}={as_json(value)}") for key, value in (settings or {}).items()]
        members = {
            "device": library.string(device),
            "settings": library.ffi.new("char *[]", words),
            "setting_count": len(words),
            "fit_device": True,
        }
        members |= (
            {"json": library.string(as_json(source))}
            if isinstance(source, Mapping)
            else {"path": library.string(source)}
        )
        handle = library.create(
            "NbScenario", "nbsim_scenario_load", library.ffi.new("NbScenarioSource *", members)
        )
        self.handle = library.ffi.gc(handle, library.c.nbsim_scenario_destroy)
        self.info = library.c.nbsim_scenario_info(self.handle)

    def warn(self) -> None:
        for line in self._library.text(self.info.warnings).splitlines():
            warnings.warn(line, stacklevel=4)

    def solid_distances(self, points: ArrayLike, time: float = 0) -> NDArray[np.float64]:
        """From each point to the nearest solid; negative inside."""
        flat, buffer = (
            np.ascontiguousarray(points, float).reshape(-1, self.info.dimensions),
            self._library.ffi.from_buffer,
        )
        distances = np.empty(len(flat))
        self._library.c.nbsim_solid_distances(
            self.handle, time, buffer("double[]", flat), len(flat), buffer("double[]", distances)
        )
        return distances.reshape(np.shape(points)[:-1])


@contextmanager
def run_options(output: PathLike | None, device: str | None, overwrite: bool, resume: bool) -> Iterator[Any]:
    library = load()
    strings = {
        "device": library.string(device),
        "output_directory": library.string(output and os.path.abspath(output)),
    }
    yield library.ffi.new("NbRunOptions *", strings | {"overwrite": overwrite, "resume": resume})


@contextmanager
def until_interrupted() -> Iterator[Any]:
    """Gives a callback that stops a run at Ctrl-C. The interrupt is raised once the checkpoint is written."""
    caught: list[int] = []
    listens = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if listens:
        signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield load().ffi.callback("NbProgressCallback", lambda *_: not caught)
    finally:
        if listens:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if caught:
        raise KeyboardInterrupt


class Simulation:
    """A run in memory. `simulation["velocity"]` is a copy; assign to it to change the run."""

    def __init__(
        self,
        scenario: Source | Scenario,
        output: PathLike | None = None,
        *,
        settings: Settings = None,
        device: str | None = None,
        overwrite: bool = False,
        resume: bool = False,
    ) -> None:
        self._library = library = load()
        self._scenario = loaded = (
            scenario if isinstance(scenario, Scenario) else Scenario(scenario, settings, device)
        )
        if loaded.info.members:
            raise BadInput("a sweep cannot be stepped; use nbsim.run, or settings={'sweep': None}")
        loaded.warn()
        with run_options(output, device, overwrite, resume) as options:
            handle = library.create("NbSimulation", "nbsim_create", loaded.handle, options)
        # The scenario must outlive the simulation.
        self._open = library.ffi.gc(handle, lambda it: (library.c.nbsim_destroy(it), loaded))
        self._warned = 0

    @property
    def _handle(self) -> Any:
        if self._open is None:
            raise BadInput("the simulation has been closed")
        return self._open

    def _advance(self, function: str, *arguments: Any) -> Progress:
        try:
            self._library.call(function, self._handle, *arguments)
        finally:
            while message := self._library.c.nbsim_warning(self._handle, self._warned):
                self._warned += 1
                warnings.warn(self._library.text(message), stacklevel=3)
        return self.progress

    @property
    def progress(self) -> Progress:
        struct = self._library.c.nbsim_progress(self._handle)
        return Progress(**{name: getattr(struct, name) for name in dir(struct)})

    def step(self, steps: int = 1) -> Progress:
        """Takes fewer if the run ends."""
        return self._advance("nbsim_step", steps)

    def run(self) -> Progress:
        """To the end."""
        with until_interrupted() as callback:
            return self._advance("nbsim_run", callback, self._library.ffi.NULL)

    def checkpoint(self) -> None:
        self._advance("nbsim_checkpoint")

    def keys(self) -> list[str]:
        names: list[str] = []
        while name := self._library.c.nbsim_array_name(self._handle, len(names)):
            names.append(self._library.text(name))
        return names

    def _shape(self, name: str) -> tuple[int, ...]:
        count = self.progress.particles
        return (count, self._scenario.info.dimensions) if name in results.VECTORS else (count,)

    def _move(self, function: str, name: str, values: NDArray[np.float64]) -> None:
        self._library.call(
            function,
            self._handle,
            self._library.string(name),
            self._library.ffi.from_buffer("double[]", values),
            values.size,
        )

    def __getitem__(self, name: str) -> NDArray[Any]:
        values = np.empty(self._shape(name))
        self._move("nbsim_read_array", name, values)
        return values.astype(np.int64) if name in ("id", "species") else values

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        whole = np.empty(self._shape(name))
        whole[:] = values
        self._move("nbsim_write_array", name, whole)

    def pairs(self, radius: float | None = None) -> Pairs:
        """Rows of the arrays, within the model's own radius unless another is given."""
        return collect_pairs("nbsim_find_neighbors", self._handle, radius or 0)

    def close(self) -> None:
        """Frees the device and the output folder. Steps since the last checkpoint are not saved."""
        if self._open is not None:
            self._library.ffi.release(self._open)
        self._open = None

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def run(
    scenario: Source,
    output: PathLike | None = None,
    *,
    settings: Settings = None,
    device: str | None = None,
    overwrite: bool = False,
    resume: bool = False,
) -> results.Results:
    """As the command does. `settings` has dotted paths, as for --set."""
    library, loaded = load(), Scenario(scenario, settings, device)
    output = output or library.text(loaded.info.output_directory)
    if not loaded.info.members:
        with Simulation(loaded, output, device=device, overwrite=overwrite, resume=resume) as simulation:
            simulation.run()
        return results.open(output)
    loaded.warn()
    said: list[str] = []
    warn = library.ffi.callback(
        "void(const char *, void *)", lambda message, _: said.append(library.text(message))
    )
    with run_options(output, device, overwrite, resume) as options, until_interrupted() as callback:
        sweep = library.ffi.new("NbSweepOptions *", {"progress": callback, "warn": warn})
        library.call("nbsim_run_sweep", loaded.handle, options, sweep, library.ffi.NULL)
    for message in said:
        warnings.warn(message, stacklevel=2)
    return results.open(output)
