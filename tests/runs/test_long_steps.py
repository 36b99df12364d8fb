"""Long time steps: substeps for stiff models, and captures along the path."""

import numpy as np
import pytest
from harness import read_table
from reference import offsets, units
from test_agents import scene

STIFF = {"type": "active_brownian", "speed": 0, "rotational_diffusion": 0, "stiffness": 20}
STRAIGHT = {"type": "boids", "radius": 1, "cohesion": 0, "alignment": 0, "separation": 0}


def overlap_energy(x, side):
    r = np.linalg.norm(offsets(x, x, np.full(x.shape[1], side)), axis=2) + np.eye(len(x))
    return (np.maximum(1 - r, 0) ** 2).sum()


@pytest.mark.parametrize(("dimensions", "side", "dt"), [(2, 16, 0.1), (3, 6, 0.05), (2, 4, 0.01)])
def test_stiff_particles_relax_as_with_short_steps(nbsim, dimensions, side, dt):
    """The last has 60 contacts each, so that a step which suits a pair is too long."""
    scenario = scene(STIFF, dimensions, side=side) | {"time": {"end": 0.2, "dt": dt}, "output": {}}
    result = nbsim.run(scenario)
    x = result.first.position
    start = overlap_energy(x, side)
    for _ in range(200):
        d = offsets(x, x, np.full(dimensions, side))
        x = x - 0.02 * (units(d) * np.maximum(1 - np.linalg.norm(d, axis=2), 0)[..., None]).sum(axis=1)
    assert start - overlap_energy(result.last.position, side) == pytest.approx(
        start - overlap_energy(x, side), rel=0.02
    )
    assert "substeps" in result.out + result.err


def test_substeps_draw_noise_of_their_own(nbsim):
    model = STIFF | {"radius": 0.01, "diffusion": 1, "stiffness": 2}
    scenario = scene(model, count=4000, side=100, steps=2) | {"probes": [{"name": "msd", "type": "msd"}]}
    assert nbsim.run(scenario).probes["msd"][-1] == pytest.approx(8, rel=0.06)


@pytest.mark.quick
def test_a_step_that_is_far_too_long_is_refused(nbsim):
    message = nbsim.refuses(scene(STIFF, count=10, dt=100))
    assert "largest safe step for model.stiffness, at this crowding, is 0.0125" in message


@pytest.mark.quick
@pytest.mark.parametrize(
    "change",
    [
        {"model": STRAIGHT | {"alignment": 30}},
        {"model": STRAIGHT | {"species": [{"name": 0, "alignment": 30}]}},
        {"ramps": [{"key": "model.alignment", "times": [0, 0.1], "values": [0, 30]}]},
    ],
)
def test_a_strong_alignment_aligns(nbsim, change):
    scenario = scene(STRAIGHT, steps=5, dt=0.1) | change
    scenario["particles"] = [{"positions": [[4, 4], [4, 4.2]], "velocities": [[1, 0.1], [0.5, -0.1]]}]
    assert nbsim.run(scenario).last.velocity == pytest.approx(np.array([[0.75, 0]] * 2), abs=1e-4)


def test_a_strong_cohesion_gains_no_energy(nbsim):
    scenario = scene(STRAIGHT | {"cohesion": 400}, steps=20, dt=0.1)
    scenario["particles"] = [{"positions": [[4, 4], [4, 4.2]]}]
    assert max(np.ptp(state.position[:, 1]) for state in nbsim.run(scenario).snapshots) < 0.25


def hunt(dt, **more):
    chase = {"who": 1, "does": "chase", "whom": 0, "weight": 0, "capture": 0.1}
    scenario = scene(STRAIGHT | {"interactions": [chase]} | more, side=30)
    scenario["particles"] = [{"count": 3000}, {"positions": [[1, 15]], "velocity": [10, 0]}]
    return scenario | {"time": {"end": 2, "dt": dt}, "output": {}}


