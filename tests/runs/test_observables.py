"""Observables, against NumPy and SciPy on the run's own snapshots."""

import numpy as np
import pytest
from harness import drifters, water
from reference import offsets, units
from scipy.sparse.csgraph import connected_components

KINDS = ["count", "polarization", "milling", "mean_speed", "nearest_distance", "clusters", "largest_cluster"]


def probes_of(kinds, suffix="", **keys):
    return [{"name": kind + suffix, "type": kind, **keys} for kind in kinds]


@pytest.mark.quick_cases("vector-2-100")
@pytest.mark.sanitized
@pytest.mark.parametrize(("dimensions", "count"), [(2, 100), (3, 700)])
def test_observables_are_right_across_periodic_faces(nbsim, loops, dimensions, count):
    """A mill on the corner of the domain, and a second species scattered through it."""
    random = np.random.default_rng(2)
    arms = random.normal(size=(count, dimensions)) * 2.5
    velocities = random.normal(size=arms.shape) * 0.5 + 0.2
    velocities[:, :2] += arms[:, 1::-1] * [-1, 1] / 2
    scenario = drifters(
        arms, [0] * dimensions, [40] * dimensions, radius=0.8, boundary="periodic", velocities=velocities
    )
    scenario["particles"] += [{"name": "strays", "count": 12, "speed": 2}, {"name": "none", "count": 0}]
    scenario["probes"] = [
        *probes_of(KINDS, species=0),
        *probes_of(KINDS[:2] + KINDS[3:], "_all"),
        *probes_of(KINDS, "_none", species="none"),
    ]
    scenario["probes"] += [
        *probes_of(["nearest_distance"], "_strays", species="strays"),
        *probes_of(["pair_correlation"], range=20, bins=10),
    ]
    result = nbsim.run(scenario, loops=loops)
    found, state = {name: column[0] for name, column in result.probes.items()}, result.first
    r = np.linalg.norm(offsets(state.position, state.position, np.full(dimensions, 40)), axis=2) + np.diag(
        [np.inf] * len(state.id)
    )
    for suffix, chosen in (("", state.species == 0), ("_all", state.species >= 0)):
        v, apart = state.velocity[chosen].astype(float), r[chosen][:, chosen]
        clusters, labels = connected_components(apart < 0.8)
        expected = {
            "count": len(v),
            "polarization": np.linalg.norm(units(v).mean(axis=0)),
            "mean_speed": np.linalg.norm(v, axis=1).mean(),
            "nearest_distance": apart.min(axis=1).mean(),
            "clusters": clusters,
            "largest_cluster": np.bincount(labels).max() / len(v),
        }
        assert {name: found[name + suffix] for name in expected} == pytest.approx(expected, rel=1e-5)
    padded = [np.pad(units(a), [(0, 0), (0, 3 - dimensions)]) for a in (arms - arms.mean(axis=0), velocities)]
    assert found["milling"] == pytest.approx(np.linalg.norm(np.cross(*padded).mean(axis=0)), rel=1e-5)
    assert found["nearest_distance_strays"] == pytest.approx(r[count:, count:].min(axis=1).mean(), rel=1e-5)
    edges = np.linspace(0, 20, 11)
    shells = np.diff(np.pi * edges**2 if dimensions == 2 else 4 / 3 * np.pi * edges**3)
    g = np.histogram(r[r < 20], edges)[0] / (len(r) * (len(r) - 1) / 40**dimensions * shells)
    assert [found[f"pair_correlation_{k}"] for k in range(10)] == pytest.approx(g, rel=1e-3)
    assert [name for name in KINDS if not np.isnan(found[name + "_none"])] == ["count", "clusters"]
    assert "which is empty" in result.err


def test_displacement_counts_every_lap_and_every_bounce(nbsim):
    scenario = drifters(
        [[1, 1], [3, 3]],
        [0, 0],
        [4, 4],
        boundary=["periodic", "reflect"],
        velocities=[[3, 0], [0, 1]],
        steps=5,
    )
    scenario["probes"] = probes_of(["msd"])
    expected = ((3 * np.arange(6)) ** 2 + np.array([0, 1, 0, -1, -2, -3]) ** 2) / 2
    assert nbsim.run(scenario, "output.probe_interval=1").probes["msd"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("dimensions", "degree"), [(2, 4.512), (3, 2.735)])
def test_uniform_points_percolate_at_the_published_degree(nbsim, dimensions, degree):
    count = 40000
    side = count ** (1 / dimensions)
    scenario = drifters([], [0] * dimensions, [side] * dimensions, boundary="periodic") | {
        "particles": [{"count": count}]
    }
    ranges = [
        (share * degree / (np.pi if dimensions == 2 else 4 / 3 * np.pi)) ** (1 / dimensions)
        for share in (0.85, 1.15)
    ]
    scenario["probes"] = [
        {"name": f"at{k}", "type": "largest_cluster", "range": one} for k, one in enumerate(ranges)
    ]
    probes = nbsim.run(scenario, "output.snapshots=false").probes
    assert probes["at0"][0] < 0.1
    assert probes["at1"][0] > 0.5


def test_observables_serve_a_fluid_and_change_nothing(nbsim):
    scenario = water([([0, 0], [0.2, 0.2])], [0.4, 0.3], end=0.02)
    measured = nbsim.run(scenario | {"probes": probes_of([*KINDS, "msd", "mass"])})
    assert measured.same_bytes_as(nbsim.run(scenario))
    assert [measured.probes[name][0] for name in ("count", "clusters", "nearest_distance")] == pytest.approx(
        [400, 1, 0.01]
    )
    moved = measured.last.position - measured.first.position
    assert measured.probes["msd"][-1] == pytest.approx((moved**2).sum(axis=1).mean(), rel=1e-4)
