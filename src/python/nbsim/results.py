"""A run's output folder. Nothing is read until it is asked for, so a run may still be going."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import h5py
import numpy as np
from numpy.typing import NDArray

from nbsim.arguments import integer, number
from nbsim.library import BadInput

if TYPE_CHECKING:
    import pandas

FORMAT_VERSION = 1
VECTORS = ("position", "velocity", "unwrapped_position")

# Those that hold the arrays, in each kind of file.
GROUPS = (("particles",), ("lines",), ("grid",), ("nodes", "cells"))


class Snapshot(Mapping[str, NDArray[Any]]):
    """One file's arrays, by name or as attributes. Vectors have a column for each dimension."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._arrays: dict[str, NDArray[Any]] = {}

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with h5py.File(self.path) as file:
                yield file
        except OSError as error:
            if error.errno:
                raise
            raise BadInput(f"'{self.path}' is damaged or cut short ({error}); copy it again") from error

    @cached_property
    def _header(self) -> dict[str, Any]:
        with self._open() as file:
            if file.attrs["format_version"] > FORMAT_VERSION:
                raise BadInput(f"'{self.path}' is from a newer nbsim; upgrade")
            groups = next(names for names in GROUPS if names[0] in file)
            paths = {name: f"{group}/{name}" for group in groups for name in file[group]}
            return dict(file["VTKHDF"].attrs) | dict(file.attrs) | {"names": paths}

    @property
    def time(self) -> float:
        return float(self._header["time"])

    @property
    def step(self) -> int:
        return int(self._header["step"])

    @property
    def dimensions(self) -> int:
        return int(self._header["dimensions"])

    @property
    def axes(self) -> list[NDArray[np.float64]]:
        """A grid's cell centers along x, y and z. Its arrays are indexed the other way round."""
        sides = zip(
            self._header["Origin"],
            self._header["Spacing"],
            next(iter(self.values())).shape[::-1],
            strict=True,
        )
        return [origin + spacing * np.arange(count) for origin, spacing, count in sides]

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self:
            raise KeyError(f"there is no array {name!r} in '{self.path}', which has {', '.join(self)}")
        if name not in self._arrays:
            path = self._header["names"][name]
            with self._open() as file:
                array = file[path][:]
            is_vector = name in VECTORS or path == "nodes/displacement"
            self._arrays[name] = array[:, : self.dimensions] if is_vector else array
        return self._arrays[name]

    def unit(self, name: str) -> str:
        """That of an array, or an empty text if it has none."""
        with self._open() as file:
            unit = file[self._header["names"][name]].attrs.get("units", "")
        return unit.decode() if isinstance(unit, bytes) else str(unit)

    @property
    def attributes(self) -> dict[str, Any]:
        """Those of the file's root."""
        with self._open() as file:
            return dict(file.attrs)

    def table(self, name: str) -> dict[str, NDArray[Any]]:
        """The arrays of another group of the file, such as `solids`; none if it has no such group."""
        with self._open() as file:
            return {key: array[()] for key, array in file.get(name, {}).items()}

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name.startswith("_") or name not in self:
            raise AttributeError(f"a snapshot has no {name!r}")
        return self[name]

    def __contains__(self, name: object) -> bool:
        return name in self._header["names"]

    def __iter__(self) -> Iterator[str]:
        yield from self._header["names"]

    def __len__(self) -> int:
        return len(self._header["names"])

    def __repr__(self) -> str:
        return f"Snapshot({str(self.path)!r})"


class Series(Sequence[Snapshot]):
    """Numbered files, as many as there are at the moment."""

    def __init__(self, folder: Path, stem: str) -> None:
        self.folder, self._stem = folder, stem

    def _names(self) -> list[str]:
        pattern = re.compile(rf"{self._stem}_\d{{6,}}\.hdf")
        names = sorted(filter(pattern.fullmatch, os.listdir(self.folder)), key=lambda name: (len(name), name))
        while names and not self._belongs(names[-1], len(names) - 1):
            names.pop()
        return names

    def _belongs(self, name: str, place: int) -> bool:
        """A user's own file may be numbered by a date, but a run never has more files than steps."""
        serial = int(name[len(self._stem) + 1 : -len(".hdf")])
        if serial == place:
            return True
        if not h5py.is_hdf5(self.folder / name):
            return False
        with h5py.File(self.folder / name) as file:
            return bool(file.attrs.get("step", -1) >= serial)

    def __len__(self) -> int:
        return len(self._names())

    def __iter__(self) -> Iterator[Snapshot]:
        return (Snapshot(self.folder / name) for name in self._names())

    @overload
    def __getitem__(self, index: int) -> Snapshot: ...

    @overload
    def __getitem__(self, index: slice) -> list[Snapshot]: ...

    def __getitem__(self, index: int | slice) -> Snapshot | list[Snapshot]:
        return list(self)[index if isinstance(index, slice) else integer(index, "the index")]

    def _timed(self) -> tuple[list[Snapshot], NDArray[np.float64]]:
        """The index has all but the newest few, which must be opened."""
        snapshots, index = list(self), self.folder / f"{self._stem}.hdf.series"
        known = (
            {entry["name"]: entry["time"] for entry in json.loads(index.read_text())["files"]}
            if index.exists()
            else {}
        )
        known |= {one.path.name: one.time for one in snapshots if one.path.name not in known}
        times = [known[one.path.name] for one in snapshots]
        return snapshots, np.array(times, float)

    @property
    def times(self) -> NDArray[np.float64]:
        return self._timed()[1]

    def at(self, time: float) -> Snapshot:
        """The one that is nearest to this time."""
        if np.isnan(time := number(time, "time")):
            raise BadInput("time is nan; expected a number")
        snapshots, times = self._timed()
        if not snapshots:
            raise IndexError(f"'{self.folder}' has no {self._stem}_*.hdf")
        return snapshots[int(abs(times - np.clip(time, times.min(), times.max())).argmin())]


