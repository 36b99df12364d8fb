"""The closed surface round any particles, which holds their volume. docs/surfaces.md explains the method."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from nbsim.surface.contour import contour
from nbsim.surface.grid import BLOCK, CELLS_IN_A_SPACING, Field, Grid
from nbsim.surface.mesh import Array, Indices, Mesh, Values, joined
from nbsim.surface.spray import spray
from nbsim.surface.walls import Walls

# Of smoothing, for the fraction of water and then for its wider mean.
NEAR_PASSES, WIDE_PASSES = 2, 4

# The level that puts a flat surface where it is, and how far the fit of the volume may take it.
LEVEL, LOWEST_LEVEL, HIGHEST_LEVEL = 0.5, 0.05, 0.85

# Water is squeezed by up to this share of its volume, so a surface that is this near is left where it is.
SLACK = 0.01
TOLERANCE = 0.002
MOST_TRIES = 8

BLOCKS_IN_A_PORTION = 3000


def fractions(grid: Grid, homes: Indices, offsets: Array) -> tuple[Field, Field]:
    """The share of the open space about each node that water fills, nearby and over a wider range."""
    near = grid.smooth(
        np.column_stack([grid.fill(homes, offsets, np.ones(len(homes))), grid.capacities()]), NEAR_PASSES
    )
    fraction = near[:, 0] / near[:, 1]
    wide = grid.smooth(fraction.copy(), WIDE_PASSES)
    return fraction, wide / np.float32(3 ** (grid.dimensions * WIDE_PASSES))


def fitted(grid: Grid, near: Field, wide: Field, volume: float) -> tuple[Mesh, Indices]:
    """The surface on which near^2 = level * wide, for the level that gives it the volume."""
    roots = np.sqrt(wide)

    def at(level: float) -> tuple[Mesh, Indices]:
        return contour(grid, near - np.float32(np.sqrt(level)) * roots)

    level, low, high = LEVEL, LOWEST_LEVEL, HIGHEST_LEVEL
    best = at(level)
    found = best[0].volume
    target = float(np.clip(found, (1 - SLACK) * volume, (1 + SLACK) * volume))
    least, slope = abs(found - target), shrinkage(grid, near, wide)
    for _ in range(MOST_TRIES):
        low, high = (level, high) if found > target else (low, level)
        if least <= TOLERANCE * volume:
            break
        guess = level + (found - target) / slope if slope > 0 else np.inf
        guess = guess if low < guess < high else (low + high) / 2
        tried = at(guess)
        level, found, before = guess, tried[0].volume, (level, found)
        slope = (before[1] - found) / (level - before[0])
        if abs(found - target) < least - TOLERANCE * volume / 10:
            best, least = tried, abs(found - target)
    return best


def shrinkage(grid: Grid, near: Field, wide: Field) -> float:
    """An estimate of the volume that is lost for each unit by which the level rises."""
    band = 0.15
    count = np.count_nonzero(abs(near * near - LEVEL * wide) < band * wide)
    return float(
        count * grid.cell**grid.dimensions * grid.walls.space.spacing ** (3 - grid.dimensions) / band / 2
    )


def values_at(grid: Grid, nodes: Indices, homes: Indices, offsets: Array, values: Values) -> Values:
    """Means over the particles round each node, on its own side of any wall."""
    is_wanted = np.zeros(grid.size, bool)
    is_wanted[nodes] = True
    near = np.flatnonzero(grid.smooth(is_wanted, NEAR_PASSES + 1)[homes])
    homes, offsets = homes[near], offsets[near]

    def spread(column: Array) -> Field:
        return grid.smooth(grid.fill(homes, offsets, column), 1)[nodes]

    weights, found = spread(np.ones(len(near))), {}
    bare = np.flatnonzero(weights == 0)
    nearest = cKDTree(grid.positions(homes)).query(grid.positions(nodes[bare]))[1] if len(bare) else []
    weights[bare] = 1
    for name, array in values.items():
        columns = array[near].reshape(len(near), -1)
        means = np.column_stack([spread(column) / weights for column in columns.T])
        means[bare] = columns[nearest]
        found[name] = means.reshape(len(nodes), *array.shape[1:])
    return found


def bulk(particles: Array, values: Values, walls: Walls) -> Mesh:
    grid = Grid(particles, walls)
    homes, offsets = grid.homes(particles)
    kept = np.flatnonzero(homes >= 0)
    homes, offsets = homes[kept], offsets.take(kept, axis=0)
    mesh, nodes = fitted(grid, *fractions(grid, homes, offsets), len(particles) * walls.space.spacing**3)
    if values and len(nodes):
        mesh.values = values_at(
            grid, nodes, homes, offsets, {key: each[kept] for key, each in values.items()}
        )
    return mesh


def portions(particles: Array, spacing: float) -> list[Indices]:
    """Bodies of water that are apart get their grids a few at a time, since each needs a margin round it."""
    places = ((particles - particles.min(axis=0)) * (CELLS_IN_A_SPACING / spacing / BLOCK)).astype(np.int64)
    sides = places.max(axis=0) + 1
    keys, blocks = np.unique(np.ravel_multi_index(tuple(places.T), sides), return_inverse=True)
    if len(keys) <= BLOCKS_IN_A_PORTION:
        return [np.arange(len(particles))]
    pairs = cKDTree(np.column_stack(np.unravel_index(keys, sides))).query_pairs(1.9, output_type="ndarray")
    touching = coo_matrix((np.ones(len(pairs), bool), tuple(pairs.T)), (len(keys), len(keys)))
    bodies = connected_components(touching, directed=False)[1]
    numbers = (np.cumsum(np.bincount(bodies)) // BLOCKS_IN_A_PORTION)[bodies][blocks]
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def envelope(particles: Array, values: Values, walls: Walls) -> Mesh:
    """Each particle stands for a cube of one spacing."""
    parts = [Mesh("", values={name: array[:0].astype(np.float32) for name, array in values.items()})]
    rest = np.arange(len(particles))
    if len(rest) and walls.space.dimensions == 3:
        drops, taken = spray(particles, values, walls)
        parts, rest = [*parts, drops], np.delete(rest, taken)
    for portion in portions(particles.take(rest, axis=0), walls.space.spacing) if len(rest) else []:
        rows = rest[portion]
        parts.append(
            bulk(particles.take(rows, axis=0), {key: each[rows] for key, each in values.items()}, walls)
        )
    return joined("", parts)
