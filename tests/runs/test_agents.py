"""Vicsek, Couzin and active Brownian agents, against their formulas and their known states."""

import json
from itertools import pairwise

import numpy as np
import pytest
from harness import ROOT, read_table
from reference import BAND, neighbor_mask, offsets, periods, philox, uniforms, units
from scipy.spatial import cKDTree


def scene(model, dimensions=2, count=300, side=8, steps=1, dt=1, boundary="periodic"):
    return {
        "seed": 7,
        "domain": {"min": [0] * dimensions, "max": [side] * dimensions, "boundary": boundary},
        "model": model,
        "particles": [{"count": count}],
        "time": {"steps": steps, "dt": dt},
        "output": {"every": 1},
    }


def angles(vectors):
    return np.arctan2(vectors[:, 1], vectors[:, 0])


def headings(radians):
    return np.column_stack([np.cos(radians), np.sin(radians)])


@pytest.mark.quick
def test_the_reference_generator_gives_the_published_values():
    assert [int(word) for word in philox((0, 0, 0, 0), (0, 0))] == [
        0x6627E8D5,
        0xE169C58D,
        0xBC57AC4C,
        0x9B00DBD8,
    ]


@pytest.mark.quick_cases("vector-options0", "vector-options2")
@pytest.mark.sanitized
@pytest.mark.parametrize("options", [{}, {"noise_type": "vectorial", "noise": 0.4}, {"nearest": 6}])
def test_vicsek_follows_its_formula(nbsim, loops, options):
    scenario = scene({"type": "vicsek", "speed": 0.3, "noise": 2} | options, steps=3)
    model, period = scenario["model"], periods(scenario["domain"])
    states = nbsim.run(scenario, loops=loops).snapshots
    for before, after in pairwise(states):
        assert np.linalg.norm(before.velocity, axis=1) == pytest.approx(0.3)
        near = neighbor_mask(
            np.linalg.norm(offsets(before.position, before.position, period), axis=2), 1, model.get("nearest")
        )
        total = (near + np.eye(len(near))) @ units(before.velocity)
        draw = uniforms(7, before.id, before.step)[0]
        if "noise_type" in options:
            expected = units(total + 0.4 * (near.sum(axis=1) + 1)[:, None] * headings(2 * np.pi * draw))
        else:
            expected = headings(angles(total) + 2 * (draw - 0.5))
        assert after.velocity == pytest.approx(0.3 * expected, abs=1e-4)
        assert after.position == pytest.approx((before.position + before.velocity) % 8, abs=1e-5)


def test_vicsek_moves_forward_with_its_new_heading(nbsim, loops):
    model = {"type": "vicsek", "speed": 0.3, "noise": 2, "update": "forward"}
    scenario = scene(model, steps=3, boundary="reflect")
    scenario["solids"] = [{"shape": {"type": "box", "min": [6, -2], "max": [10, 10]}}]
    mirrored = stopped = 0
    for before, after in pairwise(nbsim.run(scenario, loops=loops).snapshots):
        near = np.linalg.norm(offsets(before.position, before.position, np.zeros(2)), axis=2) < 1
        draw = uniforms(7, before.id, before.step)[0]
        v = 0.3 * headings(angles(near @ units(before.velocity)) + 2 * (draw - 0.5))
        x = before.position + v
        beyond, free, hits = (x < 0) | (x > 8), x[:, 0] < 5.98, x[:, 0] > 6
        x, v = np.where(x > 8, 16 - x, abs(x)), np.where(beyond, -v, v)
        assert after.position[free] == pytest.approx(x[free], abs=1e-4)
        assert after.velocity[free] == pytest.approx(v[free], abs=1e-4)
        assert after.position[:, 0].max() < 6
        assert after.position[hits, 1] == pytest.approx(x[hits, 1], abs=1e-4)
        assert after.velocity[hits] == pytest.approx(np.outer(np.sign(v[hits, 1]), [0, 0.3]), abs=1e-4)
        mirrored, stopped = mirrored + beyond.sum(), stopped + hits.sum()
    assert min(mirrored, stopped) > 3


def test_vicsek_noise_in_3d_fills_a_cap_evenly(nbsim):
    scenario = scene({"type": "vicsek", "speed": 1, "noise": 2}, 3, count=20000, side=30)
    turned = nbsim.run(scenario, "particles.0.velocity=[0,3,0]").last.velocity
    assert np.sort(turned[:, 1]) == pytest.approx(np.linspace(np.cos(1), 1, 20000), abs=0.01)
    assert np.sort(np.arctan2(turned[:, 0], turned[:, 2])) == pytest.approx(
        np.linspace(-np.pi, np.pi, 20000), abs=0.1
    )


