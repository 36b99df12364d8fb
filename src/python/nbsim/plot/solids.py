"""Where a run's solids are, as points to draw."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbsim import Results
from nbsim.simulation import Scenario

Array = NDArray[np.float64]

# How many places are tried, for solids that have no particles.
SAMPLES = 1e6


@dataclass
class Dots:
    positions: Array
    pitch: float
    is_ground: NDArray[np.bool_]


class Solids:
    """In 3D a tank that stands still is left to its outline, since its walls would hide the water.
    Elastic solids are left to their cells."""

    def __init__(self, run: Results, cut: tuple[int, float] | None) -> None:
        self.run, self.cut, self.scenario = run, cut, run.scenario
        self.items = self.scenario.get("solids", [])
        self.in_3d = len(self.scenario["domain"]["min"]) == 3 and not cut
        self.outlined = [k for k, solid in enumerate(self.items) if self.in_3d and is_plain_tank(solid)]
        self.moves = any("motion" in solid or solid["free"] for solid in self.items)
        self.left_out = self.outlined + [k for k, solid in enumerate(self.items) if "elastic" in solid]
        self.grounds = [
            k for k, solid in enumerate(self.items) if solid["shape"]["type"] in ("terrain", "heightmap")
        ]
        self.loaded: Scenario | None = None
        self.last: Dots | None = None

    def at(self, time: float) -> Dots | None:
        if len(self.left_out) < len(self.items) and (self.moves or not self.last):
            self.last = self.from_particles(time) if self.run.solids else self.from_shapes(time)
        return self.last

    def from_particles(self, time: float) -> Dots:
        walls = self.run.solids.at(time)
        kept = ~np.isin(walls.species, self.left_out)
        return Dots(
            walls.position[kept],
            self.scenario["model"]["spacing"],
            np.isin(walls.species[kept], self.grounds),
        )

    def from_shapes(self, time: float) -> Dots:
        """Agents meet the shapes themselves, so those are sampled."""
        if not self.loaded:
            drawn = [solid for k, solid in enumerate(self.items) if k not in self.outlined]
            few: dict[str, Any] = {
                "particles": [
                    {key: group[key] for key in group.keys() & {"name"}} | {"count": 0}
                    for group in self.scenario["particles"]
                ],
                "probes": [],
            }
            self.loaded = Scenario(self.scenario | few | {"solids": drawn})
        low, high = (np.array(self.scenario["domain"][corner], float) for corner in ("min", "max"))
        if self.cut:
            low[self.cut[0]] = high[self.cut[0]] = self.cut[1]
        sides = (high - low)[high > low]
        pitch = float(sides.prod() / (SAMPLES if self.in_3d else SAMPLES / 8)) ** (1 / len(sides))
        lines = [
            np.arange(a + pitch / 2, b, pitch) if b - a > pitch else np.array([(a + b) / 2])
            for a, b in zip(low, high, strict=True)
        ]
        points = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, len(low))
        distances = self.loaded.solid_distances(points, time)
        points = points[distances < 0]
        return Dots(points, pitch, np.full(len(points), bool(self.grounds)))


def is_plain_tank(solid: Any) -> bool:
    shape = solid["shape"]
    return (
        shape["type"] == "tank"
        and "motion" not in solid
        and "elastic" not in solid
        and not solid["free"]
        and not {"rotate", "translate"} & set(shape)
    )
