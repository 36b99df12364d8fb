"""Keys that differ by species and over time, against brute force."""

from itertools import pairwise

import numpy as np
import pytest
from harness import read_table
from reference import assert_counts, brute_counts, offsets, uniforms, units
from test_agent_keys import check
from test_agents import angles, headings, scene

PERIOD = np.array([8, 8])


def mixture(model, *, dt, **ramps):
    """A ramp's name is its key within the model, with __ for each dot. It goes up and back down."""
    scenario = scene(model, steps=4, dt=dt)
    scenario["particles"] = [{"name": name, "count": 70} for name in "abc"]
    scenario["ramps"] = [
        {"key": "model." + key.replace("__", "."), "times": [0, 2 * dt, 4 * dt], "values": [low, high, low]}
        for key, (low, high) in ramps.items()
    ]
    return scenario


def ramped(step, low, high):
    return np.interp(step, [0, 2, 4], [low, high, low])


def geometry(state):
    d = offsets(state.position, state.position, PERIOD)
    return d, np.where(np.eye(len(d), dtype=bool), np.inf, np.linalg.norm(d, axis=2))


def total(weights, vectors):
    return (weights[..., None] * vectors).sum(axis=1)


VICSEK = mixture(
    {
        "type": "vicsek",
        "speed": 0.3,
        "noise": 2,
        "species": [
            {"name": "c", "noise": 0.3, "noise_type": "vectorial", "speed": 0.1},
            {"name": "b", "radius": 0.5, "update": "forward"},
        ],
    },
    dt=1,
    species__0__radius=(0.7, 2.1),
    noise=(2, 0.1),
)
COUZIN = mixture(
    {
        "type": "couzin",
        **{"repulsion_radius": 0.2, "orientation_width": 0.5, "attraction_width": 0.6},
        **{"noise": 0, "turn_rate": 2000},
        "species": [{"name": "b", "speed": 1, "repulsion_radius": 0.1, "attraction_width": 0, "view": 100}],
    },
    dt=0.1,
    orientation_width=(0.5, 1.4),
    view=(270, 90),
)
BROWNIAN = mixture(
    {
        "type": "active_brownian",
        **{"speed": 0, "rotational_diffusion": 0, "radius": 0.4, "stiffness": 1},
        "species": [{"name": "b", "stiffness": 9, "radius": 0.7}, {"name": "c", "speed": 2}],
    },
    dt=0.005,
    species__1__radius=(0.2, 1.5),
)


@pytest.mark.quick_cases("vector")
@pytest.mark.sanitized
def test_vicseks_species(nbsim, loops):
    for before, after in pairwise(nbsim.run(VICSEK, loops=loops).snapshots):
        kind, old = before.species, units(before.velocity.astype(float))
        speed = np.array([0.3, 0.3, 0.1])[kind, None]
        assert before.velocity == pytest.approx(speed * old)
        near = geometry(before)[1] < np.array([1, 0.5, ramped(before.step, 0.7, 2.1)])[kind, None]
        summed, draw = near @ old + old, uniforms(7, before.id, before.step)[0]
        new = np.where(
            kind[:, None] == 2,
            units(summed + 0.3 * (near.sum(axis=1) + 1)[:, None] * headings(2 * np.pi * draw)),
            headings(angles(summed) + ramped(before.step, 2, 0.1) * (draw - 0.5)),
        )
        assert after.velocity == pytest.approx(speed * new, abs=1e-4)
        moved = speed * np.where(kind[:, None] == 1, new, old)
        assert after.position == pytest.approx((before.position + moved) % 8, abs=1e-4)


def test_couzins_species(nbsim, loops):
    for before, after in pairwise(nbsim.run(COUZIN, loops=loops).snapshots):
        is_b, v = before.species[:, None] == 1, units(before.velocity.astype(float))
        d, r = geometry(before)
        inner = np.where(is_b, 0.1, 0.2)
        middle = inner + ramped(before.step, 0.5, 1.4)
        view = np.where(is_b, 100, ramped(before.step, 270, 90))
        seen = (r >= inner) & (np.einsum("ijk,ik->ij", units(d), v) >= np.cos(np.radians(view / 2)))
        orient, attract = seen & (r < middle), seen & (r >= middle) & (r < middle + np.where(is_b, 0, 0.6))
        social = units(orient.any(axis=1)[:, None] * (orient @ v + v)) + units(total(attract, units(d)))
        desired = np.where((r < inner).any(axis=1)[:, None], -total(r < inner, units(d)), social)
        expected = units(np.where(desired.any(axis=1)[:, None], desired, v))
        assert after.velocity == pytest.approx(np.where(is_b, 1, 3) * expected, abs=2e-3)


