import itertools

import numpy as np
import pytest
from harness import box, drifters, example
from reference import boids_step, offsets, periods

SKINS = ["auto", 0, 0.02, 0.3, 1.5]


def flock(boundary):
    side = 14 if len(boundary) == 2 else 8
    scenario = example("flock_2d")
    scenario["domain"] = {
        "min": [-3] * len(boundary),
        "max": [side - 3] * len(boundary),
        "boundary": boundary,
    }
    scenario["particles"][0]["count"] = 301
    scenario["time"] = {"steps": 25, "dt": 0.05}
    scenario["output"] = {"every": 1}
    return scenario


@pytest.mark.quick_cases("vector-boundary0")
@pytest.mark.parametrize("boundary", [["periodic"] * 2, ["reflect"] * 2, ["reflect", "periodic", "reflect"]])
def test_every_skin_matches_numpy(nbsim, loops, boundary):
    scenario = flock(boundary)
    result = nbsim.run(scenario, "neighbors.search=brute", loops=loops)
    snapshots = result.snapshots
    for before, after in itertools.pairwise(snapshots):
        x, v = boids_step(before.position, before.velocity.astype(float), scenario)
        assert np.abs(offsets(x, after.position, periods(scenario["domain"])).diagonal()).max() < 1e-6
        assert after.velocity == pytest.approx(v, abs=1e-5)
    for skin in SKINS:
        assert nbsim.run(scenario, f"neighbors.skin={skin}", loops=loops).same_bytes_as(result), skin


def test_a_skin_skips_rebuilds(nbsim):
    scenario = flock(["periodic"] * 2)
    assert nbsim.run(scenario, "neighbors.skin=0").summary["rebuilds"] == 25
    # At most 0.05 radii a step, so a list lasts for at least five steps.
    assert nbsim.run(scenario, "neighbors.skin=0.5").summary["rebuilds"] <= 5


@pytest.mark.quick
def test_the_seed_decides_the_run(nbsim):
    scenario = flock(["periodic"] * 2)
    first = nbsim.run(scenario)
    assert nbsim.run(scenario).same_bytes_as(first)
    assert not np.isin(nbsim.run(scenario, "seed=2").first.position, first.first.position).any()


@pytest.mark.quick
def test_speed_limits(nbsim):
    scenario = drifters(
        [[1, 1], [4, 4], [7, 7]], [0, 0], [9, 9], velocities=[[0, 0], [0.1, 0], [0, 9]], steps=1, dt=0.1
    )
    last = nbsim.run(scenario, "model.min_speed=1", "model.max_speed=2").last
    assert last.velocity.tolist() == [[0, 0], [1, 0], [0, 2]]


def test_a_long_move_bounces_or_wraps_several_times(nbsim):
    scenario = drifters(
        [[1, 1]], [0, 0], [4, 4], boundary=["reflect", "periodic"], velocities=[[13, -10]], steps=1
    )
    last = nbsim.run(scenario).last
    assert (last.position.tolist(), last.velocity.tolist()) == ([[2, 3]], [[-13, -10]])


def test_periodic_input_is_wrapped(nbsim):
    first = nbsim.run(drifters([[-1, 4], [9.5, -1e-12]], [0, 0], [4, 4], boundary="periodic")).first
    assert first.position == pytest.approx(np.array([[3, 0], [1.5, 0]]))


def test_groups_fill_their_shapes_evenly(nbsim):
    scenario = drifters([], [0] * 3, [90] * 3)
    scenario["particles"] = [
        {"count": 20_000, "shape": {"type": "sphere", "center": [50] * 3, "radius": 20}, "speed": 3},
        {"count": 5000, "shape": box([0, 0, 0], [10, 20, 30]), "velocity": [1, 2, 3]},
    ]
    first = nbsim.run(scenario).first
    assert first.id.tolist() == list(range(25_000))
    assert first.species.tolist() == [0] * 20_000 + [1] * 5000
    volume_share = (np.linalg.norm(first.position[:20_000] - 50, axis=1) / 20) ** 3
    assert np.quantile(volume_share, [0.25, 0.5, 1]) == pytest.approx([0.25, 0.5, 1], abs=0.015)
    assert np.linalg.norm(first.velocity[:20_000], axis=1) == pytest.approx(3)
    assert np.cov(first.velocity[:20_000].T) == pytest.approx(3 * np.eye(3), abs=0.1)
    assert first.position[20_000:].mean(axis=0) == pytest.approx([5, 10, 15], rel=0.03)
    assert (first.velocity[20_000:] == [1, 2, 3]).all()
