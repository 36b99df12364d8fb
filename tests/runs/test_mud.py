"""Fluids with a yield stress, and viscosities that an explicit step could not take."""

import json

import h5py
import numpy as np
import pytest
from harness import box, example, water
from soak import differences

G = 9.81


def mud(yield_stress, consistency, index=1):
    return {
        "type": "herschel_bulkley",
        "yield_stress": yield_stress,
        "consistency": consistency,
        "index": index,
    }


def ball(center, radius):
    return {"type": "sphere", "center": center, "radius": radius}


def channel(rheology, end, rows=20):
    """Between plates 0.1 m apart, under 1,000 Pa/m."""
    size = [0.8 / rows, 0.1]
    return {
        "domain": {"min": [0, 0], "max": size, "boundary": ["periodic", "remove"]},
        "model": {"type": "sph", "spacing": 0.1 / rows, "gravity": [1, 0]},
        "particles": [{"rheology": rheology}],
        "solids": [{"name": "plates", "shape": box([0, 0], size, "tank", lid=True)}],
        "probes": [{"name": "drag", "type": "force", "solid": "plates"}],
        "time": {"end": end},
        "output": {"fields": ["shear_rate"]},
    }


def slump(end, **fluid):
    scenario = water([([0, 0], [0.2, 0.15])], [0.6, 0.2], end=end, interval=end / 2)
    scenario["particles"][0] |= fluid
    scenario["probes"] = [{"name": "load", "type": "force", "solid": "tank"}]
    return scenario


def longest_move(result, species=0):
    before, after = result.snapshots[-2:]
    return abs(after.position - before.position)[after.species == species].max()


# ---- Flows with exact solutions ----


@pytest.mark.parametrize(
    ("yield_stress", "consistency", "index"),
    [pytest.param(20, 10, 1, marks=pytest.mark.quick), (20, 10, 0.5), (0, 10, 2)],
)
def test_a_channel_has_the_profile_of_its_flow_curve(nbsim, yield_stress, consistency, index):
    result = nbsim.run(channel(mud(yield_stress, consistency, index), end=3))
    last, power = result.last, 1 + 1 / index
    rate = (np.maximum(1000 * abs(last.position[:, 1] - 0.05) - yield_stress, 0) / consistency) ** (1 / index)
    at_wall = ((50 - yield_stress) / consistency) ** (1 / index)
    speed = consistency / 1000 / power * (at_wall ** (index + 1) - rate ** (index + 1))
    error = abs(last.velocity[:, 0] - speed) / speed.max()
    assert error[abs(last.position[:, 1] - 0.05) < 0.045].max() < 0.05
    assert error.max() < 0.12  # The first row is too fast where the profile bends sharply.
    assert result.probes["drag_x"][-1] == pytest.approx(1000 * 0.1 * 0.04, rel=0.02)
    if yield_stress:
        assert (last.shear_rate[abs(last.position[:, 1] - 0.05) < 0.01] == 0).all()
    assert last.shear_rate.mean() == pytest.approx(rate.mean(), rel=0.1)


def test_walls_hold_mud_by_its_yield_stress_alone(nbsim):
    """The walls bear 50 Pa. Without friction there, the mud would fall freely."""
    assert abs(nbsim.run(channel(mud(55, 0), end=1.5)).last.velocity).max() < 1e-5
    sliding = nbsim.run(channel(mud(25, 0), end=0.5))
    assert sliding.last.velocity[:, 0].mean() == pytest.approx(0.5 * 0.5, rel=0.06)


def test_a_stiff_viscosity_takes_the_same_steps_however_stiff(nbsim):
    steps = []
    for viscosity in 0.1, 10:
        scenario = channel(None, end=3)
        scenario["particles"] = [{"viscosity": viscosity}]
        result = nbsim.run(scenario)
        y = result.last.position[:, 1]
        exact = y * (0.1 - y) / (2 * viscosity)
        assert result.last.velocity[:, 0] == pytest.approx(exact, abs=0.02 * exact.max())
        assert result.summary["viscosity"] == viscosity
        steps.append(result.summary["steps"])
    assert steps[1] <= steps[0] < 0.1 * 3 / (0.125 * 0.0075**2 / 0.1)


