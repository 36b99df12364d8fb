"""What meshes need to know of a scenario's domain and model."""

from typing import Any

import numpy as np

from nbsim.library import BadInput
from nbsim.results import Results
from nbsim.surface.mesh import Array

# Agents' solids are drawn to this share of their radius.
AGENT_DETAIL = 1 / 8


class Space:
    """A 2D scene is shown as a slab about z = 0, one `spacing` thick."""

    def __init__(self, scenario: Any) -> None:
        self.domain, model = scenario["domain"], scenario["model"]
        self.low, self.high = np.array(self.domain["min"], float), np.array(self.domain["max"], float)
        self.dimensions = len(self.low)
        self.boundary = np.broadcast_to(self.domain["boundary"], self.dimensions)
        self.wraps = self.boundary == "periodic"
        self.is_water = model["type"] == "sph"
        self.radius = float(2 * model["smoothing"] * model["spacing"] if self.is_water else self.sight(model))
        self.spacing = float(model["spacing"] if self.is_water else AGENT_DETAIL * self.radius)

    def sight(self, model: Any) -> float:
        zones = sum(
            model.get(key, 0) for key in ("repulsion_radius", "orientation_width", "attraction_width")
        )
        side = float((self.high - self.low).min())
        return float(min(model.get("radius") or zones or side / 100, side / 2))

    def laps(self, points: Array) -> Array:
        """How far each point is from its periodic image in the domain."""
        sides = self.high - self.low
        return np.where(self.wraps, (points - self.low) // sides * sides, 0)

    def distances_to_faces(self, points: Array) -> Array:
        """Open faces do not count."""
        distances = np.full(len(points), np.inf)
        for axis in np.flatnonzero(self.boundary != "open"):
            np.minimum(distances, points[:, axis] - self.low[axis], out=distances)
            np.minimum(distances, self.high[axis] - points[:, axis], out=distances)
        return distances


def scenario_of(run: Results) -> Any:
    """Of a single run."""
    scenario = run.scenario
    if "sweep" in scenario:
        raise BadInput(
            f"'{run.folder}' is a sweep; name the folder of one of its members, such as "
            f"'{run.folder / 'members' / '000000'}', which it has if output.members is true"
        )
    return scenario
