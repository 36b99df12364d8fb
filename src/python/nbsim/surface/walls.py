"""All that bounds the water at one time: the solids, and the faces of the domain."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nbsim.surface.mesh import Array, Indices
from nbsim.surface.space import Space

# In spacings. Distances are cut off at FAR. A ray has met a wall once it is within TOUCH of it.
FAR = 3
TOUCH = 0.01


@dataclass
class Wall:
    distances: Callable[[Array], Array]
    hull: Array | None  # points whose box holds it, if any does


@dataclass
class Walls:
    space: Space
    items: list[Wall]
    has_faces: bool = True

    def distances(self, points: Array) -> Array:
        """To the nearest; negative inside."""
        found = np.full(len(points), FAR * self.space.spacing)
        if self.has_faces:
            np.minimum(found, self.space.distances_to_faces(points), out=found)
        columns = np.ascontiguousarray(points.T)
        for wall in self.items:
            near = self._near(wall, columns)
            if len(near):
                found[near] = np.minimum(found[near], wall.distances(points.take(near, axis=0)))
        return found

    def _near(self, wall: Wall, columns: Array) -> Indices:
        is_near = np.ones(columns.shape[1], bool)
        if wall.hull is not None:
            margin = FAR * self.space.spacing
            low, high = wall.hull.min(axis=0) - margin, wall.hull.max(axis=0) + margin
            for axis in np.flatnonzero(~self.space.wraps):
                is_near &= (columns[axis] > low[axis]) & (columns[axis] < high[axis])
        return np.flatnonzero(is_near)

    def trace(self, starts: Array, clearances: Array, ways: Array) -> Array:
        """The share of each way that lies before a wall, or infinity if it meets none.

        A ray steps by its distance from the walls, so it cannot pass one, however thin (sphere tracing)."""
        touch, lengths = TOUCH * self.space.spacing, np.maximum(np.linalg.norm(ways, axis=1), 1e-300)
        shares = np.full(len(starts), np.inf)
        rays = np.flatnonzero(clearances < lengths)
        gone, steps = np.zeros(len(rays)), clearances[rays]
        while len(rays):
            gone += steps
            left = self.distances(starts[rays] + ways[rays] * (gone / lengths[rays])[:, None])
            met = left < touch
            rest = left * steps / np.maximum(steps - left, steps / 16)  # at the slope of the last step
            shares[rays[met]] = ((gone + rest) / lengths[rays])[met]
            goes_on = ~met & (gone + left < lengths[rays])
            rays, gone, steps = rays[goes_on], gone[goes_on], left[goes_on]
        return shares
