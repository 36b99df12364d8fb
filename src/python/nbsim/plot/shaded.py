"""A picture of a 3D run. VTK draws the scene, and Matplotlib its text, which so stays sharp in a PDF."""

from typing import Any

import numpy as np

from nbsim import Results, Snapshot
from nbsim.plot.agents import MOST_DARTS, Agents, headings
from nbsim.plot.camera import Camera
from nbsim.plot.coloring import Coloring
from nbsim.plot.elastic import Cells
from nbsim.plot.grids import choose_grid
from nbsim.plot.labels import draw_labels
from nbsim.plot.lines import Lines
from nbsim.plot.look import Look
from nbsim.plot.marks import marks_of, outline
from nbsim.plot.rulers import draw_rulers, widest_text
from nbsim.plot.scenery import Scenery
from nbsim.plot.scenes import MOST_DOTS, Array, Scene, gas_of, new_figure, pixel_axes, sampled, some_of
from nbsim.plot.stage import MATTE, Stage
from nbsim.surface import water_surface

VIEW, LAND_VIEW = (24, -62), (36, -62)  # from a low eye, hills would hide a river

# The opacity of water, without and with bodies or lines to be seen in it. Any array but the speed is there to
# be read off the key, so less may tint it.
WATER, DYE = (0.86, 0.62), (1, 0.85)
LINE, FRAME = (0.04, 0.04, 0.04), (0.75, 0.75, 0.75)

# In points: the room that a key takes, and its bar's width and greatest height.
KEY, BAR, BAR_HEIGHT = 68, 8, 170

# Its corners, along the heading and in two directions across it, in lengths; and its faces.
DART = np.array([[0.6, 0, 0], [-0.4, 0.26, 0], [-0.4, -0.13, 0.225], [-0.4, -0.13, -0.225]])
DART_FACES = np.array([[0, 1, 2], [0, 2, 3], [0, 3, 1], [1, 3, 2]])


def steps_of(path: Array) -> Array:
    return np.stack([path[:-1], path[1:]], axis=1)


def darts_of(points: Array, directions: Array, lengths: Array) -> tuple[Array, Any]:
    across = headings(np.cross(directions, np.eye(3)[abs(directions).argmin(axis=1)]))[0]
    frames = np.stack([directions, across, np.cross(directions, across)], axis=1) * lengths[:, None, None]
    triangles = DART_FACES + len(DART) * np.arange(len(points))[:, None, None]
    return (points[:, None] + DART @ frames).reshape(-1, 3), triangles.reshape(-1, 3)


