"""Surface tension, against Laplace, Young, Neumann and Rayleigh."""

import numpy as np
import pytest
from harness import COMMAND, LOOPS, box, water
from soak import differences
from validation import tension
from validation.runs import Bench
from validation.tension import RADIUS, SPEED, TENSION, TIME

MM = 0.001


def ball(center, radius=RADIUS):
    return {"type": "sphere", "center": center, "radius": radius}


def weightless(groups, *, end, rows=10, size=(2, 2), boundary="remove", **model):
    """The end is in capillary times, and the domain reaches so many radii each way."""
    reach = RADIUS * np.array(size)
    usual = {"type": "sph", "spacing": RADIUS / rows, "gravity": [0] * len(size), "surface_tension": TENSION}
    return {
        "domain": {"min": -reach, "max": reach, "boundary": boundary},
        "model": usual | model,
        "particles": groups,
        "time": {"end": end * TIME},
        "output": {"interval": end * TIME / 10},
    }


def radius_of(snapshot, species=0, rows=10):
    return tension.radius_of((snapshot.species == species).sum(), rows, snapshot.position.shape[1])


def jump(result, frames=1):
    """From the second group to the first, over Laplace's for a tension of 1."""
    late = result.snapshots[-frames:]
    return np.mean(
        [s.pressure[s.species == 0].mean() - s.pressure[s.species == 1].mean() for s in late]
    ) * radius_of(late[0])


def passes(figures):
    return figures and all(figure.passes for figure in figures)


@pytest.mark.quick_cases("vector")
@pytest.mark.parametrize("loops", LOOPS)
def test_a_square_drop_becomes_round_with_laplaces_pressure(nbsim, loops):
    scenario = weightless([{"shape": box([-RADIUS] * 2, [RADIUS] * 2)}], end=8, viscosity=4e-5)
    result = nbsim.run(scenario | {"probes": [{"name": "energy", "type": "energy"}]}, loops=loops)
    last, energy = result.last, result.probes["energy"]
    radius = radius_of(last)
    assert np.linalg.norm(last.position, axis=1).max() < radius
    assert np.sqrt(np.mean((last.pressure * radius / TENSION - 1) ** 2)) < 0.05
    assert np.linalg.norm(last.position.mean(axis=0)) < 0.01 * RADIUS
    assert energy[[0, -1]] / TENSION == pytest.approx([8 * RADIUS, 2 * np.pi * radius], rel=0.1)
    assert energy[-1] < 0.95 * energy[0]


def test_a_drop_swings_with_rayleighs_period(tmp_path):
    assert passes(tension.swinging(Bench(COMMAND, tmp_path), 10, 2).figures)


def test_an_uneven_drop_with_no_viscosity_calms_down_and_keeps_its_speed(nbsim):
    parts = [box([-MM, -MM], [MM, MM / 2]), box([-MM, MM / 2], [0, MM])]
    groups = [{"shape": part, "velocity": [SPEED, 0]} for part in parts]
    snapshots = nbsim.run(weightless(groups, end=10, rows=12, boundary="periodic")).snapshots
    unrest = [s.velocity.var(axis=0).sum() for s in snapshots]
    assert max(unrest[-3:]) < 0.5 * max(unrest[:4])
    assert snapshots[-1].velocity.mean(axis=0) == pytest.approx([SPEED, 0], abs=0.04 * SPEED)


def test_only_different_fluids_have_an_interface(nbsim):
    groups = [
        {"name": "a", "shape": ball([0, 0])},
        {"name": "b", "shape": box([-1.5 * MM] * 2, [1.5 * MM] * 2)},
    ]
    scenario = weightless(groups, end=3, size=(1.5, 1.5), boundary="periodic")
    alike = nbsim.run(scenario)
    assert abs(jump(alike)) < 1e-3 * TENSION
    assert "same fluid" in alike.err
    groups[0]["fluid"] = "another"
    assert jump(nbsim.run(scenario)) == pytest.approx(TENSION, rel=0.03)
    scenario["model"]["interfaces"] = [{"between": ["b", "a"], "surface_tension": 0.02}]
    assert jump(nbsim.run(scenario), 3) == pytest.approx(0.02, rel=0.03)


