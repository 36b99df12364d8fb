"""SPH against its formulas, hydrostatics, free fall and an experiment."""

import json

import numpy as np
import pytest
from harness import box, example, water
from reference import Sph, assert_counts, tree_counts
from scipy.spatial import cKDTree

G, DEPTH, SPACING = 9.81, 0.3, 0.01
WAVE_SPEED = np.sqrt(G * DEPTH)
DISC = {"type": "sphere", "center": [0.2033, 0.1271], "radius": 0.0627}


def top_speed(snapshot):
    return np.linalg.norm(snapshot.velocity, axis=1).max()


def assert_still(result):
    level = result.first.position[:, -1].max() + SPACING / 2
    for snapshot in result.snapshots:
        height = snapshot.position[:, -1]
        assert top_speed(snapshot) < (0.005 if snapshot.time >= 2 else 0.015) * WAVE_SPEED
        assert height.max() + SPACING / 2 == pytest.approx(DEPTH, abs=SPACING / 2)
        error = snapshot.pressure - 1000 * G * (level - height)
        assert np.sqrt(np.mean(error**2)) < 0.02 * 1000 * G * DEPTH / 2
    assert result.summary["removed"] == 0


@pytest.mark.quick_cases("vector-tank0", "vector-tank1", "scalar-tank0")
@pytest.mark.parametrize("tank", [[0.12, 0.12], [0.11, 0.05, 0.1]])
def test_steps_match_numpy(nbsim, loops, tank):
    scenario = water(
        [([0] * len(tank), [0.08, 0.08] if len(tank) == 2 else [0.08, 0.05, 0.08])], tank, end=0.004
    )
    scenario["particles"][0]["speed"] = 0.3
    result = nbsim.run(scenario, "time.dt=0.0002", "model.smoothing=1.45", loops=loops)
    model = json.loads((result.folder / "scenario.json").read_text())["model"]
    first, last = result.first, result.last
    reference = Sph(
        model, result.solids.position, first.position, first.velocity, first.pressure.astype(float)
    )
    # A wall that the water barely reaches has few digits in its sums, and as little effect.
    wet = cKDTree(first.position).query(result.solids.position)[0] < 0.8 * reference.radius
    assert result.solids.pressure[wet] == pytest.approx(reference.wall_pressure()[wet], abs=0.1)
    for _ in range(20):
        reference.step(0.0002)
    assert 0.2 < np.mean(reference.inside > 0.9) < 0.8
    assert last.position == pytest.approx(reference.x, abs=1e-7)
    assert last.velocity == pytest.approx(reference.v, abs=2e-5)
    assert last.density == pytest.approx(1000 * reference.compression(reference.p), abs=2e-3)


@pytest.mark.parametrize("name", ["dam_break_2d", "dam_break_3d"])
def test_the_search_never_changes_the_flow(nbsim, loops, name):
    spacing = 0.0146 if name == "dam_break_2d" else 0.06
    settings = [
        f"model.spacing={spacing}",
        "time.end=0.45",
        "output.interval=0.15",
        'output.fields=["neighbors"]',
    ]
    result = nbsim.run(example(name), *settings, loops=loops)
    for snapshot in result.snapshots:
        assert_counts(snapshot.neighbors, tree_counts(snapshot.position, result.solids.position, 3 * spacing))
    for other in ("skin=0", "skin=0.25", "search=hash", "update=incremental"):
        assert nbsim.run(example(name), *settings, f"neighbors.{other}", loops=loops).same_bytes_as(result), (
            other
        )


def test_still_water_stays_still(nbsim):
    result = nbsim.run(example("still_tank"), "output.interval=0.25")
    assert result.summary["time"] == 10
    assert result.summary["particles"] * SPACING**2 == pytest.approx(0.5 * DEPTH)
    assert_still(result)


@pytest.mark.slow
def test_still_water_stays_still_in_3d(nbsim):
    assert_still(nbsim.run(water([([0, 0, 0], [0.2, 0.15, DEPTH])], [0.2, 0.15, 0.4], end=10, interval=0.5)))


def test_a_side_that_is_no_multiple_of_the_spacing(nbsim):
    result = nbsim.run(water([([0, 0], [0.3047, DEPTH])], [0.3047, 0.4], end=3, interval=0.1))
    assert "30.47 spacings" in result.err
    beyond = result.solids.position[:, 0][result.solids.position[:, 1] > 0]
    assert beyond[beyond > 0.3047].min() == pytest.approx(0.3047 + SPACING / 2)
    assert_still(result)


def test_a_free_side_reports_what_it_left_out(nbsim):
    result = nbsim.run(water([([0, 0], [0.103, 0.1])], [0.3, 0.2], end=0))
    assert "0.003 m is left out" in result.err
    assert np.unique(result.first.position[:, 0].round(7)) == pytest.approx(np.arange(0.005, 0.1, SPACING))


@pytest.mark.sanitized
def test_a_disc_in_the_water(nbsim):
    scenario = water([([0, 0], [0.4, DEPTH])], [0.4, 0.4], end=3, interval=0.1)
    scenario["solids"].append({"shape": DISC})
    result = nbsim.run(scenario)
    left_out = 1200 - result.summary["particles"]
    assert f"left out {left_out} particles" in result.err
    assert left_out == pytest.approx(np.pi * (DISC["radius"] / SPACING) ** 2, rel=0.03)
    assert np.linalg.norm(result.last.position - DISC["center"], axis=1).min() > DISC["radius"]
    assert_still(result)


