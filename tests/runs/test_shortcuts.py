"""What the engine does only to save time must change no bit. With skin 0 it does none of that."""

import nbsim as package
import numpy as np
import pytest
from harness import box, drifters, water

WALKING = "neighbors.skin=0"


def steering(count, sides, boundary, *, steps, speed):
    random = np.random.default_rng(count)
    positions = random.random((count, len(sides))) * sides
    velocities = random.normal(0, speed, positions.shape)
    scenario = drifters(
        positions, [0] * len(sides), sides, boundary=boundary, velocities=velocities, steps=steps
    )
    scenario["model"] |= {"cohesion": 1e-4, "alignment": 0.01, "separation": 1e-4, "separation_radius": 0.3}
    scenario["output"] = {"every": steps // 2}
    return scenario


@pytest.mark.parametrize("boundary", ["remove", ["periodic", "remove"]])
def test_lists_outlast_particles_that_leave(nbsim, loops, boundary):
    scenario = steering(6000, [30, 8], boundary, steps=60, speed=0.002)
    listed = nbsim.run(scenario, "neighbors.skin=0.4", loops=loops)
    assert listed.same_bytes_as(nbsim.run(scenario, WALKING, loops=loops))
    assert len(listed.last.id) < 6000 - 30
    assert listed.summary["rebuilds"] < 8


def test_a_pass_launched_ahead_gives_way_to_a_shorter_last_step():
    """Without an output folder, no row of statistics holds that pass back."""
    scenario = drifters([[1, 1]], [0, 0], [9, 9], velocities=[[0.001, 0]])
    scenario |= {"time": {"end": 20.5, "dt": 1}, "neighbors": {"skin": 0.4}, "output": {}}
    with package.Simulation(scenario) as simulation:
        simulation.run()
        assert simulation["position"][0, 0] == pytest.approx(1.0205, abs=1e-5)


def test_a_pass_launched_ahead_gives_way_to_a_rebuild(nbsim, loops):
    """Two of a calm crowd come into range in the sixth step, and one darts at the other."""
    crowd = np.mgrid[0.25:10:0.5, 0.25:10:0.5].reshape(2, -1).T
    velocities = np.zeros((len(crowd) + 2, 2))
    velocities[-2:, 0] = 0.001, -0.001
    positions = [*crowd, [5 - 0.0545, 5], [5 + 0.0545, 5]]
    scenario = drifters(positions, [0, 0], [10, 10], velocities=velocities, steps=10)
    scenario["particles"].append({key: rows[-1:] for key, rows in scenario["particles"][0].items()})
    scenario["particles"][0] = {key: rows[:-1] for key, rows in scenario["particles"][0].items()}
    scenario["model"]["interactions"] = [{"who": 1, "does": "chase", "whom": 0, "range": 0.1, "weight": 0.5}]
    scenario["output"] = {}
    listed = nbsim.run(scenario, "neighbors.skin=0.2", loops=loops)
    assert listed.summary["rebuilds"] > 2
    assert listed.same_bytes_as(nbsim.run(scenario, WALKING, loops=loops))


@pytest.mark.parametrize(
    ("count", "sides"), [(1, [3, 3]), (33, [2, 2]), (1500, [3, 3]), (61001, [11, 11, 22])]
)
def test_teams_add_up_to_what_one_work_item_does(nbsim, count, sides):
    """A team takes one particle in small runs, and four in large ones. Lists here hold 0 to 600."""
    scenario = steering(count, sides, "reflect", steps=2, speed=0.002)
    listed = nbsim.run(scenario, "neighbors.skin=0.1", loops="scalar")
    assert listed.stats["passes"][-1] == "lists"
    assert listed.same_bytes_as(nbsim.run(scenario, WALKING, loops="scalar"))


def test_the_motion_test_remembers_walls_that_stand_still(nbsim, loops):
    """Cells change as the water speeds up, and the walls' blocks with them."""
    scenario = water([([0.1, 0.5], [0.3, 0.7])], [0.4, 0.8], end=0.4)
    listed = nbsim.run(scenario, loops=loops)
    assert listed.stats["motion_tests"][-1] > 10
    assert listed.same_bytes_as(nbsim.run(scenario, WALKING, loops=loops))


def test_a_move_launched_ahead_pushes_a_body_only_once(nbsim, loops):
    """Water slaps it against a thin wall, so collisions count, and the lists often end between two moves."""
    scenario = water([([0, 0], [0.1, 0.25])], [0.4, 0.4], end=0.3)
    scenario["solids"] += [
        {"name": "crate", "shape": box([0.16, 0], [0.21, 0.05]), "free": True, "density": 400},
        {"name": "plate", "shape": box([0.3, 0], [0.302, 0.15])},
    ]
    scenario["probes"] = [{"name": "load", "type": "force", "solid": "plate"}]
    listed, walked = (
        nbsim.run(scenario, "neighbors.skin=0.1", loops=loops),
        nbsim.run(scenario, WALKING, loops=loops),
    )
    assert listed.same_bytes_as(walked)
    assert np.array_equal(listed.probes["load_x"], walked.probes["load_x"])


def test_water_in_large_teams_has_the_bits_of_a_walk(nbsim):
    scenario = water([([0, 0, 0], [0.6, 0.36, 0.3])], [0.6, 0.36, 0.4], end=0.002)
    scenario["particles"][0]["velocity"] = [0.3, 0, 0]
    scenario["openings"] = [
        {"type": "inlet", "min": [0, 0, 0], "max": [0, 0.36, 0.3], "velocity": [0.3, 0, 0]}
    ]
    listed = nbsim.run(scenario, "neighbors.skin=0.1", loops="scalar", flags=["--profile"])
    assert "pack_scalars" in listed.out + listed.err
    assert listed.same_bytes_as(nbsim.run(scenario, WALKING, loops="scalar"))