@pytest.mark.parametrize("angle", [40, 140])
def test_a_drop_takes_its_angle_and_its_pull_balances_its_pressure(nbsim, angle):
    scenario = weightless([{"shape": ball([0, 0])}], end=15, rows=14, size=(3, 2), viscosity=3e-5)
    scenario["solids"] = [
        {"name": "floor", "shape": box([-3 * MM, -2 * MM], [3 * MM, 0]), "contact_angle": angle}
    ]
    result = nbsim.run(scenario | {"probes": [{"name": "f", "type": "force", "solid": "floor"}]})
    assert tension.angle_of_cap(result.last.position, RADIUS / 14) == pytest.approx(angle, abs=5)
    assert abs(result.probes["f_y"][-10:].mean()) < 0.15 * 2 * TENSION * np.sin(np.radians(angle))


def test_a_splash_only_loses_energy(nbsim):
    scenario = water([([0, 0], [16 * MM, MM / 2])], [16 * MM, 10 * MM], end=0.02, lid=True, spacing=MM / 10)
    scenario["model"] |= {"surface_tension": TENSION}
    scenario["particles"].append({"shape": ball([8 * MM, 2 * MM]), "velocity": [0, -1.5]})
    result = nbsim.run(scenario | {"probes": [{"name": "energy", "type": "energy"}]})
    energy = result.probes["energy"]
    assert result.summary["removed"] == 0
    assert energy.max() < 1.03 * energy[0]
    assert energy[-1] < 0.8 * energy[0]


def test_a_large_dam_break_hardly_feels_it(nbsim):
    scenario = water([([0, 0], [0.3, 0.6])], [2, 1], end=0.4, spacing=0.02)
    plain, tense = (nbsim.run(scenario, f"model.surface_tension={value}").last for value in (0, TENSION))
    assert tense.position.mean(axis=0) == pytest.approx(plain.position.mean(axis=0), rel=0.01)
    assert tense.step == pytest.approx(plain.step, rel=0.02)


def busy(dimensions, steps):
    """Two liquids, heat, a thin wall, a free body and an inlet."""

    def at(x, z, y=0):
        return [MM * x, MM * y, MM * z] if dimensions == 3 else [MM * x, MM * z]

    return {
        "domain": {"min": at(0, 0), "max": at(8, 6, 2)},
        "model": {"type": "sph", "spacing": MM / 4, "surface_tension": TENSION, "temperature": 20},
        "particles": [
            {"shape": box(at(0, 0), at(8, 2, 2))},
            {
                "shape": box(at(0, 2), at(1.5, 3, 2)),
                "density": 900,
                "surface_tension": 0.04,
                "temperature": 40,
            },
        ],
        "solids": [
            {"shape": box(at(0, 0), at(8, 5, 2), "tank"), "contact_angle": 70},
            {"name": "sheet", "shape": box(at(2.5, 1), at(2.6, 4, 2)), "contact_angle": 40},
            {
                "shape": box(at(4, 1.5, 0.5), at(5, 2.5, 1.5)),
                "free": True,
                "density": 700,
                "contact_angle": 120,
            },
        ],
        "openings": [
            {"type": "inlet", "min": at(6, 3.5, 0.5), "max": at(7, 3.5, 1.5), "velocity": at(0, -200)}
        ],
        "probes": [{"name": "e", "type": "energy"}, {"name": "f", "type": "force", "solid": "sheet"}],
        "time": {"steps": steps},
        "output": {"every": 100},
    }


@pytest.mark.parametrize("dimensions", [2, pytest.param(3, marks=pytest.mark.slow)])
def test_it_keeps_its_bits_across_a_resume_and_on_ranks(nbsim, dimensions):
    whole = nbsim.run(busy(dimensions, 200))
    assert np.linalg.norm(whole.last.velocity, axis=1).max() < 1
    part = nbsim.run(busy(dimensions, 100), ranks=2)
    assert differences(whole.folder, nbsim.resume(part, busy(dimensions, 200), ranks=3).folder) == []


def test_the_step_heeds_the_ripples(nbsim):
    result = nbsim.run(weightless([{"shape": ball([0, 0])}], end=2, sound_speed=1.5, sound="artificial"))
    limit = np.sqrt(500 * (RADIUS / 10) ** 3 / (2 * np.pi * TENSION))
    assert result.last.step >= 2 * TIME / limit
    assert np.linalg.norm(result.last.velocity, axis=1).max() < 0.3 * SPEED


