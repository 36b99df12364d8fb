"""Drops of a few particles. Each becomes an ellipsoid of its own volume, which needs no grid."""

from typing import Any

import numpy as np
from manifold3d import Manifold
from numpy.typing import NDArray
from scipy.sparse import coo_matrix, csr_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from nbsim.surface.mesh import Array, Indices, Mesh, Values
from nbsim.surface.walls import Walls

# Particles are of one drop if they are within so many spacings.
LINK = 1.5
MOST_IN_A_DROP = 6
MOST_IN_A_BEAD = 2  # a drop that rests on a wall as a ball

# A cube of this many spacings that is this full holds no drop.
CUBE, FULL = 3, 0.7

# The facets round a drop, for up to so many drops.
FACETS = {12: 2_000, 8: 50_000, 4: np.inf}


def outside_bulk(places: Array) -> Indices:
    cubes = ((places - places.min(axis=0)) / CUBE).astype(np.int64)
    keys = cubes @ np.cumprod([1, *cubes.max(axis=0)[:2] + 1])
    _, kinds, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.flatnonzero(counts[kinds] < FULL * CUBE**3)


def find_drops(places: Array) -> Any:
    """A sparse matrix with a row for each drop, and a 1 for each of its particles. Places are in spacings."""
    count, loose = len(places), outside_bulk(places)
    tree = cKDTree(places, leafsize=32, balanced_tree=False, compact_nodes=False)
    others = tree.query(places[loose], MOST_IN_A_DROP + 1, distance_upper_bound=LINK, workers=-1)[1]
    is_small = others[:, -1] == count
    loose, others = loose[is_small], others[is_small]
    rows, columns = np.nonzero(others < count)
    links = coo_matrix((np.ones(len(rows), bool), (loose[rows], others[rows, columns])), (count, count))
    labels = connected_components(links, directed=False)[1]
    sizes = np.bincount(labels)
    is_drop = (np.bincount(labels[loose], minlength=len(sizes)) == sizes) & (sizes <= MOST_IN_A_DROP)
    members = loose[is_drop[labels[loose]]]
    numbers = (np.cumsum(is_drop) - 1)[labels[members]]
    return csr_matrix((np.ones(len(members), np.float32), (numbers, members)), (is_drop.sum(), count))


def means(drops: Any, values: NDArray[Any]) -> NDArray[Any]:
    rows = values.reshape(len(values), -1)
    return np.reshape(drops @ rows / drops.getnnz(axis=1)[:, None], (drops.shape[0], *values.shape[1:]))


def stretches(drops: Any, places: Array, centers: Array) -> Array:
    """For each drop, the matrix that gives a ball of unit volume the drop's volume and proportions."""
    sizes = drops.getnnz(axis=1)
    arms = places[drops.indices] - np.repeat(centers, sizes, axis=0)
    spreads = np.add.reduceat(arms[:, :, None] * arms[:, None], drops.indptr[:-1]) / sizes[:, None, None]
    factors = np.linalg.cholesky(spreads + np.eye(3) / 12)
    return np.array(factors * np.cbrt(sizes / np.linalg.det(factors))[:, None, None])


def unit_ball(drop_count: int) -> tuple[Array, Indices]:
    ball = Manifold.sphere(1, next(facets for facets, most in FACETS.items() if drop_count <= most))
    mesh = ball.to_mesh64()
    return np.array(mesh.vert_properties) / np.cbrt(ball.volume()), np.array(mesh.tri_verts, np.int64)


def is_clear(centers: Array, arms: Array, walls: Walls) -> NDArray[np.bool_]:
    return np.asarray(walls.distances(centers) > np.linalg.norm(arms, axis=2).max(axis=1))


def off_walls(centers: Array, radii: Array, walls: Walls) -> Array:
    """Moves balls until they only touch the walls, if three pushes can."""
    nudges = 0.01 * walls.space.spacing * np.eye(3)
    for _ in range(3):
        distances = walls.distances(centers)
        slopes = np.column_stack([walls.distances(centers + nudge) - distances for nudge in nudges])
        normals = slopes / np.maximum(np.linalg.norm(slopes, axis=1, keepdims=True), 1e-300)
        centers = centers + normals * np.clip(1.01 * radii - distances, 0, radii)[:, None]
    return centers


def spray(particles: Array, values: Values, walls: Walls) -> tuple[Mesh, Indices]:
    """Also gives the particles that it stands for. At a wall, all but the smallest are left to the grid."""
    spacing, origin = walls.space.spacing, walls.space.low
    places = (particles - origin) / spacing
    drops = find_drops(places)
    if drops.shape[0] == 0:
        return Mesh(""), drops.indices
    middles, sizes = means(drops, places), drops.getnnz(axis=1)
    ball, facets = unit_ball(len(sizes))
    centers, arms = (
        origin + spacing * middles,
        spacing * ball @ stretches(drops, places, middles).swapaxes(1, 2),
    )
    is_bead = ~is_clear(centers, arms, walls) & (sizes <= MOST_IN_A_BEAD)
    arms[is_bead] = spacing * np.cbrt(sizes[is_bead])[:, None, None] * ball
    centers[is_bead] = off_walls(centers[is_bead], np.linalg.norm(arms[is_bead, 0], axis=1), walls)
    kept = is_clear(centers, arms, walls)
    drops, points = drops[kept], centers[kept, None] + arms[kept]
    triangles = np.add.outer(len(ball) * np.arange(len(points)), facets).reshape(-1, 3)
    own = {name: np.repeat(means(drops, each), len(ball), axis=0) for name, each in values.items()}
    own = {name: each.astype(np.float32) for name, each in own.items()}
    return Mesh("", points.reshape(-1, 3), triangles, own), drops.indices
