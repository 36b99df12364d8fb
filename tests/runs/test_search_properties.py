"""Seeded random scenes, against brute force at every step."""

import numpy as np
import pytest
from harness import drifters
from reference import assert_counts, brute_counts, periods


def random_scene(seed):
    random = np.random.default_rng(seed)
    dimensions = 2 + seed % 2
    radius = 10 ** random.uniform(-3, 3)
    sides = radius * random.choice([2, 2.01, 2.9, 3.7, 6, 11, 40, 700], dimensions)
    low = random.choice([0, -1, 1e5]) * radius * random.uniform(size=dimensions)
    count = int(random.integers(1, 400))

    # Clumps, a third of them on faces and corners.
    centers = random.uniform(size=(6, dimensions))
    centers = np.where(random.uniform(size=centers.shape) < 0.33, np.rint(centers), centers) * sides
    spread = radius * random.choice([0.3, 1, 3])
    points = (centers[random.integers(6, size=count)] + random.normal(0, spread, (count, dimensions))) % sides
    velocities = random.normal(0, radius * random.choice([0.003, 0.03, 0.3]), (count, dimensions))
    velocities[0] *= 30
    boundary = random.choice(["periodic", "reflect", "remove"], dimensions, p=[0.5, 0.3, 0.2]).tolist()
    scenario = drifters(
        low + points, low, low + sides, radius=radius, boundary=boundary, velocities=velocities
    )
    scenario["time"]["steps"] = 10
    scenario["neighbors"] = {
        "skin": ["auto", 0, 0.05, 0.4, 2][seed % 5],
        "search": "grid" if seed % 7 else "brute",
    }
    return scenario


def check_scene(nbsim, loops, seed):
    scenario = random_scene(seed)
    for snapshot in nbsim.run(scenario, loops=loops).snapshots:
        bounds = brute_counts(snapshot.position, scenario["model"]["radius"], periods(scenario["domain"]))
        assert_counts(snapshot.neighbors, bounds)


@pytest.mark.parametrize("seed", range(40))
def test_random_scenes(nbsim, loops, seed):
    check_scene(nbsim, loops, seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40, 300))
def test_more_random_scenes(nbsim, loops, seed):
    check_scene(nbsim, loops, seed)


def test_head_on_pairs_meet_in_time(nbsim, loops):
    """The worst case for a skin: both close in at top speed, from just outside each other's list."""
    gaps = np.linspace(1.0, 1.6, 61)
    points = [[5 + side * gap / 2, 3 * row + 1] for row, gap in enumerate(gaps) for side in (-1, 1)]
    scenario = drifters(points, [0, 0], [10, 200], velocities=[[0.013, 0], [-0.013, 0]] * len(gaps), steps=30)
    result = nbsim.run(scenario, "neighbors.skin=0.2", loops=loops)
    assert result.summary["rebuilds"] == 4
    for snapshot in result.snapshots:
        assert_counts(snapshot.neighbors, brute_counts(snapshot.position, 1, np.zeros(2)))