def find_row(ids: Any, wanted: int) -> int | None:
    """Ids rise, and none is less than its row."""
    if wanted < len(ids) and ids[wanted] == wanted:
        return wanted
    row = int(np.searchsorted(ids[: wanted + 1], wanted))
    return row if row < len(ids) and ids[row] == wanted else None


class Results(Series):
    """A sequence of the particles' snapshots, with the folder's other files as properties."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "particles")
        self.solids, self.lines, self.elastic, self.heat_maps, self.grids = (
            Series(folder, stem) for stem in ("solids", "lines", "elastic", "heat_map", "grid")
        )

    def _table(self, name: str, advice: str, **options: Any) -> "pandas.DataFrame":
        import pandas  # It is slow to load.

        if not (self.folder / name).exists():
            raise BadInput(f"'{self.folder}' has no {name}; {advice}")
        # Until 3.1, pandas read the last digit exactly only when asked to.
        is_old = tuple(map(int, pandas.__version__.split(".")[:2])) < (3, 1)
        options |= {"float_precision": "round_trip"} if is_old else {}
        return pandas.read_csv(self.folder / name, **options)

    @property
    def probes(self) -> "pandas.DataFrame":
        """Indexed by time."""
        return self._table("probes.csv", "add probes to the scenario").set_index("time")

    @property
    def sweep(self) -> "pandas.DataFrame":
        advice = "it is no sweep, or none of it has ended yet"
        return self._table("sweep.csv", advice, dtype={"warnings": str}).fillna({"warnings": ""})

    @property
    def stats(self) -> "pandas.DataFrame":
        return self._table("stats.csv", "it is no single run")

    @property
    def scenario(self) -> Any:
        return json.loads((self.folder / "scenario.json").read_text())

    @property
    def summary(self) -> Any:
        """None while the run is going."""
        path = self.folder / "summary.json"
        return json.loads(path.read_text()) if path.exists() else None

    @property
    def warnings(self) -> list[str]:
        """Those in the summary, so none while the run is going."""
        return list((self.summary or {}).get("warnings", []))

    def member(self, number: int) -> "Results":
        """Of a sweep whose output.members is true."""
        return open(self.folder / "members" / f"{integer(number, 'the member'):06d}")

    def path(self, id: int) -> "pandas.DataFrame":
        """One particle's values, indexed by the times of the snapshots that have it."""
        import pandas

        id, rows = integer(id, "id"), {}
        for snapshot in self:
            with h5py.File(snapshot.path) as file:
                arrays, dimensions = file["particles"], file.attrs["dimensions"]
                row = find_row(arrays["id"], id) if id >= 0 else None
                if row is None:
                    continue
                values = dict(zip("xyz"[:dimensions], arrays["position"][row], strict=False))
                values |= dict(zip(("vx", "vy", "vz")[:dimensions], arrays["velocity"][row], strict=False))
                for name, array in arrays.items():
                    if name not in ("position", "velocity", "id"):
                        axes = "xyz"[:dimensions] if name in VECTORS else "xyz"
                        names = [name] if array.ndim == 1 else [f"{name}_{axis}" for axis in axes]
                        values |= dict(zip(names, np.atleast_1d(array[row]), strict=False))
                rows[float(file.attrs["time"])] = values
        if not rows:
            raise KeyError(f"no snapshot in '{self.folder}' has a particle with the id {id}")
        return pandas.DataFrame.from_dict(rows, orient="index").rename_axis("time")

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"


def open(folder: str | os.PathLike[str]) -> Results:
    """The output of a run or a sweep."""
    path = Path(folder).absolute()
    if not (path / "scenario.json").is_file():
        raise BadInput(f"'{folder}' is not the output folder of a run: it has no scenario.json")
    return Results(path)