def test_two_muds_share_one_stress(nbsim):
    """Under a moving lid, 50 Pa shears the lower at 3/s and the upper at 1/s."""
    scenario = channel(None, end=2.5)
    scenario["model"]["gravity"] = [0, 0]
    scenario["particles"] = [
        {"shape": box([0, 0], [0.04, 0.05]), "rheology": mud(20, 10)},
        {"shape": box([0, 0.05], [0.04, 0.1]), "rheology": mud(10, 40), "density": 1500},
    ]
    scenario["domain"]["max"][1] = 0.15
    scenario["solids"][0]["shape"]["lid"] = False
    scenario["solids"].append(
        {"shape": box([0, 0.1], [0.04, 0.13]), "motion": {"type": "constant", "velocity": [0.2, 0]}}
    )
    result = nbsim.run(scenario)
    exact = np.interp(result.last.position[:, 1], [0, 0.05, 0.1], [0, 0.15, 0.2])
    assert result.last.velocity[:, 0] == pytest.approx(exact, abs=0.008)
    assert result.probes["drag_x"][-1] == pytest.approx(50 * 0.04, rel=0.04)


@pytest.mark.slow
def test_mud_that_is_pumped_needs_the_pressure_of_the_channel(nbsim):
    scenario = channel(mud(20, 10), end=2.5)
    scenario["domain"] = {"min": [0, 0], "max": [0.3, 0.1]}
    scenario["model"]["gravity"] = [0, 0]
    scenario["solids"][0]["shape"] = box([-0.2, 0], [0.5, 0.1], "tank", lid=True)
    scenario["openings"] = [
        {"type": "inlet", "min": [0, 0], "max": [0, 0.1], "velocity": [0.036, 0]},
        {"type": "outlet", "min": [0.3, 0], "max": [0.3, 0.1]},
    ]
    scenario["probes"] = [
        {"name": n, "type": "pressure", "at": [x, 0.05]} for n, x in (("a", 0.1), ("b", 0.2))
    ]
    probes = nbsim.run(scenario).probes
    assert (probes["a"] - probes["b"])[probes["time"] > 1.5].mean() == pytest.approx(100, rel=0.05)


@pytest.mark.slow
def test_a_round_pipe_in_the_scalar_loops(nbsim):
    result = nbsim.run(example("validation/mud_pipe"), "time.end=0.6", loops="scalar")
    assert result.probes["plug_x"][-1] == pytest.approx(0.045, rel=0.05)


# ---- Rest ----


def test_a_heap_comes_to_rest_and_stays_so_in_the_next_run(nbsim):
    scenario = slump(4, rheology=mud(100, 5))
    result = nbsim.run(scenario)
    assert 0.35 < result.last.position[:, 0].max() < 0.5
    assert longest_move(result) < 1e-7
    assert result.probes["load_y"][-1] == pytest.approx(-1000 * G * 0.03, rel=0.005)

    scenario["particles"] = [{"file": str(result.files[-1])}]
    after = nbsim.run(scenario, "time.end=1")
    assert json.loads((after.folder / "scenario.json").read_text())["particles"][0]["rheology"] == mud(100, 5)
    assert abs(after.last.position - result.last.position).max() < 0.002  # Its stress builds up anew.

    with h5py.File(result.files[-1], "r+") as file:
        file["groups/flow_index"][0] = -1
    assert "is damaged" in nbsim.refuses(scenario)


def test_a_lump_of_pitch_sticks_where_it_lands(nbsim):
    scenario = slump(0.3, shape=box([0.2, 0.05], [0.3, 0.15]), viscosity=100)
    scenario["output"]["interval"] = 0.02
    heights = np.array([snapshot.position[:, 1].mean() for snapshot in nbsim.run(scenario).snapshots])
    assert heights[7:] == pytest.approx(0.05, abs=0.004)


def test_mud_that_is_almost_water_keeps_its_volume(nbsim):
    scenario = slump(3, rheology=mud(2, 0.01))
    scenario["solids"][0]["shape"]["max"][1] = 0.4
    assert nbsim.run(scenario).last.position[:, 1].mean() == pytest.approx(0.025, rel=0.08)


def test_a_spinning_block_keeps_its_shape_and_its_angular_momentum(nbsim):
    x, y = (np.indices((20, 10)).reshape(2, -1) - [[9.5], [4.5]]) * 0.01
    scenario = {
        "domain": {"min": [-1, -1], "max": [1, 1]},
        "model": {"type": "sph", "spacing": 0.01, "gravity": [0, 0]},
        "particles": [{"positions": np.c_[x, y], "velocities": 5 * np.c_[-y, x], "rheology": mud(200, 1)}],
        "time": {"end": 2},
    }
    last = nbsim.run(scenario).last
    (a, b), (u, v) = last.position.T, last.velocity.T
    assert (a * v - b * u).sum() == pytest.approx(5 * (x**2 + y**2).sum(), rel=1e-4)
    assert np.hypot(a, b) == pytest.approx(np.hypot(x, y), abs=5e-4)


