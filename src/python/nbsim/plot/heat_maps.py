"""Pictures of a run's heat maps."""

from typing import Any

import numpy as np

from nbsim import Results, Snapshot
from nbsim.plot.look import Look
from nbsim.plot.scenes import Scene, new_figure, some_of


class HeatMaps(Scene):
    """In 3D they are summed along z, unless there is a cut."""

    def __init__(self, run: Results, look: Look) -> None:
        super().__init__(run, run.heat_maps, look, "heat maps; run it with --set output.heat_map=true")
        self.shown = [axis for axis in range(3) if axis != (self.cut[0] if self.cut else 2)]
        low, high = look.range or (0, max(self.flat(one).max() for one in some_of(self.series)) or 1)
        width, height = (np.ptp(self.series[0].axes[axis]) or 1 for axis in self.shown)
        self.figure = new_figure(look.width, float(np.clip(0.8 * height / width + 0.1, 0.3, 1)), self.dpi)
        self.axes = self.figure.add_subplot()
        self.cells = self.axes.imshow([[0]], origin="lower", cmap="magma", vmin=low, vmax=high)
        self.figure.colorbar(self.cells, label="particles in a cell")
        self.label_axes(self.axes, self.shown)

    def flat(self, grid: Snapshot) -> Any:
        if not self.cut:
            return grid.particles.sum(axis=0)
        return grid.particles.take(abs(grid.axes[self.cut[0]] - self.cut[1]).argmin(), 2 - self.cut[0])

    def show(self, snapshot: Snapshot) -> None:
        lines = [snapshot.axes[axis] for axis in self.shown]
        self.cells.set(
            data=self.flat(snapshot),
            extent=[
                end + side * (line[-1] - line[0]) / max(len(line) - 1, 1) / 2
                for line in lines
                for end, side in ((line[0], -1), (line[-1], 1))
            ],
        )
        self.axes.set_title(self.stamp(snapshot))