def test_unlike_swimmers_push_each_other_equally(nbsim, loops):
    for before, after in pairwise(nbsim.run(BROWNIAN, loops=loops).snapshots):
        diameter = np.array([0.4, 0.7, ramped(before.step, 0.2, 1.5)])[before.species]
        stiffness = np.array([1, 9, 1])[before.species]
        d, r = geometry(before)
        overlap = np.maximum(np.add.outer(diameter, diameter) / 2 - r, 0)
        push = -total(np.sqrt(np.outer(stiffness, stiffness)) * overlap, units(d))
        moved = (after.position - before.position + 4) % 8 - 4 - 0.005 * before.velocity
        assert moved == pytest.approx(0.005 * push, abs=1e-6)
        assert moved.sum(axis=0) == pytest.approx([0, 0], abs=1e-6)


def test_each_species_diffuses_at_its_own_rates(nbsim):
    model = {"type": "active_brownian", "speed": 0, "rotational_diffusion": 0.1, "diffusion": 0.5}
    model["species"] = [{"name": 1, "diffusion": 2, "rotational_diffusion": 1}]
    scenario = scene(model, side=1000, boundary="open") | {"particles": [{"count": 10000}] * 2}
    first, last = nbsim.run(scenario).snapshots
    squares = ((last.position - first.position) ** 2).sum(axis=1).reshape(2, -1)
    cosines = (units(first.velocity.astype(float)) * units(last.velocity.astype(float))).sum(axis=1)
    assert squares.mean(axis=1) == pytest.approx([2, 8], rel=0.04)
    assert cosines.reshape(2, -1).mean(axis=1) == pytest.approx(np.exp([-0.1, -1]), abs=0.02)


def test_defaults_and_neighbors_follow_a_ramped_radius(nbsim, loops):
    scenario = mixture({"type": "boids", "radius": 1}, dt=0.1, radius=(1, 2.2), wind__1=(0, 3))
    scenario["output"]["fields"] = ["neighbors"]
    result = nbsim.run(scenario, "particles.0.speed=1", loops=loops)
    for before, after in pairwise(result.snapshots):
        radius, v = ramped(before.step, 1, 2.2), before.velocity.astype(float)
        assert_counts(before.neighbors, brute_counts(before.position, radius, PERIOD))
        d, r = geometry(before)
        a = total(r < radius, d + v[None] - v[:, None]) / np.maximum((r < radius).sum(axis=1), 1)[:, None]
        v += 0.1 * (a - total(np.maximum(1 - r / (0.4 * radius), 0), units(d)))
        assert after.velocity == pytest.approx(v, abs=1e-5)
        v[:, 1] += ramped(before.step, 0, 3)
        assert after.position == pytest.approx((before.position + 0.1 * v) % 8, abs=1e-5)
    assert nbsim.run(result.folder / "scenario.json", loops=loops).same_bytes_as(result)


def test_the_search_is_no_wider_than_the_species_need(nbsim):
    model = {"type": "active_brownian", "speed": 1, "rotational_diffusion": 0}
    model["species"] = [{"name": 0, "radius": 0.1}, {"name": 1, "radius": 0.2}]
    scenario = scene(model, side=0.5) | {"particles": [{"count": 5}] * 2}
    earlier = nbsim.run(scenario)
    check(nbsim, scenario | {"particles": [{"file": str(earlier.folder)}]})
    scenario["model"]["species"].pop()
    assert "at least 2, twice" in nbsim.refuses(scenario | {"particles": [{"file": str(earlier.folder)}]})


@pytest.mark.parametrize(
    ("scenario", "settings", "expected"),
    [
        (VICSEK, ["particles.2.speed=1"], "model.species gives that group a speed"),
        (VICSEK, ["model.nearest=3"], "ramps.0 would do nothing to model.species.0.radius"),
        (VICSEK, ["model.species.1.name=d"], "no group in particles has that name"),
        (VICSEK, ["ramps.0.values.1=5"], "at least 10, twice the interaction radius"),
        (VICSEK, ["ramps.0.key=model.nearest"], "sweep it instead"),
        (COUZIN, ['particles=[{"name": "b", "count": 5}]'], "ramps.1 would do nothing to model.view"),
        (BROWNIAN, ["particles.0.speed=1", "particles.1.speed=1", "model.speed=1"], "has a speed of its own"),
    ],
)
def test_wrong_and_idle_values_are_refused(nbsim, scenario, settings, expected):
    assert expected in nbsim.refuses(scenario, *settings)


def test_a_rule_sees_within_its_ramped_radius(nbsim):
    (nbsim.folder / "sum.cl").write_text(
        "void pair(Parameters p, Agent self, Other other, Sums *sums) { sums->far = other.distance; }"
        "void update(Parameters p, Agent *self, Sums sums, float dt) { self->far = sums.far / p.radius; }"
    )
    model = {"type": "custom", "file": "sum.cl", "sums": {"far": 3}, "fields": {"far": 0}}
    result = nbsim.run(mixture(model, dt=1, radius=(0.5, 2), fields__far=(0, 1)))
    assert "ramps.1 does nothing after the start" in result.err
    assert "ramps.0 does nothing" not in result.err
    for before, after in pairwise(result.snapshots):
        radius, r = ramped(before.step, 0.5, 2), geometry(before)[1]
        assert after.far == pytest.approx(np.where(r < radius, r, 0).sum(axis=1) / radius, abs=1e-4)


