"""Free bodies, springs and bonds. test_validation.py has the cases with limits."""

import numpy as np
import pytest
from harness import box, water
from scipy.spatial import cKDTree
from soak import differences

G = 9.81


def ball(center, radius=0.05):
    return {"type": "sphere", "center": center, "radius": radius}


def with_bodies(scenario, *bodies):
    """They are named a, b and so on, and each has a pose probe."""
    named = [{"name": name, "free": True} | body for name, body in zip("abcd", bodies, strict=False)]
    probes = [{"name": body["name"], "type": "pose", "solid": body["name"]} for body in named]
    return scenario | {"solids": scenario.get("solids", []) + named, "probes": probes}


def dry(*bodies, end, tank=(1, 1), gravity=None):
    scenario = with_bodies(water([], list(tank), end=end), *bodies)
    if gravity is not None:
        scenario["model"] |= {"gravity": gravity, "sound_speed": 20}
    return scenario


def rate(probes, column, since):
    late = probes["time"] > since
    return np.polyfit(probes["time"][late], probes[column][late], 1)[0]


@pytest.mark.sanitized
def test_a_ball_bounces_as_its_restitution_says(nbsim):
    probes = nbsim.run(dry({"shape": ball([0.5, 0.55]), "density": 500, "restitution": 0.8}, end=0.7)).probes
    assert probes["a_y"][probes["time"] > 0.4].max() - 0.05 == pytest.approx(0.5 * 0.8**2, rel=0.01)


@pytest.mark.quick
def test_a_collision_keeps_momentum_and_follows_newton(nbsim):
    light = {"shape": ball([0.3, 0.5]), "mass": 5, "velocity": [1, 0], "restitution": 0.5}
    probes = nbsim.run(dry(light, {"shape": ball([0.5, 0.5]), "mass": 15}, end=0.4, gravity=[0, 0])).probes
    assert (rate(probes, "a_x", 0.2), rate(probes, "b_x", 0.2)) == pytest.approx((-0.125, 0.375), abs=2e-3)


def test_a_sliding_ball_ends_up_rolling_at_five_sevenths_of_its_speed(nbsim):
    body = {"shape": ball([0.1, 0.2, 0.05]), "density": 2000, "velocity": [1, 0, 0]}
    probes = nbsim.run(dry(body, end=0.4, tank=(0.6, 0.4, 0.2))).probes
    assert rate(probes, "a_x", 0.2) == pytest.approx(5 / 7, rel=0.01)


@pytest.mark.parametrize(("overhang", "stands"), [(0.06, True), (0.12, False)])
def test_a_stack_stands_only_while_it_is_balanced(nbsim, overhang, stands):
    lower, upper = box([0.3, 0], [0.5, 0.1]), box([0.3 + overhang, 0.1], [0.5 + overhang, 0.2])
    probes = nbsim.run(
        dry({"shape": lower, "density": 900}, {"shape": upper, "density": 900}, end=0.5)
    ).probes
    assert abs(probes["b_angle"][-1]) < 0.01 if stands else probes["b_angle"][-1] < -10


def test_a_belt_carries_a_body(nbsim):
    scenario = dry({"shape": box([0.1, 0], [0.3, 0.1]), "density": 900}, end=0.5)
    scenario["solids"][0]["motion"] = {"type": "constant", "velocity": [0.5, 0], "in_place": True}
    assert rate(nbsim.run(scenario).probes, "a_x", 0.2) == pytest.approx(0.5, rel=1e-3)


