"""Joints, against mechanics. SciPy integrates the references in the joints' own coordinates."""

import numpy as np
import pytest
from harness import box, water
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation
from scipy.special import ellipk
from soak import differences
from validation.runs import period_of

G = 9.81
SPACING = 0.01
WIDTH = 0.04
KINDS = {
    "force": "joint_force",
    "torque": "joint_torque",
    "position": "joint_position",
    "power": "absorbed_power",
    "energy": "absorbed_energy",
}


def bar(name, start, end, mass=1, **more):
    """In 2D it has the inertia of a thin rod."""
    shape = {"type": "cylinder", "from": list(start), "to": list(end), "radius": WIDTH / 2}
    rod = {"inertia": mass * np.sum(np.subtract(end, start) ** 2) / 12} if len(start) == 2 else {}
    return {"name": name, "shape": shape, "free": True, "mass": mass} | rod | more


def block(name, low, high, mass=1, **more):
    return {"name": name, "shape": box(low, high), "free": True, "mass": mass} | more


def joint(kind, solid, at=None, to=None, **more):
    """It is named after its solid."""
    keys = {"name": solid, "type": kind, "solid": solid, "at": at, "to_solid": to} | more
    return {key: value for key, value in keys.items() if value is not None}


def probed(scenario, solids, joints):
    """Each free solid has a pose probe, and each joint all that suit it."""
    probes = [{"name": s["name"], "type": "pose", "solid": s["name"]} for s in solids if s.get("free")]
    probes += [
        {"name": f"{j['name']}_{column}", "type": kind, "joint": j["name"]}
        for j in joints
        for column, kind in KINDS.items()
        if j["type"] != "fixed" or column in ("force", "torque")
    ]
    return scenario | {"solids": scenario.get("solids", []) + solids, "joints": joints, "probes": probes}


def dry(solids, joints, end, *, dimensions=2, gravity=G, interval=0.005):
    """Its step is 0.4 ms."""
    down = [0] * (dimensions - 1) + [-gravity]
    scenario = {
        "domain": {"min": [-2] * dimensions, "max": [2] * dimensions},
        "model": {"type": "sph", "spacing": SPACING, "sound_speed": 30, "gravity": down},
        "particles": [],
        "time": {"end": end},
        "output": {"snapshots": False, "probe_interval": interval},
    }
    return probed(scenario, solids, joints)


def chain(points, masses, kind="hinge", **more):
    """Links from the first point on, named l0, l1 and so on."""
    links = [bar(f"l{k}", points[k], points[k + 1], mass) for k, mass in enumerate(masses)]
    joints = [
        joint(kind, f"l{k}", list(points[k]), f"l{k - 1}" if k else None, **more) for k in range(len(masses))
    ]
    return links, joints


def columns(probes, name, parts):
    return np.column_stack([probes[f"{name}_{part}"] for part in parts])


def follow(probes, name, point):
    """Where a point of a solid goes."""
    if f"{name}_angle" in probes:
        center, turns = columns(probes, name, "xy"), np.exp(1j * np.radians(probes[f"{name}_angle"]))
        arms = turns * complex(*(point - center[0]))
        return center + np.column_stack([arms.real, arms.imag])
    center = columns(probes, name, "xyz")
    return center + Rotation.from_quat(columns(probes, name, ["qx", "qy", "qz", "qw"])).apply(
        point - center[0]
    )


def drift(probes, joints):
    """The most that any joint's two ends part, in spacings."""
    gaps = [
        follow(probes, j["solid"], j["at"])
        - (follow(probes, j["to_solid"], j["at"]) if "to_solid" in j else j["at"])
        for j in joints
    ]
    return np.linalg.norm(gaps, axis=-1).max() / SPACING


def integrate(rates, start, times):
    return solve_ivp(rates, (0, times[-1]), start, t_eval=times, rtol=1e-9, atol=1e-11, method="DOP853").y


