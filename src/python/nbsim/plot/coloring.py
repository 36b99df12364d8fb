"""The colors of the particles and the solids, and the key that explains them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize, to_rgb
from matplotlib.lines import Line2D

from nbsim import BadInput, Snapshot
from nbsim.plot.look import Look
from nbsim.plot.scenes import Array
from nbsim.resolved import liquid_count

# Each grows lighter with speed, as foam does, but stops short of the white of the page.
WATER = LinearSegmentedColormap.from_list("water", ["#0a58b0", "#0c7ccc", "#17a2de", "#52c6e8", "#a9e8f3"])
MUD = LinearSegmentedColormap.from_list("mud", ["#4a2f1a", "#80552c", "#b98a48", "#ecd29a"])

# It closes on itself, and all its hues are about as dark.
COMPASS = LinearSegmentedColormap.from_list(
    "compass", ["#2a6fdb", "#8a4fd0", "#d63a8a", "#e5552b", "#d99a00", "#4ea72e", "#00a3a3", "#2a6fdb"]
)
FIXED, DRIVEN = to_rgb("#b8b2a8"), to_rgb("#7f8b9c")
FREE = [to_rgb(color) for color in ("#e8923a", "#c8553d", "#e6c245", "#8f6bb3", "#6aa84f")]
SPECIES = 10  # their colors then repeat


@dataclass
class Key:
    colors: ScalarMappable
    label: str
    ticks: list[float] | None = None

    def draw(self, figure: Any, **place: Any) -> None:
        figure.colorbar(self.colors, label=self.label, ticks=self.ticks, **place).outline.set_linewidth(0.4)


def solid_color(solids: list[Any], number: int) -> tuple[float, float, float]:
    """Each free one has its own."""
    if solids[number].get("free", False):
        return FREE[sum(other.get("free", False) for other in solids[:number]) % len(FREE)]
    return DRIVEN if "motion" in solids[number] else FIXED


def species_palette(scenario: Any) -> ListedColormap:
    """With free bodies, the hues that are like theirs come last."""
    has_bodies = any(solid.get("free", False) for solid in scenario.get("solids", []))
    order = (0, 2, 6, 9, 5, 7, 4, 8, 3, 1) if has_bodies else range(SPECIES)
    return ListedColormap(colormaps["tab10"](list(order)))


def usual_color(scenario: Any) -> str:
    """The agents of most models keep to about one speed, so their headings tell more."""
    model = scenario["model"]["type"]
    if (liquid_count(scenario) if model == "sph" else len(scenario["particles"])) > 1:
        return "species"
    return "speed" if model in ("sph", "custom") else "heading"


class Coloring:
    """`shown` lists the axes that the picture has."""

    def __init__(self, scenario: Any, look: Look, samples: list[Snapshot], shown: list[int]) -> None:
        self.scenario, self.range, self.shown = scenario, look.range, shown
        self.name = look.color or usual_color(scenario)
        self.is_water = scenario["model"]["type"] == "sph"
        self.is_heading = self.name == "heading" and "heading" not in samples[0]
        self.key: Key | None = None
        if self.name == "species":
            self.colors = ScalarMappable(Normalize(-0.5, SPECIES - 0.5), species_palette(scenario))
        elif self.is_heading:
            self.colors = ScalarMappable(Normalize(*self.range or (-180, 180)), COMPASS)
            self.key = Key(self.colors, "heading, degrees", None if self.range else [-180, -90, 0, 90, 180])
        else:
            key = self.fit_key(samples)
            self.colors, self.key = key.colors, key if any(len(one.id) for one in samples) else None

    def values(self, snapshot: Snapshot) -> Any:
        if self.name == "speed":
            return np.linalg.norm(snapshot.velocity, axis=1)
        if self.name == "species":
            return snapshot.species % SPECIES
        if self.is_heading:
            return np.degrees(np.arctan2(*snapshot.velocity[:, self.shown[1::-1]].T))
        names = [name for name in snapshot if name not in ("position", "velocity")]
        if self.name not in names:
            raise BadInput(f"--color is '{self.name}'; this run has speed, {', '.join(names)}, heading")
        values = snapshot[self.name]
        if values.ndim == 1:
            return values
        across = self.axis_across(snapshot)
        return np.linalg.norm(values, axis=1) if across is None else values[:, across]

    def rgba(self, values: Any) -> Array:
        return np.asarray(self.colors.to_rgba(values))

    def axis_across(self, snapshot: Snapshot) -> int | None:
        """A flat picture shows the part of a vector that points out of it, with its sign; unless the run is
        2D, and the vector lies in its plane."""
        values = snapshot.get(self.name)
        if values is None or values.ndim == 1 or len(self.shown) == 3:
            return None
        return None if snapshot.dimensions == 2 and values[:, :2].any() else 3 - sum(self.shown)

    def palette(self) -> Any:
        if self.name != "speed":
            return "viridis"
        if not self.is_water:
            return "turbo"
        return MUD if all("rheology" in group for group in self.scenario["particles"]) else WATER

    def fit_key(self, samples: list[Snapshot]) -> Key:
        values = np.concatenate([self.values(one) for one in samples])
        values = values[np.isfinite(values)]
        low, high = self.range or np.percentile(values if len(values) else [0], [0.5, 99.5])
        if not self.range and (self.name == "speed" or (self.name == "pressure" and high > -low)):
            low = 0
        if not self.range and self.name == "speed" and self.is_water and len(values):
            high = max(high, 2 * np.median(values))  # or an even current would be all foam
        name, palette, across = self.name, self.palette(), self.axis_across(samples[-1])
        if across is not None:
            name, palette, most = f"{name} along {'xyz'[across]}", "coolwarm", max(-low, high) or 1
            low, high = self.range or (-most, most)
        unit = samples[0].unit("velocity" if self.name == "speed" else self.name) if self.is_water else ""
        colors = ScalarMappable(Normalize(low, high if high > low else low + 1), palette)
        return Key(colors, name + (f", {unit.replace('^3', '³')}" if unit else ""))

    def add_legend(self, figure: Any, place: str) -> Any:
        """Species have one in place of a key."""
        groups = self.scenario["particles"][:SPECIES]
        marks = [Line2D([], [], marker="o", ls="", color=self.colors.cmap(k)) for k in range(len(groups))]
        # Matplotlib leaves out a name that starts with an underscore.
        names = [" " + group.get("name", str(k)) for k, group in enumerate(groups)]
        return figure.legend(marks, names, loc=place, frameon=False, handletextpad=0)
