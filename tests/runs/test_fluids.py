"""Viscosity, filled domains and several fluids."""

import numpy as np
import pytest
from harness import box, read_snapshot, water
from reference import kernel
from scipy.spatial import cKDTree

G = 9.81


@pytest.mark.quick_cases("vector")
def test_two_fluids_share_the_shear_by_their_viscosities(nbsim, loops):
    """Couette flow: the stress is the same in both, and the upper has three times the dynamic viscosity."""
    scenario = water([([0, 0], [0.4, 0.5]), ([0, 0.5], [0.4, 1])], [0.4, 1], end=4, spacing=0.05)
    scenario["domain"]["boundary"] = ["periodic", "remove"]
    scenario["model"] |= {"gravity": [0, 0], "viscosity": 0.2}
    scenario["particles"][1] |= {"density": 2000, "viscosity": 0.3}
    scenario["solids"][0]["slip"] = "none"
    scenario["solids"].append(
        {"shape": box([0, 1], [0.4, 1.2]), "motion": {"type": "constant", "velocity": [1, 0]}, "slip": "none"}
    )
    scenario["probes"] = [
        {"name": "drag", "type": "force", "solid": "tank"},
        {"name": "v", "type": "velocity", "at": [0.2, 0]},
    ]
    result = nbsim.run(scenario, loops=loops)
    assert result.last.velocity[:, 0] == pytest.approx(
        np.interp(result.last.position[:, 1], [0, 0.5, 1], [0, 0.75, 1]), abs=0.03
    )
    assert result.probes["drag_x"][-1] == pytest.approx(200 * 1.5 * 0.4, rel=0.04)
    assert abs(result.probes["v_x"][-1]) < 0.01


def test_oil_rests_on_water(nbsim):
    scenario = water([([0, 0], [0.1, 0.15]), ([0, 0.15], [0.1, 0.3])], [0.1, 0.4], end=2)
    scenario["particles"][1]["density"] = 700
    result = nbsim.run(scenario)
    for snapshot in (result.first, result.last):
        height = snapshot.position[:, 1]
        weight = np.interp(height, [0, 0.15, 0.3], [255, 105, 0])
        assert np.sqrt(np.mean((snapshot.pressure - G * weight) ** 2)) < 0.02 * G * 255
        assert ((height > 0.15) == snapshot.species).all()
        assert snapshot.density == pytest.approx(np.where(snapshot.species, 700, 1000), rel=0.004)


def test_oil_rises_through_water(nbsim):
    scenario = water([([0.1, 0], [0.2, 0.1]), ([0, 0], [0.3, 0.2])], [0.3, 0.3], end=3)
    scenario["particles"][0]["density"] = 700
    last = nbsim.run(scenario).last
    assert last.position[last.species == 0, 1].mean() > 0.16


@pytest.mark.quick_cases("vector")
def test_density_by_summation_is_the_sum(nbsim, loops):
    scenario = water([([0, 0], [0.1, 0.2])], [0.1, 0.3], end=1)
    result = nbsim.run(scenario, "model.density_method=summation", loops=loops)

    def shape(points, others):
        return kernel(np.linalg.norm(points[:, None] - others, axis=2) / 0.03)[0].sum(axis=1)

    last, lattice = result.last, (np.indices((7, 7)).reshape(2, -1).T - 3) * 0.01
    summed = shape(last.position, np.vstack([last.position, result.solids.position])) / shape(
        np.zeros((1, 2)), lattice
    )
    assert last.density == pytest.approx(1000 * np.maximum(summed, 1), abs=0.01)
    assert last.pressure[last.position[:, 1] < 0.05].mean() == pytest.approx(1000 * G * 0.175, rel=0.15)


def test_a_disc_in_a_channel_leaves_no_hole(nbsim):
    scenario = water([([0, 0], [1, 0.4])], [1, 0.4], end=1.5, lid=True)
    scenario["domain"]["boundary"] = ["periodic", "remove"]
    scenario["model"] |= {"gravity": [0, 0], "viscosity": 1e-3}
    scenario["particles"][0]["velocity"] = [1, 0]
    scenario["solids"][0]["slip"] = "free"
    scenario["solids"].append(
        {"shape": {"type": "sphere", "center": [0.3, 0.2], "radius": 0.05}, "slip": "none"}
    )
    result = nbsim.run(scenario | {"output": {"interval": 0.05}})
    assert "no free surface" in result.err
    last, places = result.last, np.indices((199, 79)).reshape(2, -1).T * 0.005 + 0.005
    tree = cKDTree(last.position)
    assert tree.query(places[np.hypot(*(places - [0.3, 0.2]).T) > 0.055])[0].max() < 0.01

    def roughness(state):
        nearest = cKDTree(state.position).query(state.position, 7)[1]
        return (state.pressure - state.pressure[nearest].mean(axis=1)).std() / np.ptp(state.pressure)

    # From one moment to the next, sound waves move the peak of pressure, and swing its range by half.
    states = [read_snapshot(path) for path in result.files[-10:]]
    peak = np.median([state.position[state.pressure.argmax()] for state in states], axis=0)
    assert np.hypot(*(peak - [0.25, 0.2])) < 0.015, "at the stagnation point"
    assert np.mean([roughness(state) for state in states]) < 0.02


@pytest.mark.quick
def test_background_pressure_needs_a_filled_domain(nbsim):
    assert "free surface" in nbsim.refuses(
        water([([0, 0], [0.1, 0.1])], [0.1, 0.2], end=0), "model.background_pressure=100"
    )
