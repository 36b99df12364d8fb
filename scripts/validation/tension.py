"""Surface tension: drops of water, a millimeter in radius; capillary rise; and a rising bubble."""

from typing import Any

import numpy as np
from scipy.optimize import brentq, curve_fit

from validation.runs import Array, Bench, Curve, Figure, Outcome, miss, points

TENSION, DENSITY, RADIUS = 0.073, 1000, 0.001
SPEED = (TENSION / (DENSITY * RADIUS)) ** 0.5
TIME = RADIUS / SPEED


def box(low: list[float], high: list[float]) -> dict[str, Any]:
    return {"type": "box", "min": low, "max": high}


def run_drop(bench: Bench, rows: int, dimensions: int, settings: dict[str, Any]) -> None:
    zero = [0] * dimensions
    usual = {
        "domain": {"min": [-2 * RADIUS] * dimensions, "max": [2 * RADIUS] * dimensions},
        "model.spacing": RADIUS / rows,
        "model.gravity": zero,
        "particles.0.shape.center": zero,
        "probes.0.at": zero,
    }
    bench.run("validation/drop.json", usual | settings)


def radius_of(count: int, rows: int, dimensions: int) -> float:
    """Of a ball with the particles' volume."""
    return float(RADIUS / rows * (count / (np.pi if dimensions == 2 else 4 * np.pi / 3)) ** (1 / dimensions))


def at_rest(bench: Bench, rows: int, dimensions: int) -> list[Figure]:
    run_drop(bench, rows, dimensions, {"time.end": (20 if dimensions == 2 else 6) * TIME})
    snapshots, probes = [arrays for _, arrays in bench.snapshots()], bench.probes()
    first, last = snapshots[0], snapshots[-1]
    laplace = (dimensions - 1) * TENSION / radius_of(len(last["id"]), rows, dimensions)
    speed = np.sqrt((last["velocity"] ** 2).sum(axis=1).mean())
    drift = np.linalg.norm(last["position"].mean(axis=0) - first["position"].mean(axis=0))
    return [
        miss("Pressure at the center", probes["inside"][probes["time"] > 2 * TIME].mean(), laplace, 0.05),
        Figure(
            "Pressure error of the particles, RMS",
            np.sqrt(np.mean((last["pressure"] / laplace - 1) ** 2)),
            0.05,
        ),
        Figure("Speed at the end, RMS over the capillary speed", speed / SPEED, 0.03),
        Figure("Drift, over R", float(drift / RADIUS), 0.01, form="{:.2%}"),
    ]


def in_another_fluid(bench: Bench, rows: int, dimensions: int, viscosity: float = 2e-5) -> list[Figure]:
    low, high = [-1.5 * RADIUS] * dimensions, [1.5 * RADIUS] * dimensions
    drop = {"shape": {"type": "sphere", "center": [0] * dimensions, "radius": RADIUS}}
    settings = {
        "domain": {"min": low, "max": high, "boundary": "periodic"},
        "model.viscosity": viscosity,
        "particles": [drop, {"shape": box(low, high), "density": 800}],
        "probes": [
            {"name": n, "type": "pressure", "at": at}
            for n, at in (("inside", [0] * dimensions), ("outside", low))
        ],
        "time.end": 4 * TIME,
    }
    run_drop(bench, rows, dimensions, settings)
    last, probes = list(bench.snapshots())[-1][1], bench.probes()
    laplace = (dimensions - 1) * TENSION / radius_of(int((last["species"] == 0).sum()), rows, dimensions)
    jump = (probes["inside"] - probes["outside"])[probes["time"] > 2 * TIME].mean()
    capillary_number = DENSITY * viscosity * np.linalg.norm(last["velocity"], axis=1).max() / TENSION
    return [
        miss("In oil: the jump of pressure", jump, laplace, 0.05),
        Figure("In oil: capillary number of the top speed", capillary_number, 0.005, form="{:.4f}"),
    ]


def swinging(bench: Bench, rows: int, dimensions: int) -> Outcome:
    """It starts round, with the velocities of its second mode."""
    line = (np.arange(-rows, rows) + 0.5) * RADIUS / rows
    x = np.stack(np.meshgrid(*[line] * dimensions), axis=-1).reshape(-1, dimensions)
    x = x[np.linalg.norm(x, axis=1) < RADIUS]
    rate = np.sqrt(
        (6 if dimensions == 2 else 8) * TENSION / DENSITY / radius_of(len(x), rows, dimensions) ** 3
    )
    velocity = 0.05 * rate * x * ([1, -1] if dimensions == 2 else [1, -0.5, -0.5])
    names = [*"xyz"[:dimensions], *["vx", "vy", "vz"][:dimensions]]
    table = bench.write_table("drop.csv", ",".join(names), x, velocity)
    period = 2 * np.pi / rate
    run_drop(
        bench,
        rows,
        dimensions,
        {"particles": [{"file": table}], "time.end": 2 * period, "output.interval": period / 16},
    )
    phase, stretch = np.transpose(
        [
            (t * rate, (a["position"][:, 0].var() - a["position"][:, 1].var()) / RADIUS**2)
            for t, a in bench.snapshots()
        ]
    )

    def wave(t: Array, size: float, pace: float, decay: float, lead: float, mean: float) -> Array:
        return np.asarray(size * np.exp(-decay * t) * np.sin(pace * t + lead) + mean)

    pace = curve_fit(wave, phase, stretch, [stretch.max(), 1, 0, 0, 0])[0][1]
    return Outcome(
        [miss("Period of the second mode", 1 / pace, 1, 0.05)],
        [Curve(("periods", "stretch"), points(phase / 2 / np.pi, stretch))],
    )