@pytest.mark.parametrize(("boundary", "count"), [("periodic", 9), ("periodic", 900), ("open", 900)])
def test_the_nearest_are_exact_at_any_distance(nbsim, loops, boundary, count):
    """Clumps of very different sizes, a lattice full of ties, and strays thousands of radii from all."""
    random = np.random.default_rng(1)
    sizes = random.choice([0.01, 1, 3000], (count, 1))
    points = (random.normal(size=(count, 3)) * sizes + 8192 * (sizes == 1)) % 16384
    points[: count // 9] = [[500 + k % 5, 500 + k // 5 % 5, 500 + k // 25] for k in range(count // 9)]
    scenario = scene(
        {"type": "vicsek", "speed": 1, "noise": 0, "nearest": 10}, 3, side=16384, boundary=boundary
    )
    result = nbsim.run(scenario | {"particles": [{"positions": points}]}, loops=loops)
    first = result.first
    distances = np.linalg.norm(offsets(first.position, first.position, periods(scenario["domain"])), axis=2)
    total = (neighbor_mask(distances, 1, 10) + np.eye(count)) @ first.velocity
    # As at the radius, two that differ only by rounding may go either way.
    last, after = np.sort(np.pad(distances, [(0, 0), (0, 3)], constant_values=1e9), axis=1)[:, 10:12].T
    clear = (after == last) | (after > last * (1 + BAND))
    assert clear.mean() > 0.95
    assert result.last.velocity[clear] == pytest.approx(units(total)[clear], abs=1e-4)


@pytest.mark.quick_cases("vector")
def test_couzin_follows_its_formula(nbsim, loops):
    model = {"type": "couzin", "orientation_width": 2, "attraction_width": 3, "noise": 0, "turn_rate": 600}
    result = nbsim.run(scene(model, 3, side=14, dt=0.1, boundary="open"), loops=loops)
    x, v = result.first.position, units(result.first.velocity)
    d = offsets(x, x, np.zeros(3))
    r = np.linalg.norm(d, axis=2)
    seen = np.einsum("ijk,ik->ij", units(d), v) >= np.cos(np.radians(135))
    repel, orient, attract = (r > 0) & (r < 1), seen & (r >= 1) & (r < 3), seen & (r >= 3) & (r < 6)
    along = np.where(orient.any(axis=1)[:, None], orient @ v + v, 0)
    social = units(along) + units((units(d) * attract[..., None]).sum(axis=1))
    desired = units(np.where(repel.any(axis=1)[:, None], -(units(d) * repel[..., None]).sum(axis=1), social))
    cosine = (desired * v).sum(axis=1)[:, None]
    expected = np.where(cosine > 0.5, desired, 0.5 * v + np.sqrt(0.75) * units(desired - cosine * v))
    assert 0.2 < (cosine > 0.5).mean() < 0.8
    assert result.last.velocity == pytest.approx(3 * expected, abs=1e-3)
    assert result.last.position == pytest.approx(x + 0.3 * expected, abs=1e-4)


@pytest.mark.quick_cases("vector")
def test_overlapping_swimmers_part(nbsim, loops):
    model = {"type": "active_brownian", "radius": 2, "speed": 0.5, "rotational_diffusion": 0, "stiffness": 3}
    result = nbsim.run(scene(model, count=60, dt=0.01), loops=loops)
    d = offsets(result.first.position, result.first.position, np.array([8, 8]))
    push = -(units(d) * np.maximum(2 - np.linalg.norm(d, axis=2), 0)[..., None]).sum(axis=1)
    moved = 0.01 * (result.first.velocity + 3 * push)
    assert result.last.position == pytest.approx((result.first.position + moved) % 8, abs=1e-5)


def test_swimmers_keep_their_headings_at_rest_and_turn_at_a_face(nbsim):
    scenario = scene({"type": "active_brownian", "speed": 0, "rotational_diffusion": 0}, steps=3, side=900)
    states = nbsim.run(
        scenario | {"ramps": [{"key": "model.speed", "times": [1, 2], "values": [0, 1]}]}
    ).snapshots
    assert states[-1].velocity == pytest.approx(units(states[0].velocity.astype(float)), abs=1e-5)
    assert np.linalg.norm(states[-1].velocity.mean(axis=0)) < 0.2
    scenario |= {"particles": [{"positions": [[1.5, 5]], "velocity": [-1, 0]}]}
    scenario["solids"] = [{"shape": {"type": "sphere", "center": [50, 50], "radius": 1}}]
    assert nbsim.run(scenario, "domain.boundary=reflect", "model.speed=1").last.position[0] == pytest.approx(
        [1.5, 5]
    )


def validation(name):
    return json.loads((ROOT / "configs" / "validation" / f"{name}.json").read_text())


def means_by(result, path, column):
    table = read_table(result.folder / "sweep.csv")
    return {value: table[column][table[path] == value].mean() for value in np.unique(table[path])}


@pytest.mark.parametrize("seeds", [2, pytest.param(10, marks=pytest.mark.slow)])
def test_vicseks_order_against_noise(nbsim, seeds):
    order = means_by(
        nbsim.run(validation("vicsek_noise"), f"sweep.seed={list(range(1, seeds + 1))}"),
        "model.noise",
        "order_mean",
    )
    *ordered, disordered = order.values()
    assert ordered == pytest.approx([0.945, 0.78, 0.56, 0.27], abs=0.03)
    assert disordered == pytest.approx(np.sqrt(np.pi / 1600), rel=0.1)


@pytest.mark.parametrize("seeds", [4, pytest.param(10, marks=pytest.mark.slow)])
def test_couzins_swarm_torus_and_parallel_group(nbsim, seeds):
    result = nbsim.run(validation("couzin_zones"), f"sweep.seed={list(range(1, seeds + 1))}")
    order, milling = (
        means_by(result, "model.orientation_width", name) for name in ("order_mean", "milling_mean")
    )
    assert order[0] < 0.25
    assert (milling[1], milling[1.5]) == pytest.approx((0.9, 0.9), abs=0.05)
    assert order[6] > 0.99


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(("count", "end"), [(6000, 6), pytest.param(40000, 30, marks=pytest.mark.slow)])
def test_free_swimmers_spread_as_theory_says(nbsim, dimensions, count, end):
    domain = {
        "min": [0] * dimensions,
        "max": [200 if dimensions == 2 else 30] * dimensions,
        "boundary": "periodic",
    }
    scenario = validation("active_brownian_free") | {"domain": domain}
    probes = nbsim.run(scenario, f"particles.0.count={count}", f"time.end={end}").probes
    t, tau = probes["time"], 2 / (dimensions - 1)
    exact = 2 * dimensions * 0.5 * t + 2 * 25 * tau * (t - tau * (1 - np.exp(-t / tau)))
    assert probes["msd"] == pytest.approx(exact, rel=3 / np.sqrt(count))


@pytest.mark.quick
@pytest.mark.sanitized
def test_a_ramp_changes_a_parameter_linearly(nbsim):
    scenario = scene({"type": "vicsek", "speed": 1, "noise": 0}, count=3, side=50, steps=6)
    scenario["ramps"] = [{"key": "model.speed", "times": [1, 3, 4], "values": [1, 2, 0.5]}]
    speeds = [np.linalg.norm(state.velocity[0]) for state in nbsim.run(scenario).snapshots[1:]]
    assert speeds == pytest.approx([1, 1, 1.5, 2, 0.5, 0.5])
    assert "expected the path of a number" in nbsim.refuses(scenario, "ramps.0.key=model.sped")
    assert "ramps.0.values.1 is -1" in nbsim.refuses(scenario, "ramps.0.values.1=-1")
    assert "ramps.0.times.1" in nbsim.refuses(scenario, "ramps.0.times.1=0")


@pytest.mark.quick
@pytest.mark.sanitized
def test_a_run_starts_from_the_last_snapshot_of_another(nbsim):
    scenario = scene({"type": "vicsek", "speed": 0.3, "noise": 2}, steps=2)
    first = nbsim.run(scenario)
    second = nbsim.run(scenario | {"particles": [{"file": first.folder.name}]})
    assert np.array_equal(second.first.velocity, first.last.velocity)
    assert json.loads((second.folder / "scenario.json").read_text())["particles"][0]["file"] == str(
        first.files[-1]
    )


@pytest.mark.quick_cases("vector-periodic-3-7")
@pytest.mark.parametrize(
    ("boundary", "dimensions", "wanted"), [("periodic", 3, 7), ("reflect", 2, 1), ("reflect", 3, 40)]
)
def test_the_grid_gives_the_nearest_in_an_even_crowd(nbsim, loops, boundary, dimensions, wanted):
    side = 8 if dimensions == 3 else 30
    scenario = scene(
        {"type": "vicsek", "speed": 1, "noise": 0, "nearest": wanted}, dimensions, 4000, side, dt=1e-9
    )
    scenario["domain"]["boundary"] = boundary
    result = nbsim.run(scenario, loops=loops, flags=["--profile"])
    assert "align_nearest" in result.out + result.err
    assert "far_leaves" not in result.out + result.err
    x, v = result.first.position[:, :dimensions], result.first.velocity
    tree = cKDTree(x, boxsize=side if boundary == "periodic" else None)
    distances, indices = tree.query(x, wanted + 2)
    clear = distances[:, -1] > distances[:, -2] * (1 + BAND)
    assert result.last.velocity[clear] == pytest.approx(
        units(v[indices[:, :-1]].sum(axis=1))[clear], abs=1e-3
    )


def test_an_agent_that_strays_in_mid_run_still_finds_its_nearest(nbsim, loops):
    """The crowd is at rest, so aligning with it takes the same share of its speed in each step."""
    points = np.random.default_rng(2).random((2000, 3)) * 6
    model = {"type": "boids", "radius": 1, "nearest": 3, "cohesion": 0, "separation": 0, "alignment": 0.01}
    scenario = scene(model, 3, side=40, steps=12, boundary="reflect")
    scenario["particles"] = [
        {"positions": points, "velocity": [0, 0, 0]},
        {"positions": [[7, 3, 3]], "velocity": [2, 0, 0]},
    ]
    result = nbsim.run(scenario, loops=loops, flags=["--profile"])
    assert "far_leaves" in result.out + result.err
    speeds = [snapshot.velocity[-1, 0] for snapshot in result.snapshots]
    assert np.diff(speeds[1:]) / speeds[1:-1] == pytest.approx(-0.01, rel=0.02)
