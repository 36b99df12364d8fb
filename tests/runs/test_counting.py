"""The probes of volume, flow and run-up, against the particles in snapshots."""

import numpy as np
import pytest
from harness import box, water
from matplotlib.path import Path
from scipy.spatial import KDTree

TRIANGLE = [[0.11, -0.05], [0.52, 0.02], [0.3, 0.13]]


def dam_break(dimensions, end=0.4):
    if dimensions == 2:
        scenario = water([([0, 0], [0.2, 0.2])], [0.6, 0.4], end=end, lid=True)
    else:
        scenario = water([([0, 0, 0], [0.2, 0.12, 0.2])], [0.6, 0.12, 0.4], end=end, spacing=0.02)
    return scenario | {"output": {"every": 40}}


def rows_at_snapshots(result):
    probes = result.probes
    for snapshot in result.snapshots:
        row = np.abs(probes["time"] - snapshot.time).argmin()
        yield {name: column[row] for name, column in probes.items()}, snapshot


def face(name, low, high, **more):
    return {"name": name, "type": "flow", "min": low, "max": high, **more}


def volume(name, shape, **more):
    return {"name": name, "type": "volume", "shape": shape, **more}


def within(points, low, high):
    return ((points >= low) & (points < high)).all(axis=1)


@pytest.mark.sanitized
@pytest.mark.quick_cases("vector-2")
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_volume_has_the_particles_in_its_shape(nbsim, loops, dimensions):
    def flat(point):
        return point if dimensions == 3 else point[::2]

    low, high, center = flat([0.153, -1, 0.012]), flat([9, 0.07, 0.101]), flat([0.22, 0.05, 0.03])
    ball = {"type": "sphere", "center": center, "radius": 0.093}

    def in_ball(points):
        return np.linalg.norm(points - center, axis=1) < 0.093

    shapes = {
        "box": (box(low, high), lambda x: within(x, low, high)),
        "ball": (ball, in_ball),
        "bitten": (box(low, high, subtract=[ball]), lambda x: within(x, low, high) & ~in_ball(x)),
    }
    if dimensions == 2:
        shapes["triangle"] = ({"type": "polygon", "points": TRIANGLE}, Path(TRIANGLE).contains_points)
    scenario = dam_break(dimensions) | {
        "probes": [volume(name, shape) for name, (shape, _) in shapes.items()]
    }
    result = nbsim.run(scenario, "output.probe_interval=1e-9", loops=loops)
    each = scenario["model"]["spacing"] ** dimensions
    for row, snapshot in rows_at_snapshots(result):
        for name, (_, holds) in shapes.items():
            assert row[name] == pytest.approx(each * holds(snapshot.position[:, :dimensions]).sum(), rel=1e-9)
    assert all(np.ptp(result.probes[name]) > 20 * each for name in shapes)


@pytest.mark.sanitized
@pytest.mark.quick_cases("vector")
def test_the_flows_round_a_box_add_up_to_its_volume_in_every_step(nbsim, loops):
    left, right, bottom, top = 0.15, 0.33, 0.025, 0.085
    probes = [
        face("left", [left, bottom], [left, top]),
        face("right", [right, bottom], [right, top]),
        face("bottom", [left, bottom], [right, bottom]),
        face("top", [left, top], [right, top]),
        face("whole", [0.3, -1], [0.3, 1]),
        volume("inside", box([left, bottom], [right, top])),
    ]
    result = nbsim.run(dam_break(2, 0.8) | {"probes": probes}, "output.probe_interval=1e-9", loops=loops)
    p = result.probes
    assert p["left"] - p["right"] + p["bottom"] - p["top"] == pytest.approx(
        p["inside"] - p["inside"][0], abs=1e-9
    )
    assert min(np.ptp(p[name]) for name in ("left", "right", "bottom", "top")) > 5e-4
    for row, snapshot in rows_at_snapshots(result):
        assert row["whole"] == pytest.approx(1e-4 * (snapshot.position[:, 0] >= 0.3).sum())
    plain = nbsim.run(dam_break(2, 0.8), loops=loops)
    assert np.array_equal(plain.last.position, result.last.position)


