"""Runs that start from another's snapshot carry on all that it had."""

import json

import h5py
import numpy as np
import pytest
from harness import box, example, water


def going_on(scenario, earlier, **group):
    return scenario | {"particles": [{"file": str(earlier.folder), **group}]}


def resolved_groups(result):
    groups = json.loads((result.folder / "scenario.json").read_text())["particles"]
    return [{key: group[key] for key in group.keys() - {"file", "species"}} for group in groups]


def last_row(result):
    return {name: column[-1] for name, column in result.probes.items() if name != "time"}


def first_row(result):
    return {name: column[0] for name, column in result.probes.items() if name != "time"}


def crate_in_water():
    scenario = water([([0, 0], [0.5, 0.12])], [0.5, 0.3], end=0.3, spacing=0.02)
    shape = box([0.16, 0.16], [0.32, 0.25])
    crate = {"name": "crate", "shape": shape, "free": True, "density": 500, "angular_velocity": 60}
    scenario["solids"].append(crate)
    return scenario | {"probes": [{"name": "crate", "type": "pose", "solid": "crate"}]}


@pytest.mark.quick
@pytest.mark.sanitized
def test_a_crate_goes_on_from_its_pose_and_velocity(nbsim):
    scenario = crate_in_water()
    whole = nbsim.run(scenario, "time.end=0.5")
    first = nbsim.run(scenario)
    second = nbsim.run(going_on(scenario, first), "time.end=0.2")
    assert last_row(first)["crate_y"] < 0.14
    assert first_row(second) == pytest.approx(last_row(first), abs=1e-12)
    assert last_row(second)["crate_y"] == pytest.approx(last_row(whole)["crate_y"], abs=0.002)
    assert last_row(second)["crate_angle"] == pytest.approx(last_row(whole)["crate_angle"], abs=1)
    assert abs(last_row(whole)["crate_y"] - last_row(first)["crate_y"]) > 0.005


def test_a_tumbling_body_keeps_its_spin_and_a_new_one_starts_as_drawn(nbsim):
    brick = {"name": "brick", "shape": box([1, 1, 1], [1.3, 1.2, 1.1]), "free": True, "density": 900}
    brick |= {"velocity": [0.2, 0, 0], "angular_velocity": [100, 200, 50]}
    scenario = {
        "domain": {"min": [0, 0, 0], "max": [3, 3, 3]},
        "model": {"type": "sph", "spacing": 0.025, "gravity": [0, 0, 0], "sound_speed": 10},
        "particles": [],
        "solids": [brick],
        "probes": [{"name": "p", "type": "pose", "solid": "brick"}],
        "time": {"steps": 200, "dt": 0.002},
    }
    whole, first = nbsim.run(scenario, "time.steps=400"), nbsim.run(scenario)
    ball = {"shape": {"type": "sphere", "center": [2.5] * 3, "radius": 0.1}, "free": True, "mass": 1}
    second = nbsim.run(going_on(scenario, first) | {"solids": [ball, brick]})
    assert last_row(second) == pytest.approx(last_row(whole), abs=1e-9)
    kicked = nbsim.run(going_on(scenario, first), "solids.0.velocity=[0,0.5,0]")
    assert last_row(kicked)["p_y"] == pytest.approx(last_row(first)["p_y"] + 0.2)


@pytest.mark.parametrize(
    "motion",
    [
        {"type": "piston", "height": 0.03, "period": 0.5, "ramp": 0.2},
        {"type": "flap", "height": 0.03, "period": 0.5, "ramp": 0.2, "spectrum": "jonswap"},
        {"type": "piston", "height": 0.02, "spectrum": "solitary"},
        {"type": "oscillating", "amplitude": [0.02, 0], "period": 0.26},
    ],
)
def test_a_motion_goes_on_where_it_was(nbsim, motion):
    scenario = water([([0.1, 0], [0.6, 0.12])], [0.6, 0.3], end=0.13, spacing=0.02)
    scenario["solids"].append({"name": "paddle", "shape": box([0.04, -0.02], [0.1, 0.25]), "motion": motion})
    scenario["probes"] = [{"name": "p", "type": "pose", "solid": "paddle"}]
    whole, result = nbsim.run(scenario, "time.end=0.39"), nbsim.run(scenario)
    for _ in range(2):
        result = nbsim.run(going_on(scenario, result))
    assert last_row(result) == pytest.approx(last_row(whole), abs=1e-9)


