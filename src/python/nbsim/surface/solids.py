"""A run's solids at any snapshot: their meshes, and the walls that they are to the water."""

import json
import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkDoubleArray
from vtkmodules.vtkFiltersCore import vtkImplicitPolyDataDistance

from nbsim.input_files import InputFiles
from nbsim.library import BadInput
from nbsim.results import Results, Snapshot
from nbsim.surface.elastic import elastic_mesh
from nbsim.surface.envelope import envelope
from nbsim.surface.mesh import Array, Mesh, in_3d, vtk_array
from nbsim.surface.poses import Pose, Poses
from nbsim.surface.shapes import Shape
from nbsim.surface.space import Space, scenario_of
from nbsim.surface.walls import Wall, Walls

ENDLESS_KINDS = ("terrain", "heightmap")

# So that a movie reads and meshes each shape once. None stands for one whose file is gone or has changed.
shapes_of_runs: WeakKeyDictionary[Results, dict[str, Shape | None]] = WeakKeyDictionary()


class Solids:
    def __init__(self, run: Results) -> None:
        scenario = scenario_of(run)
        self.run, self.items, self.space = run, scenario.get("solids", []), Space(scenario)
        self.names = [keys.get("name") or f"solid_{index}" for index, keys in enumerate(self.items)]
        self._poses = Poses(run, scenario, self.space)
        self._files = InputFiles(run.folder)
        self._shapes = shapes_of_runs.setdefault(run, {})
        self._stand_ins: dict[int, tuple[Path, Mesh]] = {}

    def at(self, snapshot: Snapshot) -> list[Mesh]:
        """One for each of the scenario's `solids`. An elastic one has its `von_mises` stress."""
        poses = self._poses.at(snapshot)
        return [
            replace(self._mesh(index, poses.get(index), snapshot.time), name=name)
            for index, name in enumerate(self.names)
        ]

    def walls(self, snapshot: Snapshot) -> Walls:
        poses = self._poses.at(snapshot)
        found = (self._wall(index, poses.get(index), snapshot.time) for index in range(len(self.items)))
        return Walls(self.space, [wall for wall in found if wall])

    def _shape(self, index: int) -> Shape | None:
        keys = self.items[index]["shape"]
        source = json.dumps([keys, self.space.domain, self.space.spacing, self.space.radius])
        if source not in self._shapes:
            try:
                self._shapes[source] = Shape(self._files.as_read(keys), self.space)
            except BadInput as error:
                self._shapes[source] = None
                instead = "shown roughly, from its wall particles" if self.run.solids else "left out"
                warnings.warn(f"the solid {self.names[index]!r} is {instead}: {error}", stacklevel=2)
        return self._shapes[source]

    def _mesh(self, index: int, pose: Pose | None, time: float) -> Mesh:
        if "elastic" in self.items[index]:
            return elastic_mesh(self._cells(time), index, self.space, self.space.spacing)
        shape = self._shape(index)
        if not shape:
            return self._stand_in(index, time)
        mesh = shape.mesh
        return Mesh("", pose.apply(mesh.points) if pose else mesh.points.copy(), mesh.triangles.copy())

    def _cells(self, time: float) -> Snapshot:
        if not self.run.elastic:
            raise BadInput(f"'{self.run.folder}' has no elastic_*.hdf, which hold its elastic solids")
        cells = self.run.elastic.at(time)
        if cells.time != time:
            warnings.warn(
                f"the elastic solids have no file at time {time:g}, so are shown at {cells.time:g}",
                stacklevel=2,
            )
        return cells

    def _stand_in(self, index: int, time: float) -> Mesh:
        if not self.run.solids:
            return Mesh("")
        particles = self.run.solids.at(time if index in self._poses.moving else 0)
        if index not in self._stand_ins or self._stand_ins[index][0] != particles.path:
            whole = particles.get("volume_share", np.ones(len(particles["id"]))) >= 0.5
            points = particles["position"][whole & (particles["species"] == index)]
            self._stand_ins[index] = particles.path, envelope(points, {}, Walls(self.space, [], False))
        return self._stand_ins[index][1]

    def _wall(self, index: int, pose: Pose | None, time: float) -> Wall | None:
        keys, space = self.items[index], self.space
        if "elastic" in keys:
            # In 2D it is so thick that its sides are always nearer than its ends.
            return wall_of_mesh(elastic_mesh(self._cells(time), index, space, 100 * space.spacing), space)
        shape = self._shape(index)
        if not shape:
            return None
        measure, sign = shape.distances, -1 if keys.get("inside") else 1
        corners = np.array(
            list(product(*zip(shape.low - space.radius, shape.high + space.radius, strict=True)))
        )
        is_endless = sign < 0 or keys["shape"]["type"] in ENDLESS_KINDS
        return Wall(
            lambda points: sign * measure(pose.undo(points, space) if pose else points),
            None if is_endless else pose.apply(corners) if pose else corners,
        )


def wall_of_mesh(mesh: Mesh, space: Space) -> Wall:
    corners = mesh.points[:, : space.dimensions]
    middle = in_3d((corners.min(axis=0) + corners.max(axis=0)) / 2)
    centered = Pose(np.eye(3), np.zeros(3), middle)
    measure = mesh_distances(replace(mesh, points=mesh.points - middle))
    return Wall(lambda points: measure(in_3d(centered.undo(points, space))), corners)


def mesh_distances(mesh: Mesh) -> Callable[[Array], Array]:
    function = vtkImplicitPolyDataDistance()
    function.SetInput(mesh.polydata())

    def measure(points: Array) -> Array:
        found = vtkDoubleArray()
        function.FunctionValue(vtk_array(points), found)
        return np.array(vtk_to_numpy(found))

    return measure
