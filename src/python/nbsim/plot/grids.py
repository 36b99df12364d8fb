"""One of a rule's grids, under the agents of a flat picture."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap

from nbsim import BadInput, Results, Snapshot

# It stops short of the darkest greens, which would hide the agents.
PALETTE = ListedColormap(colormaps["YlGn"](np.linspace(0, 0.7, 256))).with_extremes(bad="0.55")


def choose_grid(run: Results, wanted: str | None, is_flat: bool) -> str | None:
    """By default the first, where one can be shown."""
    names = [grid["name"] for grid in run.scenario["model"].get("grids", [])]
    if wanted is None:
        return names[0] if names and is_flat and run.grids else None
    if wanted and wanted not in names:
        raise BadInput(f"--grid is '{wanted}'; this run has {', '.join(names) or 'no grids of a rule'}")
    if wanted and not is_flat:
        raise BadInput("--grid needs a flat picture; add a cut, such as --slice z=1")
    return wanted or None


class Underlay:
    def __init__(
        self, run: Results, name: str, cut: tuple[int, float] | None, times: list[float], axes: Any
    ) -> None:
        self.series, self.name, self.cut = run.grids, name, cut
        values = np.concatenate([self.flat(self.series.at(time)).ravel() for time in times])
        filled = values[np.isfinite(values) & (values != 0)]
        low, high = np.percentile(filled if len(filled) else [0], [0, 99.5])
        low, domain = min(low, 0), run.scenario["domain"]
        shown = [axis for axis in range(len(domain["min"])) if not cut or axis != cut[0]]
        self.image = axes.imshow(
            [[0]],
            origin="lower",
            extent=[domain[end][axis] for axis in shown for end in ("min", "max")],
            cmap=PALETTE,
            vmin=low,
            vmax=high if high > low else low + 1,
        )
        axes.figure.colorbar(self.image, ax=axes, label=name, shrink=0.7, pad=0.02)

    def flat(self, grid: Snapshot) -> Any:
        if not self.cut:
            return grid[self.name][0]
        return grid[self.name].take(abs(grid.axes[self.cut[0]] - self.cut[1]).argmin(), 2 - self.cut[0])

    def show(self, time: float) -> None:
        self.image.set_data(self.flat(self.series.at(time)))
