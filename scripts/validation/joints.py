"""Joints, against mechanics and against MuJoCo."""

import json
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation
from scipy.special import ellipk

from validation.bodies import G, settled
from validation.runs import (
    CONFIGS,
    Array,
    Bench,
    Curve,
    Figure,
    Outcome,
    miss,
    period_of,
    points,
    rising_times,
)


def drift(gaps: Array, rows: int) -> Figure:
    worst = np.linalg.norm(gaps, axis=-1).max() * rows / 0.1
    return Figure("Drift of a joint, in spacings; worst", worst, 0.01, form="{:.0e}")


def hinged_bar(bench: Bench, rows: int, periods: int = 50) -> Outcome:
    """The energy is judged by the height of its last swing."""
    small_period = 2 * np.pi * np.sqrt((0.5**2 / 3 + 0.08**2 / 12) / (G * 0.25))
    figures = []
    for degrees, end in ((5, 4), (90, 1.2 * small_period * periods)):
        settings = {"model.spacing": 0.1 / rows, "solids.0.shape.rotate": degrees, "time.end": end}
        bench.run("validation/hinged_bar.json", settings)
        probes = bench.probes()
        time, angle = probes["time"], np.radians(probes["bar_angle"] + degrees)
        period = small_period * 2 / np.pi * ellipk(np.sin(np.radians(degrees / 2)) ** 2)
        figures.append(miss(f"Period, from {degrees}°", period_of(time, angle), period, 0.01))
    height = probes["bar_y"][time > rising_times(time, angle)[-2]].max()
    figures.append(miss(f"Energy after {periods} periods", height + 0.25, 0.25, 0.001))
    pin = np.column_stack([probes["bar_x"] - 0.25 * np.sin(angle), probes["bar_y"] + 0.25 * np.cos(angle)])
    early = time < 4
    return Outcome(
        [*figures, drift(pin, rows)],
        [Curve(("time, s", "angle, degrees"), points(time[early], np.degrees(angle[early])))],
    )


def as_mujoco(scenario: Any) -> str:
    """Each solid is a box, and hangs by its joint from the one before."""

    def words(numbers: Any) -> str:
        return " ".join(map(str, numbers))

    text = ""
    for solid, joint in zip(scenario["solids"], scenario["joints"], strict=True):
        low, high = np.array(solid["shape"]["min"]), np.array(solid["shape"]["max"])
        text += f'<body><geom type="box" pos="{words((low + high) / 2)}" size="{words((high - low) / 2)}"'
        text += f' density="{solid["density"]}" contype="0" conaffinity="0"/>'
        if joint["type"] != "fixed":
            text += f'<joint type="{joint["type"].replace("slider", "slide")}" pos="{words(joint["at"])}"'
            text += f' axis="{words(joint.get("axis", [0, 0, 1]))}" springref="{joint.get("rest", 0)}"'
            text += f' stiffness="{joint.get("stiffness", 0)}" damping="{joint.get("damping", 0)}"/>'
    text += "</body>" * len(scenario["solids"])
    return f'<mujoco><option timestep="1e-4" integrator="RK4"/><worldbody>{text}</worldbody></mujoco>'


def run_mujoco(scenario: Any, times: Array) -> tuple[Array, Array, float]:
    """Gives the centers and the first joint's force at these times, and what the last one absorbs."""
    import mujoco  # Only this case needs it.

    model = mujoco.MjModel.from_xml_string(as_mujoco(scenario))
    data = mujoco.MjData(model)
    rows = []
    while data.time < times[-1] + model.opt.timestep:
        mujoco.mj_forward(model, data)
        mujoco.mj_rnePostConstraint(model, data)
        power = model.dof_damping[-1] * data.qvel[-1] ** 2
        rows.append([data.time, power, *data.cfrc_int[1, 3:], *data.xipos[1:].ravel()])
        mujoco.mj_step(model, data)
    own_times, powers, *others = np.array(rows).T
    values = np.column_stack([np.interp(times, own_times, column) for column in others])
    return values[:, 3:].reshape(len(times), -1, 3), values[:, :3], float(np.trapezoid(powers, own_times))


def jointed_chain(bench: Bench, rows: int) -> Outcome:
    scenario = json.loads((CONFIGS / "validation/jointed_chain.json").read_text())
    bench.run("validation/jointed_chain.json", {"model.spacing": 0.1 / rows})
    probes = bench.probes()

    def vectors(name: str, parts: Any = "xyz") -> Array:
        return np.column_stack([probes[f"{name}_{part}"] for part in parts])

    def follow(name: str | None, point: Array) -> Array:
        if name is None:
            return point
        turns = Rotation.from_quat(vectors(name, ["qx", "qy", "qz", "qw"]))
        return np.asarray(vectors(name) + turns.apply(point - vectors(name)[0]))

    centers, force, absorbed = run_mujoco(scenario, probes["time"])
    own = np.stack([vectors(solid["name"]) for solid in scenario["solids"]], axis=1)
    gaps = [
        follow(joint["solid"], np.array(joint["at"])) - follow(joint.get("to_solid"), np.array(joint["at"]))
        for joint in scenario["joints"]
        if joint["type"] != "slider"
    ]
    off = np.linalg.norm(own - centers, axis=2).max() / 1.1
    force_off = (
        np.linalg.norm(vectors("load") - force, axis=1)[1:].max() / np.linalg.norm(force, axis=1).max()
    )
    figures = [
        Figure("A block's place in 3 s, over the chain's length; worst", off, 0.01, form="{:.2%}"),
        Figure("Force on the top hinge, over its peak; worst", force_off, 0.02, form="{:.2%}"),
        miss("Energy that a damper absorbs", probes["absorbed"][-1], absorbed, 0.01),
        drift(np.array(gaps), rows),
    ]
    time = probes["time"]
    return Outcome(
        figures,
        [
            Curve(
                ("time, s", "height of the last block, m"),
                points(time, own[:, -1, 2]),
                points(time, centers[:, -1, 2]),
            )
        ],
    )


def hinged_flap(bench: Bench, rows: int) -> Outcome:
    """The water gets under its foot, so it has all of its buoyancy."""
    bench.run("validation/hinged_flap.json", {"model.spacing": 0.1 / rows})
    probes, lift = bench.probes(), 600 * G * 0.08 * 0.2
    lean = np.degrees(brentq(lambda angle: 10 * (np.radians(40) - angle) - 0.1 * lift * np.sin(angle), 0, 1))
    figures = [
        miss("Lean", settled(probes, "lean"), lean, 0.05),
        miss("Pull on the hinge", -settled(probes, "load_y"), lift, 0.05),
    ]
    return Outcome(
        figures,
        [
            Curve(
                ("time, s", "lean, degrees"),
                points(probes["time"], probes["lean"]),
                points([0, 4], [lean, lean]),
            )
        ],
    )
