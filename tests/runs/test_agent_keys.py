"""Every key and setting of a run of agents acts, or is refused or warned of."""

import numpy as np
import pytest
from harness import as_options, example
from reference import offsets, uniforms, units
from test_agents import angles, headings, scene

VICSEK = {"type": "vicsek", "speed": 0.3, "noise": 2}
COUZIN = {"type": "couzin", "orientation_width": 1, "attraction_width": 1, "noise": 0}
BROWNIAN = {"type": "active_brownian", "speed": 0.3, "rotational_diffusion": 0}
RAMP = {"key": "model.noise", "times": [0, 5], "values": [2, 1]}
RAMPED = scene(VICSEK) | {"ramps": [RAMP]}
ONE_SPECIES = scene(
    {"type": "boids", "radius": 1, "species": [{"name": 0, "alignment": 0.5, "direction": [1, 0]}]}, dt=0.1
)


def check(nbsim, scenario, *settings, code=0):
    result = nbsim("check", nbsim.write(scenario), *as_options(settings), code=code)
    return result.out + result.err


@pytest.mark.quick
@pytest.mark.parametrize(
    ("scenario", "settings", "expected"),
    [
        (example("vicsek"), ["model.noise=6"], "--set model.noise=6 would do nothing: ramps.0"),
        (RAMPED, ["model.noise=2"], "would do nothing"),
        (RAMPED, ["sweep.seed=[1,2]", "model.noise=3"], "would do nothing"),
        (RAMPED, ["sweep.model.noise=[1,2]"], "both swept and ramped"),
        (RAMPED, ["ramp=null"], 'no key "ramp" to remove; did you mean "ramps"?'),
        (RAMPED, ["model.nearst=null"], 'did you mean "nearest"?'),
        (RAMPED, ["sweep.model.speed=[1]", "sweep.model.sped=null"], 'no key "model.sped"'),
        (RAMPED, ["sweep.domain.max=[[8,8]]", "domain.max.0=9"], "that key is swept"),
        (RAMPED, ["particles.0.speed=1", "model.speed=2"], "has a speed of its own"),
        (RAMPED, ["particles.0.speed=1", "sweep.model.speed=[1,2]"], "sweep: model.speed would do nothing"),
        (RAMPED, ["particles.0.speed=1", "ramps.0.key=model.speed"], "ramps.0 would do nothing"),
        (RAMPED, ["particles.0.velocity=[0,0]"], "give a speed of 0"),
        (ONE_SPECIES, ["model.alignment=2"], "a value of its own in model.species"),
        (ONE_SPECIES, ["model.goal=[1,1]"], "a value of its own in model.species"),
        (ONE_SPECIES | {"ramps": [RAMP]}, ["ramps.0.key=model.alignment"], "ramps.0 would do nothing"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(nbsim, scenario, settings, expected):
    assert expected in check(nbsim, scenario, *settings, code=2)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("scenario", "settings", "expected"),
    [
        (RAMPED | {"model": VICSEK | {"noise": 6}}, [], "model.noise does nothing"),
        (RAMPED, ["particles.0.speed=1"], "model.speed does nothing"),
        (RAMPED, ["particles.0.velocity=[3,0]"], "only a heading"),
        (RAMPED, ["output.average_from=0"], "output.average_from does nothing"),
        (RAMPED, ["output.members=true"], "output.members does nothing"),
        (RAMPED, ["output.snapshots=false", "output.every=5"], "output.every does nothing"),
        (RAMPED, ["model.nearest=3", "neighbors.skin=0.2"], "neighbors.skin does nothing"),
        (ONE_SPECIES, ["model.species=null", "model.goal_weight=2"], "model.goal_weight does nothing"),
        (ONE_SPECIES, ["model.separation_radius=2"], "only flockmates push apart"),
    ],
)
def test_a_key_that_does_nothing_is_named(nbsim, scenario, settings, expected):
    assert expected in check(nbsim, scenario, *settings)


@pytest.mark.parametrize(
    ("settings", "noise"),
    [
        (["output.snapshots=false", "model.nearest=null", "solids.0.name=null"], 2),
        (["ramps.0=null", "model.noise=6"], 6),
        (["ramps.0.values.0=6", "model.noise=6"], 6),
    ],
)
def test_settings_that_act_draw_no_warning(nbsim, settings, noise):
    report = check(nbsim, RAMPED, *settings)
    assert "warning" not in report
    assert f"noise {noise}" in report


@pytest.mark.parametrize("model", [VICSEK, COUZIN, BROWNIAN], ids=lambda model: model["type"])
def test_each_group_keeps_its_own_speed(nbsim, model):
    scenario = scene(model | {"speed": 0.3}, steps=3, dt=0.5)
    scenario["particles"] = [{"count": 40}, {"count": 40, "speed": 0}, {"count": 40, "speed": 2}]
    scenario["ramps"] = [{"key": "model.speed", "times": [0, 0.5], "values": [0.3, 0.6]}]
    result = nbsim.run(scenario)
    before, after = result.snapshots[-2:]
    moved = offsets(before.position, after.position, np.array([8, 8])).diagonal().T
    assert np.linalg.norm(moved, axis=1) == pytest.approx(np.repeat([0.3, 0, 1], 40), abs=1e-5)

    groups = [{"file": str(result.folder), "species": k, "speed": 1} for k in range(3)]
    again = nbsim.run(scenario | {"particles": groups, "ramps": []}, "time.steps=0").first
    assert again.velocity == pytest.approx(units(after.velocity.astype(float)), abs=1e-5)


def test_slow_and_fast_neighbors_have_the_same_say(nbsim, loops):
    groups = [{"count": 100, "speed": speed} for speed in (0, 0.1, 3)]
    before, after = nbsim.run(scene(VICSEK) | {"particles": groups}, loops=loops).snapshots
    near = np.linalg.norm(offsets(before.position, before.position, np.array([8, 8])), axis=2) < 1
    turn = 2 * (uniforms(7, before.id, 0)[0] - 0.5)
    expected = headings(angles(near @ units(before.velocity.astype(float))) + turn)
    assert units(after.velocity.astype(float)) == pytest.approx(expected, abs=1e-3)

    school = scene(COUZIN | {"turn_rate": 1000, "repulsion_radius": 0.1, "view": 360})
    same, mixed = (
        units(nbsim.run(school | {"particles": particles}, loops=loops).last.velocity.astype(float))
        for particles in ([{"count": 300}], groups)
    )
    assert mixed == pytest.approx(same, abs=1e-3)


def test_a_species_separates_by_its_own_radius(nbsim):
    model = {"type": "boids", "radius": 1, "cohesion": 0, "species": [{"name": 0, "radius": 3}]}
    scenario = scene(model, dt=0.1) | {"particles": [{"positions": [[4, 4], [4.6, 4]]}]}
    result = nbsim.run(scenario)
    assert result.last.velocity[1] == pytest.approx([0.1 * (1 - 0.6 / 1.2), 0], abs=1e-6)
    assert nbsim.run(result.folder / "scenario.json").same_bytes_as(result)
    assert not nbsim.run(scenario, "model.separation_radius=0.5").last.velocity.any()


def test_a_fish_avoids_solids_by_its_present_speed(nbsim):
    model = COUZIN | {"attraction_width": 9, "speed": 0.1}
    scenario = scene(model, side=30, dt=0.1, boundary="open")
    scenario["particles"] = [{"positions": [[5, 5]], "velocity": [0.8, 0.6]}]
    scenario["solids"] = [{"shape": {"type": "box", "min": [9, 0], "max": [10, 10]}}]
    ramp = 'ramps=[{"key": "model.speed", "times": [0, 1], "values": [3, 3]}]'
    for faster in ("model.speed=3", "particles.0.speed=3", ramp):
        turn = angles(nbsim.run(scenario, faster).last.velocity)[0] - np.arctan2(0.6, 0.8)
        assert np.degrees(turn) == pytest.approx(4, abs=0.01)


def test_the_outer_zone_bounds_the_nearest(nbsim):
    scenario = scene(COUZIN | {"nearest": 1}, side=30)
    scenario["particles"] = [{"positions": [[5, 5], [5, 10]], "velocity": [1, 0]}]
    assert nbsim.run(scenario).last.velocity[0] == pytest.approx([3, 0])
    assert nbsim.run(scenario, "model.attraction_width=4").last.velocity[0, 1] > 1
