"""A picture of a 2D run, or of a cut through a 3D one."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.path import Path

from nbsim import Results, Snapshot
from nbsim.plot.agents import MOST_DARTS, Agents, headings
from nbsim.plot.coloring import Coloring
from nbsim.plot.elastic import Cells
from nbsim.plot.grids import Underlay, choose_grid
from nbsim.plot.labels import draw_labels
from nbsim.plot.lines import Lines
from nbsim.plot.look import Look
from nbsim.plot.marks import marks_of
from nbsim.plot.scenes import MOST_DOTS, Array, Mask, Scene, gas_of, new_figure, pixel_axes, sampled, some_of
from nbsim.plot.solids import FlatSolids

# A dot's width in spacings: one that leaves no gaps, one that stands apart, and a gas's.
FULL, APART, GAS = 1.45, 1.05, 0.35

# How near a cut a particle must be, in spacings. A round number is often just midway between two layers.
LAYER = 0.55

# Its corners, along the heading and across it, in lengths.
DART = np.array([[0.6, 0], [-0.4, 0.3], [-0.2, 0], [-0.4, -0.3]])


class Flat(Scene):
    def __init__(self, run: Results, look: Look) -> None:
        super().__init__(run, run, look, "snapshots; for charts, add --probes")
        samples = some_of(run)
        self.solids, self.lines, self.cells = FlatSolids(run, self.cut), Lines(run), Cells(run, samples)
        self.shown = [axis for axis in range(samples[0].dimensions) if not self.cut or axis != self.cut[0]]
        self.coloring = Coloring(self.scenario, look, samples, self.shown)
        marks = marks_of(run) if look.labels else []
        low, high = self.find_bounds(samples, [mark.points for mark in marks if not mark.is_gauge])
        sides = (high - low)[self.shown]
        self.thickness = LAYER * self.spacing or float(sides.max()) / 60
        self.agents = None if self.is_water or look.particles else self.follow(run, samples, sides.max())

        aspect = float(np.clip(0.8 * sides[1] / sides[0] + 0.09, 0.2, 1))
        self.figure = new_figure(look.width, max(aspect, 0.33 if marks else 0), self.dpi)
        self.axes: Any = self.figure.add_subplot(aspect="equal")
        grid = choose_grid(run, look.grid, is_flat=True)
        self.underlay = (
            Underlay(run, grid, self.cut, [one.time for one in samples], self.axes) if grid else None
        )
        self.axes.set(**{f"{x}lim": (low[k], high[k]) for x, k in zip("xy", self.shown, strict=True)})
        self.label_axes(self.axes, self.shown)
        self.add_keys()
        self.axes.set_title(self.stamp(samples[-1]))
        for _ in range(2):  # the layout settles in the second
            self.figure.draw_without_rendering()
        self.figure.set_layout_engine("none")
        self.points_per_length = float(self.axes.transData.get_matrix()[0, 0] * 72 / self.dpi)
        self.drawn: list[Any] = []
        if marks:
            draw_labels(pixel_axes(self.figure), [mark.within(low, high) for mark in marks], self.project)

    def project(self, points: Array) -> Array:
        return np.asarray(self.axes.transData.transform(points[:, self.shown]))

    def follow(self, run: Results, samples: list[Snapshot], width: float) -> Agents:
        seen = sum(self.in_cut(one.position).sum() for one in samples)
        share = max(seen, 1) / max(sum(len(one.id) for one in samples), 1)
        return Agents(run, samples, width, self.look.trail, share)

    def add_keys(self) -> None:
        for key in filter(None, (self.cells.key, self.coloring.key)):
            key.draw(self.figure, ax=self.axes, shrink=0.7, pad=0.02)
        if self.coloring.name == "species":
            self.coloring.add_legend(self.figure, "outside right upper")

    def find_bounds(self, samples: list[Snapshot], more: list[Array]) -> tuple[Array, Array]:
        """For water, just what is in use. For agents, the domain and any that are beyond it."""
        points = [one.position for one in samples] + more
        for time in [one.time for one in samples if self.is_water]:
            points += [self.solids.at(time).positions, *self.lines.at(time)]
            points += [np.vstack([*self.cells.at(time)[0].swapaxes(0, 1)])] if self.cells.series else []
        every = np.concatenate(points if self.is_water and any(map(len, points)) else [*points, self.domain])
        return every.min(axis=0) - self.spacing, every.max(axis=0) + self.spacing

    def in_cut(self, points: Array, pitch: float = 0) -> Mask:
        if not self.cut:
            return np.ones(len(points), bool)
        return np.asarray(abs(points[:, self.cut[0]] - self.cut[1]) <= (LAYER * pitch or self.thickness))

    def draw_dots(self, points: Array, colors: Any, ids: Any, pitch: float, size: float = FULL) -> None:
        """Without a pitch, their number decides their width."""
        kept = self.in_cut(points, pitch)
        count = max(self.agents.count if self.agents else kept.sum(), 1)
        share = min(MOST_DOTS / max(kept.sum(), 1), 1)
        kept &= sampled(ids, share)
        width = size * pitch * self.points_per_length or np.clip(250 / np.sqrt(count), 1, 4)
        width = max(width / np.sqrt(share if pitch else 1), 0.8)
        colors = np.broadcast_to(colors, (len(points), np.shape(colors)[-1]))[kept]
        self.drawn.append(self.axes.scatter(*points[kept][:, self.shown].T, width**2, colors, linewidths=0))

    def add(self, collection: Any) -> None:
        self.drawn.append(self.axes.add_collection(collection, autolim=False))

    def draw_agents(self, agents: Agents, snapshot: Snapshot, colors: Array) -> None:
        directions, moves = headings(snapshot.velocity[:, self.shown])
        seen, darts = self.in_cut(snapshot.position), agents.darts(snapshot) & moves
        self.draw_dots(snapshot.position[~darts], colors[~darts], snapshot.id[~darts], 0)
        is_crowd = agents.count > MOST_DARTS
        if is_crowd:  # the few darts must stand out from dots of their own color
            colors = colors * (0.35, 0.35, 0.35, 1)
        trails = agents.trails(snapshot)
        faded = np.column_stack([colors[trails.rows, :3], 0.6 * trails.strength])[seen[trails.rows]]
        steps = trails.ends[seen[trails.rows]][..., self.shown]
        self.add(LineCollection(steps, colors=faded, linewidths=0.6, capstyle="butt", zorder=1.5))

        rows = np.flatnonzero(darts & seen)
        rows = rows[np.argsort(agents.scales[snapshot.species[rows]], kind="stable")]
        points = 6 if is_crowd else np.clip(450 / np.sqrt(agents.count + 1), 3.5, 7.5)
        lengths = np.minimum(points * agents.scales[snapshot.species[rows], None], 16)
        along = directions[rows] * lengths / self.points_per_length
        frames = np.stack([along, along[:, ::-1] * (-1, 1)], axis=1)
        corners = snapshot.position[rows][:, None, self.shown] + DART @ frames
        self.add(PolyCollection(corners, facecolors=colors[rows], linewidths=0, zorder=1.6))

    def draw_cells(self, time: float) -> None:
        """In a cut, each is a dot."""
        corners, colors = self.cells.at(time)
        if self.cut:
            self.draw_dots(corners.mean(axis=1), colors, np.arange(len(corners)), self.spacing)
        else:
            self.add(
                PolyCollection(list(corners), facecolors=colors, edgecolors=colors, linewidths=0.3, zorder=2)
            )

    def show(self, snapshot: Snapshot) -> None:
        while self.drawn:
            self.drawn.pop().remove()
        solids = self.solids.at(snapshot.time)
        self.draw_dots(solids.positions, solids.colors, np.arange(len(solids.positions)), solids.pitch)
        colors = self.coloring.rgba(self.coloring.values(snapshot))
        if self.agents:
            self.draw_agents(self.agents, snapshot, colors)
        else:
            is_gas = gas_of(self.scenario, snapshot)
            for kept, size in ((is_gas, GAS), (~is_gas, APART if self.look.particles else FULL)):
                self.draw_dots(snapshot.position[kept], colors[kept], snapshot.id[kept], self.spacing, size)
        for triangles, color in self.solids.fillings(snapshot):
            whole = Path.make_compound_path_from_polys(triangles)  # apart, they would show seams
            self.add(PathCollection([whole], facecolors=[color], linewidths=0, zorder=1.8))
        if self.cells.series:
            self.draw_cells(snapshot.time)
        if self.underlay:
            self.underlay.show(snapshot.time)
        self.drawn += self.lines.draw(self.axes, snapshot.time, self.shown)
        self.axes.set_title(self.stamp(snapshot))
