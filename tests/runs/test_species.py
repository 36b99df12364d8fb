"""Boids of several kinds, their aims, and the solids in their way."""

import meshes
import numpy as np
import pytest
from harness import box, drifters, example, read_table
from reference import offsets, units

ZOO = {
    "domain": {"min": [0, 0], "max": [12, 12], "boundary": "periodic"},
    "model": {
        "type": "boids",
        **{
            "radius": 1.5,
            "separation_radius": 0.7,
            "cohesion": 0.5,
            "separation": 2,
            "view": 240,
            "wind": [0.3, 0],
        },
        "species": [
            {"name": "hawks", "max_force": 2.5, "max_speed": 1.1, "view": 120, "radius": 2},
            {"name": 2, "goal": [11, 1], "goal_weight": 3, "alignment": 0.2},
        ],
        "interactions": [
            {"who": "hawks", "does": "chase", "whom": "birds", "range": 3, "weight": 2, "capture": 0.25},
            {"who": "birds", "does": "flee", "whom": "hawks", "range": 2.5, "weight": 4},
            {"who": "birds", "does": "flock", "whom": "leaders"},
            {"who": "leaders", "does": "ignore", "whom": "leaders"},
        ],
    },
    "particles": [
        {"name": name, "count": count, "speed": 1}
        for name, count in (("birds", 300), ("hawks", 25), ("leaders", 20))
    ],
    "time": {"steps": 1, "dt": 0.1},
}


@pytest.mark.quick_cases("vector")
@pytest.mark.sanitized
def test_species_follow_their_formulas(nbsim, loops):
    result = nbsim.run(ZOO, loops=loops)
    x, v, kind = result.first.position, result.first.velocity.astype(float), result.first.species
    bird, hawk, leader = (kind == k for k in range(3))
    d = offsets(x, x, np.array([12, 12]))
    r = np.where(np.eye(len(x), dtype=bool), np.inf, np.linalg.norm(d, axis=2))
    seen = np.einsum("ijk,ik->ij", units(d), units(v)) >= np.cos(np.radians(np.where(hawk, 60, 120)))[:, None]
    flocks = seen & (np.outer(bird, ~hawk) & (r < 1.5) | np.outer(hawk, hawk) & (r < 2))

    def total(weights, vectors):
        return (weights[..., None] * vectors).sum(axis=1)

    a = total(flocks, 0.5 * d + v[None] - v[:, None]) / np.maximum(flocks.sum(axis=1), 1)[:, None]
    a -= 2 * total(flocks * np.maximum(1 - r / 0.7, 0), units(d))
    a -= 4 * total(seen * np.outer(bird, hawk) * np.maximum(1 - r / 2.5, 0), units(d))
    to_prey = np.where(seen & np.outer(hawk, bird) & (r < 3), r, np.inf)
    a += 2 * np.isfinite(to_prey.min(axis=1))[:, None] * units(d[np.arange(len(x)), to_prey.argmin(axis=1)])
    a[leader] += 3 * units(offsets(x[leader], np.array([[11, 1]]), np.array([12, 12]))[:, 0])
    a[hawk] *= np.minimum(1, 2.5 / np.linalg.norm(a[hawk], axis=1))[:, None]
    v += 0.1 * a
    v[hawk] *= np.minimum(1, 1.1 / np.linalg.norm(v[hawk], axis=1))[:, None]

    to_captor = np.where(np.outer(bird, hawk), r, np.inf)
    caught = to_captor.min(axis=1) < 0.25
    assert result.last.id.tolist() == np.flatnonzero(~caught).tolist()
    assert result.last.velocity == pytest.approx(v[~caught], abs=1e-5)
    assert result.last.position == pytest.approx((x + 0.1 * (v + np.array([0.3, 0])))[~caught] % 12, abs=1e-5)
    log = read_table(result.folder / "captures.csv")
    assert log["prey"].tolist() == np.flatnonzero(caught).tolist() != []
    assert log["predator"].tolist() == to_captor.argmin(axis=1)[caught].tolist()
    assert log["x"] == pytest.approx(x[caught, 0])
    assert result.summary["captured"] == caught.sum()
    assert "left the domain" not in result.err


def test_no_search_setting_or_break_changes_a_hunt(nbsim):
    scenario = ZOO | {"time": {"steps": 40, "dt": 0.02}, "output": {"every": 20}}
    whole = nbsim.run(scenario, "neighbors.skin=0")
    part = nbsim.run(scenario, "neighbors.skin=0.3", "time.steps=20")
    nbsim.resume(part, scenario, "neighbors.search=hash")
    assert part.same_bytes_as(whole)
    assert (part.folder / "captures.csv").read_text() == (whole.folder / "captures.csv").read_text()