def test_a_yield_stress_holds_a_stone_up(nbsim):
    """Plastic mud bears about 12 yield stresses times the diameter, so this one needs 134 Pa."""

    def sinking(yield_stress):
        scenario = water([([0, 0], [0.3, 0.25])], [0.3, 0.3], end=0.6)
        scenario["particles"][0]["rheology"] = mud(yield_stress, 5)
        scenario["solids"].append(
            {"name": "stone", "shape": ball([0.15, 0.15], 0.04), "free": True, "density": 3600}
        )
        scenario["probes"] = [{"name": "stone", "type": "pose", "solid": "stone"}]
        height = nbsim.run(scenario).probes["stone_y"]
        return height[len(height) // 2] - height[-1]

    assert abs(sinking(170)) < 1e-5
    assert sinking(100) > 0.02


def test_a_bank_stands_in_still_water(nbsim):
    """Dry, it would slump."""
    scenario = water([([0, 0], [0.1, 0.08]), ([0, 0], [0.3, 0.13])], [0.3, 0.16], end=3, interval=1)
    scenario["particles"][0] |= {"density": 1200, "rheology": mud(100, 5)}
    result = nbsim.run(scenario)
    assert longest_move(result) < 1e-5
    assert abs(result.last.velocity).max() < 0.01 * np.sqrt(G * 0.13)


# ---- With the rest ----


@pytest.mark.slow
def test_mud_keeps_its_bits_on_ranks_and_across_a_resume(nbsim):
    def scene(end):
        scenario = water([([0, 0], [0.15, 0.15]), ([0, 0], [0.5, 0.06])], [0.5, 0.2], end=end, interval=0.1)
        scenario["model"] |= {"viscosity": 1e-6, "temperature": 10}
        scenario["particles"][0] |= {
            "name": "mud",
            "density": 1600,
            "temperature": 30,
            "rheology": mud(40, 3, 0.6),
        }
        scenario["solids"][0]["manning"] = 0.02
        scenario["solids"] += [
            {"name": "plate", "shape": box([0.22, 0], [0.224, 0.04])},
            {"name": "raft", "shape": box([0.04, 0.15], [0.1, 0.17]), "free": True, "density": 100},
        ]
        scenario["openings"] = [
            {"type": "inlet", "group": "mud", "min": [0.35, 0.1], "max": [0.41, 0.1], "velocity": [0, -0.4]}
        ]
        scenario["probes"] = [{"name": "push", "type": "force", "solid": "plate"}]
        scenario["output"]["fields"] = ["shear_rate"]
        return scenario

    whole = nbsim.run(scene(0.3))
    assert whole.probes["push_x"].max() > 5
    part = nbsim.run(scene(0.1), ranks=2)
    assert differences(whole.folder, nbsim.resume(part, scene(0.3)).folder) == []


def test_the_shear_rate_of_water_is_that_of_a_linear_flow_from_the_start(nbsim):
    x, y = np.indices((12, 12)).reshape(2, -1) * 0.01
    scenario = {
        "domain": {"min": [-1, -1], "max": [1, 1]},
        "model": {"type": "sph", "spacing": 0.01},
        "particles": [{"positions": np.c_[x, y], "velocities": np.c_[2 * x + 5 * y, -2 * y - 2 * x]}],
        "time": {"end": 0},
        "output": {"fields": ["shear_rate"]},
    }
    assert nbsim.run(scenario).first.shear_rate == pytest.approx(np.hypot(4, 3), rel=1e-3)


@pytest.mark.quick
@pytest.mark.sanitized
def test_what_cannot_be_is_refused_by_name(nbsim):
    scenario = slump(1, rheology=mud(100, 5))
    for setting, words in [
        ("particles.0.rheology.yield_stress=-1", "particles.0.rheology.yield_stress"),
        ("particles.0.rheology.index=0", "particles.0.rheology.index"),
        ("particles.0.viscosity=0.1", "viscosity and rheology both"),
        ("particles.0.shear_modulus=1e4", "particles.0.rheology is for a fluid"),
        ("time.dt=0.01", "time.dt is 0.01, but the largest safe step"),
    ]:
        assert words in nbsim.refuses(scenario, setting)
    assert "neither a yield_stress nor a consistency" in nbsim.refuses(slump(1, rheology=mud(0, 0)))
    scenario["particles"].append({"shape": box([0.3, 0], [0.4, 0.1]), "density": 1, "rheology": mud(1, 1)})
    assert "particles.1.rheology is for a liquid" in nbsim.refuses(scenario)
    flock = example("flock_2d")
    flock["particles"][0]["rheology"] = mud(1, 1)
    assert "rheology needs a fluid model" in nbsim.refuses(flock)
