"""Running a scenario, reading its output, and the form of a case's result."""

import json
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
CONFIGS = Path(__file__).resolve().parents[2] / "configs"


@dataclass
class Figure:
    """A measured number, which passes if it lies from `low` to `high`."""

    name: str
    value: float
    high: float
    low: float = 0
    form: str = "{:.1%}"

    @property
    def passes(self) -> bool:
        return self.low <= self.value <= self.high


@dataclass
class Curve:
    """The reference is None if it is not at hand."""

    axes: tuple[str, str]
    simulated: list[list[float]]
    reference: list[list[float]] | None = None


@dataclass
class Outcome:
    figures: list[Figure]
    curves: list[Curve] = field(default_factory=list)


def points(x: Any, y: Any) -> list[list[float]]:
    return [np.asarray(x, float).tolist(), np.asarray(y, float).tolist()]


@dataclass
class Bench:
    """Where one case runs. Without `data`, cases fall back on a few cited figures."""

    command: Path
    folder: Path
    data: Path | None = None

    def run(self, config: str, settings: dict[str, Any]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        words = [word for key, value in settings.items() for word in ("--set", f"{key}={json.dumps(value)}")]
        arguments = [
            "run",
            CONFIGS / config,
            "--output",
            self.folder / "run",
            "--overwrite",
            "--quiet",
            *words,
        ]
        subprocess.run([self.command, *map(str, arguments)], check=True)

    def write_table(self, name: str, header: str, *columns: Any) -> str:
        self.folder.mkdir(parents=True, exist_ok=True)
        np.savetxt(self.folder / name, np.column_stack(columns), delimiter=",", header=header, comments="")
        return str((self.folder / name).resolve())

    def reference(self, name: str) -> Array | None:
        """By column."""
        return np.loadtxt(self.data / name, delimiter=",", skiprows=1).T if self.data else None

    def probes(self) -> Any:
        return np.genfromtxt(self.folder / "run/probes.csv", delimiter=",", names=True)

    def summary(self) -> Any:
        return json.loads((self.folder / "run/summary.json").read_text())

    def snapshots(self) -> Iterator[tuple[float, dict[str, Array]]]:
        for path in sorted(self.folder.glob("run/particles_*.hdf")):
            with h5py.File(path) as file:
                arrays = {name: array[:] for name, array in file["particles"].items()}
                arrays["position"] = arrays["position"][:, : file.attrs["dimensions"]]
                yield float(file.attrs["time"]), arrays

    def crossings(self, in_wall: Callable[[float, Array], Any], *, sealed: bool = True) -> Figure:
        """Particles that were ever seen in a wall; and from a sealed tank, those that were lost."""
        seen = {
            i for time, arrays in self.snapshots() for i in arrays["id"][in_wall(time, arrays["position"])]
        }
        lost = self.summary()["removed"] if sealed else 0
        return Figure("Particles through a wall", len(seen) + lost, 0, form="{:.0f}")


def miss(name: str, value: float, expected: float, limit: float) -> Figure:
    """A value against the expected one, as a share of that."""
    return Figure(name, value / expected - 1, limit, -limit, "{:+.2%}")


def rising_times(time: Array, signal: Array) -> Array:
    """When it passes upward through zero."""
    k = np.flatnonzero((signal[:-1] < 0) & (signal[1:] >= 0))
    return np.asarray(time[k] - signal[k] * (time[k + 1] - time[k]) / (signal[k + 1] - signal[k]))


def period_of(time: Array, signal: Array) -> float:
    return float(np.diff(rising_times(time, signal)).mean())


def outside(position: Array, low: Any, high: Any) -> Any:
    return ((position < low) | (position > high)).any(axis=1)
