"""Where a run's solids are in a flat picture, as points and triangles to draw."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nbsim import Results, Snapshot
from nbsim.input_files import InputFiles
from nbsim.plot.coloring import FIXED, solid_color
from nbsim.plot.scenes import Array, Cut
from nbsim.simulation import Scenario
from nbsim.surface import Solids

# How many places are tried, for solids that have no particles.
SAMPLES = 125_000


@dataclass
class Dots:
    positions: Array
    pitch: float
    colors: Any = FIXED


class FlatSolids:
    """Elastic solids are left to their cells."""

    def __init__(self, run: Results, cut: Cut | None) -> None:
        self.run, self.cut, self.scenario = run, cut, run.scenario
        items = self.scenario.get("solids", [])
        self.moves = any("motion" in solid or solid.get("free", False) for solid in items)
        self.rigid = [k for k, solid in enumerate(items) if "elastic" not in solid]
        self.colors = np.array([solid_color(items, k) for k in range(len(items))])
        self.is_water = self.scenario["model"]["type"] == "sph"
        # A tank's particles fill its walls, and leave gaps for openings.
        hollow = [k for k in self.rigid if items[k]["shape"]["type"] != "tank" or not run.solids]
        self.filled = hollow if self.is_water and not cut else []
        self.meshes = Solids(run)
        self.last: Dots | None = None

    def at(self, time: float) -> Dots:
        if not self.rigid or (self.is_water and not self.run.solids):
            return Dots(np.empty((0, len(self.scenario["domain"]["min"]))), 0)
        if self.moves or not self.last:
            self.last = self.from_particles(time) if self.run.solids else self.from_shapes(time)
        return self.last

    def from_particles(self, time: float) -> Dots:
        walls = self.run.solids.at(time)
        kept = np.isin(walls.species, self.rigid)
        return Dots(walls.position[kept], self.scenario["model"]["spacing"], self.colors[walls.species[kept]])

    def fillings(self, snapshot: Snapshot) -> list[tuple[Array, Array]]:
        """The triangles and the color of each solid of a 2D run, whose particles only line its surface."""
        meshes = self.meshes.at(snapshot) if self.filled else []
        corners = {k: meshes[k].points[meshes[k].triangles] for k in self.filled}
        return [(each[(each[..., 2] > 0).all(axis=1), :, :2], self.colors[k]) for k, each in corners.items()]

    @cached_property
    def shapes(self) -> Scenario:
        groups = self.scenario["particles"]
        empty = [{key: group[key] for key in group.keys() & {"name"}} | {"count": 0} for group in groups]
        solids = InputFiles(self.run.folder).as_read(self.scenario["solids"])
        return Scenario(self.scenario | {"particles": empty, "probes": [], "solids": solids})

    def from_shapes(self, time: float) -> Dots:
        """Agents meet the shapes themselves, so those are sampled."""
        low, high = (np.array(self.scenario["domain"][corner], float) for corner in ("min", "max"))
        if self.cut:
            low[self.cut[0]] = high[self.cut[0]] = self.cut[1]
        pitch = float(np.sqrt((high - low)[high > low].prod() / SAMPLES))
        lines = [
            np.arange(a + pitch / 2, b, pitch) if b - a > pitch else np.array([(a + b) / 2])
            for a, b in zip(low, high, strict=True)
        ]
        points = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, len(low))
        return Dots(points[self.shapes.solid_distances(points, time) < 0], pitch)
