"""Air with water, against hydrostatics and against Bagnold's piston."""

import json

import numpy as np
from scipy.integrate import solve_ivp

from validation.bodies import G
from validation.runs import CONFIGS, Array, Bench, Curve, Figure, Outcome, miss, points, rising_times

ATMOSPHERE = 101325


def sealed_air(bench: Bench, rows: int, end: float = 1) -> Outcome:
    bench.run("validation/sealed_air.json", {"model.spacing": 0.1 / rows, "time.end": end})
    probes, expected = bench.probes(), 1001.2 * G * 0.1
    top = max(np.linalg.norm(arrays["velocity"], axis=1).max() for _, arrays in bench.snapshots())
    late = probes["floor"][probes["time"] > 0.1 * end]
    figures = [
        Figure("Pressure on the floor; worst error", abs(late / expected - 1).max(), 0.02, form="{:.2%}"),
        Figure("Top speed of air or water, over √(gH)", top / np.sqrt(G * 0.1), 0.01, form="{:.2%}"),
    ]
    curve = Curve(
        ("time, s", "pressure, Pa"), points(probes["time"], probes["floor"]), points([0, end], [expected] * 2)
    )
    return Outcome(figures, [curve])


def piston_pressures(times: Array, speed: float) -> Array:
    """Before a rigid slug 0.2 m long, which has 0.2 m of adiabatic air on either side."""

    def pressure(shift: Array) -> Array:
        return np.asarray(ATMOSPHERE * ((0.2 / (0.2 - shift)) ** 1.4 - 1))

    def rates(_: float, state: Array) -> list[Array]:
        return [state[1], (pressure(-state[0]) - pressure(state[0])) / (1000 * 0.2)]

    return pressure(solve_ivp(rates, (0, times[-1]), [0, speed], t_eval=times, rtol=1e-9, atol=1e-12).y[0])


def air_cushion(bench: Bench, rows: int) -> Outcome:
    figures, curves = [], []
    for speed in (0.3, 3):
        bench.run(
            "validation/air_cushion.json", {"model.spacing": 0.08 / rows, "particles.0.velocity": [speed, 0]}
        )
        time, own = bench.probes()["time"], bench.probes()["end"]
        exact, late = piston_pressures(time, speed), time > 0.05
        periods = [rising_times(time[late], pressures[late])[0] for pressures in (own, exact)]
        figures += [
            miss(f"At {speed} m/s: the peak of {exact.max() / 1000:.1f} kPa", own.max(), exact.max(), 0.05),
            miss(f"At {speed} m/s: the period", periods[0], periods[1], 0.05),
        ]
        curves.append(Curve(("time, s", "pressure, Pa"), points(time, own), points(time, exact)))
    return Outcome(figures, curves)


def trapped_air(bench: Bench, rows: int) -> Outcome:
    """Until the wave falls back, the air should make no difference."""
    water = json.loads((CONFIGS / "trapped_air.json").read_text())["particles"][:1]
    settings = {"model.spacing": 0.15 / rows, "time.end": 1.2}
    runs = []
    for more in ({"particles": water}, {}):
        bench.run("trapped_air.json", settings | more)
        probes = bench.probes()
        early = probes["time"] < 0.7
        impulse = np.trapezoid(np.nan_to_num(probes["wall"][early]), probes["time"][early])
        runs.append(
            (bench.summary()["steps"], impulse, points(probes["time"], np.nan_to_num(probes["wall"])))
        )
    alone, both = runs
    figures = [
        Figure("Steps, over those with no air", both[0] / alone[0], 10, form="{:.1f}"),
        miss("Impulse on the wall in 0.7 s, against that with no air", both[1], alone[1], 0.1),
        Figure(
            "Mean pressure on the lid, over the weight of the column",
            abs(probes["lid"].mean()) / (1000 * G * 0.15),
            0.02,
        ),
    ]
    return Outcome(figures, [Curve(("time, s", "pressure on the wall, Pa"), both[2], alone[2])])
