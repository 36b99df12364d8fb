"""A sweep's phase diagram: an order parameter, its susceptibility and Binder's cumulant, side by side."""

import re
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
import pandas
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator, NullLocator

from nbsim import BadInput, Results
from nbsim.plot.pooling import QUANTITIES, Parameter, parameters_of, pooled

USUAL_CURVES, MOST_CURVES, MOST_ROWS, MOST_TICKS = 8, 12, 6, 12
INCHES = 9  # More pixels give a sharper picture of the same layout.
MARKERS = "osD^v<>ph*PX"
TITLES = {"susceptibility": "susceptibility", "binder": "Binder's cumulant"}


def label_of(value: Any) -> str:
    """A domain's corner reads as 32 x 32."""
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    if re.fullmatch(r"\[[\d., ]+\]", text):
        return text[1:-1].replace(", ", " \N{MULTIPLICATION SIGN} ")
    return text if len(text) <= 30 else text[:29] + "\N{HORIZONTAL ELLIPSIS}"


class Scale:
    """A parameter as a chart shows it: by its first path that tells its values apart, and best by numbers."""

    def __init__(self, parameter: Parameter, points: Any, is_axis: bool, path: str | None = None) -> None:
        values = parameter.values
        telling = [name for name in parameter.paths if values[name].is_unique]
        numeric = [name for name in parameter.paths if values[name].dtype.kind in "iuf"]
        best = [name for name in telling if is_axis and name in numeric]
        paths = [path] if path in telling else (best or telling)[:1] or parameter.paths
        self.title = ", ".join(paths)
        self.is_numeric = len(paths) == 1 and paths[0] in numeric
        values = values.sort_values(paths[0]) if self.is_numeric else values
        self.labels = [", ".join(map(label_of, row)) for row in values[paths].itertuples(index=False)]
        self.places = values[paths[0]].to_numpy(float) if self.is_numeric else np.arange(len(values))
        self.of_points = pandas.MultiIndex.from_frame(values).get_indexer(
            pandas.MultiIndex.from_frame(points[parameter.paths])
        )

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_logarithmic(self) -> bool:
        """Whether the values span decades, more evenly by their ratios than by their differences."""
        places = self.places
        if not self.is_numeric or len(places) < 4 or places[0] <= 0 or places[-1] < 30 * places[0]:
            return False
        return bool(
            np.diff(np.log(places)).max() / np.ptp(np.log(places)) < np.diff(places).max() / np.ptp(places)
        )

    @property
    def edges(self) -> Any:
        """Of a map's cells."""
        places = np.log(self.places) if self.is_logarithmic else self.places
        wider = np.pad(places.astype(float), 1, "reflect", reflect_type="odd")
        edges = (wider[1:] + wider[:-1]) / 2
        return np.exp(edges) if self.is_logarithmic else edges

    def mark(self, axes: Any, name: str) -> None:
        axis = getattr(axes, f"{name}axis")
        axes.set(**{f"{name}label": self.title, f"{name}scale": "log" if self.is_logarithmic else "linear"})
        if not self.is_numeric:
            every = -(-len(self) // MOST_TICKS)
            slant = {"rotation": 30, "ha": "right"} if name == "x" and len("".join(self.labels)) > 24 else {}
            axis.set_ticks(self.places[::every], self.labels[::every], **slant)
        elif self.is_logarithmic:
            every = -(-len(self) // 6)
            axis.set_ticks(self.places[::every], [f"{place:.4g}" for place in self.places[::every]])
            axis.set_minor_locator(NullLocator())
        else:
            axis.set_major_locator(
                MaxNLocator(5, steps=[1, 2, 5, 10], integer=bool(all(self.places % 1 == 0)))
            )


@dataclass
class Layout:
    along: Scale
    across: Scale | None  # a curve for each value, or a map's upright axis
    rows: Scale | None
    is_map: bool


def lay_out(parameters: list[Parameter], points: Any, along: str | None, style: str | None) -> Layout:
    """The control parameter is by default the one with the most values, but not a size."""
    paths = [path for parameter in parameters for path in parameter.paths]
    if along is not None and along not in paths:
        raise BadInput(f"--along is '{along}'; this sweep varies {', '.join(paths)}")
    if len(parameters) > 3:
        raise BadInput(
            f"the sweep varies {', '.join(paths)}, and a diagram shows three; "
            "chart it yourself from the pooled table, which --output FILE.csv writes"
        )
    first, *others = sorted(parameters, key=lambda it: (along not in it.paths, it.is_size, -len(it)))
    if style == "map" and not others:
        raise BadInput(f"--map needs two parameters, and this sweep varies only {', '.join(paths)}")
    is_map = style == "map" if style else bool(others) and len(others[0]) > USUAL_CURVES
    if not is_map:  # Sizes are compared within a panel.
        others.sort(key=lambda it: not it.is_size)
    limits = [(np.inf, "") if is_map else (MOST_CURVES, "curves; try --map"), (MOST_ROWS, "rows of panels")]
    for parameter, (most, things) in zip(others, limits, strict=False):
        if len(parameter) > most:
            raise BadInput(
                f"{parameter.paths[0]} has {len(parameter)} values, and there is room for {most} {things}"
            )
    return Layout(
        Scale(first, points, True, along),
        Scale(others[0], points, is_map) if others else None,
        Scale(others[1], points, False) if others[1:] else None,
        is_map,
    )


def as_grid(layout: Layout, column: Any) -> Any:
    """By row, curve and place; NaN where no member has finished."""
    scales = (layout.rows, layout.across, layout.along)
    grid = np.full([len(scale) if scale else 1 for scale in scales], np.nan)
    grid[tuple(scale.of_points if scale else 0 for scale in scales)] = column
    return grid


def draw_curves(axes: Any, layout: Layout, values: Any, errors: Any) -> None:
    colors = matplotlib.colormaps["plasma"](np.linspace(0.05, 0.75, len(values)))
    for k, (curve, bars) in enumerate(zip(values, errors, strict=True)):
        known = ~np.isnan(curve)
        axes.errorbar(
            layout.along.places[known],
            curve[known],
            bars[known],
            color=colors[k],
            marker=MARKERS[k],
            markersize=4 if len(curve) < 20 else 2.5,
            linewidth=1.1,
            elinewidth=0.8,
            capsize=1.5,
        )
    axes.grid(alpha=0.25)


def draw_maps(column: Any, layout: Layout, across: Scale, values: Any, title: str, is_narrow: bool) -> None:
    known = values[np.isfinite(values)]
    for axes, grid in zip(column, values, strict=True):
        mesh = axes.pcolormesh(layout.along.edges, across.edges, grid, vmin=known.min(), vmax=known.max())
        across.mark(axes, "y")
    place = {"location": "top", "aspect": 18, "shrink": 0.9} if is_narrow else {}
    column[0].figure.colorbar(
        mesh, ax=column, label=title, ticks=MaxNLocator(5, steps=[1, 2, 5, 10]), **place
    )


def phase_diagram(
    run: Results, probe: str | None, width: int, along: str | None = None, style: str | None = None
) -> Figure:
    """`style` is "curves" or "map", or None to choose."""
    probe, points = pooled(run, probe)
    layout = lay_out(parameters_of(run, points), points, along, style)
    shown = [
        name for name in QUANTITIES if f"{probe}_{name}" in points and points[f"{probe}_{name}"].notna().any()
    ]
    rows = len(layout.rows) if layout.rows else 1
    height = INCHES * (0.12 + rows * (0.28 if shown[1:] else 0.5))
    figure = Figure((INCHES, height), width / INCHES, layout=ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.06))
    panels: Any = figure.subplots(rows, len(shown), sharex=True, sharey="col", squeeze=False)
    for column, name in zip(panels.T, shown, strict=True):
        values, errors = (as_grid(layout, points[f"{probe}_{it}"]) for it in (name, QUANTITIES[name]))
        if layout.is_map and layout.across:
            draw_maps(column, layout, layout.across, values, TITLES.get(name, probe), len(shown) > 1)
            continue
        for axes, curves, bars in zip(column, values, errors, strict=True):
            draw_curves(axes, layout, curves, bars)
            axes.set_ylabel(TITLES.get(name, probe))
    for axes in panels.flat:
        layout.along.mark(axes, "x")
    for axes in panels[:-1].flat:
        axes.set_xlabel("")
    for axes in panels[:, 1:].flat if layout.is_map else []:
        axes.set_ylabel("")
        axes.tick_params(labelleft=False)
    for axes, label in zip(panels[:, 0], layout.rows.labels if layout.rows else [], strict=False):
        axes.set_title(f"{layout.rows and layout.rows.title} = {label}", loc="left", fontsize="medium")
    if layout.across and not layout.is_map:
        figure.legend(
            panels[0, 0].containers,
            [f" {label}" for label in layout.across.labels],  # Matplotlib hides one that starts with _.
            title=layout.across.title,
            loc="outside upper center",
            ncols=min(len(layout.across), 6),
            frameon=False,
        )
    return figure
