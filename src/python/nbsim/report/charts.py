"""Charts as data for the page's script, thinned so that the page stays light."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbsim.report.words import digits_for

Values = NDArray[np.float64]

PAGE_POINTS, CURVE_POINTS, FEWEST_POINTS = 600_000, 20_000, 40


@dataclass
class Curve:
    name: str
    x: Values
    y: Values
    style: str = "line"  # or "measured", or "points"
    errors: Values | None = None

    def __len__(self) -> int:
        return len(self.x)


@dataclass
class Chart:
    x_title: str
    y_title: str
    curves: list[Curve] = field(default_factory=list)
    logarithmic: str = ""  # the axes that are, as in "xy"
    most_points: int = CURVE_POINTS

    @property
    def thinning(self) -> str:
        longest = max(map(len, self.curves), default=0)
        return (
            f"Thinned from {longest:,} rows to at most {self.most_points:,}, keeping the highest and the "
            "lowest value of each stretch."
            if longest > self.most_points
            else ""
        )

    @property
    def is_empty(self) -> bool:
        return not any(np.isfinite(curve.y).any() for curve in self.curves)

    def data(self) -> dict[str, Any]:
        curves = []
        for curve in self.curves:
            rows = thinned(curve.y, self.most_points)
            x = curve.x[rows].tolist() if curve.x.dtype.kind == "U" else plain(curve.x[rows])
            errors = None if curve.errors is None else plain(curve.errors[rows])
            curves.append(
                {
                    "name": curve.name,
                    "style": curve.style,
                    "x": x,
                    "y": plain(curve.y[rows]),
                    "errors": errors,
                }
            )
        return {"x": self.x_title, "y": self.y_title, "logarithmic": self.logarithmic, "curves": curves}


def thinned(values: Values, most: int) -> NDArray[np.intp]:
    """The rows to keep: the ends, and of each stretch the lowest, the highest and any start of a gap."""
    count = len(values)
    if count <= most:
        return np.arange(count)
    has_gaps = not np.isfinite(values).all()
    width = -(-count // ((most - 2) // (3 if has_gaps else 2)))
    stretches = np.pad(values, (0, -count % width), "edge").reshape(-1, width)
    known = np.isfinite(stretches)
    picks = [np.where(known, stretches, np.inf).argmin(1), np.where(known, stretches, -np.inf).argmax(1)]
    picks += [known.argmin(1)] if has_gaps else []
    rows = (np.array(picks) + width * np.arange(len(stretches))).ravel()
    return np.unique([0, *rows, count - 1])


def plain(values: Values) -> list[float | None]:
    """JSON has no NaN, and more digits would only make the page heavy."""
    known, form = np.isfinite(values).tolist(), f".{digits_for(values, 9, 15)}g"
    return [
        float(format(value, form)) if it else None for value, it in zip(values.tolist(), known, strict=True)
    ]


def share_points(charts: Sequence[Chart]) -> None:
    """Short curves stay whole, and the long ones share what that leaves."""
    lengths = sorted(len(curve) for chart in charts for curve in chart.curves)
    room, most = PAGE_POINTS, CURVE_POINTS
    for done, length in enumerate(lengths):
        most = min(room // (len(lengths) - done), CURVE_POINTS)
        if length > most:
            break
        room -= length
    for chart in charts:
        chart.most_points = max(most, FEWEST_POINTS)
