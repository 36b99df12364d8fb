"""Terrain as a block of land, cut out at the sides of the scene."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkPlane
from vtkmodules.vtkFiltersCore import vtkClipPolyData, vtkFeatureEdges

from nbsim.plot.camera import Camera, corners_of
from nbsim.plot.scenes import Array
from nbsim.plot.stage import UNLIT, Finish, Stage
from nbsim.surface.mesh import Mesh, filtered, from_polydata

# From the lowest ground to the highest; what is steep or underground; and the cut.
LAND = LinearSegmentedColormap.from_list("land", ["#5f9350", "#86ab5c", "#b4b873", "#d3c595"])
ROCK, EARTH = np.array(to_rgb("#cdbba0")), to_rgb("#7d6650")

# The steps of voxels would be stripes in a harder light.
SMOOTH, STEPPED = Finish(0.35, 0.75), Finish(0.55, 0.45)

COLUMNS = 24  # along each side, in which the top of the ground is found


def cut_out(mesh: Mesh, camera: Camera) -> tuple[Mesh, Array]:
    """Gives what is within the scene's sides, and the two ends of each edge of its rim."""
    data = replace(mesh, points=mesh.points - camera.middle).polydata()
    for corner, sign in ((camera.low, 1), (camera.high, -1)):
        for normal in sign * np.eye(3)[:2]:
            plane = vtkPlane(origin=tuple(corner - camera.middle), normal=tuple(normal))
            data = filtered(data, vtkClipPolyData(clip_function=plane))
    if data.GetNumberOfCells() == 0:
        return Mesh(""), np.empty((0, 2, 3))
    rim = filtered(data, vtkFeatureEdges(feature_edges=False, non_manifold_edges=False, coloring=False))
    ends = vtk_to_numpy(rim.GetPoints().GetData())[vtk_to_numpy(rim.GetLines().GetConnectivityArray())]
    ends, kept = ends.reshape(-1, 2, 3), from_polydata("", data)
    # Where flat areas were merged, triangles within the land lack neighbors too.
    is_cut = np.isclose(abs(ends), (camera.high - camera.low) / 2, atol=0)[..., :2].all(axis=1).any(axis=1)
    return replace(kept, points=kept.points + camera.middle), ends[is_cut] + camera.middle


def colors_of(mesh: Mesh, camera: Camera, has_caves: bool) -> Array:
    heights, sides = mesh.points[:, 2], camera.high - camera.low
    depths = np.zeros(len(heights))
    if has_caves:
        places = ((mesh.points - camera.low) / sides * COLUMNS).astype(int).clip(0, COLUMNS - 1)
        tops = np.full((COLUMNS, COLUMNS), -np.inf)
        np.maximum.at(tops, (places[:, 0], places[:, 1]), heights)
        depths = (tops[places[:, 0], places[:, 1]] - heights) / (sides.max() / COLUMNS)
    bare = np.clip(depths - 1, 0, 1)[:, None]
    low, high = np.percentile(heights[depths < 1], [1, 99])
    return np.asarray((1 - bare) * LAND((heights - low) / (high - low or 1))[:, :3] + bare * ROCK)


def sides_of(rim: Array, camera: Camera) -> Array:
    """Four corners for each upright strip from the rim down to the floor, and last for the floor."""
    feet = np.where(np.arange(3) == 2, np.minimum(rim, camera.low), rim)
    floor = corners_of(camera.low, camera.high)[[0, 2, 6, 4]]
    return np.concatenate([np.concatenate([rim, feet[:, ::-1]], axis=1), floor[None]])


def is_far(quads: Array, camera: Camera) -> Any:
    """Whether the eye is on the same side of each as the middle of the scene."""
    normals = np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])
    eye, middle = (((point - quads[:, 0]) * normals).sum(axis=1) for point in (camera.eye, camera.middle))
    return eye * middle > 0


def ground_actors(stage: Stage, mesh: Mesh, shape: Any, opacity: float) -> list[Any]:
    """Land with caves lacks its near sides, and each cave its near wall, so that the eye sees into them."""
    mesh, rim = cut_out(mesh, stage.camera)
    if len(mesh.triangles) == 0:
        return []
    has_caves = shape["type"] == "terrain"
    colors = colors_of(mesh, stage.camera, has_caves)
    land = stage.solid(mesh.points, mesh.triangles, colors, STEPPED if has_caves else SMOOTH, opacity)
    land.GetProperty().SetBackfaceCulling(has_caves)
    quads = sides_of(rim, stage.camera)
    quads = quads[is_far(quads, stage.camera)] if has_caves else quads[:-1]
    triangles = np.arange(4 * len(quads)).reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    finish = UNLIT if has_caves else Finish(0.7, 0.6)
    return [land, stage.facets(quads.reshape(-1, 3), triangles, EARTH, finish, opacity)]