@pytest.mark.quick_cases("vector-off-0.02")
@pytest.mark.parametrize(("shifting", "error"), [("off", 0.02), ("on", 0.4)])
def test_water_and_a_body_keep_their_momentum(nbsim, loops, shifting, error):
    """Shifted water takes differences of pressure, whose forces are not exactly opposite."""
    scenario = {
        "domain": {"min": [0, 0], "max": [1, 1], "boundary": "open"},
        "model": {"type": "sph", "spacing": 0.01, "gravity": [0, 0], "shifting": shifting},
        "particles": [{"shape": box([0.4, 0.4], [0.6, 0.6])}],
        "time": {"end": 0.2},
    }
    body = {"shape": ball([0.32, 0.46]), "mass": 10, "velocity": [1, 0]}
    result = nbsim.run(with_bodies(scenario, body), "output.probe_interval=1e-9", loops=loops)
    own = [
        10 * np.diff(result.probes[axis])[-1] / np.diff(result.probes["time"])[-1] for axis in ("a_x", "a_y")
    ]
    assert own[0] < 8
    assert own + 0.1 * result.last.velocity.sum(axis=0) == pytest.approx([10, 0], abs=error)


def test_a_tall_float_capsizes_unless_it_is_locked(nbsim):
    body = {"shape": box([0.27, 0.1], [0.33, 0.3], rotate=5, pivot=[0.3, 0.2]), "density": 500}
    scenario = with_bodies(water([([0, 0], [0.6, 0.2])], [0.6, 0.4], end=1.2), body)
    assert nbsim.run(scenario).probes["a_angle"].max() > 60
    locked = nbsim.run(scenario, 'solids.1.lock=["x", "angle"]', "time.end=0.5").probes
    assert (np.ptp(locked["a_x"]), np.ptp(locked["a_angle"])) == (0, 0)
    assert np.ptp(locked["a_y"]) > 0


def test_a_cube_floats_at_its_draft_in_3d(nbsim):
    body = {"shape": box([0.1, 0.1, 0.16], [0.3, 0.3, 0.26]), "density": 400}
    scenario = with_bodies(water([([0, 0, 0], [0.4, 0.4, 0.2])], [0.4, 0.4, 0.3], end=1, spacing=0.02), body)
    assert abs(nbsim.run(scenario).probes["a_z"] - 0.21).max() < 0.005


@pytest.mark.parametrize(
    ("sides", "density", "ratio"), [([4, 4], 600, 1), ([4, 4], 100, 0.2), ([10, 2], 200, 0.2)]
)
def test_only_the_water_that_a_body_pushes_shortens_the_step(nbsim, sides, density, ratio):
    """A box pushes a layer on each of two faces. Rising from rest, it must not ring."""
    center, half = np.array([0.2, 0.14]), 0.01 * np.array(sides)
    body = {"shape": box(list(center - half), list(center + half)), "density": density}
    pool = water([([0, 0], [0.4, 0.4])], [0.4, 0.6], end=0.15, spacing=0.02)
    pool["model"]["sound_speed"] = 40
    probes = nbsim.run(with_bodies(pool, body), "output.probe_interval=1e-6").probes
    steps = np.diff(probes["time"])
    assert steps[0] == pytest.approx(0.8 * 0.03 / 40 * np.sqrt(ratio), rel=1e-3)
    speeds = np.diff(probes["a_y"]) / steps
    assert speeds[-1] > 0.05
    assert np.median(abs(np.diff(speeds, 2))) < 0.005 * speeds[-1]


def test_a_body_that_leaves_is_named_and_held(nbsim):
    result = nbsim.run(dry({"shape": ball([1.2, 0.5]), "density": 500}, end=1), "domain.max.0=2")
    assert "solids.1 (a) had left the domain" in result.err
    assert -0.2 < result.probes["a_y"][-1] == result.probes["a_y"][-2]