def swing_chain(length, masses, times):
    """Lagrange's equations for rods that start level; gives their angles in degrees."""
    count = len(masses)
    reach = length * (np.tril(np.ones((count, count)), -1) + np.eye(count) / 2)
    coupling = reach.T @ (np.c_[masses] * reach) + np.diag(masses) * length**2 / 12

    def rates(_, state):
        angles, spins = np.split(state, 2)
        between = angles[:, None] - angles
        torques = -(coupling * np.sin(between)) @ spins**2 - G * (masses @ reach) * np.cos(angles)
        return np.r_[spins, np.linalg.solve(coupling * np.cos(between), torques)]

    return np.degrees(integrate(rates, np.zeros(2 * count), times)[:count])


# ---- Each kind ----


@pytest.mark.quick
@pytest.mark.sanitized
def test_a_hinged_bar_swings_with_its_period_and_bears_on_its_pin(nbsim):
    links, joints = chain([[0, 0], [0.5, 0]], [2])
    probes = nbsim.run(dry(links, joints, 3)).probes
    period = 4 * np.sqrt(2 * 0.5 / (3 * G)) * ellipk(0.5)
    assert period_of(probes["time"], probes["l0_position"] + 90) == pytest.approx(period, rel=1e-4)
    assert probes["l0_position"] == pytest.approx(probes["l0_angle"], abs=1e-9)
    assert drift(probes, joints) < 1e-6
    angle = np.radians(probes["l0_angle"][1:])
    expected = (
        2 * G * np.column_stack([9 / 4 * np.sin(angle) * np.cos(angle), 1 / 4 + 9 / 4 * np.sin(angle) ** 2])
    )
    assert columns(probes, "l0_force", "xy")[1:] == pytest.approx(expected, abs=0.01 * 2 * G)
    assert not probes["l0_torque"][1:].any()


def test_a_pendulum_keeps_its_energy(nbsim):
    probes = nbsim.run(dry(*chain([[0, 0], [0.2, 0]], [1]), 20, interval=0.002)).probes
    assert probes["l0_position"][probes["time"] > 19].max() == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("masses", [[1, 1, 1], [1, 1, 1000], [1000, 1, 1]])
def test_a_chain_follows_lagranges_equations(nbsim, masses):
    links, joints = chain([[0.3 * k, 0] for k in range(4)], masses)
    probes = nbsim.run(dry(links, joints, 0.3), "time.dt=5e-5").probes
    angles = [probes[f"l{k}_angle"] for k in range(3)]
    assert angles == pytest.approx(swing_chain(0.3, np.array(masses), probes["time"]), abs=0.1)
    assert drift(probes, joints) < 1e-6


def test_a_long_light_chain_holds_a_heavy_weight_as_it_snaps_taut(nbsim):
    """The weight has nearly all of the energy, and must swing back up with it."""
    links, joints = chain([[0.05 * k, 0] for k in range(31)], [1] * 29 + [1000])
    probes = nbsim.run(dry(links, joints, 1.6)).probes
    assert drift(probes, joints) < 1e-6
    assert probes["l29_y"].min() == pytest.approx(-1.475, abs=0.005)
    assert probes["l29_y"][probes["time"] > 1].max() == pytest.approx(0, abs=0.015)


def test_a_top_on_a_ball_joint_follows_eulers_equations(nbsim):
    inertia, arm, spin = np.diag([0.002, 0.003, 0.004]), np.array([0.1, 0.02, 0.05]), [20, 1, 3]
    top = block(
        "top", list(arm - 0.02), list(arm + 0.02), inertia=np.diag(inertia), angular_velocity=np.degrees(spin)
    )
    joints = [joint("ball", "top", [0, 0, 0])]
    result = nbsim.run(dry([top], joints, 0.5, dimensions=3), "time.dt=1e-4")
    about_pin = inertia + arm @ arm * np.eye(3) - np.outer(arm, arm)

    def rates(_, state):
        turn, own = state[:9].reshape(3, 3), state[9:]
        torque = np.cross(arm, turn.T @ [0, 0, -G]) - np.cross(own, about_pin @ own)
        return np.r_[np.cross(turn, own).ravel(), np.linalg.solve(about_pin, torque)]

    turns = integrate(rates, np.r_[np.eye(3).ravel(), spin], result.probes["time"])[:9].T.reshape(-1, 3, 3)
    assert columns(result.probes, "top", "xyz") == pytest.approx(turns @ arm, abs=5e-4)
    assert drift(result.probes, joints) < 1e-6
    assert result.summary["warnings"] == []


