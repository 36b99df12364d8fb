"""Scales along three edges of a 3D scene's box."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from nbsim.plot.camera import Camera, corners_of
from nbsim.plot.scenes import Array

INK, FONT = "0.35", 9
STEEP = 0.95  # the sine of a view so steep that no upright gets a scale

# In points: a tick's length, about a digit's width, and the shortest edge that gets a scale.
TICK, DIGIT, SHORTEST = 3.5, 5.7, 25


def ticks_of(low: float, high: float, count: int) -> Array:
    ticks = np.asarray(MaxNLocator(count, steps=[1, 2, 2.5, 5, 10], min_n_ticks=1).tick_values(low, high))
    slack = 1e-6 * (high - low)
    return np.asarray(ticks[(ticks >= low - slack) & (ticks <= high + slack)])


def text_of(tick: float) -> str:
    """Map coordinates are written in full."""
    return f"{round(tick, 12) + 0:.10g}"


def widest_text(low: float, high: float) -> float:
    """In points."""
    return DIGIT * max(len(text_of(tick)) for tick in ticks_of(low, high, 5))


def outer_edge(camera: Camera, axis: int) -> Array | None:
    """The edge to write on, of those along an axis that are on the box's outline as it is seen: the leftmost
    upright, or else the lowest. Of two that are as low, the right one leaves the left to the upright."""
    corners = corners_of(camera.low, camera.high)
    starts = corners[corners[:, axis] == camera.low[axis]]
    edges = np.stack([starts, np.where(np.arange(3) == axis, camera.high, starts)], axis=1)
    seen = camera.project(edges)
    normals = (seen[:, 1] - seen[:, 0])[:, None, ::-1] * (1, -1)
    sides = ((camera.project(corners) - seen[:, :1]) * normals).sum(axis=2)
    is_outer = (sides > -1e-3).all(axis=1) | (sides < 1e-3).all(axis=1)
    weights = (1, 0) if axis == 2 else (0.01 if abs(camera.back[2]) > STEEP else -0.01, 1)
    scores = np.where(is_outer, seen.mean(axis=1) @ weights, np.inf)
    return edges[scores.argmin()] if is_outer.any() else None


def draw_ruler(axes: Any, camera: Camera, axis: int, name: str, taken: list[Any]) -> None:
    point = axes.figure.dpi / 72
    edge = outer_edge(camera, axis)
    if edge is None:
        return
    start, end = camera.project(edge)
    length = float(np.linalg.norm(end - start))
    if length < SHORTEST * point:
        return
    along = (end - start) / length
    outward = along[::-1] * (1, -1)
    outward *= np.sign(outward @ (start - camera.project(camera.middle))) or 1
    size = np.array([widest_text(*edge[:, axis]), FONT]) * point

    def write(text: str, place: Array, distance: float) -> None:
        """Its near side is that far from the edge. It gives way to what is already written."""
        half = np.array([DIGIT * len(text), FONT]) * point / 2
        center = place + outward * (distance + half @ abs(outward))
        is_inside = (center >= half).all() and (center + half <= axes.figure.bbox.size).all()
        if is_inside and all((abs(center - other) > half + reach + point).any() for other, reach in taken):
            axes.text(*center, text, ha="center", va="center_baseline", color=INK, size=FONT)
            taken.append((center, half))

    axes.plot(*np.transpose([start, end]), color=INK, linewidth=0.6)
    count = int(np.clip(length / (size @ abs(along) + 16 * point), 2, 8))
    for tick in ticks_of(edge[0, axis], edge[1, axis], count):
        place = camera.project(np.where(np.arange(3) == axis, tick, edge[0]))
        axes.plot(*np.transpose([place, place + outward * TICK * point]), color=INK, linewidth=0.6)
        write(text_of(tick), place, 1.6 * TICK * point)
    write(name, (start + end) / 2, 4 * TICK * point + size @ abs(outward))


def draw_rulers(axes: Any, camera: Camera, name_of: Callable[[int], str]) -> None:
    taken: list[Any] = []
    for axis in range(3):
        draw_ruler(axes, camera, axis, name_of(axis), taken)
