"""A run's mooring lines and springs, as curves to draw."""

from typing import Any

import numpy as np
from matplotlib.patheffects import withStroke

from nbsim import Results
from nbsim.plot.scenes import Array
from nbsim.surface.poses import Pose, Poses
from nbsim.surface.space import Space

# A light edge shows a line against water of any color.
STYLE = {"color": "black", "linewidth": 1.2, "path_effects": [withStroke(linewidth=2.6, foreground="white")]}


class Springs:
    def __init__(self, run: Results) -> None:
        self.run, self.scenario, self.space = run, run.scenario, Space(run.scenario)
        self.poses = Poses(run, self.scenario, self.space)
        self.numbers = {solid.get("name"): k for k, solid in enumerate(self.scenario["solids"])}

    def end_of(self, place: list[float] | None, solid: str | None, poses: dict[int, Pose]) -> Array:
        pose = poses.get(self.numbers[solid]) if solid else None
        if place is None:
            return pose.center[: self.space.dimensions] if pose else np.full(self.space.dimensions, np.nan)
        return pose.apply(np.array(place, float)) if pose else np.array(place, float)

    def at(self, time: float) -> list[Array]:
        """The two ends of each, but for one that reaches across a periodic face."""
        poses = self.poses.at(self.run.at(time))
        keys = (("at", "solid"), ("to", "to_solid"))
        pairs = [
            np.array([self.end_of(spring.get(place), spring.get(solid), poses) for place, solid in keys])
            for spring in self.scenario["springs"]
        ]
        longest = np.where(self.space.wraps, (self.space.high - self.space.low) / 2, np.inf)
        return [ends for ends in pairs if (np.ptp(ends, axis=0) < longest).all()]


class Lines:
    def __init__(self, run: Results) -> None:
        self.series, self.domain = run.lines, run.scenario["domain"]
        self.springs = Springs(run) if run.scenario.get("springs") else None
        self.exist = bool(self.series or self.springs)

    def at(self, time: float) -> list[Array]:
        return self.nodes_at(time) + (self.springs.at(time) if self.springs else [])

    def nodes_at(self, time: float) -> list[Array]:
        """Each line's nodes. One that crosses a periodic face is in pieces."""
        if not self.series:
            return []
        nodes = self.series.at(time)
        low, high = np.array(self.domain["min"]), np.array(self.domain["max"])
        wraps = np.array(self.domain["boundary"]) == "periodic"
        laps = np.where(wraps, (nodes.position - low) // (high - low), 0)
        breaks = np.diff(np.column_stack([nodes.line, laps]), axis=0).any(axis=1)
        return np.split(nodes.position - laps * (high - low), np.flatnonzero(breaks) + 1)

    def draw(self, axes: Any, time: float, shown: list[int]) -> list[Any]:
        """In a flat picture they are whole and in front, in a cut too, since the water would hide them."""
        return [axes.plot(*nodes[:, shown].T, zorder=100, **STYLE)[0] for nodes in self.at(time)]
