"""A run's elastic solids, as cells that are colored by their stress."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize

from nbsim import Results, Snapshot
from nbsim.plot.coloring import Key
from nbsim.plot.scenes import Array

UNITS = {1e6: "MPa", 1e3: "kPa", 1: "Pa"}

# It is unlike those of water and mud, and stops short of the white of the page.
PALETTE = ListedColormap(colormaps["inferno"](np.linspace(0, 0.9, 256)))


class Cells:
    def __init__(self, run: Results, samples: list[Snapshot]) -> None:
        self.series, self.domain = run.elastic, run.scenario["domain"]
        stresses = [self.series.at(one.time).von_mises for one in samples if self.series] or [np.zeros(1)]
        top = float(np.percentile(np.concatenate(stresses), 99.5)) or 1
        self.unit = next((size for size in UNITS if top >= size), 1)
        self.colors = ScalarMappable(Normalize(0, top / self.unit), PALETTE)
        self.key = Key(self.colors, f"von Mises stress, {UNITS[self.unit]}") if self.series else None

    def rgba(self, stresses: Any) -> Array:
        return np.asarray(self.colors.to_rgba(stresses / self.unit))

    def at(self, time: float) -> tuple[Array, Array]:
        """Each cell's corners, within a periodic domain, and its color."""
        mesh = self.series.at(time)
        corners = mesh.position[mesh.nodes]
        low, high = np.array(self.domain["min"]), np.array(self.domain["max"])
        wraps = np.array(self.domain["boundary"]) == "periodic"
        laps = np.where(wraps, (corners.mean(axis=1, keepdims=True) - low) // (high - low), 0)
        return corners - laps * (high - low), self.rgba(mesh.von_mises)
