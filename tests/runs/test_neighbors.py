"""Small inputs of the kinds that break neighbor searches."""

import itertools

import numpy as np
import pytest
from harness import drifters
from reference import assert_counts, brute_counts

ONE_GIGABYTE = {"POCL_MEMORY_LIMIT": "1", "NBSIM_DEVICE": "cpu"}


def pairs(snapshot):
    return snapshot.neighbors.sum() / 2


@pytest.mark.parametrize("skin", ["auto", 0, 0.3, 3])
@pytest.mark.parametrize(
    ("side", "radius", "xs"),
    [(2.5, 1, (1, 1.5)), (7.3, 1, (6.9, 0.4)), (3, 0.1, (2.98, 0.03)), (2, 1, (0.1, 1.8))],
)
def test_a_periodic_pair_counts_once(nbsim, loops, side, radius, xs, skin):
    scenario = drifters([[x, 1] for x in xs], [0, 0], [side, side], radius=radius, boundary="periodic")
    assert nbsim.run(scenario, f"neighbors.skin={skin}", loops=loops).first.neighbors.tolist() == [1, 1]


@pytest.mark.quick
def test_a_short_periodic_side_is_refused_by_axis(nbsim):
    assert "along y" in nbsim.refuses(drifters([[1, 1]], [0, 0], [5, 1.5], boundary="periodic"))


@pytest.mark.parametrize("center", [(0, 0, 0), (-16, 16, -16)])
def test_a_lattice_has_its_pairs_anywhere(nbsim, loops, center):
    points = (np.array(list(itertools.product(range(4), repeat=3))) - 1.5) * 0.75 + center
    assert pairs(nbsim.run(drifters(points, [-20] * 3, [20] * 3), loops=loops).first) == 144


@pytest.mark.parametrize("skin", ["auto", 0])
@pytest.mark.parametrize("count", [600, 4000])
def test_a_dense_ball_loses_no_neighbor(nbsim, loops, count, skin):
    """4,000 is more than a list holds, so those passes walk the grid."""
    scenario = drifters([], [-5] * 3, [5] * 3, steps=1)
    scenario["particles"] = [{"count": count, "shape": {"type": "sphere", "center": [0] * 3, "radius": 0.45}}]
    for snapshot in nbsim.run(scenario, f"neighbors.skin={skin}", loops=loops).snapshots:
        assert (snapshot.neighbors == count - 1).all()


@pytest.mark.parametrize("skin", ["auto", 0.4])
def test_lists_grow_as_a_flock_collapses(nbsim, loops, skin):
    points = np.random.default_rng(1).uniform(-10, 10, (600, 3))
    scenario = drifters(points, [-11] * 3, [11] * 3, velocities=-points / 100, steps=120)
    snapshots = nbsim.run(scenario, f"neighbors.skin={skin}", "output.every=10", loops=loops).snapshots
    assert snapshots[0].neighbors.mean() < 1
    assert (snapshots[10].neighbors == 599).all()
    for snapshot in snapshots:
        assert_counts(snapshot.neighbors, brute_counts(snapshot.position, 1, np.zeros(3)))


def test_lists_that_fit_no_buffer_take_several(nbsim):
    """These lists take over 300 MB, and PoCL allows a quarter of its limit in one buffer."""
    scenario = drifters([], [0] * 3, [6.5] * 3)
    scenario["particles"] = [{"count": 80_000}]
    limited = nbsim.run(scenario, "neighbors.skin=0.1", env=ONE_GIGABYTE)
    roomy = nbsim.run(scenario, "neighbors.skin=0.1", env={"NBSIM_DEVICE": "cpu"})
    assert limited.summary["device_bytes"] > 300e6
    assert limited.same_bytes_as(roomy)


def test_particles_whose_lists_do_not_fit_walk(nbsim, loops):
    """Water runs along its walls. With this skin its lists would take over 1 GB."""
    scenario = {
        "domain": {"min": [0, 0, 0], "max": [1, 0.7, 0.7]},
        "model": {"type": "sph", "spacing": 0.01, "smoothing": 2},
        "particles": [
            {"shape": {"type": "box", "min": [0, 0, 0], "max": [0.7, 0.7, 0.5]}, "velocity": [1, 0, 0]}
        ],
        "solids": [{"shape": {"type": "tank", "min": [0, 0, 0], "max": [1, 0.7, 0.7]}}],
        "time": {"steps": 2},
    }
    limited = nbsim.run(scenario, "neighbors.skin=0.6", env=ONE_GIGABYTE, loops=loops)
    walking = nbsim.run(scenario, "neighbors.skin=0", env={"NBSIM_DEVICE": "cpu"}, loops=loops)
    assert 3 * walking.summary["device_bytes"] < limited.summary["device_bytes"] < 2**30
    assert limited.summary["rebuilds"] < walking.summary["rebuilds"]
    assert limited.same_bytes_as(walking)


