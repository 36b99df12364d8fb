"""Draws marks over a picture, with names that keep clear of one another."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.patheffects import withStroke

from nbsim.plot.marks import Mark
from nbsim.plot.scenes import Array

PROBE, OPENING = "#b3261e", "#0b7a3b"
FONT, LONGEST_NAME = 9, 40
HALO = [withStroke(linewidth=2.6, foreground="white")]

# The places that a name may take round its mark, the best first: directions, and distances in points.
TURNS = np.radians([50, 130, 90, 15, 165, -50, -130, -90, 70, 110, 32, 148, -20, -160, -70, -110])
WAYS = np.column_stack([np.cos(TURNS), np.sin(TURNS)])
DISTANCES = np.array([9, 20, 34, 50, 70, 95, 125])


def free_place(anchor: Array, half: Array, taken: Array, figure: Any) -> Array | None:
    """For the center of a name with these half sides. `taken` has the center and half sides of each box."""
    reach = DISTANCES[:, None, None] * figure.dpi / 72 + np.min(half / abs(WAYS), axis=1, keepdims=True)
    centers = (anchor + reach * WAYS).reshape(-1, 2)
    is_free = (abs(centers[:, None] - taken[:, 0]) >= half + taken[:, 1]).any(axis=2).all(axis=1)
    is_free &= ((centers >= half) & (centers + half <= figure.bbox.size)).all(axis=1)
    return centers[is_free.argmax()] if is_free.any() else None


def draw_mark(axes: Any, mark: Mark, places: Array) -> None:
    color = OPENING if mark.is_opening else PROBE
    if len(places) == 1:
        axes.plot(*places.T, "o", color=color, markersize=5.5, markeredgecolor="white", markeredgewidth=0.9)
    else:
        style = "--" if mark.is_gauge else "-"
        axes.plot(*places.T, style, color=color, linewidth=2 if mark.is_opening else 1.1, path_effects=HALO)
        axes.fill(*places.T, color=color, alpha=0.12 if mark.is_face else 0, linewidth=0)


def boxes_of_text(figure: Any) -> list[Array]:
    """Titles, scales and keys."""
    figure.draw_without_rendering()
    parts = [text for axes in figure.axes for text in (axes.title, *axes.texts)] + figure.legends
    parts += [axis for axes in figure.axes if axes.axison for axis in (axes.xaxis, axes.yaxis)]
    parts += [axes for axes in figure.axes if axes.get_label() == "<colorbar>"]
    boxes = [box for part in parts if (box := part.get_tightbbox(None)) is not None]
    return [np.array([box.p0 + box.size / 2, box.size / 2]) for box in boxes if box.width > 0]


def draw_labels(axes: Any, marks: list[Mark], project: Callable[[Array], Array]) -> None:
    """`axes` are in pixels, as is what `project` gives."""
    figure, point = axes.figure, axes.figure.dpi / 72
    anchors = [project(mark.anchor[None])[0] for mark in marks]
    taken = np.array(boxes_of_text(figure) + [[anchor, [3 * point] * 2] for anchor in anchors])
    unnamed = 0
    for mark, anchor in zip(marks, anchors, strict=True):
        draw_mark(axes, mark, project(mark.points))
        color = OPENING if mark.is_opening else PROBE
        name = mark.name if len(mark.name) <= LONGEST_NAME else mark.name[: LONGEST_NAME - 1] + "…"
        box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": color, "linewidth": 0.6}
        text = axes.text(0, 0, name, color=color, size=FONT, ha="center", va="center", bbox=box, zorder=5)
        half = text.get_window_extent().size / 2 + 3 * point
        center = free_place(anchor, half, taken, figure)
        if center is None:
            text.remove()
            unnamed += 1
            continue
        text.set_position(center)
        axes.plot(*np.transpose([anchor, center]), color=color, linewidth=0.6, zorder=1.9)
        taken = np.append(taken, [[center, half]], axis=0)
    if unnamed:
        note = f"{unnamed} more have no room for their names"
        axes.text(4 * point, 4 * point, note, color=PROBE, size=FONT, path_effects=HALO)
