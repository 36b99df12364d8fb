"""The surface between a grid's wet and dry nodes.

It has one vertex on each link that it crosses, so it is closed and manifold wherever those vertices lie."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

from nbsim.surface.grid import BLOCK, SKIN, Field, Grid
from nbsim.surface.mesh import Array, Indices, Mesh, filtered, in_3d, vtk_array

Mask = NDArray[np.bool_]

TILE = BLOCK + 1
TILES_AT_ONCE = 1 << 11

# In cells. Vertices stay this far from nodes and corners, so that no two meet.
MARGIN = 0.01

# In cells. A renderer could not tell which is in front, if the water lay exactly in a wall's face.
HAIR = 0.003

TAUBIN_FACTORS = (0.6, -0.63) * 3


def tiles_to_draw(grid: Grid, is_wet: Mask) -> Iterator[Indices]:
    """The nodes of each block that the surface crosses, with one more layer from the blocks after it.

    The last item of `is_wet` is false, and stands for all nodes that the grid lacks."""
    corners = list(product((0, 1), repeat=grid.dimensions))
    blocks = np.array([grid.blocks.find(grid.blocks.places + corner) for corner in corners])
    count = BLOCK**grid.dimensions
    wet = np.append(np.count_nonzero(is_wet[:-1].reshape(-1, count), axis=1), 0)[blocks].sum(axis=0)
    is_flat = grid.dimensions == 2  # Then every wet node is on a face of the slab.
    blocks = blocks[:, (wet > 0) & ((wet < count * len(corners)) | is_flat)].T
    over, within = np.divmod(np.indices((TILE,) * grid.dimensions), BLOCK)
    over = np.ravel_multi_index(tuple(over), (2,) * grid.dimensions)
    within = np.ravel_multi_index(tuple(within), grid.block_shape)
    for start in range(0, len(blocks), TILES_AT_ONCE):
        tiles = np.maximum(count * blocks[start : start + TILES_AT_ONCE].take(over, axis=1) + within, -1)
        wet = np.count_nonzero(is_wet[tiles].reshape(len(tiles), -1), axis=1)
        if (is_crossed := (wet > 0) & ((wet < TILE**grid.dimensions) | is_flat)).any():
            yield tiles[is_crossed]


def draw_tiles(tiles: Indices, is_wet: Mask) -> tuple[Indices, Indices]:
    """Gives each vertex's link as a key, and the triangles. The tiles are drawn in a row, as one image."""
    is_flat, row = tiles.ndim == 3, tiles.reshape(-1, *tiles.shape[2:])
    wet = is_wet[row][..., None] * np.array([False, True, True, False]) if is_flat else is_wet[row]
    image = vtkImageData(dimensions=wet.shape)
    image.GetPointData().SetScalars(vtk_array(wet.T.astype(np.float32).ravel()))
    edges = vtkFlyingEdges3D(compute_normals=False, compute_scalars=False)
    edges.SetValue(0, 0.5)
    drawn = filtered(image, edges)
    doubled = np.rint(2 * vtk_to_numpy(drawn.GetPoints().GetData())).astype(np.int64)
    triangles = vtk_to_numpy(drawn.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    thrice = doubled[:, 0].take(triangles) @ np.ones(3, np.int64)
    triangles = triangles[thrice // 6 % TILE < BLOCK]  # The others lie between two tiles.
    used = np.flatnonzero(np.bincount(triangles.ravel()))
    numbers = np.zeros(len(doubled), np.int64)
    numbers[used] = np.arange(len(used))
    places, halves = np.divmod(doubled[used], 2)
    sides = wet[tuple(places.T)]
    places += halves * ~sides[:, None]
    layers = is_flat & (places[:, 2] == 2)
    nodes = row[tuple(places.T[: row.ndim])]
    return ((nodes * 3 + halves.argmax(axis=1)) * 2 + sides) * 2 + layers, numbers[triangles]


def crossings(grid: Grid, is_wet: Mask) -> tuple[Indices, Indices]:
    keys, triangles, count = [np.empty(0, np.int64)], [np.empty((0, 3), np.int64)], 0
    for tiles in tiles_to_draw(grid, is_wet):
        own_keys, own_triangles = draw_tiles(tiles, is_wet)
        keys.append(own_keys)
        triangles.append(own_triangles + count)
        count += len(own_keys)
    distinct, numbers = np.unique(np.concatenate(keys), return_inverse=True)
    return distinct, numbers[np.concatenate(triangles)]


def offsets_along(grid: Grid, depths: Field, nodes: Indices, axes: Indices, sides: Indices) -> Array:
    """From each wet node along its link, to the free surface or a wall; and from there into any corner."""
    rows, reaches = np.arange(len(nodes)), grid.reaches(nodes) - HAIR
    wet, dry = depths[nodes], depths[grid.links[axes, sides, nodes]]
    to_surface = np.clip(wet / np.maximum(wet - dry, 1e-30), MARGIN, 1 - MARGIN)
    to_wall = reaches[rows, axes, sides]
    offsets = np.zeros((len(nodes), grid.dimensions))
    offsets[rows, axes] = np.where(np.isfinite(to_wall), to_wall, to_surface) * (2 * sides - 1)
    reaches[rows, axes] = np.inf
    return into_corners(grid, nodes, offsets, reaches)


def into_corners(grid: Grid, nodes: Indices, offsets: Array, reaches: Field) -> Array:
    """Marching cubes would bevel each edge where the water meets a wall, so those vertices slide up to it."""
    is_cut = np.isfinite(reaches)
    rows = np.flatnonzero((is_cut[..., 0] != is_cut[..., 1]).any(axis=1))
    lengths = np.where(is_cut[rows] & ~is_cut[rows, :, ::-1], reaches[rows], 0)
    slides = (lengths[..., 1] - lengths[..., 0]).astype(float)
    # Along both other axes if it can, and else along one. A slanted wall cuts both links, and is met sooner.
    for axes in (np.ones(grid.dimensions), *np.eye(grid.dimensions)):
        tried = np.flatnonzero((slides * axes).any(axis=1))
        ways, starts = slides[tried] * axes, nodes[rows[tried]]
        ways *= (1 - MARGIN) * np.minimum(grid.trace(starts, ways) - HAIR, 1)[:, None]
        ways += offsets[rows[tried]]
        shares = np.minimum(grid.trace(starts, ways), 1)
        fits = shares > 1 - 2 * MARGIN
        offsets[rows[tried[fits]]] = (ways * shares[:, None])[fits]
        slides[tried[fits]] = 0
    return offsets


def relaxed(points: Array, triangles: Indices, is_free: Mask) -> Array:
    """Taubin's smoothing, which evens out the facets and does not shrink. VTK's cannot hold chosen points."""
    starts, ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    starts, ends = starts[is_free[starts]], ends[is_free[starts]]
    weights = 1 / np.bincount(starts)[starts]
    means = csr_matrix((weights, (starts, ends)), (len(points), len(points)))
    for factor in TAUBIN_FACTORS:
        points += factor * (means @ points - points * is_free[:, None])
    return points


def contour(grid: Grid, depths: Field) -> tuple[Mesh, Indices]:
    """Round the open nodes whose depth is positive. Also gives the wet node beside each vertex."""
    keys, triangles = crossings(grid, np.append((depths > 0) & grid.is_open, False))
    nodes, axes, sides, layers = np.unravel_index(keys, (grid.size, 3, 2, 2))
    points, is_rim = grid.positions(nodes), axes < grid.dimensions
    points[is_rim] += grid.cell * offsets_along(grid, depths, nodes[is_rim], axes[is_rim], sides[is_rim])
    points = in_3d(points)
    if grid.dimensions == 2:
        points[:, 2] = grid.walls.space.spacing * (layers - 0.5)
    else:
        points = relaxed(points, triangles, grid.clearances[nodes] >= 1 + SKIN)
    return Mesh("", points, triangles), nodes