def test_ramped_weights_are_those_of_each_step(nbsim):
    model = {"type": "boids", "radius": 2.5, "separation": 0}
    states = nbsim.run(mixture(model, dt=0.1, cohesion=(0, 2), alignment=(3, 0.5))).snapshots
    for before, after in pairwise(states):
        (d, r), v = geometry(before), before.velocity.astype(float)
        pull = ramped(before.step, 0, 2) * d + ramped(before.step, 3, 0.5) * (v[None] - v[:, None])
        assert after.velocity == pytest.approx(
            v + 0.1 * total(r < 2.5, pull) / (r < 2.5).sum(axis=1)[:, None], abs=1e-5
        )


# ---- Handling times ----


def hunt(density, hunters, handling_time, *, side, steps, dt=0.02):
    """Hunters that fly straight at a speed of 5, through prey at rest."""
    chase = {"who": 1, "does": "chase", "whom": 0, "weight": 0, "capture": 0.1}
    model = {"type": "boids", "radius": 0.6, "cohesion": 0, "alignment": 0, "separation": 0}
    scenario = scene(model | {"interactions": [chase | {"handling_time": handling_time}]}, side=side, dt=dt)
    scenario["particles"] = [{"count": round(density * side**2)}, {"count": hunters, "speed": 5}]
    return scenario | {"time": {"steps": steps, "dt": dt}, "output": {}}


def test_a_hunter_in_a_crowd_takes_one_prey_in_each_handling_time(nbsim, loops):
    """There are so many hunters that they compete for the same prey."""
    scenario = hunt(400, 150, 0.1, side=3, steps=22) | {"output": {"every": 1}}
    result = nbsim.run(scenario, loops=loops)
    log, states = read_table(result.folder / "captures.csv"), result.snapshots
    assert sorted(log["prey"]) == sorted(set(states[0].id) - set(states[-1].id))
    for state in states:
        fed = log["predator"][np.isclose(log["time"], state.time)]
        assert sorted(fed) == state.id[np.isclose(state.handling, 0.08)].tolist()
    gaps = np.concatenate([np.diff(log["time"][log["predator"] == k]) for k in np.unique(log["predator"])])
    assert gaps.min() == pytest.approx(0.1)
    assert np.isclose(gaps, 0.1).mean() > 0.9
    assert len(gaps) > 500


@pytest.mark.parametrize("density", [0.3, 3])
def test_the_catch_follows_hollings_disc_equation(nbsim, density):
    """The rate of search is 2 * capture * speed = 1. A hunter that wakes may have prey in reach at once."""
    result = nbsim.run(hunt(density, 40, 1, side=100, steps=700))
    times = read_table(result.folder / "captures.csv")["time"]
    density -= len(times) / 2 / 100**2
    expected = 1 / (1 + np.exp(-density * np.pi * 0.1**2) / density)
    assert (times > 4).sum() / 40 / 10 == pytest.approx(expected, rel=0.2 if density < 1 else 0.05)


def test_a_handling_time_needs_a_capture(nbsim):
    message = nbsim.refuses(hunt(1, 1, 1, side=3, steps=1), "model.interactions.0.capture=null")
    assert "model.interactions.0.handling_time needs a capture" in message


def food_chain():
    scenario = hunt(20, 40, 0.1, side=4, steps=12)
    top = {"who": 2, "does": "chase", "whom": 1, "capture": 0.05, "handling_time": 0}
    scenario["model"]["interactions"].append(top)
    scenario["particles"].append({"count": 10, "speed": 4})
    ramp = {"key": "model.interactions.0.capture", "times": [0, 0.2], "values": [0.1, 0.3]}
    return scenario | {"ramps": [ramp]}


@pytest.mark.parametrize(
    "scenario", [food_chain(), pytest.param(BROWNIAN, marks=pytest.mark.slow)], ids=["hunt", "brownian"]
)
def test_the_bits_are_the_same_however_a_run_is_done(nbsim, scenario):
    scenario = scenario | {"output": {"every": 1}}
    whole, part = nbsim.run(scenario), nbsim.run(scenario, "time.steps=3")
    nbsim.resume(part, scenario)
    assert part.same_bytes_as(whole)
    assert nbsim.run(scenario, ranks=2).same_bytes_as(whole)

    sweep = {"seed": [1, 2], "ramps.0.values.1": [0.2, 0.35]}
    scenario |= {"sweep": sweep, "probes": [{"name": "msd", "type": "msd"}], "output": {}}
    batched, alone = (nbsim.run(scenario, f"output.members={own}") for own in ("false", "true"))
    assert batched.summary["rebuilds"] == 0 < alone.summary["rebuilds"]
    assert (batched.folder / "sweep.csv").read_text() == (alone.folder / "sweep.csv").read_text()
