"""Running a scenario, whole or a step at a time."""

import json
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nbsim import results
from nbsim.arguments import integer, integers, number, numbers
from nbsim.clouds import Nearest, Pairs, collect_nearest, collect_pairs
from nbsim.copies import read_only
from nbsim.handles import Handle
from nbsim.library import BadInput, load
from nbsim.parts import Grids, Parameters, list_names, spread
from nbsim.process import process

PathLike = str | os.PathLike[str]
Source = Mapping[str, Any] | PathLike
Settings = Mapping[str, Any] | None

STEPS_IN_A_CALL = 256  # Ctrl-C, and another thread's close, wait for no more than these.


class Progress(SimpleNamespace):
    """It has each member of nbsim.h's NbProgress, such as these."""

    steps: int
    time: float
    particles: int
    born: int
    removed: int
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
        if not isinstance(settings, Mapping | None):
            raise TypeError(f"settings is {settings!r}; expected a dict, such as {{'time.end': 2}}")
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
        with process.using_device():
            handle = library.create(
                "NbScenario", "nbsim_scenario_load", library.ffi.new("NbScenarioSource *", members)
            )
        self.handle = library.ffi.gc(handle, library.c.nbsim_scenario_destroy)
        self.info = library.c.nbsim_scenario_info(self.handle)

    @property
    def warnings(self) -> list[str]:
        return self._library.text(self.info.warnings).splitlines()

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

    def solid_pose(self, index: int, time: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The rotation matrix, and then the shift, by which its motion has moved a solid."""
        ffi = self._library.ffi
        rotation, shift = ffi.new("double[3][3]"), ffi.new("double[3]")
        if not self._library.c.nbsim_solid_pose(self.handle, index, time, rotation, shift):
            raise IndexError(f"the scenario has no solid {index}")
        return np.array([list(row) for row in rotation]), np.array(list(shift))


class Warner:
    """Raises each of a run's warnings once, at the line of the user's that called."""

    def __init__(self) -> None:
        self._raised: set[str] = set()

    def __call__(self, messages: Iterable[str]) -> None:
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_globals is globals():
            level, frame = level + 1, frame.f_back
        for message in messages:
            if message not in self._raised:
                self._raised.add(message)
                warnings.warn(message, stacklevel=level)


@contextmanager
def run_options(output: PathLike | None, device: str | None, overwrite: bool, resume: bool) -> Iterator[Any]:
    library = load()
    strings = {
        "device": library.string(device),
        "output_directory": library.string(
            None if output is None or output == "" else os.path.abspath(output)
        ),
    }
    with process.using_device():
        yield library.ffi.new("NbRunOptions *", strings | {"overwrite": overwrite, "resume": resume})


@contextmanager
def until_interrupted(goes_on: Callable[[Any], bool] = lambda _: True) -> Iterator[Any]:
    """Gives a callback that stops a run at Ctrl-C, when another signal's handler raises something, or when
    Python ends. That is raised once the checkpoint is written."""
    caught: list[BaseException] = []
    listens = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if listens:
        signal.signal(signal.SIGINT, lambda *_: caught.append(KeyboardInterrupt()))
    try:
        yield load().ffi.callback(
            "NbProgressCallback",
            lambda progress, _: goes_on(progress) and not caught and not process.wants_thread_ended,
            onerror=lambda _, exception, __: caught.append(exception),
        )
    finally:
        if listens:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if caught:
        raise caught[0]
    if process.wants_thread_ended:
        raise SystemExit


class Simulation:
    """A run in memory. `simulation["velocity"]` is a read-only copy; assign to it to change the run."""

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
        loaded = scenario if isinstance(scenario, Scenario) else Scenario(scenario, settings, device)
        if loaded.info.members:
            raise BadInput("a sweep cannot be stepped; use nbsim.run, or settings={'sweep': None}")
        self._warn = Warner()
        self._warn(loaded.warnings)
        with run_options(output, device, overwrite, resume) as options:
            pointer = library.create("NbSimulation", "nbsim_create", loaded.handle, options)
            # The scenario must outlive the simulation.
            self._handle = Handle("simulation", pointer, lambda it: (library.c.nbsim_destroy(it), loaded))
        self._dimensions = int(loaded.info.dimensions)
        self._latest = library.ffi.new("NbProgress *")
        self._warnings: list[str] = []
        try:
            with self._handle.use() as simulation:
                self._note(simulation)
            self._warn(self._warnings)
        except BaseException:
            self.close()
            raise

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Simulation cannot be copied or pickled. Make another from its scenario, "
            "or call checkpoint() and resume a copy of its folder"
        )

    def _note(self, simulation: Any) -> None:
        self._latest[0] = self._library.c.nbsim_progress(simulation)
        while message := self._library.c.nbsim_warning(simulation, len(self._warnings)):
            self._warnings.append(self._library.text(message))

    def _advance(self, function: str, *arguments: Any) -> Progress:
        try:
            with self._handle.use() as simulation:
                try:
                    self._library.call(function, simulation, *arguments)
                finally:
                    self._note(simulation)
                return self.progress
        finally:
            self._warn(self._warnings)

    @property
    def progress(self) -> Progress:
        """It does not wait for another thread's call, so it can watch `run`."""
        if self._handle.closed:
            raise BadInput("the simulation has been closed")
        struct = self._library.ffi.new("NbProgress *", self._latest[0])
        return Progress(**{name: getattr(struct, name) for name in dir(struct)})

    def step(self, steps: int = 1) -> Progress:
        """Takes fewer if the run ends."""
        left = integer(steps, "steps")
        while True:
            progress = self._advance("nbsim_step", min(left, STEPS_IN_A_CALL))
            left -= STEPS_IN_A_CALL
            if left <= 0 or progress.finished:
                return progress

    def _goes_on(self, progress: Any) -> bool:
        self._latest[0] = progress[0]
        return not self._handle.closed

    def run(self) -> Progress:
        """To the end."""
        with until_interrupted(self._goes_on) as callback:
            return self._advance("nbsim_run", callback, self._library.ffi.NULL)

    def checkpoint(self) -> None:
        self._advance("nbsim_checkpoint")

    def keys(self) -> list[str]:
        with self._handle.use() as simulation:
            return list_names("nbsim_array_name", simulation)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def _blank(self, simulation: Any, name: str) -> NDArray[np.float64]:
        count = self._latest.particles
        width = self._library.c.nbsim_array_width(simulation, self._library.string(name))
        return np.empty((count, width) if width > 1 else count)

    def _move(self, function: str, simulation: Any, name: str, values: NDArray[np.float64]) -> None:
        buffer = self._library.ffi.from_buffer("double[]", values)
        self._library.call(function, simulation, self._library.string(name), buffer, values.size)
        self._note(simulation)

    def __getitem__(self, name: str) -> NDArray[Any]:
        with self._handle.use() as simulation:
            values = self._blank(simulation, name)
            self._move("nbsim_read_array", simulation, name, values)
        return read_only(values.astype(np.int64) if name in ("id", "species", "neighbors") else values)

    def _numbers(self, name: str, values: ArrayLike) -> NDArray[np.float64]:
        """A species may be given by its group's name."""
        if name != "species" or np.asarray(values).dtype.kind != "U":
            return numbers(values, name, truths=name not in results.VECTORS)
        names, places = np.unique(np.asarray(values), return_inverse=True)
        found, indices = self._library.ffi.new("size_t *"), []
        with self._handle.use() as simulation:
            for each in names:
                self._library.call("nbsim_find_species", simulation, self._library.string(each), found)
                indices.append(found[0])
        return np.array(indices, float)[places].reshape(np.shape(values))

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        given = self._numbers(name, values)
        with self._handle.use() as simulation:
            whole = self._blank(simulation, name)
            whole[:] = given
            self._move("nbsim_write_array", simulation, name, whole)

    def add(self, position: ArrayLike, **arrays: ArrayLike) -> NDArray[np.int64]:
        """Adds an agent at each position, and gives their ids. `velocity`, `species` and a rule's fields each
        take a row for each agent, or one for all. What is left out starts as in the scenario."""
        library = self._library
        given = {
            name: self._numbers(name, values) for name, values in (arrays | {"position": position}).items()
        }
        shape = given["position"].shape
        if shape == (0,):
            given["position"] = np.empty((0, self._dimensions))
        elif len(shape) not in (1, 2) or shape[-1] != self._dimensions:
            raise BadInput(f"position has the shape {shape}; expected (N, {self._dimensions}), or one point")
        count = given["position"].size // self._dimensions
        first_id, kept = library.ffi.new("int64_t *"), []
        with self._handle.use() as simulation:
            for name, values in given.items():
                text = library.string(name)
                width = library.c.nbsim_array_width(simulation, text)
                rows = spread(values, (count, width) if width > 1 else (count,), name)
                kept.append((text, library.ffi.from_buffer("double[]", rows)))
            listed = library.ffi.new("NbAgentArray[]", kept)
            library.call("nbsim_add_agents", simulation, count, listed, len(kept), first_id)
            self._note(simulation)
        return np.arange(first_id[0], first_id[0] + count, dtype=np.int64)

    def remove(self, ids: ArrayLike) -> None:
        """Takes ids and not rows, as in `simulation.remove(simulation["id"][mask])`."""
        listed = integers(ids, "ids, such as simulation['id'][mask],").ravel()
        with self._handle.use() as simulation:
            buffer = self._library.ffi.from_buffer("int64_t[]", listed)
            self._library.call("nbsim_remove_agents", simulation, buffer, listed.size)
            self._note(simulation)

    def probes(self) -> dict[str, float]:
        """Each column of probes.csv, as it is now."""
        with self._handle.use() as simulation:
            names = list_names("nbsim_probe_name", simulation)
            values = self._library.ffi.new("double[]", len(names))
            self._library.call("nbsim_read_probes", simulation, values, len(names))
        return dict(zip(names, values, strict=True))

    @property
    def parameters(self) -> Parameters:
        return Parameters(self._handle)

    @property
    def grids(self) -> Grids:
        return Grids(self._handle)

    def pairs(self, radius: float | None = None, *, directed: bool = False) -> Pairs:
        """Rows of the arrays: the pairs that the model uses, or all within a radius. Each comes once, with
        i < j; but if they are `directed`, i sees j, and two that see each other come twice."""
        if radius is not None and not number(radius, "radius") > 0:
            raise BadInput(f"the radius is {radius}; expected one above 0, or None for the model's")
        function = "nbsim_find_directed_neighbors" if directed else "nbsim_find_neighbors"
        with self._handle.use() as simulation:
            return collect_pairs(function, simulation, radius or 0)

    def nearest(self, k: int) -> Nearest:
        """The rows of each particle's k nearest others, at any distance."""
        with self._handle.use() as simulation:
            count = self._latest.particles

            def find(k: int, rows: Any, distances: Any) -> None:
                self._library.call("nbsim_find_nearest_neighbors", simulation, k, rows, distances, count * k)

            return collect_nearest(k, count, count - 1, find)

    def close(self) -> None:
        """Frees the device and the output folder. Steps since the last checkpoint are not saved."""
        self._handle.close()

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def run_sweep(loaded: Scenario, options: Any, warn: Warner) -> None:
    library = load()
    said: list[str] = []
    note = library.ffi.callback(
        "void(const char *, void *)", lambda message, _: said.append(library.text(message))
    )
    try:
        with until_interrupted() as callback:
            sweep = library.ffi.new("NbSweepOptions *", {"progress": callback, "warn": note})
            library.call("nbsim_run_sweep", loaded.handle, options, sweep, library.ffi.NULL)
    finally:
        warn(said)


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
    loaded = Scenario(scenario, settings, device)
    folder = load().text(loaded.info.output_directory) if output is None or output == "" else output
    if loaded.info.members:
        warn = Warner()
        warn(loaded.warnings)
        with run_options(folder, device, overwrite, resume) as options:
            run_sweep(loaded, options, warn)
    else:
        with Simulation(loaded, folder, device=device, overwrite=overwrite, resume=resume) as simulation:
            simulation.run()
        warn = simulation._warn
    done = results.open(folder)
    warn(done.warnings)  # These include any from before a resume.
    return done
