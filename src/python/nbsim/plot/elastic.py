"""A run's elastic solids, as cells that are colored by their stress."""

from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize

from nbsim import Results, Snapshot
from nbsim.plot.solids import Array

UNITS = {1e6: "MPa", 1e3: "kPa", 1: "Pa"}


class Cells:
    """In 2D they are drawn as they are. In 3D each is a dot, which can be sorted by depth with the water."""

    def __init__(self, run: Results, samples: list[Snapshot]) -> None:
        self.series, self.domain = run.elastic, run.scenario["domain"]
        self.is_flat = len(self.domain["min"]) == 2
        stresses = [self.series.at(one.time).von_mises for one in samples if self.series] or [np.zeros(1)]
        top = float(np.percentile(np.concatenate(stresses), 99.5)) or 1
        self.unit = next((size for size in UNITS if top >= size), 1)
        self.colors = ScalarMappable(Normalize(0, top / self.unit), "copper")
        self.drawn: PolyCollection | None = None

    def add_key(self, axes: Any, pad: float) -> None:
        if self.series:
            label = f"von Mises stress, {UNITS[self.unit]}"
            axes.figure.colorbar(self.colors, ax=axes, label=label, shrink=0.7, pad=pad)

    def at(self, time: float) -> tuple[Array, Array]:
        """Each cell's corners, within a periodic domain, and its color."""
        mesh = self.series.at(time)
        corners = mesh.position[mesh.nodes]
        low, high = np.array(self.domain["min"]), np.array(self.domain["max"])
        wraps = np.array(self.domain["boundary"]) == "periodic"
        laps = np.where(wraps, (corners.mean(axis=1, keepdims=True) - low) // (high - low), 0)
        return corners - laps * (high - low), np.asarray(self.colors.to_rgba(mesh.von_mises / self.unit))

    def draw_flat(self, axes: Any, time: float) -> None:
        if self.drawn:
            self.drawn.remove()
        corners, colors = self.at(time)
        self.drawn = PolyCollection(
            list(corners), facecolors=colors, edgecolors=colors, linewidths=0.3, zorder=2
        )
        axes.add_collection(self.drawn, autolim=False)