@pytest.mark.quick_cases("2")
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_slider_with_a_spring_and_a_damper_rings_down(nbsim, dimensions):
    mass, stiffness, damping, axis = 2, 200, 4, np.array([3, 4] if dimensions == 2 else [0, 3, 4]) / 5
    slider = joint(
        "slider", "a", [0.1] * dimensions, axis=5 * axis, stiffness=stiffness, damping=damping, rest=-0.02
    )
    body = block("a", [0] * dimensions, [0.05] * dimensions, mass)
    probes = nbsim.run(dry([body], [slider], 1.5, dimensions=dimensions)).probes

    def rates(_, state):
        way, speed, _ = state
        return [speed, -(stiffness * (way + 0.02) + damping * speed) / mass - 0.8 * G, damping * speed**2]

    way, speed, energy = integrate(rates, [0, 0, 0], probes["time"])
    assert probes["a_position"] == pytest.approx(way, abs=3e-4)
    assert columns(probes, "a", "xyz"[:dimensions]) == pytest.approx(0.025 + np.outer(way, axis), abs=3e-4)
    assert probes["a_energy"] == pytest.approx(energy, abs=0.003 * energy[-1])
    assert probes["a_power"] == pytest.approx(damping * speed**2, abs=0.01 * probes["a_power"].max())


def test_a_fixed_joint_reads_the_load_on_a_cantilever(nbsim):
    links, joints = chain([[0, 0, 0], [0.3, 0, 0], [0.3, 0.2, 0]], [1, 3], "fixed")
    probes = nbsim.run(dry(links, joints, 0.02, dimensions=3)).probes
    assert columns(probes, "l0_force", "xyz")[-1] == pytest.approx([0, 0, 4 * G], abs=1e-4)
    assert columns(probes, "l0_torque", "xyz")[-1] == pytest.approx(
        [0.3 * G, -1.05 * G, 0], rel=2e-3, abs=1e-3
    )
    assert np.ptp(probes["l1_z"]) < 1e-9


# ---- Springs, dampers and limits ----


def test_a_hinges_spring_keeps_its_energy_over_whole_turns(nbsim):
    wheel = block("a", [-0.05, -0.05], [0.05, 0.05], inertia=0.01)
    probes = nbsim.run(dry([wheel], [joint("hinge", "a", [0, 0], stiffness=0.25, rest=500)], 5)).probes
    assert probes["a_position"] == pytest.approx(500 * (1 - np.cos(5 * probes["time"])), abs=0.7)


@pytest.mark.parametrize(
    "keys", [{"stiffness": 1e7}, {"stiffness": 1e15}, {"damping": 1e4}, {"damping": 1e15}]
)
def test_no_stiffness_or_damping_shortens_the_step(nbsim, keys):
    links, joints = chain([[0, 0], [0.5, 0]], [2], **keys)
    scenario = dry(links, joints, 0.1)
    result, unjoined = nbsim.run(scenario), nbsim.run(scenario | {"joints": [], "probes": []})
    assert result.summary["steps"] == unjoined.summary["steps"]
    moment, probes = 2 * G * 0.25, result.probes
    expected = moment / keys["stiffness"] if "stiffness" in keys else 0.1 * moment / keys["damping"]
    assert -np.radians(probes["l0_position"][-1]) == pytest.approx(expected, rel=0.01, abs=1e-10)
    assert probes["l0_torque"][-5:] == pytest.approx(moment, rel=1e-3)


@pytest.mark.quick
def test_a_chain_comes_to_rest_on_its_limits(nbsim):
    links, joints = chain([[0.1 * k, 0] for k in range(9)], [1] * 8, min=-5, max=10, damping=0.05)
    probes = nbsim.run(dry(links, joints, 1)).probes
    positions = np.array([probes[f"l{k}_position"] for k in range(8)])
    assert -5 - 1e-4 < positions.min() < positions.max() < 10 + 1e-4
    assert positions[:, -1] == pytest.approx(-5, abs=1e-4)
    assert probes["l0_torque"][-1] == pytest.approx(
        G * sum(probes[f"l{k}_x"][-1] for k in range(8)), rel=1e-4
    )