@pytest.mark.parametrize(
    ("dt", "more"),
    [(0.005, {}), (0.04, {}), (0.1, {}), (0.5, {}), (0.1, {"nearest": 1}), (0.1, {"radius": 0.1})],
)
def test_a_hawk_takes_all_along_its_path(nbsim, loops, dt, more):
    result = nbsim.run(hunt(dt, **more), loops=loops)
    x, y = result.first.position[:-1].T
    caught = set(read_table(result.folder / "captures.csv")["prey"])
    # The last move is not looked at.
    surely = set(np.flatnonzero((abs(y - 15) < 0.099) & (x > 1) & (x < 20.5)))
    assert len(surely) > 10
    assert surely <= caught <= set(np.flatnonzero((abs(y - 15) < 0.1001) & (x > 0.9) & (x < 21.1)))
    assert result.summary["captured"] == len(caught)


@pytest.mark.parametrize("count", [100, 600])
def test_the_nearest_do_not_hide_a_hunter_or_its_prey(nbsim, loops, count):
    interactions = [
        {"who": 0, "does": "flee", "whom": 1, "range": 8, "weight": 5},
        {"who": 1, "does": "chase", "whom": 0, "range": 8, "weight": 3},
    ]
    scenario = scene(STRAIGHT | {"nearest": 2, "interactions": interactions}, side=30, dt=0.1)
    flock = {"count": count, "shape": {"type": "box", "min": [10, 10], "max": [12, 12]}}
    scenario["particles"] = [flock, {"positions": [[15, 11], [15, 11.1], [15.1, 11]]}]
    first, last = nbsim.run(scenario, loops=loops).snapshots
    d = offsets(first.position[:count], first.position[count:], np.zeros(2))
    r = np.linalg.norm(d, axis=2)
    assert last.velocity[:count] == pytest.approx(
        -0.5 * ((1 - r / 8)[..., None] * units(d)).sum(axis=1), abs=1e-5
    )
    assert last.velocity[count:] == pytest.approx(-0.3 * units(d[r.argmin(axis=0), range(3)]), abs=1e-5)


def varying(name):
    """Runs whose count of substeps changes as they go."""
    if name == "crowd":
        model = STIFF | {"speed": 1, "diffusion": 0.1, "stiffness": 5}
        return scene(model, count=200, side=7, steps=9, dt=0.05) | {"output": {"every": 3}}
    scenario = hunt(0.1, **({"nearest": 3} if name == "nearest" else {}))
    scenario["model"]["interactions"][0]["weight"] = 30
    scenario["domain"]["max"] = [8, 8]
    scenario["particles"] = [{"count": 300, "speed": 1}, {"count": 3, "speed": 3}]
    return scenario | {"time": {"steps": 9, "dt": 0.1}, "output": {"every": 3}}


@pytest.mark.parametrize("name", ["crowd", "hunt", "nearest"])
def test_substeps_give_the_same_bits_however_a_run_is_done(nbsim, loops, name):
    scenario = varying(name)
    whole = nbsim.run(scenario, "neighbors.skin=0", loops=loops)
    part = nbsim.run(scenario, "time.steps=3", loops=loops)
    nbsim.resume(part, scenario, "neighbors.search=hash", loops=loops)
    assert part.same_bytes_as(whole)
    if name != "nearest":
        assert nbsim.run(scenario, loops=loops, ranks=2).same_bytes_as(whole)

    sweep = scenario | {"sweep": {"seed": [1, 2, 3]}, "probes": [{"name": "msd", "type": "msd"}]}
    sweep["output"] = {"probe_interval": 0.2}
    batched, alone = (nbsim.run(sweep, f"output.members={own}", loops=loops) for own in ("false", "true"))
    assert batched.summary["rebuilds"] == 0 < alone.summary["rebuilds"]
    assert (batched.folder / "sweep.csv").read_text() == (alone.folder / "sweep.csv").read_text()
