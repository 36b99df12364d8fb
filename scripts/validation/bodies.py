"""Free bodies, springs and bonds, against mechanics."""

from typing import Any

import numpy as np

from validation.runs import Array, Bench, Curve, Figure, Outcome, miss, period_of, points

G = 9.81
RAFT = {"solids.1.shape.min": [0.2, 0.27], "solids.1.shape.max": [0.4, 0.37]}


def release(bench: Bench, rows: int, density: float, settings: dict[str, Any]) -> Any:
    free = {"solids.1.free": True, "solids.1.density": density}
    bench.run("validation/immersed_box.json", {"model.spacing": 0.1 / rows} | free | settings)
    return bench.probes()


def settled(probes: Any, column: str) -> float:
    return float(probes[column][probes["time"] > 0.6 * probes["time"][-1]].mean())


def in_spacings(name: str, length: float, rows: int) -> Figure:
    return Figure(f"{name}, in spacings", length * rows / 0.1, 0.5, -0.5, "{:+.2f}")


def buoyancy(bench: Bench, rows: int) -> Outcome:
    bench.run("validation/immersed_box.json", {"model.spacing": 0.1 / rows})
    lift = settled(bench.probes(), "force_y")
    neutral = release(bench, rows, 1000, {})
    drift = np.hypot(neutral["box_x"] - 0.3, neutral["box_y"] - 0.15).max()
    raft = release(bench, rows, 500, RAFT | {"time.end": 5})
    stone = release(bench, rows, 2500, {})
    figures = [
        miss("Lift on a fixed square", lift, 1000 * G * 0.01, 0.03),
        Figure("Drift of a neutral one in 3 s, over its side", drift / 0.1, 0.05),
        in_spacings(
            "Center of a half-dense box over the level", settled(raft, "box_y") - settled(raft, "level"), rows
        ),
        in_spacings("A dense square over the floor, at the end", stone["box_y"][-1] - 0.05, rows),
    ]
    return Outcome(
        figures, [Curve(("time, s", "height of the half-dense box, m"), points(raft["time"], raft["box_y"]))]
    )


def moored_buoy(bench: Bench, rows: int) -> Outcome:
    """The spring is slack at a height of 0.25 m, and as stiff as the water."""
    stiffness, lift = 2000, 1000 * G * 0.2
    spring = {
        "solid": "box",
        "at": [0.3, 0.27],
        "to": [0.3, 0],
        "length": 0.2,
        "stiffness": stiffness,
        "damping": 50,
    }
    probes = release(bench, rows, 300, RAFT | {"springs": [spring], "time.end": 5})
    rest = (lift * (settled(probes, "level") + 0.05) - 300 * 0.02 * G + stiffness * 0.25) / (lift + stiffness)
    return Outcome(
        [in_spacings("Rest position, over that of the balance", settled(probes, "box_y") - rest, rows)],
        [
            Curve(
                ("time, s", "height, m"),
                points(probes["time"], probes["box_y"]),
                points([0, 5], [rest, rest]),
            )
        ],
    )


def spring(bench: Bench, rows: int) -> Outcome:
    bench.run("validation/spring.json", {"model.spacing": 0.1 / rows})
    time, height = bench.probes()["time"], bench.probes()["mass_y"] - (0.5 - 10 * G / 1000)
    return Outcome(
        [miss("Period", period_of(time, height), 2 * np.pi * np.sqrt(10 / 1000), 0.01)],
        [Curve(("time, s", "height over the rest position, m"), points(time, height))],
    )


def slope(bench: Bench, rows: int) -> Outcome:
    def travel(friction: float) -> tuple[Array, Array]:
        bench.run("validation/slope.json", {"model.spacing": 0.1 / rows, "solids.1.friction": friction})
        probes = bench.probes()
        return probes["time"], np.hypot(*(probes[axis] - probes[axis][0] for axis in ("block_x", "block_y")))

    figures = []
    for friction in (0, 0.3, 0.55):
        time, way = travel(friction)
        expected = G * (0.5 - friction * np.sqrt(0.75))
        figures.append(
            miss(
                f"Acceleration with a friction of {friction}", 2 * np.polyfit(time, way, 2)[0], expected, 0.05
            )
        )
    figures.append(
        Figure(
            "Creep with 0.6, which holds, in spacings", travel(0.6)[1].max() * rows / 0.1, 0.05, form="{:.3f}"
        )
    )
    return Outcome(
        figures,
        [
            Curve(
                ("time, s", "way with a friction of 0.55, m"),
                points(time, way),
                points(time[::20], expected * time[::20] ** 2 / 2),
            )
        ],
    )


def inertia_of_boxes(boxes: Array) -> Array:
    """For a density of 1, about their common center."""
    sides, middles = boxes[:, 1] - boxes[:, 0], boxes.mean(axis=1)
    masses = sides.prod(axis=1)
    arms = middles - masses @ middles / masses.sum()
    spread = np.diag(masses @ sides**2 / 12) + arms.T @ (masses[:, None] * arms)
    return np.asarray(np.trace(spread) * np.eye(3) - spread)


def turn(w: Array, axis: Array, vector: Array) -> Array:
    """By unit quaternions, a row each."""
    return np.asarray(vector + 2 * np.cross(axis, np.cross(axis, vector) + w[:, None] * vector))


def tumbling(bench: Bench, rows: int) -> Outcome:
    """From the poses alone, and the exact inertia."""
    bench.run("validation/tumbling.json", {"model.spacing": 0.1 / rows})
    probes = bench.probes()[:-1]
    pose = np.column_stack([probes[f"body_q{part}"] for part in "wxyz"])
    pose[1:] *= np.cumprod(np.sign((pose[1:] * pose[:-1]).sum(axis=1)))[:, None]
    rate, pose = np.gradient(pose, probes["time"], axis=0)[1:-1], pose[1:-1]
    w, axis = pose[:, 0], pose[:, 1:]
    spin = 2 * (w[:, None] * rate[:, 1:] - rate[:, :1] * axis - np.cross(axis, rate[:, 1:]))
    inertia = inertia_of_boxes(np.array([[[0, 0, 0], [0.3, 0.1, 0.1]], [[0, 0.1, 0], [0.1, 0.2, 0.1]]]))
    first = np.radians([100, 300, 50])
    change = np.linalg.norm(turn(w, axis, spin @ inertia) - inertia @ first, axis=1) / np.linalg.norm(
        inertia @ first
    )
    energy = ((spin @ inertia) * spin).sum(axis=1) / (first @ inertia @ first)
    figures = [
        Figure("Change of the angular momentum in 10 s; worst", change.max(), 0.001, form="{:.3%}"),
        Figure("Change of the energy; worst", abs(energy - 1).max(), 0.001, form="{:.3%}"),
    ]
    return Outcome(
        figures, [Curve(("time, s", "spin about its own x, 1/s"), points(probes["time"][1:-1], spin[:, 0]))]
    )


def shear_wave(bench: Bench, rows: int) -> Outcome:
    """The wave's speed is 1 m/s, and its length 1 m."""
    x, y = (np.indices((rows, round(0.4 * rows))).reshape(2, -1) + 0.5) / rows
    path = bench.write_table("wave.csv", "x,y,vx,vy", x, y, 0 * x, 0.01 * np.sin(2 * np.pi * x))
    bench.run("validation/shear_wave.json", {"model.spacing": 1 / rows, "particles.0.file": path})
    time, speed = bench.probes()["time"], bench.probes()["crest_y"]
    return Outcome(
        [miss("Period", period_of(time, speed), 1, 0.02)],
        [Curve(("time, s", "speed at the crest, m/s"), points(time, speed))],
    )
