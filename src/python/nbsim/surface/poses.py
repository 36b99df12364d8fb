"""Where a snapshot has the rigid solids."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from nbsim.input_files import InputFiles
from nbsim.results import Results, Snapshot
from nbsim.simulation import Scenario
from nbsim.surface.mesh import Array, in_3d
from nbsim.surface.space import Space


@dataclass
class Pose:
    """It turns a solid about `drawn_center`, and takes that point to `center`."""

    rotation: Array
    drawn_center: Array
    center: Array

    def apply(self, points: Array) -> Array:
        axes = points.shape[-1]
        return (points - self.drawn_center[:axes]) @ self.rotation[:axes, :axes].T + self.center[:axes]

    def undo(self, points: Array, space: Space) -> Array:
        """From the nearest periodic image."""
        axes, sides = space.dimensions, space.high - space.low
        arms = points - self.center[:axes]
        if space.wraps.any():
            arms -= np.rint(arms / sides) * sides * space.wraps
        return arms @ self.rotation[:axes, :axes] + self.drawn_center[:axes]


class Poses:
    """A solid that has none is where it was drawn."""

    def __init__(self, run: Results, scenario: Any, space: Space) -> None:
        self.run, self.scenario, self.space = run, scenario, space
        items = scenario.get("solids", [])
        self.moving = [k for k, keys in enumerate(items) if "motion" in keys or keys.get("free")]

    def at(self, snapshot: Snapshot) -> dict[int, Pose]:
        if "domain_min" in snapshot.attributes:
            poses = self._saved(snapshot.table("solids"))
        else:  # The first release saved none.
            find = self._of_walls if len(self.run.solids) > 1 else self._of_motion
            poses = {index: find(index, snapshot.time) for index in self.moving}
        for pose in poses.values():
            pose.center -= in_3d(self.space.laps(pose.center[: self.space.dimensions]))
        return poses

    def _saved(self, rows: dict[str, Any]) -> dict[int, Pose]:
        return {
            int(index): Pose(
                Rotation.from_quat(np.roll(rows["orientation"][k], -1)).as_matrix(),
                rows["drawn_center"][k],
                rows["center"][k],
            )
            for k, index in enumerate(rows.get("index", []))
        }

    def _of_walls(self, index: int, time: float) -> Pose:
        """The best fit of its wall particles to those at the start."""
        first, now = (
            walls["position"][walls["species"] == index]
            for walls in (self.run.solids[0], self.run.solids.at(time))
        )
        first, now = (self._in_one_piece(points) for points in (first, now))
        start, center = first.mean(axis=0), now.mean(axis=0)
        upward = np.eye(3)[self.space.dimensions :]
        turn = Rotation.align_vectors(np.vstack([now - center, upward]), np.vstack([first - start, upward]))
        return Pose(turn[0].as_matrix(), start, center)

    def _in_one_piece(self, points: Array) -> Array:
        for axis in np.flatnonzero(self.space.wraps):
            points[:, axis] = np.unwrap(points[:, axis], period=(self.space.high - self.space.low)[axis])
        return in_3d(points)

    @cached_property
    def _loaded(self) -> Scenario:
        """A wave maker's stroke depends on the water, but no motion depends on agents."""
        groups = [
            {key: group[key] for key in group.keys() & {"name"}} | {"count": 0}
            for group in self.scenario["particles"]
        ]
        needed = self.scenario | {"probes": []} | ({} if self.space.is_water else {"particles": groups})
        return Scenario(InputFiles(self.run.folder).as_read(needed))

    def _of_motion(self, index: int, time: float) -> Pose:
        rotation, shift = self._loaded.solid_pose(index, time)
        middle = in_3d((self.space.low + self.space.high) / 2)
        return Pose(rotation, middle, rotation @ middle + shift)
