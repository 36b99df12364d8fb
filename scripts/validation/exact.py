"""Cases with exact solutions."""

import numpy as np

from validation.runs import Array, Bench, Curve, Figure, Outcome, miss, outside, points

G, DEPTH = 9.81, 0.3


def still_water(
    bench: Bench, config: str, spacing: float, end: float, tank: list[float], slope: float = 0
) -> Outcome:
    bench.run(config, {"model.spacing": spacing, "time.end": end, "output.interval": 0.1})
    times, speeds, errors = [], [], []
    for time, arrays in bench.snapshots():
        times.append(time)
        speeds.append(np.linalg.norm(arrays["velocity"], axis=1).max() / np.sqrt(G * DEPTH))
        error = arrays["pressure"] / (1000 * G * DEPTH) - (1 - arrays["position"][:, -1] / DEPTH)
        errors.append(np.sqrt(np.mean(error**2)))

    def in_wall(_: float, x: Array) -> Array:
        return np.asarray(outside(x, 0, tank) | (x[:, -1] < slope * (x[:, 0] - 0.1)))

    figures = [
        Figure("Pressure error, RMS over that at the floor; worst", max(errors), 0.003, form="{:.2%}"),
        Figure("Top speed over √(gH); worst", max(speeds), 0.005, form="{:.2%}"),
        Figure("The same at the end", speeds[-1], 0.005, form="{:.2%}"),
        bench.crossings(in_wall),
    ]
    return Outcome(figures, [Curve(("time, s", "top speed over √(gH)"), points(times, speeds))])


def still_2d(bench: Bench, rows: int, end: float = 10) -> Outcome:
    return still_water(bench, "still_tank.json", DEPTH / rows, end, [0.5, 0.4])


def still_3d(bench: Bench, rows: int, end: float = 10) -> Outcome:
    return still_water(bench, "validation/still_tank_3d.json", DEPTH / rows, end, [0.2, 0.16, 0.4])


def still_slope(bench: Bench, rows: int, end: float = 10) -> Outcome:
    return still_water(bench, "validation/still_slope.json", DEPTH / rows, end, [0.6, 0.4], 0.434)


def poiseuille_profile(y: Array, time: float) -> Array:
    """The series for the start from rest, with a final top speed of 1 and a viscosity of 0.1."""
    n = np.pi * np.arange(1, 200, 2)[:, None]
    return np.asarray(4 * y * (1 - y) - (32 / n**3 * np.sin(n * y) * np.exp(-0.1 * n**2 * time)).sum(axis=0))


def poiseuille(bench: Bench, rows: int) -> Outcome:
    bench.run("validation/poiseuille.json", {"model.spacing": 1 / rows})
    worst = 0.0
    for time, arrays in list(bench.snapshots())[1:]:
        y, u = arrays["position"][:, 1], arrays["velocity"][:, 0]
        worst = max(worst, abs(u - poiseuille_profile(y, time)).max())
    weight = 1000 * 0.8 * 0.8
    figures = [
        Figure("Velocity error over the top speed; worst", worst, 0.02, form="{:.2%}"),
        Figure(
            "Error of the drag on the plates",
            abs(bench.probes()["drag_x"][-1] / weight - 1),
            0.02,
            form="{:.2%}",
        ),
        bench.crossings(lambda _, x: outside(x, 0, 1)),
    ]
    order, heights = np.argsort(y), np.linspace(0, 1, 21)
    return Outcome(
        figures,
        [Curve(("y", "u"), points(y[order], u[order]), points(heights, poiseuille_profile(heights, 8)))],
    )


def taylor_green(bench: Bench, rows: int) -> Outcome:
    x, y = (2 * np.pi * (np.indices((rows, rows)).reshape(2, -1) + 0.5) / rows).astype(float)
    columns = x / (2 * np.pi), y / (2 * np.pi), -np.cos(x) * np.sin(y), np.sin(x) * np.cos(y)
    path = bench.write_table("vortex.csv", "x,y,vx,vy", *columns)
    bench.run("validation/taylor_green.json", {"model.spacing": 1 / rows, "particles.0.file": path})
    probes = bench.probes()
    speed, exact = np.sqrt(probes["energy"] / 250), np.exp(-8 * np.pi**2 * 0.01 * probes["time"])
    figure = Figure(
        "Error of the RMS speed, while it falls to a fifth; worst", abs(speed / exact - 1).max(), 0.05
    )
    curve = Curve(
        ("time", "RMS speed over its first value"),
        points(probes["time"], speed),
        points(probes["time"][::5], exact[::5]),
    )
    return Outcome([figure], [curve])


def couette(bench: Bench, rows: int) -> Outcome:
    """A rod of radius 0.02 turns once a second in a drum of 0.06."""
    bench.run("validation/couette.json", {"model.spacing": 0.04 / rows})
    probes = bench.probes()
    late = probes[probes["time"] > 0.5]
    exact = 4 * np.pi * 2 * 2 * np.pi / (0.02**-2 - 0.06**-2)
    return Outcome(
        [
            miss("Torque on the rod", -late["rod"].mean(), exact, 0.05),
            miss("Torque on the drum", late["drum"].mean(), exact, 0.05),
        ],
        [Curve(("time, s", "torque on the drum, N m/m"), points(probes["time"], probes["drum"]))],
    )