def test_overlapping_blocks(nbsim):
    result = nbsim.run(
        water([([0, 0], [0.2, DEPTH]), ([0.1, 0], [0.3, DEPTH])], [0.3, 0.4], end=3, interval=0.1)
    )
    assert "left out 300 particles" in result.err
    assert np.bincount(result.first.species).tolist() == [600, 300]
    assert cKDTree(result.first.position).query_pairs(0.99 * SPACING) == set()
    assert_still(result)


@pytest.mark.quick
def test_stacked_blocks_start_hydrostatic(nbsim):
    first = nbsim.run(water([([0, 0], [0.2, 0.1]), ([0, 0.1], [0.2, DEPTH])], [0.2, 0.4], end=0)).first
    assert first.pressure == pytest.approx(1000 * G * (DEPTH - first.position[:, 1]), rel=1e-5)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_thrown_block_stays_in_a_closed_tank(nbsim, dimensions):
    side = 0.3 if dimensions == 2 else 0.2
    block = ([0.08] * dimensions, [0.18] * dimensions)
    scenario = water(
        [block], [side] * dimensions, end=0.5 if dimensions == 2 else 0.1, interval=0.01, lid=True
    )
    scenario["domain"] = {"min": [-1] * dimensions, "max": [1] * dimensions}
    scenario["particles"][0]["velocity"] = [-5 / np.sqrt(dimensions)] * dimensions
    snapshots = nbsim.run(scenario).snapshots
    assert min(snapshot.position.min() for snapshot in snapshots) < SPACING / 2
    for snapshot in snapshots:
        assert len(snapshot.id) == 10**dimensions
        assert 0 < snapshot.position.min() <= snapshot.position.max() < side


@pytest.mark.parametrize(
    "shape", [box([0.2, -1], [0.2001, 1]), {**DISC, "center": [0.25, 0.1], "radius": 0.05}]
)
def test_a_lone_drop_cannot_pass_a_solid(nbsim, shape):
    scenario = water([], [0.4, 0.2], end=0.1)
    scenario["model"] |= {"gravity": [0, 0], "sound_speed": 5}
    scenario["particles"] = [{"positions": [[0.1, 0.1]], "velocity": [4, 0]}]
    scenario["solids"] = [{"shape": shape}]
    result = nbsim.run(scenario, "output.interval=0.002", "domain.boundary=reflect")
    assert 0.19 < max(snapshot.position[0, 0] for snapshot in result.snapshots) < 0.2


def test_water_slides_freely_along_a_periodic_floor(nbsim):
    scenario = water([([0, 0], [0.2, 0.1])], [0.2, 0.2], end=0.5)
    result = nbsim.run(scenario, 'domain.boundary=["periodic","remove"]', "particles.0.velocity=[1,0]")
    assert (result.solids.position[:, 1] < 0).all()
    assert result.last.velocity[:, 0] == pytest.approx(1, abs=0.01)


@pytest.mark.quick
@pytest.mark.sanitized
def test_free_fall_and_removal(nbsim):
    scenario = water([([0.1, 0.5], [0.2, 0.6])], [0.3, 0.5], end=0.5, interval=0.25)
    result = nbsim.run(scenario, "solids=null")
    halfway = result.snapshots[1]
    assert halfway.position[:, 1].mean() == pytest.approx(0.55 - G * 0.25**2 / 2, abs=1e-3)
    assert (result.summary["removed"], len(result.last.id)) == (100, 0)


def front(result, origin=0):
    snapshots = result.snapshots
    return [s.time for s in snapshots], np.array([s.position[:, 0].max() - origin for s in snapshots])


def test_a_dam_break_in_map_coordinates(nbsim):
    def dam_break(x, y):
        scenario = water([([x, y], [x + 0.15, y + 0.3])], [1, 1], end=0.2, interval=0.05)
        scenario["domain"] = {"min": [x, y], "max": [x + 0.6, y + 0.6]}
        scenario["solids"] = [{"shape": box([x, y], [x + 0.6, y + 0.4], "tank")}]
        return nbsim.run(scenario)

    near, far = dam_break(0, 0), dam_break(500_000, 4_000_000)
    assert far.first.position - [500_000, 4_000_000] == pytest.approx(near.first.position, abs=1e-8)
    assert front(far, 500_000)[1] == pytest.approx(front(near)[1], abs=1e-5)


def test_slow_water_moves_at_the_far_end_of_a_long_domain(nbsim):
    """100,000 spacings out, a float would round each step's move to nothing."""
    scenario = water([([999.8, 0], [999.9, 0.1])], [1000, 0.1], end=0.1)
    settings = ["solids=null", "model.gravity=[0,0]", "model.sound_speed=30", "particles.0.velocity=[0.01,0]"]
    result = nbsim.run(scenario, *settings)
    assert (result.last.position - result.first.position)[:, 0] == pytest.approx(0.001, rel=1e-3)


@pytest.mark.quick
def test_an_unstable_step_stops_the_run_and_keeps_its_snapshots(nbsim):
    result = nbsim.run(example("still_tank"), "time.dt=0.35", code=1)
    assert all(word in result.err for word in ("step 1,", "particle ", "velocity", "time.dt"))
    assert (result.summary["status"], result.summary["removed"]) == ("failed", 0)
    assert [len(snapshot.id) for snapshot in result.snapshots] == [1500]


def test_a_density_out_of_range_stops_the_run(nbsim):
    result = nbsim.run(example("still_tank"), "model.sound_speed=2", "particles.0.velocity=[0,-4]", code=1)
    assert "density outside" in result.err
