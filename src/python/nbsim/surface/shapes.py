"""A scenario's shapes: how far points are from them, and their triangles."""

import json
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from manifold3d import CrossSection, Error, Manifold, Mesh64, OpType
from scipy.spatial.transform import Rotation

from nbsim.library import load
from nbsim.process import process
from nbsim.surface.mesh import Array, Mesh, in_3d, welded
from nbsim.surface.space import Space

# In spacings: how far a facet may stray from its curve, and how near two faces are to count as flush.
SAG = 0.01
FLUSH = 1e-4


class Shape:
    def __init__(self, keys: Any, space: Space) -> None:
        self.keys, self.space = keys, space
        self._library = library = load()
        source = {"domain": space.domain, "shape": keys, "spacing": space.spacing, "radius": space.radius}
        with process.using_device():
            handle = library.create("NbShape", "nbsim_shape_load", library.string(json.dumps(source)))
        self._handle = library.ffi.gc(handle, library.c.nbsim_shape_destroy)
        corners = np.empty((2, 3))
        library.c.nbsim_shape_bounds(self._handle, *map(self._doubles, corners))
        self.low, self.high = corners[:, : space.dimensions]

    def _doubles(self, array: Array) -> Any:
        return self._library.ffi.from_buffer("double[]", array)

    def distances(self, points: Array) -> Array:
        """Negative inside, exact near the surface, and never too large."""
        found, given = np.empty(len(points)), np.ascontiguousarray(points, float)
        self._library.c.nbsim_shape_distances(
            self._handle, self._doubles(given), len(given), self._doubles(found)
        )
        return found

    def own_mesh(self) -> Mesh:
        """The library's triangles, which follow a cut only roughly."""
        ffi = self._library.ffi
        corners, count = ffi.new("double **"), ffi.new("size_t *")
        self._library.call("nbsim_shape_triangles", self._handle, corners, count)
        points = np.frombuffer(ffi.buffer(corners[0], 9 * ffi.sizeof("double") * count[0])).reshape(-1, 3)
        return welded(Mesh("", points, np.arange(len(points)).reshape(-1, 3)))

    @cached_property
    def mesh(self) -> Mesh:
        is_plain = self.keys["type"] not in PRIMITIVES and not self.keys.get("subtract")
        body = None if is_plain else body_of(self.keys, self.space, self.space.spacing)
        if body is None:
            return self.own_mesh()
        made = self._within_period(body).to_mesh64()
        return Mesh("", np.array(made.vert_properties, float), np.array(made.tri_verts, np.int64))

    def _within_period(self, body: Manifold) -> Manifold:
        for axis in np.flatnonzero(self.space.wraps):
            if self.high[axis] - self.low[axis] > (1 - 1e-9) * (self.space.high - self.space.low)[axis]:
                normal = np.eye(3)[axis]
                body = body.trim_by_plane(normal, self.low[axis]).trim_by_plane(-normal, -self.high[axis])
        return body


# Each is given its keys and, for 2D, how thick to be.


def facets_round(radius: float, space: Space) -> int:
    return 4 * int(np.clip(math.ceil(math.pi / 4 * math.sqrt(radius / (2 * SAG * space.spacing))), 16, 64))


def cuboid(low: Any, high: Any, thickness: float) -> Manifold:
    low, high = np.append(low, -thickness / 2)[:3], np.append(high, thickness / 2)[:3]
    return Manifold.cube(high - low).translate(low)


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
    points = np.array(keys["points"], float)
    x, y = (points - points[0]).T
    outline = np.column_stack([x, y])[:: 1 if x @ np.roll(y, -1) > y @ np.roll(x, -1) else -1]
    return Manifold.extrude(CrossSection([outline]), thickness).translate([*points[0], -thickness / 2])


PRIMITIVES: dict[str, Callable[[Any, Space, float], Manifold]] = {
    kind.__name__: kind for kind in (box, tank, sphere, cylinder, polygon)
}


def placed(body: Manifold, keys: Any, space: Space) -> Manifold:
    angles = np.ravel(keys.get("rotate", 0.0)).astype(float)
    pivot, shift = (np.append(keys.get(key, []), [0.0] * 3)[:3] for key in ("pivot", "translate"))
    return body.translate(-pivot).rotate(np.append([0.0] * 2, angles)[-3:]).translate(pivot + shift)


def closed_body(mesh: Mesh) -> Manifold | None:
    """None unless the triangles are closed, and all face one way."""
    triangles = mesh.triangles if mesh.volume > 0 else mesh.triangles[:, ::-1]
    body = Manifold(Mesh64(mesh.points, np.ascontiguousarray(triangles, np.uint64)))
    return body if body.status() == Error.NoError else None


def body_of(keys: Any, space: Space, thickness: float) -> Manifold | None:
    """With exact cuts; or None if it has a part that is not closed."""
    if keys["type"] in PRIMITIVES:
        whole: Manifold | None = placed(PRIMITIVES[keys["type"]](keys, space, thickness), keys, space)
    else:
        whole = closed_body(Shape(keys | {"subtract": []}, space).own_mesh())
    cuts = [body_of(cut, space, 2 * thickness) for cut in keys.get("subtract", [])]
    if whole is None or any(cut is None for cut in cuts):
        return None
    return Manifold.batch_boolean([whole, *(grown(cut, space) for cut in cuts)], OpType.Subtract)


def grown(cut: Manifold, space: Space) -> Manifold:
    """By a hair, so that one that ends flush with a face leaves no skin there."""
    if cut.is_empty():
        return cut
    low, high = np.reshape(cut.bounding_box(), (2, 3))
    middle = (low + high) / 2
    return cut.translate(-middle).scale(1 + 2 * FLUSH * space.spacing / (high - low)).translate(middle)
