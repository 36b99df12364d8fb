"""What all scenes share. A scene has a figure, in which it shows one snapshot at a time."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from nbsim import BadInput, Results, Series, Snapshot
from nbsim.plot.look import Look
from nbsim.resolved import gases

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Cut = tuple[int, float]

DPI = 100

# Drawing slows down with more dots, and a picture gains nothing.
MOST_DOTS = 150_000


# Users' names are text, and no formulas.
matplotlib.rcParams["text.parse_math"] = False

# Map coordinates are written in full.
matplotlib.rcParams.update({"axes.formatter.useoffset": False, "axes.formatter.limits": (-5, 8)})


def new_figure(width: int, aspect: float, dpi: float = DPI) -> Figure:
    """Video encoders want even sides. The excess keeps rounding from taking a pixel off."""
    sides = np.array([width // 2, max(round(width * aspect / 2), 1)]) * 2 + 1e-9
    return Figure(tuple(sides / dpi), dpi, layout="compressed")


def pixel_axes(figure: Figure) -> Any:
    """Clear axes over the whole figure, whose unit is a pixel."""
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, figure.bbox.width), ylim=(0, figure.bbox.height))
    axes.set_axis_off()
    return axes


def some_of(series: Series) -> list[Snapshot]:
    every = list(series)
    return [every[k] for k in np.unique(np.linspace(0, len(every) - 1, 7).round().astype(int))]


def sampled(ids: Any, share: Any) -> Mask:
    """The same ids are picked in every frame, and evenly."""
    return np.asarray(ids * 0.6180339887 % 1 < share)


def gas_of(scenario: Any, snapshot: Snapshot) -> Mask:
    if "gas_strain" not in snapshot or scenario["model"]["type"] != "sph":
        return np.zeros(len(snapshot.id), bool)
    return np.asarray(gases(scenario)[snapshot.species])


def parse_cut(text: str | None, domain: Any) -> Cut | None:
    if not text:
        return None
    name, _, number = text.partition("=")
    try:
        axis, place = ["x", "y", "z"][: 3 * (len(domain["min"]) == 3)].index(name.strip()), float(number)
    except ValueError:
        raise BadInput(f"--slice is '{text}'; expected a plane of a 3D run, such as y=0.3") from None
    low, high = domain["min"][axis], domain["max"][axis]
    is_open = np.broadcast_to(domain["boundary"], 3)[axis] == "open"
    if not (low <= place <= high or (is_open and np.isfinite(place))):
        raise BadInput(f"--slice is '{text}'; expected a place in the domain, from {low:.10g} to {high:.10g}")
    return axis, place


class Scene:
    def __init__(self, run: Results, series: Series, look: Look, advice: str) -> None:
        if not series:
            raise BadInput(f"'{run.folder}' has no {advice}")
        self.series, self.scenario, self.look = series, run.scenario, look
        self.domain = np.array([self.scenario["domain"][corner] for corner in ("min", "max")], float)
        self.cut = parse_cut(look.slice, self.scenario["domain"])
        self.is_water = self.scenario["model"]["type"] == "sph"
        self.spacing = self.scenario["model"].get("spacing", 0)
        # Text grows with the picture, and shrinks with it as far as it can be read.
        self.dpi = DPI * max(look.width / Look.width, min(look.width / 600, 0.8))
        self.figure: Figure

    def axis_name(self, axis: int) -> str:
        return "xyz"[axis] + (", m" if self.is_water else "")

    def label_axes(self, axes: Any, shown: list[int]) -> None:
        axes.set(xlabel=self.axis_name(shown[0]), ylabel=self.axis_name(shown[1]))

    def stamp(self, snapshot: Snapshot) -> str:
        return f"t = {snapshot.time:.4g}{' s' if self.is_water else ''}"

    def show(self, snapshot: Snapshot) -> None:
        raise NotImplementedError

    def image(self, snapshot: Snapshot) -> Image.Image:
        # A snapshot keeps the arrays that are read from it, so those of a movie would fill the memory.
        self.show(Snapshot(snapshot.path))
        canvas: Any = FigureCanvasAgg(self.figure)
        canvas.draw()
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