def test_a_few_informed_leaders_steer_a_flock(nbsim):
    scenario = example("flock_2d") | {"time": {"end": 60, "dt": 0.05}, "output": {}}
    scenario["domain"]["max"] = [16, 16]
    scenario["particles"] = [{"count": 270, "speed": 1}, {"name": "leaders", "count": 30, "speed": 1}]
    last = nbsim.run(scenario, 'model.species=[{"name": "leaders", "direction": [0, -5]}]').last
    assert units(last.velocity[last.species == 0])[:, 1].mean() < -0.9


MODELS = [
    {"type": "boids", "radius": 1, "min_speed": 1, "max_speed": 2},
    {
        "type": "boids",
        "radius": 1,
        "min_speed": 2,
        "avoidance": 0,
        "alignment": 0,
        "cohesion": 0,
        "separation": 0,
    },
    {"type": "vicsek", "speed": 2, "noise": 1},
    {
        "type": "couzin",
        "repulsion_radius": 0.2,
        "orientation_width": 0.3,
        "attraction_width": 0.5,
        "turn_rate": 300,
    },
    {"type": "active_brownian", "speed": 2, "rotational_diffusion": 0.1, "diffusion": 0.1},
]


@pytest.mark.parametrize("model", MODELS, ids=["boids", "blind", "vicsek", "couzin", "brownian"])
def test_agents_stay_in_a_round_tank_and_out_of_what_is_in_it(nbsim, model):
    scenario = drifters([], [-7, -7], [7, 7], steps=400, dt=0.05) | {"model": model, "output": {"every": 10}}
    scenario["particles"] = [{"count": 200, "speed": 2}]
    scenario["solids"] = [
        {"shape": {"type": "sphere", "center": [0, 0], "radius": 6}, "inside": True},
        {"shape": {"type": "sphere", "center": [-2, 0], "radius": 1}},
        {"shape": box([1, -1], [3, 1])},
    ]
    x = np.concatenate([state.position for state in nbsim.run(scenario).snapshots])
    clearance = np.min(
        [6 - np.hypot(*x.T), np.hypot(x[:, 0] + 2, x[:, 1]) - 1, abs(x - [2, 0]).max(axis=1) - 1], axis=0
    )
    assert clearance.min() > 0
    if model is MODELS[0]:
        assert (clearance < 0.05).mean() < 0.01
    if model is MODELS[1]:
        assert (clearance < 0.05).mean() > 0.1


@pytest.mark.quick
def test_boids_fly_round_a_moving_mesh(nbsim):
    (nbsim.folder / "post.stl").write_bytes(
        meshes.binary_stl(meshes.revolved([(0, -1), (1, -1), (1, 5), (0, 5)]))
    )
    scenario = drifters([], [-4, -4, 0], [4, 4, 4], boundary="periodic", steps=200, dt=0.05) | {
        "output": {"every": 5}
    }
    scenario |= {"model": MODELS[0], "particles": [{"count": 300, "velocity": [2, 0, 0]}]}
    motion = {"type": "constant", "velocity": [0, 0.2, 0]}
    scenario["solids"] = [{"shape": {"type": "mesh", "file": "post.stl"}, "motion": motion}]
    states = nbsim.run(scenario).snapshots
    assert min(np.hypot(s.position[:, 0], s.position[:, 1] - 0.2 * s.time).min() for s in states) > 0.99
    assert states[-1].velocity[:, 0].mean() > 0.5


def test_the_scheduler_rides_out_a_raid(nbsim):
    settings = ["particles.0.count=3000", "time.end=24", "output.snapshots=false"]
    raids = ["ramps.0.values.1=20", "ramps.0.values.2=20", "model.species.0.max_force=100"]
    result = nbsim.run(example("predator"), *settings, *raids)
    rebuilds = np.interp([5, 9, 11, 15, 20, 24], result.stats["time"], result.stats["rebuilds"])
    before, _, raid, _, after = np.diff(rebuilds)
    assert raid > 1.5 * max(before, after)
    assert result.probes["alive"][-1] == 3000 - result.summary["captured"] < 3000


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        (
            "model.interactions.0.whom=brids",
            'no group in particles has that name or index; did you mean "birds"?',
        ),
        ("model.species.1.name=hawks", "names a group again"),
        ("model.species.0.min_speed=2", "model.species.0.min_speed is 2"),
        ("model.interactions.1.capture=1", "capture is for a chase"),
        ("model.interactions.2.whom=hawks", "who and whom of an earlier one"),
        ("particles.2.name=birds", "two groups have that name"),
    ],
)
def test_wrong_species(nbsim, setting, expected):
    assert expected in nbsim.refuses(ZOO, setting)


@pytest.mark.quick
def test_an_empty_species_is_named_before_the_run(nbsim):
    report = nbsim("check", nbsim.write(ZOO), "--set", "particles.1.count=0").out
    assert 'model.species.0.name is "hawks", which is empty' in report
