"""Elastic solids, against the theory of plates and an experiment. All count the rows across the plate."""

from typing import Any

import numpy as np
from scipy.integrate import solve_bvp

from validation.runs import Array, Bench, Curve, Figure, Outcome, miss, points, rising_times

G = 9.81


def plate_stiffness(modulus: float, poisson: float, thickness: float) -> float:
    return modulus * thickness**3 / (12 * (1 - poisson**2))


def elastica_tip(load: float) -> Array:
    """How far the tip of a heavy cantilever moves, in lengths. `load` is weight * length^2 / stiffness."""

    def slopes(s: Array, y: Array) -> Array:
        return np.array([y[1], load * (1 - s) * np.cos(y[0]), np.cos(y[0]) - 1, np.sin(y[0])])

    def ends(root: Array, tip: Array) -> Array:
        return np.array([root[0], tip[1], root[2], root[3]])

    return np.asarray(solve_bvp(slopes, ends, np.linspace(0, 1, 50), np.zeros((4, 50)), tol=1e-6).y[2:, -1])


def swing(time: Array, signal: Array) -> tuple[float, float]:
    """Its mean over whole periods, and the period."""
    times = rising_times(time, signal - signal.mean())
    return float(signal[(time > times[0]) & (time < times[-1])].mean()), float(np.diff(times).mean())


def cantilever(bench: Bench, rows: int) -> Outcome:
    """It swings under a tenth of its weight, where the theory is linear. Then it is bent slowly, and far."""
    length, thickness, density, load = 0.2, 0.02, 1000, 10
    stiffness, mass = plate_stiffness(2e6, 0.3975, thickness), density * thickness
    settings: dict[str, Any] = {"model.spacing": thickness / rows, "output.snapshots": False}
    bench.run("validation/cantilever.json", settings | {"model.gravity": [0, -G / 10]})
    time, tip = bench.probes()["time"], -bench.probes()["tip_y"]
    sag, period = swing(time, tip)
    exact_sag = mass * G / 10 * length**4 / (8 * stiffness)
    exact_period = 2 * np.pi * length**2 / 3.5160 * np.sqrt(mass / stiffness)

    times = np.linspace(0, 2, 81)
    share = np.sin(np.pi / 2 * np.minimum(times / 1.5, 1)) ** 2
    table = bench.write_table("load.csv", "time,ay", times, -load * stiffness / (mass * length**3) * share)
    slowly = {"model.gravity": [0, 0], "forces": [{"type": "table", "file": table}], "time.end": 2}
    bench.run("validation/cantilever.json", settings | slowly | {"domain.min": [-0.05, -0.25]})
    late = bench.probes()[bench.probes()["time"] > 1.5]
    back, down = length * elastica_tip(load)
    figures = [
        miss("Sag", sag, exact_sag, 0.08),
        miss("Period", period, exact_period, 0.08),
        miss("Bent by 60°: the tip's drop", late["tip_y"].mean(), down, 0.08),
        miss("Bent by 60°: its way back", late["tip_x"].mean(), back, 0.08),
    ]
    first_mode = exact_sag * (1 - np.cos(2 * np.pi * time / exact_period))
    return Outcome(figures, [Curve(("time, s", "sag, m"), points(time, tip), points(time, first_mode))])


def loaded_plate(bench: Bench, rows: int) -> Outcome:
    thickness, pressure = 0.05, 1000 * G * 2
    bench.run("validation/loaded_plate.json", {"model.spacing": thickness / rows})
    read = bench.probes()
    late = read[read["time"] > 0.2]
    sag = (pressure + 2700 * G * thickness) / (384 * plate_stiffness(67.5e9, 0.3, thickness))
    figures = [
        miss("Sag", -late["middle_y"].mean(), sag, 0.08),
        miss("Load", -late["load_y"].mean(), pressure, 0.03),
        bench.crossings(lambda _, position: position[:, 1] < -sag),
    ]
    curve = Curve(
        ("time, s", "sag, m"), points(read["time"], -read["middle_y"]), points([0, 0.5], [sag, sag])
    )
    return Outcome(figures, [curve])


def elastic_gate(bench: Bench, rows: int) -> Outcome:
    bench.run("elastic_gate.json", {"model.spacing": 0.005 / rows, "time.end": 0.2})
    time, tip = bench.probes()["time"], bench.probes()["tip_x"]
    figures = [
        miss("The tip's farthest reach, against 42 mm", tip.max(), 0.042, 0.15),
        Figure("Its time, in s", float(time[tip.argmax()]), 0.161, 0.119, "{:.3f}"),
    ]
    return Outcome(figures, [Curve(("time, s", "the tip's reach, m"), points(time, tip), [[0.14], [0.042]])])
