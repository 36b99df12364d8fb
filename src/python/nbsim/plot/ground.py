"""Terrain as a block of land."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_rgb

from nbsim.plot.scenes import Array, Mask
from nbsim.plot.stage import UNLIT, Finish, Stage
from nbsim.surface import Mesh

# From the lowest ground to the highest; the walls of caves; and the sides of the block.
LAND = LinearSegmentedColormap.from_list("land", ["#5f9350", "#86ab5c", "#b4b873", "#d3c595"])
ROCK, EARTH = np.array(to_rgb("#cdbba0")), to_rgb("#7d6650")

# The steps of voxels would be stripes in a harder light.
SMOOTH, STEPPED, SIDE = Finish(0.35, 0.75), Finish(0.55, 0.45), Finish(0.7, 0.6)

COLUMNS = 24  # along each side, in which the top of the ground is found


def sides_of(mesh: Mesh) -> Mask:
    """The triangles of the block's four sides and its bottom."""
    low, high = mesh.points.min(axis=0), mesh.points.max(axis=0)
    gaps = np.column_stack([mesh.points - low, (high - mesh.points)[:, :2]])
    return np.asarray((gaps < 1e-6 * (high - low).max())[mesh.triangles].all(axis=1).any(axis=1))


def colors_of(points: Array, has_caves: bool) -> Array:
    heights, width = points[:, 2], np.ptp(points[:, :2], axis=0).max() / COLUMNS
    depths = np.zeros(len(heights))
    if has_caves:
        x, y = ((points - points.min(axis=0))[:, :2] / width).astype(int).T
        tops = np.full((COLUMNS + 1, COLUMNS + 1), -np.inf)
        np.maximum.at(tops, (x, y), heights)
        depths = (tops[x, y] - heights) / width
    bare = np.clip(depths - 1, 0, 1)[:, None]
    low, high = np.percentile(heights[depths < 1], [1, 99])
    return np.asarray((1 - bare) * LAND((heights - low) / (high - low or 1))[:, :3] + bare * ROCK)


def ground_actors(stage: Stage, mesh: Mesh, has_caves: bool, opacity: float) -> list[Any]:
    """So that the eye sees into caves, the block then lacks its near sides, and each cave its near wall."""
    is_side = sides_of(mesh)
    sides = stage.facets(mesh.points, mesh.triangles[is_side], EARTH, UNLIT if has_caves else SIDE, opacity)
    sides.GetProperty().SetFrontfaceCulling(has_caves)
    if is_side.all():
        return [sides]
    used, corners = np.unique(mesh.triangles[~is_side].ravel(), return_inverse=True)
    points, finish = mesh.points[used], STEPPED if has_caves else SMOOTH
    land = stage.solid(points, corners.reshape(-1, 3), colors_of(points, has_caves), finish, opacity)
    land.GetProperty().SetBackfaceCulling(has_caves)
    return [sides, land]