def test_a_flow_counts_every_lap_of_a_period_and_one_species(nbsim, loops):
    """With no walls, steps are launched ahead, and some are dropped."""
    halves = [
        {"name": name, "shape": box([0, y, 0], [0.2, y + 0.1, 0.2])} for name, y in (("a", 0), ("b", 0.1))
    ]
    scenario = {
        "domain": {"min": [0, 0, 0], "max": [0.2, 0.2, 0.2], "boundary": "periodic"},
        "model": {"type": "sph", "spacing": 0.02, "gravity": [0, 0, 0]},
        "particles": [half | {"velocity": [-1, 0, 0.3]} for half in halves],
        "probes": [
            face("seam", [0, 0, 0], [0, 0.2, 0.2]),
            face("wide", [0.06, -1, -1], [0.06, 1, 1], species="b"),
            face("over", [0.1, 0.16, 0], [0.1, 0.24, 0.2]),
            volume("corner", box([0.16, 0, 0], [0.24, 0.2, 0.2]), species="a"),
        ],
        "time": {"end": 0.6},
        "output": {"probe_interval": 0.007},
    }
    probes = nbsim.run(scenario, loops=loops).probes
    whole = 0.2**3
    assert [probes[name][-1] for name in ("seam", "wide", "over", "corner")] == pytest.approx(
        [-3 * whole, -1.5 * whole, -1.2 * whole, 0.2 * whole]
    )


def beach(level=0.1, end=0.05):
    """A slope of 1 in 2, up to a wall with a hollow behind it."""
    scenario = water([], [0.8, 0.4], end=end)
    scenario["particles"] = [{"shape": {"type": "fill", "from": [0.05, 0.02], "level": level}}]
    slope = {
        "type": "polygon",
        "points": [[0.3, 0], [0.8, 0], [0.8, 0.3], [0.65, 0.3], [0.65, 0.35], [0.6, 0.35], [0.6, 0.15]],
    }
    scenario["solids"].append({"shape": slope})
    scenario["probes"] = [{"name": "runup", "type": "runup", "from": [0.2, 0.05], "to": [0.7]}]
    return scenario


@pytest.mark.sanitized
@pytest.mark.quick_cases("0.1")
@pytest.mark.parametrize("level", [0.06, 0.1, 0.25])
def test_the_run_up_of_still_water_is_its_level_on_a_slope_or_a_wall(nbsim, level):
    assert nbsim.run(beach(level=level)).probes["runup"] == pytest.approx(level, abs=0.005)


def test_the_run_up_follows_a_surge_and_passes_over_a_puddle(nbsim, loops):
    scenario = beach(end=0.5) | {"output": {"every": 100, "probe_interval": 1e-9}}
    scenario["particles"] = [{"shape": box([0, 0], [0.15, 0.14])}, {"shape": box([0.65, 0.3], [0.8, 0.33])}]
    result = nbsim.run(scenario, loops=loops)
    assert np.isnan(result.probes["runup"][0])
    compared = 0
    for row, snapshot in rows_at_snapshots(result):
        points = snapshot.position[snapshot.species == 0, :2]
        x, y = points.T
        on_slope = (x > 0.33) & (y - (x - 0.3) / 2 < 0.012) | (x > 0.588)
        in_bulk = on_slope & (KDTree(points).query_ball_point(points, 0.025, return_length=True) > 6)
        if in_bulk.any() and snapshot.time < 0.45:
            assert y[in_bulk].max() - 0.003 < row["runup"] < y[on_slope].max() + 0.01
            compared += 1
    assert compared >= 2


def test_a_run_up_gauge_crosses_a_beach_at_a_slant(nbsim):
    scenario = water([], [0.7, 0.3, 0.3], end=0.02, spacing=0.015)
    scenario["particles"] = [{"shape": {"type": "fill", "from": [0.05, 0.1, 0.02], "level": 0.09}}]
    scenario["solids"].append(
        {"shape": box([0, -0.1, -0.3], [0.7, 0.4, 0], rotate=[0, -20, 0], translate=[0.2, 0, 0])}
    )
    scenario["probes"] = [{"name": "runup", "type": "runup", "from": [0.1, 0.05, 0.05], "to": [0.65, 0.25]}]
    assert nbsim.run(scenario).probes["runup"] == pytest.approx(0.09, abs=0.0075)


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("probe", "words"),
    [
        (face("p", [0.1, 0], [0.2, 0.1]), "probes.0.max is the same as min along 0 axes"),
        (face("p", [0.1, 0.2], [0.1, 0.1]), "probes.0.max is below min along y"),
        (face("p", [3, 0], [3, 0.1]), "outside the domain"),
        (volume("p", box([2, 0], [3, 0.1])), "outside the domain"),
        (
            volume("p", box([0, 0], [0.3, 0.1], "tank")),
            "probes.0.shape.type is tank, which is no closed shape",
        ),
        ({"name": "p", "type": "runup", "from": [0.2, 0.05], "to": [0.2]}, "probes.0.to is within a spacing"),
        ({"name": "p", "type": "runup", "from": [0.2, 0.05], "to": [2]}, "outside the domain"),
        ({"name": "p", "type": "runup", "from": [0.7, 0.1], "to": [0.2]}, "probes.0.from is inside a solid"),
    ],
)
def test_a_wrong_probe_is_named(nbsim, probe, words):
    assert words in nbsim.refuses(beach() | {"probes": [probe]})