class Shaded(Scene):
    def __init__(self, run: Results, look: Look) -> None:
        super().__init__(run, run, look, "snapshots; for charts, add --probes")
        choose_grid(run, look.grid, is_flat=False)
        self.run, samples = run, some_of(run)
        self.coloring = Coloring(self.scenario, look, samples, [0, 1, 2])
        self.lines, self.cells = Lines(run), Cells(run, samples)
        self.scenery = Scenery(run, samples, self.cells, look.opacity)
        marks = marks_of(run) if look.labels else []
        low, high = self.find_bounds(samples, [mark.points for mark in marks if not mark.is_gauge])
        is_plain = self.is_water or look.particles
        self.agents = None if is_plain else Agents(run, samples, float((high - low).max()), look.trail)

        self.lay_out(low, high)
        self.stage = Stage(self.camera)
        self.frame = [] if self.is_water else [self.stage.segments(steps_of(outline(low, high)), FRAME, 1)]
        if marks:
            self.title.set_text(self.stamp(samples[-1]))
            draw_labels(self.axes, [mark.within(low, high) for mark in marks], self.camera.project)

    def find_bounds(self, samples: list[Snapshot], more: list[Array]) -> tuple[Array, Array]:
        """For water, just what is in use, less the farthest spray. For agents, where they may be."""
        crowds, skin = filter(len, self.scenery.crowds), np.array([[-0.1], [0.1]]) * self.spacing
        points = [np.percentile(crowd, [0.2, 99.8], axis=0) + skin for crowd in crowds] + more
        if self.is_water:
            points += self.scenery.extents
            points += [nodes for one in samples for nodes in self.lines.at(one.time)]
        every = np.concatenate(points if self.is_water and points else [*points, self.domain])
        return every.min(axis=0), every.max(axis=0)

    def lay_out(self, low: Array, high: Array) -> None:
        point = self.dpi / 72
        keys = [key for key in (self.coloring.key, self.cells.key) if key]
        has_legend = self.coloring.name == "species"
        room = KEY * (len(keys) + 1.3 * has_legend)
        digits = max(widest_text(*pair) for pair in zip(low, high, strict=True))
        margins = np.array([40 + digits, 40, 20 + digits + room, 22]) * point
        view = self.look.view or (LAND_VIEW if self.is_water and self.scenery.has_ground else VIEW)
        self.camera = Camera(low, high, np.array(view), self.look.width, margins, 150 * point)
        width, height = self.camera.size
        self.figure = new_figure(width, height / width, self.dpi)
        self.figure.set_layout_engine("none")
        self.picture = self.figure.figimage(np.zeros((height, width, 3), np.uint8), origin="lower", zorder=-1)
        self.axes = pixel_axes(self.figure)
        self.title = self.axes.text(10 * point, height - 10 * point, "", va="top", size=12)
        draw_rulers(self.axes, self.camera, self.axis_name)
        bar = min(BAR_HEIGHT * point / height, 0.7)
        for number, key in enumerate(keys):
            left = 1 - (room - KEY * number) * point / width
            place = (left, (1 - bar) / 2, BAR * point / width, bar)
            key.draw(self.figure, cax=self.figure.add_axes(place, label="<colorbar>"))
        if has_legend:
            self.coloring.add_legend(self.figure, "upper right")

    def water(self, snapshot: Snapshot) -> list[Any]:
        values = self.coloring.values(snapshot)
        if self.coloring.key and not self.coloring.is_heading:
            mesh = water_surface(self.run, snapshot, {"shown": values})
            colors = self.coloring.rgba(mesh.values["shown"])[:, :3]
        else:  # a mean of two species' numbers, or of two angles, would be that of a third
            mesh = water_surface(
                self.run, snapshot, dict(zip("rgb", self.coloring.rgba(values).T, strict=False))
            )
            colors = np.column_stack([mesh.values[channel] for channel in "rgb"])
        opacities = WATER if self.coloring.name == "speed" else DYE
        opacity = opacities[self.lines.exist or self.scenery.has_bodies]
        return self.stage.liquid(mesh.points, mesh.triangles, colors, opacity) if len(mesh.triangles) else []

    def balls(self, snapshot: Snapshot) -> list[Any]:
        """A gas would hide the liquid."""
        kept = ~gas_of(self.scenario, snapshot)
        colors = self.coloring.rgba(self.coloring.values(snapshot)[kept])[:, :3]
        width = (1.2 * self.spacing or self.dart_length(kept.sum()) / 2) / self.camera.pixel
        return [self.stage.dots(snapshot.position[kept], colors, max(width, 1), as_balls=True)]

    def dart_length(self, count: float) -> float:
        return float(np.clip(650 / np.sqrt(count + 1), 5, 14)) * self.camera.pixel * self.dpi / 100

    def flock(self, agents: Agents, snapshot: Snapshot) -> list[Any]:
        colors = self.coloring.rgba(self.coloring.values(snapshot))[:, :3]
        directions, moves = headings(snapshot.velocity)
        darts = agents.darts(snapshot) & moves
        dots = ~darts & sampled(snapshot.id, MOST_DOTS / max(agents.count, 1))
        is_crowd = agents.count > MOST_DARTS
        length = self.dart_length(min(agents.count, 5000) if is_crowd else agents.count)
        width = 1 if is_crowd else length / self.camera.pixel / 2.5
        actors = [self.stage.dots(snapshot.position[dots], colors[dots], width)]

        colors = colors * (
            0.5 if is_crowd else 1
        )  # the few darts must stand out from dots of their own color
        lengths = length * agents.scales[snapshot.species[darts]]
        shapes = darts_of(snapshot.position[darts], directions[darts], lengths)
        actors.append(self.stage.facets(*shapes, colors[darts].repeat(len(DART), axis=0), MATTE))
        trails = agents.trails(snapshot)
        faded = np.column_stack([colors[trails.rows], 0.6 * trails.strength]).repeat(2, axis=0)
        return [*actors, self.stage.segments(trails.ends, faded, self.dpi / 100)]

    def particles(self, snapshot: Snapshot) -> list[Any]:
        if self.agents:
            return self.flock(self.agents, snapshot)
        return self.balls(snapshot) if self.look.particles else self.water(snapshot)

    def show(self, snapshot: Snapshot) -> None:
        solids = self.scenery.actors(self.stage, snapshot)
        width = 2.2 * self.dpi / 100
        lines = [self.stage.segments(steps_of(nodes), LINE, width) for nodes in self.lines.at(snapshot.time)]
        particles = self.particles(snapshot)
        has_ghosts = bool(solids) and not self.is_water and self.look.opacity is None
        actors = self.frame + solids + lines + particles
        self.picture.set_data(self.stage.render(actors, particles if has_ghosts else []))
        self.title.set_text(self.stamp(snapshot))