def drop(bench: Bench, rows: int, dimensions: int = 2) -> Outcome:
    swing = swinging(bench, rows, dimensions)
    figures = at_rest(bench, rows, dimensions) + in_another_fluid(bench, rows, dimensions)
    return Outcome(swing.figures + figures, swing.curves)


def drop_3d(bench: Bench, rows: int) -> Outcome:
    return drop(bench, rows, 3)


def angle_of_cap(position: Array, spacing: float) -> float:
    """In degrees: that of the cap of a ball with the same volume and center of mass."""
    count, dimensions = position.shape

    def height_over_size(angle: float) -> float:
        sine, cosine = np.sin(angle), np.cos(angle)
        if dimensions == 2:
            area = angle - sine * cosine
            return float((2 / 3 * sine**3 / area - cosine) / np.sqrt(area))
        volume = np.pi / 3 * (1 - cosine) ** 2 * (2 + cosine)
        return float((0.75 * (1 + cosine) ** 2 / (2 + cosine) - cosine) / np.cbrt(volume))

    found = position[:, -1].mean() / (spacing * count ** (1 / dimensions))
    found = min(found, height_over_size(np.pi))
    return float(np.degrees(brentq(lambda angle: height_over_size(angle) - found, 0.05, np.pi)))


def sitting(bench: Bench, rows: int, dimensions: int, angle: int) -> Figure:
    """It starts as half of a ball. In 3D, a thin one would leap off a wall that repels it."""
    low, high = [-4 * RADIUS] * (dimensions - 1), [4 * RADIUS] * (dimensions - 1)
    settings = {
        "domain": {"min": [*low, -RADIUS], "max": [*high, 3 * RADIUS]},
        "model.viscosity": 7e-5 if dimensions == 3 and angle > 135 else 3e-5,
        "solids": [{"shape": box([*low, -RADIUS], [*high, 0]), "contact_angle": angle}],
        "probes": [],
        "time.end": (25 if angle < 45 else 12) * TIME,
        "output.interval": 5 * TIME,
    }
    run_drop(bench, rows, dimensions, settings)
    found = angle_of_cap(list(bench.snapshots())[-1][1]["position"], RADIUS / rows)
    return Figure(f"Error at {angle}°, in degrees", found - angle, 5, -5, "{:+.1f}")


def sessile_drop(bench: Bench, rows: int, dimensions: int = 2) -> Outcome:
    return Outcome([sitting(bench, rows, dimensions, angle) for angle in (30, 60, 90, 120, 150)])


def sessile_drop_3d(bench: Bench, rows: int) -> Outcome:
    return sessile_drop(bench, rows, 3)


def capillary_rise(bench: Bench, rows: int) -> Outcome:
    """Heights count from where the pool's pressure would be zero."""
    gap, weight, pull = 0.002, 9.81 * DENSITY, 2 * TENSION * np.cos(np.radians(30))
    bench.run("validation/capillary_rise.json", {"model.spacing": gap / rows})
    late = bench.probes()[bench.probes()["time"] > 0.4]
    level = 0.003 + late["pool"].mean() / weight
    times, heights = np.transpose(
        [
            (t, (abs(a["position"][:, 0]) < gap / 2).sum() * gap / rows**2 - level)
            for t, a in bench.snapshots()
        ]
    )
    buoyancy = weight * 0.0015 * (level - 0.002)
    figures = [
        miss("Mean height in the gap", heights[-3:].mean(), pull / (weight * gap), 0.05),
        miss("Suction in the gap", late["gap"].mean(), weight * (level - 0.009), 0.05),
        miss("Pull on a plate", buoyancy - late["plate_y"].mean(), pull, 0.05),
    ]
    return Outcome(figures, [Curve(("time, s", "height, m"), points(times, heights))])


def circularity(position: Array, is_bubble: Any, spacing: float) -> float:
    """The perimeter of a circle with the same area, over that of the line between the two fluids."""
    center = position[is_bubble].mean(axis=0)
    near = np.linalg.norm(position - center, axis=1) < 0.5
    offsets, signs = position[near] - center, np.where(is_bubble[near], 1, -1)
    angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    radii, step = np.full(len(rays), 0.24), 0.12
    for _ in range(14):
        squares = (((radii[:, None] * rays)[:, None] - offsets) ** 2).sum(axis=2)
        radii += step * np.sign(np.exp(-squares / spacing**2) @ signs)
        step /= 2
    line = radii[:, None] * rays
    area = (radii * np.roll(radii, 1)).sum() * np.sin(angles[1]) / 2
    return float(2 * np.sqrt(np.pi * area) / np.linalg.norm(line - np.roll(line, 1, axis=0), axis=1).sum())


def rising_bubble(bench: Bench, rows: int) -> Outcome:
    bench.run("validation/rising_bubble.json", {"model.spacing": 1 / rows})
    found = []
    for time, arrays in bench.snapshots():
        x, is_bubble = arrays["position"], arrays["species"] == 0
        found.append(
            (
                time,
                arrays["velocity"][is_bubble, 1].mean(),
                circularity(x, is_bubble, 1 / rows),
                x[is_bubble, 1].mean(),
            )
        )
    times, speeds, shapes, heights = np.transpose(found)
    figures = [
        miss("Top speed", speeds.max(), 0.2417, 0.05),
        miss("Least circularity", shapes.min(), 0.9013, 0.05),
        miss("Height of the centroid at the end", heights[-1], 1.0813, 0.05),
    ]
    return Outcome(
        figures,
        [Curve(("time", name), points(times, y)) for name, y in (("speed", speeds), ("circularity", shapes))],
    )