def test_a_solid_leaves_its_limit_when_it_is_pulled_away(nbsim):
    body = block("a", [0, 0], [0.1, 0.1], velocity=[0, 2])
    probes = nbsim.run(dry([body], [joint("slider", "a", axis=[0, 1], max=0.1)], 0.3)).probes
    since = probes["time"][-1] - (2 - np.sqrt(4 - 2 * G * 0.1)) / G
    assert probes["a_position"].max() <= 0.1 + 1e-8
    assert probes["a_position"][-1] == pytest.approx(0.1 - G * since**2 / 2, abs=2e-3)


def test_a_ball_joint_has_a_spring_a_damper_and_a_cone(nbsim):
    links, joints = chain([[0, 0, 0], [0.18, 0.24, 0]], [1], "ball", stiffness=5, damping=0.6)
    probes = nbsim.run(dry(links, joints, 1.2, dimensions=3)).probes
    sag = np.radians(probes["l0_position"][-1])
    assert 5 * sag == pytest.approx(G * 0.15 * np.cos(sag), rel=0.003)
    assert probes["l0_energy"][-1] == pytest.approx(G * 0.15 * np.sin(sag) - 2.5 * sag**2, rel=0.003)
    stopped = nbsim.run(dry(links, joints, 0.5, dimensions=3), "joints.0.max=10").probes
    assert stopped["l0_z"].min() == pytest.approx(-0.15 * np.sin(np.radians(10)), rel=0.003)


# ---- Loops, and joints between solids that move ----


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_parallelogram_swings_as_one_pendulum(nbsim, dimensions):
    """In 3D three of its rows are redundant."""
    corners = np.array([[0, 0], [0.18, -0.24], [0.58, -0.24], [0.4, 0]])
    corners, axis = (corners, None) if dimensions == 2 else (np.insert(corners, 1, 0, axis=1), [0, 1, 0])
    links, joints = chain(corners, [1, 3, 1], axis=axis)
    joints.append(joint("hinge", "l2", list(corners[3]), name="last", axis=axis))
    for link in links:
        link["inertia"] = 0.01 if dimensions == 2 else [0.01] * 3
    result = nbsim.run(dry(links, joints, 2.5, dimensions=dimensions))
    assert "4 joints, and 1 degree of freedom" in result.err
    inertia, moment = 2 * (0.01 + 0.15**2) + 3 * 0.3**2, G * (2 * 0.15 + 3 * 0.3)
    period = 4 * np.sqrt(inertia / moment) * ellipk((1 - 0.8) / 2)
    assert period_of(result.probes["time"], result.probes["l1_x"] - 0.2) == pytest.approx(period, rel=1e-3)
    assert drift(result.probes, joints) < 1e-6


def test_two_hinges_on_one_axis_share_a_door(nbsim):
    """The second is typed a little off the line."""
    door = block("door", [0, -0.02, 0], [0.3, 0.02, 0.5], 10, angular_velocity=[0, 0, 30])
    low = joint("hinge", "door", [0, 0, 0.1], axis=[0, 0, 1], name="low")
    high = joint("hinge", "door", [0.0002, 0, 0.4], axis=[0, 0.001, -1], name="high")
    probes = nbsim.run(dry([door], [low, high], 0.1, dimensions=3)).probes
    assert (probes["low_position"][-1], probes["high_position"][-1]) == pytest.approx((3, -3), rel=1e-3)
    couple = 10 * G * 0.15 / 0.3
    assert columns(probes, "low_force", "xz")[1] == pytest.approx([couple, 5 * G], rel=0.015)
    assert columns(probes, "high_force", "xz")[1] == pytest.approx([-couple, 5 * G], rel=0.015)


