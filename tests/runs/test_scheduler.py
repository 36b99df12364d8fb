"""What the search chooses as a scene changes, and attacks on the test that lets lists live longer."""

import numpy as np
import pytest
from harness import drifters, example
from reference import assert_counts, brute_counts, periods

DRIFT = np.array([0.11, 0.07, 0.05])


def run_checked(nbsim, scenario, *settings, **options):
    result = nbsim.run(scenario, "output.stats_every=1", *settings, **options)
    for snapshot in result.snapshots:
        assert_counts(snapshot.neighbors, brute_counts(snapshot.position, 1, periods(scenario["domain"])))
    return result


def current(seed, dimensions, boundary, steps=30):
    """A crowd that drifts together, too fast for a skin of 0.2 unless only relative motion counts."""
    sides = np.array([23, 17] if dimensions == 2 else [13, 11, 10.5])
    points = np.random.default_rng(seed).uniform(0, sides, (500, dimensions))
    velocities = np.tile(DRIFT[:dimensions], (500, 1))
    scenario = drifters(
        points, [0] * dimensions, sides, boundary=boundary, velocities=velocities, steps=steps
    )
    return scenario | {"neighbors": {"skin": 0.2}}, scenario["particles"][0], sides


@pytest.mark.parametrize("skin", [0.2, "auto"])
@pytest.mark.parametrize("boundary", ["periodic", "open"])
def test_a_current_keeps_its_lists(nbsim, loops, boundary, skin):
    scenario, _, _ = current(1, 3, boundary, steps=40)
    scenario["particles"].append({"count": 20_000, "velocity": DRIFT})
    settings = [f"neighbors.skin={skin}", "output.every=40", "domain.max=[16,16,16]"]
    result = nbsim.run(scenario, *settings, loops=loops)
    assert result.summary["rebuilds"] <= 4
    assert result.same_bytes_as(nbsim.run(scenario, *settings, "neighbors.skin=0", loops=loops))


def shear(group, sides, random):
    group["velocities"][:, 0] += random.uniform(0.01, 0.1) * np.sin(
        2 * np.pi * group["positions"][:, 1] / sides[1]
    )


def slip_plane(group, sides, random):
    group["velocities"][group["positions"][:, 1] > random.uniform(0.3, 0.7) * sides[1], 0] += 0.03


def head_on_groups(group, sides, random):
    """Each is rigid, and no block holds or touches both, so only the bound on far blocks can catch them."""
    right = np.arange(500) % 2
    group["positions"][:, 0] = group["positions"][:, 0] / sides[0] + right * 6.1
    group["velocities"][:, 0] -= right * random.uniform(0.2, 0.5)


def one_jumper(group, sides, random):
    group["velocities"][0, :2] += 3.6 * np.array([np.cos(angle := random.uniform(0, 7)), np.sin(angle)])


def one_creeper(group, sides, random):
    group["velocities"][0] += random.normal(0, 0.03, len(sides))


def across_a_face(group, sides, random):
    """Two thin sheets on either side of a corner, which close in through the periodic faces."""
    axis, high = random.integers(len(sides)), np.arange(500) % 2
    group["positions"][:, axis] = np.where(high, sides[axis] - 0.65, 0.65)
    group["velocities"][:, axis] += high * 0.025


@pytest.mark.parametrize(
    "attack", [shear, slip_plane, head_on_groups, one_jumper, one_creeper, across_a_face]
)
@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(k, marks=pytest.mark.slow) for k in range(2, 12))])
def test_relative_motion_loses_no_pair(nbsim, loops, attack, seed):
    scenario, group, sides = current(seed, 2 + seed % 2, "open" if seed % 4 == 3 else "periodic")
    attack(group, sides, np.random.default_rng(seed))
    assert run_checked(nbsim, scenario, loops=loops).stats["motion_tests"][-1] > 0


def test_head_on_pairs_meet_in_time(nbsim, loops):
    """The worst case for a skin: both close in at top speed, from just outside each other's list."""
    gaps = np.linspace(1.0, 1.6, 61)
    points = [[5 + side * gap / 2, 3 * row + 1] for row, gap in enumerate(gaps) for side in (-1, 1)]
    scenario = drifters(points, [0, 0], [10, 200], velocities=[[0.013, 0], [-0.013, 0]] * len(gaps), steps=30)
    assert run_checked(nbsim, scenario, "neighbors.skin=0.2", loops=loops).summary["rebuilds"] == 4


