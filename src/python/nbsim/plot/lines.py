"""A run's mooring lines, as curves to draw."""

from typing import Any

import numpy as np
from matplotlib.patheffects import withStroke

from nbsim import Results
from nbsim.plot.solids import Array

# A light edge shows a line against water of any color.
STYLE = {"color": "black", "linewidth": 1.2, "path_effects": [withStroke(linewidth=2.6, foreground="white")]}


class Lines:
    """They are drawn whole and in front, in a cut too, since the water would hide them."""

    def __init__(self, run: Results) -> None:
        self.series, self.domain = run.lines, run.scenario["domain"]
        self.curves: list[Any] = []

    def at(self, time: float) -> list[Array]:
        """Each line's nodes. One that crosses a periodic face is in pieces."""
        if not self.series:
            return []
        nodes = self.series.at(time)
        low, high = np.array(self.domain["min"]), np.array(self.domain["max"])
        wraps = np.array(self.domain["boundary"]) == "periodic"
        laps = np.where(wraps, (nodes.position - low) // (high - low), 0)
        breaks = np.diff(np.column_stack([nodes.line, laps]), axis=0).any(axis=1)
        return np.split(nodes.position - laps * (high - low), np.flatnonzero(breaks) + 1)

    def draw(self, axes: Any, time: float, shown: list[int]) -> None:
        for curve in self.curves:
            curve.remove()
        self.curves = [axes.plot(*nodes[:, shown].T, zorder=100, **STYLE)[0] for nodes in self.at(time)]
