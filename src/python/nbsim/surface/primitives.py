"""Boxes, tanks, spheres, cylinders and polygons as closed bodies. In 2D they are slabs."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from manifold3d import MIN_RELATIVE_PRECISION, CrossSection, Manifold
from scipy.spatial.transform import Rotation

from nbsim.surface.mesh import Array, in_3d
from nbsim.surface.space import Space

# In spacings: how far a facet may stray from its curve.
SAG = 0.01

POINT_KEYS = ("min", "max", "center", "from", "to", "points")


def facets_round(radius: float, space: Space) -> int:
    return 4 * int(np.clip(math.ceil(math.pi / 4 * math.sqrt(radius / (2 * SAG * space.spacing))), 16, 64))


def cuboid(low: Any, high: Any, thickness: float) -> Manifold:
    low, high = np.append(low, -thickness / 2)[:3], np.append(high, thickness / 2)[:3]
    return Manifold.cube(high - low).with_precision(MIN_RELATIVE_PRECISION).translate(low)


def box(keys: Any, space: Space, thickness: float) -> Manifold:
    return cuboid(keys["min"], keys["max"], thickness)


def tank(keys: Any, space: Space, thickness: float) -> Manifold:
    low, high = np.array(keys["min"], float), np.array(keys["max"], float)
    wall = math.ceil(space.radius / space.spacing - 1e-9) * space.spacing
    has_low, has_high = ~space.wraps, ~space.wraps
    has_high[-1] &= keys.get("lid", False)
    inside = cuboid(low - wall * ~has_low, high + wall * ~has_high, 2 * thickness)
    return cuboid(low - wall * has_low, high + wall * has_high, thickness) - inside


def sphere(keys: Any, space: Space, thickness: float) -> Manifold:
    radius, facets = keys["radius"], facets_round(keys["radius"], space)
    if space.dimensions == 3:
        return Manifold.sphere(radius, facets).translate(keys["center"])
    return Manifold.cylinder(thickness, radius, radius, facets).translate([*keys["center"], -thickness / 2])


def cylinder(keys: Any, space: Space, thickness: float) -> Manifold:
    start, end = in_3d(np.array([keys["from"], keys["to"]], float))
    radius, length = keys["radius"], float(np.linalg.norm(end - start))
    if space.dimensions == 3:
        upright = Manifold.cylinder(length, radius, radius, facets_round(radius, space))
        turn = Rotation.align_vectors(end - start, [0, 0, 1])[0]
        return upright.transform(np.column_stack([turn.as_matrix(), start]))
    angle = math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))
    return cuboid([0, -radius], [length, radius], thickness).rotate([0, 0, angle]).translate(start)


def polygon(keys: Any, space: Space, thickness: float) -> Manifold:
    x, y = keys["points"].T
    outline = np.column_stack([x, y])[:: 1 if x @ np.roll(y, -1) > y @ np.roll(x, -1) else -1]
    return Manifold.extrude(CrossSection([outline]), thickness).translate([0, 0, -thickness / 2])


PRIMITIVES: dict[str, Callable[[Any, Space, float], Manifold]] = {
    kind.__name__: kind for kind in (box, tank, sphere, cylinder, polygon)
}


def primitive(keys: Any, space: Space, thickness: float, origin: Array) -> Manifold:
    """In its place, as measured from the origin. It is made near zero, since map coordinates lose detail."""
    points = {key: np.array(keys[key], float) for key in POINT_KEYS if key in keys}
    anchor = next(iter(points.values())).reshape(-1, space.dimensions)[0]
    body = PRIMITIVES[keys["type"]](
        keys | {key: each - anchor for key, each in points.items()}, space, thickness
    )
    turn = Rotation.from_euler("xyz", np.append([0, 0], keys.get("rotate", 0))[-3:], degrees=True)
    pivot, shift = (np.append(keys.get(key, []), [0.0] * 3)[:3] for key in ("pivot", "translate"))
    place = turn.apply(in_3d(anchor) - pivot) + pivot + shift - origin
    return body.with_precision(MIN_RELATIVE_PRECISION).transform(np.column_stack([turn.as_matrix(), place]))
