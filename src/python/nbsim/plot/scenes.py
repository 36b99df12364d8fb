"""What a frame shows: the particles among their solids, or a heat map."""

import argparse
import itertools
from typing import Any

import matplotlib
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from nbsim import BadInput, Results, Series, Snapshot
from nbsim.plot.elastic import Cells
from nbsim.plot.grids import Underlay, choose_grid
from nbsim.plot.lines import Lines
from nbsim.plot.solids import Array, Dots, Solids

DPI = 100

# Matplotlib slows down with more dots, and a picture gains nothing.
MOST_DOTS = 150_000

# A group is a gas if another is this many times as dense.
GAS_RATIO = 50

# Users' names are text, and no formulas.
matplotlib.rcParams["text.parse_math"] = False


def new_figure(width: int, aspect: float) -> Figure:
    """Video encoders want even sides."""
    return Figure((width // 2 * 2 / DPI, round(width * aspect / 2) * 2 / DPI), DPI, layout="compressed")


def some_of(series: Series) -> list[Snapshot]:
    every = list(series)
    return [every[k] for k in np.unique(np.linspace(0, len(every) - 1, 7).round().astype(int))]


def parse_cut(text: str | None, dimensions: int) -> tuple[int, float] | None:
    if not text:
        return None
    axis, _, place = text.partition("=")
    try:
        return ["x", "y", "z"][: 3 if dimensions == 3 else 0].index(axis.strip()), float(place)
    except ValueError:
        raise BadInput(f"--slice is '{text}'; expected a plane of a 3D run, such as y=0.3") from None


class Scene:
    def __init__(self, run: Results, series: Series, options: argparse.Namespace, advice: str) -> None:
        if not series:
            raise BadInput(f"'{options.folder}' has no {advice}")
        self.series, self.scenario, self.options = series, run.scenario, options
        self.cut = parse_cut(options.slice, len(self.scenario["domain"]["min"]))
        self.is_water = self.scenario["model"]["type"] == "sph"
        self.figure: Figure
        self.axes: Any

    def label_axes(self, shown: list[int]) -> None:
        for name, axis in zip("xyz", shown, strict=False):
            self.axes.set(**{f"{name}label": "xyz"[axis] + (", m" if self.is_water else "")})

    def stamp(self, snapshot: Snapshot) -> None:
        self.axes.set_title(f"t = {snapshot.time:.4g}{' s' if self.is_water else ''}")

    def show(self, snapshot: Snapshot) -> None:
        raise NotImplementedError


class HeatMaps(Scene):
    """In 3D they are summed along z, unless there is a cut."""

    def __init__(self, run: Results, options: argparse.Namespace) -> None:
        super().__init__(run, run.heat_maps, options, "heat maps; run it with --set output.heat_map=true")
        self.shown = [axis for axis in range(3) if axis != (self.cut[0] if self.cut else 2)]
        low, high = options.range or (0, max(self.flat(one).max() for one in some_of(self.series)) or 1)
        width, height = (np.ptp(self.series[0].axes[axis]) or 1 for axis in self.shown)
        self.figure = new_figure(options.width, float(np.clip(0.8 * height / width + 0.1, 0.3, 1)))
        self.axes = self.figure.add_subplot()
        self.image = self.axes.imshow([[0]], origin="lower", cmap="magma", vmin=low, vmax=high)
        self.figure.colorbar(self.image, label="particles in a cell")
        self.label_axes(self.shown)

    def flat(self, grid: Snapshot) -> Any:
        if not self.cut:
            return grid.particles.sum(axis=0)
        return grid.particles.take(abs(grid.axes[self.cut[0]] - self.cut[1]).argmin(), 2 - self.cut[0])

    def show(self, snapshot: Snapshot) -> None:
        lines = [snapshot.axes[axis] for axis in self.shown]
        self.image.set(
            data=self.flat(snapshot),
            extent=[
                end + side * (line[-1] - line[0]) / max(len(line) - 1, 1) / 2
                for line in lines
                for end, side in ((line[0], -1), (line[-1], 1))
            ],
        )
        self.stamp(snapshot)


def outermost(points: Array, pitch: float) -> NDArray[np.bool_]:
    """Those that lack a neighbor on some side. The rest of a body cannot be seen."""
    if len(points) == 0:
        return np.zeros(0, bool)
    cells = np.floor((points - points.min(axis=0)) / (1.3 * pitch) + 1.25).astype(np.int64)
    strides = np.cumprod([1, *(cells.max(axis=0)[:2] + 2)])
    keys = cells @ strides
    taken = np.unique(keys)
    hidden = np.all([np.isin(taken + side * stride, taken) for stride in strides for side in (-1, 1)], axis=0)
    return np.asarray(~hidden[np.searchsorted(taken, keys)])


class Particles(Scene):
    def __init__(self, run: Results, options: argparse.Namespace) -> None:
        super().__init__(run, run, options, "snapshots; for charts, add --probes")
        self.solids, samples = Solids(run, self.cut), some_of(run)
        self.lines, self.cells = Lines(run), Cells(run, samples)
        self.shown = [axis for axis in range(samples[0].dimensions) if not self.cut or axis != self.cut[0]]
        self.in_3d = len(self.shown) == 3
        several = len(self.scenario["particles"]) > 1 and not self.is_water
        self.color = options.color or ("species" if several else "speed")
        self.low, self.high = self.find_bounds(samples)
        sides = (self.high - self.low)[self.shown]
        self.pitch = self.scenario["model"].get("spacing", 0)
        self.thickness = self.pitch / 2 or float(sides.max()) / 60

        self.figure = new_figure(
            options.width, 0.66 if self.in_3d else float(np.clip(0.8 * sides[1] / sides[0] + 0.09, 0.2, 1))
        )
        self.axes = self.figure.add_subplot(
            **({"projection": "3d", "proj_type": "ortho"} if self.in_3d else {})
        )
        grid = choose_grid(run, options.grid, not self.in_3d)
        self.underlay = (
            Underlay(run, grid, self.cut, [one.time for one in samples], self.axes) if grid else None
        )
        for name, axis in zip("xyz", self.shown, strict=False):
            self.axes.set(**{f"{name}lim": (self.low[axis], self.high[axis])})
        self.label_axes(self.shown)
        self.set_up_3d(sides) if self.in_3d else self.axes.set_aspect("equal")
        self.cells.add_key(self.axes, 0.1 if self.in_3d else 0.02)
        self.colors = self.make_key(samples)
        self.stamp(samples[-1])
        self.figure.draw_without_rendering()
        self.figure.set_layout_engine("none")
        self.points_per_length = self.measure_scale()
        self.dots: Any = None

    def find_bounds(self, samples: list[Snapshot]) -> tuple[Array, Array]:
        """For water, just what is in use. For agents, the domain and any that are beyond it."""
        domain = np.array([self.scenario["domain"][corner] for corner in ("min", "max")], float)
        points = [one.position for one in samples]
        if self.is_water:
            points += [dots.positions for one in samples if (dots := self.solids.at(one.time))]
            points += [nodes for one in samples for nodes in self.lines.at(one.time)]
            points += [
                np.vstack([*self.cells.at(one.time)[0].swapaxes(0, 1)])
                for one in samples
                if self.cells.series
            ]
            points += [
                np.array([self.solids.items[k]["shape"][corner] for corner in ("min", "max")])
                for k in self.solids.outlined
            ]
        every = np.concatenate(points if self.is_water and any(map(len, points)) else [*points, domain])
        margin = self.scenario["model"].get("spacing", 0)
        return every.min(axis=0) - margin, every.max(axis=0) + margin

    def set_up_3d(self, sides: Array) -> None:
        self.axes.set_box_aspect(sides, zoom=1.05)
        self.axes.view_init(*self.options.view)
        self.axes.grid(False)
        for name, side in zip("xyz", sides, strict=True):
            self.axes.locator_params(name, nbins=max(2, round(6 * side / sides.max())))
            getattr(self.axes, f"{name}axis").pane.set_visible(False)
            getattr(self.axes, f"{name}axis").labelpad = 12 * side / sides.max()
        for shape in (self.solids.items[k]["shape"] for k in self.solids.outlined):
            corners = np.array(list(itertools.product(*zip(shape["min"], shape["max"], strict=True))))
            for a, b in itertools.combinations(corners, 2):
                if (a != b).sum() == 1:
                    self.axes.plot(*zip(a, b, strict=True), color="0.5", linewidth=0.7)

    def measure_scale(self) -> float:
        if not self.in_3d:
            return float(self.axes.transData.get_matrix()[0, 0] * 72 / DPI)
        # A level step across the line of sight is not foreshortened.
        turn = np.radians(self.options.view[1])
        ends = (
            self.axes.get_proj()
            @ np.array([[*self.low, 1], [*(self.low + np.array([-np.sin(turn), np.cos(turn), 0])), 1]]).T
        )
        return float(
            np.linalg.norm(np.diff(self.axes.transData.transform((ends[:2] / ends[3]).T), axis=0)) * 72 / DPI
        )

    def values(self, snapshot: Snapshot) -> Any:
        if self.color == "speed":
            return np.linalg.norm(snapshot.velocity, axis=1)
        names = [name for name in snapshot if name not in ("position", "velocity")]
        if self.color not in names:
            raise BadInput(f"--color is '{self.color}'; this run has speed, {', '.join(names)}")
        values = snapshot[self.color]
        if values.ndim == 1:
            return values
        across = self.axis_across(snapshot)
        return np.linalg.norm(values, axis=1) if across is None else values[:, across]

    def axis_across(self, snapshot: Snapshot) -> int | None:
        """A flat picture shows the part of a vector that points out of it, with its sign; unless the run is
        2D, and the vector lies in its plane."""
        values = snapshot.get(self.color)
        if values is None or values.ndim == 1 or self.in_3d:
            return None
        return None if snapshot.dimensions == 2 and values[:, :2].any() else 3 - sum(self.shown)

    def make_key(self, samples: list[Snapshot]) -> ScalarMappable:
        if self.color == "species":
            colors, groups = ScalarMappable(Normalize(-0.5, 9.5), "tab10"), self.scenario["particles"][:10]
            marks = [
                Line2D([], [], marker="o", linestyle="", color=colors.cmap(k)) for k in range(len(groups))
            ]
            self.figure.legend(
                marks,
                [" " + group.get("name", str(k)) for k, group in enumerate(groups)],
                loc="outside right upper",
            )
            return colors
        values = np.concatenate([self.values(one) for one in samples])
        low, high = self.options.range or np.percentile(values if len(values) else [0], [0.5, 99.5])
        if not self.options.range and (self.color == "speed" or (self.color == "pressure" and high > -low)):
            low = 0
        palette = "turbo" if self.color == "speed" else "viridis"
        name, across = self.color, self.axis_across(samples[-1])
        if across is not None:
            name, palette, most = f"{name} along {'xyz'[across]}", "coolwarm", max(-low, high) or 1
            low, high = self.options.range or (-most, most)
        colors = ScalarMappable(Normalize(low, high if high > low else low + 1), palette)
        unit = samples[0].unit("velocity" if self.color == "speed" else self.color) if self.is_water else ""
        unit = unit.replace("^3", "³")
        if self.cells.series and len(values) == 0:
            return colors
        self.figure.colorbar(
            colors,
            ax=self.axes,
            label=name + (f", {unit}" if unit else ""),
            shrink=0.7,
            pad=(0.16 if self.cells.series else 0.1) if self.in_3d else 0.02,
        )
        return colors

    def phases(self, snapshot: Snapshot) -> list[tuple[Any, float]]:
        """Each with the size of its dots. A gas would hide the liquid."""
        if not self.is_water or "gas_strain" not in snapshot:
            return [(slice(None), 1)]
        usual = self.scenario["model"]["density"]
        densities = np.array([group.get("density", usual) for group in self.scenario["particles"]])
        is_gas = GAS_RATIO * densities[snapshot["species"]] <= densities.max()
        return [(~is_gas, 1)] if self.in_3d else [(is_gas, 0.3), (~is_gas, 1)]

    def choose(self, points: Array, pitch: float, ids: Any, size: float = 1) -> tuple[Any, float]:
        """Gives those to draw, and their width. The same ids are left out of every frame."""
        kept = outermost(points, pitch) if self.in_3d and pitch else np.ones(len(points), bool)
        if self.cut:
            kept &= abs(points[:, self.cut[0]] - self.cut[1]) <= (pitch / 2 or self.thickness)
        share = min(MOST_DOTS / max(kept.sum(), 1), 1)
        width = pitch * self.points_per_length * (1.5 if self.in_3d else 1.15) or np.clip(
            250 / np.sqrt(kept.sum() + 1), 1, 4
        )
        return kept & (ids * 0.6180339887 % 1 < share), max(size * width / np.sqrt(share), 0.8)

    def shade(self, solids: Dots) -> Array:
        height = (solids.positions[:, -1] - self.low[-1]) / (self.high[-1] - self.low[-1])
        colors = np.full((len(height), 4), (0.55, 0.55, 0.55, 1))
        if self.in_3d:
            colors[:, :3] = (0.25 + 0.6 * height.clip(0, 1))[:, None] * np.where(
                solids.is_ground[:, None], (1, 0.92, 0.78), 1
            )
            # Water runs over the land, but a flock may be inside it.
            usual = np.where(solids.is_ground, 1 if self.is_water else 0.03, 0.5)
            colors[:, 3] = usual if self.options.opacity is None else self.options.opacity
        return colors

    def show(self, snapshot: Snapshot) -> None:
        values = self.values(snapshot) % 10 if self.color == "species" else self.values(snapshot)
        parts = [
            (
                snapshot.position[phase],
                self.colors.to_rgba(values[phase]),
                *self.choose(snapshot.position[phase], self.pitch, snapshot.id[phase], size),
            )
            for phase, size in self.phases(snapshot)
        ]
        if solids := self.solids.at(snapshot.time):
            parts.insert(
                0,
                (
                    solids.positions,
                    self.shade(solids),
                    *self.choose(solids.positions, solids.pitch, np.arange(len(solids.positions))),
                ),
            )
        if self.cells.series and self.cells.is_flat:
            self.cells.draw_flat(self.axes, snapshot.time)
        elif self.cells.series:
            corners, rgba = self.cells.at(snapshot.time)
            centers = corners.mean(axis=1)
            parts.append((centers, rgba, *self.choose(centers, self.pitch, np.arange(len(centers)))))
        # One collection, which Matplotlib sorts by depth.
        points = np.concatenate([positions[kept] for positions, _, kept, _ in parts])
        colors = np.concatenate([rgba[kept] for _, rgba, kept, _ in parts])
        sizes = np.concatenate([np.full(kept.sum(), width**2) for _, _, kept, width in parts])
        if self.dots:
            self.dots.remove()
        self.dots = self.axes.scatter(
            *points[:, self.shown].T,
            c=colors,
            s=sizes,
            linewidths=0,
            **({"depthshade": False} if self.in_3d else {}),
        )
        if self.underlay:
            self.underlay.show(snapshot.time)
        self.lines.draw(self.axes, snapshot.time, self.shown)
        self.stamp(snapshot)
