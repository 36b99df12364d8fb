"""Seeded random scenes, against brute force at every step."""

import itertools

import numpy as np
import pytest
from harness import drifters
from reference import assert_counts, brute_counts, periodic_tree_counts, periods


def random_scene(seed):
    random = np.random.default_rng(seed)
    dimensions = 2 + seed % 2
    radius = 10 ** random.uniform(-3, 3)
    sides = radius * random.choice([2, 2.01, 2.9, 3.7, 6, 11, 40, 700, 1e8], dimensions)
    low = random.choice([0, -1, 1e5]) * radius * random.uniform(size=dimensions)
    count = int(random.integers(1, 400))

    # Clumps, a third of them on faces and corners.
    centers = random.uniform(size=(6, dimensions))
    centers = np.where(random.uniform(size=centers.shape) < 0.33, np.rint(centers), centers) * sides
    spread = radius * random.choice([0.3, 1, 3])
    points = (centers[random.integers(6, size=count)] + random.normal(0, spread, (count, dimensions))) % sides
    velocities = random.normal(0, radius * random.choice([0.003, 0.03, 0.3]), (count, dimensions))
    velocities[0] *= random.choice([1, 30])
    velocities += random.normal(0, radius * random.choice([0, 0.2]), dimensions)
    boundary = random.choice(
        ["periodic", "reflect", "remove", "open"], dimensions, p=[0.4, 0.2, 0.2, 0.2]
    ).tolist()
    scenario = drifters(
        low + points, low, low + sides, radius=radius, boundary=boundary, velocities=velocities
    )
    scenario["time"]["steps"] = 10
    scenario["neighbors"] = {
        "skin": ["auto", 0, 0.05, 0.4, 2][seed % 5],
        "search": ["brute", "grid", "hash", "auto", "grid", "hash", "auto"][seed % 7],
        "update": ["auto", "full", "incremental"][seed % 3],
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


@pytest.mark.parametrize("search", ["auto", "grid", "hash", "brute"])
def test_every_strategy_finds_what_scipy_finds(nbsim, loops, search):
    scenario = drifters([], [0] * 3, [9, 8, 7], boundary=["periodic", "open", "reflect"], steps=24)
    scenario["model"] |= {"alignment": 0.1, "separation": 0.002, "min_speed": 0.015, "max_speed": 0.03}
    scenario["particles"] = [{"count": 1201, "speed": 0.02}]
    scenario["output"]["every"] = 3
    expected = nbsim.run(scenario, "neighbors.search=brute", loops=loops)
    for snapshot in expected.snapshots:
        assert_counts(
            snapshot.neighbors, periodic_tree_counts(snapshot.position, 1, periods(scenario["domain"]))
        )
    for update, skin in itertools.product(["full", "incremental"], ["auto", 0, 0.1]):
        scenario["neighbors"] = {"search": search, "update": update, "skin": skin}
        assert nbsim.run(scenario, loops=loops).same_bytes_as(expected), scenario["neighbors"]