@pytest.mark.quick
@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("model.surface_tension=-1", "model.surface_tension"),
        ("model.surface_tension=null", "solids.0.contact_angle needs model.surface_tension"),
        ("solids.0.contact_angle=181", "solids.0.contact_angle"),
        ("time.dt=0.001", "time.dt is 0.001 s, but the surface tension allows only"),
        ("model.shifting=off", "model.shifting is off"),
        ("model.density_method=summation", "model.density_method is summation"),
        ('model.interfaces=[{"between": ["a"], "surface_tension": 1}]', "name two"),
        ('model.interfaces=[{"between": ["a", "c"], "surface_tension": 1}]', "no group"),
        ('model.interfaces=[{"between": ["a", "b"], "surface_tension": 1}]', "the same fluid twice"),
    ],
)
def test_impossible_values_are_refused_by_name(nbsim, setting, words):
    groups = [{"name": name, "shape": ball([x, 0], MM / 2)} for name, x in (("a", -MM), ("b", MM))]
    floor = {"shape": box([-2 * MM, -2 * MM], [2 * MM, -MM]), "contact_angle": 60}
    assert words in nbsim.refuses(weightless(groups, end=1) | {"solids": [floor]}, setting)


@pytest.mark.slow
def test_a_lens_of_oil_has_neumanns_shape(nbsim):
    """With three equal tensions, it is two arcs of 60 degrees each way."""
    groups = [
        {"shape": ball([0, 0], 0.8 * MM), "density": 900},
        {"shape": box([-3 * MM, -1.5 * MM], [3 * MM, 0])},
    ]
    scenario = weightless(
        groups, end=15, rows=12, size=(3, 2), boundary=["periodic", "remove"], viscosity=5e-5
    )
    last = nbsim.run(scenario | {"solids": [{"shape": box([-3 * MM, -2 * MM], [3 * MM, -1.5 * MM])}]}).last
    oil = last.position[last.species == 0]
    arc_radius = RADIUS / 12 * np.sqrt(len(oil) / (2 * np.pi / 3 - np.sqrt(3) / 2))
    assert np.ptp(oil, axis=0) + RADIUS / 12 == pytest.approx([np.sqrt(3) * arc_radius, arc_radius], rel=0.1)


@pytest.mark.slow
def test_an_air_bubble_has_laplaces_pressure(nbsim):
    corners = [-1.5 * MM] * 2, [1.5 * MM] * 2
    groups = [{"shape": ball([0, 0]), "density": 1.2, "viscosity": 1.5e-5}, {"shape": box(*corners)}]
    scenario = weightless(groups, end=2, size=(1.5, 1.5), viscosity=1e-6)
    result = nbsim.run(scenario | {"solids": [{"shape": box(*corners, "tank", lid=True)}]})
    assert jump(result, 4) == pytest.approx(TENSION, rel=0.05)


@pytest.mark.slow
def test_a_raft_that_is_denser_than_water_floats_by_its_edges(nbsim):
    """It weighs 0.05 N/m more than the water in its place, and two edges can bear up to 0.146."""
    scenario = water([([0, 0], [20 * MM, 6 * MM])], [20 * MM, 9 * MM], end=0.25, spacing=MM / 4)
    scenario["model"] |= {"viscosity": 3e-5, "surface_tension": TENSION}
    raft = {
        "name": "raft",
        "shape": box([8 * MM, 5 * MM], [12 * MM, 6.5 * MM]),
        "free": True,
        "density": 1850,
    }
    scenario["solids"].append(raft | {"contact_angle": 140})
    scenario["probes"] = [{"name": "raft", "type": "pose", "solid": "raft"}]
    floating = nbsim.run(scenario).probes["raft_y"]
    sinking = nbsim.run(scenario, "model.surface_tension=0").probes["raft_y"]
    assert floating[-1] - floating[0] > -2.5 * MM > sinking[-1] - sinking[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "rows"), [(tension.drop, 10), (tension.capillary_rise, 8), (tension.rising_bubble, 32)]
)
def test_a_validation_case(tmp_path, case, rows):
    assert passes(case(Bench(COMMAND, tmp_path), rows).figures)


@pytest.mark.slow
def test_a_ball_has_laplaces_pressure(tmp_path):
    assert passes(tension.at_rest(Bench(COMMAND, tmp_path), 8, 3))