def test_a_driven_crank_moves_a_piston_from_its_dead_center(nbsim):
    motion = {"type": "constant", "angular_velocity": 360, "center": [0, 0]}
    crank = {"name": "crank", "shape": box([0, -0.02], [0.1, 0.02]), "motion": motion}
    solids = [crank, bar("rod", [0.1, 0], [0.4, 0]), block("piston", [0.37, -0.03], [0.43, 0.03])]
    joints = [
        joint("hinge", "rod", [0.1, 0], "crank", contact="off"),
        joint("hinge", "piston", [0.4, 0], "rod", name="pin"),
        joint("slider", "piston", axis=[1, 0]),
    ]
    probes = nbsim.run(dry(solids, joints, 1.2)).probes
    angle = 2 * np.pi * probes["time"]
    assert probes["piston_x"] == pytest.approx(
        0.1 * np.cos(angle) + np.sqrt(0.09 - (0.1 * np.sin(angle)) ** 2), abs=1e-7
    )


def test_many_arms_on_a_free_hub_keep_its_momentum(nbsim):
    """So many that the hub is solved in parts."""
    ways = np.exp(2j * np.pi * np.arange(11) / 11)
    ends = [([0.15 * w.real, 0.15 * w.imag], [0.4 * w.real, 0.4 * w.imag]) for w in ways]
    hub = block("hub", [-0.1, -0.1], [0.1, 0.1], 2, inertia=0.02)
    arms = [bar(f"l{k}", *ends[k]) for k in range(11)]
    joints = [joint("hinge", f"l{k}", ends[k][0], "hub", stiffness=1, rest=10 * (k % 3)) for k in range(11)]
    probes = nbsim.run(dry([hub, *arms], joints, 0.3, gravity=0, interval=1e-6)).probes
    assert drift(probes, joints) < 1e-6
    assert np.ptp(probes["hub_angle"]) > 5
    linear = angular = 0
    for solid in [hub, *arms]:
        x, y, angle = (probes[f"{solid['name']}_{part}"] for part in ("x", "y", "angle"))
        linear += solid["mass"] * np.diff(x + 1j * y)
        angular += solid["mass"] * (x[1:] * np.diff(y) - y[1:] * np.diff(x)) + solid["inertia"] * np.diff(
            np.radians(angle)
        )
    assert max(abs(linear).max(), abs(angular).max()) < 1e-12


def test_a_joint_reaches_across_a_periodic_face(nbsim):
    solids = [block("a", [1.8, 0], [2, 0.05], velocity=[1, 0]), block("b", [-2, 0], [-1.8, 0.05])]
    scenario = dry(solids, [joint("hinge", "b", [2, 0.025], "a", stiffness=0.1, rest=20)], 0.5, gravity=0)
    probes = nbsim.run(scenario, 'domain.boundary=["periodic", "remove"]').probes
    assert probes["b_position"].max() > 30
    assert (probes["a_x"][-1] + probes["b_x"][-1]) / 2 == pytest.approx(-1.5, abs=1e-3)


# ---- Contacts ----

FLOOR = {"name": "floor", "shape": box([-1, -0.1], [1, 0])}


@pytest.mark.sanitized
def test_a_flap_that_is_drawn_into_the_floor_falls_onto_it(nbsim):
    flap = block("a", [-0.02, -0.03], [0.02, 0.5], angular_velocity=-100)
    probes = nbsim.run(dry([FLOOR, flap], [joint("hinge", "a", [0, 0])], 1)).probes
    resting = np.arctan(0.5 / 0.02)
    assert probes["a_position"][-1] == pytest.approx(-np.degrees(resting), abs=0.1)
    lever = np.hypot(0.5, 0.02)
    assert probes["a_force_y"][-1] == pytest.approx(G * (1 - probes["a_x"][-1] / lever), rel=0.02)


@pytest.mark.parametrize("heavy", [1, 1000])
def test_a_pendulum_strikes_a_ball_with_the_inertia_of_all_that_it_carries(nbsim, heavy):
    arm = block("arm", [-0.02, -0.3], [0.02, 0], inertia=0.01, angular_velocity=np.degrees(2), friction=0)
    weight = block("weight", [-0.02, -0.5], [0.02, -0.3], heavy, inertia=0.01)
    ball = {"type": "sphere", "center": [0.0501, -0.1], "radius": 0.03}
    target = {"name": "ball", "shape": ball, "free": True, "mass": 20 * heavy, "restitution": 0.5}
    joints = [joint("hinge", "arm", [0, 0]), joint("fixed", "weight", to="arm")]
    probes = nbsim.run(dry([arm, weight, target], joints, 0.05, gravity=0)).probes
    mass = (0.02 + 0.15**2 + heavy * 0.4**2) / 0.1**2
    speed = np.diff(probes["ball_x"])[-1] / np.diff(probes["time"])[-1]
    assert speed == pytest.approx(1.5 * 0.2 * mass / (mass + 20 * heavy), rel=0.01)