def test_another_motion_for_a_solid_that_was_moved_is_refused(nbsim):
    scenario = water([([0.1, 0], [0.3, 0.1])], [0.3, 0.3], end=0.1, spacing=0.02)
    gate = {"shape": box([0.04, 0], [0.1, 0.2]), "motion": {"type": "constant", "velocity": [0, 0.3]}}
    scenario["solids"].append(gate)
    later = going_on(scenario, nbsim.run(scenario))
    message = nbsim.refuses(later, "solids.1.motion.velocity=[0,-0.3]")
    assert "solids.1.motion does not lead to where the snapshot's run left the solid" in message


def test_each_run_of_a_chain_has_noise_of_its_own(nbsim):
    scenario = {
        "domain": {"min": [0, 0], "max": [100, 100], "boundary": "open"},
        "model": {"type": "active_brownian", "speed": 1e-9, "rotational_diffusion": 1, "diffusion": 1},
        "particles": [{"count": 2000}],
        "time": {"steps": 10, "dt": 0.1},
    }
    first = result = nbsim.run(scenario)
    for _ in range(4):
        earlier, result = result, nbsim.run(going_on(scenario, result))
    moved = result.last.position - first.first.position
    assert (moved**2).sum(axis=1).mean() == pytest.approx(4 * 1 * 5, rel=0.1)
    assert nbsim.run(going_on(scenario, earlier)).same_bytes_as(result)


@pytest.mark.quick
@pytest.mark.sanitized
def test_species_are_kept_with_their_names(nbsim):
    scenario = example("predator") | {"time": {"steps": 2, "dt": 0.02}, "output": {}}
    first = nbsim.run(scenario)
    second = nbsim.run(going_on(scenario, first))
    assert set(first.last.species) == {0, 1}
    assert np.array_equal(second.first.species, first.last.species)
    assert '"species" from 0 to 1' in nbsim.refuses(going_on(scenario, first, name="birds"))


def oil_on_brine():
    scenario = water([([0, 0], [0.1, 0.04]), ([0, 0.04], [0.1, 0.08])], [0.1, 0.1], end=0.002)
    scenario["particles"][0] |= {"name": "brine", "density": 1300}
    scenario["particles"][1] |= {"density": 800, "viscosity": 0.01}
    return scenario | {"probes": [{"name": "mass", "type": "mass"}]}


@pytest.mark.sanitized
def test_fluids_keep_their_own_keys_unless_given_others(nbsim):
    scenario, area = oil_on_brine(), 0.1 * 0.04
    first = nbsim.run(scenario)
    second = nbsim.run(going_on(scenario, first))
    assert "particles.0 (brine) keeps its density of 1300" in second.err
    assert resolved_groups(second) == [
        {"name": "brine", "density": 1300},
        {"density": 800, "viscosity": 0.01},
    ]
    assert last_row(second)["mass"] == pytest.approx((1300 + 800) * area)
    third = nbsim.run(going_on(scenario, second, species=1, density=900))
    assert resolved_groups(third) == [{"density": 900, "viscosity": 0.01}]
    assert last_row(third)["mass"] == pytest.approx(900 * area)
    assert "wrong mass" in nbsim.refuses(going_on(scenario, first, species=0), "model.spacing=0.005")


def test_a_group_that_was_split_resumes_from_either_scenario(nbsim):
    scenario = oil_on_brine()
    later = going_on(scenario, nbsim.run(scenario))
    second = nbsim.run(later)
    assert "resumed " in nbsim.resume(second, second.folder / "scenario.json", "time.end=0.003").err
    assert "resumed " in nbsim.resume(second, later, "time.end=0.004").err


def test_agents_keep_their_speeds_in_a_model_that_has_them(nbsim):
    scenario = {
        "domain": {"min": [0, 0], "max": [10, 10]},
        "model": {"type": "vicsek", "radius": 1, "speed": 0.5, "noise": 0.1},
        "particles": [{"count": 20}, {"count": 30, "speed": 0.1}],
        "time": {"steps": 2, "dt": 0.1},
    }
    later = going_on(scenario, nbsim.run(scenario))
    speeds = np.linalg.norm(nbsim.run(later).last.velocity, axis=1)
    assert speeds == pytest.approx([0.5] * 20 + [0.1] * 30, rel=1e-5)
    assert resolved_groups(nbsim.run(later | {"model": example("flock_2d")["model"]})) == [{}]


def test_agents_take_no_keys_from_water(nbsim):
    scenario = oil_on_brine() | {"probes": []}
    scenario["particles"][0] |= {"temperature": 300, "shear_modulus": 3000, "breaking_strain": 1}
    later = going_on(scenario, nbsim.run(scenario)) | {"solids": [], "time": {"steps": 1, "dt": 0.01}}
    model = {"type": "vicsek", "radius": 0.02, "speed": 0.1, "noise": 0.1}
    assert resolved_groups(nbsim.run(later | {"model": model})) == [{}]