@pytest.mark.parametrize("points", [[], [[1, 1]], [[1, 1], [6, 1]]])
def test_few_particles_have_no_pairs(nbsim, loops, points):
    result = nbsim.run(drifters(points, [0, 0], [8, 8], steps=2), loops=loops)
    assert [snapshot.neighbors.tolist() for snapshot in result.snapshots] == [[0] * len(points)] * 3


@pytest.mark.parametrize("skin", [0, 3])
def test_removed_particles_leave_nothing_behind(nbsim, loops, skin):
    scenario = drifters(
        [[7.75, 1], [7.85, 1]], [0, 0], [8, 8], velocities=[[0.1, 0]] * 2, boundary="remove", steps=5
    )
    result = nbsim.run(scenario, f"neighbors.skin={skin}", loops=loops)
    assert [snapshot.neighbors.tolist() for snapshot in result.snapshots] == [[1, 1], [1, 1], [0], [], [], []]
    assert result.snapshots[2].id.tolist() == [0]
    assert (result.summary["particles"], result.summary["removed"], result.summary["steps"]) == (0, 2, 5)


def test_two_boids_on_one_spot(nbsim, loops):
    scenario = drifters([[1, 1]] * 2, [0, 0], [4, 4], velocities=[[1, 0], [-1, 0]], steps=1, dt=0.1)
    result = nbsim.run(scenario, "model.separation=5", "model.alignment=1", loops=loops)
    assert pairs(result.first) == 1
    assert result.last.velocity == pytest.approx(np.array([[0.8, 0], [-0.8, 0]]))


@pytest.mark.parametrize("low", [0, 3_999_990])
def test_precision_far_from_the_origin(nbsim, loops, low):
    far = {"low": [low, 0], "high": [4_000_010, 1], "radius": 0.1}
    row = nbsim.run(drifters([[4e6 + x, 0.5] for x in (0, 0.06, 0.12)], **far), loops=loops)
    assert row.first.neighbors.tolist() == [1, 2, 1]
    mover = drifters([[4e6, 0.5]], velocities=[[0.01, 0]], steps=100, **far)
    assert nbsim.run(mover, "output.every=100", loops=loops).last.position[0, 0] - 4e6 == pytest.approx(
        1, abs=1e-6
    )


@pytest.mark.parametrize("search", ["grid", "hash", "brute"])
def test_particles_whose_low_words_agree_are_not_neighbors(nbsim, loops, search):
    """With a radius of 1, the low words of a position repeat every 256."""
    points = [[1000 + 256 * k, 1000] for k in range(4)] + [[1000.5, 1000], [0, 0], [1e7, 1e7]]
    result = nbsim.run(drifters(points, [0, 0], [1e7, 1e7]), f"neighbors.search={search}", loops=loops)
    assert result.first.neighbors.tolist() == [1, 0, 0, 0, 1, 0, 0]


@pytest.mark.parametrize("boundary", ["open", "periodic"])
def test_a_folded_hashed_grid_tells_its_layers_apart(nbsim, loops, boundary):
    """An axis this long is folded at a power of two, so these all share a cell."""
    points = [[0.25 + x * 2**30, 0.25 + y * 2**30] for x in range(3) for y in range(3)] + [[-0.25, -0.25]]
    scenario = drifters(points, [0, 0], [2**32] * 2, boundary=boundary)
    assert nbsim.run(scenario, "neighbors.search=hash", loops=loops).first.neighbors.tolist() == [1] + [
        0
    ] * 8 + [1]


@pytest.mark.quick_cases("vector-hash")
@pytest.mark.sanitized
@pytest.mark.parametrize("search", ["auto", "grid", "hash"])
def test_a_far_outlier_takes_no_memory(nbsim, loops, search):
    scenario = drifters([[0, 0, 0], [0.5, 0, 0], [1e5] * 3], [0] * 3, [1] * 3, boundary="open", steps=2)
    result = nbsim.run(scenario, f"neighbors.search={search}", loops=loops)
    assert result.last.neighbors.tolist() == [1, 1, 0]
    assert result.summary["device_bytes"] < 1e6


def test_an_open_axis_has_an_end_that_is_named(nbsim):
    assert "the limit at this radius" in nbsim.refuses(drifters([[1e12, 0]], [0, 0], [1, 1], boundary="open"))
    runaway = drifters([[0, 0]], [0, 0], [1, 1], boundary="open", velocities=[[3e10, 0]], steps=5)
    assert "step 3, from time 2: particle 0" in nbsim.run(runaway, code=1).err