def test_water_that_moves_as_one_still_meets_a_wall(nbsim, loops):
    scenario = example("dam_break_2d")
    settings = ["model.spacing=0.0073", "model.gravity=[0,0]", "model.sound_speed=20", "time.end=0.25"]
    block = [
        "particles.0.shape.min=[0.3,0.05]",
        "particles.0.shape.max=[0.446,0.196]",
        "particles.0.velocity=[1,0]",
    ]
    result = nbsim.run(scenario, *settings, *block, "neighbors.skin=0.1", flags=["--verify"], loops=loops)
    assert "all match brute force" in result.err
    assert result.last.velocity[:, 0].mean() < 0.5


def test_the_skin_follows_a_flock_that_settles(nbsim, loops):
    scenario = drifters([], [0] * 3, [14] * 3, boundary="periodic", steps=150)
    scenario["particles"] = [{"count": 20_000, "speed": 0.6}]
    stats = nbsim.run(scenario, "model.alignment=0.05", "output.snapshots=false", loops=loops).stats
    assert (stats["passes"][0], stats["skin"][0], stats["choice"][1]) == ("walk", 0, "rebuild")
    assert (stats["passes"][-1], stats["choice"][-1]) == ("lists", "skip")
    assert stats["skin"][-1] < stats["skin"].max()


def test_cells_shrink_as_a_crowd_thickens(nbsim):
    points = np.random.default_rng(1).uniform(-10, 10, (3000, 3))
    scenario = drifters(points, [-11] * 3, [11] * 3, velocities=-points / 100, steps=90)
    stats = nbsim.run(scenario, "neighbors.skin=0", "output.snapshots=false", loops="scalar").stats
    assert stats["cell_size"][0] >= 1
    assert stats["cell_size"][-1] < 0.6


@pytest.mark.sanitized
def test_auto_hashes_flocks_while_they_are_apart(nbsim, loops):
    """Two clumps pass through each other."""
    clump = np.random.default_rng(1).uniform(0, 2, (200, 3))
    points, velocities = np.vstack([clump - 600, clump + 600]), np.repeat([[30] * 3, [-30] * 3], 200, axis=0)
    scenario = drifters(points, [0] * 3, [1] * 3, boundary="open", velocities=velocities, steps=40)
    assert run_checked(nbsim, scenario, loops=loops).stats["grid"][[0, 20, 39]].tolist() == [
        "hash",
        "grid",
        "hash",
    ]


def test_auto_keeps_a_dense_grid_for_a_thin_gas(nbsim):
    scenario = drifters([], [0] * 3, [1e4] * 3, steps=1)
    scenario["particles"] = [{"count": 20_000}]
    assert nbsim.run(scenario).stats["grid"].tolist() == ["grid"]


@pytest.mark.parametrize("search", ["auto", "hash"])
def test_far_clouds_take_no_more_memory_than_near_ones(nbsim, search):
    def memory(apart):
        scenario = drifters([], [0] * 3, [1] * 3, boundary="open", steps=2)
        balls = [{"type": "sphere", "center": [at] * 3, "radius": 10} for at in (0, apart)]
        scenario["particles"] = [{"count": 30_000, "shape": ball} for ball in balls]
        return nbsim.run(scenario, f"neighbors.search={search}", "output.snapshots=false").summary[
            "device_bytes"
        ]

    assert memory(1e6) < 1.01 * memory(12)


@pytest.mark.quick_cases("vector-0.01-update", "vector-0.9-rebuild")
@pytest.mark.sanitized
@pytest.mark.parametrize(("speed", "choice"), [(0.01, "update"), (0.9, "rebuild")])
def test_an_incremental_update_gives_way_when_many_move(nbsim, loops, speed, choice):
    scenario = drifters([], [0, 0], [20, 20], steps=3)
    scenario["particles"] = [{"count": 500, "speed": speed}]
    settings = ["neighbors.skin=0", "neighbors.update=incremental"]
    assert run_checked(nbsim, scenario, *settings, loops=loops).stats["choice"][-1] == choice
