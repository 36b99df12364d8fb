"""A scenario's shapes: how far points are from them, and their triangles."""

import json
from functools import cached_property
from typing import Any

import numpy as np
from manifold3d import Manifold, ManifoldError, Mesh64, OpType
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from vtkmodules.vtkFiltersCore import vtkOrientPolyData

from nbsim.library import load
from nbsim.process import process
from nbsim.surface.mesh import Array, Mesh, filtered, from_polydata, in_3d, welded
from nbsim.surface.primitives import PRIMITIVES, primitive
from nbsim.surface.space import Space

# In spacings: how near two faces are to count as flush, and how far beside one the solid is looked for.
FLUSH = 1e-4
BESIDE = 0.05

MOST_VOTERS = 20_000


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
        mesh = welded(Mesh("", points, np.arange(len(points)).reshape(-1, 3)))
        is_own_file = self.keys["type"] == "mesh" and not self.keys.get("subtract")
        return turned_outward(mesh, self) if is_own_file else mesh

    @cached_property
    def mesh(self) -> Mesh:
        is_plain = self.keys["type"] not in PRIMITIVES and not self.keys.get("subtract")
        origin = in_3d((self.low + self.high) / 2)
        body = None if is_plain else body_of(self.keys, self.space, self.space.spacing, origin)
        if body is None:
            return self.own_mesh()
        made = self._within_period(body).to_mesh64()
        return Mesh("", made.vert_properties + origin, np.array(made.tri_verts, np.int64))

    def _within_period(self, body: Manifold) -> Manifold:
        sides = self.high - self.low
        for axis in np.flatnonzero(
            self.space.wraps & (sides > (1 - 1e-9) * (self.space.high - self.space.low))
        ):
            for normal in (np.eye(3)[axis], -np.eye(3)[axis]):
                body = body.trim_by_plane(normal, -sides[axis] / 2)
        return body


def turned_outward(mesh: Mesh, shape: Shape) -> Mesh:
    """A file's triangles may face either way. Those of each part are made to agree, and then vote."""
    agreeing = vtkOrientPolyData(consistency=True, non_manifold_traversal=False)
    triangles = from_polydata("", filtered(mesh.polydata(), agreeing)).triangles
    edges = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    count, parts = connected_components(
        coo_matrix((np.ones(triangles.size, bool), edges), (len(mesh.points),) * 2)
    )
    voters = triangles[:: len(triangles) // MOST_VOTERS + 1]
    corners = mesh.points[voters]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas, centers = np.linalg.norm(normals, axis=1), corners.mean(axis=1)
    steps = BESIDE * shape.space.spacing * normals / np.maximum(areas, 1e-300)[:, None]
    rises = (shape.distances(centers + steps) - shape.distances(centers - steps)) / shape.space.spacing
    votes = np.bincount(parts[voters[:, 0]], areas * rises.round(4), count)
    is_inward = votes[parts[triangles[:, :1]]] < 0
    return Mesh("", mesh.points, np.where(is_inward, triangles[:, ::-1], triangles))


def closed_body(mesh: Mesh, origin: Array) -> Manifold | None:
    try:
        return Manifold(Mesh64(mesh.points - origin, np.ascontiguousarray(mesh.triangles, np.uint64)))
    except ManifoldError:
        return None


def body_of(keys: Any, space: Space, thickness: float, origin: Array) -> Manifold | None:
    """With exact cuts, and measured from the origin; or None if it has a part that is not closed."""
    if keys["type"] in PRIMITIVES:
        whole: Manifold | None = primitive(keys, space, thickness, origin)
    else:
        whole = closed_body(Shape(keys | {"subtract": []}, space).own_mesh(), origin)
    cuts = [body_of(cut, space, 2 * thickness, origin) for cut in keys.get("subtract", [])]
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