@pytest.mark.quick
@pytest.mark.sanitized
def test_a_rope_only_pulls(nbsim):
    scenario = dry({"shape": ball([0.5, 0.8]), "mass": 10}, end=1.5)
    rope = {
        "name": "rope",
        "solid": "a",
        "to": [0.5, 1],
        "length": 0.4,
        "stiffness": 1e4,
        "damping": 400,
        "slack": True,
    }
    scenario["probes"].append({"name": "pull", "type": "tension", "spring": "rope"})
    probes = nbsim.run(scenario | {"springs": [rope]}).probes
    falling = probes["time"] < 0.19
    assert probes["a_y"][falling] == pytest.approx(0.8 - G * probes["time"][falling] ** 2 / 2, abs=1e-3)
    assert probes["pull"].min() == 0
    assert (probes["pull"][-1], probes["a_y"][-1]) == pytest.approx((10 * G, 0.6 - 10 * G / 1e4), rel=1e-3)


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"shape": ball([0.5, 0.5], 0.008)}, "too small for a free solid"),
        ({"shape": ball([0.5, 0.02])}, "overlaps solids.0 (tank)"),
        ({"density": None}, "solids.1.free needs a density or a mass"),
        ({"mass": 3}, "keep one"),
        ({"free": False}, 'add "free": true'),
        ({"lock": ["z"]}, "expected x, y or angle"),
        ({"lock": ["x"], "velocity": [1, 0]}, "which is locked"),
        ({"inertia": -1}, "inertia must be above 0"),
    ],
)
def test_a_wrong_body_is_named(nbsim, change, words):
    body = {"shape": ball([0.5, 0.5]), "density": 500} | change
    assert words in nbsim.refuses(
        dry({key: value for key, value in body.items() if value is not None}, end=1)
    )


def torn_strip(strain):
    """Its halves fly apart."""
    x, y = (np.indices((20, 6)).reshape(2, -1) + 0.5) * 0.01
    group = {"positions": np.column_stack([x, y]), "velocities": np.column_stack([np.sign(x - 0.1), 0 * y])}
    return {
        "domain": {"min": [0, 0], "max": [1, 1], "boundary": "open"},
        "model": {"type": "sph", "spacing": 0.01, "gravity": [0, 0]},
        "particles": [group | {"shear_modulus": 1e5, "breaking_strain": strain}],
        "probes": [{"name": "broken", "type": "broken_bonds"}],
        "time": {"steps": 400},
        "output": {"checkpoint_every": 150},
    }


def test_bonds_hold_a_body_together_until_they_break(nbsim, loops):
    tough, brittle = (nbsim.run(torn_strip(strain), loops=loops) for strain in (5, 0.02))
    assert f"{len(cKDTree(tough.first.position).query_pairs(0.0155))} bonds" in tough.err
    assert tough.probes["broken"][-1] == 0
    assert np.ptp(tough.last.position[:, 0]) < 0.21
    assert brittle.probes["broken"][-1] >= 6 + 2 * 5
    assert np.ptp(brittle.last.position[:, 0]) > 0.25
    assert abs(brittle.last.velocity.mean(axis=0)).max() < 1e-4


@pytest.mark.quick
@pytest.mark.sanitized
def test_broken_bonds_stay_broken_after_a_resume(nbsim):
    whole = nbsim.run(torn_strip(0.03))
    broken = whole.copy()
    (broken.folder / "checkpoint.hdf").unlink()
    assert "at step 300" in nbsim.resume(broken, torn_strip(0.03)).err
    assert whole.probes["broken"][20] > 0
    assert differences(whole.folder, broken.folder) == []


@pytest.mark.parametrize("wave", [[1, 0, 0], [1, 1, 0]])
def test_a_bonded_lattice_is_as_stiff_along_a_diagonal(nbsim, wave):
    points = (np.indices((20, 20, 6)).reshape(3, -1).T + 0.5) / 20
    shape = np.sin(2 * np.pi * points @ wave)[:, None] * np.cross(wave, [0, 0, 1])
    scenario = {
        "domain": {"min": [0, 0, 0], "max": [1, 1, 0.3], "boundary": "periodic"},
        "model": {"type": "sph", "spacing": 0.05, "gravity": [0, 0, 0], "artificial_viscosity": 0},
        "particles": [{"positions": points, "velocities": 0.01 * shape, "shear_modulus": 1000}],
        "time": {"end": 0.25 / np.linalg.norm(wave)},
    }
    reach = ((nbsim.run(scenario).last.position - points) * shape).sum() / (shape**2).sum()
    assert 0.01 / reach == pytest.approx(2 * np.pi * np.linalg.norm(wave), rel=0.02)
