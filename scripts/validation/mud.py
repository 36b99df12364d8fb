"""Fluids with a yield stress, and very viscous ones."""

import numpy as np

from validation.runs import Array, Bench, Curve, Figure, Outcome, miss, points

RHEOLOGY = "particles.0.rheology"


def layer_speed(
    height: Array, depth: float, gradient: float, yield_stress: float, consistency: float, index: float = 1
) -> Array:
    """At a height over a wall, where the stress falls by this gradient to nothing at that depth."""
    sheared, power = max(depth - yield_stress / gradient, 0), 1 + 1 / index
    left = np.maximum(sheared - height, 0)
    return np.asarray((gradient / consistency) ** (1 / index) * (sheared**power - left**power) / power)


def late_mean(bench: Bench, column: str) -> float:
    probes = bench.probes()
    return float(probes[column][probes["time"] > 0.75 * probes["time"][-1]].mean())


def channel(bench: Bench, rows: int) -> Outcome:
    outcome, spacing = Outcome([]), 0.1 / rows
    for index in 1, 0.5:
        settings = {"model.spacing": spacing, "domain.max": [8 * spacing, 0.1], f"{RHEOLOGY}.index": index}
        bench.run("validation/mud_channel.json", settings)
        heights = np.linspace(0, 0.1, 41)
        exact = layer_speed(0.05 - abs(heights - 0.05), 0.05, 1000, 20, 10, index)
        outcome.figures += [
            miss(f"Plug speed, index {index}", late_mean(bench, "plug_x"), exact.max(), 0.05),
            miss(f"Drag on the plates, index {index}", late_mean(bench, "drag_x"), 800 * spacing, 0.02),
        ]
        arrays = list(bench.snapshots())[-1][1]
        order = np.argsort(arrays["position"][:, 1])
        profile = points(arrays["position"][order, 1], arrays["velocity"][order, 0])
        outcome.curves.append(Curve(("y, m", f"u for index {index}, m/s"), profile, points(heights, exact)))
    return outcome


def pipe(bench: Bench, rows: int) -> Outcome:
    """Its stress is half the gradient times the radius, so it has the profile of the channel."""
    bench.run(
        "validation/mud_pipe.json", {"model.spacing": 0.1 / rows, "domain.max": [0.7 / rows, 0.09, 0.09]}
    )
    return Outcome([miss("Plug speed", late_mean(bench, "plug_x"), 0.045, 0.05)])


def slope(bench: Bench, rows: int) -> Outcome:
    def speed_at(critical_depths: float) -> float:
        settings = {
            "model.spacing": 0.1 / rows,
            "domain.max": [0.8 / rows, 0.2],
            "particles.0.shape.max": [0.8 / rows, 0.1],
            f"{RHEOLOGY}.yield_stress": 250 / critical_depths,
        }
        bench.run("validation/mud_slope.json", settings)
        return late_mean(bench, "plug_x")

    def exact(critical_depths: float) -> float:
        return float(layer_speed(np.array(0.1), 0.1, 2500, 250 / critical_depths, 20))

    return Outcome(
        [
            Figure("Speed at 0.97 critical depths, µm/s", 1e6 * abs(speed_at(0.97)), 2, form="{:.2f}"),
            miss("Plug speed at 1.2 critical depths", speed_at(1.2), exact(1.2), 0.2),
            miss("Plug speed at 2 critical depths", speed_at(2), exact(2), 0.05),
        ]
    )


def thin_heap(area: float, scale: float, pull: float) -> tuple[Array, Array]:
    """Places and depths. A thin layer stops where the yield stress balances the change of its thrust.
    In yield stresses, `pull` is the mean tension along it, which is 0 to the first order and then pi / 2."""
    rises = np.linspace(0, 3 * (area * scale) ** (1 / 3), 3001)
    depths = 2 * pull * scale + rises
    behind = depths * rises / (2 * scale)
    areas = np.r_[0, np.cumsum(np.diff(behind) * (depths[1:] + depths[:-1]) / 2)]
    return (np.interp(area, areas, behind) - behind)[::-1], depths[::-1]


def heap(bench: Bench, rows: int, end: float = 30) -> Outcome:
    spacing = 0.08 / rows
    bench.run(
        "validation/mud_heap.json", {"model.spacing": spacing, "time.end": end, "output.interval": end / 3}
    )
    *_, before, last = (arrays["position"] for _, arrays in bench.snapshots())
    edges = np.linspace(0, 0.5, 11)
    depth = np.histogram(last[:, 0], edges)[0] * spacing**2 / 0.05
    figures, fine = [], (np.arange(1000) + 0.5) * 0.0005
    for order, pull, limit in ("first", 0, 0.15), ("second", np.pi / 2, 0.05):
        x, h = thin_heap(0.2 * 0.08, 30 / 9810, pull)
        exact = np.interp(fine, x, h, right=0).reshape(10, -1).mean(axis=1)
        error = np.sqrt(np.mean((depth - exact) ** 2)) / exact[0]
        figures += [
            miss(f"Length, against the {order} order", last[:, 0].max() + spacing / 2, x[-1], limit),
            Figure(f"Depth, RMS error over the greatest; {order} order", error, limit),
        ]
    moved = 1e6 * np.linalg.norm(last - before, axis=1).max()
    figures.append(Figure("Longest move in the last third of the run, µm", moved, 10, form="{:.2f}"))
    middles = edges[1:] - 0.025
    return Outcome(figures, [Curve(("x, m", "depth, m"), points(middles, depth), points(middles, exact))])


def syrup(bench: Bench, rows: int) -> Outcome:
    """The channel with no yield stress at 10,000 Pa s, and the rod of the Couette flow at 100 Pa s."""
    spacing, newtonian = 0.1 / rows, {f"{RHEOLOGY}.yield_stress": 0, f"{RHEOLOGY}.consistency": 1e4}
    bench.run(
        "validation/mud_channel.json",
        {"model.spacing": spacing, "domain.max": [8 * spacing, 0.1]} | newtonian,
    )
    middle = miss("Top speed between plates", late_mean(bench, "plug_x"), 1000 * 0.05**2 / 2e4, 0.02)
    bench.run(
        "validation/couette.json", {"model.spacing": 0.04 / rows, "model.viscosity": 0.1, "time.end": 0.2}
    )
    exact = 4 * np.pi * 100 * 2 * np.pi / (0.02**-2 - 0.06**-2)
    return Outcome([middle, miss("Torque on the rod", -late_mean(bench, "rod"), exact, 0.05)])