def test_friction_does_not_wind_up_in_a_leaning_bar(nbsim):
    probes = nbsim.run(
        dry([FLOOR, bar("a", [0, 0.5], [0.1, 0.002])], [joint("hinge", "a", [0, 0.5])], 1)
    ).probes
    assert np.ptp(probes["a_force_y"][probes["time"] > 0.5]) < 1e-3


def test_two_blocks_that_are_fixed_together_slide_to_coulombs_stop(nbsim):
    solids = [
        FLOOR,
        block("a", [0, 0], [0.2, 0.05], velocity=[1, 0]),
        block("b", [0.05, 0.05], [0.15, 0.1], 1000),
    ]
    probes = nbsim.run(dry(solids, [joint("fixed", "b", to="a")], 0.3)).probes
    assert probes["b_x"][-1] - 0.1 == pytest.approx(1 / (2 * 0.5 * G), rel=0.005)


def test_a_strut_that_friction_wedges_stays_out_of_the_floor(nbsim):
    """A heavy sled drags its foot forward so steeply that sliding has no solution."""
    strut = bar("strut", [0, 0.3], [0.06, 0.0042], friction=2)
    sled = block("sled", [-0.05, 0.3], [0.05, 0.4], 1000, velocity=[0.5, 0])
    joints = [joint("slider", "sled", axis=[1, 0]), joint("hinge", "strut", [0, 0.3], "sled")]
    probes = nbsim.run(dry([FLOOR, sled, strut], joints, 0.3)).probes
    corner = np.array([0.06, 0.0042]) - WIDTH / 2 * np.array([0.2958, 0.06]) / np.hypot(0.2958, 0.06)
    assert follow(probes, "strut", corner)[:, 1].min() > -0.05 * SPACING
    assert np.ptp(probes["sled_x"][probes["time"] > 0.1]) < 0.01 * SPACING


def test_a_cart_rolls_down_a_slope_on_hinged_wheels(nbsim):
    places = {"front": [0.15, 0.05], "back": [-0.15, 0.05]}
    wheels = [
        {"name": name, "shape": {"type": "sphere", "center": at, "radius": 0.05}, "free": True, "mass": 2}
        for name, at in places.items()
    ]
    joints = [joint("hinge", name, at, "cart") for name, at in places.items()]
    scenario = dry([FLOOR, block("cart", [-0.2, 0.03], [0.2, 0.1], 6), *wheels], joints, 0.5)
    probes = nbsim.run(scenario, f"model.gravity=[1, {-G}]").probes
    assert 2 * np.polyfit(probes["time"], probes["cart_x"], 2)[0] == pytest.approx(10 / 12, rel=1e-3)


def test_a_lid_closes_on_its_box_only_if_they_can_touch(nbsim):
    solids = [
        FLOOR,
        block("box", [0, 0], [0.3, 0.3], 50),
        block("lid", [-0.04, 0.3], [0, 0.55], angular_velocity=-300),
    ]
    scenario = dry(solids, [joint("hinge", "lid", [0, 0.3], "box")], 0.5)
    assert nbsim.run(scenario).probes["lid_position"].min() < -120
    assert nbsim.run(scenario, 'joints.0.contact="on"').probes["lid_position"].min() == pytest.approx(
        -90, abs=0.1
    )


