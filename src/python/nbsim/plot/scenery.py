"""The solids of a 3D picture, each drawn so that it does not hide what the picture is about."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkCommonDataModel import vtkPlane, vtkPlaneCollection, vtkStaticCellLocator
from vtkmodules.vtkFiltersGeneral import vtkClipClosedSurface

from nbsim import Results, Snapshot
from nbsim.plot.camera import Camera
from nbsim.plot.coloring import solid_color
from nbsim.plot.elastic import Cells
from nbsim.plot.ground import ground_actors
from nbsim.plot.rulers import ticks_of
from nbsim.plot.scenes import Array, Mask, gas_of, sampled
from nbsim.plot.stage import PALE, SATIN, Stage
from nbsim.surface import Mesh, Solids
from nbsim.surface.mesh import filtered, from_polydata

WALL, JOINT, EDGE = map(to_rgb, ("#fbfaf8", "#d4d4d4", "#9a9a9a"))
TILES = 20  # the most in a row of a tank
MOST_HIDDEN, GLASS = 0.6, 0.22  # a solid that would hide more of the particles has this opacity
RAYS = 100  # by which that is judged
OVERHANG = 0.004  # how far a solid may reach past the scene, in diagonals


def is_ground(solid: Any) -> bool:
    return solid["shape"]["type"] in ("terrain", "heightmap")


def extent_of(mesh: Mesh, domain: Array, is_ground: bool) -> Array:
    """Its bounds within the domain; but a hill may rise above that."""
    extent = np.array([mesh.points.min(axis=0), mesh.points.max(axis=0)]).clip(*domain)
    if is_ground:
        extent[1, 2] = mesh.points[:, 2].max()
    return np.asarray(extent)


def trimmed(mesh: Mesh, camera: Camera) -> Mesh:
    """Without what reaches past the scene. The cuts of a closed mesh are closed."""
    reach = (camera.high - camera.low) / 2 + OVERHANG * camera.diagonal
    near = replace(mesh, points=mesh.points - camera.middle)
    if (abs(near.points) <= reach).all():
        return mesh
    planes = vtkPlaneCollection()
    for normal in np.vstack([np.eye(3), -np.eye(3)]):
        planes.AddItem(vtkPlane(origin=tuple(-normal * reach), normal=tuple(normal)))
    data = filtered(
        near.polydata(), vtkClipClosedSurface(clipping_planes=planes, tolerance=1e-7 * camera.diagonal)
    )
    kept = from_polydata("", data) if data.GetNumberOfCells() else Mesh("")
    return replace(kept, points=kept.points + camera.middle)


def facing(mesh: Mesh, point: Array) -> Mask:
    a, b, c = mesh.points[mesh.triangles.T]
    return np.asarray((np.cross(b - a, c - a) * (point - a)).sum(axis=1) > 0)


def tank_actors(stage: Stage, mesh: Mesh, is_still: bool) -> list[Any]:
    """Its inner edges, and those inner faces that are turned to the eye: the floor and the far walls."""
    camera = stage.camera
    middle = (mesh.points.min(axis=0) + mesh.points.max(axis=0)) / 2
    mesh = replace(mesh, triangles=mesh.triangles[facing(mesh, middle)])
    mesh = trimmed(mesh, camera) if is_still else mesh
    if len(mesh.triangles) == 0:
        return []
    far = mesh.triangles[facing(mesh, camera.eye)]
    actors = [stage.solid(mesh.points, far, WALL, PALE), stage.creases(mesh.points, mesh.triangles, EDGE)]
    if is_still:  # They give a sense of depth, and show that the water is clear.
        side = np.diff(ticks_of(0, (camera.high - camera.low).max(), TILES))[0]
        actors += stage.tiles(mesh.points, far, JOINT, side)
    return actors


def share_hidden(mesh: Mesh, points: Array, camera: Camera) -> float:
    """That of the points which the mesh would hide from the eye. A small one is not worth the work."""
    if len(points) == 0 or len(mesh.triangles) == 0:
        return 0
    if np.ptp(mesh.points, axis=0).max() < points.std(axis=0).max() / 4:
        return 0
    locator = vtkStaticCellLocator(data_set=replace(mesh, points=mesh.points - camera.middle).polydata())
    locator.BuildLocator()
    eye, ends = camera.eye - camera.middle, points - camera.middle
    found: Any = (reference(0.0), [0.0] * 3, [0.0] * 3, reference(0))
    return float(np.mean([locator.IntersectWithLine(eye, end, 0, *found) > 0 for end in ends]))


class Scenery:
    def __init__(self, run: Results, samples: list[Snapshot], cells: Cells, opacity: float | None) -> None:
        self.items, self.cells, self.opacity = run.scenario.get("solids", []), cells, opacity
        self.solids = Solids(run)
        self.poses = [self.solids.at(one) for one in samples]
        self.crowds = [one.position[~gas_of(run.scenario, one)] for one in samples]
        self.few = [each[sampled(np.arange(len(each)), RAYS / max(len(each), 1))] for each in self.crowds]
        domain = np.array([run.scenario["domain"][corner] for corner in ("min", "max")], float)
        self.extents = [
            extent_of(mesh, domain, is_ground(solid))
            for meshes in self.poses
            for mesh, solid in zip(meshes, self.items, strict=True)
            if len(mesh.points)
        ]
        self.is_screen: dict[int, bool] = {}
        self.kept: dict[int, list[Any]] = {}

    @property
    def has_bodies(self) -> bool:
        return any(solid.get("free", False) or "elastic" in solid for solid in self.items)

    @property
    def has_ground(self) -> bool:
        return any(map(is_ground, self.items))

    def hides_most(self, number: int, camera: Camera) -> bool:
        """At some time, as a cup or a pipe does."""
        if number not in self.is_screen:
            self.is_screen[number] = any(
                share_hidden(meshes[number], crowd, camera) > MOST_HIDDEN
                for meshes, crowd in zip(self.poses, self.few, strict=True)
            )
        return self.is_screen[number]

    def actors_of(self, stage: Stage, number: int, mesh: Mesh) -> list[Any]:
        solid, opacity = self.items[number], 1 if self.opacity is None else self.opacity
        if "elastic" in solid:
            colors = self.cells.rgba(mesh.values["von_mises"])[:, :3]
            return [stage.solid(mesh.points, mesh.triangles, colors, SATIN, opacity)]
        if solid["shape"]["type"] == "tank" and not solid.get("free", False):
            return tank_actors(stage, mesh, is_still="motion" not in solid)
        mesh = mesh if solid.get("free", False) else trimmed(mesh, stage.camera)
        if len(mesh.triangles) == 0:
            return []
        if is_ground(solid):
            return ground_actors(stage, mesh, solid["shape"]["type"] == "terrain", opacity)
        if self.opacity is None and self.hides_most(number, stage.camera):
            opacity = GLASS
        actors = [stage.solid(mesh.points, mesh.triangles, solid_color(self.items, number), SATIN, opacity)]
        return actors + ([stage.creases(mesh.points, mesh.triangles, EDGE)] if opacity < 1 else [])

    def actors(self, stage: Stage, snapshot: Snapshot) -> list[Any]:
        for number, mesh in enumerate(self.solids.at(snapshot)):
            solid = self.items[number]
            moves = solid.get("free", False) or "motion" in solid or "elastic" in solid
            if moves or number not in self.kept:
                self.kept[number] = self.actors_of(stage, number, mesh) if len(mesh.triangles) else []
        return [actor for actors in self.kept.values() for actor in actors]
