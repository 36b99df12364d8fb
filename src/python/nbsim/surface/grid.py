"""A sparse grid about the particles, whose links are cut by walls.

Its nodes come in small blocks, so its size follows the water and not the domain. Lengths are in cells."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbsim.surface.mesh import Array, Indices, batches
from nbsim.surface.walls import Walls

Field = NDArray[Any]  # float32, with a row for each node

CELLS_IN_A_SPACING = 1.5
BLOCK = 4

# A node that is nearer than this to a wall counts as in it, as no particle comes so near.
SKIN = 0.15
ALMOST = 0.985  # of the way to such a node


def distinct(keys: Indices) -> Indices:
    """Asking for the counts makes NumPy sort, which is far quicker here than its hash table."""
    return np.unique(keys, return_counts=True)[0]


class Blocks:
    """Those that hold the given nodes, and all that touch them."""

    def __init__(self, nodes: Indices) -> None:
        places = nodes // BLOCK
        self._first = places.min(axis=0) - 2
        sides = places.max(axis=0) + 3 - self._first
        self._strides = np.cumprod([1, *sides[:0:-1]])[::-1]
        self._keys = distinct(self._key(places))
        for stride in self._strides:
            self._keys = distinct(np.add.outer([-stride, 0, stride], self._keys))
        self.places = np.column_stack(np.unravel_index(self._keys, sides)) + self._first

    def _key(self, places: Indices) -> Any:
        return (places - self._first) @ self._strides

    def find(self, places: Indices) -> Indices:
        """The index of the block at each place, or -1."""
        keys = self._key(places)
        found = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return np.where(self._keys[found] == keys, found, -1)


class Grid:
    """`links[axis, side]` has each node's neighbor that way, or the node itself where a wall is between."""

    def __init__(self, particles: Array, walls: Walls) -> None:
        self.walls, self.dimensions = walls, walls.space.dimensions
        self.cell = walls.space.spacing / CELLS_IN_A_SPACING
        # So that no node lies on a wall or a level that is a whole number of spacings from there.
        self.origin = walls.space.low + self.cell / 4
        self.blocks = Blocks(np.rint((particles - self.origin) / self.cell).astype(np.int64))
        self.block_shape = (BLOCK,) * self.dimensions
        self._within = np.array(list(np.ndindex(self.block_shape)))
        self.size = len(self.blocks.places) * len(self._within)
        self.links = self._link()
        self.clearances = self._measure()
        self.is_open = self.clearances >= SKIN
        self._cut_nodes, self._reaches = self._cut()

    def find(self, places: Indices) -> Indices:
        within = (places % BLOCK) @ BLOCK ** np.arange(self.dimensions)[::-1]
        return np.asarray(self.blocks.find(places // BLOCK) * len(self._within) + within)

    def positions(self, nodes: Indices) -> Array:
        blocks, within = np.divmod(nodes, len(self._within))
        places = BLOCK * self.blocks.places.take(blocks, axis=0) + self._within.take(within, axis=0)
        return np.asarray(self.origin + self.cell * places)

    def trace(self, nodes: Indices, ways: Array) -> Array:
        """The share of each way from an open node that lies before a wall, or infinity."""
        shares = np.empty(len(nodes))
        for part in batches(len(nodes)):
            starts, clearances = self.positions(nodes[part]), self.cell * self.clearances[nodes[part]]
            shares[part] = self.walls.trace(starts, clearances, self.cell * ways[part])
        return shares

    def _link(self) -> Indices:
        kind = np.int32 if self.size < 2**31 else np.int64
        own = np.arange(self.size, dtype=kind).reshape(-1, *self.block_shape)
        links = np.empty((self.dimensions, 2, *own.shape), kind)
        for axis, side in np.ndindex(self.dimensions, 2):
            beside = self.blocks.find(self.blocks.places + self._unit(axis, side).astype(np.int64))
            np.add(own, (2 * side - 1) * BLOCK ** (self.dimensions - 1 - axis), out=links[axis, side])
            layers, linked = np.moveaxis(own, axis + 1, 1), np.moveaxis(links[axis, side], axis + 1, 1)
            linked[:, -side] = layers[beside, side - 1]
            linked[beside < 0, -side] = layers[beside < 0, -side]
        return links.reshape(self.dimensions, 2, -1)

    def _unit(self, axis: int, side: int) -> Array:
        return np.where(np.arange(self.dimensions) == axis, 2.0 * side - 1, 0)

    def _measure(self) -> Field:
        """The distances to the walls. Only the blocks beside one need them node by node."""
        radius, count = (BLOCK - 1) / 2 * np.sqrt(self.dimensions), len(self._within)
        middles = self.origin + self.cell * (BLOCK * self.blocks.places + (BLOCK - 1) / 2)
        of_blocks = self.walls.distances(middles) / self.cell
        found = np.repeat((of_blocks - radius).astype(np.float32), count)
        near = np.flatnonzero((of_blocks < radius + 1 + SKIN) & (of_blocks > SKIN - radius))
        nodes = np.add.outer(count * near, np.arange(count)).ravel()
        for part in batches(len(nodes)):
            found[nodes[part]] = self.walls.distances(self.positions(nodes[part])) / self.cell
        return found

    def _cut(self) -> tuple[Indices, Field]:
        """Gives the open nodes that lose a link, and how far it is to the wall along each lost one."""
        blocked, cuts = [self._blocked(axis) for axis in range(self.dimensions)], {}
        axes_cut = np.zeros(self.size, np.int8)
        for lower, upper, _ in blocked:
            axes_cut[np.concatenate([lower, upper])] += 1
        for axis, (lower, upper, reaches) in enumerate(blocked):
            for side, (nodes, ends) in enumerate([(upper, lower), (lower, upper)]):
                self.links[axis, side, nodes] = nodes
                # Links that went past one node from two ways would cross, and fold the surface.
                lengths = np.minimum(reaches[side], np.where(axes_cut[ends] > 1, ALMOST, np.inf))
                cuts[axis, side] = nodes[self.is_open[nodes]], lengths[self.is_open[nodes]]
        cut_nodes = distinct(np.concatenate([[self.size], *(nodes for nodes, _ in cuts.values())]))
        table = np.full((len(cut_nodes), self.dimensions, 2), np.inf, np.float32)
        for (axis, side), (nodes, lengths) in cuts.items():
            table[np.searchsorted(cut_nodes, nodes), axis, side] = lengths
        return cut_nodes, table

    def _blocked(self, axis: int) -> tuple[Indices, Indices, list[Array]]:
        """The two ends of each link that a wall cuts, and the reaches down from one and up from the other."""
        above = self.clearances.take(self.links[axis, 1])
        is_open_above = above >= SKIN
        in_doubt = (self.is_open != is_open_above) | (self.is_open & (self.clearances + above < 1 + SKIN))
        lower = np.flatnonzero(in_doubt)
        lower = lower[self.links[axis, 1, lower] != lower]
        upper = self.links[axis, 1, lower]
        up = self._reach(lower, axis, 1)
        is_cut = ~self.is_open[lower] | ~self.is_open[upper] | (up < 1)
        lower, upper, up = lower[is_cut], upper[is_cut], up[is_cut]
        down = self._reach(upper, axis, 0)
        return lower, upper, [np.where(np.isfinite(way), way, ALMOST) for way in (down, up)]

    def _reach(self, nodes: Indices, axis: int, side: int) -> Array:
        """A wall may lie a little past the next node, which it then closes."""
        found, is_open = np.full(len(nodes), np.inf), self.is_open[nodes]
        ways = np.tile((1 + 2 * SKIN) * self._unit(axis, side), (is_open.sum(), 1))
        found[is_open] = (1 + 2 * SKIN) * self.trace(nodes[is_open], ways)
        return found

    def reaches(self, nodes: Indices) -> Field:
        """For each node, axis and side, how far it is to the wall that cuts that link; else infinity."""
        rows = np.searchsorted(self._cut_nodes, nodes)
        return self._reaches[np.where(self._cut_nodes[rows] == nodes, rows, -1)]

    def capacities(self) -> Field:
        """The room that each node stands for."""
        found = np.ones(self.size, np.float32)
        sides = np.where(np.isfinite(self._reaches), self._reaches, 0.5).sum(axis=2)
        found[self._cut_nodes[:-1]] = sides.prod(axis=1)[:-1]
        return found

    def homes(self, particles: Array) -> tuple[Indices, Array]:
        """The nearest node that each particle can see, and its offset from that. If none is open, -1."""
        places = (particles - self.origin) / self.cell
        nearest = np.rint(places)
        nodes, offsets = self.find(nearest.astype(np.int64)), places - nearest
        near = np.flatnonzero(self.clearances[nodes] < 1)
        hidden = near[self._hidden(nodes[near], offsets[near]) > 0]
        least = np.full(len(hidden), np.inf)
        nodes[hidden] = -1
        for corner in product((0, 1), repeat=self.dimensions):
            place = np.floor(places[hidden]) + corner
            others, ways = self.find(place.astype(np.int64)), places[hidden] - place
            costs = np.linalg.norm(ways, axis=1) + 100 * self._hidden(others, ways)
            better = costs < least
            nodes[hidden[better]], offsets[hidden[better]] = others[better], ways[better]
            least[better] = costs[better]
        return nodes, offsets

    def _hidden(self, nodes: Indices, ways: Array) -> Array:
        """How much of each way lies behind a wall; infinity from a node that is in one."""
        found, is_open = np.full(len(nodes), np.inf), self.is_open[nodes]
        seen = np.minimum(self.trace(nodes[is_open], ways[is_open]), 1)
        found[is_open] = np.maximum((1 - seen) * np.linalg.norm(ways[is_open], axis=1) - SKIN / 2, 0)
        return found

    def fill(self, nodes: Indices, offsets: Array, values: Array) -> Field:
        """Shares out the values as if each particle were a cube. What lies behind a wall stays before it."""
        found, width = np.zeros(self.size, np.float32), CELLS_IN_A_SPACING
        for part in batches(len(nodes)):
            places, amounts = nodes[part][None], values[part][None].astype(np.float32)
            for links, offset in zip(self.links, offsets[part].T.astype(np.float32), strict=True):
                below, above = (np.clip((width - 1) / 2 + side * offset, 0, width) for side in (-1, 1))
                places = np.vstack([links[0].take(places), places, links[1].take(places)])
                amounts = np.vstack([amounts * below, amounts * (width - below - above), amounts * above])
            np.add.at(found, places.ravel(), amounts.ravel())
        return found

    def smooth(self, field: Field, passes: int) -> Field:
        """Each pass sums a node's row with its neighbors' along each axis in turn. It reuses the array."""
        spare = np.empty_like(field)
        for below, above in [*self.links] * passes:
            for part in batches(self.size):
                np.add(field[part], field.take(below[part], axis=0), out=spare[part])
                spare[part] += field.take(above[part], axis=0)
            field, spare = spare, field
        return field