@pytest.mark.parametrize("count", [6, 70])
def test_a_chain_lands_on_the_floor(nbsim, count):
    """The longer one's joints answer its contacts only between rounds."""
    points = np.linspace([-0.9, 0.025], [0.85, 0.035], count + 1)
    links, joints = chain(points, [1] * count)
    probes = nbsim.run(dry([FLOOR, *links], joints[1:], 0.08)).probes
    assert [probes[f"l{k}_y"][-1] for k in range(count)] == pytest.approx(
        [WIDTH / 2] * count, abs=0.02 * SPACING
    )
    assert drift(probes, joints[1:]) < 1e-6


def test_a_pendulum_may_swing_out_of_the_domain(nbsim):
    scenario = dry(*chain([[0, 0], [0.4, 0], [0.5, 0]], [1, 1]), 0.7)
    inside, outside = nbsim.run(scenario), nbsim.run(scenario, "domain.min.1=-0.2")
    assert outside.probes["l1_x"] == pytest.approx(inside.probes["l1_x"])


# ---- In water ----


def pool(end, **keys):
    flap = {"name": "a", "shape": box([0.26, 0], [0.34, 0.2]), "free": True, "density": 400}
    scenario = water([([0, 0], [0.6, 0.3])], [0.6, 0.4], end=end, spacing=0.02)
    return probed(scenario, [flap], [joint("hinge", "a", [0.3, 0], **keys)])


@pytest.mark.parametrize("foot", [0, -0.12])
def test_a_buoyant_flap_pulls_on_its_hinge_however_deep_its_foot_is_drawn(nbsim, foot):
    """What is in the floor lacks the lift of up to a spacing of its width. test_validation.py leans one."""
    probes = nbsim.run(pool(0.6, min=-1, max=1), f"solids.1.shape.min.1={foot}").probes
    lift, slack = 600 * G * 0.08 * (0.2 - foot), 1000 * G * 0.02 * -foot
    assert -probes["a_force_y"][probes["time"] > 0.3].mean() == pytest.approx(lift, abs=0.02 * lift + slack)


def stirred():
    scenario = pool(1, stiffness=100, rest=30, damping=1, max=1)
    scenario["solids"].append(block("b", [0.26, 0.2], [0.34, 0.28], 20))
    scenario["joints"].append(joint("hinge", "b", [0.3, 0.2], "a"))
    return scenario | {"time": {"steps": 80}, "output": {"every": 40, "checkpoint_every": 60}}


@pytest.mark.quick
@pytest.mark.sanitized
def test_joints_resume_to_the_same_bits(nbsim):
    whole = nbsim.run(stirred())
    assert whole.probes["a_position"][5:] == pytest.approx(1)
    broken = whole.copy()
    (broken.folder / "checkpoint.hdf").unlink()
    assert "at step 60" in nbsim.resume(broken, stirred()).err
    assert differences(whole.folder, broken.folder) == []


def test_joints_give_the_same_bits_on_ranks(nbsim):
    alone, shared = nbsim.run(stirred()), nbsim.run(stirred(), ranks=2)
    assert shared.same_bytes_as(alone)
    assert (shared.folder / "probes.csv").read_text() == (alone.folder / "probes.csv").read_text()


def test_a_joint_goes_on_from_a_snapshot_or_is_made_there(nbsim):
    scenario = pool(0.3, stiffness=10, rest=40)
    first = nbsim.run(scenario)
    later = scenario | {"particles": [{"file": str(first.files[-1])}], "time": {"end": 0.02}}
    same = nbsim.run(later)
    assert first.probes["a_position"][-1] > 5
    assert same.probes["a_position"][0] == pytest.approx(first.probes["a_position"][-1])
    assert np.diff(same.probes["a_position"])[0] > 0
    held = nbsim.run(later | {"joints": [joint("fixed", "a")], "probes": scenario["probes"][:1]})
    assert "is made where the snapshot left its solids" in held.err
    assert held.probes["a_angle"] == pytest.approx(first.probes["a_angle"][-1])


# ---- The start, and bad input ----


def test_velocities_that_are_left_out_follow_from_the_joints(nbsim):
    links, joints = chain([[0, 0], [0, -0.3], [0, -0.6]], [1, 1])
    scenario = dry(links, joints, 0.004, gravity=0)
    spun = nbsim.run(scenario, "solids.1.angular_velocity=100").probes
    assert (spun["l0_position"][-1], spun["l1_position"][-1]) == pytest.approx((0, 0.4), abs=1e-3)
    pushed = nbsim.run(scenario, "solids.0.velocity=[0.15, 0]").probes
    assert np.radians([pushed["l0_angle"][-1], pushed["l1_angle"][-1]]) == pytest.approx([0.004, 0], abs=4e-5)