def test_an_inlet_keeps_its_temperature_and_each_particle_its_own(nbsim):
    scenario = water([([0, 0], [0.4, 0.2])], [0.4, 0.4], end=0.2, spacing=0.02)
    scenario["model"] |= {"temperature": 280, "diffusivity": 1e-3}
    scenario["particles"].append({"name": "hot", "positions": [], "temperature": 330})
    inlet = {"type": "inlet", "min": [0, 0.1], "max": [0, 0.2], "velocity": [0.3, 0], "group": 1}
    scenario["openings"] = [inlet]
    first = nbsim.run(scenario)
    second = nbsim.run(going_on(scenario, first), "model.diffusivity=0")
    assert first.last.temperature[first.last.species == 1].min() < 325
    assert np.sort(second.first.temperature) == pytest.approx(np.sort(first.last.temperature), abs=1e-4)
    entered = second.last.temperature[~np.isin(second.last.id, second.first.id)]
    assert len(entered) >= 5
    assert entered == pytest.approx(330, abs=1e-3)


@pytest.mark.sanitized
def test_a_snapshot_may_lack_any_of_its_groups_keys(nbsim):
    scenario = oil_on_brine()
    first = nbsim.run(scenario, "particles.1.density=null", "particles.0.density=null")
    with h5py.File(first.files[-1], "r+") as file:
        for name in ("density", "temperature", "breaking_strain"):
            del file["groups"][name]
    assert resolved_groups(nbsim.run(going_on(scenario, first))) == [{"name": "brine"}, {"viscosity": 0.01}]
    with h5py.File(first.files[-1], "r+") as file:
        file["groups/viscosity"][1] = -1
    assert "/groups/viscosity" in nbsim.refuses(going_on(scenario, first))
    with h5py.File(first.files[-1], "r+") as file:
        del file["groups"]
    assert np.array_equal(nbsim.run(going_on(scenario, first)).first.species, first.last.species)


@pytest.mark.quick
def test_a_snapshot_tells_its_domain(nbsim):
    scenario = example("flock_2d") | {"time": {"steps": 1, "dt": 0.02}}
    scenario |= {"domain": {"min": [-5, 0], "max": [25, 20], "boundary": ["periodic", "reflect"]}}
    first = nbsim.run(scenario, "particles.0.count=50")
    with h5py.File(first.files[-1]) as file:
        found = [file.attrs[name].tolist() for name in ("domain_min", "domain_max", "periodic")]
    assert found == [[-5, 0, 0], [25, 20, 0], [1, 0, 0]]
    assert "has a period of 30 along x" in nbsim.run(going_on(scenario, first), "domain.max.0=20").err
    nbsim.run(going_on(scenario, first), "domain.boundary=null", "time.steps=0", folder=nbsim.folder / "on")
    with h5py.File(nbsim.folder / "on/particles_000000.hdf") as file:
        assert file.attrs["periodic"].tolist() == [1, 0, 0]


def test_water_keeps_its_pressure_under_another_sound_speed(nbsim):
    scenario = water([([0, 0], [0.1, 0.1])], [0.1, 0.2], end=0)
    first = nbsim.run(scenario)
    stiffer = nbsim.run(going_on(scenario, first), "model.sound_speed=60")
    assert stiffer.first.pressure == pytest.approx(first.last.pressure, abs=0.1)


@pytest.mark.sanitized
def test_an_elastic_group_keeps_its_shape_at_rest_and_its_cracks(nbsim):
    elastic = {"shear_modulus": 3000, "breaking_strain": 0.25}
    scenario = water([([0.1, 0.01], [0.2, 0.11])], [0.3, 0.2], end=0.06)
    scenario["particles"][0] |= elastic | {"velocity": [0, -0.7]}
    scenario["model"]["sound_speed"] = 20
    scenario["time"]["dt"] = 0.0005
    scenario["probes"] = [{"name": "broken", "type": "broken_bonds"}]
    whole, first = nbsim.run(scenario, "time.end=0.12"), nbsim.run(scenario)
    second = nbsim.run(going_on(scenario, first))
    assert resolved_groups(second) == [elastic]
    broken = first.probes["broken"][-1]
    assert broken > 0
    with h5py.File(second.files[0]) as file:
        assert len(file["bonds/broken"]) == broken
    assert np.abs(second.last.position - whole.last.position).mean() < 2e-4