def test_a_velocity_that_a_joint_forbids_is_named(nbsim):
    body = block("a", [0, 0], [0.1, 0.1], velocity=[1, 0])
    result = nbsim.run(dry([body], [joint("slider", "a", axis=[1, 1])], 0.1, gravity=0))
    assert "solids.0 (a) starts with a velocity of (0.5, 0.5)" in result.summary["warnings"][0]
    assert result.probes["a_y"][-1] == pytest.approx(0.1)


MOVER = {
    "name": "mover",
    "shape": box([1, 1], [1.1, 1.1]),
    "motion": {"type": "constant", "velocity": [1, 0], "start": 0.05},
}
PIN = joint("hinge", "a", [0, 0.5], name="pin")


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("joints", "words"),
    [
        ([joint("hinge", "aa", [0, 0])], 'joints.0.solid is "aa", but no solid has that name'),
        ([joint("hinge", "floor", [0, 0])], 'joints.0.solid is "floor", which is not free'),
        ([joint("hinge", "floor", [0, 0], "a")], "swap it with to_solid"),
        ([joint("hinge", "a", [0, 0], "a")], "to_solid is the same as solid"),
        ([joint("hinge", "a")], "joints.0.at is needed"),
        ([joint("slider", "a")], "joints.0.axis is needed"),
        ([joint("slider", "a", axis=[0, 0])], "joints.0.axis is zero"),
        ([joint("fixed", "a", damping=1)], "joints.0.damping is for a hinge or a slider"),
        ([PIN | {"min": 10, "max": -10}], "expected more than min"),
        ([PIN | {"min": 10}], "joints.0.min is 10, but the joint starts at 0"),
        ([PIN | {"rest": 10}], "give a stiffness"),
        ([PIN, joint("hinge", "a", [0.1, 0.5])], "joints.1 (a) contradicts joints.0 (pin)"),
        ([PIN, joint("slider", "a", axis=[1, 0])], "joints.1 (a) contradicts joints.0 (pin)"),
        ([PIN, joint("fixed", "a")], "joints.0 (pin) contradicts joints.1 (a)"),
        (
            [PIN, joint("hinge", "b", [0.2, 0.5], "a"), joint("hinge", "b", [0.4, 0.5], name="c")],
            "drawn in line",
        ),
        (
            [joint("fixed", "a"), joint("fixed", "a", to="mover", name="c")],
            "contradicts the motion of solids.1 (mover)",
        ),
        ([joint("hinge", "c", [0, 1])], "joints.0 (c) contradicts solids.4.lock"),
        ([PIN] * 1025, "expected at most 1024"),
    ],
)
def test_a_wrong_joint_is_named(nbsim, joints, words):
    solids = [
        FLOOR,
        MOVER,
        bar("a", [0, 0.5], [0.2, 0.5]),
        bar("b", [0.2, 0.5], [0.4, 0.5]),
        bar("c", [0, 1], [0.2, 1], lock=["angle"]),
    ]
    assert words in nbsim.refuses(dry(solids, joints, 1) | {"probes": []})


def test_a_probe_of_a_wrong_joint_is_named(nbsim):
    scenario = dry([bar("a", [0, 0], [0.2, 0])], [joint("fixed", "a")], 1)
    assert "no joint has that name" in nbsim.refuses(scenario, 'probes.1.joint="b"')
    assert "which is fixed" in nbsim.refuses(scenario, 'probes.1.type="absorbed_power"')


def test_a_motion_that_tears_a_joint_ends_the_run(nbsim):
    links, joints = chain([[0.6, 1.05], [0.8, 0.9], [1.05, 1.05]], [1, 1])
    joints.append(joint("hinge", "l1", [1.05, 1.05], "mover", name="last"))
    assert "is torn apart" in nbsim.run(dry([MOVER, *links], joints, 1), code=1).err
